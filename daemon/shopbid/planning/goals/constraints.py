"""The goals in the config, as constraints on the account's units."""

from collections.abc import Iterator
from dataclasses import dataclass

import numpy as np
import pandas as pd

from shopbid.config.models import Limits
from shopbid.contracts.arrays import Floats, Ints, ratio
from shopbid.planning.forecast import CLICK_ELASTICITY, COST_ELASTICITY
from shopbid.planning.goals.month import days_left, spent_so_far
from shopbid.planning.goals.search import CAPACITY, MIN_ROAS, Account, Constraint
from shopbid.planning.goals.sides import BUDGET_USE

DAILY, MONTHLY, CAMPAIGN, PLATFORM = "daily_budget", "monthly_budget", "campaign_budgets", "platform_budget"

# The last days' spend can no longer be corrected, so the month is paced as if it were this much longer.
_SPARE_DAYS = 0.45
_HIGHEST_LAMBDA, _HIGHEST_ON_ROAS = 1e8, 30
_ROAS_ELASTICITY = 0.6


@dataclass(frozen=True, eq=False)
class Ceiling:
    """A constraint, and how each of its groups is told to the merchant: as `before` plus `scale` times its use."""

    constraint: Constraint
    names: list[str]
    wanted: Floats
    """Infinite for a group without a goal."""
    campaigns: list[str]
    before: float = 0
    scale: Floats | float = 1
    unreported_days: int = 0


def roas_floor(min_roas: float) -> Constraint:
    return Constraint(
        MIN_ROAS,
        lambda use: min_roas * use.cost,
        np.zeros(1),
        _ROAS_ELASTICITY,
        _HIGHEST_ON_ROAS,
        earned=lambda use: use.value,
    )


def ceilings(account: Account, limits: Limits) -> Iterator[Ceiling]:
    if limits.capacity:
        yield _capacity(account, limits.capacity.conversions, limits.capacity.days)
    if limits.campaign_budgets or any(np.isfinite(side.campaigns[PLATFORM]).any() for side in account.sides):
        yield _campaign_budgets(account, limits)
    if budget := limits.daily_budget:
        managed = account.joined(lambda side: side.managed)
        unplanned = sum(side.spend.unplanned for side in account.sides if side.managed.any())
        allowed = np.array([budget - unplanned])
        daily = Constraint(DAILY, lambda use: use.cost * managed, allowed, COST_ELASTICITY, _HIGHEST_LAMBDA)
        yield Ceiling(daily, [DAILY], np.array([budget]), [""], unplanned)
    if limits.monthly_budget:
        yield _monthly_budget(account, limits.monthly_budget)


def named_budgets(campaigns: pd.DataFrame, limits: Limits) -> dict[str, Ints]:
    """The rows that each entry of `campaign_budgets` names, whatever the letter case."""
    spellings = [campaigns[column].astype("str").str.lower().to_numpy() for column in ("key", "campaign")]
    return {
        name: np.flatnonzero((spellings[0] == name.lower()) | (spellings[1] == name.lower()))
        for name in limits.campaign_budgets
    }


def _capacity(account: Account, conversions: float, days: int) -> Ceiling:
    managed, profit = account.joined(lambda side: side.managed), np.fmax(account.sale_profit, 0)
    usual = float(ratio(account.wanted.conversions @ profit, account.wanted.conversions.sum(), 0)) / 2 or 1.0
    constraint = Constraint(
        CAPACITY,
        lambda use: use.conversions * managed,
        np.array([conversions / days]),
        CLICK_ELASTICITY,
        float(profit.max(initial=0)) / usual,
        unit=usual,
    )
    return Ceiling(constraint, [CAPACITY], np.array([conversions]), [""], scale=days)


def _campaign_budgets(account: Account, limits: Limits) -> Ceiling:
    campaigns = pd.concat([side.campaigns for side in account.sides], ignore_index=True)
    firsts = np.cumsum([0, *(len(side.campaigns) for side in account.sides)])
    group = np.concatenate(
        [side.campaign + first for side, first in zip(account.sides, firsts, strict=False)]
    )
    own, platform = np.full(len(campaigns), np.inf), campaigns[PLATFORM].to_numpy(float)
    for name, rows in named_budgets(campaigns, limits).items():
        own[rows] = np.minimum(own[rows], limits.campaign_budgets[name])
    is_own, factor = own <= BUDGET_USE * platform, campaigns["cost_factor"].to_numpy(float)
    allowed = np.minimum(own, BUDGET_USE * platform) / factor
    return Ceiling(
        Constraint(CAMPAIGN, lambda use: use.cost, allowed, COST_ELASTICITY, _HIGHEST_LAMBDA, group),
        np.where(is_own, CAMPAIGN, PLATFORM).tolist(),
        np.where(is_own, own, platform),
        campaigns["campaign"].tolist(),
        scale=factor,
    )


def _monthly_budget(account: Account, budget: float) -> Ceiling:
    spent, unreported = zip(*(spent_so_far(side.spend) for side in account.sides), strict=True)
    days = len(days_left(account.sides[0].spend.today))
    before = sum(spent) + sum(side.spend.unplanned * days for side in account.sides)
    allowed = np.array([(budget - before) * days / (days + _SPARE_DAYS)])
    constraint = Constraint(MONTHLY, account.month_cost, allowed, COST_ELASTICITY, _HIGHEST_LAMBDA)
    return Ceiling(constraint, [MONTHLY], np.array([budget]), [""], before, unreported_days=max(unreported))
