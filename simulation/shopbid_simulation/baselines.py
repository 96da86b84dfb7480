"""Bidders to compare strategies with. Some are told the truth, so none is offered to the daemon."""

from dataclasses import dataclass, replace
from typing import ClassVar

import numpy as np

from shopbid.config.fields import Section
from shopbid.contracts.arrays import Floats, ratio
from shopbid.contracts.record import History, Record
from shopbid.contracts.strategy import Proposal, Strategy
from shopbid_adapters.mock.realistic_shop import RealisticShop
from shopbid_adapters.mock.shop import Shop

# What a practitioner assumes before any sale, and how many clicks that assumption counts for.
_ASSUMED_RATE = 0.02
_ASSUMED_CLICKS = 50
_USUAL_CLICKS = 100


class _Baseline:
    Options: ClassVar[type[Section]] = Section


def _window_sums(history: History, days: int, *columns: Floats) -> list[Floats]:
    window = history.rows_from(history.days - days)
    product, count = history.rows.product[window], history.bids.shape[1]
    return [np.bincount(product, values[window], count).astype(float) for values in columns]


@dataclass(frozen=True)
class ProfitRule(_Baseline):
    """A share of 90-day profit per click, with the category's conversion rate under 100 clicks."""

    share: float

    def propose(self, record: Record) -> Proposal:
        history, rows, products = record.history, record.history.rows, record.products
        clicks, conversions, revenue = _window_sums(
            history, 90, rows.clicks * history.maturity[rows.day], rows.conversions, rows.conversion_value
        )
        shop_rate = (conversions.sum() + _ASSUMED_RATE * _ASSUMED_CLICKS) / (clicks.sum() + _ASSUMED_CLICKS)
        category = products.levels("category_1")[0]
        category_rate = (np.bincount(category, conversions) + shop_rate * _ASSUMED_CLICKS) / (
            np.bincount(category, clicks) + _ASSUMED_CLICKS
        )
        sales_per_click = np.where(
            clicks >= 100, ratio(revenue / products.price, clicks), category_rate[category]
        )
        return Proposal(self.share * sales_per_click * np.maximum(products.sale_profit, 0), "profit-rule")


@dataclass(frozen=True)
class ValueRule(_Baseline):
    """A share of profit per click. A product's own value is shrunk toward the shop's, scaled by its price's root."""

    share: float

    def propose(self, record: Record) -> Proposal:
        history, rows, products = record.history, record.history.rows, record.products
        clicks = history.per_product(rows.clicks * history.maturity[rows.day])
        value, price = history.per_product(rows.conversion_value), np.nan_to_num(products.price)
        usual = np.sqrt(price) * ratio(value.sum(), np.sqrt(price) @ clicks, 0)
        if not value.any():
            usual = _ASSUMED_RATE * price * _ASSUMED_CLICKS / (clicks.sum() + _ASSUMED_CLICKS)
        value_per_click = (value + _USUAL_CLICKS * usual) / (clicks + _USUAL_CLICKS)
        margin = np.maximum(products.sale_profit / products.price, 0)
        return Proposal(self.share * margin * value_per_click, "value-rule")


class RoasScript(_Baseline):
    """The practitioners' script for a return on ad spend of 4. Its amounts are in cents, or in yen."""

    def propose(self, record: Record) -> Proposal:
        history, rows, unit = record.history, record.history.rows, record.billable_unit
        roas, floor, step, imagined_order = 4, 5 * unit, 10 * unit, 4000 * unit
        bids = np.where(np.isnan(record.bids), _ASSUMED_RATE * record.products.price / roas, record.bids)

        clicks, cost, revenue = _window_sums(history, 365, rows.clicks, rows.cost, rows.conversion_value)
        hopeful = ratio(revenue + imagined_order, clicks * roas)
        target = np.where(cost > imagined_order, np.fmin(bids, np.maximum(hopeful, floor)), bids)
        for days in (365, 90, 30, 14, 7):
            clicks, conversions, revenue = _window_sums(
                history, days, rows.clicks, rows.conversions, rows.conversion_value
            )
            earned = np.maximum(floor, np.minimum(bids + step, ratio(revenue, clicks * roas)))
            target = np.where(conversions >= 5, earned, target)
        return Proposal(target, "roas-script")


@dataclass(frozen=True)
class FlatBid(_Baseline):
    bid: float

    @classmethod
    def best(cls, shop: Shop, days: int) -> FlatBid:
        """The one bid for all products that earns most over these days, known in advance."""
        dates = [shop.date_of(int(day)) for day in np.unique(np.linspace(0, days - 1, 12).round())]
        low, high = np.quantile(shop.best_bids(shop.opening), [0, 1])
        for _ in range(3):
            bids = np.unique(shop.on_unit(np.geomspace(low, high, 12)))
            flats = [np.full(len(shop), bid) for bid in bids]
            earned = np.sum(
                [[shop.market(day, flat).profit(flat).sum() for flat in flats] for day in dates], axis=0
            )
            best = int(np.argmax(earned))
            low, high = bids[max(best - 1, 0)], bids[min(best + 1, len(bids) - 1)]
        return cls(float(bids[best]))

    def propose(self, record: Record) -> Proposal:
        return Proposal(np.full(len(record.products), self.bid), "flat")


class OldBids(_Baseline):
    """Leaves the merchant's own bids as they are."""

    def propose(self, record: Record) -> Proposal:
        count = len(record.products)
        return Proposal(np.zeros(count), "old-bids", keep=np.ones(count, dtype=bool))


@dataclass(frozen=True)
class ToldTheCurves(_Baseline):
    """Knows every curve and budget, and takes rewards per click from a learner: the practical limit."""

    shop: Shop
    learner: Strategy

    def propose(self, record: Record) -> Proposal:
        reward = np.nan_to_num(self.learner.propose(record).figures["reward_per_click"])
        # Only the curves: a replayed day's own rates would tell which clicks will sell.
        truth = replace(self.shop.truth(record.today), base_rate=self.shop.usual.base_rate)
        # The learner saw the rate at the bids in force; the curves say how it differs at others.
        seen_rate = truth.conversion_rate(np.where(np.isnan(record.bids), truth.going_price, record.bids))
        truth = replace(truth, order_value=reward / seen_rate, margin=np.ones(len(reward)))
        bids = (
            self.shop.budgets.best_bids(truth) if isinstance(self.shop, RealisticShop) else truth.best_bids()
        )
        return Proposal(bids, "told-the-curves")


@dataclass(frozen=True)
class Oracle(_Baseline):
    """Knows everything, so its regret is what the limits and the billable unit cost."""

    shop: Shop

    def propose(self, record: Record) -> Proposal:
        return Proposal(self.shop.best_bids(record.today), "oracle")
