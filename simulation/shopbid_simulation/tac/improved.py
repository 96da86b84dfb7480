"""Mirza's improved strategy (section 4.2): the bids with the most expected profit under the capacity."""

from typing import Any

import numpy as np

from shopbid.contracts.arrays import Floats, Ints
from shopbid.stats.multipliers import find_multipliers
from shopbid_simulation.tac import rules
from shopbid_simulation.tac.game import REPORT_DELAY_DAYS
from shopbid_simulation.tac.landscapes import ByPosition, ByRegression, Landscape
from shopbid_simulation.tac.population import PopulationFilter, purchase_chances, typical_populations
from shopbid_simulation.tac.quota import Frontier, discounted_sales, plan_quota
from shopbid_simulation.tac.rival_model import LADDER
from shopbid_simulation.tac.rules import DAYS, QUERIES, SLOTS, WINDOW_DAYS, Bids, Briefing, Report
from shopbid_simulation.tac.valuation import Demand, demand

_TYPICAL_POPULATIONS = typical_populations(DAYS)
_QUERY = np.arange(QUERIES)
# The component bonus depends a little on the discount, so it is valued at a usual one.
_USUAL_DISCOUNT = 0.8
# From the most that a sale can earn down to nothing.
_MULTIPLIERS = np.linspace(rules.UNIT_PROFIT * (1 + rules.MANUFACTURER_BONUS), 0, 43)
# The quotas to choose from, as shares of the capacity.
_QUOTA_SHARES = np.array([0, 0.05, 0.1, 0.15, 0.2, 0.25, 0.3, 0.35, 0.4, 0.5, 0.6, 0.75, 0.9, 1.1, 1.4])


def exact_searches(report: Report) -> Floats:
    """Own impressions where they equal the searches, because no sampled page differs; NaN elsewhere."""
    steady = (report.advertisers_seen <= SLOTS) & ~(report.positions % 1 > 0).any(axis=1)
    return np.where(steady & (report.impressions > 0), report.impressions, np.nan)


class ImprovedAgent:
    """The filter and the rival model can each be left out, to measure what they are worth."""

    def __init__(
        self,
        briefing: Briefing,
        random: np.random.Generator,
        *,
        particles: bool = True,
        rival_model: bool = True,
    ) -> None:
        self._briefing = briefing
        self._filter = PopulationFilter(random) if particles else None
        self._auctions = ByPosition(briefing, random) if rival_model else ByRegression()
        self.populations = _TYPICAL_POPULATIONS.copy()
        """Per day: the latest estimate or prediction."""
        self._rungs: list[Ints] = []
        self._sales = briefing.opening_sales

    def read(self, report: Report) -> None:
        searches = exact_searches(report)
        if self._filter:
            self._filter.observe(searches, purchase_chances(np.minimum(report.advertisers_seen, SLOTS)))
            self.populations[report.day :][: REPORT_DELAY_DAYS + 1] = self._filter.predict(REPORT_DELAY_DAYS)
        expected = demand(self._briefing, self.populations[report.day], 1).searches
        bids = LADDER[self._rungs[report.day]]
        self._auctions.observe(bids, report, np.where(np.isnan(searches), expected, searches))
        self._sales.append(float(report.conversions.sum()))

    def bid(self, day: int) -> Bids:
        landscape, sales, capacity = self._auctions.landscape(), self._sales, self._briefing.capacity

        def prospects(on: int) -> _Prospects:
            return _Prospects(demand(self._briefing, self.populations[on], _USUAL_DISCOUNT), landscape)

        if day:
            # Yesterday's report is not in yet.
            orders = prospects(day - 1).orders(self._rungs[-1])
            sales = [*sales, float(discounted_sales(orders, sum(sales[1 - WINDOW_DAYS :]), capacity))]
        today = prospects(day)
        quota = plan_quota(today.frontier(capacity), sales, capacity, DAYS - day)
        (multiplier,) = find_multipliers(
            lambda tried: today.orders(today.best_rungs(tried[0])),
            np.array([quota]),
            elasticity=1,
            highest=_MULTIPLIERS[0],
        )
        self._rungs.append(today.best_rungs(multiplier))
        return Bids(LADDER[self._rungs[-1]])


class _Prospects:
    """What each query brings on one day at each rung. Orders are sales before the capacity discount."""

    def __init__(self, expected: Demand, landscape: Landscape) -> None:
        searches, conversion_rate, self._revenue = (values[:, None] for values in expected)
        self._sales = landscape.clicks * searches * conversion_rate
        self._cost = landscape.cost * searches

    def best_rungs(self, multiplier: Any) -> Ints:
        """The Lagrangian: each query's most profitable bid if a sale earned `multiplier` less."""
        return (self._sales * (self._revenue - multiplier) - self._cost).argmax(axis=-1)

    def orders(self, rungs: Ints) -> Any:
        return self._sales[_QUERY, rungs].sum(axis=-1) / _USUAL_DISCOUNT

    def frontier(self, capacity: int) -> Frontier:
        rungs = self.best_rungs(_MULTIPLIERS[:, None, None])
        orders = self.orders(rungs)
        revenue = self._sales[_QUERY, rungs] @ self._revenue[:, 0] / _USUAL_DISCOUNT
        quotas = np.maximum(np.minimum(_QUOTA_SHARES * capacity, orders[-1]), 1)
        return Frontier(
            quotas,
            np.interp(quotas, orders, revenue) / quotas,
            np.interp(quotas, orders, self._cost[_QUERY, rungs].sum(axis=-1)),
        )
