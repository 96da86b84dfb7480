"""What an adapter does: read one account, and push bids to it. It knows no statistics.

In every frame a product is `item_id` (text, matched without regard to case) and, where the source has
ad groups, `placement` (text). Large frames should hold these as categoricals. Dates are datetime64.
A campaign is its `campaign_id` or, where the source has no ids, its name in `campaign`. The core checks every
frame against its schema in `schemas`.
"""

from collections.abc import Collection, Iterator, Mapping, Sequence
from dataclasses import dataclass, field
from datetime import date
from enum import IntEnum, StrEnum
from pathlib import Path
from typing import Any, ClassVar, Literal, Protocol, runtime_checkable

import pandas as pd

from shopbid.config.fields import Section
from shopbid.contracts.arrays import Ints
from shopbid.contracts.tiers import Tiers


@dataclass(frozen=True)
class AdapterContext:
    state_dir: Path
    """The adapter's own folder inside the state folder. It may not exist yet."""
    currency: str | None
    """`account.currency` of the config."""
    timezone: str | None
    seed: int
    read_only: bool = False
    """True for commands that store nothing: the adapter leaves no cache behind."""
    tiers: Tiers | None = None


@dataclass(frozen=True)
class Account:
    """Facts about the account. None leaves a fact to the config or to a default."""

    identity: str
    """A state folder serves one identity only, such as `google-ads:1234567890`."""
    currency: str | None = None
    timezone: str | None = None
    billable_unit_micros: int | None = None
    restatement_days: int = 30
    """How far back stored reports can still change. That many days are pulled again in each cycle."""
    lag_curve: Sequence[float] | None = None
    """Element k is the share of a day's conversions that a report pulled k + 1 days later shows."""
    changes_allowed: int | None = None
    """How many bid changes the platform's quota has room for now."""
    api_end: date | None = None
    """When the API version in use stops working."""
    offline: bool = False
    """True where a person carries the bids to the platform. The core then reads from the reports which bids
    are in force, and whether a budget runs out."""
    delays_conversions: bool = False
    """True where a conversion takes hours to reach the reports, and `lag_curve` leaves that out. The core then
    learns the delay from how yesterday is restated."""


@dataclass(frozen=True)
class Reports:
    rows: pd.DataFrame
    """`REPORT_COLUMNS`, optionally with `placement` and the campaign; money in currency units. Repeats are summed.

    Optional too are the `SHARE_COLUMNS`, from 0 to 1, with NaN where the platform gives none. Those of
    repeats are combined by the totals that they imply. Optional also are the `CART_COLUMNS`, in currency units:
    the revenue of the orders with cart data, and the cost and gross profit of their goods that have a cost.
    """
    covered: Collection[date]
    """The days on which a product without a row had no traffic. Other days are unknown."""
    budget_limited: Collection[tuple[date, str]] = field(default_factory=tuple)
    """Each day on which a campaign's budget ran out, with the campaign's id or name as in the catalogue."""
    read_on: Mapping[date, date] = field(default_factory=dict)
    """When a day's figures were taken from the platform, if not on the day after the last covered one."""


class PushStatus(IntEnum):
    APPLIED = 1
    REJECTED = 2
    """The platform refused this bid."""
    DEFERRED = 3
    """Not sent: no quota or room was left, or the live bid is no longer the expected one."""


@dataclass(frozen=True)
class PushBatch:
    """What is certain about some of the changes. One that no batch names is read back in the next cycle."""

    rows: Ints
    """Positions in the frame of changes."""
    status: PushStatus
    note: str = ""


class Adapter(Protocol):
    """Failures are raised as `InputError`, `PlatformError` or `CredentialsError`."""

    Options: ClassVar[type[Section]]

    def __init__(self, options: Any, context: AdapterContext) -> None: ...

    def account(self) -> Account:
        """Called first. An instance serves one look at the account, so it may keep whatever it reads."""

    def catalog(self, today: date) -> pd.DataFrame:
        """One row per product, with `item_id` and `price` (the selling price; NaN if unknown).

        Optional: the rest of `TEXT_COLUMNS` and `ECONOMIC_COLUMNS`, `in_stock`, and `eligible` (False
        when disapproved or paused).
        """

    def reports(self, first: date, last: date) -> Reports:
        """What the source has for these days, both included."""

    def live_bids(self, today: date) -> pd.DataFrame:
        """`item_id` and `bid_micros`, the bid in force (0 if none). A product left out has no known bid.

        Optional columns:
        - `own` (True): False where the product only inherits a group's bid.
        - `blocked` (""): why no bid may be pushed: a `Reason`, or a short word of its own.
        - `modifier` (1.0): the largest factor by which the platform can multiply the bid; at least 1.
        - `unchanged_since` (NaT): the bid has stood since this day, so what was pushed from that day on
          never reached the platform.
        - `ours` (False): the bid is an earlier push that has only now arrived, and so no person's edit.
        """

    def push(self, today: date, changes: pd.DataFrame, *, urgent: bool = False) -> Iterator[PushBatch]:
        """Set `bid_micros` where the live bid is still `expected_micros`; the most valuable rows come first.

        Yield after each request: the caller records the batch, and may stop there; an adapter that
        waits yields empty batches meanwhile. `urgent` marks a rollback, which may use reserved quota, and
        in which a `bid_micros` of 0 withdraws the bid.
        """


@dataclass(frozen=True)
class Finding:
    level: Literal["ok", "warning", "error"]
    text: str


@runtime_checkable
class Checkable(Protocol):
    """An adapter with more to tell `shopbid check`."""

    def findings(self, today: date) -> Sequence[Finding]: ...


@runtime_checkable
class GivesNotes(Protocol):
    """An adapter with something to tell the operator in every run."""

    def notes(self, today: date) -> Sequence[str]: ...


class BiddingMode(StrEnum):
    MANUAL = "manual"
    TARGET_ROAS = "target-roas"
    AUTOMATED = "automated"
    """Any other way in which the platform bids."""
    UNKNOWN = "unknown"


class CampaignStatus(StrEnum):
    RUNNING = "running"
    PAUSED = "paused"
    """Or ended, or not started."""


@runtime_checkable
class ListsCampaigns(Protocol):
    def campaigns(self, today: date) -> pd.DataFrame:
        """One row per campaign that advertises products, whether or not shopbid bids in it.

        `campaign` (its name), `mode` (a `BiddingMode`) and `status` (a `CampaignStatus`); optionally
        `campaign_id`, `target_roas` (a ratio) and `daily_budget`, both NaN where there is none, and
        `learning` (True while the platform says that its bidding has yet to settle), and `feed_label`.
        """


@runtime_checkable
class Publishes(Protocol):
    """An adapter that keeps files for people, which a new reading or a kill can leave out of date."""

    def publish(self, today: date) -> None:
        """Bring them up to date. Called once what `live_bids` gave is stored, and never by a preview."""


@runtime_checkable
class Releases(Protocol):
    """An adapter that changes the account's structure to place its bids, and can undo that."""

    def release_preview(self) -> pd.DataFrame:
        """A table for the operator of what `release` would do; without rows if there is nothing."""

    def release(self) -> None:
        """Safe to repeat. The core records the bids that are live afterwards."""
