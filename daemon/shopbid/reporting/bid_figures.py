"""The report's figures on the plan of the bids, read from the store."""

from typing import Any

import pandas as pd

from shopbid.contracts.arrays import ratio
from shopbid.contracts.money import to_micros
from shopbid.levers import BID
from shopbid.planning.goals.sides import WEEK_DAYS
from shopbid.reporting.breakdowns import LISTED_PRODUCTS
from shopbid.reporting.lever_record import is_pruned, push_outcomes
from shopbid.reporting.move_reasons import move_reasons
from shopbid.reporting.wording import MIP_VERDICTS
from shopbid.runs import PUSHED, Run
from shopbid.store.store import Store

MEASURES = ["profit", "cost", "conversions"]
_MOVE_COLUMNS = ["product", "current_bid", "bid", "cost_now", "forecast_cost"]
_PLAN_COLUMNS = [
    *("product", "mip"),
    *("cost_now", "forecast_cost", "cost_at_target", "profit_now", "forecast_profit", "profit_at_target"),
]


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


def read_plan(store: Store, run: Run) -> pd.DataFrame:
    return store.plans.read(run.id, _PLAN_COLUMNS).set_index("product")


def mip_shares(plan: pd.DataFrame, recent: pd.DataFrame) -> pd.DataFrame:
    """Per verdict: its count of products, and its share of them, of recent spend and of recent conversions."""
    parts = recent[["cost", "conversions"]].reindex(plan.index).assign(products=1)
    sums = parts.groupby(plan["mip"], observed=True).sum().reindex(list(MIP_VERDICTS), fill_value=0)
    return sums.apply(lambda column: ratio(column, column.sum(), 0)).assign(count=sums["products"])


def largest_moves(store: Store, newest: Run, runs: list[Run]) -> pd.DataFrame:
    """Of the newest plan and of those pushed in the week up to it, with each product's largest only.

    They rank by their effect on spend, since most bids move on products that are hardly ever clicked.
    """
    week = {newest.id: newest} | {
        run.id: run
        for run in runs
        if run.plan.forecast
        and run.push.of(BID.name).applied
        and (newest.day - run.day).days < WEEK_DAYS
        and not is_pruned(store, run)
    }
    changes = pd.concat({run.id: _largest_changes(store, run) for run in week.values()}, names=["run"])
    changes = changes.sort_values(key=abs, ascending=False, kind="stable").reset_index()
    changes = changes.drop_duplicates("product")[:LISTED_PRODUCTS].set_index("product")
    records = {}
    for run in week.values():
        if numbers := changes.index[changes["run"] == run.id].tolist():
            rows = store.plans.read_products(run.id, numbers).set_index("product")
            plans: dict[Any, Any] = rows.to_dict("index")
            pushes = push_outcomes(store, BID, run, dict(zip(plans, to_micros(rows["bid"]), strict=True)))
            for number, why in move_reasons(store, run, plans).items():
                records[number] = plans[number] | {"day": run.day, "why": why, "push": pushes[number]}
    return changes.join(pd.DataFrame.from_dict(records, orient="index"))


def _largest_changes(store: Store, run: Run) -> pd.Series:
    plan = store.plans.read(run.id, _MOVE_COLUMNS).set_index("product")
    moved = plan[plan["bid"].fillna(0) != plan["current_bid"].fillna(0)]
    change = (moved["forecast_cost"] - moved["cost_now"]).rename("spend_change")
    return change.loc[change.abs().nlargest(LISTED_PRODUCTS).index]
