"""The figures of the report, read from the store."""

from collections.abc import Sequence
from dataclasses import dataclass
from datetime import date, timedelta
from typing import Any

import numpy as np
import pandas as pd

from shopbid.config.models import Economics
from shopbid.contracts.arrays import ratio
from shopbid.levers import BID
from shopbid.planning.earnings import profit_shares
from shopbid.reporting.wording import MIP_VERDICTS
from shopbid.runs import PUSHED, Run
from shopbid.store.earnings import stored_earnings
from shopbid.store.sides import SideStore
from shopbid.store.store import Store

CHARTED_DAYS = 120
RECENT_DAYS = 28
MEASURES = ["profit", "cost", "conversions"]
LISTED_PRODUCTS = 10
_PLAN_COLUMNS = [
    *("product", "current_bid", "target_bid", "bid", "reason", "limited_by", "mip"),
    *("cost_now", "forecast_cost", "cost_at_target", "profit_now", "forecast_profit", "profit_at_target"),
]


@dataclass(frozen=True, eq=False)
class Side:
    """Conversions, revenue and profit include an allowance for conversions that are still to be reported."""

    keys: pd.DataFrame
    catalog: pd.DataFrame
    daily: pd.DataFrame
    """By reported day."""
    recent: pd.DataFrame
    """By product number: the sums over the last `RECENT_DAYS` reported days."""

    def named(self, rows: pd.DataFrame) -> list[Any]:
        """Rows by product number, as records with their keys and titles."""
        titles = self.catalog[self.catalog["product"].isin(rows.index)].set_index("product")[["title"]]
        return rows.join([self.keys.iloc[rows.index], titles]).fillna({"title": ""}).to_dict("records")


def read_side(
    store: SideStore, today: date, economics: Economics, lag_curve: Sequence[float] | None = None
) -> Side:
    catalog, keys = store.plans.read_catalog(), store.product_ledger.registry().keys
    days = [day for day in store.reports.days() if day < today][-CHARTED_DAYS:]
    # The last place serves products that a running cycle has numbered since the catalogue was read.
    count = len(keys) + 1
    listed = catalog.set_index("product")[["price", "sale_profit"]].reindex(range(count))
    price = listed["price"].to_numpy()
    reports = stored_earnings(
        store, days, price, profit_shares(price, listed["sale_profit"].to_numpy()), economics
    )
    names = ["clicks", "revenue", "reported_conversions", *MEASURES]
    daily, recent = [], {name: np.zeros(count) for name in names}
    arrived_shares = store.reports.maturity(days, today, lag_curve=lag_curve)
    for day, rows, arrived_share in zip(days, reports, arrived_shares, strict=True):
        rows["reported_conversions"] = rows["conversions"]
        rows["conversions"] = rows["conversions"] / arrived_share
        rows["revenue"] = rows["revenue"] / arrived_share
        rows["profit"] = rows["gross_profit"] / arrived_share - rows["cost"]
        daily.append([rows[name].sum() for name in names])
        if day in days[-RECENT_DAYS:]:
            for name in names:
                recent[name][rows["product"]] += rows[name]
    return Side(
        keys, catalog, pd.DataFrame(daily, pd.DatetimeIndex(days), names, float), pd.DataFrame(recent)[:-1]
    )


def forecasts_beside_outcomes(runs: list[Run], daily: pd.DataFrame) -> pd.DataFrame:
    """Only days whose last plan was pushed: no other forecast speaks of the bids that were in force."""
    last_of_day = {
        run.day: run for run in reversed(runs) if run.plan.forecast or run.push.of(BID.name).applied
    }
    forecasts = {
        pd.Timestamp(day): vars(run.plan.forecast)
        for day, run in last_of_day.items()
        if run.plan.forecast and run.status in PUSHED
    }
    frame = pd.DataFrame.from_dict(forecasts, orient="index").reindex(columns=MEASURES)
    return daily[MEASURES].join(frame.add_prefix("forecast_"), how="inner")


def earlier_period(daily: pd.DataFrame) -> pd.DataFrame | None:
    """The reported days before the recent ones, if they are as many and nearly unbroken."""
    both = daily[-2 * RECENT_DAYS :]
    whole = len(both) == 2 * RECENT_DAYS and both.index[-1] - both.index[0] < timedelta(3 * RECENT_DAYS)
    return both[:RECENT_DAYS] if whole else None


def read_plan(store: Store, run: Run) -> pd.DataFrame:
    plan = store.plans.read(run.id, [*_PLAN_COLUMNS, "reward_per_click"]).set_index("product")
    # That figure is the strategy's, which need not give it.
    return plan if "reward_per_click" in plan else plan.assign(reward_per_click=np.nan)


def mip_shares(plan: pd.DataFrame, recent: pd.DataFrame) -> pd.DataFrame:
    """Per verdict: its count of products, and its share of them, of recent spend and of recent conversions."""
    parts = recent[["cost", "conversions"]].reindex(plan.index).assign(products=1)
    sums = parts.groupby(plan["mip"], observed=True).sum().reindex(list(MIP_VERDICTS), fill_value=0)
    return sums.apply(lambda column: ratio(column, column.sum(), 0)).assign(count=sums["products"])


def largest_moves(plan: pd.DataFrame) -> pd.DataFrame:
    """By their effect on spend, since most bids move on products that are hardly ever clicked."""
    moved = plan[plan["bid"].fillna(0) != plan["current_bid"].fillna(0)]
    moved = moved.assign(spend_change=moved["forecast_cost"] - moved["cost_now"])
    return moved.loc[moved["spend_change"].abs().nlargest(LISTED_PRODUCTS).index]


def loss_makers(recent: pd.DataFrame, plan: pd.DataFrame | None) -> pd.DataFrame:
    worst = recent[recent["profit"] < 0].nsmallest(LISTED_PRODUCTS, "profit")
    return worst if plan is None else worst.join(plan)
