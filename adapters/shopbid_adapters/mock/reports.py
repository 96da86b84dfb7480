"""A mock shop's traffic as an adapter reports it."""

from collections.abc import Iterable
from datetime import date, timedelta
from typing import Any

import numpy as np
import pandas as pd

from shopbid.contracts.adapter import Reports
from shopbid.contracts.columns import METRIC_COLUMNS, REPORT_COLUMNS, SHARE_COLUMNS
from shopbid_adapters.mock.shop import Shop, Traffic
from shopbid_adapters.mock.signals import Columns


def launch_day(shop: Shop, today: date) -> date:
    """The first with traffic."""
    return min(shop.opening, today) - timedelta(days=shop.history_days)


def no_reports() -> Reports:
    return Reports(pd.DataFrame(columns=list(REPORT_COLUMNS)), ())


def day_rows(traffic: Traffic, age_days: int, seen: Columns | None = None) -> Columns:
    """`product` and the metrics, pulled that long after. With the day's visibility, also unclicked products."""
    metrics = (
        np.zeros_like(traffic.clicks),  # As in a report without impressions.
        traffic.clicks,
        traffic.cost,
        *traffic.conversions(age_days),
    )
    rows: Columns = {name: values.round(6) for name, values in zip(METRIC_COLUMNS, metrics, strict=True)}
    if seen is None:
        return rows | {"product": traffic.product}
    place, count = np.searchsorted(seen["product"], traffic.product), len(seen["product"])
    rows = {name: np.bincount(place, values, count) for name, values in rows.items()} | seen
    # Yesterday's shares come later in the day.
    return rows | {name: np.full(count, np.nan) for name in SHARE_COLUMNS if age_days == 1}


def product_reports(
    shop: Shop, first: date, today: date, played: Iterable[tuple[date, Columns]], **others: Any
) -> Reports:
    """As pulled this morning, from each day's rows. `others` are further columns."""
    parts: dict[str, list[np.ndarray]] = {name: [np.empty(0)] for name in METRIC_COLUMNS}
    days, products = [], [np.empty(0, dtype=np.int32)]
    for day, rows in played:
        days.append(day)
        products.append(rows.pop("product").astype(np.int32))
        for name, values in rows.items():
            parts.setdefault(name, []).append(values)
    product = np.concatenate(products)
    columns = {
        "date": np.repeat(np.array(days, "datetime64[s]"), [len(rows) for rows in products[1:]]),
        **{
            name: shop.catalog[name].array.take(product)
            for name in ("item_id", "campaign")
            if name in shop.catalog
        },
        **{name: np.concatenate(parts.pop(name)) for name in list(parts)},
        **others,
    }
    # A shop that has never advertised still reports on yesterday: no traffic.
    first = max(first, launch_day(shop, today) - timedelta(days=not shop.history_days))
    covered = [first + timedelta(days=offset) for offset in range((today - first).days)]
    return Reports(pd.DataFrame(columns, copy=False), covered)
