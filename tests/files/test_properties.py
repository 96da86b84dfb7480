"""Random tables, spelled by an independent writer, read back as the values that they were made from."""

import csv
import io
from contextlib import suppress
from datetime import date
from decimal import Decimal
from pathlib import Path

import pandas as pd
import pytest
from babel.dates import format_date
from babel.numbers import format_decimal
from hypothesis import given, settings
from hypothesis import strategies as st

from shopbid.contracts.spreadsheets import guarded, unguarded, write_csv
from shopbid.errors import InputError
from shopbid_adapters.tables.dates import parse_date
from shopbid_adapters.tables.headers import Layout
from shopbid_adapters.tables.numbers import read_numbers
from shopbid_adapters.tables.reading import parse_table

quick = settings(derandomize=True, deadline=None, max_examples=60)
LAYOUT = Layout({"item_id": ("id",), "cost": ("cost",), "title": ("title",)}, ("item_id", "cost"), "")
LOCALES = ["en", "de", "nl", "es", "fr", "pt"]


def parsed(text):
    return parse_table(Path("table"), "text", text.encode(), [LAYOUT])


@quick
@given(
    st.lists(st.tuples(st.integers(0, 10**10), st.text('ab ,;\t\n"é')), min_size=1, max_size=5),
    st.sampled_from([*LOCALES, "de_CH", "en_IN"]),
    st.sampled_from(",;\t"),
)
def test_local_amounts_and_any_text_survive(rows, locale, delimiter):
    stream = io.StringIO()
    writer = csv.writer(stream, delimiter=delimiter)
    writer.writerow(["id", "title", "cost"])
    for cents, title in rows:
        title = title.replace("\t", "") if delimiter == "\t" else title
        writer.writerow(["x", title, format_decimal(Decimal(cents) / 100, "#,##0.00", locale)])
    table = parsed(stream.getvalue())
    assert list(read_numbers(table, {"cost": "money"}).values["cost"]) == [cents / 100 for cents, _ in rows]
    assert [text.replace("\t", "") for text in table.texts("title")] == [
        t.replace("\t", "").strip() for _, t in rows
    ]


def test_a_dash_for_no_cents_is_read_and_a_trailing_minus_is_refused():
    def cost(cell):
        return read_numbers(parsed(f"id;cost\nx;{cell}"), {"cost": "money"}).values["cost"][0]

    assert [cost(cell) for cell in ("12,-", "€ 12,-", "12.-- CHF", "12,- kr.")] == [12] * 4
    for cell in ("2.25-", "2,25 -", "2.25 EUR-", "2.25\N{MINUS SIGN}"):
        with pytest.raises(InputError, match="no number"):
            cost(cell)


@settings(quick, max_examples=200)
@given(st.text('01.,;-e%€ a"\t\r\n\x00', max_size=25), st.sampled_from(",\t"))
def test_any_body_is_read_or_refused_without_a_crash(body, delimiter):
    with suppress(InputError):
        table = parsed(f"id{delimiter}cost\n{body}")
        assert len(read_numbers(table, {"cost": "money"}).values["cost"]) == len(table)


@settings(quick, max_examples=200)
@given(
    st.dates(date(2000, 1, 1), date(2099, 1, 1)),
    st.sampled_from(LOCALES),
    st.sampled_from(["medium", "full"]),
)
def test_local_dates(day, locale, length):
    assert parse_date(format_date(day, length, locale), "day-first") == day


@quick
@given(st.lists(st.text("'=+-@ \ta1", max_size=4), min_size=1))
def test_written_text_is_no_formula_and_comes_back(texts):
    column = pd.Series(texts, dtype="str")
    assert list(unguarded(guarded(column))) == texts
    stream = io.StringIO()
    write_csv(pd.DataFrame({"title": column, "brand": column.astype("category"), "profit": -1.5}), stream)
    for *cells, profit in list(csv.reader(io.StringIO(stream.getvalue())))[1:]:
        assert profit == "-1.5"
        assert not any(cell.lstrip().startswith(tuple("=+-@")) for cell in cells)
