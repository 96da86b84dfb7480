"""Every run is stored, however it ends."""

import time
from dataclasses import replace

import structlog

from shopbid.errors import ShopbidError, cause_of
from shopbid.runs import Run, Status
from shopbid.store.store import Store

log = structlog.get_logger()


def explained(error: Exception) -> ShopbidError:
    """One that nobody foresaw is logged with its traceback."""
    if isinstance(error, ShopbidError):
        return error
    if not isinstance(error, OSError):
        log.error("unexpected_error", exc_info=error)
    return ShopbidError(f"unexpected error: {cause_of(error)}")


def failed(run: Run, error: Exception) -> Run:
    if run.status == Status.FAILED:
        # The first failure is the cause; this one came while storing it, or from another lever.
        log.error("further_failure", error=str(error))
        return run
    known = explained(error)
    return replace(run, status=Status.FAILED, error=str(known), error_kind=known.kind)


def finished(store: Store, run: Run) -> Run:
    run = replace(run, finished_at=time.time())
    try:
        return store.runs.save(run)
    except ShopbidError as error:
        return failed(run, error)
