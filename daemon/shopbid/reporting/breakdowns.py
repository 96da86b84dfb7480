"""The period's results by campaign, brand, category and product. Each table adds up to the account."""

from collections.abc import Mapping

import pandas as pd

from shopbid.reporting.results import SUMS, Results

LISTED_PRODUCTS = 10
_LISTED_CAMPAIGNS, _LISTED_GROUPS = 25, 8
# The shop's own product types come before Google's categories.
_CATEGORY_COLUMNS = ("product_type_1", "product_type_2", "category_1", "category_2")
_MOST_SPEND_IN_ONE_CATEGORY = 0.8


def by_campaign(results: Results, names: Mapping[str, str]) -> pd.DataFrame:
    rows = results.within_period(pd.concat(side.campaign_days for side in results.sides))
    sums = rows.groupby("key").sum()
    sums = sums[sums.round(2).any(axis="columns")]
    unnamed = "All products" if len(sums) == 1 else "No campaign named"
    sums.index = pd.Index([names.get(key) or key or unnamed for key in sums.index])
    return _with_whole_amounts(_largest(sums, _LISTED_CAMPAIGNS))


def by_brand(results: Results) -> pd.DataFrame | None:
    return _table(results, _by_attribute(results, "brand"), "No brand known")


def by_category(results: Results) -> pd.DataFrame | None:
    """By the first level that divides the spend, since many feeds have all products under one root."""
    fallback = None
    for column in _CATEGORY_COLUMNS:
        if not any(column in side.catalog for side in results.sides):
            continue
        sums = _by_attribute(results, column)
        if sums["cost"].max() <= _MOST_SPEND_IN_ONE_CATEGORY * sums["cost"].sum():
            return _table(results, sums, "No category known")
        if fallback is None:
            fallback = _table(results, sums, "No category known")
    return fallback


def extremes(results: Results, *, losing: bool) -> pd.DataFrame:
    """The products that earned or lost most, on either side."""
    sign, found = -1 if losing else 1, []
    for side in results.sides:
        profit = sign * side.products["profit"]
        rows = side.products.loc[profit[profit > 0].nlargest(LISTED_PRODUCTS).index]
        campaign = side.catalog["campaign"].reindex(rows.index)
        found.append(side.named(rows).assign(campaign=campaign.fillna(""), listed=campaign.notna()))
    return pd.concat(found).sort_values("profit", ascending=losing, kind="stable")[:LISTED_PRODUCTS]


def _by_attribute(results: Results, column: str) -> pd.DataFrame:
    """Spellings that differ in case are one. The catalogue of an older store has no attributes."""
    parts = [
        side.products.groupby(
            side.catalog.get(column, pd.Series(dtype="str")).reindex(side.products.index).fillna("")
        ).sum()
        for side in results.sides
    ]
    sums = pd.concat(parts).sort_values("cost", ascending=False, kind="stable")
    spelled = pd.Series(sums.index, dtype="str")
    return sums.groupby(spelled.groupby(spelled.str.lower()).transform("first").to_numpy()).sum()


def _table(results: Results, sums: pd.DataFrame, unknown: str) -> pd.DataFrame | None:
    known = sums.index != ""
    if not known.any():
        return None
    rest = pd.DataFrame(
        [sums[~known].sum(), results.within_period(results.productless).sum()],
        [unknown, "Ads that show no product"],
        SUMS,
    )
    rest = rest[rest.round(2).any(axis="columns")]
    return _with_whole_amounts(pd.concat([_largest(sums[known], _LISTED_GROUPS), rest]))


def _with_whole_amounts(sums: pd.DataFrame) -> pd.DataFrame:
    """The largest remainders are rounded up, as many as make each column add up to its rounded total."""
    amounts = sums[["cost", "revenue", "profit"]]
    floors = amounts // 1
    places = (amounts - floors).rank(method="first", ascending=False)
    return sums.assign(**(floors + (places <= amounts.sum().round() - floors.sum())).add_prefix("whole_"))


def _largest(sums: pd.DataFrame, count: int) -> pd.DataFrame:
    """By spend, with the rest in one row."""
    sums = sums.sort_values("cost", ascending=False, kind="stable")
    if len(sums) <= count + 1:
        return sums
    return pd.concat([sums[:count], sums[count:].sum().to_frame(f"{len(sums) - count:,} others").T])
