"""Find the Lagrange multipliers of constraints (Mirza, sections 4.1 and 4.2.3).

A multiplier m lowers bids to the level 1 / (1 + m), or by a like amount. What the bids use up, be it money or
capacity, falls about as a power of that level; the power is the elasticity.
"""

from collections.abc import Callable

import numpy as np

from shopbid.contracts.arrays import Floats, ratio

TOLERANCE = 0.005
"""A search ends when no more than this share of the allowance is left unused."""

_MAX_TRIALS = 40
_LOG_LARGEST_FACTOR = np.log(10)


def feedback(
    level: Floats | float, used: Floats | float, allowed: Floats | float, elasticity: Floats | float
) -> Floats:
    """The next level: higher if less was used than allowed, lower if more, and never above 1."""
    log_factor = np.log(ratio(allowed, used, np.inf)) / elasticity
    return np.minimum(level * np.exp(np.clip(log_factor, -_LOG_LARGEST_FACTOR, _LOG_LARGEST_FACTOR)), 1.0)


def find_multipliers(
    usage: Callable[[Floats], Floats | float],
    allowed: Floats,
    *,
    elasticity: float,
    highest: float,
    start: Floats | float = 0.0,
    narrowest: float = 0.001,
) -> Floats:
    """For each of some groups that share nothing, the least multiplier whose usage fits a positive allowance.

    It is 0 if that never binds, at most `highest`, and always a value that was tried. One trial serves all groups.
    This is Newton's method on the logarithms of usage and level. Its first step, from `start`, is the feedback
    rule with the elasticity given; later steps measure it. A step that leaves the bracket, or does not shrink,
    gives way to bisection, so `usage` may have steps and flats. Levels within the log ratio `narrowest` are taken
    to stand on the two sides of a step.
    """
    level, aim = np.ones(len(allowed)), allowed * (1 - TOLERANCE / 2)
    used = usage(level - 1)
    searching = (used > allowed) & (highest > 0)
    too_high, fitting, found = level, level / (1 + highest), np.where(searching, np.nan, 0)
    steps, slope = [level * np.inf] * 2, level * elasticity
    proposed = np.where(start > 0, 1 / (1 + start), feedback(level, used, aim, slope))
    for trial in range(_MAX_TRIALS):
        if not searching.any():
            break
        sound = (fitting < proposed) & (proposed < too_high) & (np.abs(np.log(proposed / level)) <= steps[-2])
        proposed = np.where(searching, np.where(sound, proposed, np.sqrt(fitting * too_high)), level)
        step, used_before = np.log(proposed / level), used
        level, used = proposed, usage(1 / proposed - 1)
        steps.append(np.abs(step))
        fits = used <= allowed
        found = np.where(searching & fits, 1 / level - 1, found)
        fitting, too_high = np.where(fits, level, fitting), np.where(fits, too_high, level)
        searching &= ~(fits & (used >= allowed * (1 - TOLERANCE))) & (np.log(too_high / fitting) >= narrowest)
        with np.errstate(all="ignore"):
            measured = np.log(np.divide(used, used_before)) / step
        slope = np.where(np.isfinite(measured) & ((trial > 0) | (start <= 0)), measured, slope)
        proposed = feedback(level, used, aim, np.where(slope > 0, slope, np.nan))
    if np.isnan(found).any():
        usage(found := np.nan_to_num(found, nan=highest))
    return found
