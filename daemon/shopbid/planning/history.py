"""Assemble a history from report rows that name products by their place in the catalogue."""

from collections.abc import Container, Mapping
from datetime import date

import numpy as np

from shopbid.contracts.arrays import Bools, Floats, Ints, ratio
from shopbid.contracts.columns import CART_COLUMNS, SHARE_COLUMNS
from shopbid.contracts.record import History, ReportRows

LEARNED_COLUMNS = ("clicks", "cost", "conversions", "conversion_value")

_SHARE_OF = dict(zip(SHARE_COLUMNS, ("impressions", "clicks"), strict=True))
# A row that won nothing implies no total, so its share counts only where no other row won anything.
_LEAST_WON = 1e-6

Rows = dict[str, np.ndarray]
"""Report rows as columns. `day` and `product` are places in a history."""


def learned_columns(present: Container[str]) -> list[str]:
    """With cart data, if its cost of goods and gross profit are both there."""
    has_carts = all(name in present for name in CART_COLUMNS[1:])
    return [*LEARNED_COLUMNS, *(name for name in CART_COLUMNS if has_carts and name in present)]


def has_traffic(metrics: Mapping[str, Floats]) -> Bools:
    return (metrics["clicks"] > 0) | (metrics["cost"] > 0) | (metrics["conversions"] > 0)


def sum_repeats(key: Ints, metrics: Mapping[str, Floats]) -> tuple[Ints, dict[str, Floats]]:
    """The distinct keys in order, with each metric summed over the rows that share one."""
    distinct, row = np.unique(key, return_inverse=True)
    return distinct, add_up(row, len(distinct), metrics)


def add_up(group: Ints, count: int, metrics: Mapping[str, Floats]) -> dict[str, Floats]:
    """Each metric per group of rows. A share is what the rows won, over the totals that their shares imply."""
    sums: dict[str, Floats] = {
        name: np.bincount(group, values, count).astype(float, copy=False)
        for name, values in metrics.items()
        if name not in _SHARE_OF
    }
    for name, counted in _SHARE_OF.items():
        if name in metrics:
            known = np.flatnonzero((metrics[name] > 0) & (metrics[name] <= 1))
            won = np.fmax(metrics[counted][known] if counted in metrics else np.zeros(len(known)), _LEAST_WON)
            won, possible = (
                np.bincount(group[known], each, count) for each in (won, won / metrics[name][known])
            )
            # The shares of a few small rows do not speak for a large one that has none.
            possible[2 * won < sums.get(counted, 0)] = 0
            sums[name] = ratio(won, possible).astype(np.float32)
    return sums


def assemble_history(
    first_day: date,
    day: Ints,
    product: Ints,
    metrics: Mapping[str, Floats],
    *,
    covered: Bools,
    bids: Floats,
    maturity: Floats,
    ordinary: Bools | None = None,
    price: Floats | None = None,
    first_price: Floats | None = None,
) -> History:
    """Rows come in order of day, one per product and day, each with traffic and the `LEARNED_COLUMNS`."""
    rows = ReportRows(
        day=day,
        product=product,
        **{name: metrics[name] for name in learned_columns(metrics)},
        price=np.full(len(day), np.nan, dtype=np.float32) if price is None else price,
        reported_value=metrics["conversion_value"],
        gross_profit=np.broadcast_to(0.0, len(day)),
        uplift=np.broadcast_to(1.0, len(day)),
        trusted=np.ones(len(day), dtype=bool),
    )
    if ordinary is None:
        ordinary = np.broadcast_to(covered[:, None], bids.shape)
    if first_price is None:
        first_price = np.full(bids.shape[1], np.nan)
    return History(first_day, rows, covered, bids, ordinary, maturity, first_price)
