"""Profit as a function of the level of bids, for any set of items."""

from dataclasses import dataclass
from typing import NamedTuple

import numpy as np

from shopbid.contracts.arrays import Bools, Floats, Ints, ratio, sums_by
from shopbid_strategies.targets.evidence import log_reach

MONTH_DAYS = 30
LEVELS = np.linspace(-2.5, 2.5, 251)
"""Logarithms of cost over value, counted from an anchor."""


class Sums(NamedTuple):
    """Per day, at the anchor's level."""

    cost: Floats
    value: Floats
    gross_profit: Floats
    conversions: Floats

    def by(self, codes: Ints, count: int) -> Sums:
        """Those with a code of -1 are left out."""
        places = codes + 1
        return Sums._make(sums_by(places, each, count + 1)[1:] for each in self)

    def of(self, rows: Bools) -> Sums:
        return Sums._make(each[rows] for each in self)


@dataclass(frozen=True, eq=False)
class Curves:
    """Factors on `Sums` at each of the `LEVELS`, which run along the last axis."""

    sales: Floats
    cost: Floats

    @classmethod
    def of(cls, slope: Floats, saturation: Floats) -> Curves:
        reach = np.exp(np.minimum(slope[..., None] * log_reach(LEVELS, saturation[..., None]), 5))
        return cls(reach, reach * np.exp(LEVELS))

    def mean(self) -> Curves:
        """Over draws."""
        return Curves(self.sales.mean(axis=0), self.cost.mean(axis=0))

    def best_level(self, sums: Sums) -> Ints:
        """On a single curve: where the next step would cost more than it earns."""
        marginal_cost = np.maximum.accumulate(ratio(np.diff(self.cost), np.diff(self.sales), np.inf))
        return np.searchsorted(marginal_cost, ratio(sums.gross_profit, sums.cost, 0))

    def earned(self, sums: Sums, level: Ints) -> Floats:
        """On a single curve."""
        return sums.gross_profit * self.sales[level] - sums.cost * self.cost[level]

    def monthly_conversions(self, sums: Sums, level: Ints) -> Floats:
        return MONTH_DAYS * sums.conversions * self.sales[level]

    def profit(self, sums: Sums) -> Floats:
        return sums.gross_profit[..., None] * self.sales - sums.cost[..., None] * self.cost


def nearest(level: Floats) -> Ints:
    return np.rint(np.interp(level, LEVELS, np.arange(len(LEVELS)))).astype(int)
