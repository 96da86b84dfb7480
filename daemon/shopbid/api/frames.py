"""Check the frames that a caller hands in, and turn reports into a history's rows."""

from collections.abc import Sequence
from dataclasses import replace
from datetime import date

import numpy as np
import pandas as pd

from shopbid.config.models import Policy
from shopbid.contracts.arrays import Floats, Ints
from shopbid.contracts.columns import CART_COLUMNS, ECONOMIC_COLUMNS
from shopbid.contracts.keys import as_text
from shopbid.errors import InputError
from shopbid.planning.history import LEARNED_COLUMNS, Rows, has_traffic, learned_columns, sum_repeats
from shopbid.planning.inputs import Memory, PlanInputs
from shopbid.plugins import with_margin_sheet


def checked(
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
    if "item_id" in keys and pd.api.types.is_float_dtype(frame["item_id"]):
        raise InputError(
            f"{name}.item_id holds decimal numbers; read ids as text, with dtype={{'item_id': str}}"
        )
    converted = {}
    for column in (column for column in (*numbers, *optional) if column in frame):
        try:
            values = frame[column].to_numpy(float, na_value=np.nan)
        except TypeError, ValueError:
            cells = frame[column].dropna()
            wrong = cells[pd.to_numeric(cells.astype("str"), errors="coerce").isna()]
            example = "".join(f", not {str(cell)!r}" for cell in wrong[:1])
            raise InputError(f"{name}.{column} must hold numbers{example}") from None
        # Adjustments and losses can be below zero.
        signed = column in ("conversions", "conversion_value", "margin")
        if np.isinf(values).any() or (not signed and (values < 0).any()):
            raise InputError(f"{name}.{column} holds a negative or infinite number; correct or drop that row")
        if frame[column].dtype != values.dtype:  # Assigning copies the column.
            converted[column] = values
    return frame.assign(**converted)


def as_day(value: object, name: str) -> date:
    """The day by the value's own clock."""
    try:
        return date.fromisoformat(str(value)[:10])
    except ValueError:
        raise InputError(f"{name} holds {str(value)!r}; give a date, or text like 2026-03-02") from None


def days_ago(frame: pd.DataFrame, name: str, today: date) -> Ints:
    codes, dates = pd.factorize(frame["date"], use_na_sentinel=False)
    return np.array([(today - as_day(each, f"{name}.date")).days for each in dates], dtype=np.int32)[codes]


def rows_by_day(age: Ints, days: int) -> Sequence[Ints]:
    """The rows from before the history, oldest first, then those of each of its days, then today's.

    Working a day at a time keeps temporaries small enough for the allocator to reuse their memory.
    """
    offset = -age
    order = np.argsort(offset, kind="stable")
    starts = np.searchsorted(offset, np.arange(-days, 2, dtype=offset.dtype), sorter=order)
    return np.split(order, starts)[:-1]


def traffic(reports: pd.DataFrame, age: Ints, product: Ints, days: int) -> Rows:
    columns = {name: reports[name].to_numpy() for name in LEARNED_COLUMNS}
    # Odd cart data is unknown, and a cart may have made a loss.
    carts = {
        name: np.nan_to_num(
            pd.to_numeric(reports[name], errors="coerce").to_numpy(float, na_value=np.nan), posinf=0, neginf=0
        )
        for name in learned_columns(reports)
        if name in CART_COLUMNS
    }
    day, summed_product = np.empty((2, len(reports)), dtype=np.int32)
    summed, count = {name: np.empty(len(reports)) for name in columns | carts}, 0
    for index, rows in enumerate(rows_by_day(age, days)[1:-1]):
        metrics = {name: np.fmax(values[rows], 0) for name, values in columns.items()}
        metrics |= {name: values[rows] for name, values in carts.items()}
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


def checked_catalog(
    catalog: pd.DataFrame, policy: Policy, keys: Sequence[str] = ("item_id",)
) -> pd.DataFrame:
    catalog = checked(catalog, "catalog", keys, ("price",), optional=(*ECONOMIC_COLUMNS, "in_stock"))
    if (as_text(catalog["item_id"]) == "").any():
        raise InputError("catalog.item_id is blank in some rows; drop those")
    return with_margin_sheet(catalog, policy.economics.sheet, policy.account.currency)


def with_unlisted_spend(inputs: PlanInputs, policy: Policy, age: Ints, cost: Floats) -> PlanInputs:
    """Budgets count what the reports spent outside the catalogue. It is no cause for a hold here."""
    if not (policy.limits.monthly_budget or policy.limits.daily_budget):
        return inputs
    history = inputs.history
    past = (age > 0) & (age <= history.days)
    reported = np.bincount(history.days - age[past], np.fmax(cost[past], 0), history.days)
    unlisted = np.maximum(reported - history.per_day(history.rows.cost), 0)
    return replace(inputs, unmatched_cost=unlisted, memory=Memory(unmatched_share=1))
