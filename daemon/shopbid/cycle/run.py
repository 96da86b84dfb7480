"""One daily cycle."""

import time
from collections.abc import Callable, Iterator
from contextlib import contextmanager
from dataclasses import replace
from datetime import UTC, date, datetime

from shopbid.config.loader import ConfigFile
from shopbid.cycle.apply import apply_changes
from shopbid.cycle.commit import claim_store, commit_approvals, commit_plan, commit_reconciled
from shopbid.cycle.connect import connect
from shopbid.cycle.endings import failed, finished
from shopbid.cycle.fetch import fetch
from shopbid.cycle.holdout import measure_lift, note_holdout_start
from shopbid.cycle.plan import plan_inputs, planned_changes
from shopbid.cycle.reconcile import reconcile
from shopbid.cycle.summary import account_summary, plan_summary
from shopbid.planning.holds.memory import next_memory
from shopbid.planning.planner import make_plan
from shopbid.plugins import build_strategy
from shopbid.runs import PUSHED, AccountSummary, Hold, PushSummary, Run, Status
from shopbid.store.retention import prune_plans
from shopbid.store.store import Store, write_store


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
        reconciled = reconcile(store, config, fetch(store, config, platform, today), approved)
        commit_reconciled(store, reconciled)
        inputs = plan_inputs(store, config, reconciled)
        # The history has all that is still needed of these rows.
        reconciled = replace(reconciled, pull=replace(reconciled.pull, days={}))
        yield (run := replace(run, account=account_summary(config, reconciled, inputs)))
    if config.mode == "paused" or store.database.state().paused_because:
        yield replace(run, status=Status.PAUSED)
        return

    with _timed(seconds, "plan"):
        plan = make_plan(inputs, config, build_strategy(config.strategy, config_file.folder))
        changes = planned_changes(plan, reconciled)
        summary = plan_summary(config, inputs, plan, run, measure_lift(store, config, plan, reconciled))
        run = replace(run, plan=summary, push=PushSummary(planned=sum(map(len, changes))))
    status = Status.HELD if plan.held else run.pushed_status if config.mode == "live" else Status.DRY_RUN
    must_push, last = status in PUSHED and run.push.planned, store.runs.last_cycle()
    if (
        last
        and not must_push
        and (last.day, last.status, last.plan.digest) == (today, status, summary.digest)
    ):
        yield replace(last, repeated=True)
        return

    with _timed(seconds, "record"):
        # The run names its plan only once that is on disk.
        yield (stored := store.runs.save(replace(run, plan=replace(summary, digest=""))))
        commit_plan(store, reconciled, plan, next_memory(inputs, plan.vetted), stored.id)
        yield (run := store.runs.save(replace(run, id=stored.id)))
        if config.keep_plans_days:
            prune_plans(store, config.keep_plans_days)
    if not must_push or should_stop():
        yield replace(run, status=Status.INTERRUPTED if must_push else status)
        return

    with _timed(seconds, "push"):
        note_holdout_start(store, config.holdout.share, today)
        yield apply_changes(store, platform, run, changes, should_stop)


@contextmanager
def _timed(seconds: dict[str, float], stage: str) -> Iterator[None]:
    started = time.perf_counter()
    try:
        yield
    finally:
        seconds[stage] = time.perf_counter() - started
