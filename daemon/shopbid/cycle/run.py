"""One daily cycle."""

import time
from collections.abc import Callable
from dataclasses import replace
from datetime import UTC, date, datetime

from pydantic import TypeAdapter

from shopbid.config.loader import ConfigFile
from shopbid.contracts.columns import KEY_COLUMNS
from shopbid.cycle.holdout import measure_lift, note_holdout_start
from shopbid.cycle.pushing import push_changes
from shopbid.cycle.reading import Reading, read_account
from shopbid.cycle.recording import failure_noted, finish, timed
from shopbid.cycle.session import Session, open_session
from shopbid.cycle.summary import note_plan, note_reading, plan_digest
from shopbid.planning.holds.reports import unmatched_share
from shopbid.planning.holds.vetting import LASTING_KINDS
from shopbid.planning.inputs import PlanInputs
from shopbid.planning.plan import Plan
from shopbid.planning.planner import make_plan
from shopbid.runs import PUSHED, Hold, HoldKind, Run, Status
from shopbid.store.memory import save_memory

_APPROVALS = TypeAdapter(tuple[date, frozenset[Hold]])


def run_cycle(
    config_file: ConfigFile,
    day: date | None = None,
    *,
    approved: frozenset[Hold] = frozenset(),
    should_stop: Callable[[], bool] = bool,
) -> Run:
    """Never raises: a failure is the run's status. `should_stop` is asked before the push and after each batch."""
    run = Run(
        day=day or datetime.now(UTC).date(),
        started_at=time.time(),
        dated=day is not None,
        config_digest=config_file.digest,
    )
    with failure_noted(run), open_session(config_file, writable=True) as session:
        with failure_noted(run):
            if earlier := _cycle(session, run, approved, should_stop):
                return replace(earlier, repeated=True)
        finish(run, session.store.runs)
    return run


def _cycle(
    session: Session, run: Run, approved: frozenset[Hold], should_stop: Callable[[], bool]
) -> Run | None:
    """Fills in the run, or returns an earlier one of the same day that has already done all there is to do."""
    config, store = session.config, session.store
    with timed(run, "read"):
        run.day = session.today(run.day if run.dated else None)
        run.currency, run.api_end = session.account.currency, session.account.api_end
        session.claim(run.day, dated=run.dated)
        reading = read_account(session, run.day, _approvals(session, run.day, approved))
        note_reading(run, reading, config.limits.edit_days)
    if config.mode == "paused" or store.runs.paused_because:
        run.status = Status.PAUSED
        return None

    with timed(run, "plan"):
        plan = make_plan(reading.inputs, config, session.strategy)
        note_plan(run, plan, config)
        run.lift = measure_lift(store, config, plan, reading.numbers)
    status = Status.HELD if plan.held else run.pushed_status if config.mode == "live" else Status.DRY_RUN
    must_push = status in PUSHED and len(plan.changed) > 0
    digest = plan_digest(plan, run.config_digest)
    earlier = store.runs.last_cycle()
    if (
        earlier
        and not must_push
        and (earlier.day, earlier.status, earlier.plan_digest) == (run.day, status, digest)
    ):
        return earlier

    with timed(run, "record"):
        store.runs.save(run)
        store.plans.save(run.id, reading.numbers, plan.frame)
        run.strategy, run.plan_digest = config.strategy.name, digest
        _accept_inputs(session, reading, plan)
    run.status = Status.INTERRUPTED if must_push else status
    if must_push and not should_stop():
        with timed(run, "push"):
            rows = plan.changed
            changes = plan.record.products.table[list(KEY_COLUMNS)].iloc[rows].reset_index(drop=True)
            changes = changes.assign(bid_micros=plan.bid_micros[rows], expected_micros=plan.live_micros[rows])
            note_holdout_start(store.database, config.holdout.share, run.day)
            push_changes(session, run, changes, reading.numbers[rows], should_stop)
    return None


def _approvals(session: Session, today: date, approved: frozenset[Hold]) -> frozenset[Hold]:
    """An approval lasts the day."""
    database = session.store.database
    day, earlier = _APPROVALS.validate_json(database.fact("approvals") or f'["{today}", []]')
    if day == today:
        approved |= earlier
    if approved:
        database.set_fact("approvals", _APPROVALS.dump_json((today, approved)).decode())
    return approved


def _accept_inputs(session: Session, reading: Reading, plan: Plan) -> None:
    """Make today's sound or approved inputs the baseline that tomorrow's are compared with."""
    inputs, profit = reading.inputs, reading.inputs.products.regular_sale_profit
    accepted = ~plan.waiting & ((profit > 0) | (HoldKind.PROFIT_JUMP in plan.lifted))
    reading.page.accepted_profit[reading.numbers[accepted]] = profit[accepted]
    session.store.ledger.save()
    share = unmatched_share(inputs)
    if HoldKind.CATALOG_MISMATCH not in plan.lifted:
        share = min(share, inputs.memory.unmatched_share)
    accepted_now = {(kind, inputs.today) for kind in plan.lifted & LASTING_KINDS}
    memory = replace(
        inputs.memory,
        unmatched_share=share,
        accepted=inputs.memory.accepted | accepted_now,
        breaks=_remembered_breaks(inputs, plan),
    )
    save_memory(session.store.database, memory)
    session.store.reports.learn_no_lag_from(plan.faulty_spans)


def _remembered_breaks(inputs: PlanInputs, plan: Plan) -> frozenset[tuple[date, date]]:
    """A plan may miss a break for want of a feed, so one is forgotten only if approved or out of the history."""
    found = {(each.first_day, each.last_day) for each in plan.breaks}
    earlier = {
        (first, last)
        for first, last in inputs.memory.breaks
        if last >= inputs.history.first_day
        and not any(first <= end and start <= last for start, end in found)
    }
    if HoldKind.TRACKING_BREAK in plan.lifted:
        newest = max((last for _, last in earlier), default=None)
        earlier = {span for span in earlier if span[1] != newest}
    return frozenset(found | earlier)
