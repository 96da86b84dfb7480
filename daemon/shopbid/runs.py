"""What a run did. Light enough for `status` and the metrics to import."""

import time
from dataclasses import dataclass, field, replace
from datetime import date
from enum import StrEnum
from typing import Self

from shopbid.contracts.tier_advice import TierAdvice
from shopbid.outlook import Outlook

_FOLLOW_UP_SECONDS = 12 * 3600


class HoldKind(StrEnum):
    REPORTS_MISSING = "reports-missing"
    REPORTS_STALE = "reports-stale"
    REPORTS_PARTIAL = "reports-partial"
    CATALOG_MISMATCH = "catalog-mismatch"
    SALES_MISSING = "sales-missing"
    SALES_REPEATED = "sales-repeated"
    VALUE_MISMATCH = "value-mismatch"
    TRACKING_BREAK = "tracking-break"
    PROFIT_JUMP = "profit-jump"
    BIDS_NOT_IN_FORCE = "bids-not-in-force"
    MOVES_NOT_IN_FORCE = "moves-not-in-force"


@dataclass(frozen=True)
class Hold:
    kind: HoldKind
    message: str = field(compare=False)
    subject: str = ""
    """What an approval is of. It is the message, unless that leaves some of it out or has figures that move."""
    steered: bool = False
    """Whether it holds the steered side, and not the bids."""

    def __post_init__(self) -> None:
        object.__setattr__(self, "subject", self.subject or self.message)

    @property
    def whole_plan(self) -> bool:
        """False where bidding goes on with what is sound."""
        return self.kind not in (
            HoldKind.TRACKING_BREAK,
            HoldKind.PROFIT_JUMP,
            HoldKind.BIDS_NOT_IN_FORCE,
            HoldKind.MOVES_NOT_IN_FORCE,
        )


class RunKind(StrEnum):
    CYCLE = "cycle"
    ROLLBACK = "rollback"
    RELEASE = "release"


class Status(StrEnum):
    RUNNING = "running"
    DONE = "done"
    PARTLY_HELD = "partly-held"
    DRY_RUN = "dry-run"
    PAUSED = "paused"
    HELD = "held"
    FAILED = "failed"
    INTERRUPTED = "interrupted"


PUSHED = (Status.DONE, Status.PARTLY_HELD)
SUCCESSES = (*PUSHED, Status.DRY_RUN, Status.PAUSED)
PUSH_OUTCOMES = ("applied", "rejected", "deferred", "unconfirmed")


@dataclass(frozen=True)
class Totals:
    """For one day, in currency units."""

    clicks: float
    cost: float
    conversions: float
    profit: float


@dataclass(frozen=True)
class Edit:
    item_id: str
    placement: str
    bid: float
    expires: date
    """The first day on which shopbid may change the bid again."""


@dataclass(frozen=True)
class Lift:
    """What shopbid's products earned beyond what the holdout says they would have, per day."""

    since: date
    days: int
    estimate: float | None = None
    low: float | None = None
    high: float | None = None
    """The 95% interval. All three are None while there is too little to go on."""


@dataclass(frozen=True)
class Gain:
    """The estimated profit a day beyond what the merchant's own bids and targets would have earned."""

    since: date
    days: int
    estimate: float
    low: float
    high: float
    """The 90% range."""


@dataclass(frozen=True)
class WholeAccount:
    """Both sides and the ads that show no product, with an allowance for late conversions."""

    newest_report: date
    reported_conversions: float
    """Those of that day that have arrived."""
    last_day: Totals
    usual_day: Totals | None


@dataclass(frozen=True)
class AccountSummary:
    currency: str | None = None
    api_end: date | None = None
    newest_report: date | None = None
    last_day: Totals | None = None
    """The newest report's totals, as reported."""
    usual_day: Totals | None = None
    """The mean of the 14 reported days before it, with an allowance for late conversions."""
    edit_count: int = 0
    edits: tuple[Edit, ...] = ()
    """The first few, soonest to expire first."""
    other_edits: dict[str, int] = field(default_factory=dict)
    """By lever, how many targets, tiers and notices are left alone because people edited them."""
    steered: AccountSummary | None = None
    """The steered side's reports. An account without a bid side has them above too."""
    whole: WholeAccount | None = None
    currency_digits: int = 2
    lag_curve: tuple[float, ...] | None = None
    delays_conversions: bool = False
    """These two are the account's, so that the report allows for late conversions as the run did."""

    def amount(self, value: float, sign: str = "") -> str:
        """Like "1,250.00 EUR". With the `sign` "+", a gain has one too."""
        return f"{value:{sign}z,.{self.currency_digits}f} {self.currency or ''}".strip()


@dataclass(frozen=True)
class CampaignSummary:
    """Part of a row of `SteeringPlan.campaigns`, with None for NaN. Money is per day."""

    key: str
    name: str
    steered: bool
    reason: str
    current_target_roas: float | None = None
    target_roas: float | None = None
    """The next one."""
    best_target_roas: float | None = None
    break_even_roas: float | None = None
    profit: float | None = None
    cost: float | None = None
    gain: float | None = None
    gain_low: float | None = None
    gain_high: float | None = None


@dataclass(frozen=True)
class SteeringSummary:
    campaigns: tuple[CampaignSummary, ...] = ()
    """The steered side's, then the bid side's."""
    tier_advice: TierAdvice | None = None
    moves: int = 0
    """How many items the plan moves to another tier."""
    advice_holds: tuple[Hold, ...] = ()
    """The steered side's holds while it only gives advice. They are notes then, but can be approved."""
    tiers_obstacle: str = ""
    """`tiers-not-ready` or `label-in-use`, while that keeps every item in its tier."""

    @property
    def active_campaigns(self) -> list[CampaignSummary]:
        return [each for each in self.campaigns if each.steered or each.cost]


@dataclass(frozen=True)
class PlanSummary:
    strategy: str = ""
    digest: str = ""
    """Empty where no plan was stored."""
    holds: tuple[Hold, ...] = ()
    notes: tuple[str, ...] = ()
    tracking_breaks: tuple[str, ...] = ()
    """Those that reach into the last three reported days."""
    lift: Lift | None = None
    gain: Gain | None = None
    """None until shopbid has changed something and a report shows the result."""
    by_mip: dict[str, int] = field(default_factory=dict)
    by_reason: dict[str, int] = field(default_factory=dict)
    by_limit: dict[str, int] = field(default_factory=dict)
    """How many bids each limit moved; `max_changes` is the backlog."""
    multipliers: dict[str, float] = field(default_factory=dict)
    forecast: Totals | None = None
    """For the run's day, at the planned bids."""
    managed_spend_share: float | None = None
    steering: SteeringSummary = SteeringSummary()
    outlook: Outlook = field(default_factory=Outlook)

    @property
    def held(self) -> bool:
        """Whether a hold stops all of one side's plan."""
        return any(hold.whole_plan for hold in self.holds)

    @property
    def approvable(self) -> tuple[Hold, ...]:
        return self.holds + self.steering.advice_holds

    @property
    def past_breaks(self) -> list[str]:
        """Those that no hold speaks of."""
        return [
            found for found in self.tracking_breaks if not any(found in hold.message for hold in self.holds)
        ]


@dataclass(frozen=True)
class PushCounts:
    planned: int = 0
    applied: int = 0
    rejected: int = 0
    deferred: int = 0
    unconfirmed: int = 0
    """Changes whose fate the next cycle reads back from the platform."""


@dataclass(frozen=True)
class PushSummary(PushCounts):
    """Its own counts are of all levers together."""

    notes: tuple[str, ...] = ()
    by_lever: dict[str, PushCounts] = field(default_factory=dict)
    """Empty in runs from the time when bids were the only lever."""

    def of(self, lever: str) -> PushCounts:
        return self if lever == "bid" and not self.by_lever else self.by_lever.get(lever, PushCounts())

    def plus(self, lever: str, **counts: int) -> Self:
        def added[T: PushCounts](before: T) -> T:
            return replace(before, **{name: getattr(before, name) + more for name, more in counts.items()})

        own = added(self.by_lever.get(lever, PushCounts()))
        return replace(added(self), by_lever=self.by_lever | {lever: own})


@dataclass(frozen=True)
class Run:
    day: date
    started_at: float
    kind: RunKind = RunKind.CYCLE
    id: int = 0
    """0 until it is stored."""
    status: Status = Status.RUNNING
    finished_at: float | None = None
    dated: bool = False
    """Whether the operator named the day, and not the clock."""
    repeated: bool = False
    """Whether a later cycle found nothing new, and gives this run as its result."""
    config_digest: str = ""
    error: str = ""
    error_kind: str = ""
    stage_seconds: dict[str, float] = field(default_factory=dict)
    account: AccountSummary = field(default_factory=AccountSummary)
    plan: PlanSummary = field(default_factory=PlanSummary)
    push: PushSummary = field(default_factory=PushSummary)

    @property
    def succeeded(self) -> bool:
        return self.status in SUCCESSES

    @property
    def pushed_status(self) -> Status:
        return Status.PARTLY_HELD if self.plan.holds else Status.DONE

    @property
    def day_for_follow_ups(self) -> date | None:
        """A command given soon after `run --once --date` belongs to that day, and any other to the clock's."""
        return self.day if self.dated and time.time() - self.started_at < _FOLLOW_UP_SECONDS else None
