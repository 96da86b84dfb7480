"""The report's figures on campaigns and tiers, read from the store."""

from collections.abc import Sequence
from datetime import date

import numpy as np
import pandas as pd

from shopbid.contracts.arrays import ratio
from shopbid.reporting.finding import key_finder
from shopbid.reporting.overview import LISTED_PRODUCTS
from shopbid.runs import Run
from shopbid.store.sides import SideStore
from shopbid.store.store import Store

_TOTALS = ["cost", "conversion_value"]
_WEEK_DAYS, _FEWEST_DAYS = 7, 4


def ranked(campaigns: pd.DataFrame) -> pd.DataFrame:
    """The steered first, then by cost. One that neither is steered nor spends is left out."""
    active = campaigns[campaigns["steered"] | (campaigns["cost"] > 0)]
    return active.sort_values(["steered", "cost"], ascending=False, kind="stable")


def read_totals(
    store: Store, run: Run | None, reported: pd.Index, today: date, lag_curve: Sequence[float] | None = None
) -> pd.DataFrame:
    """By `date` and `key`, each automated campaign's `cost` and `conversion_value`, allowing for late conversions.

    `other_cost` and `other_conversion_value` are the parts that belong to no product.
    """
    side, key_of = store.steered, key_finder(store, run)
    by_day = {day: _sums_by_campaign(side, day.date()) for day in reported}
    of_products, whole = (
        rows[rows["date"].isin(reported)].groupby(["date", rows["key"].map(key_of)])[_TOTALS].sum()
        for rows in (pd.concat(by_day, names=["date", "key"]).reset_index(), store.campaigns.days())
    )
    of_products, whole = (frame.fillna(0).astype(float) for frame in of_products.align(whole))
    totals = whole.clip(lower=of_products)
    totals = totals.join((totals - of_products).add_prefix("other_"))
    arrived_share = pd.Series(
        side.reports.maturity([day.date() for day in reported], today, lag_curve=lag_curve), reported
    )
    values, dates = totals.filter(like="value"), totals.index.get_level_values("date")
    return totals.assign(**values.div(arrived_share[dates].to_numpy(), axis="index"))


def _sums_by_campaign(side: SideStore, day: date) -> pd.DataFrame:
    rows, campaigns = side.reports.read_by_campaign(day)
    sums = {name: np.bincount(rows["campaign"], rows[name], len(campaigns)) for name in _TOTALS}
    return pd.DataFrame(sums, pd.Index(campaigns, dtype="str"))


def with_other_ads(daily: pd.DataFrame, totals: pd.DataFrame) -> pd.DataFrame:
    """Adds the ads that show no product, whose sales are taken to have the products' mean margin."""
    sums = totals.groupby("date").sum().reindex(daily.index, fill_value=0)
    other_value = sums["other_conversion_value"]
    scale = other_value * ratio(1, (sums["conversion_value"] - other_value).sum(), 0)
    return daily.assign(
        cost=daily["cost"] + sums["other_cost"],
        revenue=daily["revenue"] + scale * daily["revenue"].sum(),
        profit=daily["profit"] + scale * (daily["profit"] + daily["cost"]).sum() - sums["other_cost"],
    )


def courses(store: Store, run: Run, totals: pd.DataFrame) -> dict[str, pd.DataFrame]:
    """For the campaigns that have spent, by day: the `target`, and the ROAS `realised` in the week up to it."""
    if not len(spenders := totals.query("cost > 0").index.unique("key")):
        return {}
    # What the platform says was in force comes last, and so wins over what a cycle found.
    known = pd.concat([store.campaigns.settings(), store.campaigns.days()], ignore_index=True)
    targets = (
        known.groupby(["date", known["key"].map(key_finder(store, run))])["target_roas"].last().unstack()
    )
    weeks = totals[_TOTALS].unstack(fill_value=0).asfreq("D").rolling(_WEEK_DAYS, _FEWEST_DAYS).sum()
    realised = weeks["conversion_value"] / weeks["cost"].where(weeks["cost"] > 0)
    days = pd.date_range(weeks.index[0], max(weeks.index[-1].date(), run.day))
    targets = targets.reindex(index=targets.index.union(days), columns=spenders).ffill()
    return {key: pd.DataFrame({"target": targets[key], "realised": realised[key]}, days) for key in spenders}


def tiers(items: pd.DataFrame, campaigns: pd.DataFrame, entries: Sequence[str]) -> pd.DataFrame:
    """A row of `campaigns` for each of the config's entries, with what the plan moves in and out."""
    wanted = [entry.lower() for entry in entries]
    own = campaigns[
        campaigns["key"].str.lower().isin(wanted) | campaigns["campaign"].str.lower().isin(wanted)
    ]
    moving, shares = items[items["moves"]], items.groupby("current_campaign", observed=True)["profit_share"]
    figures = pd.DataFrame(
        {
            "arriving": moving["campaign"].value_counts(),
            "leaving": moving["current_campaign"].value_counts(),
            "lowest_share": shares.quantile(0.1),
            "highest_share": shares.quantile(0.9),
        }
    )
    return own.join(figures, on="campaign").fillna({"arriving": 0, "leaving": 0})


def largest_moves(items: pd.DataFrame) -> pd.DataFrame:
    return items[items["moves"]].set_index("product").nlargest(LISTED_PRODUCTS, "gain")
