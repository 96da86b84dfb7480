"""The share of each product's revenue that was profit on each day, so that today's feed cannot change the past.

A day has a file if anything changed on it, and the file holds until the next.
"""

from bisect import bisect_right
from collections.abc import Iterable, Iterator
from datetime import date
from itertools import groupby

import numpy as np
import pyarrow as pa

from shopbid.contracts.arrays import Floats, Ints
from shopbid.store.parquet import DayFiles, read_table, save_table


class MarginStore(DayFiles):
    def note(self, day: date, numbers: Ints, share: Floats, regular_share: Floats) -> None:
        """Products that have left the catalogue keep their last shares."""
        earlier = [each for each in self.days() if each <= day]
        count = int(numbers.max(initial=-1)) + 1
        columns, changed = {}, False
        for name, values in (("share", share), ("regular_share", regular_share)):
            column = self._read(earlier[-1], name, count) if earlier else np.full(count, np.nan, np.float32)
            changed |= not np.array_equal(column[numbers], values.astype(np.float32))
            column[numbers], columns[name] = values, column
        if changed:
            save_table(self.path(day), pa.table(columns))

    def shares(self, days: Iterable[date], otherwise: Floats) -> Iterator[Floats]:
        """By product number, for each of these days in order. Before the first file there were no discounts."""
        noted, count = self.days(), len(otherwise)
        for after, alike in groupby(days, lambda day: bisect_right(noted, day)):
            share = otherwise
            if noted:
                share = self._read(noted[max(after - 1, 0)], "share" if after else "regular_share", count)[
                    :count
                ]
                share = np.where(np.isnan(share), otherwise, share)
            yield from (share for _ in alike)

    def _read(self, day: date, name: str, count: int) -> Floats:
        """With room for this many products."""
        values = read_table(self.path(day), [name])[name].to_numpy()
        return np.pad(values, (0, max(count - len(values), 0)), constant_values=np.nan)
