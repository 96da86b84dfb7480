"""What the account would earn at other levels of spend, each put to its best use."""

from collections.abc import Sequence

import numpy as np
import pandas as pd

from shopbid.contracts.arrays import Floats
from shopbid.outlook import Point, WhatIf
from shopbid.planning.forecast import COST_ELASTICITY
from shopbid.planning.goals.search import Account
from shopbid.planning.goals.sides import WEEK_DAYS, Side

SHARES = (0.5, 0.65, 0.8, 1, 1.2, 1.5, 2)
# Forecasts are dear, so the curve is drawn through a few, aimed at these shares of today's spend.
_AIMS = (1, 0.45, 2.25, 0.75, 1.35, 0.42, 2.4)
_CLOSE_ENOUGH = 0.15
_LEVELS, _ELASTICITIES = (1e-3, 50), (0.3, 4)
_KNOWN_DAYS, _KNOWN_MARGIN = 182, 1.1


def what_if(sides: Sequence[Side]) -> WhatIf | None:
    account = Account(sides)
    sale_profit = account.joined(lambda side: side.sale_profit)

    def totals(settings: Floats) -> Floats:
        use = account.use(settings)
        return np.array([use.cost.sum(), use.value.sum(), use.conversions @ sale_profit])

    def at_level(level: float) -> Floats:
        return totals(account.joined(lambda side: side.best(level)))

    known = _weekly_spends(sides)
    if not known.any() or not ((today := totals(account.joined(lambda side: side.in_force))) > 0).all():
        return None
    tried = {1.0: at_level(1)}
    for aim in _AIMS:
        if (level := _level_for(aim * today[0], tried, today[0])) is not None:
            tried[level] = at_level(level)
    cost, value, gross = np.log(np.maximum(sorted(map(tuple, tried.values())), 1e-9)).T
    least, most = min(known.min(), today[0]) / _KNOWN_MARGIN, max(known.max(), today[0]) * _KNOWN_MARGIN

    def point(spend: float, revenue: float, earned: float) -> Point:
        return Point(float(spend), float(revenue), float(earned - spend), not least <= spend <= most)

    curve = tuple(
        point(spend, *(np.exp(np.interp(np.log(spend), cost, each)) for each in (value, gross)))
        for spend in np.array(SHARES) * today[0]
        if cost[0] <= np.log(spend) <= cost[-1]
    )
    peak = max([point(*tried[1]), point(*today), *curve], key=lambda each: each.profit)
    return WhatIf(point(*today), peak, curve)


def _level_for(spend: float, tried: dict[float, Floats], today: float) -> float | None:
    """By the secant through the two nearest trials; None if one of them will do."""
    levels, costs = np.log(list(tried)), np.log([max(each[0], 1e-9) for each in tried.values()])
    first, *others = np.argsort(np.abs(gaps := np.log(spend) - costs))
    covers = (
        costs.min() <= np.log(SHARES[0] * today)
        if spend < today
        else costs.max() >= np.log(SHARES[-1] * today)
    )
    if abs(gaps[first]) < _CLOSE_ENOUGH and (covers or SHARES[0] * today < spend < SHARES[-1] * today):
        return None
    slope = (
        (costs[first] - costs[others[0]]) / (levels[first] - levels[others[0]]) if others else COST_ELASTICITY
    )
    level = float(np.clip(np.exp(levels[first] + gaps[first] / np.clip(slope, *_ELASTICITIES)), *_LEVELS))
    return None if level in tried else level


def _weekly_spends(sides: Sequence[Side]) -> Floats:
    """The account's mean day, in each reported week of the last months."""
    by_age = pd.concat([pd.Series(side.spend.daily[::-1][:_KNOWN_DAYS]) for side in sides], axis=1)
    daily = by_age.sum(axis=1, min_count=1).dropna()
    return daily.rolling(min(WEEK_DAYS, len(daily))).mean().dropna().to_numpy()
