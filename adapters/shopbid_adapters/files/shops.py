"""Shop exports, in which a product's variants leave out what they share."""

from collections.abc import Iterable
from dataclasses import replace

import numpy as np
import pandas as pd

from shopbid.contracts.arrays import Bools, Ints
from shopbid.contracts.columns import CUSTOM_LABEL_COLUMNS
from shopbid_adapters.tables.table import Table

_SHARED = ("title", "brand", "product_type", "category", "status", "published", *CUSTOM_LABEL_COLUMNS)


def shopify_variants(table: Table) -> tuple[Table, dict[str, Bools]]:
    """The rows with a price, and the catalogue's flags for them. The other rows are extra images."""
    handle = pd.factorize(table.texts("handle").str.lower())[0]
    first_rows = np.unique(handle, return_index=True)[1]
    parent = np.where(table.filled("handle"), first_rows[handle], np.arange(len(table)))
    table = _inherited(table, parent, _SHARED).where(table.filled("price"))
    counted = table.filled("stock_tracker") | ("stock_tracker" not in table)
    sold_out = table.matches("stock", r"'?(?:-[\d.,]+|0(?:[.,]0+)?)") & counted
    return table, {
        "in_stock": ~sold_out | table.matches("sold_without_stock", "continue|true"),
        "eligible": table.matches("status", "active|")
        & ~table.matches("published", "false|falsch|onwaar|faux|falso"),
    }


def woocommerce_products(table: Table) -> tuple[Table, dict[str, Bools]]:
    """The rows with a price, and the catalogue's flags for them. Variable and grouped parents have none."""
    rows = np.arange(len(table))
    by_name = pd.Series([*rows, *rows], index=[*table.texts("item_id"), *("id:" + table.texts("post_id"))])
    by_name = by_name[~by_name.index.duplicated() & (by_name.index != "")]
    parent = by_name.reindex(table.texts("parent")).to_numpy()
    parent = np.where(np.isnan(parent), rows, parent).astype(int)
    published = table.matches("published", "1|true|")
    priced = table.filled("price")
    return _inherited(table, parent, _SHARED).where(priced), {
        "eligible": (published & published[parent])[priced]
    }


def _inherited(table: Table, parent: Ints, fields: Iterable[str]) -> Table:
    columns = dict(table.columns)
    for field in (field for field in fields if field in table):
        codes = table[field].codes
        columns[field] = replace(table[field], codes=np.where(table.filled(field), codes, codes[parent]))
    return replace(table, columns=columns)
