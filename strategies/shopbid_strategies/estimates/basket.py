"""How much an order is worth beside the clicked product's price: buyers also buy more, or something else."""

from collections.abc import Sequence
from dataclasses import replace

import numpy as np

from shopbid.contracts.arrays import Bools, Floats, Ints, ratio, sums_by
from shopbid.contracts.late_orders import value_maturity
from shopbid.contracts.record import History, Record
from shopbid_strategies.estimates.drift import period_edges, shop_levels
from shopbid_strategies.estimates.shrinkage import Guess, peer_rates

# Until orders say otherwise, an order is worth the price, and grows a little less than the price does.
_GUESS_ORDERS, _NOISE_GUESS = 3, 0.25
_GUESS = Guess(level=1, level_weight=_GUESS_ORDERS, slopes=[-0.15], slope_sd=0.2, variance=0.01)
# No order counts as more than this many typical ones.
_LARGEST_ORDER = 30
# Up to this factor, orders that do not fit a price were placed at an older one. Beyond it, the price may be wrong.
_LARGEST_REPRICING = 2.5


def basket_factors(record: Record, log_price: Floats, groups: Sequence[Ints]) -> Floats:
    """Per product, the expected value of an order over its price."""
    history, rows, count = record.history, record.history.rows, len(record.products)
    sold = np.flatnonzero((rows.conversions > 0) & rows.trusted)
    price = history.row_prices(record.products, sold)
    sold, price = sold[price > 0], price[price > 0]
    product, day = rows.product[sold], rows.day[sold]
    worth: Floats = rows.conversion_value[sold] / price
    if not worth.any():
        return np.ones(count)
    # From here on, orders and their worth are counted in typical orders. Late ones are larger, so those that a young
    # day shows count as less. Conversions without a value count, as orders of nothing.
    orders, valued = rows.conversions[sold] * _size_so_far(history)[day], worth > 0
    typical = np.median(np.append(worth[valued] / orders[valued], np.ones(_GUESS_ORDERS)))
    worth = _without_huge_orders(worth / typical, orders)
    noise = _noise(product, worth, orders)
    worth, orders = worth / noise, orders / noise

    own_worth, own_orders = sums_by(product, worth, count), sums_by(product, orders * valued, count)
    own_factor = ratio(own_worth, own_orders, 1)
    odd = _outliers(own_factor, own_orders)
    repriced = odd & (np.abs(np.log(own_factor)) < np.log(_LARGEST_REPRICING))
    # Each order is judged beside its product's others, or a change in the mix would pass for one in the level.
    guess = replace(_GUESS, level_weight=_GUESS_ORDERS / noise)
    usual = (own_worth[product] + guess.level_weight) / (own_orders[product] + guess.level_weight)
    orders *= _day_levels(history, day, worth / usual, orders)
    worth /= np.where(repriced[product] & ~(rows.price[sold] > 0), own_factor[product], 1)

    got, due, teaches = sums_by(product, worth, count), sums_by(product, orders, count), repriced | ~odd
    factors = peer_rates(got * teaches, due * teaches, log_price[None], groups, guess).updated(got, due).mean
    # Value that the shop earned beyond these estimates, mostly in large orders, is shared by all products.
    money = price * teaches[product]
    surplus = ratio((worth - orders * factors[product]) @ money, (orders * factors[product]) @ money, 0)
    return typical * factors * (1 + max(float(surplus), 0) * due.sum() / (due.sum() + guess.level_weight))


def _size_so_far(history: History) -> Floats:
    """Per day: the mean value of the orders that have arrived, over that of all its orders."""
    return ratio(value_maturity(history.maturity), history.maturity, 1)


def _without_huge_orders(worth: Floats, orders: Floats) -> Floats:
    """Cut the largest surplus down to the next one, in units of a typical order."""
    next_largest = np.partition(np.append(worth - orders, [0.5, 0.5]), -2)[-2]
    return np.minimum(worth, np.minimum(orders + next_largest, _LARGEST_ORDER * orders))


def _day_levels(history: History, day: Ints, worth: Floats, orders: Floats) -> Floats:
    """For each row, the size of that day's orders as a multiple of today's."""
    edges, missing = period_edges(history.days), 1 - history.maturity[day]
    period = np.searchsorted(edges, history.days - day) - 1
    got, due, late = (sums_by(period, each, len(edges) - 1) for each in (worth, orders, orders * missing))
    return shop_levels(got, due, ratio(late, due, 0), edges)[period]


def _outliers(factor: Floats, precision: Floats) -> Bools:
    """The products whose orders lie over four standard deviations from the rest, too far to be mere baskets."""
    sold = np.flatnonzero(precision > 0)
    squares, chance = np.log(factor[sold]) ** 2, 1 / precision[sold]
    # The median of a squared standard normal is 0.455.
    spread = np.maximum(np.median(squares / 0.455 - chance), 0.001)
    odd = np.zeros(len(factor), dtype=bool)
    odd[sold] = squares > 4**2 * (spread + chance)
    return odd


def _noise(product: Ints, worth: Floats, orders: Floats) -> float:
    """The variance of one order's factor around its product's mean, over the mean factor."""
    all_orders = sums_by(product, orders)[product]
    residual = worth - orders * sums_by(product, worth)[product] / all_orders
    variance = (residual**2 / orders).sum() + _GUESS_ORDERS * _NOISE_GUESS
    freedom = (1 - orders / all_orders).sum() + _GUESS_ORDERS
    return max(float(variance / freedom * orders.sum() / worth.sum()), 0.02)
