"""Read one product report."""

import re
from collections.abc import Mapping, Sequence
from pathlib import Path

import numpy as np
import pandas as pd
import pyarrow as pa

from shopbid.contracts.arrays import Floats, Ints
from shopbid.contracts.columns import CAMPAIGN_COLUMNS, CART_COLUMNS, METRIC_COLUMNS, SHARE_COLUMNS
from shopbid.contracts.money import MICROS
from shopbid.errors import InputError
from shopbid_adapters.files.cache import Facts
from shopbid_adapters.files.campaign_settings import named_campaigns, with_campaigns
from shopbid_adapters.files.carts import read_carts
from shopbid_adapters.files.conversion_actions import purchases_only
from shopbid_adapters.files.market_shares import read_share
from shopbid_adapters.files.names import REPORT
from shopbid_adapters.files.options import FileOptions
from shopbid_adapters.files.totals import LABEL_AND_SCOPE, unnamed_totals
from shopbid_adapters.tables.containers import HALF_WRITTEN
from shopbid_adapters.tables.dates import Period, read_dates, stated_periods
from shopbid_adapters.tables.headers import MissingColumnError, fold
from shopbid_adapters.tables.ids import TOTAL_LABEL, read_ids
from shopbid_adapters.tables.numbers import Mark, Quantity, read_numbers
from shopbid_adapters.tables.reading import read_table
from shopbid_adapters.tables.table import Column, Table

_GROUP_COLUMNS = (*CAMPAIGN_COLUMNS, "ad_group", "placement")

_QUANTITIES: dict[str, Quantity] = {
    "impressions": "count",
    "clicks": "count",
    "cost": "money",
    "conversions": "amount",
    "conversion_value": "money",
}
_BY_DAY = "download the report again, segmented by day"
_ENGLISH_COST = ("cost", "spend", "costmicros", "metricscostmicros")
_DAY_NAMES = ("day", "tag", "dag", "dia", "jour", "segmentsdate")
# An id may hold a colon, as in `total:care`, so a total also needs a space or the name of what it adds up.
_SCOPES = """accounts? campaigns? search shopping display products? items? filtered all other
    konto kampagnen? suche produkte campagnes? zoeken producten compte recherche produits
    cuenta campañas? búsqueda productos conta campanhas? pesquisa produtos"""
TOTAL_AS_NAME = rf"{TOTAL_LABEL}(?:\pZ+:.*|:(?:.*\pZ.*|{'|'.join(_SCOPES.split())})?)"
# A click costs at least 10,000 micros, and in few currencies anywhere near as many units.
_MICROS_PER_CLICK = 10_000
_SMALL_UNITS = ("COP", "IDR", "IRR", "LAK", "LBP", "PYG", "UZS", "VND")
# Where a usual day has this many rows, a day without any was paused or cut from the file.
_BUSY_ROWS = 20
# Past this many clicks, a column of blank conversions was left out of the download.
_SURE_CLICKS = 100


def parse_report(path: Path, options: FileOptions, currency: str | None) -> tuple[pa.Table, Facts]:
    """The file's rows: `day` (counted from 1970), then dictionary-encoded ids, groups and metrics."""
    layout = REPORT.with_names(options.columns)
    try:
        table = read_table(path, layout)
    except MissingColumnError as error:
        if "date" in error.header.positions or "item_id" not in error.header.positions:
            raise
        raise InputError(f"{error}. It has no day either: {_BY_DAY}") from None
    periods = stated_periods(table.title_lines)
    _refuse_totals_over_time(table, periods)
    _refuse_if_cut_off(table)
    table = with_campaigns(purchases_only(_product_rows(table)))
    numbers = read_numbers(table, _QUANTITIES, currency, mark=usual_mark(table))
    if (totals := unnamed_totals(numbers)).any():
        table = table.where(~totals)
        numbers = read_numbers(table, _QUANTITIES, currency, mark=usual_mark(table))
    day_of_cell, date_codes = read_days(table, options, periods), table["date"].codes
    days, day_place = np.unique(day_of_cell, return_inverse=True)
    amounts = _checked_amounts(table, numbers.by_cell)
    clicks = np.bincount(day_place, np.bincount(date_codes, amounts["clicks"][table["clicks"].codes]))
    amounts["cost"] /= cost_divisor(
        table, amounts["cost"], clicks.sum(), numbers.currency, options.cost_in_micros
    )
    keys = {name: _merged(table[name]) for name in _GROUP_COLUMNS if name in table}
    shares = {name: read_share(table, name) for name in SHARE_COLUMNS if name in table}
    amounts |= {name: values for name, values in shares.items() if not np.isnan(values).all()}
    amounts |= read_carts(table, numbers.currency, usual_mark(table))
    metrics = {name: _packed(table[name].codes, values) for name, values in amounts.items()}
    facts = {
        "currency": numbers.currency,
        "days_with_rows": days.tolist(),
        "clicks": clicks.tolist(),
        "days": _covered_days(days, np.bincount(day_place, np.bincount(date_codes)).astype(int), periods),
        "rows": len(table),
        "has_impressions": "impressions" in table,
        "share_columns": [name for name in shares if name in amounts],
        "cart_columns": [name for name in CART_COLUMNS if name in amounts],
        "unread_carts": "cart_gross_profit" not in amounts and bool(table.filled("cart_gross_profit").any()),
        "unread_shares": [
            table.name(name) for name in shares if name not in amounts and table.filled(name).any()
        ],
        "campaigns": {name: keys[name].dictionary.to_pylist() for name in CAMPAIGN_COLUMNS if name in keys},
        "settings": named_campaigns(table).to_dict("list"),
        "conversions": _total(table["conversions"], amounts["conversions"]),
        "ids_stored_as_numbers": table["item_id"].has_typed_cells,
    }
    return pa.table(
        {"day": day_of_cell[date_codes], "item_id": _merged(read_ids(table)), **keys, **metrics}
    ), facts


def _packed(codes: Ints, by_cell: Floats) -> pa.DictionaryArray:
    """With the narrowest codes that do, since they are most of what the cache writes."""
    narrow = codes.astype(np.min_scalar_type(-len(by_cell) - 1), copy=False)
    return pa.DictionaryArray.from_arrays(narrow, by_cell, safe=False)


def _total(column: Column, by_cell: Floats) -> float:
    return float(np.bincount(column.codes, minlength=len(by_cell)) @ np.nan_to_num(by_cell))


def _refuse_totals_over_time(table: Table, periods: Sequence[Period]) -> None:
    if "date" not in table and "longer_period" in table:
        raise InputError(f"{table.path} has totals by {table.name('longer_period')!r}, not by day; {_BY_DAY}")
    if "date" not in table and not (len(periods) == 1 and periods[0][0] == periods[0][1]):
        raise InputError(
            f"{table.path} has no Day column, so its rows are totals over a period; {_BY_DAY}, "
            "or name its date column under the adapter's `columns`"
        )
    for line in table.title_lines:
        if re.match(r"Report Aggregation: (?!Da[iy]|Hour)", line):
            raise InputError(f"{table.path} says {line!r}; {_BY_DAY}")


def _refuse_if_cut_off(table: Table) -> None:
    for line in table.title_lines:
        if (stated := re.fullmatch(r"Rows: (\d{1,12})", line)) and int(stated[1]) > len(table):
            raise InputError(f"{table.path} says {line!r} and has {len(table)}: {HALF_WRITTEN}")
    for field in _QUANTITIES:
        table.refuse_if_cut_off(field, usual=r".*[.,]\d\d", harmless="0")


def _product_rows(table: Table) -> Table:
    """Without totals, notes and the rows that name no item."""
    dated = table.filled("date") & ~table.matches("date", f"{TOTAL_LABEL}|{LABEL_AND_SCOPE}")
    total = table.matches("item_id", TOTAL_AS_NAME)
    if "date" in table:
        total |= table.filled("date") & ~dated
    if not dated.all():
        # Microsoft gives no day to a row of zeros.
        figure = ".*[1-9].*" if "date" in table else ".+"
        has_figures = np.logical_or.reduce([table.matches(field, figure) for field in METRIC_COLUMNS])
        total |= ~dated & (table.matches("item_id", TOTAL_LABEL) | ~has_figures)
    named = table.filled("item_id") & ~table.matches("item_id", r"\(not set\)|null")
    products = table.where(named & ~total)
    if not len(products):
        clicked = table.filled("clicks") & ~table.matches("clicks", "0")
        why = "and no row names a product; download the product report again, with its item ids"
        table.refuse_rows("item_id", clicked, why)
    return products


def read_days(table: Table, options: FileOptions, periods: Sequence[Period]) -> Ints:
    """Per distinct cell."""
    if "date" not in table:
        return np.full(min(len(table), 1), np.datetime64(periods[0][0]).astype(np.int32))
    dates = read_dates(table, "date", options.date_order, periods)
    distinct = np.unique(dates)
    weekly = (np.diff(distinct).astype(int) == 7).all()
    monthly = (distinct.astype("datetime64[M]") == distinct).all()
    if len(distinct) > 2 and (weekly or monthly) and fold(table.name("date")) not in _DAY_NAMES:
        raise InputError(f"{table.path} has one date a {'week' if weekly else 'month'}; {_BY_DAY}")
    return dates.astype(np.int32)


def usual_mark(table: Table) -> Mark | None:
    """The headers' language, for a file whose own numbers do not settle the decimal mark."""
    name = fold(table.name("cost"))
    if name in _ENGLISH_COST:
        return None if table.header.delimiter == ";" else "."
    # "Costo" is Latin American, where both marks are in use.
    return "," if name in map(fold, REPORT.names["cost"]) and name != "costo" else None


def _checked_amounts(table: Table, by_cell: Mapping[str, Floats]) -> dict[str, Floats]:
    """A blank is zero, unless the rest of its row says otherwise."""
    again = "download the report again with that column filled"
    for field, values in by_cell.items():
        table.refuse_cells(field, values < 0, "which cannot be negative; correct the cell")
    blank = np.isnan(by_cell["conversions"])
    if blank.all() and _total(table["clicks"], by_cell["clicks"]) > _SURE_CLICKS:
        table.refuse_cells("conversions", blank, f"as in every row, which is not the same as zero; {again}")
    for field, cause in (
        ("cost", "clicks"),
        ("clicks", "cost"),
        ("conversions", "conversion_value"),
        ("conversion_value", "conversions"),
    ):
        if np.isnan(by_cell[field]).any():
            unknown = ~table.filled(field) & table[cause].rows_with(by_cell[cause] > 0)
            table.refuse_rows(field, unknown, f"though the row has {table.name(cause)!r}; {again}")
    return {field: np.nan_to_num(values) for field, values in by_cell.items()}


def cost_divisor(table: Table, costs: Floats, clicks: float, currency: str | None, allow_micros: bool) -> int:
    name, per_click = table.name("cost"), _total(table["cost"], costs) / max(clicks, 1)
    if "micros" in fold(name):
        if 0 < per_click < 100 and costs.max() < _MICROS_PER_CLICK:
            raise InputError(
                f"{table.path}: {name!r} comes to {per_click:.2f} a click, too little for micros; "
                "if it holds currency units, rename it to Cost"
            )
        return MICROS
    if per_click < (MICROS if currency in _SMALL_UNITS else _MICROS_PER_CLICK):
        return 1
    if not allow_micros:
        raise InputError(
            f"{table.path}: {name!r} comes to {per_click:,.0f} a click, which looks like micros; "
            "if it is, set the adapter's cost_in_micros to true, and otherwise set account.currency"
        )
    return MICROS


def _merged(column: Column) -> pa.DictionaryArray:
    """Cells that differ only by case take one spelling."""
    merged, distinct = pd.factorize(column.cells.str.lower())
    cells, codes = column.cells, column.codes
    if len(distinct) < len(merged):
        cells, codes = cells.groupby(merged).max(), merged.astype(np.int32)[codes]
    return pa.DictionaryArray.from_arrays(codes, pa.chunked_array(cells).combine_chunks(), safe=False)


def _covered_days(days: Ints, row_counts: Ints, periods: Sequence[Period]) -> list[int]:
    """The days with rows and, in a quiet account, the rest of the period that the file states."""
    spans = [np.array(period, dtype="datetime64[D]").astype(int) for period in periods]
    fitting = [span for span in spans if len(days) and span[0] <= days[0] and days[-1] <= span[1]]
    if len(fitting) != 1 or np.median(row_counts) >= _BUSY_ROWS:
        return days.tolist()
    return list(range(fitting[0][0], fitting[0][1] + 1))
