"""Each product's level wanders from week to week, so that a change in demand is not laid to the bid.

How fast it wanders is learned: a steady product's weeks can be compared with each other, a restless one's cannot.
Matrices are days by products, or weeks by products.
"""

import numpy as np

from shopbid.contracts.arrays import Floats

WEEK_DAYS = 7
# Candidates for the variance of a week's move in a level's logarithm, and their prior weights in products.
_WEEKLY_MOVES = np.array([0.004, 0.015, 0.04, 0.1, 0.25, 0.6], dtype=np.float32)[:, None] ** 2
_MOVE_ODDS = np.array([0.3, 0.4, 0.6, 0.4, 0.2, 0.1])[:, None]
_SHARE_ROUNDS = 8
_TINY = np.float32(1e-9)


def weekly(values: Floats) -> Floats:
    return values.reshape(len(values) // WEEK_DAYS, WEEK_DAYS, values.shape[1]).sum(axis=1)


def daily(values: Floats) -> Floats:
    return values.repeat(WEEK_DAYS, axis=0)


def weekly_moves(totals: Floats, expected: Floats, noise: Floats) -> Floats:
    """Each product's variance of a week's move, given how the shop's products divide among the candidates."""
    totals, expected = weekly(totals) / noise, weekly(expected) / noise + _TINY
    # Counts of a few are far from normal, so the logarithm is softened.
    seen = np.log((totals + 2) / (expected + 2)) * (expected + 2) / expected
    level, variance, fit = np.zeros((3, len(_WEEKLY_MOVES), totals.shape[1]), dtype=np.float32)
    variance += 1
    for observed, weight in zip(seen, expected, strict=True):
        surprise, spread = observed - level, 1 + weight * variance
        fit -= weight * surprise**2 / spread + np.log(spread)
        variance /= spread
        level += variance * weight * surprise
        variance += _WEEKLY_MOVES
    likelihood = np.exp((fit - fit.max(axis=0)) / 2)
    odds = _MOVE_ODDS
    for _ in range(_SHARE_ROUNDS):
        chances = odds * likelihood
        chances /= chances.sum(axis=0)
        odds = _MOVE_ODDS + chances.sum(axis=1, keepdims=True)
    return np.exp((chances * np.log(_WEEKLY_MOVES)).sum(axis=0)).astype(np.float32)


class Smoother:
    """Weighted means over the weeks nearby, as a Kalman smoother takes them for a random walk."""

    def __init__(self, weights: Floats, noise: Floats, moves: Floats) -> None:
        self._known, links = weekly(weights) + _TINY, noise / moves
        self._carried = np.empty_like(self._known)
        for week, known in enumerate(self._known):
            if week:
                known += self._known[week - 1] * self._carried[week - 1]
            self._carried[week] = links / (links + known)

    def __call__(self, weighted: Floats) -> Floats:
        """From each day's weight times its value, to each day's smoothed value."""
        means = weekly(weighted)
        for week in range(1, len(means)):
            means[week] += means[week - 1] * self._carried[week - 1]
        means /= self._known
        for week in reversed(range(len(means) - 1)):
            means[week] += self._carried[week] * (means[week + 1] - means[week])
        return daily(means)
