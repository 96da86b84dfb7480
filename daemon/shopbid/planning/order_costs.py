"""The order cost as a share of revenue, for whatever counts in revenue and not in orders."""

import numpy as np

from shopbid.contracts.arrays import Floats, ratio
from shopbid.contracts.record import History, Products

# A product's own orders count for half once it has this many.
_GUESS_ORDERS = 5
_LARGEST_BASKET = 30


def order_cost_shares(history: History, products: Products, price: Floats) -> Floats:
    """Each product's cost per order over the revenue of its mean order. `price` has no gaps."""
    if not products.order_cost.any():
        return np.zeros(len(products))
    return products.order_cost / (price * _baskets(history, products, price))


def _baskets(history: History, products: Products, price: Floats) -> Floats:
    """The mean order over the price: the product's own, shrunk toward what is usual at such a price."""
    rows = history.rows
    sold = np.flatnonzero((rows.conversions > 0) & rows.trusted)
    worth = rows.conversion_value[sold] / history.row_prices(products, sold)
    sold, worth = sold[worth >= 0], worth[worth >= 0]
    worth = np.minimum(worth, _LARGEST_BASKET * rows.conversions[sold])
    worth, orders = (
        np.bincount(rows.product[sold], each, len(price)) for each in (worth, rows.conversions[sold])
    )
    if not len(seen := np.flatnonzero(worth)):
        return np.ones(len(price))
    own, weight = np.log(worth[seen] / orders[seen]), orders[seen] / (orders[seen] + _GUESS_ORDERS)
    dearness = np.log(price) - np.average(np.log(price[seen]), weights=weight)
    # From orders that grow as the price does, to orders of one size whatever was clicked.
    slope = np.clip((weight * dearness[seen]) @ own / (weight @ dearness[seen] ** 2 + 1), -1, 0)
    usual = np.exp(slope * dearness)
    usual *= ratio(weight @ (np.exp(own) / usual[seen]) + 1, weight.sum() + 1)
    return (worth + _GUESS_ORDERS * usual) / (orders + _GUESS_ORDERS)
