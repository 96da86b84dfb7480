"""What the steerer sees and proposes. The core applies every limit afterwards.

A ROAS is counted in value as the tag reports it. Money is per day, and ranges hold with 90% probability.
"""

from collections.abc import Callable
from dataclasses import dataclass
from datetime import date
from typing import NamedTuple, Protocol

from shopbid.contracts.arrays import Bools, Floats, Ints, ReadOnlyArrays
from shopbid.contracts.record import History, Products
from shopbid.contracts.tier_advice import TierAdvice as TierAdvice


@dataclass(frozen=True, eq=False)
class Campaigns(ReadOnlyArrays):
    """Arrays are per campaign, and matrices are the history's days by campaigns. NaN is unknown or none."""

    target: Floats
    """At the start of today."""
    steered: Bools
    tier: Bools
    """Whether items may move to and from it."""
    budget: Floats
    targets: Floats
    limited: Bools
    """The days on which its budget ran out."""
    other_cost: Floats
    other_value: Floats
    """Both of ads that show no product of the catalogue."""
    simulated_elasticity: Floats
    """Of value to cost, by the platform's own simulation."""
    profit_offset: Floats
    """What the campaign's own economics, such as another country's, add to its items' `profit_share`."""

    def __len__(self) -> int:
        return len(self.target)


@dataclass(frozen=True, eq=False)
class SteeringRecord(ReadOnlyArrays):
    """A history's rows are one for each product, campaign and day."""

    today: date
    products: Products
    history: History
    campaigns: Campaigns
    row_campaign: Ints
    item_campaign: Ints
    """Where each item is, or is on its way to; -1 for nowhere."""
    movable: Bools
    profit_share: Floats
    """Each item's profit before ads per unit of reported value."""
    order_value: Floats
    """What the tag would report for one sale of the item alone."""
    min_conversions: float
    """Of a tier, in 30 days."""
    max_step: float | None
    boost: Floats | None = None
    """The factor by which each item's profit counts in moves and in `Targets.wanted`, but not in advice."""


class Tiering(NamedTuple):
    """Per item."""

    campaign: Ints
    """Where it should go; its own campaign unless the move pays."""
    gain: Floats
    """Of being in the best tier."""
    urgent: Bools
    """Whether the move pays many times over, or opens or closes a tier."""
    cost: Floats
    platform_error: Floats
    best_target: Floats


class Targets(NamedTuple):
    """Per campaign; NaN for one with nothing to go on."""

    wanted: Floats
    """The best target, with any probe and boost."""
    probing: Bools
    best: Floats
    best_low: Floats
    best_high: Floats
    break_even: Floats
    cost: Floats
    roas: Floats
    """Both expected at the current target."""
    sale_value: Floats
    boost: Floats
    """The mean of its items', weighted by their profit."""
    elasticity: Floats
    """Of value to cost, at the current target."""
    gain: Floats
    gain_low: Floats
    gain_high: Floats


class Steering(Protocol):
    def tiering(self) -> Tiering: ...

    def targets(self, item_campaign: Ints) -> Targets:
        """With the items in these campaigns."""

    def tier_advice(self) -> TierAdvice: ...


Steerer = Callable[[SteeringRecord], Steering]
"""A pure function of the record."""
