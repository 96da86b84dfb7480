"""Situations of a sound account, with the facts that a test changes."""

from datetime import date, timedelta

from shopbid.conditions import Situation
from shopbid.runs import Status, Totals
from tests.service.full_run import run_of

START, DAY = 1_812_000_000.0, 86_400
USUAL = Totals(clicks=400, cost=100, conversions=9, profit=50)


def sound_run(day=0, **facts):
    today, at = date(2027, 6, 3) + timedelta(days=int(day)), START + day * DAY
    figures = {
        "status": Status.DONE,
        "currency": "EUR",
        "last_day": USUAL,
        "usual_day": USUAL,
        "digest": "plan",
    }
    times = {"day": today, "started_at": at, "finished_at": at, "newest_report": today - timedelta(days=1)}
    return run_of(**figures | times | facts)


def situation(day=0, *, known=None, **facts):
    """`known` goes to the situation, and the rest to its run."""
    run = sound_run(day, **facts)
    runs = dict.fromkeys(["last_cycle", "last_success", "last_read", "last_planned"], run)
    return Situation(**{"now": run.finished_at} | runs | (known or {}))
