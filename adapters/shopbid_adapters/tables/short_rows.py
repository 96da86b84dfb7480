"""Rows with fewer cells than the header.

Some writers leave out a row's empty cells at the end, which is harmless. A row that lost a cell in the middle
looks the same, but its later cells stand one column too far left. A cell that is unlike all those of the next
column cannot have come from there, so it vouches for itself and for the cells before it.
"""

from collections.abc import Sequence
from pathlib import Path

import numpy as np
import pyarrow as pa

from shopbid.contracts.arrays import Bools, Ints
from shopbid.errors import InputError
from shopbid_adapters.tables.headers import DESCRIPTIVE_FIELDS, Header
from shopbid_adapters.tables.ids import TOTAL_LABEL
from shopbid_adapters.tables.table import Column, whole_matches

_DIGITS = r"\d[\d.,'\pZ]*"
_CURRENCY = r"(?:[a-z]{3}|[a-z]{0,2}\p{Sc})"
_FORMS = ("", rf"{_CURRENCY}\pZ*{_DIGITS}|{_DIGITS}{_CURRENCY}", rf"\D{{0,4}}{_DIGITS}\D{{0,4}}", "https?:.*")
_BLANK, _MONEY, _NUMBER = range(3)
_ENOUGH_TO_RULE_OUT_BLANKS = 20


def refuse_shifted(
    path: Path, header: Header, columns: Sequence[Column], widths: Ints, numbers: Ints
) -> None:
    """`columns` are all of the header's. `widths` and `numbers` are each row's count of cells and place."""

    def refusal(row: int, why: str) -> InputError:
        return InputError(
            f"{path}, row {numbers[row]}: {widths[row]} cells stand under {len(columns)} headers, {why}; restore "
            f"the missing cell, or write a {header.delimiter!r} for every empty one, as a spreadsheet does"
        )

    forms = np.array([_forms(column, header.layout.keywords) for column in columns])
    is_data = ((forms != _BLANK).sum(axis=0) > 1) & ~_is_total(columns[0])
    doubted = is_data & (widths < len(columns))
    ends_empty = is_data & (forms[widths - 1, np.arange(len(widths))] == _BLANK)
    if doubted.any() and ends_empty.any():
        raise refusal(int(doubted.argmax()), "though the file does not leave out empty cells at a row's end")

    fields = {
        place: field for field, place in header.positions.items() if field not in header.layout.incidental
    }
    trims = bool(doubted.sum() > 1)
    for place in reversed(range(len(columns) - 1)):
        seen = forms[place + 1, is_data & (widths > place + 1)]
        fits_next = np.isin(forms[place], seen)
        if fields.get(place + 1) in header.layout.amounts:
            fits_next |= np.isin(forms[place], (_MONEY, _NUMBER))
        if len(seen) < _ENOUGH_TO_RULE_OUT_BLANKS:
            fits_next |= forms[place] == _BLANK
        doubted &= fits_next | (widths <= place)
        rows = doubted & (forms[place] != _BLANK)
        if rows.any() and _mix_up_matters(fields.get(place), fields.get(place + 1), trims):
            row = int(rows.argmax())
            text = columns[place].cells[columns[place].codes[row]]
            raise refusal(
                row, f"so {text[:60]!r} may be its {header.cells[place]!r} or its {header.cells[place + 1]!r}"
            )


def _mix_up_matters(field: str | None, next_field: str | None, trims: bool) -> bool:
    """A file with several short rows has the benefit of the doubt, as far as no amount or stock can go wrong."""
    read = {field, next_field} - {None}
    if not trims:
        return bool(read)
    # A sale price in the place of the price is still what the product sells for.
    return bool(read - DESCRIPTIVE_FIELDS) and (field, next_field) != ("price", "sale_price")


def _forms(column: Column, keywords: Sequence[str]) -> Ints:
    """Per row: the first pattern that the cell matches, or -1 for other text."""
    matches = [whole_matches(pa.array(column.cells), pattern) for pattern in (*_FORMS, *keywords)]
    return np.select(matches, range(len(matches)), -1).astype(np.int8)[column.codes]


def _is_total(first_column: Column) -> Bools:
    return first_column.rows_with(whole_matches(pa.array(first_column.cells), f"{TOTAL_LABEL}:?"))
