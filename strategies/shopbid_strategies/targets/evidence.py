"""What the record says about each campaign's slope, by two-stage least squares.

A season moves the CPC and the clicks together, so only the changes in CPC that targets caused count.
"""

from dataclasses import dataclass
from functools import cache

import numpy as np

from shopbid.contracts.arrays import Floats, followed
from shopbid.contracts.special import exprel
from shopbid_strategies.targets.noise import Noise, Wander
from shopbid_strategies.targets.series import LEFT_OUT_VARIANCE, Series

SATURATIONS = np.array([0, 0.3, 0.6, 1, 1.5])
"""How fast the log of the slope may fall as the level rises."""

_OWN_CLICKS = (Wander(0.003, 0.02), Wander(0.008, 0.05, 0.04), Wander(0.02, 0.1, 0.1))
_SHOP_CLICKS = (Wander(0.003, 0.04, 0, 0.15), Wander(0.005, 0.15, 0, 0.15), Wander(0.02, 0.35, 0.05, 0.15))
_OWN_CPC, _SHOP_CPC = Wander(0.004, 0.03, 0.06), Wander(0.006, 0.12, 0, 0.05)
# One click's cost varies far less than whether it happens.
_CPC_NOISE = 0.15
_LAG_DAYS, _LAG_GUESS = (0, 3, 10), (0.15, 0.7, 0.15)
# Of the CPC's whole response, of a quicker and a slower one, and of a move's passing effect.
_SHOP_SDS, _OWN_SDS = np.array([0.08, 0.3, 0.3, 0.2]), np.array([0.12, 0.15, 0.15, 0.08])
_MOVE_SD = 0.25
_TILT_GUESS, _TILT_SD = 0.3, 0.25
_FOLLOWING_RANGE = (0.6, 1.03)


def log_reach(level: Floats, saturation: Floats | float) -> Floats:
    """The log of sales at a level, both counted from a point where the slope is 1."""
    return level * exprel(-saturation * level)


@dataclass(frozen=True, eq=False)
class Evidence:
    """For each of the `SATURATIONS`, a Gaussian likelihood of all campaigns' slopes."""

    precision: Floats
    pull: Floats
    """The precision times the mean."""
    weekly_information: Floats
    """Per campaign: what a week of probing adds to its precision, over the square of the probe."""
    following_sd: float
    """The doubt about how far the CPC follows the target."""
    tilt: float
    """How fast an item's slope falls as its clicks get dearer. Rivals' bids differ less than values do."""


def weigh_evidence(series: Series | None, anchor: Floats) -> Evidence:
    """`anchor` is the level that each campaign's slope holds at."""
    count = len(anchor)
    precision, pull = np.zeros((len(SATURATIONS), count, count)), np.zeros((len(SATURATIONS), count))
    information = np.zeros(count)
    if series is None or not len(seen := series.campaigns):
        return Evidence(precision, pull, information, _SHOP_SDS[0], _TILT_GUESS)
    clicks, cpc = (each - each.mean(axis=1, keepdims=True) for each in (series.clicks, series.cpc))
    caused, following, following_sd = _caused_cpc(series, cpc, anchor[seen])
    noise = _likeliest_noise(series, clicks, cpc)
    weeks = np.broadcast_to(np.arange(clicks.shape[1]) // 7 % 2 * 2 - 1.0, clicks.shape)
    curves = [log_reach(caused, saturation) for saturation in SATURATIONS]
    rest = cpc - caused
    products = noise.products(
        np.array([*curves, rest, series.newcomers, clicks - rest, followed(weeks.T, 3).T])
    )

    # The rest of the CPC's changes and the moves get coefficients of their own, which are integrated out.
    curve, other, totals = np.arange(len(curves)), slice(-4, -2), products.sum(axis=(2, 3))
    overlap = products[curve, other].sum(axis=-1).mT
    taken = overlap @ np.linalg.inv(totals[other, other] + np.diag([1, _MOVE_SD**-2]))
    own_precision = products[curve, curve] - taken @ overlap.mT
    own_pull = products[curve, -2].sum(axis=-1) - taken @ totals[other, -2]
    # A CPC that falls short of following the target shows that dearer clicks are worth less.
    pull[:, seen] = (own_pull - own_precision.sum(axis=-1) * (1 / following - 1)) / following
    precision[:, seen[:, None], seen] = own_precision / following**2
    days = (series.own_variance < LEFT_OUT_VARIANCE).sum(axis=1)
    information[seen] = np.diagonal(products[-1, -1]) * 7 / np.maximum(days, 7)
    return Evidence(precision, pull, information, following_sd, _tilt(series, caused))


def _tilt(series: Series, caused: Floats) -> float:
    """From how the mix of cheap and dear clicks followed the CPC."""
    noise = Noise(series.own_variance, 0.01**2, _OWN_CLICKS[1], _OWN_CLICKS[0])
    series_pair = np.array([-caused * series.dearness_sd, series.dearness])
    precision, pull = noise.products(series_pair).sum(axis=(2, 3))[0]
    return float(np.clip((pull + _TILT_GUESS / _TILT_SD**2) / (precision + 1 / _TILT_SD**2), 0, 1))


def _caused_cpc(series: Series, cpc: Floats, anchor: Floats) -> tuple[Floats, float, float]:
    """The part that targets explain, and the share of a target's change that the CPC follows, with its doubt."""
    count = len(anchor)
    quick, usual, slow = lagged = [followed(-series.target.T - anchor, days).T for days in _LAG_DAYS]
    guess = np.tensordot(_LAG_GUESS, lagged, 1)
    causes = np.array([guess, quick - usual, slow - usual, series.newcomers])
    noise = Noise(_CPC_NOISE * series.own_variance, 0.01**2, _OWN_CPC, _SHOP_CPC)
    products = noise.products(np.array([*causes, cpc - guess]))
    normal = products[:-1, :-1].transpose(0, 2, 1, 3).reshape(len(causes) * count, -1)
    prior = np.kron(np.diag(_SHOP_SDS**2), np.ones((count, count))) + np.diag(np.repeat(_OWN_SDS**2, count))
    gain = np.linalg.inv(np.eye(len(prior)) + normal @ prior)
    surprise = gain @ products[:-1, -1].sum(axis=-1).ravel()
    caused = guess + np.einsum("kc,kcd->cd", (prior @ surprise).reshape(-1, count)[:-1], causes[:-1])
    variance = _SHOP_SDS[0] ** 2
    following = np.clip(1 + variance * surprise[:count].sum(), *_FOLLOWING_RANGE)
    doubt = np.sqrt(variance - variance**2 * (gain @ normal)[:count, :count].sum())
    return np.clip(caused, -2, 2), following, doubt


def _likeliest_noise(series: Series, clicks: Floats, cpc: Floats) -> Noise:
    """First how far the shop wanders, then how far each campaign does."""

    @cache
    def fitted(own: Wander, shop: Wander) -> tuple[float, Noise]:
        noise = Noise(series.own_variance, series.shop_variance, own, shop)
        (squares, cross), (_, spread) = noise.products(np.array([clicks, cpc])).sum(axis=(2, 3))
        return squares - (cross + 1) ** 2 / (spread + 1) + np.log1p(spread) + noise.log_determinant, noise

    shop = min(_SHOP_CLICKS, key=lambda shop: fitted(_OWN_CLICKS[1], shop)[0])
    return min((fitted(own, shop) for own in _OWN_CLICKS), key=lambda fit: fit[0])[1]
