"""Noisy means by product, each drawn toward what the shop and similar products show."""

from collections.abc import Sequence

import numpy as np

from shopbid.contracts.arrays import Floats, Ints, ratio


def shrunk_means(mean: Floats, precision: Floats, covariate: Floats, groupings: Sequence[Ints]) -> Floats:
    """A product without evidence has a precision of 0. What chance explains comes out as 0."""
    seen = np.flatnonzero(precision)
    mean, precision = mean[seen], precision[seen]
    # However busy a product is, it is only one example of its kind.
    weight = 1 / (1 / precision + _true_variance(mean - np.average(mean, weights=precision), precision))
    fitted, shop = np.zeros(len(covariate)), np.zeros(len(covariate), dtype=np.intp)
    centred = covariate - np.average(covariate[seen], weights=weight)
    for codes, scale in ((shop, shop + 1), (shop, centred), *((codes, shop + 1) for codes in groupings)):
        sums, known = (
            np.bincount(codes[seen], weight * scale[seen] * each, codes.max() + 1)
            for each in (mean - fitted[seen], scale[seen])
        )
        fitted += scale * _shrunk(ratio(sums, known, 0), known)[codes]
    fitted[seen] += _shrunk(mean - fitted[seen], precision)
    return fitted


def _shrunk(effect: Floats, precision: Floats) -> Floats:
    signal = _true_variance(effect, precision) * precision
    return effect * signal / (1 + signal)


def _true_variance(effect: Floats, precision: Floats) -> float:
    """Beyond chance by a standard deviation of the sum of squares."""
    count = np.count_nonzero(precision)
    return max(float(ratio(precision @ effect**2 - count - np.sqrt(2 * count), precision.sum(), 0)), 0)
