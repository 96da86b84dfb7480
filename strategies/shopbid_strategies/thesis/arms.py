"""The bids that a bandit may choose from, and what each has brought. Matrices are slots by players."""

from collections.abc import Sequence
from dataclasses import dataclass
from functools import cache
from typing import Self

import numpy as np

from shopbid.contracts.arrays import Bools, Floats, Ints
from shopbid.contracts.record import History

_RUNG_RISE = 0.25
_TOP_RUNG_UNITS = 1e9
# The record holds bids in single precision.
_SAME_BID = 1e-6
_BLOCK_CELLS = 200_000


@cache
def ladder(billable_unit: float) -> Floats:
    """Every shop's rungs: each a quarter above the last, rounded down so that the default step reaches it."""
    units = [1]
    while units[-1] < _TOP_RUNG_UNITS:
        units.append(units[-1] + max(int(units[-1] * _RUNG_RISE), 1))
    return np.array(units) * billable_unit


@dataclass(frozen=True, eq=False)
class Arms:
    """Each player may use the rungs from its `first` to its `last`."""

    rungs: Floats
    first: Ints
    last: Ints

    @classmethod
    def between(cls, rungs: Floats, lowest: Floats, highest: Floats) -> Self:
        """Where no rung lies in a player's range, it gets the one below the range, or else the lowest."""
        last = np.maximum(np.searchsorted(rungs, highest * (1 + _SAME_BID)) - 1, 0)
        return cls(rungs, np.minimum(np.searchsorted(rungs, lowest * (1 - _SAME_BID)), last), last)

    def slots(self) -> tuple[Floats, Bools]:
        """The bid in each slot, and whether the player may use it."""
        rung = self.first + np.arange((self.last - self.first).max(initial=0) + 1)[:, None]
        return self.rungs[np.minimum(rung, self.last)], rung <= self.last


def on_unit(bids: Sequence[float], billable_unit: float) -> Floats:
    """The bids as the platform will hold them."""
    return np.maximum(np.rint(np.array(bids) / billable_unit), 1) * billable_unit


class Plays:
    """The ordinary days on which a product's bid in force was exactly one of its arms."""

    def __init__(self, history: History, arms: Floats) -> None:
        """`arms` holds the bid in each slot of each product, and NaN in unused slots."""
        self._history = history
        self._arms = arms.astype(np.float32)
        rows = np.flatnonzero(history.row_ordinary & (history.row_bids > 0))
        product, row_bids = history.rows.product[rows], history.row_bids[rows]
        self._rows = [rows[arm[product] == row_bids] for arm in self._arms]

    def days(self) -> Floats:
        history, days = self._history, np.empty(self._arms.shape, dtype=np.int16)
        width = _BLOCK_CELLS // max(history.days, 1)
        for start in range(0, history.bids.shape[1], width):
            block = slice(start, start + width)
            played = history.bids[:, block] == self._arms[:, None, block]
            played &= history.ordinary[:, block]
            days[:, block] = played.sum(axis=1, dtype=np.int16)
        return days.astype(float)

    def sum(self, row_values: Floats) -> Floats:
        product, count = self._history.rows.product, self._history.bids.shape[1]
        return np.array([np.bincount(product[rows], row_values[rows], count) for rows in self._rows], float)


def next_rung(
    targets: Floats, bids: Floats, lowest: Floats, highest: Floats, rungs: Floats, max_step: float
) -> Floats:
    """Where a target is more than a step away, the farthest arm on the way to it that one step reaches.

    The step limit alone would stop between rungs, on a day that counts for no arm.
    """
    up = rungs[np.maximum(np.searchsorted(rungs, bids * (1 + max_step)) - 1, 0)]
    down = rungs[np.minimum(np.searchsorted(rungs, bids * (1 - max_step)), len(rungs) - 1)]
    rising = (bids * (1 + _SAME_BID) < up) & (up < targets) & (up >= lowest)
    falling = (bids * (1 - _SAME_BID) > down) & (down > targets) & (down <= highest)
    return np.where(rising, up, np.where(falling, down, targets))
