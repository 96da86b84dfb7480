"""Stored plans, and the latest catalogue. Rows are in order of product number."""

from collections.abc import Iterator, Sequence
from pathlib import Path

import numpy as np
import pandas as pd
import pyarrow as pa

from shopbid.contracts.arrays import Floats, Ints
from shopbid.contracts.columns import KEY_COLUMNS
from shopbid.contracts.record import Products
from shopbid.contracts.threads import each_in_threads
from shopbid.store.parquet import ROW_GROUP_ROWS, read_products, read_table, save_parts

_EXACT_COLUMNS = ("current_bid", "target_bid", "bid", "price", "sale_profit", "clicks", "conversions")
# The report sums its results by these.
_GROUP_COLUMNS = ("brand", "product_type_1", "product_type_2", "category_1", "category_2")


class PlanStore:
    def __init__(self, state_dir: Path) -> None:
        self.folder = state_dir / "plans"
        self._catalog = state_dir / "catalog.parquet"

    def path(self, run_id: int) -> Path:
        return self.folder / f"{run_id:06}.parquet"

    def save(self, run_id: int, numbers: Ints, frame: pd.DataFrame) -> None:
        """Money that must add up keeps its digits; estimates keep four, in a quarter of the room."""
        estimates = [
            name
            for name in frame.select_dtypes(float)
            if name not in _EXACT_COLUMNS and not name.startswith("after_")
        ]
        rows = frame.drop(columns=list(KEY_COLUMNS), errors="ignore")
        save_parts(self.path(run_id), _by_number(numbers, rows, estimates))

    def read(self, run_id: int, columns: Sequence[str] | None = None) -> pd.DataFrame:
        """The columns of `Plan.frame`, with `product` for the item id and placement."""
        return read_table(self.path(run_id), columns).to_pandas()

    def read_products(self, run_id: int, numbers: Sequence[int]) -> pd.DataFrame:
        return read_products(self.path(run_id), numbers).to_pandas()

    def save_catalog(self, numbers: Ints, products: Products) -> None:
        groups = [name for name in _GROUP_COLUMNS if name in products.table]
        names = products.table.reindex(columns=["campaign", "title", *groups], fill_value="")
        rows = names.assign(price=products.price, sale_profit=products.goods_profit, holdout=products.holdout)
        save_parts(self._catalog, _by_number(numbers, rows))

    def read_catalog(self, numbers: Sequence[int] | None = None) -> pd.DataFrame:
        """`product`, `campaign`, `title`, `price`, `sale_profit` before order costs, `holdout` and any groups."""
        return (
            read_table(self._catalog) if numbers is None else read_products(self._catalog, numbers)
        ).to_pandas()


def _four_digits(values: Floats) -> Floats:
    """Rounds away the ten lowest bits of each float32, which are noise and would not compress."""
    bits = values.astype(np.float32).view(np.uint32)
    return ((bits + np.uint32(1 << 9)) & np.uint32(0xFFFF_FC00)).view(np.float32)


def _by_number(numbers: Ints, rows: pd.DataFrame, estimates: Sequence[str] = ()) -> Iterator[pa.Table]:
    """A row group at a time, which spares a second copy of all the rows."""
    order = np.argsort(numbers, kind="stable")

    def row_group(start: int) -> pa.Table:
        part = rows.take(own := order[start : start + ROW_GROUP_ROWS])
        part = part.assign(**{name: _four_digits(part[name].to_numpy()) for name in estimates})
        return pa.table({"product": numbers[own]} | {name: pa.array(part[name]) for name in part})

    return each_in_threads(row_group, range(0, max(len(order), 1), ROW_GROUP_ROWS))
