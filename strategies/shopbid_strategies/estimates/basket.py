"""How much an order is worth beside the clicked product's price: buyers also buy more, or something else."""

from collections.abc import Sequence
from dataclasses import replace

import numpy as np

from shopbid.contracts.arrays import Floats, Ints, ratio
from shopbid.contracts.record import Record
from shopbid.stats.lag import value_maturity
from shopbid_strategies.estimates.drift import period_edges, shop_levels
from shopbid_strategies.estimates.shrinkage import Guess, peer_rates, sums_by

# Until orders say otherwise, an order is worth the price, and grows a little less than the price does.
_GUESS = Guess(level=1, level_weight=3, slopes=[-0.15], slope_sd=0.2, variance=0.01)
_NOISE_GUESS = 0.25
# No order counts as more than this many typical ones.
_LARGEST_ORDER = 30
# Orders that are further from the price than this factor were not placed at an older price.
_LARGEST_REPRICING = 2.5


def basket_factors(record: Record, log_price: Floats, groups: Sequence[Ints]) -> Floats:
    """Per product, the expected value of an order over its price."""
    history, rows, count = record.history, record.history.rows, len(record.products)
    sold = np.flatnonzero((rows.conversions > 0) & rows.trusted)
    price = history.row_prices(record.products, sold)
    sold, price = sold[price > 0], price[price > 0]
    product, arrived = rows.product[sold], history.maturity[rows.day[sold]]
    # Late orders are larger, so a young day's count as less than whole ones.
    orders = rows.conversions[sold] * ratio(value_maturity(arrived), arrived, 1)
    worth: Floats = rows.conversion_value[sold] / price
    if not worth.any():
        return np.ones(count)
    # From here on, worth is counted in typical orders. Conversions without a value count, as orders of nothing.
    valued = worth > 0
    sizes = np.append(worth[valued] / orders[valued], np.ones(int(_GUESS.level_weight)))
    typical, upper_quartile = np.quantile(sizes, [0.5, 0.75])
    worth = orders + _without_largest(np.minimum(worth / typical, _LARGEST_ORDER * orders) - orders, 0.5)
    # An order five standard deviations out may come from a wrong price, so it teaches only its own product.
    usual = np.minimum(worth, orders * max(upper_quartile / typical, 1.1) ** 8)

    noise = _noise(product, usual, orders)
    repriced = _repricing(product[valued], worth[valued], orders[valued], noise, count)
    scale = noise * np.where(rows.price[sold] > 0, 1, repriced[product])
    worth, usual = worth / scale, usual / scale
    due = _at_todays_level(record, rows.day[sold], usual, orders / noise)

    all_due, guess = sums_by(product, due, count), replace(_GUESS, level_weight=_GUESS.level_weight / noise)
    peers = peer_rates(sums_by(product, usual, count), all_due, log_price[None], groups, guess)
    factors = peers.updated(sums_by(product, worth, count), all_due).mean
    # Shrinking large orders loses value that the shop did earn, so all products share it.
    expected = factors * sums_by(product, due * price, count)
    surplus = _without_largest(sums_by(product, worth * price, count) - expected, 0).sum()
    return typical * factors * (1 + surplus / (expected.sum() + guess.level_weight * price.mean()))


def _without_largest(surplus: Floats, least: float) -> Floats:
    """Cut the largest down to the next one, but not below `least`."""
    return np.minimum(surplus, np.partition(np.append(surplus, [least, least]), -2)[-2])


def _at_todays_level(record: Record, day: Ints, worth: Floats, orders: Floats) -> Floats:
    """Orders as so many of today's size."""
    arrived, edges = record.history.maturity[day], period_edges(record.history.days)
    period = np.searchsorted(edges, record.history.days - day) - 1
    got, expected, late = (
        sums_by(period, each, len(edges) - 1) for each in (worth, orders, orders * (1 - arrived))
    )
    return orders * shop_levels(got, expected, ratio(late, expected, 0), edges)[period]


def _repricing(product: Ints, worth: Floats, orders: Floats, noise: float, count: int) -> Floats:
    """Per product, its old price over today's, where its orders are too far from the rest to be mere baskets."""
    all_orders = sums_by(product, orders, count)
    factor = ratio(sums_by(product, worth, count), all_orders, 1)
    squares, chance = np.log(factor) ** 2, ratio(noise, all_orders, np.inf)
    # The median of a squared standard normal is 0.455.
    spread = np.maximum(np.median((squares / 0.455 - chance)[all_orders > 0]), 0.001)
    return np.where(
        (squares > 9 * (spread + chance)) & (squares < np.log(_LARGEST_REPRICING) ** 2), factor, 1
    )


def _noise(product: Ints, worth: Floats, orders: Floats) -> float:
    """The variance of one order's factor around its product's mean, over the mean factor."""
    all_orders = sums_by(product, orders)[product]
    residual = worth - orders * sums_by(product, worth)[product] / all_orders
    variance = (residual**2 / orders).sum() + _GUESS.level_weight * _NOISE_GUESS
    freedom = (1 - orders / all_orders).sum() + _GUESS.level_weight
    return max(float(variance / freedom * orders.sum() / worth.sum()), 0.02)
