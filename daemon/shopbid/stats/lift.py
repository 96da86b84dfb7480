"""The profit that managed items made beyond what a random holdout says they would have.

Earlier data predicts each item's income and cost. The holdout shows by what factor each prediction was off,
and the managed items' predictions, times those factors, are what they would have made if left alone.
"""

from typing import NamedTuple

import numpy as np

from shopbid.contracts.arrays import Bools, Floats, ratio

INFORMATIVE_MARGIN = 0.1
"""Of the managed items' profit before ads. A wider interval would hide a usual lift."""
_DEVIATIONS_TO_95_PERCENT = 1.96
# An interval's variance, over that which the number of sales alone gives it.
_OTHER_NOISE = 1.8
# How far an item's income moves for reasons of its own.
_DRIFT_SD = 0.1
_MIN_ITEMS = 20
_MIN_HOLDOUT_CONVERSIONS = 10
# Gives an item without earlier clicks a small prediction too.
_PRIOR_CLICKS = 0.3
# An item's own return on spend counts as much as the shop's once it has paid for this many conversions.
_PRIOR_CONVERSIONS = 3
# The variance is at least this share of what the managed items suggest, whose spread the lift itself widens.
# It rises from the first to the second as more clicks go to items whose size nothing earlier foretold.
_BORROWED_SHARES = (0.4, 0.55)


class ItemTotals(NamedTuple):
    """Per item, summed over a period."""

    clicks: Floats
    cost: Floats
    conversions: Floats
    income: Floats
    """Profit before ads."""


class Interval(NamedTuple):
    estimate: float
    low: float
    high: float


def days_until_informative(earlier: ItemTotals, earlier_days: int, share: float) -> float:
    """Infinite where the items' own differences, which no waiting averages out, are too large already."""
    income = earlier.income.sum()
    if min(share, 1 - share) * len(earlier.income) < _MIN_ITEMS or income <= 0:
        return np.inf
    luck = _OTHER_NOISE * earlier.income**2 / np.maximum(earlier.conversions, 1)
    mispredicted = luck @ (earlier.conversions / (earlier.conversions + _PRIOR_CONVERSIONS))
    mispredicted += _DRIFT_SD**2 * earlier.income @ earlier.income
    allowed = share * (1 - share) * (INFORMATIVE_MARGIN * income / _DEVIATIONS_TO_95_PERCENT) ** 2
    return float(ratio(earlier_days * luck.sum(), allowed - mispredicted, np.inf))


def profit_lift(
    earlier: ItemTotals, since: ItemTotals, holdout: Bools, widest_margin: float | None = None
) -> Interval | None:
    """Over the whole period `since`, with a 95% interval.

    None while the holdout is too small to say, or the margin is more than that share of the managed items' income.
    """
    managed = ~holdout
    # By what the holdout should have sold: to wait for its actual sales would favour lucky holdouts.
    if (
        min(holdout.sum(), managed.sum()) < _MIN_ITEMS
        or since.conversions.sum() * holdout.mean() < _MIN_HOLDOUT_CONVERSIONS
    ):
        return None
    from scipy.special import stdtrit

    predicted_income, predicted_cost = _predictions(earlier)
    income_gain, income_errors = _gain(since.income, predicted_income, holdout)
    cost_rise, cost_errors = _gain(since.cost, predicted_cost, holdout)
    squares = (income_errors - cost_errors) ** 2

    # A few items make most of the profit. A holdout that drew none of them looks steadier than it is.
    scale = _managed_per_holdout(predicted_income, holdout)
    relative_traffic = (scale * since.clicks[holdout].sum() + 1) / (since.clicks[managed].sum() + 1)
    borrowed = squares[managed].sum() * (1 + scale * relative_traffic)
    unforeseen = ratio(since.clicks[earlier.clicks == 0].sum(), since.clicks.sum(), 0)
    variance = np.maximum(squares.sum(), np.interp(unforeseen, (0, 1), _BORROWED_SHARES) * borrowed)
    # One that drew them rests on those few: Satterthwaite's degrees of freedom, from the predicted sizes.
    weights = predicted_income * np.where(holdout, scale**2, 1)
    margin = stdtrit(weights.sum() ** 2 / (weights**2).sum(), 0.975) * np.sqrt(variance)
    # An unlucky holdout both overstates the lift and looks steady, so the managed items must agree.
    usual_margin = _DEVIATIONS_TO_95_PERCENT * np.sqrt(borrowed)
    if widest_margin and max(margin, usual_margin) > widest_margin * since.income[managed].sum():
        return None
    estimate = income_gain - cost_rise
    return Interval(estimate, float(estimate - margin), float(estimate + margin))


def _predictions(earlier: ItemTotals) -> tuple[Floats, Floats]:
    """Income and cost, all positive, each up to a factor. Without earlier data all items look alike."""
    total_cost, income = earlier.cost.sum(), np.maximum(earlier.income, 0)
    if total_cost <= 0:
        return np.ones(len(income)), np.ones(len(income))
    cost = earlier.cost + _PRIOR_CLICKS * total_cost / np.maximum(earlier.clicks.sum(), 1)
    prior_cost = _PRIOR_CONVERSIONS * total_cost / np.maximum(earlier.conversions.sum(), 1)
    income_as_cost = income * ratio(total_cost, income.sum(), 0)
    return cost * (income_as_cost + prior_cost) / (earlier.cost + prior_cost), cost


def _managed_per_holdout(predicted: Floats, holdout: Bools) -> float:
    return float(predicted[~holdout].sum() / predicted[holdout].sum())


def _gain(outcome: Floats, predicted: Floats, holdout: Bools) -> tuple[float, Floats]:
    """The ratio estimate of the managed items' gain, and each item's part in its error."""
    gain, errors = 0.0, np.empty(len(outcome))
    for group, weight in ((~holdout, 1.0), (holdout, -_managed_per_holdout(predicted, holdout))):
        total, share = outcome[group].sum(), predicted[group] / predicted[group].sum()
        gain += weight * float(total)
        # A large item pulls its group's factor toward itself, which hides part of its error (HC2).
        errors[group] = weight * (outcome[group] - share * total) / np.sqrt(1 - share)
    return gain, errors
