"""The public rules of the 2010 finals, which agents may use. Triples are for focus levels F0, F1 and F2."""

from dataclasses import dataclass
from functools import cached_property
from typing import Any

import numpy as np

from shopbid.contracts.arrays import Floats, Ints

ADVERTISERS = 8
DAYS = 60
SLOTS = 5
SAMPLED_PAGES = 10

CAPACITIES = (300, 300, 450, 450, 450, 450, 600, 600)
WINDOW_DAYS = 5
CAPACITY_DISCOUNT = 0.996

UNIT_PROFIT = 10.0
MANUFACTURER_BONUS = 0.4
COMPONENT_BONUS = 0.6
TARGETING_EFFECT = 0.5
PROMOTION_BONUS = 0.5

# Product 3m + c is manufacturer m's component c.
PRODUCTS = 9
MANUFACTURER, COMPONENT = np.divmod(np.arange(PRODUCTS), 3)
GENERIC_AD = -1

# Query 0 names nothing, 1 to 3 a manufacturer, 4 to 6 a component, and 7 to 15 a product.
QUERIES = 16
FOCUS = np.repeat([0, 1, 2], [1, 6, 9])
PRODUCT_QUERIES = np.stack([0 * COMPONENT, 1 + MANUFACTURER, 4 + COMPONENT, 7 + np.arange(PRODUCTS)], axis=1)
"""The four queries that the users of each product send."""

BASE_CONVERSION = np.array([0.11, 0.23, 0.36])[FOCUS]

# The ranges, per query, from which a game draws its hidden values.
AD_EFFECT_RANGE = np.array([[0.2, 0.3, 0.4], [0.3, 0.4, 0.5]])[:, FOCUS]
CONTINUATION_RANGE = np.array([[0.2, 0.3, 0.4], [0.5, 0.6, 0.7]])[:, FOCUS]
RESERVE_RANGE = np.array([[0.08, 0.29, 0.46], [0.29, 0.46, 0.60]])[:, FOCUS]
PROMOTED_RESERVE_SPREAD = 0.5


def with_odds(chance: Any, factor: Any) -> Floats:
    """The chance after its odds are multiplied by the factor."""
    return chance * factor / (chance * factor + 1 - chance)


def capacity_discount(window_sales: Any, capacity: Any) -> Floats:
    return CAPACITY_DISCOUNT ** np.maximum(window_sales - capacity, 0)


@dataclass(frozen=True)
class Briefing:
    """What an advertiser is told before the game."""

    capacity: int
    manufacturer: int
    component: int
    squashing: float
    promoted_slots: int

    @cached_property
    def revenue(self) -> Floats:
        """Of one sale, by the buyer's product."""
        return UNIT_PROFIT * np.where(self.manufacturer == MANUFACTURER, 1 + MANUFACTURER_BONUS, 1)

    @cached_property
    def conversion_odds(self) -> Floats:
        """The factor on the odds of a sale, by the buyer's product."""
        return np.where(self.component == COMPONENT, 1 + COMPONENT_BONUS, 1)

    @property
    def opening_sales(self) -> list[float]:
        """What the days before the game count toward the capacity window."""
        return [self.capacity / WINDOW_DAYS] * (WINDOW_DAYS - 1)


@dataclass(frozen=True, eq=False)
class Bids:
    """An advertiser's orders for one day. Each field but the last is one value or one per query."""

    amounts: Floats
    ads: Any = GENERIC_AD
    """The product that the ad names."""
    query_limits: Any = np.inf
    day_limit: float = np.inf


@dataclass(frozen=True, eq=False)
class Report:
    """What an advertiser is told about one day, per query."""

    day: int
    impressions: Floats
    promoted_impressions: Floats
    clicks: Floats
    cost: Floats
    conversions: Floats
    revenue: Floats
    position: Floats
    """The exact mean, from 1; NaN if the ad was never shown."""
    rival_positions: Floats
    """Queries by rivals: the mean over ten sampled pages; NaN for a rival on none of them."""
    rival_ads: Ints

    @cached_property
    def positions(self) -> Floats:
        """The rivals', and then the advertiser's own."""
        return np.column_stack([self.rival_positions, self.position])

    @cached_property
    def advertisers_seen(self) -> Ints:
        return np.isfinite(self.positions).sum(axis=1)
