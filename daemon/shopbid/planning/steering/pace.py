"""What the automated campaigns spend at today's targets, and how fast and how far that follows a change."""

from dataclasses import dataclass
from itertools import product

import numpy as np

from shopbid.contracts.arrays import Floats, Ints, followed, ratio

RECENT_DAYS = 28
_LEVEL_HALF_LIFE_DAYS, _FIT_HALF_LIFE_DAYS = 3, 10
# Of log cost: how it scatters by day, and grows in a day. Growth is taken to fade within some days.
_DAY_SD, _GROWTH_SD, _GROWTH_DAYS = 0.12, 0.012, 7
# How long the platform takes to follow a target, and how far the steerer's slope is off. A spread is of logs.
_SETTLING_DAYS, _SETTLING_SPREAD, _POWER_SPREAD = 3.5, 0.6, 0.2
_GRID = np.array(list(product((-1, 0, 1, 2), (-2, -1, 0, 1, 2))))


@dataclass(frozen=True, eq=False)
class Pace:
    """Arrays are per campaign. Targets are logs, counted from today's."""

    cost: Floats
    """Of an ordinary day, once the platform has arrived at today's targets."""
    power: Floats
    arrived: Floats
    """The target that the platform has got to."""
    settling_days: float
    daily_growth: float

    def ahead(self, targets: Floats) -> Floats:
        """The cost of the days from today on, by campaigns, on which these targets are set."""
        growth = self.daily_growth * _GROWTH_DAYS * -np.expm1(-np.arange(len(targets)) / _GROWTH_DAYS)
        reached = _followed(self.arrived, targets, self.settling_days)[:-1]
        return self.cost * np.exp(growth[:, None] - self.power * reached)


def fit_pace(
    cost: Floats, weight: Floats, targets: Floats, power: Floats, pooled: Floats, held: Floats
) -> Pace:
    """From the last days by campaigns, with the cost of weekdays and promotions taken out.

    Items move between the tiers, but what they would cost at one target stays. `pooled` is the log of each tier's
    target over that one, and NaN for another campaign. `held` is what the steerer expects each tier to cost.
    """
    age, tier = np.arange(len(cost), 0, -1), ~np.isnan(pooled)
    first = targets[0] if len(targets) else 0 * power

    def at_todays_targets(point: Floats) -> tuple[Floats, Floats, Floats, float]:
        powers = power * np.exp(_POWER_SPREAD * point[1])
        days = _SETTLING_DAYS * float(np.exp(_SETTLING_SPREAD * point[0]))
        reached = _followed(first, targets, days)
        return cost * np.exp(powers * reached[:-1]), powers, reached[-1], days

    def regression(point: Floats) -> tuple[float, float]:
        costs, powers, *_ = at_todays_targets(point)
        return _growth(
            costs @ np.exp(powers * np.nan_to_num(pooled)), age, weight * 0.5 ** (age / _FIT_HALF_LIFE_DAYS)
        )

    misfit = np.array([regression(point)[1] + point @ point for point in _GRID])
    point = np.average(_GRID, axis=0, weights=np.exp((misfit.min() - misfit) / 2))
    (costs, powers, arrived, days), (growth, _) = at_todays_targets(point), regression(point)
    weight = weight * 0.5 ** (age / _LEVEL_HALF_LIFE_DAYS)
    level = ratio(weight @ costs, weight @ np.exp(-growth * age), 0)
    at_one_target = np.exp(powers * np.nan_to_num(pooled)) * tier
    level = np.where(tier, held * ratio(level @ at_one_target, held @ at_one_target, 1), level)
    return Pace(level, powers, arrived, days, growth)


def _followed(first: Floats, targets: Floats, days: float) -> Floats:
    """On each of these days and the next."""
    return followed(np.vstack([first, targets]), days)


def _growth(cost: Floats, age: Ints, weight: Floats) -> tuple[float, float]:
    """Of log cost in a day, by a regression that is shrunk toward none; and its misfit, as a chi-square."""
    if not (weight := weight * (cost > 0)).any():
        return 0.0, 0.0
    log_cost, ridge = np.log(np.maximum(cost, 1e-9)), (_DAY_SD / _GROWTH_SD) ** 2
    day, log_cost = np.average(age, weights=weight) - age, log_cost - np.average(log_cost, weights=weight)
    growth = weight @ (day * log_cost) / (weight @ day**2 + ridge)
    return float(growth), float(weight @ (log_cost - growth * day) ** 2 + ridge * growth**2) / _DAY_SD**2
