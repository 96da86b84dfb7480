"""What a calendar month has cost so far, and how busy its other days will be."""

from calendar import monthrange
from collections.abc import Sequence
from datetime import date, timedelta

import numpy as np
import pandas as pd

from shopbid.config.models import Policy
from shopbid.contracts.arrays import Floats, ratio
from shopbid.contracts.record import Products
from shopbid.planning.forecast import COST_ELASTICITY
from shopbid.planning.goals.sides import WEEK_DAYS, Spend
from shopbid.planning.special_days import promotion_uplift

_PATTERN_WEEKS = 12


def days_left(today: date) -> range:
    """Counted from today, which is one of them."""
    return range(monthrange(today.year, today.month)[1] - today.day + 1)


def spent_so_far(spend: Spend) -> tuple[float, int]:
    """And the number of days without a report, which count as the nearest reported week did."""
    gone = spend.today.day - 1
    daily = pd.Series(np.pad(spend.daily, (gone, 0), constant_values=np.nan))
    reported = daily.dropna()
    nearby = reported.rolling(WEEK_DAYS, min_periods=1).mean().reindex(daily.index).ffill()
    month = daily.fillna(nearby).fillna(reported[:WEEK_DAYS].mean())[len(daily) - gone :]
    return float(month.sum()), int((month * daily.isna() > 0).sum())


def weekday_factors(spend: Spend, days: Sequence[int]) -> Floats:
    """How the spend of these days, counted from today, compares with a mean day's."""
    span = _PATTERN_WEEKS * WEEK_DAYS
    daily = pd.Series(np.pad(spend.daily, (span, 0), constant_values=np.nan)[-span:])
    relative = daily / daily.rolling(WEEK_DAYS, center=True).mean()
    # An ordinary week is counted in, so that a short past shows little of a pattern.
    weeks = np.vstack([relative.to_numpy().reshape(-1, WEEK_DAYS), np.ones(WEEK_DAYS)])
    factors = np.maximum(np.nanmedian(weeks, axis=0), 0.1)
    return (factors / factors.mean())[np.array(days, dtype=int) % WEEK_DAYS]


def promotion_factors(
    policy: Policy, products: Products, cost: Floats, today: date, days: Sequence[int]
) -> Floats:
    """The same for promotions, which raise bids by their uplift. `cost` weighs the products."""
    factors = np.ones(len(days))
    for index, day in enumerate(today + timedelta(days=each) for each in days):
        if any(promotion.start <= day <= promotion.end for promotion in policy.promotions):
            factors[index] = ratio(
                cost @ promotion_uplift(products, policy, day) ** COST_ELASTICITY, cost.sum(), 1
            )
    return factors
