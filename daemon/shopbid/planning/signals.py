"""Add the platform's signals to a history."""

from dataclasses import replace

import numpy as np

from shopbid.contracts.columns import SHARE_COLUMNS
from shopbid.contracts.record import History
from shopbid.contracts.signals import (
    SIGNAL_DAYS,
    SIGNAL_PRODUCTS,
    SIMULATION_DAYS,
    BidSimulations,
    Visibility,
)
from shopbid.planning.history import Rows


def with_visibility(history: History, rows: Rows) -> History:
    """`rows` has `day`, `product`, `impressions` and any `SHARE_COLUMNS`, also for days without a click.

    There is one per product and day. Those outside the catalogue have a negative product.
    """
    first, count = max(history.days - SIGNAL_DAYS, 0), history.bids.shape[1]
    span = history.rows_from(first)
    clicks = np.bincount(history.rows.product[span], history.rows.clicks[span], count)
    products = np.flatnonzero(clicks)
    products = np.sort(products[np.argsort(-clicks[products], kind="stable")[:SIGNAL_PRODUCTS]])
    column = np.full(count + 1, -1, dtype=np.int32)
    column[products] = np.arange(len(products))
    used = np.flatnonzero((rows["day"] >= first) & (column[rows["product"]] >= 0))
    cells = rows["day"][used] - first, column[rows["product"][used]]
    tables = np.full((3, history.days - first, len(products)), np.nan, dtype=np.float32)
    for table, name in zip(tables, ("impressions", *SHARE_COLUMNS), strict=True):
        if name in rows:
            table[cells] = rows[name][used]
    impressions, shares = tables[0], tables[1:]
    shares[(shares <= 0) | (shares > 1)] = np.nan
    # A report without impressions is stored with zeros; in one that has them, no row means none.
    np.nan_to_num(impressions, copy=False)
    impressions[~impressions.any(axis=1)] = np.nan
    return replace(history, visibility=Visibility(products, *tables))


def with_simulations(history: History, points: Rows) -> History:
    """`points` has the fields of `BidSimulations`, in any order."""
    day, product = points["day"], points["product"]
    recent = (day >= history.days - SIMULATION_DAYS) & (day < history.days)
    used = np.flatnonzero(recent & (product >= 0) & (points["bid"] > 0))
    used = used[np.lexsort((points["bid"][used], day[used], product[used]))]
    columns = (points[name][used] for name in ("product", "day", "bid", "clicks", "cost"))
    return replace(history, simulations=BidSimulations(*columns))
