"""Campaigns that run out of their budget on the platform."""

import numpy as np
import pandas as pd

from shopbid.contracts.arrays import Bools, Floats, Ints, ratio
from shopbid.contracts.record import History
from shopbid.planning.goals.sides import WEEK_DAYS
from shopbid.planning.limits.draft import Draft
from shopbid.planning.limits.raises import scaled_back, spend, unraised

_FEWEST_DAYS = 3
_PRIOR_CLICKS = 50
# A campaign that ran out on every day of the week is taken to want at least this much more.
_UNMET_DEMAND = 0.3


def spare_limited_campaigns(draft: Draft) -> Draft:
    """They must not be made to spend faster, whatever the steps and the quota left of the cuts."""
    if (limited := draft.inputs.budget_limited) is None or not limited.any():
        return draft
    campaign = np.where(limited, draft.record.products.levels("campaign")[0] + 1, 0)
    ceilings = spend(draft, np.where(np.isnan(draft.start), unraised(draft), draft.start), campaign)
    ceilings[0] = np.inf
    return draft.moved("campaign_budget", scaled_back(draft, campaign, ceilings))


def campaign_budgets(draft: Draft, campaign: Ints) -> tuple[Floats, Floats]:
    """Per campaign: the spend at which it runs out, if it does, and its demand over the forecast of that."""
    forecast, size = draft.forecast, np.bincount(campaign)
    serving = draft.record.products.eligible
    expected = forecast.at(forecast.recent_bids)
    clicks, cost, due = (
        np.bincount(campaign, each * serving, len(size))
        for each in (expected.clicks, forecast.recent.cost, expected.cost)
    )
    trust = WEEK_DAYS * clicks / (WEEK_DAYS * clicks + _PRIOR_CLICKS)
    factor = 1 + trust * (ratio(cost, due, 1) - 1)
    if draft.inputs.ran_out is None:
        return np.full(len(size), np.inf), factor
    budget, ran_out = shown_budgets(draft.record.history, draft.inputs.ran_out, campaign)
    often = ran_out[-WEEK_DAYS:].mean(axis=0) ** 2
    return budget, np.maximum(factor * (1 + _UNMET_DEMAND * often), often)


def shown_budgets(history: History, products_ran_out: Bools, campaign: Ints) -> tuple[Floats, Bools]:
    """Each campaign's budget, infinite unless it runs out; and the last days by campaigns on which it did."""
    days, size = np.arange(history.days)[history.days - len(products_ran_out) :], np.bincount(campaign)
    ran_out = np.array([np.bincount(campaign, day, len(size)) > size / 2 for day in products_ran_out])
    span = history.rows_from(days[0])
    cell = (history.rows.day[span] - days[0]) * len(size) + campaign[history.rows.product[span]]
    spent = np.bincount(cell, history.rows.cost[span], ran_out.size).reshape(ran_out.shape)
    spent = pd.DataFrame(spent).where(history.covered[days, None] & np.logical_or.accumulate(ran_out))
    # What it spent shows the budget, even a shared one; and no week has spent more than that.
    budget = np.fmax(spent.where(ran_out).mean(), spent.rolling(WEEK_DAYS).mean().max()).to_numpy()
    known = (ran_out.sum(axis=0) >= _FEWEST_DAYS) & (budget > 0)
    return np.where(known, budget, np.inf), ran_out
