"""Boil a reading and a plan down to the figures that a run keeps for `status` and the metrics."""

from datetime import date, timedelta
from hashlib import sha256

import numpy as np
import pandas as pd

from shopbid.config.models import Policy
from shopbid.contracts.arrays import ratio
from shopbid.contracts.money import MICROS
from shopbid.cycle.reading import Reading
from shopbid.planning.plan import Plan
from shopbid.planning.products import matching
from shopbid.runs import Edit, Run, Totals

_USUAL_DAYS, _WEEK_DAYS = 14, 7
_LISTED_EDITS = 20
_RECENT_BREAK = timedelta(days=3)


def note_reading(run: Run, reading: Reading, edit_days: int) -> None:
    inputs = reading.inputs
    history, products, rows = inputs.history, inputs.products, inputs.history.rows
    covered = np.flatnonzero(history.covered)
    if len(covered):
        run.newest_report = history.date_of(covered[-1])
        clicks, cost, conversions, gross = map(
            history.per_day, (rows.clicks, rows.cost, rows.conversions, rows.gross_profit)
        )
        reported = np.column_stack([clicks, cost, conversions, gross - cost])
        matured = np.column_stack(
            [clicks, cost, conversions / history.maturity, gross / history.maturity - cost]
        )
        run.last_day = Totals(*reported[covered[-1]].tolist())
        if len(covered) > 1:
            run.usual_day = Totals(*matured[covered[-1 - _USUAL_DAYS : -1]].mean(axis=0).tolist())
    edited = np.flatnonzero(inputs.blocked == "edited")
    set_on = reading.page.set_on[reading.numbers]
    run.edit_count = len(edited)
    run.edits = [
        Edit(
            item_id=products.table["item_id"][row],
            placement=products.table["placement"][row],
            bid=float(inputs.live_micros[row] / MICROS),
            expires=date.fromordinal(int(set_on[row]) + edit_days),
        )
        for row in edited[np.argsort(set_on[edited], kind="stable")[:_LISTED_EDITS]]
    ]


def note_plan(run: Run, plan: Plan, policy: Policy) -> None:
    frame, newest = plan.frame, run.newest_report or run.day
    run.planned = len(plan.changed)
    run.holds, run.notes = list(plan.holds), plan_notes(plan, policy)
    run.tracking_breaks = [str(found) for found in plan.breaks if newest - found.last_day < _RECENT_BREAK]
    run.by_mip, run.by_reason = _counts(frame["mip"]), _counts(frame["reason"])
    run.by_limit = {limit: int(np.isfinite(bids).sum()) for limit, bids in plan.moves.items()}
    run.multipliers = {name: float(value) for name, value in plan.multipliers.items()}
    run.forecast = Totals(*(float(frame[f"forecast_{name}"].sum()) for name in Totals.__annotations__))
    spend = plan.forecast.recent.cost
    run.managed_spend_share = float(ratio(spend[plan.managed].sum(), spend.sum(), 1))


def plan_notes(plan: Plan, policy: Policy) -> list[str]:
    """What the operator could do better."""
    notes = [
        f"{section}[{index}] matches no product"
        for section in ("overrides", "ignore", "promotions")
        for index, rule in enumerate(getattr(policy, section))
        if not matching(plan.record.products, rule.match).any()
    ]
    notes += [bound.note for bound in plan.level_bounds if bound.note]
    week = plan.record.history.maturity[plan.record.history.covered][-_WEEK_DAYS:]
    if len(week) == _WEEK_DAYS and np.ptp(week) == 0 and week[0] < 1:
        notes.append(
            f"each day is read only once, when about {week[0]:.0%} of its conversions show; "
            "let each download reach back 30 days"
        )
    if estimated := int(plan.from_estimate.sum()):
        notes.append(
            f"{estimated:,} products have no known bid, so they step from an estimate based on the CPC; "
            "to start from the real ones, write them into bids.csv before the first live run"
        )
    grouped = plan.reason == "no-own-leaf"
    if grouped.any():
        notes.append(
            f"{grouped.sum():,} products share a group's bid; allowing splits would gain about "
            f"{plan.priority[grouped].sum():,.2f} a day"
        )
    return notes


def plan_digest(plan: Plan, settings: str) -> str:
    """The same for two cycles of a day if neither the config nor the data gave cause to plan again."""
    history = plan.record.history
    digest = sha256(
        repr((settings, plan.holds, history.rows.cost.sum(), history.rows.conversions.sum())).encode()
    )
    for values in (plan.record.products.identity, plan.bid_micros, plan.managed, history.covered):
        digest.update(values.tobytes())
    return digest.hexdigest()


def _counts(column: pd.Series) -> dict[str, int]:
    return {str(name): int(count) for name, count in column.value_counts().items() if count}
