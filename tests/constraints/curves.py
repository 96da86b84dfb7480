from dataclasses import dataclass
from datetime import date

import numpy as np

from shopbid.contracts.strategy import Outcome, Proposal

TODAY = date(2026, 3, 2)
PRICES = np.array([100.0, 200, 400, 800, 1600, 3200])
RATES = np.array([0.08, 0.05, 0.04, 0.03, 0.02, 0.01])
MARGIN = 0.25


@dataclass
class Curves:
    """A market in which clicks are a power of the bid and cost the bid; and a strategy that knows it."""

    prices: np.ndarray
    rates: np.ndarray
    powers: np.ndarray
    forecasts: bool = True

    @property
    def sale_profit(self):
        return self.prices * MARGIN

    def at(self, bids):
        clicks = 100 * bids**self.powers
        return Outcome(clicks, clicks * bids, clicks * self.rates)

    def best_bids(self, sale_profit):
        return sale_profit * self.rates * self.powers / (1 + self.powers)

    def profit(self, bids):
        _, cost, conversions = self.at(bids)
        return conversions @ self.sale_profit - cost.sum()

    def propose(self, record):
        return Proposal(self.best_bids(self.sale_profit), "best", forecast=self if self.forecasts else None)


def market(**changes):
    return Curves(**{"prices": PRICES, "rates": RATES, "powers": np.linspace(1.5, 0.6, 6), **changes})


def unconstrained(truth):
    outcome = truth.at(truth.best_bids(truth.sale_profit))
    return outcome.cost.sum(), outcome.conversions.sum()
