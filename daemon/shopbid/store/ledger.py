"""The bid in force per product and day, who set it, and the day's price and eligibility.

Each day with a cycle has one page; on a day without one, the page before it still holds.
"""

# ruff: noqa: RUF009

import json
from collections.abc import Iterable, Sequence
from dataclasses import asdict, dataclass, field, fields
from datetime import date
from enum import IntEnum
from typing import Any, Self

import numpy as np
import pyarrow as pa

from shopbid.config.models import Limits
from shopbid.contracts.arrays import Bools, Floats, Ints
from shopbid.contracts.money import default_billable_unit_micros
from shopbid.errors import StoreError
from shopbid.runs import SUCCESSES, Status
from shopbid.store.database import RESTORE, Database, store_errors
from shopbid.store.journal import APPLIED, INTENT, Entry, Journal
from shopbid.store.parquet import Columns, DayFiles, as_columns, read_table, save_table

_PAGES = "pages"
_BACKUP = "backup"


class Setter(IntEnum):
    FOUND = 0
    """Seen for the first time, or inherited from a group."""
    SHOPBID = 1
    PERSON = 2
    ROLLBACK = 3
    """Or a release."""


def _column(dtype: Any, blank: Any = 0) -> Any:
    return field(default_factory=lambda: np.empty(0, dtype), metadata={"blank": blank})


@dataclass(eq=False)
class Page:
    """Arrays are indexed by product number. Micros are 0 where there is no bid."""

    day: date
    journal_id: int = 0
    """The last journal entry that the page reflects."""
    bid_micros: Ints = _column(np.int64)
    start_micros: Ints = _column(np.int64)
    """What the day's steps are counted from."""
    pending_micros: Ints = _column(np.int64, -1)
    """Sent, with no answer yet; -1 for none."""
    pending_by: Ints = _column(np.int8)
    set_by: Ints = _column(np.int8)
    set_on: Ints = _column(np.int32)
    """As a date's ordinal."""
    changed_unseen: Bools = _column(bool)
    """Changed by others at an unknown time since the page before."""
    changed_midday: Bools = _column(bool)
    """Changed by others between two cycles of this day."""
    eligible: Bools = _column(bool)
    price: Floats = _column(np.float64, np.nan)
    accepted_profit: Floats = _column(np.float64, np.nan)

    def columns(self) -> Columns:
        return {column.name: getattr(self, column.name) for column in fields(self) if column.metadata}

    def grown(self, count: int) -> Self:
        """A copy with room for this many products."""
        columns = {}
        for column in (column for column in fields(self) if column.metadata):
            values = getattr(self, column.name)
            blanks = np.full(max(count - len(values), 0), column.metadata["blank"], values.dtype)
            columns[column.name] = np.concatenate([values, blanks])
        return type(self)(self.day, self.journal_id, **columns)

    def next_day(self, day: date) -> Self:
        page = self.grown(0)
        page.day = day
        page.start_micros[:] = page.bid_micros
        page.pending_micros[:] = -1
        page.changed_unseen[:] = page.changed_midday[:] = False
        return page

    def set_bids(self, products: Ints | Bools, micros: Ints, setter: int | Ints) -> None:
        self.bid_micros[products] = micros
        self.set_by[products] = setter
        self.set_on[products] = self.day.toordinal()
        self.pending_micros[products] = -1
        # Only shopbid's own steps count against the day's step limit; other changes move its origin.
        stepped = self.set_by[products] == Setter.SHOPBID
        self.start_micros[products] = np.where(stepped, self.start_micros[products], micros)

    def fold(self, entry: Entry) -> None:
        setter = Setter.SHOPBID if entry.run_kind == "cycle" else Setter.ROLLBACK
        self.pending_micros[entry.product] = entry.bid_micros if entry.event == INTENT else -1
        self.pending_by[entry.product] = setter
        if entry.event == APPLIED:
            self.set_bids(entry.product, entry.bid_micros, setter)
        self.journal_id = entry.id


@dataclass(frozen=True)
class Pace:
    """How shopbid was allowed to move bids when a backup was made."""

    max_step: float | None
    edit_days: int
    unit_micros: int


def mark_as_backup(copy: Database, limits: Limits) -> None:
    pace = Pace(limits.max_step, limits.edit_days, default_billable_unit_micros(copy.fact("currency")))
    copy.set_fact(_BACKUP, json.dumps(asdict(pace)))


class Ledger:
    """Changes stay in memory until `save`, so a preview can use them too."""

    def __init__(self, database: Database, journal: Journal) -> None:
        self.files = DayFiles(database.path.with_name("bids"))
        self._database, self._journal = database, journal
        self._open: dict[date, Page] = {}

    def days(self) -> list[date]:
        return sorted({*self.files.days(), *self._open})

    def pace_since_backup(self) -> Pace | None:
        """None unless this is a restored backup that has saved no page yet."""
        marker = self._database.fact(_BACKUP)
        return Pace(**json.loads(marker)) if marker else None

    def read(self, day: date, columns: Sequence[str]) -> Columns:
        if day in self._open:
            return {name: getattr(self._open[day], name) for name in columns}
        return as_columns(read_table(self.files.path(day), columns))

    def page(self, day: date, count: int = 0) -> Page:
        """The page to change, with room for this many products."""
        if day not in self._open:
            table = read_table(self.files.path(day))
            journal_id = int(table.schema.metadata[b"journal_id"])
            self._open[day] = Page(day, journal_id, **as_columns(table.drop_columns("product"))).grown(count)
        elif count > len(self._open[day].bid_micros):
            self._open[day] = self._open[day].grown(count)
        return self._open[day]

    def latest(self, today: date, count: int = 0) -> Page:
        """The newest page up to today, with whatever the journal knows beyond it."""
        days = self.days()
        if missing := self._expected().difference(days):
            raise StoreError(f"{self.files.path(min(missing))} is missing; {RESTORE}")
        known = [day for day in days if day <= today]
        if not known:
            return self.add(Page(today).grown(count))
        page = self.page(known[-1], count)
        if known[-1] == days[-1]:
            for entry in self._journal.after(page.journal_id):
                page.fold(entry)
        return page

    def add(self, page: Page) -> Page:
        self._open[page.day] = page
        return page

    def save(self) -> None:
        """The oldest first: a newer page vouches for what the older ones say."""
        for day, page in sorted(self._open.items()):
            table = pa.table({"product": np.arange(len(page.bid_micros), dtype=np.int32), **page.columns()})
            save_table(self.files.path(day), table, {"journal_id": str(page.journal_id)})
        self._open = dict(sorted(self._open.items())[-1:])
        # Both after the pages, so that a kill leaves none listed but unwritten, and a restore still known.
        self._database.set_fact(_BACKUP, None)
        self._expect(self._expected().union(self.days()))

    def forget_after(self, day: date) -> None:
        self._expect(kept for kept in self._expected() if kept <= day)
        for later in (later for later in self.files.days() if later > day):
            with store_errors(self.files.folder):
                self.files.path(later).unlink()

    def _expect(self, days: Iterable[date]) -> None:
        self._database.set_fact(_PAGES, json.dumps(sorted(map(str, days))))

    def _expected(self) -> set[date]:
        """The days whose pages must be on disk."""
        listed = self._database.fact(_PAGES)
        return set(map(date.fromisoformat, json.loads(listed) if listed else self._implied_by_runs()))

    def _implied_by_runs(self) -> list[str]:
        """For a state that names only its newest page. A run on an earlier day forgets pages, unless pushed."""
        rows = self._database.query(
            """
            WITH newest AS (SELECT value AS day FROM facts WHERE name = 'newest_page')
            SELECT day FROM newest
            UNION SELECT day FROM runs WHERE id IN (SELECT run FROM journal)
            UNION SELECT day FROM (SELECT day, status, min(day) OVER (ORDER BY id DESC) AS earliest_since FROM runs)
            WHERE status IN (?, ?, ?, ?, ?) AND day = earliest_since AND day <= (SELECT day FROM newest)
            """,
            *SUCCESSES,
            Status.HELD,
        )
        return [day for (day,) in rows]
