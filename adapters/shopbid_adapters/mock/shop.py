"""A shop that plays any day at any bids. Its draws depend on the seed, the date and the product alone."""

from dataclasses import dataclass, replace
from datetime import date, timedelta
from functools import cached_property

import numpy as np
import pandas as pd
from scipy.special import ndtri

from shopbid.contracts.arrays import Bools, Floats, Ints
from shopbid.contracts.draws import stable_uniform
from shopbid.contracts.money import MICROS, default_billable_unit_micros
from shopbid_adapters.mock.counts import binomial_counts, poisson_counts
from shopbid_adapters.mock.signal_quality import SignalQuality
from shopbid_adapters.mock.truth import Truth

LONGEST_LAG_DAYS = 20
_LAG_HALF_LIFE_DAYS = 2.5
_SEASON_DAYS = 120
_RIVAL_DAYS = 30
_OLD_BID_DAYS = 45
_CLICK_STREAM, _TRAFFIC_STREAM, _RIVAL_STREAM, _OLD_BID_STREAM, _PHASE_STREAM = range(5)


@dataclass(frozen=True)
class Dynamics:
    """How a shop varies; by default it does not. A spread is a standard deviation of logarithms."""

    weekdays: tuple[float, ...] = (1.0,) * 7
    """Traffic from Monday to Sunday."""
    day_spread: float = 0.0
    """Of the whole shop's traffic from day to day."""
    burst_spread: float = 0.0
    """Of one product's traffic from day to day, which makes clicks overdispersed."""
    order_spread: float = 0.0
    late_share: float = 0.0
    """The share of orders that the next morning's report does not show yet."""
    season_swing: float = 0.0
    """How far each market segment's traffic and conversion rate swing, up and down."""
    rival_spread: float = 0.0
    """Of each segment's going price, which a rival resets every month."""
    old_bid_spread: float = 0.0
    """Of the merchant's own changes to each segment's bids, before the opening."""


@dataclass(frozen=True, eq=False)
class StockOuts:
    """Each product runs out for `length` days in every `period`."""

    period: Ints
    phase: Ints
    length: Ints

    def available(self, day: date) -> Bools:
        return self.days_back(day) >= 0

    def days_back(self, day: date) -> Ints:
        """Since each product returned; negative while it is out."""
        return (day.toordinal() + self.phase) % self.period - self.length


@dataclass(frozen=True, eq=False)
class Change:
    """A scripted event, such as a promotion. Days count from the opening; `days=None` lasts for ever."""

    first_day: int
    days: int | None = None
    products: Bools | bool = True
    conversion_factor: float = 1.0
    going_price_factor: float = 1.0
    demand_factor: float = 1.0


@dataclass(frozen=True, eq=False)
class Traffic:
    """One day's clicks, a row per clicked product, and the orders that they will bring."""

    product: Ints
    clicks: Ints
    cost: Floats
    order_row: Ints
    order_value: Floats
    order_lag_days: Ints
    """An order with a lag of 0 shows in the next morning's report."""

    def conversions(self, age_days: int) -> tuple[Floats, Floats]:
        """Each row's orders and their value, in a report pulled that long after; yesterday's age is 1."""
        shown = self.order_lag_days < age_days
        count, value = (
            np.bincount(self.order_row, weights, len(self.product)).astype(float)
            for weights in (shown, shown * self.order_value)
        )
        return count, value


@dataclass(frozen=True, eq=False)
class Shop:
    catalog: pd.DataFrame
    """What the merchant knows of the products, except today's stock and prices."""
    usual: Truth
    """The market before weekdays, seasons, rivals and stock-outs."""
    old_bids: Floats
    """The merchant's own bids at the opening; NaN for none."""
    opening: date
    """The first day on which shopbid bids."""
    seed: int
    history_days: int = 0
    """How long the shop has advertised before that."""
    currency: str | None = "EUR"
    dynamics: Dynamics = Dynamics()
    segment: Ints | None = None
    """Products of one segment share their season, their rival and the merchant's attention."""
    stock_outs: StockOuts | None = None
    changes: tuple[Change, ...] = ()
    signals: SignalQuality | None = None

    def __len__(self) -> int:
        return len(self.old_bids)

    @property
    def longest_lag_days(self) -> int:
        return LONGEST_LAG_DAYS

    @cached_property
    def billable_unit_micros(self) -> int:
        return default_billable_unit_micros(self.currency)

    def date_of(self, day_index: int) -> date:
        return self.opening + timedelta(days=day_index)

    def on_unit(self, bids: Floats) -> Floats:
        unit = self.billable_unit_micros
        return np.maximum(np.rint(bids * (MICROS / unit)), 1) * unit / MICROS

    def in_stock(self, day: date) -> Bools:
        return self.stock_outs.available(day) if self.stock_outs else np.ones(len(self), dtype=bool)

    def catalog_on(self, day: date) -> pd.DataFrame:
        """With that day's prices. The rows and the text columns never change; if nothing does, it is `catalog`."""
        return self.catalog

    def budget_limited(self, day: date, bids: Floats) -> Bools:
        """The products whose campaign runs out of budget on that day."""
        return np.zeros(len(self), dtype=bool)

    def market(self, day: date, bids: Floats) -> Truth:
        """The truth, less the demand that comes after budgets have run out. Expected profit is counted in this."""
        return self.truth(day)

    def best_profit(self, day: date) -> float:
        """The most that any bids can expect, within the budgets."""
        bids = self.best_bids(day)
        return float(self.market(day, bids).profit(bids).sum())

    def old_bids_on(self, day: date) -> Floats:
        if day >= self.opening or not self.dynamics.old_bid_spread:
            return self.old_bids
        factor = self._resets(_OLD_BID_STREAM, day, _OLD_BID_DAYS, self.dynamics.old_bid_spread)
        return self.on_unit(self.old_bids * factor)

    def truth(self, day: date) -> Truth:
        usual, dynamics = self.usual, self.dynamics
        traffic = dynamics.weekdays[day.weekday()]
        if dynamics.day_spread:
            traffic *= lognormal(
                self._generator(_TRAFFIC_STREAM, day).normal(size=1), dynamics.day_spread
            ).item()
        demand, going_price, rate = (
            usual.demand * traffic * self.in_stock(day),
            usual.going_price,
            usual.base_rate,
        )
        if dynamics.season_swing:
            wave = np.sin(2 * np.pi * (day.toordinal() / _SEASON_DAYS + self._phases[0] + self._phases / 4))
            season = (1 + dynamics.season_swing * wave)[self.segment]
            demand, rate = demand * season, rate * season
        if dynamics.rival_spread:
            going_price = going_price * self._resets(_RIVAL_STREAM, day, _RIVAL_DAYS, dynamics.rival_spread)
        for change in self.changes:
            if 0 <= (day - self.opening).days - change.first_day < (change.days or np.inf):
                demand = demand * np.where(change.products, change.demand_factor, 1)
                going_price = going_price * np.where(change.products, change.going_price_factor, 1)
                rate = rate * np.where(change.products, change.conversion_factor, 1)
        return replace(usual, demand=demand, going_price=going_price, base_rate=rate)

    def best_bids(self, day: date) -> Floats:
        if self.changes or self.dynamics.season_swing or self.dynamics.rival_spread:
            return self.truth(day).best_bids()
        return self._usual_best_bids

    def play(self, day: date, bids: Floats, market: Truth | None = None) -> Traffic:
        """In the day's own market, unless another is given."""
        truth, dynamics = market or self.market(day, bids), self.dynamics
        generator = self._generator(_CLICK_STREAM, day)
        cost_key, sale_key, value_key, lag_key = map(int, generator.integers(2**63, size=4))
        mean = truth.clicks(np.where(bids > 0, bids, 0))
        if dynamics.burst_spread:
            mean *= lognormal(generator.standard_normal(len(self)), dynamics.burst_spread)
        product, clicks = poisson_counts(generator.random(len(self)), mean)

        bids = bids[product]
        cpc = truth.cpc(bids, product)
        # Prices scatter evenly around their mean, and never pass the bid.
        scatter = (2 * stable_uniform(product, cost_key) - 1) * np.minimum(bids - cpc, cpc) / np.sqrt(clicks)

        sold, orders = binomial_counts(
            stable_uniform(product, sale_key), clicks, truth.conversion_rate(bids, product)
        )
        order_row = np.repeat(sold, orders)
        nth_of_product = np.arange(len(order_row)) - np.repeat(np.cumsum(orders) - orders, orders)
        order = (product[order_row] << 32) + nth_of_product
        value = truth.order_value[product[order_row]]
        if dynamics.order_spread:
            value = value * lognormal(ndtri(stable_uniform(order, value_key)), dynamics.order_spread)
        lag_days, size = self._late_orders(stable_uniform(order, lag_key))
        return Traffic(product, clicks, clicks * (cpc + scatter), order_row, value * size, lag_days)

    def _late_orders(self, uniform: Floats) -> tuple[Ints, Floats | float]:
        """Each order's lag in days, and the factor that this puts on its value."""
        if not self.dynamics.late_share:
            return np.zeros(len(uniform), dtype=int), 1.0
        halvings = np.log2(self.dynamics.late_share / uniform)
        return np.clip(np.ceil(halvings * _LAG_HALF_LIFE_DAYS), 0, LONGEST_LAG_DAYS).astype(int), 1.0

    def _generator(self, stream: int, day: date) -> np.random.Generator:
        return np.random.default_rng([self.seed, stream, day.toordinal()])

    def _resets(self, stream: int, day: date, every_days: int, spread: float) -> Floats:
        """A factor per product that each segment redraws at its own moments."""
        epoch = (day.toordinal() / every_days + self._phases).astype(int)
        uniform = stable_uniform(np.arange(len(epoch)), stream, self.seed, epoch)
        return np.exp(spread * ndtri(uniform))[self.segment]

    @cached_property
    def _phases(self) -> Floats:
        assert self.segment is not None, "seasons, rivals and changing old bids need segments"
        return self._generator(_PHASE_STREAM, date.min).random(int(self.segment.max()) + 1)

    @cached_property
    def _usual_best_bids(self) -> Floats:
        return self.usual.best_bids()


def lognormal(normal: Floats, spread: Floats | float) -> Floats:
    """With a mean of 1."""
    return np.exp(spread * normal - spread**2 / 2)
