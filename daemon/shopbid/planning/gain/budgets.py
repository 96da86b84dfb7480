"""In a campaign that runs out of budget, the merchant's own bids would have had no more money either."""

import numpy as np

from shopbid.contracts.arrays import Bools, Floats, Ints, ratio
from shopbid.contracts.keys import campaign_keys
from shopbid.planning.limits.campaign_budget import shown_budgets
from shopbid.planning.plan import Plan


class Budgets:
    def __init__(self, plan: Plan, ran_out: Bools, products: Ints, first_day: int) -> None:
        """For the history's days from the first on. What the own bids add is given for these `products`."""
        history, campaign = plan.record.history, campaign_keys(plan.record.products.table)[0]
        budget, limited = shown_budgets(history, ran_out, campaign)
        rows, span = history.rows, history.rows_from(first_day)
        of_row, cost, trusted = campaign[rows.product[span]], rows.cost[span], rows.trusted[span]
        gross = rows.gross_profit[span] * trusted
        arrived = cost * trusted * history.maturity[rows.day[span]]
        self._cost, arrived, gross = (
            np.bincount(of_row, each, len(budget)) for each in (cost, arrived, gross)
        )
        self._gross = gross * ratio(self._cost, arrived, 0)
        self._most = np.maximum(budget * history.covered[first_day:].sum(), self._cost)
        self._limited_share = limited[first_day - history.days :].mean(axis=0)
        self._campaign = campaign[products]

    def _served(self, more_cost: Floats) -> Floats:
        """Per campaign: the factor on its traffic. One that ran out had demand to spare for lower bids."""
        wanted = self._cost + self._summed(more_cost)
        spare = 1 + self._limited_share * np.maximum(ratio(self._cost, wanted, 1) - 1, 0)
        return np.minimum(ratio(self._most, wanted, 1), spare)

    def unearned(self, more_cost: Floats, more_gross: Floats) -> Floats:
        """Per campaign: the profit that its budget would have cost the own bids."""
        profit = self._gross - self._cost + self._summed(more_gross - more_cost)
        return (1 - self._served(more_cost)) * profit

    def _summed(self, values: Floats) -> Floats:
        return np.bincount(self._campaign, values, len(self._cost)).astype(float)
