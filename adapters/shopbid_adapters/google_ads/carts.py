"""What was really bought after the clicks, for shops that report conversions with cart data."""

from collections.abc import Mapping

import numpy as np
import pandas as pd

from shopbid.contracts.money import MICROS
from shopbid_adapters.google_ads.api import Api

_CART_FIELDS = {
    "cart_revenue": "metrics.revenue_micros",
    "cart_cost_of_goods": "metrics.cost_of_goods_sold_micros",
    "cart_gross_profit": "metrics.gross_profit_micros",
}


def with_carts(api: Api, rows: pd.DataFrame, keys: Mapping[str, str], where: str) -> pd.DataFrame:
    """In a query of their own, which has few rows, and whose refusal costs no report."""
    sold = (rows["conversions"] > 0).to_numpy()
    if not sold.any():
        return rows
    carts = api.optional_table("shopping_performance_view", {**keys, **_CART_FIELDS}, where)
    if carts is None or not carts[list(_CART_FIELDS)].any(axis=None):
        return rows
    found = rows.loc[sold, list(keys)].merge(carts.drop_duplicates(list(keys)), how="left")
    columns = {name: np.zeros(len(rows), dtype=np.float32) for name in _CART_FIELDS}
    for name, values in columns.items():
        values[sold] = found[name].fillna(0) / MICROS
    return rows.assign(**columns)
