"""Split fetched reports into days, and refuse those that have lost clicks."""

from collections.abc import Callable, Collection, Mapping
from dataclasses import dataclass
from datetime import date, timedelta
from statistics import fmean

import numpy as np
import pandas as pd

from shopbid.contracts.arrays import Ints
from shopbid.contracts.columns import CART_COLUMNS, METRIC_COLUMNS, SHARE_COLUMNS
from shopbid.contracts.keys import campaign_keys
from shopbid.contracts.threads import in_threads
from shopbid.cycle.fetch import Fetched, Request
from shopbid.planning.history import sum_repeats
from shopbid.runs import Hold, HoldKind
from shopbid.store.parquet import Columns
from shopbid.store.reports import LONGEST_LAG, Pulls
from shopbid.store.sides import SideStore
from shopbid.store.store import Store

# Invalid clicks are taken back now and then. A download that was filtered or cut loses more, or on more days.
_SHRUNK_SHARE, _SHRUNK_DAYS, _FEWEST_LOST_CLICKS = 0.9, 3, 20
_USUAL_DAYS, _USUAL_SHARE = 14, 0.75


@dataclass(frozen=True, eq=False)
class Pull:
    request: Request
    days: dict[date, Columns]
    """Per covered day, a row for each product and campaign, in order of product."""
    campaigns: list[str]
    """What those rows' `campaign` codes stand for."""
    totals: Pulls
    budget_limited: Collection[tuple[date, str]]
    hold: Hold | None
    """Why no day of this pull is used."""


def clicks_gained(side: SideStore, fetched: Fetched) -> dict[date, float]:
    """How many more clicks each day has than in the store. They may have come over from the other side."""
    rows, stored = fetched.reports.rows, side.reports.last_clicks()
    clicks = rows["clicks"].groupby(rows["date"]).sum()
    clicks = clicks.groupby(pd.DatetimeIndex(clicks.index).date).sum()
    return {day: max(count - stored.get(day, 0), 0) for day, count in zip(clicks.index, clicks, strict=True)}


def reconcile_reports(
    store: Store,
    fetched: Fetched,
    product: Ints,
    approved: frozenset[Hold],
    gained_elsewhere: Callable[[], Mapping[date, float]],
    *,
    steered: bool = False,
) -> Pull:
    """`product` is each fetched row's number. Clicks that the other side has gained are not lost."""
    today, request, reports = fetched.today, fetched.request, fetched.reports
    covered = sorted({day for day in reports.covered if request.first_day <= day < today})
    rows_by_day, last_run = _RowsByDay(reports.rows, product, covered), store.runs.last_planned()
    side = store.steered if steered else store
    stored = side.reports.last_clicks() if side.state().report_source == request.source else {}
    pulled = {day: rows_by_day.clicks(day) for day in covered}
    last_holds = last_run.plan.approvable if last_run else ()
    refused_before = any(
        (each.kind, each.steered) == (HoldKind.REPORTS_PARTIAL, steered) for each in last_holds
    )
    shrunk, hold = _shrunk_days(stored, pulled, refused_before)
    if shrunk:
        gained = gained_elsewhere()
        stored |= {day: stored[day] - gained.get(day, 0) for day in shrunk}
        shrunk, hold = _shrunk_days(stored, pulled, refused_before)
    if hold in approved:
        shrunk, hold = set(), None
    taken = [day for day in covered if not hold and day not in shrunk]
    days, totals = dict(zip(taken, in_threads(rows_by_day.summed, taken), strict=True)), {}
    for day, rows in days.items():
        # Yesterday's download read again is no new pull: it would teach that no conversion comes late.
        read_on = min(reports.read_on.get(day, covered[-1] + timedelta(days=1)), today, day + LONGEST_LAG)
        totals[day] = (
            max(read_on, day + timedelta(days=1)),
            [float(rows[name].sum()) for name in METRIC_COLUMNS],
        )
    return Pull(request, days, rows_by_day.campaigns.tolist(), totals, list(reports.budget_limited), hold)


def _shrunk_days(
    stored: dict[date, float], pulled: dict[date, float], refused_before: bool
) -> tuple[set[date], Hold | None]:
    """From each day's clicks: the days to keep as stored, and a hold if the newest are among them."""
    shared = [day for day in pulled if day in stored]
    shrunk = {day for day in shared if pulled[day] < _SHRUNK_SHARE * stored[day]}
    before, now = (sum(clicks[day] for day in shrunk) for clicks in (stored, pulled))
    far_fewer = before - now >= _FEWEST_LOST_CLICKS and (len(shrunk) >= _SHRUNK_DAYS or now <= before / 2)
    if not (far_fewer or refused_before or not any(pulled.values())):
        return set(), None
    if shrunk.intersection(shared[-_SHRUNK_DAYS:]):
        loss = f"{now:,.0f} clicks for days from {min(shrunk)} to {max(shrunk)} that had {before:,.0f}"
    elif refused_before and stored and pulled and not shared:
        # Downloads move on while they are refused, until none of their days is stored.
        before, now = (fmean(list(clicks.values())[-_USUAL_DAYS:]) for clicks in (stored, pulled))
        if now >= _USUAL_SHARE * before:
            return set(), None
        loss = f"{now:,.0f} clicks a day, against {before:,.0f} in the last whole ones"
    else:
        return shrunk, None
    return shrunk, Hold(
        HoldKind.REPORTS_PARTIAL,
        f"the reports now have {loss}, so the stored ones are kept; download them again, whole and without a "
        "filter, or run `shopbid approve` if the new ones are right",
    )


class _RowsByDay:
    def __init__(self, rows: pd.DataFrame, product: Ints, covered: list[date]) -> None:
        self._first, self._product = min(covered, default=date.min), product
        dates = rows["date"].to_numpy().astype("datetime64[D]")
        # Two bytes a row, which NumPy sorts in linear time.
        offset = np.clip((dates - np.datetime64(self._first)).view(np.int64), -1, 30_000).astype(np.int16)
        del dates
        self._order = np.argsort(offset, kind="stable")
        self._offset = offset[self._order]
        self._columns = {
            name: rows[name].to_numpy()
            for name in (*METRIC_COLUMNS, *SHARE_COLUMNS, *CART_COLUMNS)
            if name in rows
        }
        self._campaign, self.campaigns = campaign_keys(rows)

    def _rows(self, day: date) -> Ints:
        index = np.int16((day - self._first).days)
        return self._order[self._offset.searchsorted(index) : self._offset.searchsorted(index, side="right")]

    def clicks(self, day: date) -> float:
        return float(self._columns["clicks"][self._rows(day)].sum(dtype=float))

    def summed(self, day: date) -> Columns:
        rows, count = self._rows(day), len(self.campaigns)
        keys, metrics = sum_repeats(
            self._product[rows].astype(np.int64) * count + self._campaign[rows],
            {name: values[rows].astype(float) for name, values in self._columns.items()},
        )
        product, campaign = np.divmod(keys, count)
        # Adjustments can take a day's sum below zero, which no count or rate allows.
        metrics = {
            name: values if name in CART_COLUMNS else np.maximum(values, 0)
            for name, values in metrics.items()
            if name in METRIC_COLUMNS or not np.isnan(values).all()
        }
        return {
            "product": product.astype(np.int32),
            **metrics,
            "campaign": campaign.astype(self._campaign.dtype),
        }
