"""An item that has moved to another placement keeps its history.

The product that it has become, the heir, takes over the days on which the former one served in its stead. Two
placements that ran side by side keep their own, since their clicks may be worth quite different amounts.
"""

from dataclasses import dataclass
from typing import NamedTuple, Self

import numpy as np
import pandas as pd

from shopbid.contracts.arrays import Bools, Floats, Ints, Texts
from shopbid.contracts.keys import item_identities
from shopbid.contracts.reasons import Reason
from shopbid.contracts.record import Products
from shopbid.planning.history import Rows, learned_columns
from shopbid.registry import Registry

# An ad group that overlaps another catches a few of its clicks without being a placement beside it.
_STRAY_CLICK_SHARE = 0.1


@dataclass(frozen=True, eq=False)
class Moves:
    """A history is first built with a column for each catalogue product, and then one for each that has left."""

    count: int
    """Of the catalogue's products."""
    numbers: Ints
    """Each column's number in the registry."""
    former: Ints
    heir: Ints
    """The two columns of each move."""

    @classmethod
    def of(cls, heirs: Ints, numbers: Ints) -> Self:
        """From `find_heirs`, and the catalogue's numbers."""
        count, column = len(numbers), np.full(len(heirs), -1)
        column[numbers] = np.arange(count)
        numbers = np.concatenate([numbers, np.flatnonzero((heirs >= 0) & (column < 0))])
        former = np.flatnonzero(heirs[numbers] >= 0)
        return cls(count, numbers, former, column[heirs[numbers[former]]])

    def columns(self, registry_size: int) -> Ints:
        """By number in the registry; -1 for a product without a column."""
        column = np.full(registry_size, -1, dtype=np.int32)
        column[self.numbers] = np.arange(len(self.numbers))
        return column

    def widened(self, values: Floats) -> Floats:
        """Per column, from values per catalogue product: one that has left takes its heir's."""
        return np.append(values, values[self.heir[self.former >= self.count]])

    def earliest(self, values: Floats) -> Floats:
        """Per catalogue product: the value of the one that it replaces, where that has left and had one."""
        values, known = values.copy(), (self.former >= self.count) & ~np.isnan(values[self.former])
        values[self.heir[known]] = values[self.former[known]]
        return values[: self.count]

    def follow(
        self, rows: Rows, bids: Floats, steady: Bools, ordinary: Bools
    ) -> tuple[Rows, Floats, Lineage]:
        """The catalogue's rows, each day's spend that no product has, and the lineage. Changes `bids` and `ordinary`.

        The matrices are days by columns. `steady` is where a product was listed and eligible all day.
        """
        if not len(self.former):
            return rows, np.zeros(len(bids)), Lineage(self, np.empty((len(bids), 0), dtype=bool))
        lineage = Lineage(self, vacant := self._vacant(rows, steady))
        # A day at a time, since a whole shop may move at once.
        for index, free in enumerate(vacant):
            taken = np.flatnonzero(free & steady[index, self.former] & (bids[index, self.former] > 0))
            for matrix in (bids, ordinary):
                matrix[index, self.heir[taken]] = matrix[index, self.former[taken]]

        (moved, move), product = lineage.moved(rows), rows["product"].copy()
        product[moved], giving = self.heir[move], np.unique(move)
        day, former = rows["day"][moved], self.former[move]
        spoiled = steady[day, former] & ~ordinary[day, former]
        ordinary[day[spoiled], self.heir[move[spoiled]]] = False
        ordinary[:, self.former[giving]] &= ~vacant[:, giving]

        # A day with rows from two placements says nothing about either bid.
        shared = np.flatnonzero(np.isin(product, self.heir[giving]))
        cells = rows["day"][shared].astype(np.int64) * self.count + product[shared]
        _, first, cell, parts = np.unique(cells, True, True, True)
        ordinary[rows["day"][shared[first[parts > 1]]], product[shared[first[parts > 1]]]] = False
        kept = product < self.count
        unmatched_cost = np.bincount(rows["day"][~kept], rows["cost"][~kept], len(bids))
        kept[shared], kept[shared[first]] = False, True
        merged = {name: values[kept] for name, values in (rows | {"product": product}).items()}
        place = np.searchsorted(np.flatnonzero(kept), shared[first])
        for name in learned_columns(rows):
            merged[name][place] = np.bincount(cell, rows[name][shared])
        return merged, unmatched_cost, lineage

    def _vacant(self, rows: Rows, steady: Bools) -> Bools:
        """Days by moves: where the heir was not there, or had yet to take over from a product that was."""
        days, width = steady.shape
        own = np.flatnonzero(np.isin(rows["product"], [self.former, self.heir]))
        day, product, clicks = (rows[name][own] for name in ("day", "product", "clicks"))
        first, last, until = np.full(width, days), np.full(width, -1), np.full(width, -1)
        np.minimum.at(first, product, day)
        np.maximum.at(last, product, day)
        np.maximum.at(until, self.heir, last[self.former])
        meanwhile = np.bincount(product, clicks * (day <= until[product]), width)[self.heir]
        strays = meanwhile <= _STRAY_CLICK_SHARE * np.bincount(product, clicks, width)[self.former]
        took_over = np.maximum(first[self.heir], np.where(strays, last[self.former], -1))
        there = steady[:, self.former]
        there[1:] |= there[:-1]
        return ~steady[:, self.heir] | (there & (np.arange(days)[:, None] <= took_over))


@dataclass(frozen=True, eq=False)
class Lineage:
    """Whose history each column's days have become. The rows that it takes name columns as their `product`."""

    moves: Moves
    vacant: Bools
    """Days by moves: where the heir takes the former product's day."""

    def moved(self, rows: Rows) -> tuple[Ints, Ints]:
        """The rows that go to an heir, and the move of each."""
        move_of = np.full(len(self.moves.numbers), -1)
        move_of[self.moves.former] = np.arange(len(self.moves.former))
        moved = np.flatnonzero(move_of[rows["product"]] >= 0)
        moved = moved[self.vacant[rows["day"][moved], move_of[rows["product"][moved]]]]
        return moved, move_of[rows["product"][moved]]

    def sources(self, products: Ints) -> Bools:
        """By column, and False for -1: whether its rows may be these products'."""
        wanted = np.zeros(len(self.moves.numbers) + 1, dtype=bool)
        wanted[products] = True
        wanted[self.moves.former] |= wanted[self.moves.heir]
        return wanted

    def followed(self, rows: Rows) -> Rows:
        """With places in the catalogue, or -1, for the columns."""
        if not len(self.moves.former):
            return rows
        (moved, move), product = self.moved(rows), rows["product"].copy()
        product[moved] = self.moves.heir[move]
        return rows | {"product": np.where(product < self.moves.count, product, -1)}


class LastLook(NamedTuple):
    """What the ledger knows, by product number."""

    heir: Ints
    listed: Bools
    micros: Ints
    """Today's bid, or the last one of a product that has left."""


def find_heirs(
    products: Products,
    numbers: Ints,
    registry: Registry,
    blocked: Texts | None = None,
    last: LastLook | None = None,
) -> Ints:
    """By number, the heir of each product that has left, or no longer serves while another of its item does.

    It is -1 for the others, and wherever several products could be the heir.
    """
    heir = np.full(len(registry), -1, dtype=np.int32)
    if registry.keys["placement"].nunique() <= 1:
        return heir
    item = item_identities(registry.identity.to_numpy(), registry.keys)
    listed, serving, biddable = np.zeros((3, len(heir)), dtype=bool)
    listed[numbers], biddable[numbers] = True, blocked is None or blocked == ""
    serving[numbers] = products.eligible & (blocked != Reason.EXCLUDED)

    def match(former: Bools, among: Bools, key: Ints = item) -> None:
        open_ones = np.flatnonzero(former & (heir < 0))
        candidates = np.flatnonzero(among & pd.Index(key).isin(key[open_ones]))
        sole = candidates[~pd.Index(key[candidates]).duplicated(keep=False)]
        heir[open_ones] = np.append(sole, -1)[pd.Index(key[sole]).get_indexer(key[open_ones])]

    if last:
        # Of several placements that are renamed at once, each keeps its bid.
        for key in (item + last.micros, item):
            match(~serving & last.listed & (last.heir < 0), serving & ~last.listed, key)
        known = np.flatnonzero(~serving & (last.heir >= 0))
        earlier = last.heir[known]
        stands = serving[earlier] | (listed[earlier] & ~listed[known] & (heir[earlier] < 0))
        heir[known] = np.where(stands, earlier, heir[earlier])
    for former, among in ((~serving, serving & biddable), (~serving, serving), (~listed, listed)):
        match(former, among)
    return heir
