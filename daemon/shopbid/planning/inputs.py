"""What a plan is made from."""

from collections.abc import Mapping
from dataclasses import dataclass, field
from datetime import date

from shopbid.contracts.arrays import Bools, Floats, Ints, Texts
from shopbid.contracts.record import History, Products
from shopbid.runs import Hold, HoldKind

BUDGET_DAYS = 21


@dataclass(frozen=True, eq=False)
class Memory:
    """What earlier cycles and the operator have accepted, or have not."""

    unmatched_share: float = 0.0
    profit: Floats | None = None
    """Each product's regular profit per sale as last accepted; NaN for a new product."""
    accepted: frozenset[tuple[HoldKind, date]] = frozenset()
    """The approvals that last, each with its day."""
    breaks: frozenset[tuple[date, date]] = frozenset()
    """The first and last day of each tracking break that was seen. Its lasting must not make it sound."""
    campaign_factors: Mapping[str, float] = field(default_factory=dict)
    """By key, as last accepted: what an automated campaign's own rules leave of its items' profit."""


@dataclass(frozen=True, eq=False)
class PlanInputs:
    """The optional fields are known only to a daemon with a store and an adapter."""

    today: date
    products: Products
    history: History
    live_micros: Ints
    """The bids in force now; 0 where unknown."""
    billable_unit_micros: int
    start_micros: Ints | None = None
    """The bids at the start of the day, if an earlier cycle has changed them."""
    blocked: Texts | None = None
    """Why a product's bid must not be touched; "" where it may be."""
    budget_limited: Bools | None = None
    """Whether the product's campaign ran out of budget lately."""
    ran_out: Bools | None = None
    """The same for each of the history's last `BUDGET_DAYS` by products, under today's budget; None if never."""
    changes_allowed: int | None = None
    unmatched_cost: Floats | None = None
    """Per day of the history: the spend on products that the catalogue lacks."""
    refused_pull: Hold | None = None
    earlier_bids: Floats | None = None
    """The bids from before the history's first recorded ones, or NaN."""
    offline: bool = False
    memory: Memory = Memory()
    approved: frozenset[Hold] = frozenset()
    """The holds that the operator has seen and lifted. One that has changed since holds again."""
