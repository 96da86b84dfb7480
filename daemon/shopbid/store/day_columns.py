"""Figures by product number that seldom change. A day has a file if any did, and the file holds until the next."""

from bisect import bisect_right
from collections.abc import Iterable, Iterator
from datetime import date
from itertools import groupby
from typing import ClassVar

import numpy as np
import pyarrow as pa

from shopbid.contracts.arrays import Ints
from shopbid.store.parquet import Columns, DayFiles, read_table, save_table


class DayColumns(DayFiles):
    blank: ClassVar[np.generic]
    """What a product has before it is first noted."""

    def note(self, day: date, numbers: Ints, columns: Columns) -> None:
        """Products that have left the catalogue keep their last figures."""
        earlier = max((each for each in self.days() if each <= day), default=None)
        stored, changed = {}, False
        for name, values in columns.items():
            stored[name] = self.read(earlier, name, int(numbers.max(initial=-1)) + 1)
            changed |= not np.array_equal(stored[name][numbers], values.astype(self.blank.dtype))
            stored[name][numbers] = values
        if changed:
            save_table(self.path(day), pa.table(stored))

    def read(self, day: date | None, name: str, count: int) -> np.ndarray:
        """With room for this many products."""
        values = read_table(self.path(day), [name])[name].to_numpy() if day else np.empty(0, self.blank.dtype)
        return np.pad(values, (0, max(count - len(values), 0)), constant_values=self.blank)

    def spells(self, days: Iterable[date]) -> Iterator[tuple[date | None, list[date]]]:
        """These days in order, grouped under the day of the file that holds for them, or else the first file's."""
        noted: list[date] = self.days()
        for after, alike in groupby(days, lambda day: bisect_right(noted, day)):
            yield noted[max(after - 1, 0)] if noted else None, list(alike)
