"""Cart data in a report. Columns that cannot be read are left out, never an error."""

import numpy as np

from shopbid.contracts.arrays import Floats
from shopbid.contracts.columns import CART_COLUMNS
from shopbid.contracts.money import MICROS
from shopbid.errors import InputError
from shopbid_adapters.tables.headers import fold
from shopbid_adapters.tables.numbers import Mark, Quantity, read_numbers
from shopbid_adapters.tables.table import Table


def read_carts(table: Table, currency: str | None, mark: Mark | None) -> dict[str, Floats]:
    """Per distinct cell. A gross profit says nothing without the cost of goods that it rests on."""
    if not all(name in table for name in CART_COLUMNS[1:]):
        return {}
    fields: dict[str, Quantity] = {name: "money" for name in CART_COLUMNS if name in table}
    try:
        # With the report's own figures, which help to settle the decimal mark.
        numbers = read_numbers(table, {"cost": "money", **fields}, currency, mark=mark, lenient=True)
    except InputError:
        return {}
    return {
        name: np.nan_to_num(numbers.by_cell[name]) / (MICROS if "micros" in fold(table.name(name)) else 1)
        for name in fields
    }
