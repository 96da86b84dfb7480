"""Zero-truncated Poisson regression on one predictor, for many groups of rows at once."""

import math
from typing import NamedTuple

import numpy as np

from shopbid.contracts.arrays import Bools, Floats, Ints

_MAX_ITERATIONS = 100
# A Newton step shorter than this many standard errors leaves an error of about its square.
_LAST_STEP = 1e-5
# Predictors this close are one value that rounding has blurred.
_SAME_VALUE = 1e-6
# Below the first, 1 - exp(-rate) loses digits; above the second, it is exactly 1.
_SMALL_RATE, _CERTAIN_RATE = 0.1, 40
# Blocks of about this many rows stay in the processor's cache through all their iterations.
_BLOCK_ROWS = 15_000


class PoissonFit(NamedTuple):
    """Per group, `ln(mean before truncation) = intercept + slope * predictor`. NaN where no fit exists."""

    intercept: Floats
    slope: Floats
    slope_error: Floats
    p_value: Floats
    """Of the two-sided Wald test that the slope is 0."""


def fit_truncated_poisson(group: Ints, predictor: Floats, counts: Floats, groups: int) -> PoissonFit:
    """The maximum-likelihood fits. Rows may come in any order, and every count is at least 1."""
    # Narrow integers get a radix sort.
    order = np.argsort(group.astype(np.min_scalar_type(groups)), kind="stable")
    predictor, counts = (np.asarray(values[order], float) for values in (predictor, counts))
    sizes = np.bincount(group, minlength=groups)
    present = np.flatnonzero(sizes)
    ends = np.cumsum(sizes[present])
    fits = np.full((4, groups), np.nan)
    first = 0
    while first < len(present):
        first_row = ends[first] - sizes[present[first]]
        stop = min(int(np.searchsorted(ends, first_row + _BLOCK_ROWS)) + 1, len(present))
        block, rows = present[first:stop], slice(first_row, ends[stop - 1])
        fits[:3, block] = _fit_block(_Rows(sizes[block], predictor[rows]), counts[rows])
        first = stop
    fitted = ~np.isnan(fits[1])
    # The standard library's erfc spares every cycle the import of SciPy.
    fits[3, fitted] = list(map(math.erfc, np.abs(fits[1, fitted] / fits[2, fitted]) / math.sqrt(2)))
    return PoissonFit(*fits)


class _Rows:
    """Rows sorted by group, with no group empty."""

    def __init__(self, sizes: Ints, predictor: Floats) -> None:
        self.sizes, self.predictor = sizes, predictor
        self._starts = np.cumsum(sizes) - sizes

    def sum(self, values: Floats) -> Floats:
        return np.add.reduceat(values, self._starts)

    def span(self, values: Floats) -> tuple[Floats, Floats]:
        return np.fmin.reduceat(values, self._starts), np.fmax.reduceat(values, self._starts)

    def spread(self, per_group: Floats) -> Floats:
        return np.repeat(per_group, self.sizes)

    def only(self, kept: Bools) -> _Rows:
        if kept.all():
            return self
        return _Rows(self.sizes[kept], self.predictor[np.repeat(kept, self.sizes)])


def _has_maximum(rows: _Rows, counts: Floats) -> Bools:
    """A count of 1 grows ever likelier as its mean falls, so the larger counts must pin the line down.

    They do if they stand at two predictor values, or at one that has other rows on both sides.
    """
    lowest, highest = rows.span(rows.predictor)
    low, high = rows.span(np.where(counts > 1, rows.predictor, np.nan))
    return (high - low > _SAME_VALUE) | (np.minimum(low - lowest, highest - high) > _SAME_VALUE)


def _fit_block(rows: _Rows, counts: Floats) -> Floats:
    """Intercepts, slopes and their errors by Newton's method, halving any step that loses likelihood."""
    fits = np.full((3, len(rows.sizes)), np.nan)
    solvable = _has_maximum(rows, counts)
    if not solvable.any():
        return fits
    total = rows.sum(counts)[solvable]
    centre = rows.sum(counts * rows.predictor)[solvable] / total
    active, rows = np.flatnonzero(solvable), rows.only(solvable)
    rows.predictor = rows.predictor - rows.spread(centre)
    # With the predictor centred on the counts, these two sums are all that the likelihood needs of them.
    excess, mean = np.array([total - rows.sizes, -rows.sum(rows.predictor)]), total / rows.sizes
    line = np.array([np.log(mean - 1 / mean), np.zeros(len(active))])
    step, best = np.zeros_like(line), np.full(len(active), -np.inf)
    with np.errstate(all="ignore"):
        for _ in range(_MAX_ITERATIONS):
            likelihood, newton, step_length, slope_error = _newton_step(rows, excess, line + step)
            better = likelihood >= best - 1e-10 * (1 + np.abs(best))
            line, best = np.where(better, line + step, line), np.where(better, likelihood, best)
            step = np.where(better, newton, step / 2)
            done = better & (step_length < _LAST_STEP)
            if done.any():
                level, slope = line + step
                fits[:, active[done]] = np.array([level - slope * centre, slope, slope_error])[:, done]
                if done.all():
                    break
                rows = rows.only(~done)
                active, centre, best = active[~done], centre[~done], best[~done]
                line, step, excess = line[:, ~done], step[:, ~done], excess[:, ~done]
    return fits


def _newton_step(rows: _Rows, excess: Floats, line: Floats) -> tuple[Floats, Floats, Floats, Floats]:
    """At a line: the log-likelihood, the step, its length in standard errors, and the slope's error.

    `excess` sums the counts beyond the first, as they are and times the predictor.
    """
    x = rows.predictor
    if line[1].any():
        mean, variance, log_chance_of_one = _distribution(rows.spread(line[0]) + rows.spread(line[1]) * x)
        weighted_x = variance * x
        terms = log_chance_of_one, mean, mean * x, variance, weighted_x, weighted_x * x
        sums = np.array(list(map(rows.sum, terms)))
    else:
        # On the level line where every fit starts, a group's rows are all alike.
        mean, variance, log_chance_of_one = _distribution(line[0])
        sums = np.array([log_chance_of_one, mean, mean, variance, variance, variance])
        sums *= np.array([rows.sizes, rows.sizes, -excess[1], rows.sizes, -excess[1], rows.sum(x * x)])
    log_chances, expected, expected_x, weight, sum_x, sum_xx = sums
    likelihood = (excess * line).sum(axis=0) + log_chances
    mean_x = sum_x / weight
    information = sum_xx - weight * mean_x**2
    level_score = excess[0] + rows.sizes - expected
    slope_score = -expected_x - mean_x * level_score
    slope_step = slope_score / information
    step = np.array([level_score / weight - mean_x * slope_step, slope_step])
    return likelihood, step, np.sqrt(level_score**2 / weight + slope_score * slope_step), information**-0.5


def _distribution(log_rate: Floats) -> tuple[Floats, Floats, Floats]:
    """The mean, the variance, and the log of the chance of a count of 1."""
    rate = np.exp(np.maximum(log_rate, -300))
    # `expm1` takes longer than `exp`, and only a small rate needs its precision.
    chance_of_any, small = 1 - np.exp(-np.minimum(rate, _CERTAIN_RATE)), np.flatnonzero(rate < _SMALL_RATE)
    chance_of_any[small] = -np.expm1(-rate[small])
    mean = rate / chance_of_any
    return mean, mean * (1 + rate - mean), np.log(mean) - rate
