"""The automated campaigns as a side of the account's goals.

A campaign's ROAS follows its target, and its cost falls as a power of that target.
"""

from functools import cached_property

import numpy as np
import pandas as pd

from shopbid.config.models import Policy
from shopbid.contracts.arrays import Bools, Floats, Ints, ratio
from shopbid.contracts.reasons import Reason
from shopbid.contracts.steering import SteeringRecord
from shopbid.planning.forecast import COST_ELASTICITY
from shopbid.planning.goals.constraints import PLATFORM
from shopbid.planning.goals.month import days_left, promotion_factors, weekday_factors
from shopbid.planning.goals.sides import WEEK_DAYS, Spend, Use, counted_value, spend_of
from shopbid.planning.steering.inputs import SteeringInputs
from shopbid.planning.steering.lately import Lately
from shopbid.planning.steering.limits import Bounds, reach_by_day, resting_targets

_SETTLING_DAYS, _HALF_LIFE_DAYS, _RECENT_DAYS = 3, 4, 28
# No goal takes a target further above the best one than this, since the way back takes weeks.
_HIGHEST_FACTOR = 5


class TargetSide:
    """A setting is one over a target. A campaign without a target counts as having one of 1."""

    def __init__(
        self, inputs: SteeringInputs, record: SteeringRecord, policy: Policy, bounds: Bounds, lately: Lately
    ) -> None:
        self._inputs, self._record, self._policy, self._bounds = inputs, record, policy, bounds
        proposed, figures = bounds.proposed, lately.figures
        self.campaign: Ints = np.arange(len(record.campaigns))
        self.managed: Bools = ~np.isin(inputs.setting("blocked", ""), [Reason.NOT_STEERED, Reason.NO_TARGET])
        self.boost = np.nan_to_num(proposed.boost, nan=1)
        self._known = np.isfinite(proposed.best * proposed.roas * proposed.elasticity)
        self._start = np.nan_to_num(record.campaigns.target, nan=1)
        self._power = np.where(self._known, 1 / (1 - proposed.elasticity), 0)
        self._roas = np.nan_to_num(np.where(self._known, proposed.roas, figures["roas"]))
        # The steerer gives a campaign without a target its ROAS as one.
        self._best = np.where(self._known, proposed.best, 1) / np.where(
            self._known & np.isnan(record.campaigns.target), self._roas, 1
        )
        self._figures = figures

    @cached_property
    def spend(self) -> Spend:
        history, items = self._record.history, self._inputs.items
        unmatched = 0 if items.unmatched_cost is None else items.unmatched_cost
        unplanned = np.maximum(unmatched - self._record.campaigns.other_cost.sum(axis=1), 0)
        return spend_of(history, items.today, self._spent.sum(axis=1), unplanned)

    @cached_property
    def campaigns(self) -> pd.DataFrame:
        """The limits on a target keep to the platform's budget."""
        return self._inputs.campaigns[["key", "campaign"]].assign(**{PLATFORM: np.inf}, cost_factor=1.0)

    @cached_property
    def sale_profit(self) -> Floats:
        figures, proposed = self._figures, self._bounds.proposed
        lately = ratio(figures["profit"] + figures["cost"], figures["roas"] * figures["cost"], 0)
        return self._reported_sale_value * np.where(self._known, ratio(1, proposed.break_even, 0), lately)

    @cached_property
    def sale_value(self) -> Floats:
        history = self._record.history
        counted = counted_value(history, self._policy.economics).sum()
        return self._reported_sale_value * ratio(counted, history.rows.reported_value.sum(), 1)

    @cached_property
    def wanted(self) -> Floats:
        return 1 / np.nan_to_num(resting_targets(self._bounds), nan=1)

    @property
    def in_force(self) -> Floats:
        return 1 / self._start

    def lowered(self, worth: Floats, dearer: Floats) -> Floats:
        share = np.clip(ratio(worth / dearer, self.sale_profit * self.boost, 1), 1 / _HIGHEST_FACTOR, 1)
        highest = np.maximum(self.boost / self._best, self.wanted)
        return np.where(
            self._bounds.free & (share < 1), np.minimum(share * highest, self.wanted), self.wanted
        )

    def best(self, level: float) -> Floats:
        return np.where(self._known, level / self._best, self.in_force)

    def use(self, settings: Floats) -> Use:
        cost = self._cost_at(settings * self._start)
        conversions = ratio(cost * self._roas / (settings * self._start), self._reported_sale_value, 0)
        return Use(settings, cost, conversions * self.sale_value, conversions)

    def month_cost(self, use: Use) -> Floats:
        """Day by day, as the target gets there by steps and the platform follows it."""
        reach, weights = self._month
        path = np.clip(-np.log(use.setting * self._start), -reach, reach)
        followed = _followed(np.vstack([self._followed[-1], path]))[:-1]
        return weights @ self._cost_at(np.exp(-followed))

    def _cost_at(self, rise: Floats) -> Floats:
        return np.fmin(self._cost * rise**self._power, self._record.campaigns.budget)

    @cached_property
    def _month(self) -> tuple[Floats, Floats]:
        days = days_left(self._record.today)
        return reach_by_day(self._bounds), weekday_factors(self.spend, days) * self._promoted(days)

    def _promoted(self, days: range) -> Floats:
        record = self._record
        if not self._policy.promotions:
            return np.ones(len(days))
        cost = record.history.per_product(record.history.rows.cost)
        power = np.average(self._power, weights=self._figures["cost"] + 1e-9) or COST_ELASTICITY
        return promotion_factors(self._policy, record.products, cost, record.today, days) ** (
            power / COST_ELASTICITY
        )

    @cached_property
    def _spent(self) -> Floats:
        return self._inputs.by_cell(self._record.history.rows.cost) + self._record.campaigns.other_cost

    @cached_property
    def _followed(self) -> Floats:
        """For each past day and today, the log of the target that the platform had got to, over today's."""
        targets = np.nan_to_num(np.log(self._record.campaigns.targets / self._start))
        return (
            _followed(np.vstack([targets[:1], targets])) if len(targets) else np.zeros((1, len(self._start)))
        )

    @cached_property
    def _cost(self) -> Floats:
        """On an ordinary day at today's target, as the last days show it. The tiers go together, since items move."""
        history, tier = self._record.history, self._record.campaigns.tier & self._known
        days = range(-min(history.days, _RECENT_DAYS), 0)
        span = slice(history.days - len(days), history.days)
        promoted = self._promoted(days)
        # A promotion's uplift is a guess, so its days tell little about others.
        alike = np.where((promoted > 1) == (self._promoted(range(1))[0] > 1), 1, 1 / WEEK_DAYS)
        weight = 0.5 ** (-np.array(days) / _HALF_LIFE_DAYS) * history.covered[span] * alike
        usual = self._spent[span] / (weekday_factors(self.spend, days) * promoted)[:, None]
        cost = ratio(weight @ (usual * np.exp(self._power * self._followed[span])), weight.sum(), 0)
        if not tier.any():
            return cost
        held = self._bounds.proposed.cost
        at_one_target = (
            self._start / np.average(self._start[tier], weights=held[tier] + 1e-9)
        ) ** self._power * tier
        return np.where(
            tier, held * ratio(cost @ at_one_target, np.nan_to_num(held) @ at_one_target, 1), cost
        )

    @cached_property
    def _reported_sale_value(self) -> Floats:
        rows, proposed = self._record.history.rows, self._bounds.proposed
        usual = ratio(rows.reported_value.sum(), rows.conversions.sum(), 1)
        return np.where(self._known & (proposed.sale_value > 0), proposed.sale_value, usual)


def _followed(log_targets: Floats) -> Floats:
    return pd.DataFrame(log_targets).ewm(com=_SETTLING_DAYS, adjust=False).mean().to_numpy()


def boost_cost(bounds: Bounds, item_campaign: Ints, item_cost: Floats, boost: Floats) -> float:
    """A day's profit that is lost by bidding off the best level: for each item in a tier, else for its campaign."""
    placed = item_campaign >= 0
    campaign = item_campaign[placed]
    factor = np.where(bounds.campaigns.tier[campaign], boost[placed], bounds.proposed.boost[campaign])
    elasticity = bounds.proposed.elasticity[campaign]
    at_best = bounds.cost_at(bounds.proposed.best) * bounds.campaigns.steered
    cost = (
        item_cost[placed]
        * ratio(at_best, np.bincount(campaign, item_cost[placed], len(at_best)), 0)[campaign]
    )
    more_cost, more_sales = (
        factor ** (1 / (1 - elasticity)) - 1,
        factor ** (elasticity / (1 - elasticity)) - 1,
    )
    return float(np.nansum(cost * (more_cost - more_sales / elasticity)))
