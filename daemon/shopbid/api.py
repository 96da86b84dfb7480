"""The daily plan without a daemon or a store, for notebooks and outside simulators."""

from collections.abc import Mapping, Sequence
from datetime import date, timedelta
from typing import Any

import numpy as np
import pandas as pd

from shopbid.config.loader import parse_policy
from shopbid.contracts.arrays import Floats, Ints
from shopbid.contracts.columns import ECONOMIC_COLUMNS, KEY_COLUMNS
from shopbid.contracts.keys import as_text, identities, positions
from shopbid.contracts.money import default_billable_unit_micros, to_micros
from shopbid.contracts.record import History, Products
from shopbid.errors import InputError
from shopbid.planning.earnings import with_earnings
from shopbid.planning.history import LEARNED_COLUMNS, Rows, assemble_history, has_traffic, sum_repeats
from shopbid.planning.inputs import PlanInputs
from shopbid.planning.moves import Moves, find_heirs
from shopbid.planning.planner import make_plan
from shopbid.planning.products import build_products
from shopbid.plugins import build_strategy, with_margin_sheet
from shopbid.registry import Registry
from shopbid.stats.lag import DEFAULT_LAG_CURVE, maturity


def recommend(
    reports: pd.DataFrame,
    catalog: pd.DataFrame,
    bids: pd.DataFrame | None = None,
    *,
    today: date | str,
    config: Mapping[str, Any] | None = None,
) -> pd.DataFrame:
    """A row per catalogue product with `item_id`, `bid`, `reason` and the figures behind it.

    `reports` has date, item_id, clicks, cost, conversions and conversion_value; `catalog` has item_id and price;
    `bids` has date, item_id and bid. Reports from `today` on, and bids after it, are not looked at. `config`
    takes the YAML's sections that decide a plan. Bad input raises `InputError`, a `ValueError`.
    """
    policy = parse_policy(config or {})
    day = _as_day(today, "today")
    reports = _checked(reports, "reports", ("date", "item_id"), LEARNED_COLUMNS)
    bids = _checked(bids, "bids", ("date", "item_id"), ("bid",))
    catalog = _checked(catalog, "catalog", ("item_id",), ("price",), optional=(*ECONOMIC_COLUMNS, "in_stock"))
    if (as_text(catalog["item_id"]) == "").any():
        raise InputError("catalog.item_id is blank in some rows; drop those")
    catalog = with_margin_sheet(catalog, policy.economics.sheet, policy.account.currency)
    products = build_products(catalog, policy)
    history, live_bids = _history(reports, bids, products, day, policy.history_days)
    unit_micros = default_billable_unit_micros(policy.account.currency)
    inputs = PlanInputs(
        day, products, with_earnings(history, products, policy.economics), to_micros(live_bids), unit_micros
    )
    return make_plan(inputs, policy, build_strategy(policy.strategy)).frame


def _checked(
    frame: pd.DataFrame | None,
    name: str,
    keys: Sequence[str],
    numbers: Sequence[str],
    optional: Sequence[str] = (),
) -> pd.DataFrame:
    required = [*keys, *numbers]
    if frame is None or frame.empty:
        return pd.DataFrame(
            {column: pd.Series(dtype=float if column in numbers else "str") for column in required}
        )
    if missing := [column for column in required if column not in frame]:
        raise InputError(f"{name} lacks the column {missing[0]!r}; it needs {', '.join(required)}")
    if pd.api.types.is_float_dtype(frame["item_id"]):
        raise InputError(
            f"{name}.item_id holds decimal numbers; read ids as text, with dtype={{'item_id': str}}"
        )
    converted = {}
    for column in (column for column in (*numbers, *optional) if column in frame):
        try:
            values = frame[column].to_numpy(float, na_value=np.nan)
        except (TypeError, ValueError) as error:
            raise InputError(f"{name}.{column} must hold numbers: {error}") from None
        # Adjustments and losses can be below zero.
        signed = column in ("conversions", "conversion_value", "margin")
        if np.isinf(values).any() or (not signed and (values < 0).any()):
            raise InputError(f"{name}.{column} holds a negative or infinite number; correct or drop that row")
        if frame[column].dtype != values.dtype:  # Assigning copies the column.
            converted[column] = values
    return frame.assign(**converted)


def _as_day(value: object, name: str) -> date:
    """The day by the value's own clock."""
    try:
        return date.fromisoformat(str(value)[:10])
    except ValueError:
        raise InputError(f"{name} holds {value!r}; give a date, or text like 2026-03-02") from None


def _days_ago(frame: pd.DataFrame, name: str, today: date) -> Ints:
    codes, dates = pd.factorize(frame["date"], use_na_sentinel=False)
    return np.array([(today - _as_day(each, f"{name}.date")).days for each in dates], dtype=np.int32)[codes]


def _product_rows(frame: pd.DataFrame, name: str, products: Products, registry: Registry) -> Ints:
    """Where only the frame or only the catalogue has placements, the item id alone must tell the product."""
    catalog_placed = (products.table["placement"] != "").any()
    if frame.empty or (catalog_placed and "placement" in frame):
        rows = positions(frame, products.identity)
        if (rows < 0).any():
            rows[rows < 0] = registry.numbers(frame[rows < 0])
        return rows
    items = identities(products.table[["item_id"]]) if catalog_placed else products.identity
    if catalog_placed and not pd.Index(items).is_unique:
        raise InputError(
            f"the catalogue has an item in several placements; give {name} a placement column too"
        )
    return positions(frame[["item_id"]], items)


def _history(
    reports: pd.DataFrame, bids: pd.DataFrame, products: Products, today: date, history_days: int
) -> tuple[History, Floats]:
    """The history, and the bids in force now."""
    age = _days_ago(reports, "reports", today)
    bid_age = _days_ago(bids, "bids", today)
    past = age[age > 0]
    if not len(past) and (bid_age > 0).any():
        # Bids were in force, and nothing was reported: they bought no traffic.
        past = np.array([1, bid_age.max()])
    days = min(int(past.max(initial=0)), history_days)
    ages = np.arange(days, 0, -1)
    registry = Registry(products.table[list(KEY_COLUMNS)])
    reported, bid_on = (
        _product_rows(frame, name, products, registry)
        for frame, name in ((reports, "reports"), (bids, "bids"))
    )
    numbers = np.arange(len(products))
    moves = Moves.of(find_heirs(products, numbers, registry), numbers)
    column = np.append(moves.columns(len(registry)), np.int32(-1))
    rows = _traffic(reports, age, column[reported], days)
    in_force, live = _bids_by_day(bids, bid_age, column[bid_on], len(moves.numbers), days)
    covered = ages >= past.min(initial=days)
    ordinary = steady = np.broadcast_to(covered[:, None], in_force.shape)
    if len(moves.former):
        rows, _ = moves.follow(rows, in_force, steady, ordinary := steady.copy())
    history = assemble_history(
        today - timedelta(days=days),
        rows["day"],
        rows["product"],
        rows,
        covered=covered,
        bids=in_force[:, : len(products)],
        ordinary=ordinary[:, : len(products)],
        maturity=maturity(ages, DEFAULT_LAG_CURVE),
    )
    return history, live[: len(products)]


def _rows_by_day(age: Ints, days: int) -> Sequence[Ints]:
    """The rows from before the history, oldest first, then those of each of its days, then today's.

    Working a day at a time keeps temporaries small enough for the allocator to reuse their memory.
    """
    offset = -age
    order = np.argsort(offset, kind="stable")
    starts = np.searchsorted(offset, np.arange(-days, 2, dtype=offset.dtype), sorter=order)
    return np.split(order, starts)[:-1]


def _traffic(reports: pd.DataFrame, age: Ints, product: Ints, days: int) -> Rows:
    columns = {name: reports[name].to_numpy() for name in LEARNED_COLUMNS}
    day, summed_product = np.empty((2, len(reports)), dtype=np.int32)
    summed, count = {name: np.empty(len(reports)) for name in LEARNED_COLUMNS}, 0
    for index, rows in enumerate(_rows_by_day(age, days)[1:-1]):
        metrics = {name: np.fmax(values[rows], 0) for name, values in columns.items()}
        used = (product[rows] >= 0) & has_traffic(metrics)
        distinct, metrics = sum_repeats(
            product[rows[used]], {name: values[used] for name, values in metrics.items()}
        )
        place = slice(count, count + len(distinct))
        day[place], summed_product[place], count = index, distinct, place.stop
        for name, values in metrics.items():
            summed[name][place] = values
    return {"day": day[:count], "product": summed_product[:count]} | {
        name: summed[name][:count] for name in summed
    }


def _bids_by_day(
    bids: pd.DataFrame, age: Ints, product: Ints, count: int, days: int
) -> tuple[Floats, Floats]:
    """The bids in force on each day before today, and now."""
    amount, live = bids["bid"].to_numpy(), np.full(count, np.nan)
    in_force = np.empty((days + 1, count), dtype=np.float32)
    for day, rows in enumerate(_rows_by_day(age, days), start=-1):
        known = rows[product[rows] >= 0]
        live[product[known]] = np.where(amount[known] > 0, amount[known], np.nan)
        if day >= 0:
            in_force[day] = live
    return in_force[:-1], live
