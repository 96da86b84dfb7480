"""Rates move: the whole shop's gradually, and a product's in jumps and for a week at a time.

Evidence arrives in periods, the newest first, that grow longer with age.
"""

import numpy as np

from shopbid.contracts.arrays import Floats, Ints
from shopbid.contracts.special import gammaln
from shopbid_strategies.estimates.shrinkage import Belief

_PERIOD_EDGES_DAYS = np.array([0, 3, 7, 14, 21, 28, 42, 56, 84, 126, 182, 273, 365])

# Candidates for the standard deviation of a day's move in the shop's log rate.
_DAILY_MOVES = np.array([0.003, 0.008, 0.02, 0.06])
# The doubt about how much is still on its way, as a share of that.
_LAG_SD = 0.5
# One day's rate strays this far without meaning anything for the next.
_DAY_NOISE = 0.1
# Candidates for the chance that a product's rate jumps on a given day.
_HAZARDS = np.array([1 / 3000, 1 / 1000, 1 / 300, 1 / 100])
# Until the data outweighs this, in squared conversions, rates are taken not to stray.
_STEADY_WEIGHT = 100


def period_edges(days: int) -> Ints:
    """The ages in days at which a history is cut into periods."""
    days = max(days, 1)
    return np.append(_PERIOD_EDGES_DAYS[days > _PERIOD_EDGES_DAYS], days)


def shop_levels(counts: Floats, expected: Floats, missing: Floats, edges_days: Ints) -> Floats:
    """Each period's rate as a multiple of today's, by smoothing a random walk.

    `missing` is the share of a period's conversions thought to be still on its way. It may be quite wrong, so
    whatever pattern it could explain is not taken for a change.
    """
    ages = (edges_days[:-1] + edges_days[1:]) / 2
    mean = (counts.sum() + 1) / (expected.sum() + 1)
    due = expected * mean + 1e-9
    # The logarithm where counts are plentiful, and its unbiased linear form where they are few.
    observed = np.log((counts + 5) / (due + 5)) * (due + 5) / due
    lag_error = _LAG_SD**2 * np.outer(missing, missing)
    walk = _DAILY_MOVES[:, None, None] ** 2 * np.minimum.outer(ages, ages)
    covariance = 1 + walk + lag_error + np.diag(1 / due + _DAY_NOISE**2 / np.diff(edges_days))
    solved = np.linalg.solve(covariance, observed)
    fit = -0.5 * (solved @ observed + np.linalg.slogdet(covariance)[1])
    weights = _normalised(fit)
    return np.exp(np.clip(np.einsum("m,mpq,mq->p", weights, walk + lag_error, solved), -3, 3))


def after_jumps(prior: Belief, counts: Floats, exposure: Floats, edges_days: Ints) -> Belief:
    """Today's rate, averaged over when it last jumped, if ever. The evidence is periods by products."""
    counts, exposure = counts.cumsum(axis=0), exposure.cumsum(axis=0)
    fit = _log_evidence(prior, counts, exposure)
    fit += _log_evidence(prior, counts[-1] - counts, exposure[-1] - exposure)
    likelihood = _normalised(fit)

    # Row k: the last jump fell near the far edge of period k. The last row is no jump at all.
    unchanged = np.exp(-np.outer(_HAZARDS, [0, *(edges_days[1:-1] + edges_days[2:]) / 2]))
    chances = -np.diff(unchanged, append=0)
    chance = _normalised(np.log(chances @ likelihood).sum(axis=1)) @ chances
    weights = likelihood * chance[:, None]
    weights /= weights.sum(axis=0)

    since = prior.updated(counts, exposure)
    mean = (weights * since.mean).sum(axis=0)
    square = (weights * since.mean**2 * (1 + since.variance)).sum(axis=0)
    return Belief(mean, square / mean**2 - 1)


def passing_variance(prior: Belief, counts: Floats, exposure: Floats, edges_days: Ints) -> float:
    """How far a product's rate strays from its own mean for a week. The evidence is periods by products."""
    expected = exposure * prior.updated(counts.sum(axis=0), exposure.sum(axis=0)).mean
    freedom = 1 - expected / (expected.sum(axis=0) + 1 / prior.variance)
    # A few conversions show only how orders come in clusters, and a bestseller is only one example.
    weight = (expected > 3) / (1 + expected / 20) ** 2
    excess = (weight * ((counts - expected) ** 2 - expected * freedom)).sum()
    weeks = np.maximum(np.diff(edges_days) / 7, 1)[:, None]
    return max(float(excess / ((weight * expected**2 * freedom / weeks).sum() + _STEADY_WEIGHT)), 0)


def _log_evidence(prior: Belief, counts: Floats, exposure: Floats) -> Floats:
    """The negative binomial likelihood, less the terms that every split of the evidence shares."""
    shape = 1 / prior.variance
    return (
        gammaln(shape + counts)
        - gammaln(shape)
        - counts * np.log(shape)
        - (shape + counts) * np.log1p(exposure * prior.mean / shape)
    )


def _normalised(log_weights: Floats) -> Floats:
    weights = np.exp(log_weights - log_weights.max(axis=0))
    return weights / weights.sum(axis=0)
