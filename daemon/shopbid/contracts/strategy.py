"""What a strategy does: turn the record into target bids. The core applies every limit afterwards."""

from collections.abc import Mapping
from dataclasses import dataclass, field
from typing import Any, ClassVar, NamedTuple, Protocol

from shopbid.config.fields import Section
from shopbid.contracts.arrays import Bools, Floats, Texts
from shopbid.contracts.record import Record


class Outcome(NamedTuple):
    """Expected per product on an ordinary day; conversions include those that arrive late."""

    clicks: Floats
    cost: Floats
    conversions: Floats


class Forecast(Protocol):
    @property
    def sale_profit(self) -> Floats:
        """What the strategy takes one conversion to earn."""

    def at(self, bids: Floats) -> Outcome:
        """Today's outcome at these bids, all finite and positive, if every product were eligible."""

    def best_bids(self, sale_profit: Floats) -> Floats:
        """The targets if a conversion earned this instead. Budgets and capacity act through it."""


@dataclass(frozen=True, eq=False)
class Proposal:
    target: Floats
    """Finite and not negative, wherever the bid is not kept and the product has a `sale_profit`."""
    reason: str | Texts
    """A short word for all products or for each, from a small fixed set: it becomes a metric label."""
    keep: Bools | None = None
    """Products whose bid should stay as it is."""
    figures: Mapping[str, Floats] = field(default_factory=dict)
    """Stored with the plan. `explain` puts words to `conversion_rate`, `conversion_rate_low`,
    `conversion_rate_high`, `own_evidence`, `reward_per_click` and `elasticity`, and lists the rest."""
    priority: Floats | None = None
    """What each change is worth a day, learning included. Decides which changes fit a quota."""
    forecast: Forecast | None = None


class Strategy(Protocol):
    Options: ClassVar[type[Section]]

    def __init__(self, options: Any) -> None: ...

    def propose(self, record: Record) -> Proposal:
        """A pure function of the record, which is read-only."""
