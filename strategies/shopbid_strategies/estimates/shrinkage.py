"""Partial pooling: each product's own evidence, blended with what similar products lead one to expect."""

from collections.abc import Sequence
from dataclasses import dataclass
from typing import NamedTuple

import numpy as np

from shopbid.contracts.arrays import Floats, Ints, sums_by

_ROUNDS, _ROUNDS_WITH_GROUPS = 3, 5
# A guess at a variance counts for as much as this many products that are known exactly.
_GUESS_WEIGHT = 4
_GROUP_VARIANCE_GUESS = 0.03
_GROUP_GUESS_WEIGHT = 2


class Belief(NamedTuple):
    """A Gamma distribution per product."""

    mean: Floats
    variance: Floats
    """Relative to the square of the mean."""

    def updated(self, counts: Floats, exposure: Floats) -> Belief:
        shape = 1 / self.variance + counts
        return Belief(shape / (1 / (self.variance * self.mean) + exposure), 1 / shape)


@dataclass(frozen=True)
class Guess:
    """What is assumed until the shop's data says otherwise."""

    level: float
    level_weight: float
    """How many counts the level is worth."""
    slopes: Sequence[float]
    slope_sd: float | Sequence[float]
    variance: float
    """Between products, relative to the square of their mean."""


def learned_variance(
    excess: Floats, own_share: Floats, guess: float, guess_weight: float = _GUESS_WEIGHT
) -> float:
    """The variance of true effects. `excess` is what each squared shrunk residual has beyond its noise."""
    learned = (excess.sum() + guess_weight * guess) / (own_share @ own_share + guess_weight)
    return float(np.clip(learned, guess / 10, 5))


def peer_rates(
    counts: Floats, exposure: Floats, covariates: Floats, groupings: Sequence[Ints], guess: Guess
) -> Belief:
    """Each product's rate as the other products predict it, by a Gamma-Poisson regression with group effects.

    `covariates` has a row per slope. A product's own counts are left out, so that they can be added once.
    """
    seen = np.flatnonzero(exposure > 0)
    design = np.vstack([np.ones(len(counts)), covariates])
    fit = _Regression(counts[seen], exposure[seen], design[:, seen], guess)
    groups = [_GroupEffects(codes, seen) for codes in groupings]
    for _ in range(_ROUNDS_WITH_GROUPS if groups else _ROUNDS):
        fit.refit_coefficients()
        for group in groups:
            fit.expected = group.refit(fit.counts, fit.expected, fit.weights)
        doubt = fit.doubt(fit.design) + sum(group.doubt[group.seen_codes] for group in groups)
        fit.refit_variance(doubt)

    mean, doubt = np.exp(fit.coefficients @ design), fit.doubt(design)
    for group in groups:
        mean *= group.effects[group.codes]
        doubt += group.doubt[group.codes]
    factor, doubt[seen] = fit.without_own(doubt[seen])
    mean[seen] *= factor
    return Belief(mean, fit.variance + doubt)


class _Regression:
    """The negative binomial regression, on the products that have any exposure."""

    def __init__(self, counts: Floats, exposure: Floats, design: Floats, guess: Guess) -> None:
        self.counts, self.design, self.guess, self.variance = counts, design, guess, guess.variance
        self.guessed = np.array([np.log(guess.level), *guess.slopes])
        tilted = exposure * np.exp(self.guessed[1:] @ design[1:])
        level = (counts.sum() + guess.level_weight) / (tilted.sum() + guess.level_weight / guess.level)
        self.coefficients = np.array([np.log(level), *guess.slopes])
        self.expected = tilted * level

    @property
    def weights(self) -> Floats:
        """However busy a product is, it is only one example of its kind."""
        return 1 / (1 + self.variance * self.expected)

    def refit_coefficients(self) -> None:
        weights, offset = self.weights, self.coefficients - self.guessed
        precision = np.append(0, np.broadcast_to(self.guess.slope_sd, len(offset) - 1) ** -2.0)
        pull = -precision * offset
        precision[0] = self.guess.level_weight * np.exp(offset[0])
        pull[0] = self.guess.level_weight - precision[0]
        information = (self.design * (weights * self.expected)) @ self.design.T
        self.covariance = np.linalg.inv(information + np.diag(precision))
        step = self.covariance @ (self.design @ (weights * (self.counts - self.expected)) + pull)
        step /= max(1, np.abs(step).max())
        self.coefficients = self.coefficients + step
        self.expected = self.expected * np.exp(step @ self.design)

    def doubt(self, design: Floats) -> Floats:
        """The variance of the fitted logarithm."""
        return np.minimum(((self.covariance @ design) * design).sum(axis=0), 2)

    def without_own(self, doubt: Floats) -> tuple[Floats, Floats]:
        """The factor on each fitted rate, and the doubt about it, had the product been left out of the fit."""
        share = doubt * self.weights
        counts, expected = (np.maximum(1 - share * own, 0.2) for own in (self.counts, self.expected))
        return counts / expected, doubt / expected

    def refit_variance(self, doubt: Floats) -> None:
        factor, doubt = self.without_own(doubt)
        expected = self.expected * factor
        excess, own_share = _excess(self.counts, expected, self.variance + doubt, self.variance)
        self.variance = learned_variance(excess - own_share**2 * doubt, own_share, self.guess.variance)


class _GroupEffects:
    """A factor for each value of one attribute, such as the brand."""

    def __init__(self, codes: Ints, seen: Ints) -> None:
        self.codes, self.seen_codes = codes, codes[seen]
        self.effects: Floats = np.ones(codes.max(initial=0) + 1)
        self.variance = _GROUP_VARIANCE_GUESS

    def refit(self, counts: Floats, expected: Floats, weights: Floats) -> Floats:
        """Returns the expected counts under the new factors."""
        plain = expected / self.effects[self.seen_codes]
        got, due = (sums_by(self.seen_codes, weights * each, len(self.effects)) for each in (counts, plain))
        excess, own_share = _excess(got, due, self.variance, self.variance)
        self.variance = learned_variance(excess, own_share, _GROUP_VARIANCE_GUESS, _GROUP_GUESS_WEIGHT)
        self.effects = (1 + self.variance * got) / (1 + self.variance * due)
        self.doubt = self.variance / (1 + self.variance * due)
        return plain * self.effects[self.seen_codes]


def _excess(
    counts: Floats, expected: Floats, total_variance: Floats | float, variance: float
) -> tuple[Floats, Floats]:
    gain = variance / (1 + total_variance * expected)
    return gain**2 * ((counts - expected) ** 2 - counts), gain * expected
