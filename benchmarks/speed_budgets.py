"""What a budget and a capacity add to a plan."""

import time
from functools import partial

import numpy as np

from benchmarks._tools import best_seconds, markdown_table
from shopbid.config.models import Capacity, Limits, PluginChoice
from shopbid.planning.limits.multiplier_search import constrain
from shopbid.plugins import build_strategy
from shopbid_simulation.engine import simulate
from shopbid_simulation.markets.named import named_market

SIZES = (100_000, 1_000_000)
HISTORY_DAYS = 14


def timings(products, strategy):
    shop, days = named_market("standard", products=products, history_days=HISTORY_DAYS).shop(0), []
    simulate(shop, build_strategy(PluginChoice(name=strategy)), 1, on_day=days.append)
    targets, forecast = days[0].plan.target, days[0].plan.forecast
    search = partial(constrain, targets, shop.on_unit, forecast)

    def used(limits):
        return np.sum(forecast.at(search(limits)[0])[1:], axis=1)

    cost, conversions = used(Limits())
    budget, capacity = Limits(daily_budget=cost / 2), Limits(capacity=Capacity(conversions=conversions / 2))
    # Both bind only between the two solutions that each limit has by itself.
    same_conversions = Limits(capacity=Capacity(conversions=used(budget)[1]))
    between = used(budget)[1] * (cost / 2 / used(same_conversions)[0]) ** 0.25
    both = Limits(daily_budget=cost / 2, capacity=Capacity(conversions=between))
    assert len(search(both)[1]) == 2
    return [
        best_seconds(partial(search, limits), 1, time.process_time) for limits in (budget, capacity, both)
    ]


def section() -> str:
    rows = []
    for strategy in ("pooled", "thesis"):
        small, large = (np.array(timings(products, strategy)) for products in SIZES)
        rows.append(
            [f"`{strategy}`", *(f"{seconds:.2f} s" for seconds in large), f"{large.sum() / small.sum():.1f}"]
        )
    headers = ["Strategy", "Budget binds", "Capacity binds", "Both bind", f"Ratio to {SIZES[0]:,} products"]
    return f"""## Speed of budgets and capacity

CPU time of the search for the multipliers in a mock shop of {SIZES[1]:,} products, on the first day of a limit.

{markdown_table(headers, rows)}"""
