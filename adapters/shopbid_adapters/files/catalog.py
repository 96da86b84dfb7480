"""Read a catalogue: a Merchant Center feed, or a Shopify or WooCommerce export."""

import re
from dataclasses import replace
from datetime import date, datetime, time
from pathlib import Path
from zoneinfo import ZoneInfo

import numpy as np
import pandas as pd
import pyarrow as pa

from shopbid.contracts.columns import ATTRIBUTE_COLUMNS, CATEGORY_COLUMNS, PRODUCT_TYPE_COLUMNS
from shopbid.errors import InputError
from shopbid_adapters.files.cache import Facts
from shopbid_adapters.files.feed_xml import read_xml_feed
from shopbid_adapters.files.names import CATALOGS, FEED
from shopbid_adapters.files.offers import eligible, in_stock, refuse_unknown_columns
from shopbid_adapters.files.options import FileOptions
from shopbid_adapters.files.shops import is_woocommerce, shopify_variants, woocommerce_products
from shopbid_adapters.tables.containers import read_contents
from shopbid_adapters.tables.dates import ORDERS, Order, parse_date
from shopbid_adapters.tables.headers import Layout
from shopbid_adapters.tables.ids import ROUNDED_ID, TOTAL_LABEL, read_ids
from shopbid_adapters.tables.margin_sheet import as_shares
from shopbid_adapters.tables.numbers import UNKNOWN, Quantity, read_numbers
from shopbid_adapters.tables.reading import parse_table
from shopbid_adapters.tables.table import Column, Table, whole_matches

_MONEY = ("price", "regular_price", "sale_price", "cost_of_goods")
_PARENT_FIELDS = ("item_group_id", "handle", "parent")
# A word for none would make variants of unrelated products, and so would an id that a spreadsheet has rounded.
_NO_PARENT = rf"0|{UNKNOWN}|{ROUNDED_ID}"
_PLACEHOLDER = re.compile(r"\{([^{}]+)\}")


def parse_catalog(
    path: Path, options: FileOptions, currency: str | None, timezone: str | None
) -> tuple[pd.DataFrame, Facts]:
    """The products with their sales and the times of those, which `priced_on` applies."""
    table = _without_total(_read(path, options))
    refuse_unknown_columns(table)
    for field in _MONEY:
        table.refuse_if_cut_off(field, usual=r".*\d ?[A-Z]{3}", harmless="")
    if "handle" in table:
        table = shopify_variants(table)
    elif "post_id" in table:
        table = woocommerce_products(table)
    ids = _item_ids(table, options.catalog_id)
    named = (ids != "").to_numpy() | ("post_id" in table and not options.catalog_id)
    unnamed = int((~named & table.filled("price")).sum())
    table = table.where(named)
    quantities: dict[str, Quantity] = {**dict.fromkeys(_MONEY, "money"), "margin": "share"}
    numbers = read_numbers(table, quantities, currency, lenient=True)
    for field in _MONEY:
        table.refuse_rows(field, numbers.values[field] < 0, "which cannot be negative; correct the cell")
    if not (numbers.values["price"] > 0).any():
        raise InputError(f"{path} has no product with both an id and a price; export it again with them")
    live = eligible(table)
    frame = pd.DataFrame(
        {
            "item_id": ids.array[named],
            # Shops write 0 for an amount that they do not know.
            **{field: np.where(numbers.values[field] > 0, numbers.values[field], np.nan) for field in _MONEY},
            "margin": as_shares(table, numbers.values["margin"]),
            "in_stock": in_stock(table),
            **({} if live is None else {"eligible": live}),
            **_sale_times(table, ZoneInfo(timezone or "UTC"), options.date_order),
            **_attributes(table),
        }
    )
    for field in ("placement", "feed_label"):
        if table.filled(field).any():
            frame[field] = table.texts(field)
    if "post_id" in table and not options.catalog_id:
        frame["plugin_id"] = "gla_" + table.texts("post_id")
    may_hold_stock = [] if "availability" in table or "stock" in table else table.header.unknown
    return frame, {"currency": numbers.currency, "without_id": unnamed, "may_hold_stock": may_hold_stock}


def priced_on(parsed: pd.DataFrame, today: date) -> pd.DataFrame:
    """A sale counts for a day if it runs at noon."""
    noon = datetime.combine(today, time(12))
    running = ~(parsed["sale_start"] > noon) & ~(parsed["sale_end"] < noon)
    return parsed.drop(columns=["sale_price", "sale_start", "sale_end"]).assign(
        price=np.fmin(parsed["price"], parsed["sale_price"].where(running)),
        regular_price=np.fmax(parsed["price"], parsed["regular_price"]),
    )


def _read(path: Path, options: FileOptions) -> Table:
    def adapted(layout: Layout) -> Layout:
        layout = layout.with_names(options.columns)
        parts = {f"{{{name}}}": (name,) for name in _PLACEHOLDER.findall(options.catalog_id or "")}
        required = [field for field in layout.required if field != "item_id" or not parts]
        return replace(layout, names={**layout.names, **parts}, required=[*required, *parts])

    kind, data = read_contents(path)
    if kind == "xml":
        return read_xml_feed(path, data, adapted(FEED))
    table = parse_table(path, kind, data, list(map(adapted, CATALOGS)))
    if "only_in_feeds" in table or (
        "post_id" in table and not is_woocommerce(table, "price" in options.columns)
    ):
        return parse_table(path, kind, data, [adapted(FEED)])
    return table


def _without_total(table: Table) -> Table:
    """A product may be called Total, but then it has a title or is not the last."""
    named = [field for field in ("item_id", "post_id", "handle") if field in table]
    filled = np.flatnonzero(np.logical_or.reduce([table.filled(field) for field in ("price", *named)]))
    total = np.zeros(len(table), dtype=bool)
    last = table.at(filled[-1:], named)
    total[filled[-1:]] = any(last.matches(field, f"{TOTAL_LABEL}:?").any() for field in named)
    return table.where(~total | table.filled("title"))


def _item_ids(table: Table, template: str | None) -> pd.Series:
    """Blank where a part of the id is."""
    ids = pd.Series("", index=range(len(table)), dtype="str")
    whole = np.ones(len(table), dtype=bool)
    for place, piece in enumerate(_PLACEHOLDER.split(template or "{}") if template else ["", "item_id"]):
        if place % 2:
            field = f"{{{piece}}}" if template else piece
            column = read_ids(table, field)
            ids, whole = ids + column.spread(column.cells), whole & table.filled(field)
        elif piece:
            ids += piece
    return ids.where(whole, "")


def _sale_times(table: Table, zone: ZoneInfo, order: Order | None) -> dict[str, np.ndarray]:
    """On the account's clock; NaT for an open end."""
    times = {}
    for name, side, default in (("sale_start", 0, time.min), ("sale_end", 1, time.max)):
        field = "sale_period" if "sale_period" in table else name
        column = table[field].where(table.filled("sale_price"))
        moments = np.full(len(column.cells), "NaT", dtype="datetime64[s]")
        for place, text in enumerate(column.cells):
            try:
                start, end = text.split("/") if text and field == "sale_period" else (text, text)
                moments[place] = _moment((start, end)[side].strip(), default, zone, order)
            except ValueError, OverflowError:
                example = "2026-03-02T00:00+0100" + "/2026-03-09T23:59+0100" * (field == "sale_period")
                why = f"which is no ISO time; write it like {example}, or if its day is ambiguous set date_order"
                table.refuse_cells(field, table[field].cells == text, why)
        times[name] = np.full(len(table), "NaT", dtype="datetime64[s]")
        times[name][table.filled("sale_price")] = moments[column.codes]
    return times


def _moment(text: str, default: time, zone: ZoneInfo, order: Order | None) -> datetime | None:
    if not text:
        return None
    day, *clock = re.split(r" (?=\d+:)", text, maxsplit=1)
    readings = {each: found for each in ORDERS if ":" not in day and (found := parse_date(day, each))}
    if order in readings or len(set(readings.values())) == 1:
        text = " ".join([str(readings[order] if order in readings else min(readings.values())), *clock])
    if len(text) <= len("2026-03-02"):
        return datetime.combine(date.fromisoformat(text), default)
    moment = datetime.fromisoformat(re.sub(r"[T ](\d):", r"T0\1:", text))
    return moment.astimezone(zone).replace(tzinfo=None) if moment.tzinfo else moment


def _attributes(table: Table) -> dict[str, pd.Series]:
    attributes: dict[str, pd.Series] = {}
    if "category" in table:
        attributes |= _levels(table["category"], table["category"].cells, CATEGORY_COLUMNS)
    if "product_type" in table:
        # An unescaped comma starts a second product type, and only the first counts for bidding.
        first = table["product_type"].cells.str.replace(r"(?s)([^\\]),.*", r"\1", regex=True)
        attributes |= _levels(table["product_type"], first.str.replace("\\,", ","), PRODUCT_TYPE_COLUMNS)
    if parent := next((field for field in _PARENT_FIELDS if field in table), None):
        names = table[parent].cells
        attributes["item_group_id"] = table[parent].spread(
            names.mask(whole_matches(pa.array(names), _NO_PARENT), "")
        )
    return attributes | {name: table.texts(name) for name in ("title", *ATTRIBUTE_COLUMNS) if name in table}


def _levels(column: Column, paths: pd.Series, names: tuple[str, ...]) -> dict[str, pd.Series]:
    levels = paths.str.replace("&gt;", ">").str.split(">", expand=True)
    return {
        name: column.spread(levels[depth].fillna("").str.strip())
        for depth, name in enumerate(names[: levels.shape[1]])
    }
