"""The bids, prices and eligibility that a history's days had, from the ledger."""

from collections.abc import Sequence
from datetime import date, datetime
from zoneinfo import ZoneInfo

import numpy as np

from shopbid.contracts.arrays import Floats, Ints
from shopbid.contracts.money import from_micros
from shopbid.levers import BID
from shopbid.planning.history import Rows
from shopbid.store.journal import APPLIED
from shopbid.store.ledger import Ledger, Page
from shopbid.store.parquet import Columns
from shopbid.store.store import Store

_PAGE_COLUMNS = ("micros", "eligible", "changed_unseen", "changed_midday", "price")
# Next to nobody shops before this hour, and clicks are taken to come evenly from then until midnight.
_FIRST_SHOPPING_HOUR = 6


class BidsInForce:
    """Per day and product the bid, and whether bid and eligibility held all day; per report row the price."""

    def __init__(
        self, ledger: Ledger, newer: Sequence[Page], first_day: date, numbers: Ints, rows: Rows
    ) -> None:
        """The `newer` pages replace the stored ones, and end with today's."""
        days, unsaved = (newer[-1].day - first_day).days, {page.day: page.columns() for page in newer}

        def read(day: date, columns: Sequence[str], numbers: Ints) -> Columns:
            """A product first seen after the page's day is on none of its rows, and gets zeros."""
            page = unsaved.get(day) or ledger.read(day, columns)
            row = np.minimum(numbers, len(page[columns[0]]))
            return {name: np.pad(page[name], (0, 1))[row] for name in columns}

        self.bids = np.full((days, len(numbers)), np.nan, dtype=np.float32)
        self.steady = np.ones(self.bids.shape, dtype=bool)
        self.price = np.full(len(rows["day"]), np.nan, dtype=np.float32)
        self.first_price, self.earlier_bids = np.full((2, len(numbers)), np.nan)
        pages = [
            (day, index)
            for day in sorted({*ledger.days(), *unsaved})
            if (index := (day - first_day).days) <= days
        ]
        span, had_bid = slice(0, 0), np.zeros(len(numbers), dtype=bool)
        for (day, index), (_, stop) in zip(pages, [*pages[1:], (None, days + 1)], strict=True):
            if stop <= 0:
                continue
            page = read(day, _PAGE_COLUMNS, numbers)
            eligible, price = page["eligible"], np.where(page["price"] > 0, page["price"], np.nan)
            if not span.stop:
                self.first_price = price
            if (first := (page["micros"] > 0) & ~had_bid).any():
                start_micros = read(day, ["start_micros"], numbers[first])["start_micros"]
                self.earlier_bids[first], had_bid[first] = from_micros(start_micros), True
            self.steady[span] &= eligible & ~page["changed_unseen"]
            span = slice(max(index, 0), stop)
            self.steady[span] = eligible
            if 0 <= index < days:
                self.steady[index] &= ~page["changed_midday"]
            self.bids[span] = from_micros(page["micros"])
            own = slice(*np.searchsorted(rows["day"], np.array([span.start, stop], dtype=rows["day"].dtype)))
            self.price[own] = price[rows["product"][own]]


def blend_late_pushes(store: Store, zone: ZoneInfo, bids: Floats, first_day: date, column: Ints) -> None:
    """A day on which a bid changed after shopping began counts at the mean bid of its clicks."""
    standing: dict[int, Floats] = {}
    for run in store.runs.changing_bids_since(first_day):
        index, ended = (
            (run.day - first_day).days,
            datetime.fromtimestamp(run.finished_at or run.started_at, zone),
        )
        share_gone = (ended.hour + ended.minute / 60 - _FIRST_SHOPPING_HOUR) / (24 - _FIRST_SHOPPING_HOUR)
        if run.dated or ended.date() != run.day or share_gone <= 0 or index >= len(bids) or not bids.size:
            continue
        if index not in standing:
            standing = {index: bids[index].copy()}
        for entry in (entry for entry in store.journal.of_run(BID, run.id) if entry.event == APPLIED):
            product = column[entry.subject]
            before, after = (
                from_micros(each).astype(np.float32) for each in (entry.expected_micros, entry.wanted_micros)
            )
            # Not the bids that were struck from the ledger since.
            own = (product >= 0) & (before > 0) & (standing[index][product] == after)
            bids[index, product[own]] += share_gone * (before - after)[own]
            standing[index][product[own]] = before[own]
