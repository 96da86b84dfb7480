"""What the targets and tiers in force earned beyond the merchant's own.

An item's home is the campaign that would serve it without shopbid's label. The platform's bids follow the
inverse of the target, and the campaign's curve says what the level of bids at home would have bought.
"""

import numpy as np
import pandas as pd
from scipy.special import exprel

from shopbid.contracts.arrays import Floats, Ints, ratio
from shopbid.contracts.money import from_micros
from shopbid.contracts.tiers import Tiers, label_code
from shopbid.planning.gain.estimate import (
    NEVER,
    Replaced,
    SideGain,
    days_since_change,
    paired_doubt,
    window,
)
from shopbid.planning.steering.inputs import SteeringInputs
from shopbid.planning.steering.plan import SteeringPlan
from shopbid.planning.steering.tiers import tier_rows

_SETTLING_SHARE = 0.25
_SAME_LEVEL = 1e-3
_USUAL_ELASTICITY = 0.5
_SATURATION, _SATURATION_SD = 0.6, 0.45
_SLOPE_SDS, _SLOPE_DOUBT = (0.1, 0.6), 1.3
_OWN_SALES_SHARE = 1.0
_FORECAST_SD = 0.1
# While the platform learns a moved item anew, it is taken to lose this many days of the item's spend.
_MOVE_COST_DAYS, _MOVE_DAYS, _MOVE_COST_SD = 1.5, 10, 0.7
_BINDING_SHARE = 0.95


def steering_gain(
    plan: SteeringPlan, inputs: SteeringInputs, tiers: Tiers | None, targets: Replaced, labels: Replaced
) -> SideGain | None:
    """`targets` are by campaign and `labels` by item. None until a report shows a day with a change."""
    history = plan.vetted.record.history
    days = window(history)
    if plan.vetted.worthless or not len(days) or min(targets.since.min(), labels.since.min()) == NEVER:
        return None

    def daily(name: str, lasting: bool = False) -> Floats:
        return inputs.daily(name, lasting=lasting)[-1 - history.days : -1]

    in_force = pd.DataFrame(daily("target_roas", True)).bfill().to_numpy()
    own = np.where(targets.own_micros > 0, from_micros(targets.own_micros), in_force[0])
    own = np.where(targets.on(history, np.arange(history.days)), own, in_force)
    settled, own = (
        pd.DataFrame(np.log(each)).ewm(alpha=_SETTLING_SHARE, adjust=False).mean().to_numpy()
        for each in (in_force, own)
    )

    rows, span, count = history.rows, history.rows_from(days[0]), len(plan.campaigns)
    item, campaign = rows.product[span], inputs.row_campaign[span]
    tier = tier_rows(inputs.campaigns, tiers)
    slots = len(tier) + 1
    cell = (rows.day[span].astype(np.intp) * count + campaign) * slots
    if tiers:
        moved = history.first_day.toordinal() + rows.day[span] >= labels.since[item]
        cell += (_home_tier(labels, tiers)[item] + 1) * (moved & np.isin(campaign, tier))
    used = np.flatnonzero(np.bincount(cell, rows.cost[span]))

    def summed(values: Floats) -> Floats:
        return np.bincount(cell, values)[used]

    day, campaign, slot = np.unravel_index(used, (history.days, count, slots))
    home = np.where(slot, np.append(0, tier)[slot], campaign)
    trusted, cost = rows.trusted[span], summed(rows.cost[span])
    error, share = (plan.products[name].to_numpy() for name in ("platform_error", "profit_share"))
    error = np.nan_to_num(error, nan=1)
    erring = summed(rows.cost[span] * error[item])

    def mean_error(of: Ints) -> Floats:
        """A campaign's bids make up for the platform's mean error about the items in it that day."""
        group = day * count + of
        return np.log(np.bincount(group, erring)[group] / np.bincount(group, cost)[group])

    level = mean_error(campaign) - settled[day, campaign]
    lower_by = np.nan_to_num(level - mean_error(home) + own[day, home])
    changed = np.bincount(day, (np.abs(lower_by) > _SAME_LEVEL) | (home != campaign), history.days) > 0
    if not (counted := days_since_change(history, changed[days])):
        return None

    expected = summed(rows.cost[span] * (error * share)[item]) * np.exp(-np.nan_to_num(level))
    arrived = summed(rows.cost[span] * trusted) / cost * history.maturity[day]
    sold = rows.gross_profit[span] * trusted
    gross = summed(sold)
    steered = ~np.isnan(level)
    expected *= ratio(gross @ steered, expected @ (arrived * steered), 1)
    filled_in = expected * (1 - _OWN_SALES_SHARE * arrived)
    gross = filled_in + _OWN_SALES_SHARE * gross
    luck = summed(sold**2 / np.maximum(rows.conversions[span], 1))

    def with_other_ads(name: str, listed: Floats) -> Floats:
        """Ads without a product are taken to grow with those that have one."""
        whole = daily(name)[day, campaign]
        listed = np.bincount(day * count + campaign, listed)[day * count + campaign]
        known = (whole > 0) * cost / np.bincount(day * count + campaign, cost)[day * count + campaign]
        sums = (np.bincount(campaign, known * each, count) for each in (np.nan_to_num(whole), listed))
        return np.maximum(ratio(*sums, 1), 1)[campaign]

    gross *= with_other_ads("conversion_value", summed(rows.reported_value[span]))
    cost = cost * with_other_ads("cost", cost)

    figures = plan.campaigns
    elasticity = figures["elasticity"].fillna(_USUAL_ELASTICITY).to_numpy()
    slope = (elasticity / (1 - elasticity))[campaign]
    spread = np.log(figures["best_target_high"] / figures["best_target_low"]).to_numpy() / 3.29
    slope_sd = np.clip(np.nan_to_num(_SLOPE_DOUBT * spread / (1 - elasticity), nan=1), *_SLOPE_SDS)[campaign]
    height = np.nan_to_num(np.log(inputs.start_target)[campaign] - settled[day, campaign])
    budget = np.nan_to_num(daily("daily_budget", True), nan=np.inf)
    limited = daily("budget_limited")[day, campaign] > 0
    week_and_home = day // 7 * count + home
    allowed = np.bincount(
        week_and_home, budget[day, home] * cost / np.bincount(day * count + home, cost)[day * count + home]
    )

    def at_home(slope_shift: float = 0, saturation: float = _SATURATION) -> tuple[Floats, Floats]:
        """The factors on sales and on cost."""
        ends = np.array([height - lower_by, height])
        sales = np.exp(
            slope * np.exp(slope_shift * slope_sd) * np.subtract(*ends * exprel(-saturation * ends))
        )
        spend = sales * np.exp(-lower_by)
        # A campaign that ran out of budget had demand to spare, and none spends more than its budget.
        served = np.where(limited, np.maximum(1 / spend, 1), 1)
        wanted, spent = (
            np.bincount(week_and_home, each) for each in (cost * spend * served, cost * (home == campaign))
        )
        served *= np.minimum(ratio(np.maximum(allowed, spent), wanted, 1), 1)[week_and_home]
        return sales * served, spend * served

    def gain(slope_shift: float = 0, saturation: float = _SATURATION) -> float:
        sales, spend = at_home(slope_shift, saturation)
        return float(gross @ (1 - sales) - cost @ (1 - spend))

    total, (sales, _) = gain(), at_home()
    lost = _move_cost(plan, inputs, len(days))
    variance = (
        paired_doubt(gain(-1), gain(1), total)
        + paired_doubt(*(gain(0, _SATURATION + side * _SATURATION_SD) for side in (-1, 1)), total)
        + luck @ (_OWN_SALES_SHARE * (1 - sales)) ** 2
        + (_FORECAST_SD * filled_in @ (1 - sales)) ** 2
        + (_MOVE_COST_SD * lost) ** 2
    )
    return SideGain(counted, total - lost, float(variance))


def _home_tier(labels: Replaced, tiers: Tiers) -> Ints:
    """Each item's place in the config's list."""
    return pd.Index([*map(label_code, tiers.campaigns)]).get_indexer(labels.own_micros).clip(0)


def _move_cost(plan: SteeringPlan, inputs: SteeringInputs, days: int) -> float:
    """Of each item's last move, as far as it fell within the last days."""
    if inputs.label_age_days is None:
        return 0.0
    age = inputs.label_age_days
    within = np.clip(age - 1, 0, _MOVE_DAYS) - np.clip(age - 1 - days, 0, _MOVE_DAYS)
    return float(_MOVE_COST_DAYS * np.nan_to_num(plan.products["cost"].to_numpy()) @ within / _MOVE_DAYS)
