"""Late conversions. Element k of a lag curve is the share that a report pulled k + 1 days later shows."""

from collections.abc import Sequence
from itertools import product

import numpy as np

from shopbid.contracts.arrays import Floats, Ints

_HORIZON_DAYS = 30
_PRIOR_CONVERSIONS = 30
# The shapes that a curve starts from: the share shown the next morning, and the half-life of the rest in days.
_DEFAULT_SHAPE = (0.7, 3)
_SHAPES = (_DEFAULT_SHAPE, *product((0.7, 0.55, 0.4, 0.28, 0.18, 0.11, 0.07, 0.04, 0.02), (3, 5, 8, 12, 20)))
_OTHER_SHAPES_LOG_ODDS = -5
# The share of a day's variance that each of its conversions adds, because a shop's level wanders.
_WANDERING = 0.05


def _curve(first_share: float, half_life_days: float) -> Floats:
    """For the ages from 1 to one past the horizon, where it ends at 1."""
    late = 0.5 ** (np.arange(_HORIZON_DAYS + 1) / half_life_days)
    return first_share + (1 - first_share) * (1 - late) / (1 - late[-1])


_CURVES = np.array([_curve(*shape) for shape in _SHAPES])
DEFAULT_LAG_CURVE = tuple(_CURVES[0, :-1])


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


def _shape_evidence(day: Ints, place: Ints, conversions: Floats, clicks: Floats | None) -> Floats:
    """Each shape's log odds, from how days were restated."""
    evidence = np.where(np.arange(len(_CURVES)) > 0, _OTHER_SHAPES_LOG_ODDS, 0.0)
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
    return evidence + fit / (1 + _WANDERING * got.mean())
