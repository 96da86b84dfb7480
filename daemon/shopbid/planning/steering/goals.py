"""The automated campaigns as a side of the account's goals.

A campaign's ROAS follows its target, and its cost falls as a power of that target.
"""

from dataclasses import replace
from functools import cached_property

import numpy as np
import pandas as pd

from shopbid.config.models import Policy
from shopbid.contracts.adapter import CampaignStatus
from shopbid.contracts.arrays import Bools, Floats, Ints, ratio
from shopbid.contracts.reasons import Reason
from shopbid.contracts.steering import SteeringRecord
from shopbid.planning.forecast import COST_ELASTICITY
from shopbid.planning.goals.constraints import MONTHLY, PLATFORM
from shopbid.planning.goals.meeting import Met
from shopbid.planning.goals.month import days_left, promotion_factors, weekday_factors
from shopbid.planning.goals.sides import WEEK_DAYS, Spend, Use, counted_value, spend_of
from shopbid.planning.steering.inputs import SteeringInputs
from shopbid.planning.steering.lately import Lately
from shopbid.planning.steering.limits import Bounds, reach_by_day, resting_targets
from shopbid.planning.steering.pace import RECENT_DAYS, Pace, fit_pace

# No goal takes a target further above the best one than this, since the way back takes weeks.
_HIGHEST_FACTOR = 5
# In a month that will use less of its budget than this, changes in quick succession were not trims.
_LEAST_PACED, _ALL_USED = 0.8, 0.98


class TargetSide:
    """A setting is one over a target. A campaign without a target counts as having one of 1."""

    def __init__(
        self,
        inputs: SteeringInputs,
        record: SteeringRecord,
        policy: Policy,
        bounds: Bounds,
        lately: Lately,
        *,
        held: bool,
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
        self._figures, self.held = figures, held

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
        rise = settings * self._start
        cost = np.fmin(self._pace.cost * rise**self._pace.power, self._record.campaigns.budget)
        conversions = ratio(cost * self._roas / rise, self._reported_sale_value, 0)
        return Use(settings, cost, conversions * self.sale_value, conversions)

    def month_cost(self, use: Use) -> Floats:
        """Day by day, as the target gets there by steps and the platform follows it."""
        cuts, raises, busy = self._month
        cost = self._pace.ahead(np.clip(-np.log(use.setting * self._start), -cuts, raises))
        return np.fmin(busy[:, None] * cost, self._record.campaigns.budget).sum(axis=0)

    @cached_property
    def _month(self) -> tuple[Floats, Floats, Floats]:
        days = days_left(self._record.today)
        return *reach_by_day(self._bounds), weekday_factors(self.spend, days) * self._promoted(days)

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
    def _pace(self) -> Pace:
        history, campaigns = self._record.history, self._record.campaigns
        days = range(-min(history.days, RECENT_DAYS), 0)
        span, promoted = slice(history.days - len(days), history.days), self._promoted(days)
        # A promotion's uplift is a guess, so its days tell little about others.
        alike = np.where((promoted > 1) == (self._promoted(range(1))[0] > 1), 1, 1 / WEEK_DAYS)
        running = self._inputs.setting("status", "") != CampaignStatus.PAUSED
        tier = campaigns.tier & self._known & running
        held = np.where(tier, self._bounds.proposed.cost, 0)
        return fit_pace(
            self._spent[span] * running / (weekday_factors(self.spend, days) * promoted)[:, None],
            history.covered[span] * alike,
            np.nan_to_num(np.log(campaigns.targets[span] / self._start)),
            self._power,
            np.where(tier, np.log(self._start) - ratio(held @ np.log(self._start), held.sum(), 0), np.nan),
            held,
        )

    @cached_property
    def _reported_sale_value(self) -> Floats:
        rows, proposed = self._record.history.rows, self._bounds.proposed
        usual = ratio(rows.reported_value.sum(), rows.conversions.sum(), 1)
        return np.where(self._known & (proposed.sale_value > 0), proposed.sale_value, usual)


def with_goals(bounds: Bounds, met: Met) -> Bounds:
    """These campaigns are the last of the sides that met."""
    used = next((goal.expected / goal.wanted for goal in met.goals if goal.name == MONTHLY), 0)
    return replace(
        bounds,
        goal_targets=1 / met.settings[-1] if met.settings else None,
        goals=met.limited_by[-1] if met.settings else {},
        pacing=MONTHLY in met.multipliers or used > _ALL_USED,
        trimmed_lately=bounds.trimmed_lately and used > _LEAST_PACED,
    )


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
