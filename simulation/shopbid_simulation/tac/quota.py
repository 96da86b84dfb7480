"""How much to sell today, given that each sale lowers the conversion rate for five days.

The report's constraint is hard and spans the window. Capacity is in fact soft, and only today can be chosen, so
a beam search over the coming days finds today's quota.
"""

from typing import Any, NamedTuple

import numpy as np

from shopbid.contracts.arrays import Floats
from shopbid_simulation.tac.rules import CAPACITY_DISCOUNT, WINDOW_DAYS, capacity_discount

_DECAY = -np.log(CAPACITY_DISCOUNT)
_HORIZON_DAYS = 14
_BEAM_WIDTH = 8
# What a sale costs later days, per day that it stays in the window. It only ranks unfinished plans.
_HARM_PER_DAY = 1.6


class Frontier(NamedTuple):
    """A day's options, from selling little to selling much."""

    orders: Floats
    """The sales that there would be without the capacity discount."""
    revenue_per_sale: Floats
    cost: Floats


def discounted_sales(orders: Any, earlier_sales: Any, capacity: int) -> Floats:
    """The sales that remain when each one past the capacity lowers the chance of the next."""
    within = np.minimum(orders, np.maximum(capacity - earlier_sales, 0))
    return within + np.log1p(_DECAY * (orders - within) * capacity_discount(earlier_sales, capacity)) / _DECAY


def plan_quota(options: Frontier, sales: list[float], capacity: int, days_left: int) -> float:
    """Today's orders in the most profitable plan found, if the `days_left` all offer what today does."""
    count = len(options.orders)
    first = np.arange(count)[:, None]
    # Each of today's options keeps a beam of its own, so that none is dropped on a guess.
    windows = np.broadcast_to(sales[1 - WINDOW_DAYS :], (count, 1, WINDOW_DAYS - 1))
    profit = np.zeros((count, 1))
    for ahead in range(min(days_left, _HORIZON_DAYS)):
        orders, revenue_per_sale, cost = options if ahead else np.array(options)[..., None, None]
        sold = discounted_sales(orders, windows.sum(axis=-1, keepdims=True), capacity)
        profits = profit[..., None] + sold * revenue_per_sale - cost
        harm = _HARM_PER_DAY * np.minimum(np.arange(1, WINDOW_DAYS), days_left - ahead - 1)
        promise = (profits - (windows[..., 1:] @ harm[:-1])[..., None] - sold * harm[-1]).reshape(count, -1)
        plan, option = np.divmod(np.argsort(-promise)[:, :_BEAM_WIDTH], sold.shape[-1])
        windows = np.dstack([windows[first, plan, 1:], sold[first, plan, option]])
        profit = profits[first, plan, option]
    return float(options.orders[promise.max(axis=1).argmax()])
