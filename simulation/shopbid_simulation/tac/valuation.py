"""What a click on each query is worth to an advertiser."""

from typing import NamedTuple

from shopbid.contracts.arrays import Floats
from shopbid_simulation.tac import rules, users
from shopbid_simulation.tac.rules import Briefing


class Demand(NamedTuple):
    """Per query."""

    searches: Floats
    conversion_rate: Floats
    """Per click, browsing users' clicks included."""
    revenue: Floats
    """Per sale."""


def demand(briefing: Briefing, population: Floats, discount: float) -> Demand:
    searches, shopping = users.expected_searches(population)
    sales = shopping * rules.with_odds(rules.BASE_CONVERSION * discount, briefing.conversion_odds[:, None])
    return Demand(searches, sales.sum(axis=0) / searches, briefing.revenue @ sales / sales.sum(axis=0))
