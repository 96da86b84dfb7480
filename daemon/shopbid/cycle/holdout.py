"""Say how long the holdout takes, remember when it began, and measure the lift against it."""

from datetime import date, timedelta

import numpy as np
import pandas as pd

from shopbid.config.models import Economics, Policy
from shopbid.contracts.arrays import Bools, Floats, Ints
from shopbid.contracts.keys import item_identities
from shopbid.cycle.reconcile import Reconciled
from shopbid.planning.earnings import regular_shares
from shopbid.planning.plan import Plan
from shopbid.runs import Lift
from shopbid.stats.lift import INFORMATIVE_MARGIN, ItemTotals, days_until_informative, profit_lift
from shopbid.store.earnings import stored_earnings
from shopbid.store.store import Store

_MIN_DAYS = 7
_EARLIER_DAYS = timedelta(days=60)


def note_holdout_start(store: Store, share: float, today: date) -> None:
    """Before a push. Another share makes other groups, so the comparison starts again."""
    with store.database.changing_state() as state:
        if share:
            state.first_holdout_since = state.first_holdout_since or today
        if not state.holdout or state.holdout[1] != share:
            state.holdout = (today, share) if share else None


def measure_lift(store: Store, policy: Policy, plan: Plan, reconciled: Reconciled) -> Lift | None:
    """None until bids have been pushed with this share, and without a figure until that is informative."""
    state = store.database.state()
    since, share = state.holdout or (None, None)
    if since is None or share != policy.holdout.share:
        return None
    history, products = plan.record.history, plan.record.products
    counted = history.covered & (np.arange(history.days) >= history.day_index(since))
    for found in plan.breaks:
        counted[history.day_index(found.first_day) : history.day_index(found.last_day) + 1] = False
    days = int(counted.sum())
    if days < _MIN_DAYS:
        return Lift(since, days)

    # Each larger holdout contains the smaller ones, so only days before the first are alike for both groups.
    earlier = _earlier_sums(store, plan, reconciled, state.first_holdout_since or since, policy.economics)
    item = _items(plan)
    periods = _by_item(item, earlier), _by_item(item, _history_sums(plan, counted))
    lift = profit_lift(*periods, np.bincount(item, products.holdout) > 0, INFORMATIVE_MARGIN)
    return Lift(since, days, *(total / days for total in lift or ()))


def holdout_notes(policy: Policy, plan: Plan, lift: Lift | None) -> list[str]:
    """How long the holdout takes, until it gives a figure."""
    history, share = plan.record.history, policy.holdout.share
    if not share or not len(plan.record.products) or (lift and lift.estimate is not None):
        return []
    recent = history.covered & (np.arange(history.days) >= history.days - _EARLIER_DAYS.days)
    earlier = _by_item(_items(plan), _history_sums(plan, recent))
    if not earlier.conversions.any():
        return [f"how long a holdout of {share:.0%} takes cannot be said until the reports show sales"]
    aim = f"to measure the lift to within {INFORMATIVE_MARGIN:.0%} of the profit before ads"
    days = max(days_until_informative(earlier, int(recent.sum()), share), _MIN_DAYS)
    if days > policy.history_days:
        return [
            f"a holdout of {share:.0%} is unlikely ever {aim}, since the shop has too few sales for that; "
            "raise holdout.share, or remove it and go by the estimated gain"
        ]
    return [
        f"a holdout of {share:.0%} needs roughly {days:.0f} days in all {aim}, and gives no figure until it does"
    ]


def _items(plan: Plan) -> Ints:
    """An item is drawn with all its placements, so together they are one observation."""
    products = plan.record.products
    return pd.factorize(item_identities(products.identity, products.table))[0]


def _by_item(item: Ints, sums: Floats) -> ItemTotals:
    return ItemTotals(*(np.bincount(item, each).astype(float) for each in sums))


def _history_sums(plan: Plan, counted: Bools) -> Floats:
    """Per product: clicks, cost, conversions and gross profit, with those that are still to be reported."""
    history, rows = plan.record.history, plan.record.history.rows
    sums = np.zeros((4, len(plan.record.products)))
    for day in np.flatnonzero(counted):
        own, arrived = (
            slice(history.rows_from(day).start, history.rows_from(day + 1).start),
            history.maturity[day],
        )
        metrics = (
            rows.clicks[own],
            rows.cost[own],
            rows.conversions[own] / arrived,
            rows.gross_profit[own] / arrived,
        )
        for total, values in zip(sums, metrics, strict=True):
            np.add.at(total, rows.product[own], values.astype(float, copy=False))
    return sums


def _earlier_sums(
    store: Store, plan: Plan, reconciled: Reconciled, stop: date, economics: Economics
) -> Floats:
    """From the history as far as it reaches; in time these days pass out of it, but the store keeps them."""
    history, products, first = plan.record.history, plan.record.products, stop - _EARLIER_DAYS
    index = np.arange(history.days)
    sums = _history_sums(plan, (history.day_index(first) <= index) & (index < history.day_index(stop)))
    numbers, count = reconciled.numbers, len(reconciled.bids.registry)
    older, (price, share) = np.zeros((len(sums), count)), np.zeros((2, count))
    price[numbers], share[numbers] = products.regular_price, regular_shares(products)
    days = [day for day in store.reports.days() if first <= day < min(stop, history.first_day)]
    for rows in stored_earnings(store, days, price, share, economics):
        older[:, rows["product"]] += [
            rows[name] for name in ("clicks", "cost", "conversions", "gross_profit")
        ]
    return sums + older[:, numbers]
