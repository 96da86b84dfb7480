"""What one cycle must tell the next, beyond the reports, the ledger and the runs."""

from dataclasses import dataclass, field
from datetime import date

from shopbid.runs import Hold, HoldKind

Span = tuple[date, date]
"""A first and a last day."""


@dataclass
class State:
    identity: str | None = None
    currency: str | None = None
    timezone: str | None = None
    paused_because: str | None = None
    """Set by a rollback or a release, until the operator resumes."""

    subject_counts: dict[str, int] = field(default_factory=dict)
    ledger_days: dict[str, list[date]] = field(default_factory=dict)
    """Both by lever: what must be on disk."""
    last_pruned_run: int = 0

    report_source: str | None = None
    """A digest of the adapter's options when the reports were pulled."""
    pulled_since: date | None = None
    """Every day from this one on has been asked for."""
    restatement_days: int | None = None
    faulty_spans: list[Span] = field(default_factory=list)
    """Of tracking. What a broken tag counted, such as page views, does not arrive as late as orders do."""

    approvals: tuple[date, frozenset[Hold]] | None = None
    """The holds that the operator lifted, for that day."""
    accepted_unmatched_share: float = 0.0
    accepted: frozenset[tuple[HoldKind, date]] = frozenset()
    breaks: frozenset[Span] = frozenset()
    """These three are a plan's `Memory`."""

    holdout: tuple[date, float] | None = None
    """The first push with the present share, and that share."""
    first_holdout_since: date | None = None
