"""Shares the sales that are still to be reported among campaigns and products, so that every table adds up."""

import pandas as pd

from shopbid.contracts.arrays import Floats
from shopbid.cycle.allowances import late_sales

# A weight this small counts only where nothing else has any.
_TRACE = 1e-9


def sales_of(rows: pd.DataFrame) -> pd.DataFrame:
    """The figures that grow as conversions arrive."""
    sales = rows[["conversions", "conversion_value", "revenue"]]
    return sales.assign(gross_profit=rows["profit"] + rows["cost"])


def late_by_day(campaign_days: pd.DataFrame, clicks: pd.Series, maturity: Floats) -> pd.DataFrame:
    daily = sales_of(campaign_days).groupby("date").sum().reindex(clicks.index, fill_value=0)
    return late_sales(daily, clicks, maturity)


def shared_by_campaigns(campaign_days: pd.DataFrame, late: pd.DataFrame, traffic: str) -> pd.DataFrame:
    """Each day's go by the campaigns' `traffic` on that day, and by what such traffic usually sells."""
    size = campaign_days[traffic] + _TRACE
    sold = sales_of(campaign_days).groupby("key").transform("sum").clip(lower=0)
    rates = sold.div(size.groupby("key").transform("sum"), axis="index") + _TRACE
    weights = rates.mul(size, axis="index")
    shares = weights / weights.groupby("date").transform("sum")
    return _plus(campaign_days, shares.mul(late, level="date", axis="index"))


def shared_by_products(products: pd.DataFrame, late: pd.Series) -> pd.DataFrame:
    """A period's go by the products' own sales in it."""
    weights = sales_of(products).clip(lower=0).add(_TRACE * products["clicks"], axis="index")
    return _plus(products, (weights / weights.sum()).fillna(0) * late)


def _plus(rows: pd.DataFrame, sales: pd.DataFrame) -> pd.DataFrame:
    added = sales.rename(columns={"gross_profit": "profit"})
    return rows + added.reindex(rows.index, columns=rows.columns, fill_value=0)
