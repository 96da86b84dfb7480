"""The platform's lasting errors: what items earn beside what its bids imply."""

import numpy as np

from shopbid.contracts.arrays import Floats, ratio, sums_by
from shopbid.contracts.late_orders import value_maturity
from shopbid.contracts.steering import SteeringRecord
from shopbid_strategies.estimates.features import centred_log, groupings
from shopbid_strategies.estimates.shrinkage import Guess, peer_rates
from shopbid_strategies.targets.levels import Levels

_GUESS = Guess(level=1, level_weight=20, slopes=[0, 0], slope_sd=0.1, variance=0.03)
_LARGEST_ORDER, _GUESS_ORDERS = 5, 8
# As a multiple of the shop's conversion rate.
_HIGHEST_RATE = 6
# The platform learns too. By this many conversions, half of an error's variance is taken to be gone.
_LEARNED_CONVERSIONS = 30


def platform_errors(record: SteeringRecord, levels: Levels) -> Floats:
    """Per item, as a factor that averages 1."""
    history, rows, span, count = record.history, record.history.rows, levels.rows, len(record.products)
    item, predicted = rows.product[span], levels.predicted
    weight = rows.trusted[span] * (levels.day_factor * value_maturity(history.maturity))[rows.day[span]]
    clicks = sums_by(item, rows.clicks[span] * weight, count)
    sold = span.start + np.flatnonzero((rows.conversions[span] > 0) & rows.trusted[span])
    orders = rows.conversions[sold]
    product, value = rows.product[sold], rows.reported_value[sold]
    if not value.any() or not (clicks @ predicted):
        return np.ones(count)
    order_value = record.order_value * value.sum() / (orders @ record.order_value[product])
    # A wrong price must not make an item's orders seem many, or overdue.
    order_value = np.maximum(order_value, predicted * clicks.sum() / orders.sum() / _HIGHEST_RATE)
    earned = sums_by(product, value, count)
    own_value = (earned + _GUESS_ORDERS * order_value) / (sums_by(product, orders, count) + _GUESS_ORDERS)
    # Orders differ in size, so their value says less than as many conversions would.
    surplus = np.minimum(value / order_value[product], _LARGEST_ORDER * orders) - orders
    counts = earned / own_value / (surplus @ surplus / orders.sum() + min(np.median(orders), 1))
    due = clicks * predicted / own_value
    due *= ratio(counts.sum(), due.sum(), 0)

    # A prediction that stands out is partly its own error.
    covariates = np.array([centred_log(predicted / order_value), centred_log(order_value)])
    peers = peer_rates(counts, due, covariates, groupings(record.products), _GUESS)
    peers = peers._replace(variance=peers.variance / (1 + due / _LEARNED_CONVERSIONS))
    errors = peers.updated(counts, due).mean
    return errors / np.average(errors, weights=clicks * predicted)
