"""Restore every lever to what it was before a run."""

from collections.abc import Callable
from dataclasses import dataclass
from datetime import date

import numpy as np

from shopbid.config.loader import ConfigFile
from shopbid.config.models import Config
from shopbid.contracts.arrays import Bools, Floats, Ints
from shopbid.contracts.money import MICROS, to_micros
from shopbid.cycle.apply import apply_changes
from shopbid.cycle.commit import claim_store, commit_levers
from shopbid.cycle.connect import Platform, connect
from shopbid.cycle.endings import finished
from shopbid.cycle.operator_runs import operator_day, start_operator_run
from shopbid.cycle.reconcile_levers import LeverState, look_at_lever
from shopbid.errors import InputError
from shopbid.levers import BID, Changes
from shopbid.planning.holds.uploads import implied_bids
from shopbid.runs import Run, RunKind, Status
from shopbid.store.ledger import Setter
from shopbid.store.store import Store, write_store

_SPEND_DAYS, _ESTIMATE_DAYS = 14, 56


@dataclass(frozen=True, eq=False)
class Undo:
    """Of one lever."""

    state: LeverState
    changes: Changes
    """A bid's priority is its product's recent spend."""
    estimated: Bools
    left_alone: int
    """Values that someone else has changed since, or that the platform no longer takes."""


def prepare_rollback(
    store: Store, config: Config, platform: Platform, run_id: int | None, today: date
) -> tuple[Run, list[Undo]]:
    """Undo that run and every later one; by default the last cycle that pushed."""
    pushed = (
        run
        for run in store.runs.recent()
        if run.kind == RunKind.CYCLE
        and (run.push.applied or run.push.unconfirmed or run.status == Status.INTERRUPTED)
    )
    run = next(pushed, None) if run_id is None else store.runs.get(run_id)
    if run is None:
        missing = "no run has pushed a bid" if run_id is None else f"there is no run {run_id}"
        raise InputError(f"{missing}; `shopbid status` lists the runs")
    states = (look_at_lever(store, platform, lever, today) for lever in platform.levers)
    return run, [_undo(store, config, platform, state, run) for state in states]


def roll_back(
    config_file: ConfigFile, run_id: int | None, day: date | None, show: Callable[[Run, list[Undo]], None]
) -> Run:
    with write_store(config_file.config.state_dir) as store:
        platform = connect(config_file, store.database.state())
        today = operator_day(store, platform, day)
        claim_store(store, platform.account, today, dated=day is not None)
        undone, undos = prepare_rollback(store, config_file.config, platform, run_id, today)
        show(undone, undos)
        commit_levers(store, platform, *(undo.state for undo in undos))
        changes = [undo.changes for undo in undos]
        run = start_operator_run(store, platform, RunKind.ROLLBACK, today, sum(map(len, changes)))
        return finished(store, apply_changes(store, platform, run, changes))


def _undo(store: Store, config: Config, platform: Platform, state: LeverState, run: Run) -> Undo:
    lever, page = state.lever, state.page
    wanted = np.full(len(page.micros), -1)
    for intent in store.journal.intents_since(lever, run.id):
        carried = np.where(page.carried_over[intent.subject], page.moved_to[intent.subject], intent.subject)
        for subject in (intent.subject, carried):
            first = wanted[subject] < 0
            wanted[subject[first]] = intent.expected_micros[first]
    wanted[page.carried_over & ~state.live.listed] = -1
    estimated, priority = np.zeros(len(wanted), dtype=bool), np.zeros(len(wanted))
    if lever == BID:
        for day in store.reports.days()[-_SPEND_DAYS:]:
            rows = store.reports.read(day, ["cost"])
            priority[rows["product"]] += rows["cost"]
        if platform.account.offline and (wanted == 0).any():
            # Taking the row out of the file would leave the uploaded bid in force.
            estimate = _estimated_micros(store, config, run.day, page.price, platform.unit_micros)
            estimated = (wanted == 0) & (estimate > 0)
            wanted[estimated] = estimate[estimated]
    differs = (wanted >= 0) & (wanted != page.micros)
    ours = (
        np.isin(page.set_by, (Setter.SHOPBID, Setter.ROLLBACK))
        & state.live.listed
        & (state.live.blocked == "")
    )
    subject = np.flatnonzero(differs & ours).astype(np.int32)
    subject = subject[np.argsort(-priority[subject], kind="stable")]
    keys = state.registry.keys.iloc[subject]
    changes = Changes(lever, keys, subject, page.micros[subject], wanted[subject], priority[subject])
    return Undo(state, changes, estimated[subject], int((differs & ~ours).sum()))


def _estimated_micros(store: Store, config: Config, before: date, price: Floats, unit: int) -> Ints:
    """The bids that the CPC of the weeks before that day implies; 0 without any click."""
    earlier = [day for day in store.reports.days() if day < before]
    if not (days := [store.reports.read(day) for day in earlier[-_ESTIMATE_DAYS:]]):
        return np.zeros(len(price), dtype=np.int64)
    day = np.repeat(np.arange(len(days)), [len(rows["product"]) for rows in days])
    product, clicks, cost = (
        np.concatenate([rows[name] for rows in days]) for name in ("product", "clicks", "cost")
    )
    bids = np.minimum(implied_bids(day, product, clicks, cost, price), config.limits.max_bid or np.inf)
    return to_micros(np.maximum(np.rint(bids * MICROS / unit), 1) * unit / MICROS)
