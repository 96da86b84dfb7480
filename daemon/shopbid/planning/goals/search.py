"""The search for the goals' multipliers. docs/budgets.md has the reasoning.

With a multiplier on each goal, every unit bids as if a sale earned less and money were dearer. The budgets only lower
settings, so they are met one after another, each under the settings that the last one left. A capacity and a ROAS
floor also change which units matter most, so the budgets are met anew at each value that they try.
"""

from collections.abc import Callable, Mapping, Sequence
from dataclasses import dataclass, field, replace
from functools import cached_property

import numpy as np
import pandas as pd

from shopbid.contracts.arrays import Bools, Floats, Ints, ratio
from shopbid.contracts.draws import stable_uniform
from shopbid.planning.goals.sides import Side, Use
from shopbid.stats.multipliers import TOLERANCE, find_multipliers

CAPACITY, MIN_ROAS = "capacity", "min_roas"
_TIE_SALT = 23
# Between levels that are this close, as a log ratio, it hardly matters which unit takes which.
_NARROWEST = 0.02


@dataclass(frozen=True, eq=False)
class Constraint:
    """Each group's `used` must stay within its `allowed`, plus what it has `earned`."""

    name: str
    used: Callable[[Use], Floats]
    allowed: Floats
    elasticity: float
    highest: float
    group: Ints | None = None
    """Each unit's; None for one group of all."""
    earned: Callable[[Use], Floats] | None = None
    unit: float = 1.0
    """What a multiplier of 1 stands for in the search. It about halves the bids."""

    def total(self, values: Floats) -> Floats:
        if self.group is None:
            return values.sum(keepdims=True)
        return np.bincount(self.group, values, len(self.allowed)).astype(float, copy=False)

    def each(self, per_group: np.ndarray) -> np.ndarray:
        """For each unit, or in a shape that broadcasts to them."""
        return per_group if self.group is None else per_group[self.group]

    def load(self, use: Use) -> Floats:
        """At most 1 where it is met."""
        used, room = (
            self.total(self.used(use)),
            self.allowed + (self.total(self.earned(use)) if self.earned else 0),
        )
        return ratio(used, room, 1e9 * used)

    def net(self, use: Use) -> Floats:
        return self.used(use) - self.earned(use) if self.earned else self.used(use)


@dataclass(frozen=True, eq=False)
class Trial:
    use: Use
    multipliers: Mapping[str, Floats] = field(default_factory=dict)
    """Per group of each constraint: what one more unit of it would earn."""


class Account:
    """The units of all sides, one side after another."""

    def __init__(self, sides: Sequence[Side]) -> None:
        self.sides = sides
        self._ends = np.cumsum([len(side.wanted) for side in sides])[:-1]

    def joined(self, part: Callable[[Side], np.ndarray]) -> np.ndarray:
        return _joined([part(side) for side in self.sides])

    def split(self, values: np.ndarray) -> list[np.ndarray]:
        return np.split(values, self._ends)

    def use(self, settings: Floats) -> Use:
        uses = [side.use(part) for side, part in zip(self.sides, self.split(settings), strict=True)]
        return Use._make(map(_joined, zip(*uses, strict=True)))

    def month_cost(self, use: Use) -> Floats:
        parts = zip(self.sides, *map(self.split, use), strict=True)
        return _joined([side.month_cost(Use(*part)) for side, *part in parts])

    def lowered(self, worth: Floats, dearer: Floats) -> Floats:
        parts = zip(
            self.sides, self.split(worth), self.split(np.broadcast_to(dearer, worth.shape)), strict=True
        )
        return _joined([side.lowered(*part) for side, *part in parts])

    @cached_property
    def wanted(self) -> Use:
        return self.use(self.joined(lambda side: side.wanted))

    @cached_property
    def lowest(self) -> Use:
        return self.use(self.lowered(np.zeros(len(self.sale_profit)), np.ones(1)))

    @cached_property
    def sale_profit(self) -> Floats:
        """With boosts."""
        return self.joined(lambda side: side.sale_profit * side.boost)

    @cached_property
    def sale_value(self) -> Floats:
        return self.joined(lambda side: side.sale_value)


class Search:
    def __init__(self, account: Account, budgets: Sequence[Constraint]) -> None:
        self._account, self._budgets = account, budgets
        self._starts: dict[str, Floats] = {}

    def solve(
        self, outer: Sequence[Constraint], multipliers: Mapping[str, Floats], min_roas: float | None
    ) -> Trial:
        """Meet these constraints and the budgets, at the multipliers given for any others."""
        if outer:
            first, *others = outer
            return self._met(
                first,
                lambda own: self.solve(others, {**multipliers, first.name: own}, min_roas),
                [*outer, *self._budgets],
            )
        account = self._account
        worth, dearer = account.sale_profit - multipliers.get(CAPACITY, 0), np.ones(1)
        if min_roas and (on_roas := multipliers.get(MIN_ROAS, np.zeros(1))).any():
            worth, dearer = worth + on_roas * account.sale_value / min_roas, dearer + on_roas
        free = not any(each.any() for each in multipliers.values())
        trial = Trial(account.wanted if free else account.use(account.lowered(worth, dearer)), multipliers)
        for budget in self._budgets:
            trial = self._within(budget, trial, worth, dearer)
        return trial

    def _within(self, budget: Constraint, before: Trial, worth: Floats, dearer: Floats) -> Trial:
        def attempt(own: Floats) -> Trial:
            if not own.any():
                return before
            settings = self._account.lowered(worth, dearer + budget.each(own))
            return replace(before, use=self._account.use(np.minimum(settings, before.use.setting)))

        return self._met(budget, attempt, [budget])

    def _met(
        self, constraint: Constraint, attempt: Callable[[Floats], Trial], kept: Sequence[Constraint]
    ) -> Trial:
        nearest: dict[bool, Trial] = {}

        def load(multipliers: Floats) -> Floats:
            trial = attempt(multipliers * constraint.unit)
            loads = constraint.load(trial.use)
            for fits in (True, False):
                nearest[fits] = _mixed(constraint, (loads <= 1) == fits, trial, nearest.get(fits, trial))
            return loads

        found = self._starts[constraint.name] = find_multipliers(
            load,
            np.ones(len(constraint.allowed)),
            elasticity=constraint.elasticity,
            highest=constraint.highest,
            start=self._starts.get(constraint.name, 0.0),
            narrowest=_NARROWEST,
        )
        trial = _mixed(constraint, constraint.load(nearest[True].use) > 1, nearest[False], nearest[True])
        unused = (found > 0) & (constraint.load(trial.use) < 1 - TOLERANCE)
        use = (
            _filled(trial.use, nearest[False].use, constraint.each(unused), kept)
            if unused.any()
            else trial.use
        )
        return Trial(use, {**trial.multipliers, constraint.name: found * constraint.unit})


def _mixed(constraint: Constraint, groups: Bools, chosen: Trial, other: Trial) -> Trial:
    if groups.all() or not groups.any():
        return chosen if groups.all() else other
    return replace(chosen, use=_where(constraint.each(groups), chosen.use, other.use))


def _where(units: Bools, chosen: Use, other: Use) -> Use:
    return Use._make(np.where(units, *both) for both in zip(chosen, other, strict=True))


def _filled(fitting: Use, over: Use, units: Bools, kept: Sequence[Constraint]) -> Use:
    """Where many bids round the other way at once, let as many take the higher one as there is room for."""
    tied = np.flatnonzero(units & (np.abs(over.setting - fitting.setting) > 0))
    tied = tied[np.argsort(stable_uniform(tied, _TIE_SALT))]
    taken = np.zeros(len(fitting.setting), dtype=bool)
    taken[tied] = True
    for constraint in kept:
        before = constraint.net(fitting)
        group = np.broadcast_to(constraint.each(np.arange(len(constraint.allowed))), taken.shape)[tied]
        extra = pd.Series(np.maximum(constraint.net(over) - before, 0)[tied]).groupby(group).cumsum()
        taken[tied] &= extra.to_numpy() <= (constraint.allowed - constraint.total(before))[group]
    return _where(taken, over, fitting)


def _joined(parts: Sequence[np.ndarray]) -> np.ndarray:
    return parts[0] if len(parts) == 1 else np.concatenate(parts)
