"""A run log with a figure for every metric."""

from dataclasses import fields
from datetime import date

from shopbid.runs import (
    AccountSummary,
    CampaignSummary,
    Gain,
    Hold,
    HoldKind,
    Lift,
    PlanSummary,
    PushCounts,
    PushSummary,
    Run,
    Status,
    SteeringSummary,
    TierAdvice,
    Totals,
)
from shopbid.store.access import writing
from shopbid.store.runs import RunLog

CORE = CampaignSummary("71", "Core", True, "best-target", 4, 4.8, 5.5, 2.5, -30, 200, 25, 5, 45)
SHARED = CampaignSummary("72", "Shared", False, "portfolio")


def full_run(**facts):
    figures = {
        "day": date(2027, 6, 10),
        "started_at": 1000.0,
        "finished_at": 1010.0,
        "status": Status.DONE,
        "stage_seconds": {"read": 4.0, "plan": 3.0},
        "currency": "EUR",
        "api_end": date(2028, 1, 1),
        "newest_report": date(2027, 6, 9),
        "last_day": Totals(300, 90, 8, 40),
        "usual_day": Totals(280, 80, 9, 55),
        "forecast": Totals(310, 95, 10, 60),
        "edit_count": 2,
        "tracking_breaks": ("conversions fell",),
        "lift": Lift(date(2027, 3, 1), 100, 12, 3, 21),
        "gain": Gain(date(2027, 3, 1), 100, 15, 4, 26),
        "digest": "plan",
        "holds": (Hold(HoldKind.PROFIT_JUMP, "raises wait"),),
        "by_mip": {"mip": 5, "rate-uncertain": 95},
        "by_reason": {"best-bid": 100},
        "by_limit": {"max_step": 30, "max_changes": 7},
        "multipliers": {"daily_budget": 0.4},
        "managed_spend_share": 0.8,
        "steered": AccountSummary(
            newest_report=date(2027, 6, 8),
            last_day=Totals(900, 700, 20, 10),
            usual_day=Totals(800, 200, 22, 90),
        ),
        "other_edits": {"target": 1},
        "steering": SteeringSummary(
            (CORE, SHARED), TierAdvice(700, 3, 18, 6, 30), tiers_obstacle="label-in-use"
        ),
        "planned": 81,
        "applied": 64,
        "rejected": 3,
        "deferred": 14,
        "by_lever": {
            "bid": PushCounts(50, applied=44, rejected=2, deferred=4),
            "target": PushCounts(1, rejected=1),
            "tier": PushCounts(30, applied=20, deferred=10),
        },
    }
    return run_of(**figures | facts)


def run_of(**facts):
    """Each fact goes to the part of the run that has it."""
    parts = {
        name: part(**{field.name: facts.pop(field.name) for field in fields(part) if field.name in facts})
        for name, part in {"account": AccountSummary, "plan": PlanSummary, "push": PushSummary}.items()
    }
    return Run(**facts, **parts)


def record(state_dir, *runs):
    with writing(state_dir) as database:
        for run in runs:
            RunLog(database).save(run)
