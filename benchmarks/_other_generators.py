"""Two generators of shops that share no curve and no model of sales with the mock. Never tune on them."""

from dataclasses import dataclass, replace
from datetime import date
from typing import NamedTuple

import numpy as np
import pandas as pd
from scipy.special import expit

from shopbid.contracts.draws import stable_uniform
from shopbid_adapters.mock.shop import LONGEST_LAG_DAYS, Dynamics, Shop
from shopbid_adapters.mock.truth import Truth
from shopbid_simulation.markets.named import OPENING, Market

_STEP = 1 / 16
_LOG_KNOTS = np.arange(-4, 4 + _STEP, _STEP)
"""Where curves are tabulated, in logarithms of the bid over the going price."""
_ALL = slice(None)
_NARROWINGS, _WAVES, _CATEGORIES = 5, 3, 8
_WEEKDAYS = (1.1, 1.05, 1.0, 0.95, 0.85, 0.9, 1.15)
_BASKET_STREAM, _LAG_STREAM = 201, 202


class _Curves(NamedTuple):
    """Products by knots."""

    reach: np.ndarray
    paid: np.ndarray
    """The cost per click over the going price."""
    intent: np.ndarray
    """The conversion rate over the product's base rate."""


@dataclass(frozen=True, eq=False)
class TabulatedTruth(Truth):
    """Curves of any shape: power laws between the knots, and beyond the outer ones."""

    curves: _Curves | None = None

    def _read(self, table, bids, rows):
        place = (np.log(np.fmax(bids / self.going_price[rows], 1e-12)) - _LOG_KNOTS[0]) / _STEP
        knot, product = np.clip(place, 0, len(_LOG_KNOTS) - 2).astype(int), np.arange(len(table))[rows]
        below = table[product, knot]
        return below * (table[product, knot + 1] / below) ** (place - knot)

    def reach(self, bids):
        return np.minimum(self._read(self.curves.reach, bids, _ALL), 1) * (bids > 0)

    def cpc(self, bids, rows=_ALL):
        return np.minimum(self.going_price[rows] * self._read(self.curves.paid, bids, rows), bids)

    def conversion_rate(self, bids, rows=_ALL):
        return self.base_rate[rows] * self._read(self.curves.intent, bids, rows)

    def best_bids(self, sale_profit=None):
        """Profit may have several peaks, so find the best knot first, and then search around it."""
        sale_profit = np.maximum(self.sale_profit if sale_profit is None else sale_profit, 1e-9)
        reach, paid, intent = self.curves
        reward = self.base_rate * sale_profit / self.going_price
        best = np.argmax(reach * (reward[:, None] * intent - paid), axis=1)
        # An optimum beyond the outer knots is no more than the reward.
        outer = np.isin(best, (0, len(_LOG_KNOTS) - 1)) | (reward * intent[:, 0] < np.exp(_LOG_KNOTS[1]))
        bids = self.going_price * np.where(outer, reward / 2, np.exp(_LOG_KNOTS[best]))
        step = np.where(outer, 1, _STEP / 2)
        for _ in range(_NARROWINGS):
            tried = bids * np.exp(np.array([[0], [-1], [1]]) * step)
            earned = self.reach(tried) * (self.conversion_rate(tried) * sale_profit - self.cpc(tried))
            bids, step = np.choose(earned.argmax(axis=0), tried), step / 2
        return bids


class _Wander(NamedTuple):
    """A smooth factor per product that is defined on any day: a few waves of unrelated lengths."""

    spread: float
    period_days: np.ndarray
    phase: np.ndarray

    @classmethod
    def drawn(cls, generator, group, spread, shortest_days):
        shape = (_WAVES, group.max() + 1)
        periods = _log_uniform(generator, shortest_days, 8 * shortest_days, shape)
        return cls(spread, periods[:, group], generator.random(shape)[:, group])

    def on(self, day_index):
        waves = np.sin(2 * np.pi * (day_index / self.period_days + self.phase)).sum(axis=0)
        return np.exp(self.spread * np.sqrt(2 / _WAVES) * waves - self.spread**2 / 2)


class _Lives(NamedTuple):
    """Interest in a product rises for some days after its launch, and fades until it is withdrawn."""

    launch_day: np.ndarray
    length_days: np.ndarray

    def on(self, day_index):
        age = day_index + 1 - self.launch_day
        alive = (age > 0) & (age <= self.length_days)
        return alive * age / (abs(age) + 7) * np.exp(-1.5 * abs(age) / self.length_days)


@dataclass(frozen=True, eq=False, kw_only=True)
class WanderingShop(Shop):
    demand_factors: tuple[_Wander | _Lives, ...]
    rivalry: _Wander
    appeal: _Wander
    basket_tail: float | None = None
    """The index of Pareto order values; without one they are a shifted exponential."""
    lag_scale_days: float

    def _demand_factor(self, day):
        return np.prod([factor.on((day - self.opening).days) for factor in self.demand_factors], axis=0)

    def in_stock(self, day):
        return self._demand_factor(day) > 0

    def truth(self, day: date):
        usual, index = self.usual, (day - self.opening).days
        return replace(
            usual,
            demand=usual.demand * self.dynamics.weekdays[day.weekday()] * self._demand_factor(day),
            going_price=usual.going_price * self.rivalry.on(index),
            base_rate=usual.base_rate * self.appeal.on(index),
        )

    def best_bids(self, day):
        return self.truth(day).best_bids()

    def play(self, day, bids, market=None):
        traffic = super().play(day, bids, market)
        row = traffic.order_row
        # By product and rank, so that bidders who win the same order see the same value and lag.
        order = (
            (traffic.product[row].astype(np.int64) << 32) + np.arange(len(row)) - np.searchsorted(row, row)
        )
        size, wait = (
            stable_uniform(order, stream, self.seed, day.toordinal())
            for stream in (_BASKET_STREAM, _LAG_STREAM)
        )
        tail = self.basket_tail
        basket = size ** (-1 / tail) * (1 - 1 / tail) if tail else 0.5 - 0.5 * np.log(size)
        lag_days = np.ceil(self.lag_scale_days * (self.dynamics.late_share / wait - 1))
        return replace(
            traffic,
            order_value=traffic.order_value * basket,
            order_lag_days=np.clip(lag_days, 0, LONGEST_LAG_DAYS).astype(int),
        )


def _log_uniform(generator, low, high, shape=None):
    return np.exp(generator.uniform(np.log(low), np.log(high), shape))


class _Range(NamedTuple):
    """A shop's products. Variants of one parent share everything but a little of their price."""

    category: np.ndarray
    brand: np.ndarray
    parent: np.ndarray
    price: np.ndarray
    margin: np.ndarray

    @classmethod
    def drawn(cls, generator):
        count = int(_log_uniform(generator, 300, 1500))
        parent = np.cumsum(generator.random(count) < generator.uniform(0.3, 1))
        parent -= parent[0]
        category, brand = (
            generator.choice(kinds, count, p=generator.dirichlet(np.full(kinds, weight)))[parent]
            for kinds, weight in ((_CATEGORIES, 2), (count // 20, 0.7))
        )
        price = _log_uniform(generator, 35, 110) * _log_uniform(generator, 0.5, 2, _CATEGORIES)[category]
        price *= (0.15 + generator.gamma(3, 0.28, count))[parent] * generator.uniform(0.95, 1.05, count)
        margin = generator.uniform(0.22, 0.42) + generator.uniform(-0.06, 0.06, _CATEGORIES)[category]
        return cls(category, brand, parent, price.round(2), margin.round(2))

    def catalog(self):
        labels = {
            "item_id": np.arange(len(self.price)),
            "item_group_id": self.parent,
            "brand": self.brand,
            "category_1": self.category,
        }
        columns = {
            name: pd.Categorical([f"{name}-{code:04}" for code in codes]) for name, codes in labels.items()
        }
        return pd.DataFrame(columns | {"price": self.price, "margin": self.margin})


def _shop(generator, seed, goods, curves, *, popularity, appeal, basket, demand_factors, basket_tail=None):
    """Gives either generator's products a size, a conversion rate, rivals and the merchant's bids."""
    count, order_value = len(goods.price), goods.price * basket
    rate = np.minimum(
        _log_uniform(generator, 0.012, 0.05) * appeal / np.average(appeal, weights=popularity), 0.2
    )
    reward = rate * order_value * goods.margin
    by_price = goods.price ** generator.uniform(0.3, 0.9)
    by_price *= np.average(reward, weights=popularity) / np.average(by_price, weights=popularity)

    def guessed_reward(most_insight, error):
        """Someone who sees the price and knows a part of the rest."""
        guess = by_price * (reward / by_price) ** generator.uniform(0, most_insight) * error
        return guess * np.average(reward, weights=popularity) / np.average(guess, weights=popularity)

    going_price = guessed_reward(0.6, _log_uniform(generator, 0.55, 1.8, count)[goods.parent])
    going_price *= _log_uniform(generator, 0.35, 1)
    old_bids = guessed_reward(0.5, generator.lognormal(0, generator.uniform(0.1, 0.5), count)[goods.brand])
    old_bids *= _log_uniform(generator, 0.4, 1.2)
    unused = dict.fromkeys(("curve", "steepness", "cpc_share", "cpc_decay", "rate_decay"))
    shop = WanderingShop(
        catalog=goods.catalog(),
        usual=TabulatedTruth(
            demand=popularity,
            going_price=going_price,
            base_rate=rate,
            order_value=order_value,
            margin=goods.margin,
            curves=curves,
            **unused,
        ),
        old_bids=old_bids,
        opening=OPENING,
        seed=seed,
        history_days=int(generator.integers(60, 91)),
        dynamics=Dynamics(_WEEKDAYS, burst_spread=0.3, late_share=generator.uniform(0.15, 0.45)),
        demand_factors=(*demand_factors, _Wander.drawn(generator, np.zeros(count, int), 0.15, 15)),
        rivalry=_Wander.drawn(generator, goods.brand, generator.uniform(0.05, 0.2), 30),
        appeal=_Wander.drawn(generator, goods.category, generator.uniform(0.05, 0.2), 60),
        basket_tail=basket_tail,
        lag_scale_days=generator.uniform(2, 5),
    )
    old_bids, truth = shop.on_unit(old_bids), shop.truth(OPENING)
    # Halfway to the best bids, so that a timid merchant does not imply a huge market.
    clicks = np.sqrt(truth.clicks(old_bids).sum() * truth.clicks(truth.best_bids()).sum())
    demand = popularity * _log_uniform(generator, 250, 800) / clicks
    return replace(shop, old_bids=old_bids, usual=replace(shop.usual, demand=demand))


def _position_curves(generator, count):
    """Advertisers are ranked by bid times quality, and each pays the least that keeps its slot."""
    line_ups, rivals, slots = 4, 7, int(generator.integers(3, 7))
    slot_clicks = np.append(generator.uniform(0.55, 0.8) ** np.arange(slots), 0)
    # In units of our own bid: a rival's bid, times its quality over ours.
    rank = generator.gamma(4, 0.22, (count, 1, rivals)) * generator.uniform(0.5, 1.5, (count, 1, rivals))
    # Rivals' budgets run out, so each search meets only some of them.
    present = generator.random((count, line_ups, rivals)) < generator.uniform(0.55, 0.9)
    reserve = generator.uniform(0.15, 0.45) * generator.uniform(0.7, 1.3, (count, line_ups, 1))
    slot_price = np.maximum(-np.sort(-rank * present)[..., :slots], reserve)

    log_rank = np.arange(-8, 8, _STEP)
    slot = (np.log(slot_price)[..., None] > log_rank).sum(axis=2)
    clicks = slot_clicks[slot]
    cost = clicks * np.take_along_axis(slot_price, np.minimum(slot, slots - 1), axis=2)

    # Our quality varies by search, a little on most and much on some, which softens the steps.
    log_quality, softness = log_rank[:, None] - _LOG_KNOTS, generator.uniform(0.05, 0.15)
    chance = sum(
        share * expit(log_quality / scale) * expit(-log_quality / scale) / scale
        for share, scale in ((0.75, softness), (0.25, 0.35))
    )
    chance /= chance.sum(axis=0)
    reach = clicks.mean(axis=1) @ chance
    return _Curves(reach, cost.mean(axis=1) @ (chance / np.exp(log_quality)) / reach, np.ones_like(reach))


def position_shop(seed):
    generator = np.random.default_rng([seed, 1])
    goods = _Range.drawn(generator)
    count = len(goods.price)
    # Each parent is a dud, ordinary or a winner, with odds that depend on its brand.
    odds = generator.dirichlet((2, 3, 0.8), count)[goods.brand]
    kind = (generator.random(count)[goods.parent, None] > odds.cumsum(axis=1)).sum(axis=1)
    appeal = np.array([generator.uniform(0.1, 0.4), 1, generator.uniform(2, 3.5)])[kind]
    appeal *= generator.uniform(0.6, 1.4, _CATEGORIES)[goods.category] * generator.uniform(0.8, 1.2, count)
    zipf = (generator.permutation(count) + 5.0) ** -generator.uniform(0.9, 1.4)
    return _shop(
        generator,
        seed,
        goods,
        _position_curves(generator, count),
        popularity=zipf * appeal ** generator.uniform(0, 0.4),
        appeal=appeal * goods.price ** -generator.uniform(0.1, 0.5),
        basket=generator.uniform(1, 1.3) * generator.uniform(0.85, 1.15, count),
        demand_factors=(_Wander.drawn(generator, goods.parent, generator.uniform(0.3, 0.7), 20),),
    )


def _query_curves(generator, count):
    """On each query the best of a few Lomax bids must be beaten. The price is between that bid and ours."""
    shape, bids = (count, 5, 1), np.exp(_LOG_KNOTS)
    weight = generator.dirichlet(np.full(shape[1], 0.7), count)[..., None]
    dearness = generator.uniform(-1, 1, shape)
    tail, rivals = generator.uniform(1.5, 3.5), generator.integers(1, 5, shape)
    scale = np.exp(dearness) / ((1 - 0.5 ** (1 / rivals)) ** (-1 / tail) - 1)
    won = (1 - (1 + bids / scale) ** -tail) ** rivals
    beaten_bids = np.cumsum(np.diff(won, prepend=0) * bids * np.exp(-_STEP / 2), axis=2)
    # What lies below the first knot follows a power law.
    beaten_bids += won[..., :1] * bids[0] * (rivals / (rivals + 1) - np.exp(-_STEP / 2))
    first_price_share = generator.uniform(0, 0.7)
    cost = first_price_share * won * bids + (1 - first_price_share) * beaten_bids
    # In some shops the dear queries are buyers'; in others they are generic ones that convert less.
    intent = np.exp(generator.uniform(-0.4, 0.4) * dearness) * generator.uniform(0.6, 1.4, shape)
    reach, cost, sales = ((weight * each).sum(axis=1) for each in (won, cost, won * intent))
    return _Curves(reach, cost / reach, sales / reach)


def query_shop(seed):
    generator = np.random.default_rng([seed, 2])
    goods = _Range.drawn(generator)
    count, factors = len(goods.price), 3
    # A brand suits some categories and not others, which no sum of their effects can tell.
    taste, style = (generator.normal(size=(count, factors))[group] for group in (goods.category, goods.brand))
    style = style + 0.7 * generator.normal(size=(count, factors))[goods.parent]
    fit = ((taste + 0.7) * style).sum(axis=1)
    fit = (fit - fit.mean()) / fit.std() * generator.uniform(0.6, 1.2)
    appeal = expit(fit - 1) * generator.gamma(12, 1, count)
    length_days = generator.uniform(0.3, 1.7, count) * generator.uniform(200, 600)
    lives = _Lives(generator.uniform(-length_days - 90, 60)[goods.parent], length_days[goods.parent])
    popularity = np.minimum(generator.pareto(generator.uniform(0.9, 1.4), count), 150) + 0.02
    # Shoppers add other things, which count for more beside a cheap product.
    extras = (
        generator.uniform(0.1, 0.7) * np.median(goods.price) * generator.gamma(4, 0.25, count)[goods.brand]
    )
    return _shop(
        generator,
        seed,
        goods,
        _query_curves(generator, count),
        popularity=popularity * appeal ** generator.uniform(0, 0.4),
        appeal=appeal * goods.price ** -generator.uniform(0.1, 0.5),
        basket=0.9 + extras / goods.price,
        demand_factors=(lives, _Wander.drawn(generator, np.arange(count), generator.uniform(0.3, 0.6), 15)),
        basket_tail=generator.uniform(2, 3.2),
    )


OTHER_GENERATORS = (
    Market(
        "positions",
        "three to six slots go by bid times quality, at generalised second prices with a reserve, so clicks "
        "rise in soft steps; products are duds, ordinary or winners",
        position_shop,
    ),
    Market(
        "queries",
        "each product meets five queries with heavy-tailed rival bids and their own conversion rates, at "
        "prices that are 0 to 70% first-price; products are launched and withdrawn, conversion rates come "
        "from latent factors, and order values are Pareto",
        query_shop,
    ),
)
