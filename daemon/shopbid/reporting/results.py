"""What the whole account earned. Every total of the report is a sum of the same rows, so all add up.

Conversions, `conversion_value`, revenue and profit allow for conversions that are still to be reported.
"""

from collections.abc import Callable, Sequence
from dataclasses import dataclass, replace
from datetime import date, timedelta

import numpy as np
import pandas as pd

from shopbid.config.models import Config, Economics
from shopbid.contracts.arrays import Floats, ratio
from shopbid.cycle.allowances import USUAL_DAYS, share_of_value
from shopbid.planning.earnings import are_valueless, by_prices, profit_shares
from shopbid.reporting.finding import key_finder
from shopbid.reporting.late_shares import late_by_day, sales_of, shared_by_campaigns, shared_by_products
from shopbid.runs import AccountSummary, Run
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
    # The oldest day's allowances rest on the two weeks before it.
    days = reported[-max(CHARTED_DAYS, 2 * period_days) - USUAL_DAYS :]
    index, key_of = pd.DatetimeIndex(days), key_finder(store, plan_run)
    account = last.account if (last := store.runs.last_read()) else AccountSummary()
    read, productless = {}, _no_rows()
    for name, kept in sides.items():
        side = read_side(kept, today, config.economics, days=days, period=days[-period_days:], key_of=key_of)
        clicks = side.daily["clicks"]
        maturity = kept.reports.maturity(
            list(pd.DatetimeIndex(clicks.index).date),
            today,
            lag_curve=account.lag_curve,
            delayed=account.delays_conversions,
        )
        read[name] = _with_late_sales(side, maturity, index[-period_days:])
        if name == "steered":
            productless = _productless(store, side.campaign_days, key_of)
            productless = shared_by_campaigns(productless, late_by_day(productless, clicks, maturity), "cost")
            both = read[name].campaign_days.add(productless, fill_value=0)
            read[name] = replace(read[name], campaign_days=both)
    daily = pd.concat(side.daily for side in read.values()).groupby("date").sum().reindex(index, fill_value=0)
    return Results(read.get("bids"), read.get("steered"), productless, daily, index[-period_days:])


def read_side(
    store: SideStore,
    today: date,
    economics: Economics,
    *,
    days: Sequence[date] | None = None,
    period: Sequence[date] = (),
    key_of: Callable[[str], str] = str,
) -> Side:
    """As reported so far."""
    catalog, keys = store.plans.read_catalog().set_index("product"), store.product_ledger.registry().keys
    days = [day for day in store.reports.days() if (day < today if days is None else day in days)]
    # The last place serves products that a running cycle has numbered since the catalogue was read.
    count = len(keys) + 1
    listed = catalog[["price", "sale_profit"]].reindex(range(count))
    price = listed["price"].to_numpy()
    share = profit_shares(price, listed["sale_profit"].to_numpy())
    reports = stored_earnings(store, days, price, share, economics)
    by_product, by_campaign, index = np.zeros((len(SUMS), count)), [], []
    for day, earned in zip(days, reports, strict=True):
        rows, campaigns = store.reports.read_by_campaign(day)
        product = np.minimum(rows["product"], count - 1)
        figures = _figures(rows | _shared_out(earned, rows))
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
        return read_side(store, today, by_prices(economics), days=days, period=period, key_of=key_of)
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


def _figures(rows: Columns) -> list[np.ndarray]:
    others = {"reported_conversions": rows["conversions"], "profit": rows["gross_profit"] - rows["cost"]}
    return [np.asarray((rows | others)[name], float) for name in SUMS]


def _with_late_sales(side: Side, maturity: Floats, period: pd.DatetimeIndex) -> Side:
    late = late_by_day(side.campaign_days, side.daily["clicks"], maturity)
    return replace(
        side,
        campaign_days=shared_by_campaigns(side.campaign_days, late, "clicks"),
        products=shared_by_products(side.products, late[late.index.isin(period)].sum()),
    )


def _productless(store: Store, of_products: pd.DataFrame, key_of: Callable[[str], str]) -> pd.DataFrame:
    """What the campaigns' own totals have beyond their products'. Its sales get the products' mean margin."""
    products, names = sales_of(of_products).groupby("date").sum(), ["cost", "conversion_value"]
    rows = store.campaigns.days()
    rows = rows[rows["date"].isin(products.index)]
    if rows.empty:
        return _no_rows()
    whole = rows.groupby(["date", rows["key"].map(key_of)])[names].sum()
    other = (whole - of_products[names].reindex(whole.index, fill_value=0)).clip(lower=0)
    day = products.index.get_indexer(other.index.get_level_values("date"))
    revenue, gross = (
        other["conversion_value"] * share_of_value(products[name], products["conversion_value"])[day]
        for name in ("revenue", "gross_profit")
    )
    return other.assign(revenue=revenue, profit=gross - other["cost"]).reindex(columns=SUMS, fill_value=0.0)


def _no_rows() -> pd.DataFrame:
    index = pd.MultiIndex.from_arrays([pd.DatetimeIndex([]), pd.Index([], "str")], names=["date", "key"])
    return pd.DataFrame(index=index, columns=SUMS, dtype=float)
