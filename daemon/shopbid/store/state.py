"""What one cycle must tell the next, beyond the reports, the ledger and the runs."""

from dataclasses import dataclass, field
from datetime import date

from shopbid.runs import Hold, HoldKind

Span = tuple[date, date]
"""A first and a last day."""


@dataclass
class SideState:
    """Of one side of the account."""

    report_source: str | None = None
    """A digest of the adapter's options when the reports were pulled."""
    pulled_since: date | None = None
    """Every day from this one on has been asked for."""
    restatement_days: int | None = None
    faulty_spans: list[Span] = field(default_factory=list)
    """Of tracking. What a broken tag counted, such as page views, does not arrive as late as orders do."""

    accepted_unmatched_share: float = 0.0
    accepted_campaign_factors: dict[str, float] = field(default_factory=dict)
    accepted: frozenset[tuple[HoldKind, date]] = frozenset()
    breaks: frozenset[Span] = frozenset()
    """These three are a plan's `Memory`."""


@dataclass
class State(SideState):
    """Of the whole account, and of its bid side."""

    steered: SideState = field(default_factory=SideState)

    identity: str | None = None
    currency: str | None = None
    timezone: str | None = None
    paused_because: str | None = None
    """Set by a rollback or a release, until the operator resumes."""

    subject_counts: dict[str, int] = field(default_factory=dict)
    ledger_days: dict[str, list[date]] = field(default_factory=dict)
    """Both by lever: what must be on disk."""
    last_pruned_run: int = 0

    approvals: tuple[date, frozenset[Hold]] | None = None
    """The holds that the operator lifted, for that day."""

    holdout: tuple[date, float] | None = None
    """The first push with the present share, and that share."""
    first_holdout_since: date | None = None

    def side(self, steered: bool) -> SideState:
        return self.steered if steered else self
