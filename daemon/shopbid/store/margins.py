"""What each product's sales earned on each day, so that today's feed and config cannot change the past."""

from collections.abc import Iterable, Iterator
from datetime import date
from pathlib import Path

import numpy as np
import pyarrow as pa

from shopbid.config.models import Economics
from shopbid.contracts.arrays import Floats, Ints
from shopbid.contracts.record import Products
from shopbid.planning.earnings import regular_shares, todays_shares
from shopbid.store.database import store_errors
from shopbid.store.day_columns import DayColumns
from shopbid.store.parquet import read_table, save_table


def shop_terms(economics: Economics) -> dict[str, float]:
    """As `Products` has them where no override applies."""
    return {
        "order_cost": economics.order_cost * economics.incrementality,
        "vat_rate": economics.vat_rate or 0,
        "kept_share": economics.kept_share,
    }


class _Figures(DayColumns):
    blank = np.float32("nan")

    def daily(
        self, days: Iterable[date], name: str, otherwise: Floats, *, earlier_name: str | None = None
    ) -> Iterator[Floats]:
        """By product number, for each of these days in order. The first file also serves the days before it."""
        for noted, alike in self.spells(days):
            column = earlier_name if earlier_name and noted and alike[0] < noted else name
            values = self.read(noted, column, len(otherwise))[: len(otherwise)]
            values = np.where(np.isnan(values), otherwise, values)
            yield from (values for _ in alike)


class MarginStore:
    def __init__(self, folder: Path) -> None:
        self._folder, self._shares = folder, _Figures(folder)
        self._corrections = folder / "corrections.parquet"

    def note(self, day: date, numbers: Ints, products: Products, economics: Economics) -> None:
        shares = {"share": todays_shares(products), "regular_share": regular_shares(products)}
        self._shares.note(day, numbers, shares)
        # A shop without order costs or overrides needs no record of them.
        for name, plain in (shop_terms(economics) | {"order_cost": 0}).items():
            if ((values := getattr(products, name)) != plain).any() or self.has_term(name):
                _Figures(self._folder / name).note(day, numbers, {name: values})

    def shares(self, days: Iterable[date], otherwise: Floats) -> Iterator[Floats]:
        """Of revenue, before order costs. Before the first file there were no discounts."""
        return self._shares.daily(days, "share", otherwise, earlier_name="regular_share")

    def has_term(self, name: str) -> bool:
        return bool(_Figures(self._folder / name).days())

    def term(self, name: str, days: Iterable[date], otherwise: Floats) -> Iterator[Floats]:
        """One of the `shop_terms`."""
        return _Figures(self._folder / name).daily(days, name, otherwise)

    def save_corrections(self, numbers: Ints, shares: Floats) -> None:
        """The last plan's `corrections`. They serve all days, so that profit does not jump where cart data starts."""
        if shares.any():
            save_table(self._corrections, pa.table({"product": numbers, "share": shares.astype(np.float32)}))
        else:
            with store_errors(self._corrections):
                self._corrections.unlink(missing_ok=True)

    def corrections(self, count: int) -> Floats:
        """By product number."""
        if not self._corrections.exists():
            return np.zeros(count)
        table = read_table(self._corrections)
        return np.bincount(table["product"].to_numpy(), table["share"].to_numpy(), count)[:count].astype(
            float
        )
