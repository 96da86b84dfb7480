"""The weekly summary."""

from collections import Counter
from collections.abc import Iterator, Sequence
from datetime import date, timedelta
from typing import get_args

from shopbid.conditions import Situation, problems
from shopbid.conditions.condition import sentence
from shopbid.config.models import Weekday
from shopbid.notify.messages import message
from shopbid.outlook import GoalState
from shopbid.run_wording import counted, gain_sentence
from shopbid.runs import Run, RunKind, Status, Totals
from shopbid.store.outbox import Message

WEEK = timedelta(days=7)
_LISTED_GOALS = 3


def summary_day(today: date, weekday: Weekday) -> date:
    """The latest such day, so that a summary that was missed is made up for."""
    return today - timedelta(days=(today.weekday() - get_args(Weekday).index(weekday)) % 7)


def weekly_summary(situation: Situation, today: date, recent: Sequence[Run]) -> Message:
    """`recent` are the runs from a week ago on, the newest first."""
    paragraphs = [
        _attention(situation),
        *_results(situation.last_read, recent, today),
        *_plan(situation.last_planned),
        _work(situation, [run for run in recent if run.day > today - WEEK and run.kind == RunKind.CYCLE]),
    ]
    return message(situation.now, f"The week to {today}", paragraphs, "info")


def _attention(situation: Situation) -> str:
    if titles := dict.fromkeys(condition.title for condition in problems(situation)):
        return f"This needs you: {'. '.join(titles)}. `shopbid status` gives each cause and remedy."
    return "Nothing needs you."


def _usual_day(run: Run) -> Totals | None:
    return (run.account.whole or run.account).usual_day


def _results(read: Run | None, recent: Sequence[Run], today: date) -> Iterator[str]:
    if not (read and (day := _usual_day(read))):
        return
    amount = read.account.amount
    text = (
        f"On an average day of the last two weeks, the ads cost {amount(day.cost)}, brought "
        f"{day.conversions:,.1f} conversions and left a profit of {amount(day.profit)}, "
        "with an allowance for late conversions."
    )
    if before := next(filter(None, (_usual_day(run) for run in recent if run.day == today - WEEK)), None):
        text += (
            f" A week ago the cost stood at {amount(before.cost)} and the profit at {amount(before.profit)}."
        )
    yield text


def _plan(planned: Run | None) -> Iterator[str]:
    if planned:
        if gain := planned.plan.gain:
            yield gain_sentence(gain, planned.account)
        goals = [goal.message for goal in planned.plan.outlook.goals if goal.state != GoalState.SLACK]
        yield from map(sentence, goals[:_LISTED_GOALS])


def _work(situation: Situation, cycles: Sequence[Run]) -> str:
    changed = Counter[str]()
    for run in cycles:
        changed.update({lever: run.push.of(lever).applied for lever in run.push.by_lever or ["bid"]})
    days = len({run.day for run in cycles if run.succeeded})
    text = f"A cycle succeeded on {days} of the last 7 days, and {counted(changed)} changed."
    if situation.paused:
        return f"{text} Bidding is paused."
    if cycles and cycles[0].status == Status.DRY_RUN:
        return f"{text} The mode is dry-run, so shopbid only plans."
    return text
