"""Keep spend within a daily budget, and conversions within a capacity. docs/budgets.md has the reasoning.

Bids maximise (sale profit - mu) * conversions - (1 + lambda) * cost, so each product bids as if a sale earned
(sale profit - mu) / (1 + lambda). Nothing is remembered: the bids in force tell where yesterday's search ended.
"""

from collections.abc import Callable, Sequence
from dataclasses import dataclass, replace
from functools import cached_property

import numpy as np

from shopbid.config.models import Limits
from shopbid.contracts.arrays import Floats, ratio
from shopbid.contracts.draws import stable_uniform
from shopbid.contracts.strategy import Outcome
from shopbid.planning.forecast import CLICK_ELASTICITY, COST_ELASTICITY, ShopForecast
from shopbid.stats.multipliers import TOLERANCE, find_multiplier

_BUDGET, _CAPACITY = "daily_budget", "capacity"
_HIGHEST_LAMBDA = 1e8
_TIE_SALT = 23


@dataclass(frozen=True)
class _Constraint:
    name: str
    used: Callable[[Outcome], Floats]
    allowed: float
    """Per day."""
    elasticity: float
    unit: float
    """The money that a multiplier of 1 stands for in the search. It about halves the bids."""
    highest: float


@dataclass(frozen=True, eq=False)
class _Trial:
    multipliers: dict[str, float]
    bids: Floats
    outcome: Outcome

    def used(self, constraint: _Constraint) -> float:
        return float(constraint.used(self.outcome).sum())

    def fits(self, constraint: _Constraint) -> bool:
        return self.used(constraint) <= constraint.allowed


def constrain(
    targets: Floats, settle: Callable[[Floats], Floats], forecast: ShopForecast, limits: Limits
) -> tuple[Floats, dict[str, float]]:
    """The targets, and the multiplier of `daily_budget` and of `capacity` where each binds.

    `settle` turns targets into the bids that they would end at: rounded, in range, and fixed where not steered.
    """
    search = _Search(targets, settle, forecast)
    constraints = search.constraints(limits)
    exceeded = [constraint for constraint in constraints if not search.free.fits(constraint)]
    if not exceeded:
        return targets, {}
    lowest = search.trial(np.zeros(len(targets)), {})
    for constraint in exceeded:
        if not lowest.fits(constraint):
            # Out of reach. Its multiplier is the one at which next to nothing is left to cut.
            least, most = lowest.used(constraint), search.free.used(constraint)
            nearest = search.solve([replace(constraint, allowed=least + 0.01 * (most - least))], {})
            return lowest.bids, {constraint.name: nearest.multipliers.get(constraint.name, 0.0)}
    found = search.solve(constraints, {})
    return found.bids, dict(sorted(found.multipliers.items(), reverse=True))


class _Search:
    def __init__(self, targets: Floats, settle: Callable[[Floats], Floats], forecast: ShopForecast) -> None:
        self._targets, self._settle, self._forecast = targets, settle, forecast
        self.free = self.trial(targets, {})
        self._starts = dict.fromkeys((_BUDGET, _CAPACITY), self._multiplier_in_force())

    def constraints(self, limits: Limits) -> list[_Constraint]:
        found = []
        if limits.capacity is not None:
            profit, conversions = np.fmax(self._forecast.sale_profit, 0), self.free.outcome.conversions
            usual = float(ratio(conversions @ profit, conversions.sum(), 0)) / 2 or 1.0
            daily = limits.capacity.conversions / limits.capacity.days
            highest = float(profit.max(initial=0)) / usual
            found.append(
                _Constraint(_CAPACITY, lambda o: o.conversions, daily, CLICK_ELASTICITY, usual, highest)
            )
        if limits.daily_budget is not None:
            budget = limits.daily_budget
            found.append(_Constraint(_BUDGET, lambda o: o.cost, budget, COST_ELASTICITY, 1, _HIGHEST_LAMBDA))
        return found

    def trial(self, targets: Floats, multipliers: dict[str, float]) -> _Trial:
        bids = self._settle(targets)
        return _Trial(multipliers, bids, self._forecast.at(bids))

    def solve(self, constraints: Sequence[_Constraint], multipliers: dict[str, float]) -> _Trial:
        """Search for the first constraint's multiplier, solving for the others at each value tried."""
        if not constraints:
            return self._priced(multipliers)
        constraint, *others = constraints
        nearest: dict[bool, _Trial] = {}

        def usage(multiplier: float) -> float:
            own = {constraint.name: multiplier * constraint.unit} if multiplier else {}
            trial = self.solve(others, multipliers | own)
            nearest[trial.fits(constraint)] = trial
            return trial.used(constraint)

        self._starts[constraint.name] = find_multiplier(
            usage,
            constraint.allowed,
            elasticity=constraint.elasticity,
            highest=constraint.highest,
            start=self._starts[constraint.name],
        )
        if len(nearest) == 1:
            return next(iter(nearest.values()))
        return self._filled(nearest[True], nearest[False], constraints)

    def _priced(self, multipliers: dict[str, float]) -> _Trial:
        if not multipliers:
            return self.free
        dearer = (1 + multipliers.get(_BUDGET, 0)) ** self._budget_weights
        profit = (self._forecast.sale_profit - multipliers.get(_CAPACITY, 0)) / dearer
        return self.trial(self._targets * self._forecast.bid_share(profit), multipliers)

    @cached_property
    def _budget_weights(self) -> Floats | float:
        """Without a forecast, a budget cuts deepest where the bid takes most of what a click earns."""
        forecast, cost = self._forecast, self.free.outcome.cost
        if forecast.of_strategy is not None:
            return 1.0
        returns = ratio(
            forecast.sale_profit * forecast.plain_rate * forecast.record.uplift, self.free.bids, 0
        )
        return np.clip(ratio(ratio(cost @ returns, cost.sum(), 0), returns, 1), 0.5, 2)

    def _multiplier_in_force(self) -> float:
        """Yesterday's level: the bids in force as a share of the targets, weighted by traffic."""
        in_force = self._forecast.record.bids
        clicks = self.free.outcome.clicks * np.isfinite(in_force + self.free.bids)
        return float(ratio(np.nansum(clicks * self.free.bids), np.nansum(clicks * in_force), 1)) - 1

    def _filled(self, fitting: _Trial, over: _Trial, constraints: Sequence[_Constraint]) -> _Trial:
        """Where many bids round the other way at once, let as many take the higher one as there is room for."""
        if fitting.used(constraints[0]) >= constraints[0].allowed * (1 - TOLERANCE):
            return fitting
        tied = np.flatnonzero(np.abs(over.bids - fitting.bids) > 0)
        tied = tied[np.argsort(stable_uniform(self._forecast.record.products.identity[tied], _TIE_SALT))]
        has_room = np.ones(len(tied), dtype=bool)
        for constraint in constraints:
            extra = (constraint.used(over.outcome) - constraint.used(fitting.outcome))[tied]
            has_room &= np.cumsum(extra) <= constraint.allowed - fitting.used(constraint)
        taken, bids = tied[np.logical_and.accumulate(has_room)], fitting.bids.copy()
        bids[taken] = over.bids[taken]
        return self.trial(bids, fitting.multipliers)
