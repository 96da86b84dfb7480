"""The share of each product's revenue that was profit on each day, so that today's feed cannot change the past."""

from collections.abc import Iterable, Iterator
from datetime import date

import numpy as np

from shopbid.contracts.arrays import Floats
from shopbid.store.day_columns import DayColumns


class MarginStore(DayColumns):
    blank = np.float32("nan")

    def shares(self, days: Iterable[date], otherwise: Floats) -> Iterator[Floats]:
        """By product number, for each of these days in order. Before the first file there were no discounts."""
        for noted, alike in self.spells(days):
            name = "regular_share" if noted and alike[0] < noted else "share"
            share = self.read(noted, name, len(otherwise))[: len(otherwise)]
            share = np.where(np.isnan(share), otherwise, share)
            yield from (share for _ in alike)
