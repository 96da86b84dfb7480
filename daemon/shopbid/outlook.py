"""What a plan expects of the whole account: its goals, other levels of spend, and the cost of boosts."""

from dataclasses import dataclass
from enum import StrEnum


class GoalState(StrEnum):
    SLACK = "slack"
    BINDS = "binds"
    OUT_OF_REACH = "out-of-reach"


@dataclass(frozen=True)
class Goal:
    name: str
    """Its key under `limits`, or `platform_budget` for a campaign's budget on the platform."""
    state: GoalState
    wanted: float
    expected: float
    """In the unit of `wanted`. Out of reach, it is the nearest goal that can be met."""
    message: str
    """All of this as a sentence, with the cause and the remedy where it is out of reach."""
    campaign: str = ""


@dataclass(frozen=True)
class Point:
    """The account's mean day, once the bids and targets have settled and all conversions have arrived."""

    cost: float
    revenue: float
    """As the tag reports it, which is what a ROAS is counted in."""
    profit: float
    extrapolated: bool = False
    """Whether the account has never spent at this level."""

    @property
    def roas(self) -> float:
        return self.revenue / self.cost if self.cost else 0.0


@dataclass(frozen=True)
class WhatIf:
    today: Point
    """At the bids and targets in force."""
    peak: Point
    """The most profit, whatever the goals. It may lie outside the curve."""
    curve: tuple[Point, ...]
    """The best use of 0.5, 0.65, 0.8, 1, 1.2, 1.5 and 2 times today's spend, as far as those can be reached."""


@dataclass(frozen=True)
class Outlook:
    goals: tuple[Goal, ...] = ()
    """Every goal in the config, and the platform's budgets where they bind."""
    what_if: WhatIf | None = None
    """None while there is too little to go on."""
    boost_cost: float | None = None
    """The profit a day that the boosts in force give up; None without any."""
