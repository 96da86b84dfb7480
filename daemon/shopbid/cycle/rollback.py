"""Restore the bids from before a run."""

from dataclasses import dataclass
from datetime import date

import numpy as np
import pandas as pd

from shopbid.contracts.arrays import Floats, Ints
from shopbid.contracts.money import MICROS, to_micros
from shopbid.cycle.observing import observe, read_live_bids
from shopbid.cycle.outside import operator_run
from shopbid.cycle.pushing import push_changes
from shopbid.cycle.session import Session
from shopbid.errors import InputError
from shopbid.planning.holds.uploads import implied_bids
from shopbid.runs import Run, Status
from shopbid.store.ledger import Setter

_SPEND_DAYS, _ESTIMATE_DAYS = 14, 56


@dataclass(frozen=True, eq=False)
class Rollback:
    before_run: Run
    today: date
    changes: pd.DataFrame
    """As for a push, with each product's recent `spend` and whether the bid is `estimated`; the highest spend first."""
    numbers: Ints
    left_alone: int
    """Bids that someone else has changed since, or that the platform no longer takes."""


def prepare_rollback(session: Session, run_id: int | None, today: date) -> Rollback:
    """Undo that run and every later one; by default the last cycle that pushed."""
    store = session.store
    pushed = (
        run
        for run in store.runs.recent()
        if run.kind == "cycle" and (run.applied or run.unconfirmed or run.status == Status.INTERRUPTED)
    )
    run = next(pushed, None) if run_id is None else store.runs.get(run_id)
    if run is None:
        missing = "no run has pushed a bid" if run_id is None else f"there is no run {run_id}"
        raise InputError(f"{missing}; `shopbid status` lists the runs")
    live = read_live_bids(session, today)
    page = observe(store.ledger, live, today)
    wanted = np.full(len(page.bid_micros), -1)
    for intent in store.journal.intents_since(run.id):
        first = wanted[intent.product] < 0
        wanted[intent.product[first]] = intent.before_micros[first]
    estimated = np.zeros(len(wanted), dtype=bool)
    if session.account.offline and (wanted == 0).any():
        # Taking the row out of the file would leave the uploaded bid in force.
        estimate = _estimated_micros(session, run.day, page.price)
        estimated = (wanted == 0) & (estimate > 0)
        wanted[estimated] = estimate[estimated]
    differs = (wanted >= 0) & (wanted != page.bid_micros)
    ours = np.isin(page.set_by, (Setter.SHOPBID, Setter.ROLLBACK)) & (live.blocked == "")
    spend = np.zeros(len(wanted))
    for day in store.reports.days()[-_SPEND_DAYS:]:
        rows = store.reports.read(day, ["cost"])
        spend[rows["product"]] += rows["cost"]
    numbers = np.flatnonzero(differs & ours).astype(np.int32)
    numbers = numbers[np.argsort(-spend[numbers], kind="stable")]
    changes = store.registry.keys.iloc[numbers].reset_index(drop=True)
    changes = changes.assign(
        bid_micros=wanted[numbers],
        expected_micros=page.bid_micros[numbers],
        spend=spend[numbers],
        estimated=estimated[numbers],
    )
    return Rollback(run, today, changes, numbers, int((differs & ~ours).sum()))


def _estimated_micros(session: Session, before: date, price: Floats) -> Ints:
    """The bids that the CPC of the weeks before that day implies; 0 without any click."""
    reports, unit = session.store.reports, session.billable_unit_micros
    days = [reports.read(day) for day in [day for day in reports.days() if day < before][-_ESTIMATE_DAYS:]]
    if not days:
        return np.zeros(len(price), dtype=np.int64)
    day = np.repeat(np.arange(len(days)), [len(rows["product"]) for rows in days])
    product, clicks, cost = (
        np.concatenate([rows[name] for rows in days]) for name in ("product", "clicks", "cost")
    )
    bids = np.minimum(
        implied_bids(day, product, clicks, cost, price), session.config.limits.max_bid or np.inf
    )
    return to_micros(np.maximum(np.rint(bids * MICROS / unit), 1) * unit / MICROS)


def apply_rollback(session: Session, rollback: Rollback) -> Run:
    session.store.registry.save()
    session.store.ledger.save()
    with operator_run(session, "rollback", rollback.today) as run:
        run.planned, run.status = len(rollback.changes), Status.DONE
        if run.planned:
            push_changes(session, run, rollback.changes, rollback.numbers)
    return run
