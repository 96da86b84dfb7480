"""Meet all goals at once, across the account's bids and targets."""

from collections.abc import Iterator, Mapping, Sequence
from dataclasses import dataclass, field, replace

import numpy as np

from shopbid.config.models import Limits
from shopbid.contracts.arrays import Bools, Floats, ratio
from shopbid.outlook import Goal, GoalState
from shopbid.planning.goals.constraints import (
    CAMPAIGN,
    DAILY,
    MONTHLY,
    Ceiling,
    ceilings,
    named_budgets,
    roas_floor,
)
from shopbid.planning.goals.search import CAPACITY, MIN_ROAS, Account, Constraint, Search, Trial
from shopbid.planning.goals.sides import Side, Use
from shopbid.planning.goals.wording import nameless, told, under_hold, unknown

# Out of reach, a search ends where only this share of what can be cut is left.
_NEARLY_ALL = 0.01
_ROAS_ROUNDS = 2
_STILL_BINDING = 0.97


@dataclass(frozen=True, eq=False)
class Met:
    settings: Sequence[Floats] = ()
    """Per side; none where no goal binds."""
    limited_by: Sequence[Mapping[str, Bools]] = ()
    """Per side: the units that each goal, or each set of goals, bears on."""
    goals: tuple[Goal, ...] = ()
    multipliers: Mapping[str, float] = field(default_factory=dict)
    """Of the account's binding goals."""


def meet_goals_blindly(side: Side, limits: Limits, *, other_is_steered: bool) -> Met:
    """For one side, while the other cannot be read."""
    shared = (MONTHLY, MIN_ROAS, *((DAILY, CAPACITY) if other_is_steered else ()))
    if blind := [name for name in shared if getattr(limits, name)]:
        wanted = (getattr(limits, name) for name in blind)
        goals = tuple(
            unknown(name, getattr(each, "conversions", each))
            for name, each in zip(blind, wanted, strict=True)
        )
        return Met([side.in_force], [{"_and_".join(blind): np.isfinite(side.in_force)}], goals)
    elsewhere = _unknown_campaigns([side], limits)
    own = {name: budget for name, budget in limits.campaign_budgets.items() if name not in elsewhere}
    return meet_goals([side], limits.model_copy(update={CAMPAIGN: own}))


def meet_goals(sides: Sequence[Side], limits: Limits) -> Met:
    account = Account(sides)
    stated = list(ceilings(account, limits))
    if not stated and not limits.min_roas:
        return Met()
    pairs = [_reachable(account, each.constraint) for each in stated]
    reachable = [constraint for constraint, _ in pairs]
    trial = _solved(account, reachable, limits.min_roas)
    use = trial.use
    if any(groups.any() for _, groups in pairs):
        floored = np.zeros(len(use.setting), dtype=bool)
        for constraint, groups in pairs:
            floored |= constraint.each(groups)
        use = account.use(np.where(floored, account.lowest.setting, use.setting))

    # A budget that was met first may have been left slack by a tighter one.
    multipliers = dict(trial.multipliers)
    for constraint in reachable:
        multipliers[constraint.name] = multipliers[constraint.name] * (
            (constraint.load(trial.use) > _STILL_BINDING) | _is_last(constraint.name, trial, reachable)
        )
    goals = [goal for each in stated for goal in _goals(each, use, multipliers[each.constraint.name])]
    goals += [nameless(name, limits.campaign_budgets[name]) for name in _unknown_campaigns(sides, limits)]
    if limits.min_roas:
        goals.append(_roas_goal(limits.min_roas, account, use, multipliers, goals))
    if any(side.held for side in sides):
        goals = list(map(under_hold, goals))
    of_account = {
        name: float(multipliers[name][0])
        for name in (MONTHLY, DAILY, MIN_ROAS, CAPACITY)
        if name in multipliers and multipliers[name][0] > 0
    }
    if not any(each.any() for each in multipliers.values()):
        return Met(goals=tuple(goals))
    labels = _labels(stated, multipliers, "_and_".join(of_account), len(use.setting))
    limited_by = [
        dict(zip(labels, parts, strict=True))
        for parts in zip(*map(account.split, labels.values()), strict=True)
    ]
    return Met(account.split(use.setting), limited_by, tuple(goals), of_account)


def _unknown_campaigns(sides: Sequence[Side], limits: Limits) -> list[str]:
    found = [named_budgets(side.campaigns, limits) for side in sides]
    return [name for name in limits.campaign_budgets if not any(len(rows[name]) for rows in found)]


def _is_last(name: str, trial: Trial, constraints: Sequence[Constraint]) -> bool:
    names = [each.name for each in constraints]
    return name == CAPACITY or not any(
        trial.multipliers[later].any() for later in names[names.index(name) + 1 :]
    )


def _reachable(account: Account, constraint: Constraint) -> tuple[Constraint, Bools]:
    """With the nearest allowance that can be met, and the groups that need one."""
    most = constraint.total(constraint.used(account.wanted))
    if not (over := most > constraint.allowed).any():
        return constraint, over
    least = constraint.total(constraint.used(account.lowest))
    beyond = over & (least > constraint.allowed)
    allowed = np.where(beyond, least + _NEARLY_ALL * (most - least), constraint.allowed)
    return replace(constraint, allowed=allowed), beyond


def _solved(account: Account, constraints: Sequence[Constraint], min_roas: float | None) -> Trial:
    """A ROAS floor that cannot be met is lowered to the highest that can (Dinkelbach's method)."""
    capacity = [each for each in constraints if each.name == CAPACITY]
    search = Search(account, [each for each in constraints if each.name != CAPACITY])
    if not min_roas:
        return search.solve(capacity, {}, None)
    floor = roas_floor(min_roas)
    if (
        floor.load(account.wanted)[0] <= 1
        and floor.load((free := search.solve(capacity, {}, None)).use)[0] <= 1
    ):
        return free

    def highest_roas(aim: float) -> float:
        """With every bid where one more click would bring just this."""
        return _roas(search.solve(capacity, {MIN_ROAS: np.array([floor.highest])}, aim).use)

    if (nearest := highest_roas(min_roas)) < min_roas:
        for _ in range(_ROAS_ROUNDS):
            nearest = highest_roas(max(nearest, _roas(account.wanted)))
        min_roas = nearest * (1 - _NEARLY_ALL)
    return search.solve([roas_floor(min_roas), *capacity] if min_roas else capacity, {}, min_roas)


def _roas(use: Use) -> float:
    return float(ratio(use.value.sum(), use.cost.sum(), np.inf))


def _goals(ceiling: Ceiling, use: Use, multipliers: Floats) -> Iterator[Goal]:
    constraint = ceiling.constraint
    expected = ceiling.before + ceiling.scale * constraint.total(constraint.used(use))
    for row in np.flatnonzero(np.isfinite(ceiling.wanted)):
        wanted, name = float(ceiling.wanted[row]), ceiling.names[row]
        state = GoalState.BINDS if multipliers[row] > 0 else GoalState.SLACK
        if expected[row] > wanted * (1 + 1e-6):
            state = GoalState.OUT_OF_REACH
        if name == constraint.name or state != GoalState.SLACK:
            goal = Goal(name, state, wanted, float(expected[row]), "", ceiling.campaigns[row])
            yield told(goal, unreported_days=ceiling.unreported_days)


def _roas_goal(
    wanted: float, account: Account, use: Use, multipliers: Mapping[str, Floats], others: Sequence[Goal]
) -> Goal:
    state = GoalState.BINDS if multipliers.get(MIN_ROAS, np.zeros(1)).any() else GoalState.SLACK
    expected, conflicts = _roas(use), []
    if expected < wanted * (1 - 1e-6):
        state = GoalState.OUT_OF_REACH
        if (
            binding := [each.name for each in others if each.state != GoalState.SLACK and each.expected]
        ) and (_roas(_solved(account, (), wanted).use) >= wanted):
            conflicts = list(dict.fromkeys(binding))
    return told(
        Goal(MIN_ROAS, state, wanted, expected if np.isfinite(expected) else 0, ""), conflicts=conflicts
    )


def _labels(
    stated: Sequence[Ceiling], multipliers: Mapping[str, Floats], of_account: str, units: int
) -> dict[str, Bools]:
    """A campaign's own budget is named before the account's goals."""
    labels, rest = {}, np.ones(units, dtype=bool)
    for ceiling in (each for each in stated if each.constraint.name == CAMPAIGN):
        for name in sorted(set(ceiling.names)):
            labels[name] = ceiling.constraint.each(
                (multipliers[CAMPAIGN] > 0) & (np.array(ceiling.names) == name)
            )
            rest &= ~labels[name]
    return labels | ({of_account: rest} if of_account else {})
