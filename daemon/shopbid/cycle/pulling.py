"""Pull reports from the adapter into the store, day by day."""

from dataclasses import dataclass
from datetime import date, timedelta
from hashlib import sha256
from statistics import fmean

import numpy as np

from shopbid.contracts.adapter import Reports
from shopbid.contracts.arrays import Ints
from shopbid.contracts.columns import METRIC_COLUMNS
from shopbid.cycle.session import Session
from shopbid.errors import PlatformError
from shopbid.planning.history import LEARNED_COLUMNS, has_traffic, sum_repeats
from shopbid.runs import Hold, HoldKind
from shopbid.store.parquet import Columns
from shopbid.store.reports import LONGEST_LAG, RESTATEMENT_DAYS, Pulls

# Invalid clicks are taken back now and then. A download that was filtered or cut loses more, or on more days.
_SHRUNK_SHARE, _SHRUNK_DAYS, _FEWEST_LOST_CLICKS = 0.9, 3, 20
_USUAL_DAYS, _USUAL_SHARE = 14, 0.75


@dataclass(frozen=True)
class Pull:
    traffic: dict[date, Columns]
    """Per covered day, the rows that a history needs."""
    totals: Pulls
    budget_limited: list[tuple[date, str]]
    hold: Hold | None
    """Why nothing of this pull was used."""


def pull_reports(session: Session, today: date, approved: frozenset[Hold]) -> Pull:
    """Stores them too, where the session is writable."""
    store, yesterday = session.store, today - timedelta(days=1)
    source = sha256(session.config.adapter.model_dump_json().encode()).hexdigest()
    stored_days = [day for day in store.reports.days() if day < today]
    restated = min(session.account.restatement_days, session.config.history_days)
    first, stored_clicks = today - timedelta(days=session.config.history_days), {}
    # Other adapter options may bring other campaigns, whose past must be fetched.
    if stored_days and store.database.fact("source") == source:
        first = max(first, stored_days[-1] + timedelta(days=1 - restated))
        stored_clicks = store.reports.last_clicks()
    reports = session.adapter.reports(first, yesterday)
    covered = sorted({day for day in reports.covered if first <= day <= yesterday})
    product = store.registry.numbers(reports.rows)
    if session.writable:
        store.registry.save()
    rows_by_day = _RowsByDay(reports, product, covered)
    last_run = store.runs.last_planned()
    refused_before = bool(last_run and any(hold.kind == HoldKind.REPORTS_PARTIAL for hold in last_run.holds))
    shrunk, hold = _shrunk_days(
        stored_clicks, {day: rows_by_day.clicks(day) for day in covered}, refused_before
    )
    if hold in approved:
        shrunk, hold = set(), None
    traffic, totals = {}, {}
    for day in () if hold else (day for day in covered if day not in shrunk):
        rows = rows_by_day.summed(day)
        if session.writable:
            store.reports.replace(day, rows)
        # Yesterday's download read again is no new pull: it would teach that no conversion comes late.
        read_on = min(reports.read_on.get(day, covered[-1] + timedelta(days=1)), today, day + LONGEST_LAG)
        totals[day] = (
            max(read_on, day + timedelta(days=1)),
            [float(rows[name].sum()) for name in METRIC_COLUMNS],
        )
        traffic[day] = traffic_rows(rows)
    if session.writable:
        store.reports.record_pull(totals, reports.budget_limited)
        store.database.set_fact("source", source)
        store.database.set_fact(RESTATEMENT_DAYS, restated)
    return Pull(traffic, totals, list(reports.budget_limited), hold)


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


def traffic_rows(rows: Columns) -> Columns:
    busy = has_traffic(rows)
    return {name: rows[name][busy] for name in ("product", *LEARNED_COLUMNS)}


class _RowsByDay:
    def __init__(self, reports: Reports, product: Ints, covered: list[date]) -> None:
        self._first, self._product = min(covered, default=date.min), product
        dates = reports.rows["date"].to_numpy().astype("datetime64[D]")
        # Two bytes a row, which NumPy sorts in linear time.
        offset = np.clip((dates - np.datetime64(self._first)).view(np.int64), -1, 30_000).astype(np.int16)
        del dates
        self._order = np.argsort(offset, kind="stable")
        self._offset = offset[self._order]
        self._columns = {name: reports.rows[name].to_numpy() for name in METRIC_COLUMNS}

    def _rows(self, day: date) -> Ints:
        index = np.int16((day - self._first).days)
        return self._order[self._offset.searchsorted(index) : self._offset.searchsorted(index, side="right")]

    def clicks(self, day: date) -> float:
        return float(self._columns["clicks"][self._rows(day)].sum(dtype=float))

    def summed(self, day: date) -> Columns:
        rows = self._rows(day)
        numbers, metrics = sum_repeats(
            self._product[rows], {name: values[rows].astype(float) for name, values in self._columns.items()}
        )
        for name, values in metrics.items():
            if not np.isfinite(values).all():
                raise PlatformError(f"the adapter's report of {day} has {name} that is not a number")
            # Adjustments can take a day's sum below zero, which no count or rate allows.
            np.maximum(values, 0, out=values)
        return {"product": numbers, **metrics}
