"""Record the intent, push, and record each outcome. No bid reaches a platform by another way."""

from collections.abc import Callable
from contextlib import suppress

import numpy as np
import pandas as pd
import structlog

from shopbid.contracts.adapter import PushStatus
from shopbid.contracts.arrays import Ints
from shopbid.cycle.observing import observe, read_live_bids
from shopbid.cycle.session import Session
from shopbid.errors import PlatformError, ShopbidError
from shopbid.runs import Run, Status
from shopbid.store.journal import INTENT

log = structlog.get_logger()

_MAX_NOTES = 5


def push_changes(
    session: Session, run: Run, changes: pd.DataFrame, numbers: Ints, should_stop: Callable[[], bool] = bool
) -> None:
    """`changes` has the product keys, `expected_micros` and `bid_micros`. Sets the run's counts and status."""
    store = session.store
    before, after = changes["expected_micros"].to_numpy(), changes["bid_micros"].to_numpy()
    run.status = Status.RUNNING
    store.runs.save(run)
    store.journal.append(run.id, INTENT, numbers, before, after)
    outcome = np.zeros(len(changes), dtype=np.int8)
    try:
        for batch in session.adapter.push(run.day, changes, urgent=run.kind != "cycle"):
            rows = np.asarray(batch.rows, dtype=np.intp)
            if len(rows):
                event = batch.status.name.lower()
                store.journal.append(run.id, event, numbers[rows], before[rows], after[rows])
                outcome[rows] = batch.status
                log.debug("batch_recorded", run=run.id, status=event, bids=len(rows))
            if batch.note and batch.note not in run.notes and len(run.notes) < _MAX_NOTES:
                run.notes.append(batch.note)
            if should_stop() and not outcome.all():
                run.status = Status.INTERRUPTED
                break
    finally:
        page = store.ledger.latest(run.day)
        if run.status != Status.INTERRUPTED and (outcome != PushStatus.APPLIED).any():
            # The platform may differ from what was expected. If this read fails, the next cycle's will tell.
            with suppress(ShopbidError):
                session.adapter.account()
                page = observe(store.ledger, read_live_bids(session, run.day), run.day)
                outcome[(outcome == 0) & (page.bid_micros[numbers] == after)] = PushStatus.APPLIED
        counts = np.bincount(outcome, minlength=len(PushStatus) + 1)
        run.unconfirmed, run.applied, run.rejected, run.deferred = counts.tolist()
        store.registry.save()
        store.ledger.save()
    if run.status == Status.INTERRUPTED:
        return
    if run.unconfirmed or (run.rejected and not run.applied):
        raise PlatformError(f"the push failed: {run.summary}")
    run.status = run.pushed_status
