"""A lever's value in force per subject and day, and who set it.

Each day with a cycle has one page; on a day without one, the page before it still holds.
"""

# ruff: noqa: RUF009

from collections.abc import Sequence
from dataclasses import dataclass, field, fields
from datetime import date
from enum import IntEnum
from typing import Any, Self

import numpy as np
import pandas as pd
import pyarrow as pa

from shopbid.contracts.arrays import Bools, Floats, Ints
from shopbid.contracts.files import exists
from shopbid.errors import StoreError
from shopbid.levers import Lever
from shopbid.registry import Registry
from shopbid.runs import RunKind
from shopbid.store.database import RESTORE, Database, store_errors
from shopbid.store.journal import APPLIED, INTENT, Entry, Journal
from shopbid.store.parquet import Columns, DayFiles, as_columns, read_table, save_table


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
    """Arrays are indexed by subject number. Micros are 0 where the lever is not set."""

    day: date
    journal_id: int = 0
    """The last journal entry that the page reflects."""
    micros: Ints = _column(np.int64)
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
    # The rest is noted for products only.
    eligible: Bools = _column(bool)
    price: Floats = _column(np.float64, np.nan)
    accepted_profit: Floats = _column(np.float64, np.nan)
    moved_to: Ints = _column(np.int32, -1)
    """The product that has taken this one's place."""
    carried_over: Bools = _column(bool)
    """Whether that one began with this one's bid, as after a rename, so that the two are one setting."""

    def columns(self) -> Columns:
        return {column.name: getattr(self, column.name) for column in fields(self) if column.metadata}

    def grown(self, count: int) -> Self:
        """A copy with room for this many subjects."""
        columns = {}
        for column in (column for column in fields(self) if column.metadata):
            values = getattr(self, column.name)
            blanks = np.full(max(count - len(values), 0), column.metadata["blank"], values.dtype)
            columns[column.name] = np.concatenate([values, blanks])
        return type(self)(self.day, self.journal_id, **columns)

    def next_day(self, day: date) -> Self:
        page = self.grown(0)
        page.day = day
        page.start_micros[:] = page.micros
        page.pending_micros[:] = -1
        page.changed_unseen[:] = page.changed_midday[:] = False
        return page

    def set(self, subjects: Ints | Bools, micros: Ints, setter: int | Ints) -> None:
        self.micros[subjects] = micros
        self.set_by[subjects] = setter
        self.set_on[subjects] = self.day.toordinal()
        self.pending_micros[subjects] = -1
        # Only shopbid's own steps count against the day's step limit; other changes move its origin.
        stepped = self.set_by[subjects] == Setter.SHOPBID
        self.start_micros[subjects] = np.where(stepped, self.start_micros[subjects], micros)

    def fold(self, entry: Entry) -> None:
        setter = Setter.SHOPBID if entry.run_kind == RunKind.CYCLE else Setter.ROLLBACK
        self.pending_micros[entry.subject] = entry.wanted_micros if entry.event == INTENT else -1
        self.pending_by[entry.subject] = setter
        if entry.event == APPLIED:
            self.set(entry.subject, entry.wanted_micros, setter)
        self.journal_id = entry.id


class Ledger(DayFiles):
    def __init__(self, database: Database, lever: Lever) -> None:
        super().__init__(database.folder / f"{lever.name}s")
        self.lever, self._database = lever, database
        self._registry_path = database.folder / f"{lever.subjects}.parquet"

    def registry(self) -> Registry:
        # Counted before the list is read, since a running cycle may lengthen both.
        count = self._database.state().subject_counts.get(self.lever.name, 0)
        keys = pd.DataFrame(columns=self.lever.keys, dtype="str")
        if exists(self._registry_path):
            keys = read_table(self._registry_path).to_pandas()
        if len(keys) < count:
            raise StoreError(
                f"{self._registry_path} lacks {self.lever.subjects} that the store names; {RESTORE}"
            )
        return Registry(keys)

    def save_registry(self, registry: Registry) -> None:
        """Before any file that uses a new number."""
        with self._database.changing_state() as state:
            if len(registry) > state.subject_counts.get(self.lever.name, 0):
                save_table(self._registry_path, pa.Table.from_pandas(registry.keys, preserve_index=False))
                state.subject_counts[self.lever.name] = len(registry)

    def read(self, day: date, columns: Sequence[str]) -> Columns:
        stored = [self.lever.column if name == "micros" else name for name in columns]
        return as_columns(read_table(self.path(day), stored).rename_columns(list(columns)))

    def page(self, day: date, count: int) -> Page:
        """With room for this many subjects."""
        table = read_table(self.path(day))
        columns = as_columns(table.drop_columns("product").rename_columns({self.lever.column: "micros"}))
        return Page(day, int(table.schema.metadata[b"journal_id"]), **columns).grown(count)

    def latest(self, today: date, count: int = 0) -> Page:
        """The newest page up to today, with whatever the journal knows beyond it."""
        days = self.days()
        if missing := set(self._database.state().ledger_days.get(self.lever.name, ())).difference(days):
            raise StoreError(f"{self.path(min(missing))} is missing; {RESTORE}")
        if not (known := [day for day in days if day <= today]):
            return Page(today).grown(count)
        page = self.page(known[-1], count)
        if known[-1] == days[-1]:
            for entry in Journal(self._database).after(self.lever, page.journal_id):
                page.fold(entry)
        return page

    def save(self, pages: Sequence[Page]) -> None:
        """The oldest first: a newer page vouches for what the older ones say."""
        for page in pages:
            table = pa.table({"product": np.arange(len(page.micros), dtype=np.int32), **page.columns()})
            table = table.rename_columns({"micros": self.lever.column})
            save_table(self.path(page.day), table, {"journal_id": str(page.journal_id)})
        # After the pages, so that a kill leaves none listed but unwritten.
        with self._database.changing_state() as state:
            listed = state.ledger_days.get(self.lever.name, [])
            state.ledger_days[self.lever.name] = sorted({*listed, *self.days()})

    def forget_after(self, day: date) -> None:
        with self._database.changing_state() as state:
            listed = state.ledger_days.get(self.lever.name, [])
            state.ledger_days[self.lever.name] = [kept for kept in listed if kept <= day]
        for later in (later for later in self.days() if later > day):
            with store_errors(self.folder):
                self.path(later).unlink()
