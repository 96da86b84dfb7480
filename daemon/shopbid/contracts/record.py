"""All that a strategy sees. Money is in currency units; per-product arrays share the catalogue's order."""

from bisect import bisect_left
from dataclasses import dataclass, field
from datetime import date, timedelta
from functools import cached_property

import numpy as np
import pandas as pd

from shopbid.contracts.arrays import Bools, Floats, Int, Ints, ReadOnlyArrays, sums_by
from shopbid.contracts.mip import MipCheck
from shopbid.contracts.signals import NO_SIMULATIONS, NO_VISIBILITY, BidSimulations, Visibility

# A recorded price that is further than this factor from today's was the feed's mistake.
_LARGEST_REPRICING = 5


@dataclass(frozen=True, eq=False)
class Products(ReadOnlyArrays):
    """The catalogue, with the config's economics and overrides applied."""

    table: pd.DataFrame
    """`item_id`, `placement`, and whichever other `TEXT_COLUMNS` the catalogue has; "" where missing."""
    price: Floats
    regular_price: Floats
    """Without today's discount."""
    sale_profit: Floats
    """Of an order of one at today's price, after VAT, returns and `order_cost`. NaN if unknown; may be negative."""
    regular_sale_profit: Floats
    """The same without today's discount."""
    own_margin: Floats
    cost_of_goods: Floats
    """Both as the catalogue gives them; NaN where it does not."""
    order_cost: Floats
    """What each conversion costs, whatever its size."""
    vat_rate: Floats
    return_rate: Floats
    kept_share: Floats
    """The share of the attributed sales that the ads caused and the buyers keep."""
    cart_share: Floats
    """The profit per unit of revenue that cart data has added to both profits, or taken from them."""
    eligible: Bools
    """In stock, approved and not paused today."""
    min_bid: Floats
    max_bid: Floats
    """Infinite where there is no cap."""
    pinned_bid: Floats
    excluded: Bools
    holdout: Bools
    identity: Ints
    """A 64-bit hash of item id and placement, for draws that survive a reordered catalogue."""
    _levels: dict[str, tuple[Ints, pd.Index]] = field(default_factory=dict, repr=False)

    def __len__(self) -> int:
        return len(self.price)

    @property
    def goods_profit(self) -> Floats:
        """The part of `sale_profit` that grows with the basket."""
        return self.sale_profit + self.order_cost

    @property
    def regular_goods_profit(self) -> Floats:
        return self.regular_sale_profit + self.order_cost

    def order_profit(self, basket: Floats) -> Floats:
        """From an order that is worth `basket` times today's price."""
        return self.goods_profit * basket - self.order_cost

    def levels(self, column: str) -> tuple[Ints, pd.Index]:
        """Each product's code for a text column, and the lower-cased names that the codes stand for."""
        if column not in self._levels:
            if column in self.table:
                codes, spellings = pd.factorize(self.table[column])
                merged, names = pd.factorize(pd.Index(spellings, dtype="str").str.lower(), sort=True)
                self._levels[column] = merged[codes], names
            else:
                self._levels[column] = np.zeros(len(self), dtype=np.intp), pd.Index([""])
        return self._levels[column]


@dataclass(frozen=True, eq=False)
class ReportRows(ReadOnlyArrays):
    """One row per product and covered day that had clicks, cost or conversions, in order of day."""

    day: Ints
    product: Ints
    clicks: Floats
    cost: Floats
    conversions: Floats
    conversion_value: Floats
    """As revenue at listed prices, whatever the tag sends."""
    reported_value: Floats
    """As the tag sent it, which is what a target ROAS is counted in."""
    gross_profit: Floats
    """What that revenue earned before ads, at the margins and the order cost of its day."""
    price: Floats
    """The product's price on that day; NaN if it was not recorded."""
    uplift: Floats
    """The factor by which that day's discount multiplied the conversion rate."""
    trusted: Bools
    """False where the row must teach nothing about conversions: ignored days, promotions, bad tracking."""
    cart_revenue: Floats = field(default_factory=lambda: np.empty(0))
    cart_cost_of_goods: Floats = field(default_factory=lambda: np.empty(0))
    cart_gross_profit: Floats = field(default_factory=lambda: np.empty(0))
    """All three are unchecked cart data: 0 in a row without any, and empty where no row has any."""


@dataclass(frozen=True, eq=False)
class History(ReadOnlyArrays):
    """The past up to yesterday. Day 0 is `first_day`; matrices are days by products, and may have no days."""

    first_day: date
    rows: ReportRows
    covered: Bools
    """Per day: whether a product without a row is known to have had no clicks."""
    bids: Floats
    """The bid in force (float32); NaN where unknown."""
    ordinary: Bools
    """Whether the day's traffic reflects the bid: covered, eligible, within budget, not ignored or promoted."""
    maturity: Floats
    """Per day: the share of its conversions that had arrived when it was last read."""
    first_price: Floats
    """Each product's earliest recorded price; NaN if there is none."""
    visibility: Visibility = NO_VISIBILITY
    simulations: BidSimulations = NO_SIMULATIONS

    @property
    def days(self) -> int:
        return len(self.covered)

    def day_index(self, day: date) -> int:
        return (day - self.first_day).days

    def date_of(self, day_index: Int) -> date:
        return self.first_day + timedelta(days=int(day_index))

    def rows_from(self, day_index: Int) -> slice:
        # np.searchsorted would first convert every row's day to the index's type.
        return slice(bisect_left(self.rows.day, day_index), None)

    @cached_property
    def row_bids(self) -> Floats:
        return self.bids[self.rows.day, self.rows.product]

    @cached_property
    def row_ordinary(self) -> Bools:
        return self.ordinary[self.rows.day, self.rows.product]

    @cached_property
    def first_recorded(self) -> tuple[Ints, Floats]:
        """Per product, the first day with a known bid, and that bid; else the number of days, and NaN."""
        count = self.bids.shape[1]
        first_day, first_bid = np.full(count, self.days), np.full(count, np.nan, self.bids.dtype)
        waiting = np.arange(count)
        for day in np.flatnonzero(np.fmax.reduce(self.bids, axis=1, initial=0) > 0):
            known = self.bids[day, waiting] > 0
            found, waiting = waiting[known], waiting[~known]
            first_day[found], first_bid[found] = day, self.bids[day, found]
        return first_day, first_bid

    def exposure(self, rows: Ints | slice = slice(None)) -> Floats:
        """The trusted clicks, counted as far as their conversions have arrived, and as if at the regular price."""
        exposure = self.maturity[self.rows.day[rows]]
        for factor in (self.rows.clicks, self.rows.trusted, self.rows.uplift):
            exposure *= factor[rows]
        return exposure

    def row_prices(self, products: Products, rows: Ints | slice = slice(None)) -> Floats:
        """The best guess at each row's price. Days before the ledger began are taken to be like its first."""
        product, recorded = self.rows.product[rows], self.rows.price[rows]
        price, today = np.where(recorded > 0, recorded, self.first_price[product]), products.price[product]
        return np.where(
            (price < today * _LARGEST_REPRICING) & (price > today / _LARGEST_REPRICING), price, today
        )

    def busiest(self, count: int) -> Ints:
        """The products that spent most, if anything."""
        cost = self.per_product(self.rows.cost)
        most = np.argpartition(-cost, count)[:count] if count < len(cost) else np.arange(len(cost))
        return np.sort(most[cost[most] > 0])

    def table(self, row_values: Floats, products: Ints) -> Floats:
        """Days by these products."""
        table, column = np.zeros((self.days, len(products))), np.full(self.bids.shape[1], -1, dtype=np.int32)
        column[products] = np.arange(len(products))
        rows = np.flatnonzero(column[self.rows.product] >= 0)
        table[self.rows.day[rows], column[self.rows.product[rows]]] = row_values[rows]
        return table

    def per_product(self, row_values: Floats) -> Floats:
        return sums_by(self.rows.product, row_values, self.bids.shape[1])

    def per_day(self, row_values: Floats | Bools) -> Floats:
        return sums_by(self.rows.day, row_values, self.days)


@dataclass(frozen=True, eq=False)
class Record(ReadOnlyArrays):
    today: date
    products: Products
    history: History
    bids: Floats
    """In force at the start of today; NaN where unknown."""
    first_bids: Floats
    """From before shopbid changed any, or from the history's first day if that is later; NaN where unknown."""
    mip: MipCheck
    uplift: Floats
    """The factor by which today's promotions are expected to multiply each conversion rate."""
    discount_uplift: Floats
    """The same for today's discounts outside promotions, on a rate that was learned from `History.exposure`."""
    billable_unit: float
    max_step: float | None
    seed: int
