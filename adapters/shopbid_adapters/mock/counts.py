"""Counts drawn by inversion: the same uniform number gives a higher bid at least as many clicks."""

from collections.abc import Callable

import numpy as np
from scipy.special import bdtr, ndtri, pdtr

from shopbid.contracts.arrays import Floats, Ints


def poisson_counts(uniform: Floats, mean: Floats) -> tuple[Ints, Ints]:
    """The positions whose count is above zero, and those counts."""
    rows = np.flatnonzero(uniform > np.exp(-mean))
    uniform, mean = uniform[rows], mean[rows]
    return rows, _quantiles(uniform, mean, mean, np.inf, lambda count, at: pdtr(count, mean[at]))


def binomial_counts(uniform: Floats, trials: Ints, chance: Floats) -> tuple[Ints, Ints]:
    """The positions whose count is above zero, and those counts."""
    rows = np.flatnonzero(uniform > (1 - chance) ** trials)
    uniform, trials, chance = uniform[rows], trials[rows], chance[rows]
    mean = trials * chance
    return rows, _quantiles(
        uniform, mean, mean * (1 - chance), trials, lambda count, at: bdtr(count, trials[at], chance[at])
    )


def _quantiles(
    uniform: Floats, mean: Floats, variance: Floats, most: Ints | float, cdf: Callable[[Ints, Ints], Floats]
) -> Ints:
    """Exact quantiles known to be at least 1, found by walking from the normal approximation."""
    counts = np.clip(np.rint(mean + np.sqrt(variance) * ndtri(uniform)), 1, most).astype(np.int64)
    low = np.arange(len(counts))
    while len(low := low[cdf(counts[low], low) < uniform[low]]):
        counts[low] += 1
    high = np.flatnonzero(counts > 1)
    while len(high := high[cdf(counts[high] - 1, high) >= uniform[high]]):
        counts[high] -= 1
        high = high[counts[high] > 1]
    return counts
