"""Build the history that a plan learns from, out of the store and the latest pull."""

from dataclasses import dataclass
from datetime import date, datetime, timedelta
from zoneinfo import ZoneInfo

import numpy as np

from shopbid.contracts.arrays import Bools, Floats, Ints
from shopbid.contracts.money import from_micros
from shopbid.contracts.record import History, Products
from shopbid.cycle.pulling import Pull, traffic_rows
from shopbid.cycle.session import Session
from shopbid.planning.earnings import regular_shares, with_earnings
from shopbid.planning.history import LEARNED_COLUMNS, assemble_history
from shopbid.planning.holds.shifts import STRETCH_DAYS
from shopbid.planning.inputs import Memory
from shopbid.store.journal import APPLIED
from shopbid.store.ledger import Ledger
from shopbid.store.parquet import Columns

_LATELY_DAYS = 2
_PAGE_COLUMNS = ("bid_micros", "eligible", "changed_unseen", "changed_midday", "price")
# Next to nobody shops before this hour, and clicks are taken to come evenly from then until midnight.
_FIRST_SHOPPING_HOUR = 6


@dataclass(frozen=True, eq=False)
class Past:
    history: History
    unmatched_cost: Floats
    """Each day's spend outside the catalogue."""
    budget_limited: Bools
    """The products whose budget ran out lately."""
    earlier_bids: Floats


def recall(
    session: Session, today: date, products: Products, numbers: Ints, pull: Pull, memory: Memory
) -> Past:
    store = session.store
    oldest = today - timedelta(days=session.config.history_days)
    # The sound days must not pass out of the history while a break lasts, or may only seem to be over.
    stretch = timedelta(days=STRETCH_DAYS)
    oldest = min([oldest, *(first - stretch for first, last in memory.breaks if today - last < stretch)])
    report_days = sorted(day for day in {*store.reports.days(), *pull.traffic} if oldest <= day < today)
    first_day = min(report_days, default=today)
    days = [first_day + timedelta(days=index) for index in range((today - first_day).days)]
    position = np.full(len(store.registry), -1, dtype=np.int32)
    position[numbers] = np.arange(len(numbers))

    covered, unmatched_cost = np.zeros(len(days), dtype=bool), np.zeros(len(days))
    parts: dict[str, list[np.ndarray]] = {name: [np.empty(0, np.int32)] for name in ("day", "product")}
    parts |= {name: [np.empty(0, np.float32)] for name in (*LEARNED_COLUMNS, "share")}
    todays_share = np.append(regular_shares(products), 0).astype(np.float32)[position]
    for day, share in zip(report_days, store.margins.shares(report_days, todays_share), strict=True):
        index = (day - first_day).days
        rows = pull.traffic.pop(day, None) or traffic_rows(store.reports.read(day))
        rows["share"], rows["product"] = share[rows["product"]], position[rows["product"]]
        rows["day"] = np.full(len(rows["product"]), index, dtype=np.int32)
        matched = rows["product"] >= 0
        covered[index], unmatched_cost[index] = True, rows["cost"][~matched].sum()
        for name, values in rows.items():
            parts[name].append(values[matched])
    rows = {name: np.concatenate(parts.pop(name)) for name in list(parts)}

    recorded = _Recorded(store.ledger, first_day, len(days), numbers, rows)
    _blend_late_pushes(session, recorded.bids, first_day, position)
    ordinary = recorded.steady & covered[:, None]
    limited_lately = np.zeros(len(products), dtype=bool)
    codes, campaigns = products.levels("campaign")
    for day, campaign in {*store.reports.budget_limited(first_day), *pull.budget_limited}:
        if first_day <= day <= today and campaign.lower() in campaigns:
            members = codes == campaigns.get_loc(campaign.lower())
            index = (day - first_day).days
            ordinary[index : index + 1] &= ~members
            limited_lately |= members & (len(days) - index <= _LATELY_DAYS)
    history = assemble_history(
        first_day,
        rows["day"],
        rows["product"],
        rows,
        covered=covered,
        bids=recorded.bids,
        maturity=store.reports.maturity(days, today, pull.totals, session.account.lag_curve),
        ordinary=ordinary,
        price=recorded.price,
        first_price=recorded.first_price,
    )
    history = with_earnings(history, products, session.config.economics, rows["share"])
    return Past(history, unmatched_cost, limited_lately, recorded.earlier_bids)


class _Recorded:
    """Per day and product the bid, and whether bid and eligibility held all day; per report row the price."""

    def __init__(self, ledger: Ledger, first_day: date, days: int, numbers: Ints, rows: Columns) -> None:
        self.bids = np.full((days, len(numbers)), np.nan, dtype=np.float32)
        self.steady = np.ones(self.bids.shape, dtype=bool)
        self.price = np.full(len(rows["day"]), np.nan, dtype=np.float32)
        self.first_price, self.earlier_bids = np.full((2, len(numbers)), np.nan)
        pages = [(day, index) for day in ledger.days() if (index := (day - first_day).days) <= days]
        span, had_bid = slice(0, 0), np.zeros(len(numbers), dtype=bool)
        for (day, index), (_, stop) in zip(pages, [*pages[1:], (None, days + 1)], strict=True):
            if stop <= 0:
                continue
            page = _in_order(ledger.read(day, _PAGE_COLUMNS), numbers)
            eligible, price = page["eligible"], np.where(page["price"] > 0, page["price"], np.nan)
            if not span.stop:
                self.first_price = price
            if (first := (page["bid_micros"] > 0) & ~had_bid).any():
                start_micros = _in_order(ledger.read(day, ["start_micros"]), numbers[first])["start_micros"]
                self.earlier_bids[first], had_bid[first] = from_micros(start_micros), True
            self.steady[span] &= eligible & ~page["changed_unseen"]
            span = slice(max(index, 0), stop)
            self.steady[span] = eligible
            if 0 <= index < days:
                self.steady[index] &= ~page["changed_midday"]
            self.bids[span] = from_micros(page["bid_micros"])
            own = slice(*np.searchsorted(rows["day"], np.array([span.start, stop], dtype=rows["day"].dtype)))
            self.price[own] = price[rows["product"][own]]


def _in_order(page: Columns, numbers: Ints) -> Columns:
    """A product first seen after the page's day is on none of its rows, and gets zeros."""
    row = np.minimum(numbers, len(next(iter(page.values()))))
    return {name: np.pad(values, (0, 1))[row] for name, values in page.items()}


def _blend_late_pushes(session: Session, bids: Floats, first_day: date, position: Ints) -> None:
    """A day on which a bid changed after shopping began counts at the mean bid of its clicks."""
    zone, newest_first = (
        ZoneInfo(str(session.account.timezone)),
        session.store.runs.changing_bids_since(first_day),
    )
    standing: dict[int, Floats] = {}
    for run in newest_first:
        index, ended = (
            (run.day - first_day).days,
            datetime.fromtimestamp(run.finished_at or run.started_at, zone),
        )
        share_gone = (ended.hour + ended.minute / 60 - _FIRST_SHOPPING_HOUR) / (24 - _FIRST_SHOPPING_HOUR)
        if run.dated or ended.date() != run.day or share_gone <= 0 or index >= len(bids) or not bids.size:
            continue
        if index not in standing:
            standing = {index: bids[index].copy()}
        for entry in (entry for entry in session.store.journal.of_run(run.id) if entry.event == APPLIED):
            product = position[entry.product]
            before, after = (
                from_micros(each).astype(np.float32) for each in (entry.before_micros, entry.bid_micros)
            )
            # Not the bids that were struck from the record since.
            own = (product >= 0) & (before > 0) & (standing[index][product] == after)
            bids[index, product[own]] += share_gone * (before - after)[own]
            standing[index][product[own]] = before[own]
