"""The figures that a run keeps for `status` and the metrics."""

from dataclasses import fields, replace
from datetime import date, timedelta
from hashlib import sha256

import numpy as np
import pandas as pd

from shopbid.config.models import Policy
from shopbid.contracts.adapter import GivesNotes
from shopbid.contracts.arrays import ratio
from shopbid.contracts.money import MICROS, currency_digits
from shopbid.contracts.reasons import Reason
from shopbid.cycle.account_plan import AccountPlan
from shopbid.cycle.holdout import holdout_notes
from shopbid.cycle.look import Look
from shopbid.cycle.whole_account import SideDays, newest_day, side_days, usual_day, whole_account
from shopbid.planning.goals.sides import WEEK_DAYS
from shopbid.planning.products import matching
from shopbid.planning.steering.campaign_terms import placed_items
from shopbid.runs import (
    AccountSummary,
    CampaignSummary,
    Edit,
    Lift,
    PlanSummary,
    Run,
    SteeringSummary,
    Totals,
)
from shopbid.store.store import Store

_LISTED_EDITS = 20
_RECENT_BREAK = timedelta(days=3)


def account_summary(store: Store, policy: Policy, look: Look) -> AccountSummary:
    reconciled, inputs = look.reconciled, look.inputs
    table, account = inputs.products.table, reconciled.platform.account
    edited, set_on = (
        np.flatnonzero(inputs.blocked == Reason.EDITED),
        reconciled.bids.page.set_on[reconciled.numbers],
    )
    edits = tuple(
        Edit(
            item_id=table["item_id"][row],
            placement=table["placement"][row],
            bid=float(inputs.live_micros[row] / MICROS),
            expires=date.fromordinal(int(set_on[row]) + policy.limits.edit_days),
        )
        for row in edited[np.argsort(set_on[edited], kind="stable")[:_LISTED_EDITS]]
    )
    side = look.steered
    bids = side_days(store.reports, inputs.history, None) if look.has_bid_side else None
    steered = side_days(store.steered.reports, side.inputs.items.history, side.inputs) if side else None
    summary = AccountSummary(
        account.currency,
        account.api_end,
        edit_count=len(edited),
        edits=edits,
        whole=None if look.failure else whole_account([days for days in (bids, steered) if days]),
        currency_digits=currency_digits(account.currency),
        lag_curve=tuple(map(float, account.lag_curve)) if account.lag_curve else None,
        delays_conversions=account.delays_conversions,
    )
    if not side:
        return _with_reports(summary, bids)
    others = {
        lever.name: int((state.edited(policy.limits.edit_days) & state.live.listed).sum())
        for lever, state in side.reconciled.levers.items()
    }
    summary = replace(
        summary,
        other_edits={name: count for name, count in others.items() if count},
        steered=_with_reports(AccountSummary(account.currency), steered),
    )
    return _with_reports(summary, bids if look.has_bid_side else steered)


def _with_reports(summary: AccountSummary, days: SideDays | None) -> AccountSummary:
    if not days:
        return summary
    return replace(
        summary,
        newest_report=days.reported.index[-1].date(),
        last_day=newest_day(days.reported),
        usual_day=usual_day(days.expected),
    )


def plan_summary(policy: Policy, whole: AccountPlan, run: Run, lift: Lift | None) -> PlanSummary:
    plan = whole.bids
    frame, newest, spend = plan.frame, run.account.newest_report or run.day, plan.forecast.recent.cost
    return PlanSummary(
        strategy=policy.strategy.name,
        digest=_digest(whole, run.config_digest),
        holds=whole.holds,
        notes=tuple(plan_notes(policy, whole, lift)),
        tracking_breaks=tuple(str(each) for each in whole.breaks if newest - each.last_day < _RECENT_BREAK),
        lift=lift,
        by_mip=_counts(frame["mip"]),
        by_reason=_counts(frame["reason"]),
        by_limit={limit: int(np.isfinite(bids).sum()) for limit, bids in plan.moves.items()},
        multipliers={name: float(value) for name, value in plan.multipliers.items()},
        forecast=Totals(*(float(frame[f"forecast_{name}"].sum()) for name in Totals.__annotations__)),
        managed_spend_share=float(ratio(spend[plan.managed].sum(), spend.sum(), 1)),
        steering=steering_summary(whole),
        outlook=whole.outlook,
    )


def steering_summary(plan: AccountPlan) -> SteeringSummary:
    names = [field.name for field in fields(CampaignSummary)]
    rows = plan.campaigns.rename(columns={"campaign": "name"}).reindex(columns=names)
    rows = rows.replace([np.inf, -np.inf], np.nan)
    steering = plan.steering
    return SteeringSummary(
        campaigns=tuple(
            CampaignSummary(*row) for row in rows.astype(object).where(rows.notna(), None).to_numpy().tolist()
        ),
        tier_advice=steering.tier_advice if steering else None,
        moves=int(steering.products["moves"].sum()) if steering else 0,
        tiers_obstacle=plan.tiers_obstacle,
        advice_holds=() if plan.look.steers else plan.steered_holds,
    )


def plan_notes(policy: Policy, whole: AccountPlan, lift: Lift | None = None) -> list[str]:
    """What the operator could do better."""
    plan, inputs, steered = whole.bids, whole.look.inputs, whole.look.steered
    sides = [inputs, steered.inputs.items] if steered else [inputs]
    placed = placed_items(steered.inputs, policy) if steered else None
    notes = [
        f"{section}[{index}] matches no product"
        for section in ("overrides", "ignore", "promotions")
        for index, rule in enumerate(getattr(policy, section))
        if not any(matching(side.products, rule.match).any() for side in sides)
        and not (placed and section == "overrides" and matching(placed.products, rule.match).any())
    ]
    notes += [
        f"cart data counts for {carts.weight:.0%}, because {carts.doubt}; check the costs of goods in Merchant Center "
        "and your margins, or set economics.cart_data to false"
        for carts in whole.cart_data
        if carts.doubt
    ]
    notes += [bound.note for bound in plan.vetted.level_bounds if bound.note]
    history = sides[0 if whole.look.has_bid_side else -1].history
    week = history.maturity[history.covered][-WEEK_DAYS:]
    if len(week) == WEEK_DAYS and np.ptp(week) == 0 and week[0] < 1:
        notes.append(
            f"each day is read only once, when about {week[0]:.0%} of its conversions show; "
            "let each download reach back 30 days"
        )
    if estimated := int(plan.from_estimate.sum()):
        notes.append(
            f"{estimated:,} products have no known bid, so they step from an estimate based on the CPC; "
            "to start from the real ones, write them into bids.csv before the first live run"
        )
    # With files, this reason also stands for traffic that no split would reach.
    if not inputs.offline and (grouped := plan.reason == Reason.NO_OWN_LEAF).any():
        notes.append(
            f"{grouped.sum():,} products share a group's bid; allowing splits would gain about "
            f"{plan.priority[grouped].sum():,.2f} a day"
        )
    if isinstance(adapter := whole.look.reconciled.platform.adapter, GivesNotes):
        notes += adapter.notes(whole.look.reconciled.today)
    return notes + holdout_notes(policy, plan, lift) + whole.notes


def _digest(whole: AccountPlan, settings: str) -> str:
    """The same for two cycles of a day if neither the config nor the data gave cause to plan again."""
    plan, steering = whole.bids, whole.steering
    facts: list[object] = [settings, plan.holds, whole.steered_holds, repr(whole.steering_failure)]
    facts += [whole.tiers_obstacle, list(whole.campaigns.get("key", ()))]
    arrays = [plan.bid_micros, plan.managed]
    for record in (plan.record, steering.vetted.record) if steering else (plan.record,):
        facts += [record.history.rows.cost.sum(), record.history.rows.conversions.sum()]
        arrays += [record.products.identity, record.history.covered]
    if steering and (side := whole.look.steered):
        # What shopbid itself has changed today is no news.
        facts += [side.inputs.campaigns[["key", "start_target_roas", "blocked"]].to_numpy().tolist()]
    digest = sha256(repr(facts).encode())
    for values in arrays:
        digest.update(values.tobytes())
    return digest.hexdigest()


def _counts(column: pd.Series) -> dict[str, int]:
    return {str(name): int(count) for name, count in column.value_counts().items() if count}
