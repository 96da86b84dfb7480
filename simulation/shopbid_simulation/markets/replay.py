"""Real clicks and orders behind a simulated auction. A bid wins each click with the auction's chance."""

from dataclasses import dataclass, replace
from datetime import date, timedelta
from typing import NamedTuple

import numpy as np
import pandas as pd
from scipy.optimize.elementwise import find_root

from shopbid.contracts.arrays import Floats, Ints, ratio
from shopbid_adapters.mock.shop import Dynamics, Shop, Traffic
from shopbid_adapters.mock.truth import Truth
from shopbid_simulation.markets.auction import Auction, rival_share

LONGEST_LAG_DAYS = 30
_HIGHEST_SCORE = 40.0
_RIVAL_SPREAD, _SPREAD_SCATTER = 0.8, 0.25
# As shares of a click's usual profit, each with its log spread over the products.
_GOING_PRICE, _OLD_BID = (0.5, 0.4), (0.6, 0.25)
_AUCTION_STREAM, _CLICK_STREAM = 100, 101


@dataclass(frozen=True, eq=False)
class ClickLog:
    catalog: pd.DataFrame
    """With a `price` and a `margin` for every product."""
    opening: date
    past: tuple[Traffic, ...]
    """The days before the opening. Everything that a strategy is told at the start comes from these."""
    future: tuple[Traffic, ...]
    currency: str | None = "EUR"

    @classmethod
    def of(cls, catalog: pd.DataFrame, first_day: date, traffic: Traffic, day: Ints, days: range) -> ClickLog:
        """All days' traffic, in order of each row's `day`, with its orders in order of row. `days` are bid on."""
        rows = np.searchsorted(day, np.arange(days.stop + 1))
        orders = np.searchsorted(traffic.order_row, rows)
        daily = tuple(
            Traffic(
                traffic.product[row:next_row],
                traffic.clicks[row:next_row],
                traffic.cost[row:next_row],
                traffic.order_row[order:next_order] - row,
                traffic.order_value[order:next_order],
                traffic.order_lag_days[order:next_order],
            )
            for row, next_row, order, next_order in zip(rows, rows[1:], orders, orders[1:], strict=False)
        )
        return cls(catalog, first_day + timedelta(days=days.start), daily[: days.start], daily[days.start :])

    def totals(self, days: tuple[Traffic, ...]) -> Floats:
        """Each product's clicks, cost, orders and order value."""
        totals = np.zeros((4, len(self.catalog)))
        for day in days:
            totals[:, day.product] += (day.clicks, day.cost, *day.conversions(np.iinfo(np.int16).max))
        return totals


class RealPrices(NamedTuple):
    """Per product, where an account has real costs."""

    bids: Floats
    """NaN where unknown."""
    paid_share: Floats
    """The cost per click over the bid; NaN where unknown."""


@dataclass(frozen=True, eq=False, kw_only=True)
class ReplayShop(Shop):
    """A day's truth is what really happened on it, so its best bids would be hindsight on single orders."""

    log: ClickLog

    @property
    def longest_lag_days(self) -> int:
        return LONGEST_LAG_DAYS

    def best_profit(self, day: date) -> float:
        return np.nan

    def truth(self, day: date) -> Truth:
        clicks, _, orders, value = self.log.totals(self._offered(day))
        return replace(
            self.usual, demand=clicks, base_rate=ratio(orders, clicks, 0), order_value=ratio(value, orders, 0)
        )

    def play(self, day: date, bids: Floats, market: Truth | None = None) -> Traffic:
        (offered,), auction = self._offered(day), market or self.usual
        dice, bids = np.random.default_rng([self.seed, _CLICK_STREAM, day.toordinal()]), np.nan_to_num(bids)
        product, order_row = offered.product, offered.order_row
        click_row = np.repeat(np.arange(len(product)), offered.clicks)
        won = dice.random(len(click_row)) < auction.reach(bids)[product][click_row]
        clicks = np.bincount(click_row[won], minlength=len(product))
        # A row's orders came from its first clicks.
        nth = (np.arange(len(order_row)) - np.searchsorted(order_row, order_row)) % offered.clicks[order_row]
        kept, bought = won[np.searchsorted(click_row, order_row) + nth], clicks > 0

        bids, cpc = bids[product], auction.cpc(bids[product], product)
        # Prices scatter evenly around their mean, and never pass the bid.
        scatter = dice.uniform(-1, 1, len(product)) * np.minimum(bids - cpc, cpc)
        return Traffic(
            product[bought],
            clicks[bought],
            (clicks * cpc + np.sqrt(clicks) * scatter)[bought],
            (bought.cumsum() - 1)[order_row[kept]],
            offered.order_value[kept],
            offered.order_lag_days[kept],
        )

    def _offered(self, day: date) -> tuple[Traffic, ...]:
        """Nothing outside the log's days."""
        index = (day - self.opening).days + self.history_days
        return (self.log.past + self.log.future)[index : index + 1] if index >= 0 else ()


def replay_shop(
    log: ClickLog, seed: int, second_price_share: float | None = None, real: RealPrices | None = None
) -> ReplayShop:
    """Rivals and old bids are drawn around the real prices, or without any around what a click earns."""
    dice, count = np.random.default_rng([seed, _AUCTION_STREAM]), len(log.catalog)
    price, margin = (log.catalog[name].to_numpy(dtype=float) for name in ("price", "margin"))
    clicks, cost, orders, value = log.totals(log.past)
    by_price = np.sqrt(price) / (np.sqrt(price) @ clicks)
    steepness = dice.lognormal(0, _SPREAD_SCATTER, count) / _RIVAL_SPREAD
    going_share, bid_share = (
        share * dice.lognormal(0, spread, count) for share, spread in (_GOING_PRICE, _OLD_BID)
    )
    score: Floats = np.log(bid_share / going_share) * steepness
    second: Floats = np.full(
        count, dice.uniform(0.5, 1) if second_price_share is None else second_price_share
    )
    anchor: Floats = bid_share * by_price * (margin @ value)
    old_bids = anchor
    if real:
        score, second = _matching_prices(real.paid_share, score, steepness, second)
        cpc = np.where(cost > 0, ratio(cost, clicks), by_price * cost.sum())
        anchor = cpc / (1 - second * (1 - rival_share(score, steepness)))
        old_bids = np.where(real.bids > 0, real.bids, anchor)
    rate = max(orders.sum(), 1) / clicks.sum()
    auction = Auction(
        curve="s-shaped",
        demand=clicks / len(log.past),
        going_price=anchor * np.exp(-score / steepness),
        steepness=steepness,
        cpc_share=np.ones(count),
        cpc_decay=np.zeros(count),
        base_rate=np.full(count, rate),
        rate_decay=0,
        order_value=by_price * value.sum() / rate,
        margin=margin,
        second_price_share=second,
    )
    lags = np.concatenate([day.order_lag_days for day in log.past])
    dynamics = Dynamics(late_share=((lags > 0).sum() + 1) / (len(lags) + 1))
    shop = ReplayShop(
        log.catalog, auction, old_bids, log.opening, seed, len(log.past), log.currency, dynamics, log=log
    )
    return replace(shop, old_bids=shop.on_unit(old_bids))


def _matching_prices(
    paid_share: Floats, score: Floats, steepness: Floats, second_price_share: Floats
) -> tuple[Floats, Floats]:
    """The score and the second-price share at which a bid pays that share of itself, where it is known."""
    score, rivals = score.copy(), rival_share(score, steepness)
    # Where even a pure second price would cost too much, the bid must be further ahead of its rivals.
    cheap = paid_share < rivals
    score[cheap] = find_root(
        lambda score, steepness, share: rival_share(score, steepness) - share,
        (score[cheap], _HIGHEST_SCORE),
        args=(steepness[cheap], paid_share[cheap]),
    ).x
    matched = np.minimum((1 - paid_share) / (1 - rivals), 1)
    return score, np.where(np.isnan(paid_share), second_price_share, matched)
