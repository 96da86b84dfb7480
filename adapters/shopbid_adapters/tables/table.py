"""A table as read from any container: the columns that were asked for, with each distinct cell held once.

A report of millions of rows has few distinct dates and amounts, so cells are checked and converted once each.
"""

from collections.abc import Mapping, Sequence
from dataclasses import dataclass, replace
from pathlib import Path

import numpy as np
import pandas as pd
import pyarrow as pa
import pyarrow.compute as pc
from numpy.typing import ArrayLike

from shopbid.contracts.arrays import Bools, Ints
from shopbid.errors import InputError
from shopbid_adapters.tables.containers import HALF_WRITTEN
from shopbid_adapters.tables.headers import Header

_DASHES = pa.array(["-", "--", "\N{EN DASH}", "\N{EM DASH}"], pa.large_string())
_FULL_WIDTH = r".*[\x{ff01}-\x{ff5e}].*"
_FEW_ROWS = 10
_ENOUGH_FOR_A_PATTERN = 3
_PADDING = " \t\r\n\x00\N{NO-BREAK SPACE}\N{ZERO WIDTH SPACE}\N{ZERO WIDTH NO-BREAK SPACE}"


@dataclass(frozen=True, eq=False)
class Column:
    cells: pd.Series
    """The distinct texts, trimmed; "" for a blank or a dash. Some row has each of them."""
    codes: Ints
    """Each row's place in `cells`."""
    typed: Bools
    """Per cell: the file stores a number or a date, not text, so that no local spelling applies."""

    @classmethod
    def of(cls, values: pa.ChunkedArray) -> Column:
        if pa.types.is_null(values.type):
            values = values.cast(pa.string())
        cells, codes = distinct(values)
        return cls.from_cells(cells, codes, not any(word in str(cells.type) for word in ("string", "binary")))

    @classmethod
    def from_cells(cls, cells: pa.Array, codes: Ints, typed: Bools | bool) -> Column:
        trimmed = pc.utf8_trim(cells.cast(pa.large_string()).fill_null(""), _PADDING)
        if not pc.all(pc.string_is_ascii(trimmed), min_count=0).as_py():
            trimmed = pa.array(pd.Series(trimmed, dtype="str").str.normalize("NFC"))
        texts = pc.if_else(pc.is_in(trimmed, _DASHES), "", trimmed)
        return cls(pd.Series(texts, dtype="str"), codes, np.broadcast_to(typed, len(texts)))

    @property
    def has_typed_cells(self) -> bool:
        return bool(self.typed.any())

    def where(self, rows: Bools) -> Column:
        count = np.count_nonzero(rows)
        # Totals usually stand last, and then nothing needs copying.
        codes = self.codes[:count] if rows[:count].all() else self.codes[rows]
        used = np.ones(len(self.cells), dtype=bool)
        dropped = self.codes[~rows]
        if len(dropped) <= _FEW_ROWS:
            used[dropped] = [code in codes for code in dropped]
        else:
            used[dropped] = False
            used[codes] = True
        if not used[: np.count_nonzero(used)].all():
            codes = (np.cumsum(used, dtype=np.int32) - 1)[codes]
        return Column(self.cells[used].reset_index(drop=True), codes, self.typed[used])

    def rows_with(self, cells: ArrayLike) -> Bools:
        """A mask of rows, from a mask of distinct cells."""
        mask = np.asarray(cells)
        if not mask.any():
            return np.zeros(len(self.codes), dtype=bool)
        return np.ones(len(self.codes), dtype=bool) if mask.all() else mask[self.codes]

    def spread(self, per_cell: pd.Series) -> pd.Series:
        """A value per row, from a value per distinct cell."""
        return pd.Series(per_cell.array.take(self.codes))


def whole_matches(texts: pa.Array, pattern: str) -> Bools:
    return np.asarray(pc.match_substring_regex(texts, f"(?i)^(?:{pattern})$"))


def distinct(values: pa.ChunkedArray) -> tuple[pa.Array, Ints]:
    """The distinct cells, and each row's place among them."""
    if pa.types.is_dictionary(values.type):
        encoded = values.chunk(0) if values.num_chunks == 1 else values.combine_chunks()
        return encoded.dictionary, encoded.indices.to_numpy()
    # On many distinct ids, grouping takes two thirds of the time of `dictionary_encode`.
    codes = np.arange(len(values), dtype=np.int32)
    groups = (
        pa.table({"cell": values, "row": codes})
        .group_by("cell", use_threads=False)
        .aggregate([("row", "list")])
    )
    rows = groups["row_list"].combine_chunks()
    codes[rows.flatten().to_numpy()] = rows.value_parent_indices().to_numpy()
    return groups["cell"].combine_chunks(), codes


@dataclass(frozen=True, eq=False)
class Table:
    path: Path
    header: Header
    columns: Mapping[str, Column]
    row_numbers: Ints
    """Where each row stands in the file, counted from 1."""
    title_lines: Sequence[str] = ()
    ends_abruptly: bool = False
    """The last row has no line end, so its last cell may be cut off."""
    row_word: str = "row"

    def __len__(self) -> int:
        return len(self.row_numbers)

    def __contains__(self, field: str) -> bool:
        return field in self.columns

    def __getitem__(self, field: str) -> Column:
        """A column that the file lacks reads as blank."""
        if field in self.columns:
            return self.columns[field]
        return Column(pd.Series([""], dtype="str"), np.zeros(len(self), dtype=np.int32), np.zeros(1, bool))

    def each(self, field: str) -> list[str]:
        """The keys of all the columns of a field that the layout has as `listed`."""
        return [key for key in self.columns if key.partition("#")[0] == field]

    def name(self, field: str) -> str:
        return self.header.cells[self.header.positions[field]]

    def unit(self, field: str) -> str:
        return self.header.units.get(self.header.positions.get(field, -1), "")

    def texts(self, field: str) -> pd.Series:
        return self[field].spread(self[field].cells)

    def filled(self, field: str) -> Bools:
        return self[field].rows_with(self[field].cells != "")

    def matches(self, field: str, pattern: str) -> Bools:
        """Per row: whether the whole cell matches, in any letter case."""
        texts = pa.array(self[field].cells)
        if not pc.all(pc.string_is_ascii(texts), min_count=0).as_py():
            texts = pc.if_else(whole_matches(texts, _FULL_WIDTH), pc.utf8_normalize(texts, "NFKC"), texts)
        return self[field].rows_with(whole_matches(texts, pattern))

    def where(self, rows: Bools) -> Table:
        if rows.all():
            return self
        columns = {field: column.where(rows) for field, column in self.columns.items()}
        return replace(self, columns=columns, row_numbers=self.row_numbers[rows])

    def spelled_alike(self, *fields: str) -> Table:
        """Names that differ only by case or width take their most frequent spelling."""
        columns = dict(self.columns)
        for field, column in ((field, self[field]) for field in fields if field in self):
            name = pd.factorize(column.cells.str.normalize("NFKC").str.lower())[0]
            usual = pd.Series(np.bincount(column.codes, minlength=len(name))).groupby(name).idxmax()
            cells = column.cells.iloc[usual].reset_index(drop=True)
            columns[field] = Column(cells, name[column.codes], column.typed[usual])
        return replace(self, columns=columns)

    def zeroed(self, fields: Sequence[str], rows: Bools) -> Table:
        """With 0 in these rows of those columns."""
        columns = dict(self.columns)
        for field, column in ((field, self[field]) for field in fields if field in self):
            used, codes = np.unique(np.where(rows, len(column.cells), column.codes), return_inverse=True)
            cells = pd.Series([*column.cells, "0"], dtype="str").iloc[used].reset_index(drop=True)
            columns[field] = Column(cells, codes, np.append(column.typed, False)[used])
        return replace(self, columns=columns)

    def at(self, rows: Ints, fields: Sequence[str]) -> Table:
        """A few rows of some columns, without a pass over the others."""
        columns = {}
        for field, column in ((field, self[field]) for field in fields if field in self):
            used, codes = np.unique(column.codes[rows], return_inverse=True)
            columns[field] = Column(column.cells.iloc[used].reset_index(drop=True), codes, column.typed[used])
        return replace(self, columns=columns, row_numbers=self.row_numbers[rows])

    def describe(self, field: str, row: int) -> str:
        column = self[field]
        text = column.cells.iloc[column.codes[row]]
        held = f"holds {text[:60]!r}" if text else "is blank"
        return f"{self.row_word} {self.row_numbers[row]}: {self.name(field)!r} {held}"

    def refuse_rows(self, field: str, rows: Bools, why: str) -> None:
        """Raise for the first of these rows, if there is one."""
        if rows.any():
            raise InputError(f"{self.path}, {self.describe(field, int(rows.argmax()))}, {why}")

    def refuse_cells(self, field: str, cells: Bools | pd.Series, why: str) -> None:
        """The same for a mask over the column's distinct cells."""
        if cells.any():
            self.refuse_rows(field, self[field].rows_with(cells), why)

    def refuse_if_cut_off(self, field: str, usual: str, harmless: str) -> None:
        """Raise if the file stops in this column, in the only cell that lacks the usual form."""
        is_last = self.header.positions.get(field) == len(self.header.cells) - 1
        if self.ends_abruptly and is_last and len(self) > _ENOUGH_FOR_A_PATTERN:
            is_usual = self.matches(field, usual)
            if is_usual[:-1].all() and not is_usual[-1] and not self.matches(field, harmless)[-1]:
                raise InputError(f"{self.path}, {self.describe(field, len(self) - 1)}: {HALF_WRITTEN}")
