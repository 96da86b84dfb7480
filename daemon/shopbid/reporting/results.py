"""What the whole account earned. Every total of the report is a sum of the same rows, so all add up.

Conversions, `conversion_value`, revenue and profit allow for conversions that are still to be reported.
"""

from collections.abc import Callable, Sequence
from dataclasses import dataclass, replace
from datetime import date, timedelta

import numpy as np
import pandas as pd

from shopbid.config.models import Config, Economics
from shopbid.contracts.arrays import ratio
from shopbid.planning.earnings import are_valueless, by_prices, profit_shares
from shopbid.reporting.finding import key_finder
from shopbid.runs import Run
from shopbid.store.earnings import stored_earnings
from shopbid.store.parquet import Columns
from shopbid.store.sides import SideStore
from shopbid.store.store import Store

CHARTED_DAYS = 120
SUMS = ["clicks", "cost", "conversions", "reported_conversions", "conversion_value", "revenue", "profit"]


@dataclass(frozen=True, eq=False)
class Side:
    keys: pd.DataFrame
    catalog: pd.DataFrame
    """By product number."""
    campaign_days: pd.DataFrame
    """The `SUMS` by `date` and the campaign's `key`."""
    products: pd.DataFrame
    """The `SUMS` over the period by product number, for those with any."""

    @property
    def daily(self) -> pd.DataFrame:
        return self.campaign_days.groupby("date").sum()

    def named(self, rows: pd.DataFrame) -> pd.DataFrame:
        """Rows by product number, with their keys and titles."""
        titles = self.catalog["title"].reindex(rows.index).fillna("")
        return rows.join(self.keys.iloc[rows.index]).assign(title=titles)


@dataclass(frozen=True, eq=False)
class Results:
    bids: Side | None
    steered: Side | None
    productless: pd.DataFrame
    """The part of the steered side's `campaign_days` that came from ads that show no product."""
    daily: pd.DataFrame
    period: pd.DatetimeIndex
    """The newest reported days."""

    @property
    def sides(self) -> list[Side]:
        return [side for side in (self.bids, self.steered) if side]

    @property
    def totals(self) -> pd.Series:
        return self.daily.loc[self.period].sum()

    @property
    def earlier_totals(self) -> pd.Series | None:
        """Of the reported days before the period, if they are as many and nearly unbroken."""
        days = len(self.period)
        both = self.daily[-2 * days :]
        whole = days and len(both) == 2 * days and both.index[-1] - both.index[0] < timedelta(3 * days)
        return both[:days].sum() if whole else None

    def within_period(self, campaign_days: pd.DataFrame) -> pd.DataFrame:
        return campaign_days[campaign_days.index.isin(self.period, "date")]


def read_results(
    store: Store, config: Config, plan_run: Run | None, today: date, period_days: int, *, steered: bool
) -> Results:
    sides: dict[str, SideStore] = {"steered": store.steered} if steered else {}
    if not (steered and store.plans.read_catalog().empty):
        sides["bids"] = store
    reported = sorted({day for side in sides.values() for day in side.reports.days() if day < today})
    days, key_of = reported[-max(CHARTED_DAYS, 2 * period_days) :], key_finder(store, plan_run)
    lag_curve, period = config.account.conversion_lag, days[-period_days:]
    read = {
        name: read_side(side, today, config.economics, lag_curve, days=days, period=period, key_of=key_of)
        for name, side in sides.items()
    }
    productless = _no_rows()
    if side := read.get("steered"):
        productless = _productless(store, side.campaign_days, today, lag_curve, key_of)
        read["steered"] = replace(side, campaign_days=side.campaign_days.add(productless, fill_value=0))
    index = pd.DatetimeIndex(days)
    daily = pd.concat(side.daily for side in read.values()).groupby("date").sum().reindex(index, fill_value=0)
    return Results(read.get("bids"), read.get("steered"), productless, daily, index[-period_days:])


def read_side(
    store: SideStore,
    today: date,
    economics: Economics,
    lag_curve: Sequence[float] | None = None,
    *,
    days: Sequence[date] | None = None,
    period: Sequence[date] = (),
    key_of: Callable[[str], str] = str,
) -> Side:
    catalog, keys = store.plans.read_catalog().set_index("product"), store.product_ledger.registry().keys
    days = [day for day in store.reports.days() if (day < today if days is None else day in days)]
    # The last place serves products that a running cycle has numbered since the catalogue was read.
    count = len(keys) + 1
    listed = catalog[["price", "sale_profit"]].reindex(range(count))
    price = listed["price"].to_numpy()
    share = profit_shares(price, listed["sale_profit"].to_numpy())
    reports = stored_earnings(store, days, price, share, economics)
    arrived_shares = store.reports.maturity(days, today, lag_curve=lag_curve)
    by_product, by_campaign, index = np.zeros((len(SUMS), count)), [], []
    for day, earned, arrived_share in zip(days, reports, arrived_shares, strict=True):
        rows, campaigns = store.reports.read_by_campaign(day)
        product = np.minimum(rows["product"], count - 1)
        figures = _matured(rows | _shared_out(earned, rows), arrived_share)
        by_campaign.append([np.bincount(rows["campaign"], values, len(campaigns)) for values in figures])
        index += [(pd.Timestamp(day), key_of(campaign)) for campaign in campaigns]
        if day in period:
            for sums, values in zip(by_product, figures, strict=True):
                np.add.at(sums, product, values)
        if not campaigns:
            # A reported day without any traffic still counts as a day.
            by_campaign[-1] = [np.zeros(1)] * len(SUMS)
            index.append((pd.Timestamp(day), ""))
    campaign_days = _no_rows()
    if days:
        labels = pd.MultiIndex.from_tuples(index, names=["date", "key"])
        campaign_days = pd.DataFrame(np.hstack(by_campaign).T, labels, SUMS).groupby(["date", "key"]).sum()
    reported = campaign_days[["clicks", "reported_conversions", "conversion_value"]].to_numpy().T
    if economics.conversion_value is None and reported[1].any() and are_valueless(*reported):
        return read_side(
            store, today, by_prices(economics), lag_curve, days=days, period=period, key_of=key_of
        )
    active = np.flatnonzero(by_product[:, :-1].any(axis=0))
    return Side(keys, catalog, campaign_days, pd.DataFrame(by_product[:, active].T, active, SUMS))


def _shared_out(earned: Columns, rows: Columns) -> Columns:
    """Each product's revenue and gross profit, over its rows in several campaigns."""
    names = ("revenue", "gross_profit")
    if len(earned["product"]) == len(rows["product"]):
        return {name: earned[name] for name in names}
    place = np.cumsum(np.diff(rows["product"], prepend=-1) != 0) - 1
    weight = np.where(earned["conversion_value"][place] != 0, rows["conversion_value"], rows["conversions"])
    part = ratio(weight, np.bincount(place, weight)[place], 1 / np.bincount(place)[place])
    return {name: earned[name][place] * part for name in names}


def _matured(rows: Columns, arrived_share: float) -> list[np.ndarray]:
    late = {
        name: rows[name].astype(float) / arrived_share
        for name in ("conversions", "conversion_value", "revenue", "gross_profit")
    }
    others = {"reported_conversions": rows["conversions"], "profit": late["gross_profit"] - rows["cost"]}
    return [np.asarray((rows | late | others)[name], float) for name in SUMS]


def _productless(
    store: Store,
    of_products: pd.DataFrame,
    today: date,
    lag_curve: Sequence[float] | None,
    key_of: Callable[[str], str],
) -> pd.DataFrame:
    """What the campaigns' own totals have beyond their products'. Its sales get the products' mean margin."""
    dates, names = of_products.index.unique("date"), ["cost", "conversion_value"]
    rows = store.campaigns.days()
    rows = rows[rows["date"].isin(dates)]
    if rows.empty:
        return _no_rows()
    whole = rows.groupby(["date", rows["key"].map(key_of)])[names].sum()
    arrived = store.steered.reports.maturity(list(dates.date), today, lag_curve=lag_curve)
    whole["conversion_value"] /= arrived[dates.get_indexer(whole.index.get_level_values("date"))]
    other = (whole - of_products[names].reindex(whole.index, fill_value=0)).clip(lower=0)
    sums = of_products.sum()
    scale = other["conversion_value"] * ratio(1, sums["conversion_value"], 0)
    return other.assign(
        revenue=scale * sums["revenue"], profit=scale * (sums["profit"] + sums["cost"]) - other["cost"]
    ).reindex(columns=SUMS, fill_value=0.0)


def _no_rows() -> pd.DataFrame:
    index = pd.MultiIndex.from_arrays([pd.DatetimeIndex([]), pd.Index([], "str")], names=["date", "key"])
    return pd.DataFrame(index=index, columns=SUMS, dtype=float)
