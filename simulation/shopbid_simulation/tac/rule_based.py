"""Bidders that need no model: Mirza's simple strategy (section 4.1), and the rivals."""

import numpy as np

from shopbid.stats.multipliers import feedback
from shopbid_simulation.tac import rules
from shopbid_simulation.tac.population import typical_populations
from shopbid_simulation.tac.rules import DAYS, QUERIES, WINDOW_DAYS, Bids, Briefing, Report
from shopbid_simulation.tac.valuation import demand

_TYPICAL_POPULATION = typical_populations(DAYS).mean(axis=0)
# Tuned for this bidder's own profit. A day's sales are noisy, so only a part of each miss is believed.
_FIRST_LEVEL = 0.44
_TRUST = 0.1
_ELASTICITY = 2


class EqualProfit:
    """Asks the same profit of every sale, and moves it until the window holds capacity plus `overshoot`.

    With the default overshoot, this is the simple strategy.
    """

    def __init__(self, briefing: Briefing, random: np.random.Generator, *, overshoot: float = 90) -> None:
        window_sales = briefing.capacity + overshoot
        self._quota = window_sales / WINDOW_DAYS
        discount = float(rules.capacity_discount(window_sales, briefing.capacity))
        self._demand = demand(briefing, _TYPICAL_POPULATION, discount)
        self._level = _FIRST_LEVEL

    def read(self, report: Report) -> None:
        usual_sales = self._quota + _TRUST * (float(report.conversions.sum()) - self._quota)
        self._level = float(feedback(self._level, usual_sales, self._quota, _ELASTICITY))

    def bid(self, day: int) -> Bids:
        _, conversion_rate, revenue = self._demand
        profit_per_sale = (1 - self._level) * revenue.max()
        return Bids(np.maximum(revenue - profit_per_sale, 0) * conversion_rate)


class FixedFraction:
    """Bids a share of what a click is worth without the capacity discount."""

    def __init__(self, briefing: Briefing, random: np.random.Generator, *, share: float) -> None:
        _, conversion_rate, revenue = demand(briefing, _TYPICAL_POPULATION, 1)
        self._bids = Bids(share * conversion_rate * revenue)

    def read(self, report: Report) -> None:
        pass

    def bid(self, day: int) -> Bids:
        return self._bids


class Dummy:
    """The server's built-in bidder, which bids its revenue per click so far."""

    def __init__(self, briefing: Briefing, random: np.random.Generator) -> None:
        self._revenue, self._clicks = np.full(QUERIES, 10.0), np.full(QUERIES, 9.0)

    def read(self, report: Report) -> None:
        self._revenue += report.revenue
        self._clicks += report.clicks

    def bid(self, day: int) -> Bids:
        return Bids(self._revenue / self._clicks)
