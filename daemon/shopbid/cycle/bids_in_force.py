"""The bids, prices and eligibility that a history's days had, from the ledger."""

from collections.abc import Sequence
from datetime import date, datetime
from zoneinfo import ZoneInfo

import numpy as np

from shopbid.contracts.arrays import Floats, Ints, blocks
from shopbid.contracts.money import MICROS, from_micros
from shopbid.contracts.threads import each_in_threads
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

        by_number = numbers.astype(np.intp)

        def read(day: date, columns: Sequence[str]) -> Columns:
            """By number. A product first seen after the page's day is on none of its rows, and gets zeros."""
            page, count = unsaved.get(day) or ledger.read(day, columns), len(newer[-1].micros)
            missing = max(count - len(page[columns[0]]), 0)
            return {name: np.pad(page[name], (0, missing)) if missing else page[name] for name in columns}

        self.bids = np.empty((days, len(numbers)), dtype=np.float32)
        self.steady = np.ones(self.bids.shape, dtype=bool)
        self.price = np.full(len(rows["day"]), np.nan, dtype=np.float32)
        self.first_price, self.earlier_bids = np.full((2, len(numbers)), np.nan)
        starts = {
            day: index
            for day in sorted({*ledger.days(), *unsaved})
            if (index := (day - first_day).days) <= days
        }
        stops = {
            day: stop for day, stop in zip(starts, [*starts.values(), days + 1][1:], strict=True) if stop > 0
        }
        # The pages fill in the rest.
        self.bids[: max(min(starts.values()), 0)] = np.nan

        def with_amounts(day: date) -> Columns:
            """Fills in the bids and prices of the page's own days, which no other page touches."""
            page, span = read(day, _PAGE_COLUMNS), slice(max(starts[day], 0), stops[day])
            for block in blocks(len(numbers)):
                micros = page["micros"].take(by_number[block])
                self.bids[span, block] = micros / MICROS if micros.all() else from_micros(micros)
            own = slice(*np.searchsorted(rows["day"], np.array([span.start, span.stop], rows["day"].dtype)))
            self.price[own] = _known(page["price"][by_number[rows["product"][own]]])
            return page

        pages = each_in_threads(with_amounts, stops)
        span, lacked_bid = slice(0, 0), np.arange(len(numbers))
        for (day, stop), page in zip(stops.items(), pages, strict=True):
            index, eligible = starts[day], page["eligible"].take(by_number)
            if not span.stop:
                self.first_price = _known(page["price"][by_number])
            if (has_bid := page["micros"][by_number[lacked_bid]] > 0).any():
                first, lacked_bid = lacked_bid[has_bid], lacked_bid[~has_bid]
                self.earlier_bids[first] = from_micros(
                    read(day, ["start_micros"])["start_micros"][numbers[first]]
                )
            self.steady[span] &= eligible
            span, before = slice(max(index, 0), stop), span
            self.steady[span] = eligible
            for name, changed_on in (
                ("changed_unseen", before),
                ("changed_midday", slice(span.start, max(index + 1, 0))),
            ):
                if page[name].any():
                    self.steady[changed_on] &= ~page[name].take(by_number)


def _known(price: Floats) -> Floats:
    return np.where(price > 0, price, np.nan)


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
