"""The limits on a target ROAS. Each takes the targets so far and returns its own."""

from collections.abc import Callable, Mapping
from dataclasses import dataclass, field
from datetime import date

import numpy as np

from shopbid.config.models import Limits
from shopbid.contracts.arrays import Bools, Floats, Ints, Texts, ratio
from shopbid.contracts.money import MICROS
from shopbid.contracts.steering import Campaigns, Targets
from shopbid.levers import stepped
from shopbid.planning.goals.month import days_left
from shopbid.planning.goals.sides import BUDGET_USE
from shopbid.planning.steering.inputs import SteeringInputs

_UNIT_MICROS = 10_000
_PLATFORM_RANGE = (0.01, 1000)
_SMALLEST_STEP = 0.03
_BUDGET_DAYS, _BUDGET_RAISE = 4, 0.1
# On a month's last days a change would do little for that month, and harm the next.
_STEPLESS_DAYS, _UNTRIMMED_DAYS = 3, 2
_LARGEST_STEP = 4


@dataclass(frozen=True, eq=False)
class Bounds:
    today: date
    limits: Limits
    campaigns: Campaigns
    proposed: Targets
    free: Bools
    """The campaigns whose target nothing keeps as it is."""
    inflated: Bools
    """Those whose tag may count too much, which makes the platform overbid."""
    learning: Bools
    days_since_step: Ints
    weekly_cost: Floats
    """The last weeks by campaigns, per day; the newest first."""
    goal_targets: Floats | None = None
    goals: Mapping[str, Bools] = field(default_factory=dict)
    """The campaigns that each binding goal bears on."""
    pacing: bool = False
    """Whether a monthly budget binds."""
    trimmed_lately: bool = False

    @property
    def aim(self) -> Floats:
        if self.goal_targets is None:
            return self.proposed.wanted
        return np.where(
            self.goal_targets > resting_targets(self) + 1e-9, self.goal_targets, self.proposed.wanted
        )

    @property
    def trimming(self) -> bool:
        """A month cannot be paced by the week, so these days' targets wait neither for that nor for learning."""
        return bool(self.limits.max_target_trim and (self.pacing or self.trimmed_lately))

    @property
    def trims(self) -> tuple[float, float]:
        """The largest cut and raise on such a day. Only a raise, which saves money, may be a whole step."""
        left, step = len(days_left(self.today)), self.limits.max_target_step or _LARGEST_STEP
        trim = min(self.limits.max_target_trim or 0, step) * (left > _UNTRIMMED_DAYS)
        return trim, step if left > _STEPLESS_DAYS else trim

    def cost_at(self, targets: Floats) -> Floats:
        power = 1 / (1 - self.proposed.elasticity)
        return np.nan_to_num(self.proposed.cost * (self.campaigns.target / targets) ** power)


def _budget(bounds: Bounds, targets: Floats) -> Floats:
    """A budget that binds buys the same clicks at any higher target, only cheaper."""
    campaigns, proposed = bounds.campaigns, bounds.proposed
    limited = campaigns.limited[-_BUDGET_DAYS:].sum(axis=0) >= _BUDGET_DAYS / 2
    used = np.maximum(proposed.cost, bounds.weekly_cost[0]) / (BUDGET_USE * campaigns.budget)
    filling = campaigns.target * np.minimum(used, 1) ** (1 - proposed.elasticity)
    lately = campaigns.limited[-2 * bounds.limits.target_days :].any(axis=0) & ~(campaigns.budget > 0)
    floor = np.select([limited, lately], [campaigns.target * (1 + _BUDGET_RAISE), campaigns.target], filling)
    return np.fmax(targets, floor, dtype=float)


def _break_even(bounds: Bounds, targets: Floats) -> Floats:
    factor = bounds.limits.min_target_factor
    return np.fmax(targets, np.ceil(factor * bounds.proposed.break_even * 100) / 100) if factor else targets


def _step(bounds: Bounds, targets: Floats) -> Floats:
    if (max_step := bounds.limits.max_target_step) is None:
        return targets
    return stepped(targets * MICROS, bounds.campaigns.target * MICROS, max_step, _UNIT_MICROS, False) / MICROS


def _spacing(bounds: Bounds, targets: Floats) -> Floats:
    start, waiting = bounds.campaigns.target, bounds.days_since_step < bounds.limits.target_days
    if not bounds.trimming:
        return np.where(waiting, start, targets)
    cut, rise = bounds.trims
    # Once the budget has room again, trims only give back what they took.
    highest = np.minimum(np.fmax(start, bounds.aim), start * (1 + rise * bounds.pacing))
    whole_step = ~(waiting | bounds.learning) & (len(days_left(bounds.today)) > _STEPLESS_DAYS)
    trimmed = np.where(bounds.days_since_step > 0, np.clip(targets, start * (1 - cut), highest), start)
    return np.where(whole_step, targets, trimmed)


def _learning(bounds: Bounds, targets: Floats) -> Floats:
    return np.where(bounds.learning & (not bounds.trimming), bounds.campaigns.target, targets)


def _spend_rise(bounds: Bounds, targets: Floats) -> Floats:
    """Spend may also grow to what today's sales would pay for, were the extra clicks to sell nothing."""
    if (max_rise := bounds.limits.max_spend_rise) is None:
        return targets
    start, steered = bounds.campaigns.target, bounds.campaigns.steered
    now = bounds.cost_at(start)[steered]
    earned = now @ np.nan_to_num(ratio(start, bounds.proposed.break_even)[steered])
    ceiling = max((1 + max_rise) * max(now.sum(), bounds.weekly_cost[:, steered].sum(axis=1).max()), earned)
    for share in np.linspace(1, 0, 21):
        scaled = np.fmax(targets, start + share * (targets - start))
        if bounds.cost_at(scaled)[steered].sum() <= ceiling:
            break
    return scaled


LIMITS: dict[str, Callable[[Bounds, Floats], Floats]] = {
    "campaign_budget": _budget,
    "min_target_factor": _break_even,
    "max_target_step": _step,
    "target_days": _spacing,
    "learning": _learning,
    "max_spend_rise": _spend_rise,
}


def days_since_steps(inputs: SteeringInputs) -> Ints:
    """Since each target last changed before today's plans, by whoever's hand, and since the change before that."""
    targets = inputs.daily("target_roas", lasting=True)
    targets[-1] = inputs.start_target
    targets, days = targets[::-1], []
    earlier, level = np.ones(targets.shape, dtype=bool), targets[0]
    for _ in range(2):
        differs = earlier & (np.abs(np.log(targets / level)) > 0.005)
        days.append(np.where(differs.any(axis=0), differs.argmax(axis=0) - 1, np.iinfo(np.int32).max))
        earlier, level = (
            np.logical_or.accumulate(differs),
            targets[differs.argmax(axis=0), np.arange(len(level))],
        )
    return np.array(days)


def reach_by_day(bounds: Bounds) -> tuple[Floats, Floats]:
    """For the month's other days: how far down and up each target can have been paced, as log ratios."""
    limits, day = bounds.limits, np.array(days_left(bounds.today))[:, None]
    if limits.max_target_trim:
        cut, rise = np.log1p(bounds.trims)
        return (day + 1) * cut, (day + 1) * rise
    wait = np.maximum(limits.target_days - bounds.days_since_step, bounds.learning)
    steps = np.maximum((day - wait) // limits.target_days + 1, 0)
    return (reach := steps * np.log1p(limits.max_target_step or _LARGEST_STEP)), reach


def resting_targets(bounds: Bounds) -> Floats:
    """Where the targets head without goals."""
    return _worth_a_step(bounds, bounds.proposed.wanted)


def _worth_a_step(bounds: Bounds, targets: Floats) -> Floats:
    """A step restarts the wait for the next, so it must be worth making."""
    start = bounds.campaigns.target
    return np.where(bounds.free & (np.abs(np.log(targets / start)) >= _SMALLEST_STEP), targets, start)


def limited_targets(bounds: Bounds) -> tuple[Floats, Texts]:
    """The next targets, and the last limit that moved each."""
    start, targets = bounds.campaigns.target, _worth_a_step(bounds, bounds.aim)
    limited_by = np.full(len(start), "", dtype=object)
    for goal, campaigns in bounds.goals.items():
        limited_by[campaigns & (bounds.aim > bounds.proposed.wanted)] = goal
    for name, limit in LIMITS.items():
        bounded = np.where(bounds.free, limit(bounds, targets), start)
        limited_by[np.abs(bounded - targets) > 0.006] = name
        targets = bounded
    if bounds.inflated.any():
        # Whether or not the rise is real, the merchant's own target earns what leaving it alone would.
        retreat = _step(bounds, np.fmax(start, bounds.campaigns.targets[0]))
        targets = np.where(bounds.inflated, retreat, targets)
        limited_by[bounds.inflated & (retreat > start + 0.005)] = "tracking_break"
    rounded = np.clip(targets, *_PLATFORM_RANGE).round(2)
    slight_cut = (targets < start) & (targets > start * np.exp(-_SMALLEST_STEP))
    return np.where((np.abs(targets - start) > 0.005) & ~slight_cut, rounded, start), limited_by
