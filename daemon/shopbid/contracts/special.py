"""The few functions of `scipy.special` that every cycle needs. Its import takes a sixth of a small shop's cycle."""

import math

import numpy as np

from shopbid.contracts.arrays import Floats, ratio

# Stirling's series, in powers of 1 / x**2 from the highest. It is exact to rounding from this x up.
_STIRLING, _LEAST_EXACT = (-691 / 360360, 1 / 1188, -1 / 1680, 1 / 1260, -1 / 360, 1 / 12), 8


def gammaln(values: Floats) -> Floats:
    """The log of the Gamma function, for positive values."""
    x, passed = values + _LEAST_EXACT, math.prod(values + step for step in range(_LEAST_EXACT))
    series = np.polyval(_STIRLING, 1 / (x * x)) / x
    return (x - 0.5) * np.log(x) - x + math.log(2 * math.pi) / 2 + series - np.log(passed)


def exprel(values: Floats) -> Floats:
    """(exp(x) - 1) / x, which is 1 at 0."""
    return ratio(np.abs(np.expm1(values)), np.abs(values), np.where(values == 0, 1, values))


def rel_entr(found: Floats, due: Floats) -> Floats:
    """x * log(x / y), for values that are not negative. It is 0 where x is."""
    with np.errstate(divide="ignore", invalid="ignore"):
        return np.where(found == 0, 0, found * np.log(found / due))


def ndtr(score: float) -> float:
    """The normal distribution's share below this many deviations."""
    return math.erfc(-score / math.sqrt(2)) / 2
