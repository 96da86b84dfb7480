"""Late conversions. Element k of a lag curve is the share that a report pulled k + 1 days later shows."""

from collections.abc import Sequence
from itertools import product

import numpy as np

from shopbid.contracts.arrays import Floats, Ints
from shopbid.contracts.special import rel_entr

_HORIZON_DAYS = 30
_PRIOR_CONVERSIONS = 30
# The shapes that a curve starts from: the share shown the next morning, and how the rest follows. It follows as a
# power of the days, as real shops' orders do, or with a half-life in days. The first of each is the default.
_FIRST_SHARES = (0.7, 0.98, 0.93, 0.83, 0.55, 0.4, 0.28, 0.18, 0.11, 0.07, 0.04, 0.02)
_USUAL_POWER, _HALF_LIVES_DAYS = 0.37, (1.5, 3, 5, 8, 12, 20)
_OTHER_SHAPES_LOG_ODDS = -3
# The share of a day's variance that each of its conversions adds, because a shop's level wanders.
_WANDERING = 0.05


def _curves() -> Floats:
    """For the ages from 1 to one past the horizon, where each ends at 1."""
    days = np.arange(_HORIZON_DAYS + 1)
    tails = [days**_USUAL_POWER, *(1 - 0.5 ** (days / half_life) for half_life in _HALF_LIVES_DAYS)]
    return np.array([first + (1 - first) * tail / tail[-1] for first, tail in product(_FIRST_SHARES, tails)])


_CURVES = _curves()
# A new shop's days fit slow shapes as well as any, and a slow one would multiply its bids.
_LOG_ODDS = 6 * np.log(np.minimum(_CURVES[:, 6] / _CURVES[0, 6], 1))
_LOG_ODDS[1:] += _OTHER_SHAPES_LOG_ODDS


def maturity(ages_days: Ints, lag_curve: Sequence[float]) -> Floats:
    """The share of conversions that has arrived for days pulled at these ages; yesterday's age is 1."""
    return np.append(lag_curve, 1.0)[np.clip(ages_days - 1, 0, len(lag_curve))]


def learn_lag_curve(
    day: Ints, age_days: Ints, conversions: Floats, clicks: Floats | None = None
) -> Sequence[float]:
    """The chain-ladder estimate from each day's total as of each pull, shrunk toward the likeliest shape.

    The pulls come in order of day, and within a day in order of age.
    """
    place = np.minimum(age_days - 1, _HORIZON_DAYS)
    shape = _CURVES[np.argmax(_shape_evidence(day, place, conversions, clicks))]
    paired = np.flatnonzero((np.diff(day) == 0) & (np.diff(age_days) == 1) & (np.diff(place) == 1))
    earlier, later = (
        np.bincount(place[paired], conversions[paired + step], _HORIZON_DAYS) for step in (0, 1)
    )
    shown = (earlier + _PRIOR_CONVERSIONS * shape[:-1]) / (later + _PRIOR_CONVERSIONS * shape[1:])
    return tuple(np.minimum(np.cumprod(shown[::-1])[::-1], 1))


def maturity_read_once(
    ages_days: Ints, day: Ints, conversions: Floats, clicks: Floats, lag_curve: Sequence[float] | None
) -> Floats:
    """For rows that were all read this morning. Without a curve, the young days beside the older ones suggest one."""
    days = len(ages_days)
    totals = (np.bincount(day, each, days).astype(float) for each in (conversions, clicks))
    return maturity(ages_days, lag_curve or learn_lag_curve(np.arange(days), ages_days, *totals))


def _shape_evidence(day: Ints, place: Ints, conversions: Floats, clicks: Floats | None) -> Floats:
    """Each shape's log odds, from how days were restated."""
    evidence = _LOG_ODDS.copy()
    again = np.flatnonzero((np.diff(day) == 0) & (np.diff(place) > 0))
    earlier, later = np.minimum(conversions[again], conversions[again + 1]), conversions[again + 1]
    shown = _CURVES[:, place[again]] / _CURVES[:, place[again + 1]]
    evidence += np.log(shown) @ earlier + np.log1p(-shown) @ (later - earlier)
    if clicks is None or later.sum() >= _PRIOR_CONVERSIONS:
        return evidence
    # Where no day is read twice, only the days that were read young beside the older ones can tell.
    last = np.flatnonzero((np.diff(day, append=-1) != 0) & (clicks > 0))
    if not conversions[last].any():
        return evidence
    got, arrived = conversions[last], _CURVES[:, place[last]]
    fit = np.log(arrived) @ got - got.sum() * np.log(arrived @ clicks[last])
    # A tag that broke lately must not pass for a long lag.
    if _step_evidence(got, arrived[0] * clicks[last]) >= fit.max() - fit[0]:
        return evidence
    return evidence + fit / (1 + _WANDERING * got.mean())


def _step_evidence(conversions: Floats, exposure: Floats) -> float:
    """The log of how much likelier these days are if their rate changed once, on the day that fits best."""
    got, due = conversions.cumsum(), exposure.cumsum() * conversions.sum() / exposure.sum()
    return float((rel_entr(got, due) + rel_entr(got[-1] - got, due[-1] - due)).max())
