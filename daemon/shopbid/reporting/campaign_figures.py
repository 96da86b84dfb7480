"""The report's figures on campaigns and tiers, read from the store."""

from collections.abc import Sequence

import pandas as pd

from shopbid.planning.goals.sides import WEEK_DAYS
from shopbid.reporting.breakdowns import LISTED_PRODUCTS
from shopbid.reporting.finding import key_finder
from shopbid.runs import Run
from shopbid.store.store import Store

_TOTALS = ["cost", "conversion_value"]
_FEWEST_DAYS = 4


def ranked(campaigns: pd.DataFrame) -> pd.DataFrame:
    """The steered first, then by cost. One that neither is steered nor spends is left out."""
    active = campaigns[campaigns["steered"] | (campaigns["cost"] > 0)]
    return active.sort_values(["steered", "cost"], ascending=False, kind="stable")


def courses(store: Store, run: Run, totals: pd.DataFrame) -> dict[str, pd.DataFrame]:
    """For the campaigns that have spent, by day: the `target`, and the ROAS `realised` in the week up to it."""
    if not len(spenders := totals.query("cost > 0").index.unique("key")):
        return {}
    # What the platform says was in force comes last, and so wins over what a cycle found.
    known = pd.concat([store.campaigns.settings(), store.campaigns.days()], ignore_index=True)
    targets = (
        known.groupby(["date", known["key"].map(key_finder(store, run))])["target_roas"].last().unstack()
    )
    weeks = totals[_TOTALS].unstack(fill_value=0).asfreq("D").rolling(WEEK_DAYS, _FEWEST_DAYS).sum()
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


def largest_moves(items: pd.DataFrame, campaigns: pd.DataFrame) -> pd.DataFrame:
    """With the `current_target_roas` of the tier that each leaves, and the `target_roas` of the one it joins."""
    moves = items[items["moves"]].set_index("product").nlargest(LISTED_PRODUCTS, "gain")
    tier = campaigns.drop_duplicates("campaign").set_index("campaign")
    return moves.assign(
        current_target_roas=moves["current_campaign"].astype(str).map(tier["current_target_roas"]),
        target_roas=moves["campaign"].astype(str).map(tier["target_roas"]),
    )
