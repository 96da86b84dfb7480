"""A shop in which traffic wanders, products come and go, prices change and budgets run out."""

from dataclasses import dataclass, replace
from datetime import date
from functools import cached_property

import numpy as np
import pandas as pd
from scipy.special import ndtri

from shopbid.contracts.arrays import Bools, Floats, Ints
from shopbid.contracts.draws import stable_uniform
from shopbid.contracts.money import currency_digits
from shopbid_adapters.mock.budgets import Budgets
from shopbid_adapters.mock.shop import Shop, StockOuts, lognormal
from shopbid_adapters.mock.truth import Truth

_OWN_TRAFFIC, _PARENT_TRAFFIC, _SHOP_TRAFFIC, _SHOP_RATE, _REPRICING, _SALE, _DISCOUNT = range(300, 307)
# Each is a set of factors: how many days one lasts, and its part of the variance.
_OWN_SWINGS = {7: 0.25, 24: 0.4}
_PARENT_SWINGS = {70: 0.35}
_SHOP_SWINGS = {3: 0.2, 12: 0.3, 50: 0.5}
_LAUNCH_SURGE, _LAUNCH_DAYS = 8, 10
_REPRICING_DAYS, _REPRICING_SPREAD = 75, 0.06
_SALE_DAYS, _SHARE_ON_SALE = 12, 0.08
_DISCOUNTS_OF_MARGIN = (0.2, 0.7)
# Of the orders that the next morning's report lacks, the share still missing at each age in days.
_AGES, _STILL_MISSING = (1, 2, 4, 7, 14, 21, 31), (1, 0.8, 0.6, 0.43, 0.27, 0.13, 0)
LONGEST_REALISTIC_LAG_DAYS = _AGES[-1] - 1
_LATE_ORDER_GROWTH = 0.18
_WHOLE_SHOP = np.zeros(1, dtype=int)


@dataclass(frozen=True, eq=False, kw_only=True)
class RealisticShop(Shop):
    parent: Ints
    """Variants of one parent are listed, repriced and discounted together."""
    absences: StockOuts
    """The months in which a product is not sold. It comes back as a novelty, with a surge of traffic."""
    traffic_spread: Floats
    """Per product, of the swings in its demand."""
    shop_traffic_spread: float
    shop_rate_spread: float
    price_elasticity: float
    """How fast the conversion rate falls with the price."""
    budgets: Budgets

    @property
    def longest_lag_days(self) -> int:
        return LONGEST_REALISTIC_LAG_DAYS

    def in_stock(self, day: date) -> Bools:
        return super().in_stock(day) & self.absences.available(day)

    def catalog_on(self, day: date) -> pd.DataFrame:
        regular_price, price = self._prices(day)
        return self.catalog.assign(price=price, regular_price=regular_price)

    def truth(self, day: date) -> Truth:
        # Playing a day and scoring it ask several times.
        if (truth := self._latest_truth.get(day)) is None:
            self._latest_truth.clear()
            truth = self._latest_truth[day] = self._drawn_truth(day)
        return truth

    def budget_limited(self, day: date, bids: Floats) -> Bools:
        return self.budgets.served(self.truth(day), bids) < 1

    def market(self, day: date, bids: Floats) -> Truth:
        truth = self.truth(day)
        return replace(truth, demand=truth.demand * self.budgets.served(truth, bids))

    def best_bids(self, day: date) -> Floats:
        return self.budgets.best_bids(self.truth(day))

    def _drawn_truth(self, day: date) -> Truth:
        calm, (regular_price, price) = super().truth(day), self._prices(day)
        swing = self._swing(np.arange(len(self)), _OWN_TRAFFIC, day, _OWN_SWINGS)
        swing += self._swing(self._parents, _PARENT_TRAFFIC, day, _PARENT_SWINGS)[self.parent]
        traffic, rate = (
            lognormal(self._swing(_WHOLE_SHOP, stream, day, _SHOP_SWINGS), spread)
            for stream, spread in (
                (_SHOP_TRAFFIC, self.shop_traffic_spread),
                (_SHOP_RATE, self.shop_rate_spread),
            )
        )
        novelty = 1 + _LAUNCH_SURGE * np.exp(-np.abs(self.absences.days_back(day)) / _LAUNCH_DAYS)
        dearness = price / self.catalog["price"].to_numpy()
        return replace(
            calm,
            demand=calm.demand * traffic * novelty * lognormal(swing, self.traffic_spread) / dearness,
            base_rate=np.minimum(calm.base_rate * rate * dearness**-self.price_elasticity, 1),
            order_value=calm.order_value * dearness,
            # A discount comes wholly out of the profit.
            margin=1 - (1 - calm.margin) * regular_price / price,
        )

    def _prices(self, day: date) -> tuple[Floats, Floats]:
        """The regular price, and the one after any discount."""
        repricing, sale, depth = (
            self._lasting_uniform(self._parents, stream, day, days, stream_of_moments)
            for stream, days, stream_of_moments in (
                (_REPRICING, _REPRICING_DAYS, _REPRICING),
                (_SALE, _SALE_DAYS, _SALE),
                (_DISCOUNT, _SALE_DAYS, _SALE),
            )
        )
        digits = currency_digits(self.currency)
        regular = self.catalog["price"].to_numpy() * np.exp(_REPRICING_SPREAD * ndtri(repricing))[self.parent]
        discount = ((sale < _SHARE_ON_SALE) * np.interp(depth, (0, 1), _DISCOUNTS_OF_MARGIN))[self.parent]
        return regular.round(digits), (regular * (1 - discount * self.usual.margin)).round(digits)

    def _late_orders(self, uniform: Floats) -> tuple[Ints, Floats]:
        missing = self.dynamics.late_share * np.array(_STILL_MISSING)
        lag_days = np.interp(-uniform, -missing, _AGES, left=0).astype(int)
        all_lags = np.arange(_AGES[-1])
        chance = -np.diff(np.interp(all_lags + 1, _AGES, missing), prepend=1)
        size = 1 + _LATE_ORDER_GROWTH * np.log1p(all_lags)
        return lag_days, size[lag_days] / (chance @ size)

    def _swing(self, subjects: Ints, stream: int, day: date, parts: dict[int, float]) -> Floats:
        """Normal numbers that drift apart over the days, with the parts' total variance."""
        terms = [
            np.sqrt(variance) * ndtri(self._lasting_uniform(subjects, stream, day, days, stream))
            for days, variance in parts.items()
        ]
        return np.sum(terms, axis=0)

    def _lasting_uniform(self, subjects: Ints, stream: int, day: date, days: int, moments: int) -> Floats:
        """Redrawn every so many days, by each subject at its own moments, so no day needs the one before."""
        identity = subjects << 16
        epoch = (day.toordinal() / days + stable_uniform(identity, moments, self.seed, days)).astype(int)
        return stable_uniform(identity, stream, self.seed, days, epoch)

    @cached_property
    def _parents(self) -> Ints:
        return np.arange(self.parent.max() + 1)

    @cached_property
    def _latest_truth(self) -> dict[date, Truth]:
        return {}
