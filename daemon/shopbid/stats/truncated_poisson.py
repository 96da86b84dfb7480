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
        fits[:3, block] = _fit_block(_Rows(sizes[block], predictor[rows], counts[rows]))
        first = stop
    fitted = ~np.isnan(fits[1])
    # The standard library's erfc spares every cycle the import of SciPy.
    fits[3, fitted] = list(map(math.erfc, np.abs(fits[1, fitted] / fits[2, fitted]) / math.sqrt(2)))
    return PoissonFit(*fits)


class _Rows:
    """Rows sorted by group, with no group empty."""

    def __init__(self, sizes: Ints, predictor: Floats, counts: Floats) -> None:
        self.sizes, self.predictor, self.counts = sizes, predictor, counts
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
        rows = np.repeat(kept, self.sizes)
        return _Rows(self.sizes[kept], self.predictor[rows], self.counts[rows])


def _has_maximum(rows: _Rows) -> Bools:
    """A count of 1 grows ever likelier as its mean falls, so the larger counts must pin the line down.

    They do if they stand at two predictor values, or at one that has other rows on both sides.
    """
    lowest, highest = rows.span(rows.predictor)
    low, high = rows.span(np.where(rows.counts > 1, rows.predictor, np.nan))
    return (high - low > _SAME_VALUE) | (np.minimum(low - lowest, highest - high) > _SAME_VALUE)


def _fit_block(rows: _Rows) -> Floats:
    """Intercepts, slopes and their errors by Newton's method, halving any step that loses likelihood."""
    fits = np.full((3, len(rows.sizes)), np.nan)
    solvable = _has_maximum(rows)
    if not solvable.any():
        return fits
    active, rows = np.flatnonzero(solvable), rows.only(solvable)
    total = rows.sum(rows.counts)
    centre = rows.sum(rows.counts * rows.predictor) / total
    rows.predictor = rows.predictor - rows.spread(centre)
    mean = total / rows.sizes
    line = np.array([np.log(mean - 1 / mean), np.zeros(len(active))])
    step, best = np.zeros_like(line), np.full(len(active), -np.inf)
    with np.errstate(all="ignore"):
        for _ in range(_MAX_ITERATIONS):
            likelihood, newton, step_length, slope_error = _newton_step(rows, line + step)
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
                line, step = line[:, ~done], step[:, ~done]
    return fits


def _newton_step(rows: _Rows, line: Floats) -> tuple[Floats, Floats, Floats, Floats]:
    """At a line: the log-likelihood, the step, its length in standard errors, and the slope's error."""
    x = rows.predictor
    if line[1].any():
        log_rate = np.maximum(rows.spread(line[0]) + rows.spread(line[1]) * x, -300)
        mean, variance, log_chance_of_one = _distribution(log_rate)
    else:
        # On the level line where every fit starts, a group's rows are all alike.
        log_rate = np.maximum(line[0], -300)
        log_rate, mean, variance, log_chance_of_one = map(rows.spread, (log_rate, *_distribution(log_rate)))
    likelihood = rows.sum((rows.counts - 1) * log_rate + log_chance_of_one)
    residual = rows.counts - mean
    weighted_x = variance * x
    weight = rows.sum(variance)
    mean_x = rows.sum(weighted_x) / weight
    information = rows.sum(weighted_x * x) - weight * mean_x**2
    level_score = rows.sum(residual)
    slope_score = rows.sum(residual * x) - mean_x * level_score
    slope_step = slope_score / information
    step = np.array([level_score / weight - mean_x * slope_step, slope_step])
    return likelihood, step, np.sqrt(level_score**2 / weight + slope_score * slope_step), information**-0.5


def _distribution(log_rate: Floats) -> tuple[Floats, Floats, Floats]:
    """The mean, the variance, and the log of the chance of a count of 1."""
    rate = np.exp(log_rate)
    # `expm1` takes longer than `exp`, and only a small rate needs its precision.
    chance_of_any, small = 1 - np.exp(-np.minimum(rate, _CERTAIN_RATE)), np.flatnonzero(rate < _SMALL_RATE)
    chance_of_any[small] = -np.expm1(-rate[small])
    mean = rate / chance_of_any
    return mean, mean * (1 + rate - mean), np.log(mean) - rate
