"""What the targets and tiers in force earned beyond the merchant's own.

An item's home is the campaign that would serve it without shopbid's label. The platform's bids follow the
inverse of the target, and the campaign's curve says what the level of bids at home would have bought.
"""

from functools import cache
from typing import NamedTuple

import numpy as np
import pandas as pd

from shopbid.contracts.arrays import Bools, Floats, Ints, followed, ratio
from shopbid.contracts.money import from_micros
from shopbid.contracts.tiers import Tiers, label_code
from shopbid.planning.gain.estimate import (
    DEVIATIONS_TO_90_PERCENT,
    NEVER,
    Replaced,
    SideGain,
    days_since_change,
    paired_doubt,
    window,
)
from shopbid.planning.goals.sides import WEEK_DAYS
from shopbid.planning.steering.inputs import SteeringInputs
from shopbid.planning.steering.plan import SteeringPlan
from shopbid.planning.steering.tiers import tier_rows

_SAME_LEVEL = 1e-3
_USUAL_ELASTICITY = 0.5
# A campaign's slope is this much less certain than its best target, within these bounds.
_SLOPE_DOUBT, _SLOPE_SDS = 1.3, (0.1, 0.6)
# A day's sales stand for at most this share of their clicks; the platform's predictions fill in the rest.
_MOST_WEIGHT, _PREDICTION_SD = 0.4, 0.1
_ANCHOR_DAYS = 14
# While the platform learns a moved item anew, it is taken to lose this many days of the item's spend.
_MOVE_COST_DAYS, _MOVE_DAYS, _MOVE_COST_SD = 1.5, 10, 1.0


class _Assumptions(NamedTuple):
    slope_deviations: float = 0
    saturation: float = 0.5
    """How fast the log of the slope falls with the log of the bids."""
    settling_share: float = 0.18
    """Of the gap to a new target, which the platform closes in a day."""
    level_factor: float = 1
    """How far the bids move, beside what the targets imply."""
    anchoring: float = 0.4
    """How far a home's return on spend is taken from the days before the first change, and not from the curves."""


# One standard deviation to either side.
_DOUBTS = {
    "slope_deviations": (-1, 1),
    "saturation": (0.05, 0.95),
    "settling_share": (0.12, 0.27),
    "level_factor": (0.9, 1.1),
    "anchoring": (0, 0.9),
}


def steering_gain(
    plan: SteeringPlan, inputs: SteeringInputs, tiers: Tiers | None, targets: Replaced, labels: Replaced
) -> SideGain | None:
    """`targets` are by campaign and `labels` by item. None until a report shows a day with a change."""
    history = plan.vetted.record.history
    if (
        plan.vetted.worthless
        or not history.days
        or all((each.since == NEVER).all() for each in (targets, labels))
    ):
        return None
    cells, usual = _Cells(plan, inputs, tiers, labels), _Assumptions()
    homes = _Homes(plan, inputs, cells, targets)
    changed = (np.abs(homes.rise(usual)) > _SAME_LEVEL) | (cells.home != cells.campaign)
    if not (counted := days_since_change(history, np.isin(window(history), cells.day[changed]))):
        return None

    extra = homes.factors(usual)[0] - 1
    heard = _MOST_WEIGHT / np.maximum(np.abs(extra), _MOST_WEIGHT)
    # What the platform must have predicted, to spend this much at this target.
    predicted = cells.predicted_per_level * np.nan_to_num(np.exp(-homes.level(usual)))
    predicted *= ratio(cells.gross_profit @ (predicted > 0), predicted @ cells.arrived, 1)
    filled_in = predicted * (1 - heard * cells.arrived)
    gross = (filled_in + heard * cells.gross_profit) * cells.all_value_factor
    # The curves may misjudge what a home that was split into tiers would have bought, which the earlier days show.
    before = cells.day < cells.day[changed].min()
    anchored = homes.like_earlier(predicted, before)
    split = cells.of_day(cells.home, cells.cost * (cells.home != cells.campaign)) > 0
    anchor_weight = (
        (split & (anchored != 0))
        * cells.all_value_factor
        * min(len(set(cells.day[before])) / _ANCHOR_DAYS, 1)
    )

    def gain(assumed: _Assumptions) -> float:
        sales, spend = homes.factors(assumed)
        correction = assumed.anchoring * anchor_weight @ (anchored * spend - predicted * sales)
        return float(gross @ (1 - sales) - correction - cells.cost @ (1 - spend))

    total, lost = gain(usual), _move_cost(plan, inputs, len(window(history)))
    # The predictions err together, and each campaign misses its target in a way of its own.
    of_predictions = np.bincount(cells.campaign, filled_in * extra)
    # A sale counts for its own day, and raises the level of all predictions.
    per_sale = (
        heard * extra + ratio(of_predictions.sum(), cells.gross_profit.sum(), 0)
    ) * cells.all_value_factor
    variance = (
        sum(
            paired_doubt(gain(usual._replace(**{name: low})), gain(usual._replace(**{name: high})), total)
            for name, (low, high) in _DOUBTS.items()
        )
        + cells.luck @ per_sale**2
        + _PREDICTION_SD**2 * (of_predictions.sum() ** 2 + of_predictions @ of_predictions)
        + (_MOVE_COST_SD * lost) ** 2
    )
    return SideGain(counted, total - lost, float(variance))


class _Cells:
    """The window's reports, summed by day, campaign and the items' home."""

    def __init__(
        self, plan: SteeringPlan, inputs: SteeringInputs, tiers: Tiers | None, labels: Replaced
    ) -> None:
        history, tier = plan.vetted.record.history, tier_rows(inputs.campaigns, tiers)
        rows, span = history.rows, history.rows_from(window(history)[0])
        item, cost, trusted = rows.product[span], rows.cost[span], rows.trusted[span]
        self._count = len(plan.campaigns)
        shape = history.days, self._count, len(tier) + 1
        cell = (rows.day[span].astype(np.intp) * self._count + inputs.row_campaign[span]) * shape[2]
        if tiers:
            home_tier = (
                pd.Index([*map(label_code, tiers.campaigns)]).get_indexer(pd.Index(labels.own_micros)).clip(0)
            )
            moved = history.first_day.toordinal() + rows.day[span] >= labels.since[item]
            cell += (home_tier[item] + 1) * (moved & np.isin(inputs.row_campaign[span], tier))
        used = np.flatnonzero(np.bincount(cell, cost))

        def summed(values: Floats) -> Floats:
            return np.bincount(cell, values)[used].astype(float)

        self.day, self.campaign, slot = np.unravel_index(used, shape)
        self.home: Ints = np.where(slot, np.append(0, tier)[slot], self.campaign)
        self.listed_cost = summed(cost)
        erring = cost * plan.products["platform_error"].fillna(1).to_numpy()[item]
        self._erring = summed(erring)
        self.predicted_per_level = summed(erring * plan.products["profit_share"].to_numpy()[item])
        self.arrived = summed(cost * trusted) / self.listed_cost * history.maturity[self.day]
        sold = rows.gross_profit[span] * trusted
        self.gross_profit = summed(sold)
        self.luck = summed(sold**2 / np.maximum(rows.conversions[span], 1))
        """The variance of the gross profit."""
        self.cost = self.listed_cost * self._all_ads_factor(_daily(inputs, "cost"), self.listed_cost)
        value = summed(rows.reported_value[span])
        self.all_value_factor = self._all_ads_factor(_daily(inputs, "conversion_value"), value)

    def share(self, campaign: Ints) -> Floats:
        """Each cell's part in what the cells of this campaign spent on its day."""
        return self.listed_cost / self.of_day(campaign, self.listed_cost)

    def log_mean_error(self, campaign: Ints) -> Floats:
        """The platform's, about the items of that campaign and day. Its bids make up for it."""
        return np.log(self.of_day(campaign, self._erring) / self.of_day(campaign, self.listed_cost))

    def of_day(self, campaign: Ints, values: Floats) -> Floats:
        group = self.day * self._count + campaign
        return np.bincount(group, values)[group].astype(float)

    def _all_ads_factor(self, whole: Floats, listed: Floats) -> Floats:
        """Ads without a product are taken to grow with those that have one."""
        whole = whole[self.day, self.campaign] * self.share(self.campaign)
        known = ~np.isnan(whole)
        of_all, of_items = (
            np.bincount(self.campaign[known], each[known], self._count) for each in (whole, listed)
        )
        return np.maximum(ratio(of_all, of_items, 1), 1)[self.campaign]


class _Homes:
    """What each cell's items would have done at home, under the merchant's own target."""

    def __init__(self, plan: SteeringPlan, inputs: SteeringInputs, cells: _Cells, targets: Replaced) -> None:
        history, figures, self._cells = inputs.items.history, plan.campaigns, cells
        in_force = pd.DataFrame(_daily(inputs, "target_roas", lasting=True)).bfill().to_numpy()
        own = np.where(targets.own_micros > 0, from_micros(targets.own_micros), in_force[0])
        own = np.where(targets.on(history, np.arange(history.days)), own, in_force)
        self._in_force = cache(lambda share: _settled(in_force, share)[cells.day, cells.campaign])
        self._own = cache(lambda share: _settled(own, share)[cells.day, cells.home])
        self._error, self._home_error = map(cells.log_mean_error, (cells.campaign, cells.home))
        # The plan's slopes hold at today's targets.
        self._todays_level = self._error - np.log(inputs.start_target)[cells.campaign]
        elasticity = figures["elasticity"].fillna(_USUAL_ELASTICITY).to_numpy()
        self._slope = (elasticity / (1 - elasticity))[cells.campaign]
        spread = np.log(figures["best_target_high"] / figures["best_target_low"]).to_numpy()
        slope_sd = _SLOPE_DOUBT * spread / (2 * DEVIATIONS_TO_90_PERCENT) / (1 - elasticity)
        self._slope_sd = np.clip(np.nan_to_num(slope_sd, nan=1), *_SLOPE_SDS)[cells.campaign]

        self._limited = _daily(inputs, "budget_limited")[cells.day, cells.campaign] > 0
        self._home_week = cells.day // WEEK_DAYS * len(figures) + cells.home
        budget = _daily(inputs, "daily_budget", lasting=True)[cells.day, cells.home] * cells.share(cells.home)
        spent = cells.cost * (cells.home == cells.campaign)
        self._most_cost = np.maximum(*(np.bincount(self._home_week, each) for each in (budget, spent)))

    def level(self, assumed: _Assumptions) -> Floats:
        """The log of the bids in force, over the value that the platform predicts; NaN without a target."""
        return self._error - self._in_force(assumed.settling_share)

    def rise(self, assumed: _Assumptions) -> Floats:
        """The log of the bids at home over those in force."""
        at_home = self._home_error - self._own(assumed.settling_share)
        return np.nan_to_num(at_home - self.level(assumed)) * assumed.level_factor

    def like_earlier(self, gross_profit: Floats, earlier: Bools) -> Floats:
        """What each cell's cost would earn at home, at the margins of what was sold there in these cells; else 0."""
        cells = self._cells
        value = cells.listed_cost * np.nan_to_num(np.exp(self._own(_Assumptions().settling_share)))
        earned, due = (np.bincount(cells.home, each * earlier) for each in (gross_profit, value))
        return value * ratio(earned, due, 0)[cells.home]

    def factors(self, assumed: _Assumptions) -> tuple[Floats, Floats]:
        """On the sales and on the cost."""
        rise, height = self.rise(assumed), np.nan_to_num(self.level(assumed) - self._todays_level)
        slope = self._slope * np.exp(assumed.slope_deviations * self._slope_sd - assumed.saturation * height)
        sales = np.exp(slope * np.expm1(-assumed.saturation * rise) / -assumed.saturation)
        spend = sales * np.exp(rise)
        # A campaign that ran out of budget had demand to spare, and none spends more than its budget.
        served = np.where(self._limited, np.maximum(1 / spend, 1), 1)
        wanted = np.bincount(self._home_week, self._cells.cost * spend * served)
        served = served * np.fmin(ratio(self._most_cost, wanted), 1)[self._home_week]
        return sales * served, spend * served


def _daily(inputs: SteeringInputs, name: str, *, lasting: bool = False) -> Floats:
    return inputs.daily(name, lasting=lasting)[-1 - inputs.items.history.days : -1]


def _settled(targets: Floats, share: float) -> Floats:
    """The logs of the targets as far as the platform has followed them, which it begins to on the next day."""
    return followed(np.log(np.vstack([targets[:1], targets[:-1]])), 1 / share - 1)


def _move_cost(plan: SteeringPlan, inputs: SteeringInputs, days: int) -> float:
    """Of each item's last move, as far as it fell within the last days."""
    if inputs.label_age_days is None:
        return 0.0
    served_days = inputs.label_age_days - 1
    within = np.clip(served_days, 0, _MOVE_DAYS) - np.clip(served_days - days, 0, _MOVE_DAYS)
    return float(_MOVE_COST_DAYS * plan.products["cost"].fillna(0).to_numpy() @ within / _MOVE_DAYS)
