"""One daily cycle."""

import time
from collections.abc import Callable, Iterator
from contextlib import contextmanager
from dataclasses import replace
from datetime import UTC, date, datetime

import numpy as np

from shopbid.config.loader import ConfigFile
from shopbid.config.models import Config
from shopbid.cycle.account_plan import AccountPlan, plan_account
from shopbid.cycle.apply import apply_changes, planned_push
from shopbid.cycle.commit import claim_store, commit_approvals, commit_levers, commit_plan
from shopbid.cycle.connect import connect
from shopbid.cycle.endings import failed, finished
from shopbid.cycle.gain import measure_gain
from shopbid.cycle.holdout import measure_lift, note_holdout_start
from shopbid.cycle.look import look_at_account, missing_cap
from shopbid.cycle.memory import release_freed_memory
from shopbid.cycle.summary import account_summary, plan_summary
from shopbid.errors import InputError
from shopbid.levers import BID, NOTICE
from shopbid.runs import PUSHED, AccountSummary, Gain, Hold, Lift, Run, Status
from shopbid.store.retention import prune_plans
from shopbid.store.store import Store, write_store

# A target ROAS is of little use where shopbid sets the bids, and takes a large shop a tenth of its cycle.
_MOST_BIDS_WITH_ADVICE = 200_000


def run_cycle(
    config_file: ConfigFile,
    day: date | None = None,
    *,
    approved: frozenset[Hold] = frozenset(),
    should_stop: Callable[[], bool] = bool,
) -> Run:
    """Never raises: a failure is the run's status. `should_stop` is asked before the push and after each batch."""
    run = Run(day or datetime.now(UTC).date(), time.time(), dated=bool(day), config_digest=config_file.digest)
    seconds: dict[str, float] = {}
    try:
        with write_store(config_file.config.state_dir) as store:
            try:
                for run in _steps(store, config_file, run, approved, should_stop, seconds):  # noqa: B020
                    if run.repeated:
                        return run
            except Exception as error:
                run = failed(run, error)
            return finished(store, replace(run, stage_seconds=seconds))
    except Exception as error:
        return failed(run, error)


def _steps(
    store: Store,
    config_file: ConfigFile,
    run: Run,
    approved: frozenset[Hold],
    should_stop: Callable[[], bool],
    seconds: dict[str, float],
) -> Iterator[Run]:
    """The run as each step leaves it, so that a failure loses nothing that is known."""
    config = config_file.config
    with _timed(seconds, "read"):
        platform = connect(config_file, store.database.state())
        today, account = platform.today(run.day if run.dated else None), platform.account
        yield (run := replace(run, day=today, account=AccountSummary(account.currency, account.api_end)))
        claim_store(store, account, today, dated=run.dated)
        approved = commit_approvals(store, today, approved)
        look = look_at_account(store, config, platform, today, approved, commit=True)
        yield (run := replace(run, account=account_summary(store, config, look)))
    if config.mode == "paused" or store.database.state().paused_because:
        yield _ended(replace(run, status=Status.PAUSED), look.failure if look.steers else None)
        return
    if fault := missing_cap(config, look):
        raise InputError(f"{config_file.path}: {fault}")

    with _timed(seconds, "plan"):
        sets_bids = (
            config.mode == "live" and np.count_nonzero(look.inputs.live_micros) > _MOST_BIDS_WITH_ADVICE
        )
        plan = plan_account(config_file, look, best_targets=not sets_bids)
        lift = measure_lift(store, config, plan.bids, look.reconciled)
        gain = measure_gain(store, config, plan)
        run, status, must_push = _planned(config, run, plan, lift, gain)
    last = store.runs.last_cycle()
    if (
        last
        and not (must_push or plan.failure)
        and (last.day, last.status, last.plan.digest) == (today, status, run.plan.digest)
    ):
        yield replace(last, repeated=True)
        return

    with _timed(seconds, "record"):
        release_freed_memory()
        # The run names its plan only once that is on disk.
        yield (stored := store.runs.save(replace(run, plan=replace(run.plan, digest=""))))
        commit_plan(store, stored.id, look.reconciled, look.inputs, plan.bids.vetted, plan.bids.frame)
        try:
            _commit_steering(store, plan, stored.id)
        except Exception as error:
            plan = replace(plan, steering=None, steering_changes=[], advice=None, steering_failure=error)
            run, status, must_push = _planned(config, run, plan, lift, gain)
        yield (run := store.runs.save(replace(run, id=stored.id)))
        if config.keep_plans_days:
            prune_plans(store, config.keep_plans_days)
    if not must_push or should_stop():
        yield _ended(replace(run, status=Status.INTERRUPTED if must_push else status), plan.failure)
        return

    with _timed(seconds, "push"):
        if run.push.of(BID.name).planned:
            note_holdout_start(store, config.holdout.share, today)
        changes, failure = plan.changes, plan.failure
        # The push can do with the memory of the history.
        del plan, look
        yield _ended(apply_changes(store, platform, run, changes, should_stop), failure)


def _planned(
    config: Config, run: Run, plan: AccountPlan, lift: Lift | None, gain: Gain | None
) -> tuple[Run, Status, bool]:
    """The run, the status that it will have if all goes well, and whether there is something to push."""
    summary = replace(plan_summary(config, plan, run, lift), gain=gain)
    run = replace(run, plan=summary, push=planned_push(plan.changes))
    status = Status.HELD if plan.held else run.pushed_status if config.mode == "live" else Status.DRY_RUN
    return run, status, status in PUSHED and run.push.planned > 0


def _commit_steering(store: Store, plan: AccountPlan, run_id: int) -> None:
    if (side := plan.look.steered) and (steering := plan.steering):
        commit_plan(
            store.steered, run_id, side.reconciled, side.inputs.items, steering.vetted, steering.products
        )
        if notices := side.reconciled.levers.get(NOTICE):
            # The new ones have got their numbers since.
            commit_levers(store, notices)
    if len(plan.campaigns):
        store.steering.save_campaigns(run_id, plan.campaigns)


def _ended(run: Run, steering_failure: Exception | None) -> Run:
    return failed(run, steering_failure) if steering_failure else run


@contextmanager
def _timed(seconds: dict[str, float], stage: str) -> Iterator[None]:
    started = time.perf_counter()
    try:
        yield
    finally:
        seconds[stage] = time.perf_counter() - started
