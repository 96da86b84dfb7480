"""Numbers, with the decimal mark settled once for the whole file."""

import unicodedata
from collections.abc import Mapping
from dataclasses import dataclass
from functools import cached_property
from typing import Literal

import numpy as np
import pyarrow as pa
import pyarrow.compute as pc
from babel.numbers import is_currency

from shopbid.contracts.arrays import Bools, Floats
from shopbid.contracts.money import currency_digits
from shopbid.errors import InputError
from shopbid_adapters.tables.table import Table, whole_matches

Mark = Literal[".", ","]
Quantity = Literal["count", "amount", "money", "share"]

_MARKS: tuple[Mark, Mark] = (".", ",")
_LARGEST = 1e15
UNKNOWN = r"|#?n/?a|nan|null|none|unknown"
_WITH_UNIT = (
    r"^(?P<before>[^\d\s.,+-]*\.?\s|[^\d\s.,+-]*)\s*(?P<number>[+-]?[\d.,](?:.*\d)?)\s*(?P<after>\D*)$"
)
_SIGNS = {
    "€": "EUR",
    "£": "GBP EGP",
    "$": "USD CAD AUD NZD MXN ARS CLP COP SGD HKD TWD BRL",
    "us$": "USD",
    "r$": "BRL",
    "¥": "JPY CNY",
    "₹": "INR",
    "₩": "KRW",
    "₺": "TRY",
    "kr": "SEK NOK DKK ISK",
    "zł": "PLN",
    "kč": "CZK",
    "ft": "HUF",
    "fr": "CHF",
}


@dataclass(frozen=True)
class Numbers:
    table: Table
    by_cell: Mapping[str, Floats]
    """Per field and distinct cell; NaN where it is blank. A percentage is given as a share."""
    currency: str | None
    """The one expected, or else the one that the file names."""

    @cached_property
    def values(self) -> dict[str, Floats]:
        """The same per row."""
        return {field: values[self.table[field].codes] for field, values in self.by_cell.items()}


def read_numbers(
    table: Table,
    fields: Mapping[str, Quantity],
    currency: str | None = None,
    *,
    mark: Mark | None = None,
    lenient: bool = False,
) -> Numbers:
    """`mark` decides only where no cell of the file does. With `lenient`, words like `n/a` read as blank."""
    columns = [_NumberColumn(table, field, quantity, lenient) for field, quantity in fields.items()]
    currency = _one_currency(table, columns, currency)
    mark = _proven_mark(table, columns) or mark or _mark_of_currency(columns, currency)
    return Numbers(table, {column.field: column.values(mark) for column in columns}, currency)


class _NumberColumn:
    """A column's distinct cells, read once with each decimal mark: NaN where that spelling does not fit."""

    def __init__(self, table: Table, field: str, quantity: Quantity, lenient: bool) -> None:
        self.table, self.field, self.quantity = table, field, quantity
        column = table[field]
        self.texts = pa.chunked_array(column.cells).combine_chunks()
        self.blank = whole_matches(self.texts, UNKNOWN if lenient else "")
        self.units = np.full(len(self.texts), "", dtype=object)
        if (unusual := ~(self.blank | whole_matches(self.texts, "[0-9.,]+"))).any():
            self._set_units_apart(unusual)
        readings = {mark: self._read(mark) for mark in _MARKS}
        # A stored number has one meaning, and so has one with an exponent.
        settled = column.typed | self.contains("e") | self.contains("E")
        meaning = np.where(np.isnan(readings["."]) & ~column.typed, readings[","], readings["."])
        self.readings = {mark: np.where(settled, meaning, values) for mark, values in readings.items()}
        self._refuse_nonsense()

    def contains(self, text: str) -> Bools:
        return np.asarray(pc.match_substring(self.texts, text))

    def _set_units_apart(self, cells: Bools) -> None:
        texts = pc.replace_substring(
            pc.utf8_normalize(self.texts.filter(cells), "NFKC"), "\N{MINUS SIGN}", "-"
        )
        parts = pc.extract_regex(pc.utf8_ltrim(texts, "'"), _WITH_UNIT)
        before, number, after = (part.fill_null("") for part in parts.flatten())
        number = pc.replace_substring_regex(number, "[ '\N{RIGHT SINGLE QUOTATION MARK}]([0-9]{3})", r"\1")
        self.texts = pc.replace_with_mask(self.texts, cells, number)
        # The dash of `12,-` stands for no cents. Any other may be a minus sign, so it stays and is refused.
        after = pc.replace_substring_regex(after, "^[.,] ?-+", "")
        units = pc.binary_join_element_wise(before, after, pa.scalar("", before.type))
        self.units[cells] = np.asarray(pc.utf8_trim(units, " .,"))

    def _read(self, mark: Mark) -> Floats:
        group = "," if mark == "." else "."
        whole = rf"(?:[0-9]+|[1-9][0-9]{{0,2}}(?:[{group}][0-9]{{2,3}})*[{group}][0-9]{{3}})"
        fits = whole_matches(
            self.texts, rf"[+-]?(?:{whole}(?:[{mark}][0-9]+)?|[{mark}][0-9]+)(?:e[+-]?[0-9]+)?"
        )
        plain = pc.replace_substring(pc.replace_substring(self.texts.filter(fits), group, ""), mark, ".")
        values = np.full(len(fits), np.nan)
        values[fits] = plain.cast(pa.float64())
        return np.where(values == np.rint(values), values, np.nan) if self.quantity == "count" else values

    def _refuse_nonsense(self) -> None:
        readable = np.abs(np.fmin(self.readings["."], self.readings[","])) < _LARGEST
        allowed = [unit for unit in set(self.units) if self._allows(unit)]
        unreadable = ~self.blank & ~(readable & np.isin(self.units, allowed))
        wanted = "whole number" if self.quantity == "count" else "number"
        self.table.refuse_cells(self.field, unreadable, f"which is no {wanted}; correct the cell")
        if not self._allows(self.table.unit(self.field)):
            raise InputError(
                f"{self.table.path}: the column {self.table.name(self.field)!r} is in the wrong unit for "
                f"{self.field}; correct its header or its values"
            )

    def _allows(self, unit: str) -> bool:
        if self.quantity == "money":
            return not unit or unit.lower() in _SIGNS or is_currency(unit.upper())
        return not unit or (self.quantity == "share" and unit == "%")

    def proves(self, mark: Mark) -> Bools:
        return ~np.isnan(self.readings[mark]) & np.isnan(self.readings["," if mark == "." else "."])

    @property
    def ambiguous(self) -> Bools:
        return np.abs(self.readings["."] - self.readings[","]) > 0

    def values(self, mark: Mark | None) -> Floats:
        if mark is None:
            self.table.refuse_cells(
                self.field,
                self.ambiguous,
                "and nothing in the file tells a decimal mark from a thousands mark; "
                "write it with two decimals, or without a thousands mark",
            )
        values = self.readings[mark or "."]
        return np.where(self.units == "%", values / 100, values)


def _proven_mark(table: Table, columns: list[_NumberColumn]) -> Mark | None:
    proofs: dict[Mark, str] = {}
    for column in columns:
        for mark in _MARKS:
            if mark not in proofs and (cells := column.proves(mark)).any():
                proofs[mark] = table.describe(column.field, int(cells[table[column.field].codes].argmax()))
    if len(proofs) > 1:
        raise InputError(
            f"{table.path} mixes decimal points ({proofs['.']}) with decimal commas ({proofs[',']}); "
            "write all numbers one way, or download the file again and leave it unopened"
        )
    return next(iter(proofs), None)


def _mark_of_currency(columns: list[_NumberColumn], currency: str | None) -> Mark | None:
    """`1,299` yen can only be grouped, and `1.299` dinars are written to the coin."""
    doubtful = [column for column in columns if column.ambiguous.any()]
    if not doubtful or currency is None or any(column.quantity != "money" for column in doubtful):
        return None
    seen = {mark for column in doubtful for mark in _MARKS if column.contains(mark).any()}
    if seen == {","} and currency_digits(currency) < 3:
        return "."
    if seen == {"."}:
        return {0: _MARKS[1], 3: _MARKS[0]}.get(currency_digits(currency))
    return None


def _one_currency(table: Table, columns: list[_NumberColumn], expected: str | None) -> str | None:
    """Headers, cells and any `currency` column must all name the same one."""
    money = [column for column in columns if column.quantity == "money"]
    codes_column = [unicodedata.normalize("NFKC", cell).rstrip(".") for cell in table["currency"].cells]
    named = [("currency", np.array(codes_column, dtype=object))]
    named += [(each.field, np.where(each.units == "", table.unit(each.field), each.units)) for each in money]
    for field, units in named:
        for unit in filter(None, dict.fromkeys(units)):
            codes = _SIGNS.get(unit.lower(), unit.upper()).split()
            if not all(map(is_currency, codes)):
                table.refuse_cells(field, units == unit, "which is no currency code; write one like EUR")
            if expected is None and len(codes) == 1:
                expected = codes[0]
            if expected is not None and expected not in codes:
                table.refuse_cells(
                    field,
                    units == unit,
                    f"which is in the currency {unit}, not {expected}; shopbid converts no currencies, "
                    "so use files in the account's own, or correct account.currency",
                )
    return expected
