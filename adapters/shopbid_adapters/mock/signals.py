"""What the platform tells about a shop's curves: noisy, biased and often missing."""

from datetime import date, timedelta
from typing import Any

import numpy as np
from scipy.special import expit, ndtri

from shopbid.contracts.arrays import Floats, Ints, ratio
from shopbid.contracts.draws import stable_uniform
from shopbid.contracts.signals import CENSORED_SHARE
from shopbid_adapters.mock.shop import Shop, Traffic
from shopbid_adapters.mock.signal_quality import SIGNALS, SignalQuality
from shopbid_adapters.mock.truth import Truth

__all__ = ["SIGNALS", "SignalQuality", "bid_simulations", "visibility"]

Columns = dict[str, np.ndarray[Any, Any]]

_IMPRESSIONS_PER_TOP_CLICK = 50
_MISSING_SHARES = 0.1
_MISSING_WEEKS = 0.25
_SIMULATED_PRODUCTS = (0.3, 0.9)
_BID_FACTORS = np.geomspace(1 / 2.2, 2.2, 7)
_POINT_SPREAD = 0.03
(
    _POSITION, _CLICK_RATE, _IMPRESSIONS, _COUNT, _IMPRESSION_SHARE, _CLICK_SHARE, _SHARE_RESPONSE, _SHARE_SHOWN,
    _RIVALS, _STEEPNESS, _SIMULATED, _CLICK_RESPONSE, _PRICE_RESPONSE, _POINTS,
) = range(200, 214)  # fmt: skip


class _Errors:
    """Draws for some products. Those that are given no period last for ever."""

    def __init__(self, seed: int, product: Ints) -> None:
        self._seed, self._product = seed, product

    def uniform(self, stream: int, *period: int) -> Floats:
        return stable_uniform(self._product, stream, self._seed, *period)

    def shop_uniform(self, stream: int, *period: int) -> float:
        return stable_uniform(np.array([-1]), stream, self._seed, *period).item()

    def own(self, stream: int, *period: int) -> Floats:
        return ndtri(self.uniform(stream, *period))

    def shop_and_own(self, stream: int, *period: int) -> Floats:
        return ndtri(self.shop_uniform(stream, *period)) + self.own(stream, *period)


def visibility(shop: Shop, day: date, bids: Floats, traffic: Traffic) -> Columns:
    """`product`, `impressions`, `impression_share` and `click_share`, for every product that was shown.

    A shop without signals has no rows. A pull on the next morning is too early for the shares.
    """
    if (quality := shop.signals) is None:
        return _no_rows("impressions", "impression_share", "click_share")
    truth, bids, today = shop.truth(day), np.where(bids > 0, bids, 0), day.toordinal()
    clicks = np.bincount(traffic.product, traffic.clicks, len(bids))
    reach, errors = truth.reach(bids), _Errors(shop.seed, np.arange(len(bids)))
    served = ratio(shop.market(day, bids).demand, truth.demand, 1)

    # A higher bid wins more auctions and better positions. Impressions show only the first part.
    auction_part = expit(0.4 + 0.5 * errors.shop_and_own(_POSITION))
    scatter = errors.own(_IMPRESSIONS, today) + errors.own(_CLICK_RATE, today // 7)
    scatter += ndtri(errors.shop_uniform(_IMPRESSIONS, today)) / 3
    per_click = _IMPRESSIONS_PER_TOP_CLICK * np.exp(0.4 * errors.shop_and_own(_CLICK_RATE))
    mean = truth.demand * served * reach**auction_part * per_click
    mean *= np.exp(quality.impression_spread * scatter)
    impressions = np.maximum(np.random.default_rng([shop.seed, _COUNT, today]).poisson(mean), clicks)

    told = _told_reach(truth, bids, quality, errors)
    told **= np.exp(quality.share_bias_spread / 2 * errors.shop_and_own(_SHARE_RESPONSE))
    # Google divides the clicks that came by its estimate of all that could have, so their luck is in the share.
    shares = {
        "impression_share": (_IMPRESSION_SHARE, served * told**auction_part),
        "click_share": (_CLICK_SHARE, told * ratio(clicks, truth.clicks(bids), 0)),
    }
    reported = impressions >= quality.fewest_impressions
    reported &= errors.uniform(_SHARE_SHOWN, today) > _MISSING_SHARES
    product = np.flatnonzero(impressions)
    columns, errors = {"product": product, "impressions": impressions[product]}, _Errors(shop.seed, product)
    for name, (stream, exact) in shares.items():
        error = quality.share_bias_spread * errors.shop_and_own(stream)
        error += quality.share_spread * errors.own(stream, today)
        share = np.clip((exact[product] * np.exp(error)).round(2), CENSORED_SHARE, 1)
        columns[name] = np.where(reported[product], share, np.nan)
    return columns


def bid_simulations(shop: Shop, day: date, bids: Floats) -> Columns:
    """`product`, `bid`, `clicks` and `cost`, for the week that ends on `day`. Errors change once a week."""
    if (quality := shop.signals) is None:
        return _no_rows("bid", "clicks", "cost")
    truth, bids, week = shop.truth(day), np.where(bids > 0, bids, 0), day.toordinal() // 7
    weekly_clicks = sum(shop.truth(day - timedelta(days=back)).clicks(bids) for back in range(7))
    everyone = _Errors(shop.seed, np.arange(len(bids)))
    shown = everyone.uniform(_SIMULATED) < np.interp(
        everyone.shop_uniform(_SIMULATED), (0, 1), _SIMULATED_PRODUCTS
    )
    shown &= everyone.uniform(_SIMULATED, week) > _MISSING_WEEKS
    product = np.flatnonzero(shown & (np.asarray(weekly_clicks) >= quality.fewest_weekly_clicks))

    rivals, errors = _other_rivals(quality, everyone), _Errors(shop.seed, product)
    reach = np.array([_told_reach(truth, bids * each, quality, everyone)[product] for each in _BID_FACTORS])
    cpc = np.array([truth.cpc(bids * each / rivals)[product] for each in _BID_FACTORS])
    click_response, price_response = (
        errors.shop_and_own(stream) + errors.own(stream, week)
        for stream in (_CLICK_RESPONSE, _PRICE_RESPONSE)
    )
    now, points = len(_BID_FACTORS) // 2, bids[product] * _BID_FACTORS[:, None]
    noise = np.array([errors.own(_POINTS, week, point) for point in range(len(points))])
    clicks = np.asarray(weekly_clicks)[product] * np.exp(_POINT_SPREAD * noise)
    clicks *= ratio(reach, reach[now], 1) ** np.exp(
        quality.exaggeration + quality.response_spread * click_response
    )
    clicks = np.maximum.accumulate(np.rint(clicks))
    price = ratio(cpc, cpc[now], 1) ** np.exp(quality.response_spread / 2 * price_response)
    price = np.minimum(price * truth.cpc(bids)[product], points)
    return {
        "product": np.repeat(product, len(points)),
        "bid": points.T.ravel(),
        "clicks": clicks.T.ravel(),
        "cost": (clicks * price).T.ravel(),
    }


def _told_reach(truth: Truth, bids: Floats, quality: SignalQuality, errors: _Errors) -> Floats:
    """On the curve that the platform's estimates follow."""
    steepness = quality.other_steepness ** (1 if errors.shop_uniform(_STEEPNESS) < 0.5 else -1)
    return truth.reach(bids / _other_rivals(quality, errors)) ** steepness


def _other_rivals(quality: SignalQuality, errors: _Errors) -> Floats | float:
    spread = quality.other_rivals_spread
    return np.exp(spread * errors.shop_and_own(_RIVALS)) if spread else 1.0


def _no_rows(*names: str) -> Columns:
    return {"product": np.empty(0, np.intp), **{name: np.empty(0) for name in names}}
