"""The busiest products' recent days, as matrices of days by products."""

from functools import cached_property

import numpy as np

from shopbid.contracts.arrays import Bools, Floats, ratio, sums_by
from shopbid.contracts.record import History
from shopbid.contracts.signals import most_clicked

_DAYS = 182
# Only the busiest products have enough clicks to show curves of their own.
_FEWEST_CLICKS = 2


class Panel:
    def __init__(self, history: History) -> None:
        self.history, self.days = history, min(history.days, _DAYS)
        rows, span = history.rows, history.rows_from(history.days - self.days)
        clicks = sums_by(rows.product[span], rows.clicks[span], history.bids.shape[1])
        self.products = most_clicked(clicks * (clicks >= _FEWEST_CLICKS))
        self._weights = np.sqrt(clicks[self.products])
        self.column = np.full(len(clicks), -1, dtype=np.int32)
        """Each of the shop's products' column; -1 outside the panel."""
        self.column[self.products] = np.arange(len(self.products))
        self._rows = span.start + np.flatnonzero((self.column >= 0)[rows.product[span]])
        self.bids: Floats = history.bids[history.days - self.days :, self.products]
        self.ordinary: Bools = history.ordinary[history.days - self.days :, self.products]

    @cached_property
    def clicks(self) -> Floats:
        return self.table(self.history.rows.clicks)

    def mean(self, values: Floats) -> float:
        """Of one value for each of the shop's products. The busier count more; without a panel, all alike."""
        if not len(self.products):
            return float(ratio(values.sum(), len(values), 0))
        return float(np.average(values[self.products], weights=self._weights))

    def table(self, row_values: Floats) -> Floats:
        rows, table = self.history.rows, np.zeros(self.bids.shape, np.float32)
        cells = rows.day[self._rows] - self.history.days, self.column[rows.product[self._rows]]
        table[cells] = row_values[self._rows]
        return table

    def aligned(self, signal: Floats) -> Floats:
        """One of the history's `visibility` matrices, with NaN for the days and products that it lacks."""
        table, days = np.full(self.bids.shape, np.nan, np.float32), min(self.days, len(signal))
        column = self.column[self.history.visibility.products]
        table[self.days - days :, column[column >= 0]] = signal[len(signal) - days :, column >= 0]
        return table


def log_distance(bids: Floats, reference: Floats, stand_in: Floats) -> Floats:
    """The log of each bid over its product's reference bid."""
    bids = np.where(bids > 0, bids, stand_in.astype(np.float32))
    bids /= reference.astype(np.float32)
    return np.clip(np.log(bids, out=bids), -3, 3, out=bids)
