"""The daemon's slow work: asking the account for its time zone, and running cycles."""

import gc
import time
from collections.abc import Callable
from dataclasses import replace
from datetime import UTC, datetime
from zoneinfo import ZoneInfo

import structlog

from shopbid.cycle.connect import connect
from shopbid.cycle.memory import release_freed_memory
from shopbid.cycle.run import run_cycle
from shopbid.run_wording import run_summary
from shopbid.runs import Run, Status
from shopbid.service.reloading import ConfigWatcher
from shopbid.service.snapshot import Snapshot, SnapshotReader
from shopbid.service.timetable import Timetable
from shopbid.store.store import write_store

log = structlog.get_logger()

_LONG_AGO = datetime(2000, 1, 1, tzinfo=UTC)


class Worker:
    """`work` runs in one thread at a time; the other methods may be called from any."""

    def __init__(self, watcher: ConfigWatcher, reader: SnapshotReader, stopping: Callable[[], bool]) -> None:
        self._watcher, self._reader, self._stopping = watcher, reader, stopping
        self._ask_zone = self._retry_at_once = True
        # The log has no entry for a cycle that could not open the store, or found nothing new to do.
        # So the last result is kept here, with the log's newest cycle at that time.
        self._own: tuple[Run, Run | None] | None = None
        self.progressed_at: float | None = None
        """By the monotonic clock; None while idle."""

    def start_over(self) -> None:
        """The operator has changed something, so what was known or has failed is worth asking again."""
        self._ask_zone = self._retry_at_once = True

    def last_cycle(self, snapshot: Snapshot) -> Run | None:
        own = self._own
        return own[0] if own and own[1] == snapshot.last_cycle else snapshot.last_cycle

    def timetable(self, snapshot: Snapshot) -> Timetable:
        config_file = self._watcher.current
        config = config_file.config
        return Timetable(
            schedule=config.schedule,
            zone=snapshot.zone or ZoneInfo(config.account.timezone or "UTC"),
            config_digest=config_file.digest,
            paused=snapshot.paused or config.mode == "paused",
        )

    def next_cycle(self, snapshot: Snapshot) -> datetime:
        last = self.last_cycle(snapshot)
        if last and not snapshot.readable:
            # The zone and the pause may be out of date, so only the retry wait can pace the cycles.
            last = replace(last, status=Status.FAILED)
        return self.timetable(snapshot).next_due(datetime.now(UTC), last, retry_at_once=self._retry_at_once)

    def next_work(self, snapshot: Snapshot) -> datetime:
        return _LONG_AGO if self._ask_zone else self.next_cycle(snapshot)

    def work(self) -> None:
        self.progressed_at = time.monotonic()
        try:
            if self._ask_zone:
                self._learn_zone()
            # Asked again, as the zone, the clock or the log may have changed since the job was set.
            if self.next_cycle(self._reader.read()) <= datetime.now(UTC) and not self._stopping():
                self._run_cycle()
        finally:
            self.progressed_at = None

    def _learn_zone(self) -> None:
        self._ask_zone, config_file = False, self._watcher.current
        try:
            with write_store(config_file.config.state_dir) as store, store.database.changing_state() as state:
                state.timezone = connect(config_file, state).account.timezone
        except Exception as error:
            # The next cycle asks again, and reports the failure in full.
            log.warning("account_unreachable", error=str(error))

    def _run_cycle(self) -> None:
        config_file = self._watcher.current
        digest = config_file.digest

        def should_stop() -> bool:
            self.progressed_at = time.monotonic()
            # Bids planned under a config that the operator has since replaced must not go out.
            return self._stopping() or self._watcher.current.digest != digest

        self._retry_at_once = False
        log.info("cycle_started", mode=config_file.config.mode)
        run = run_cycle(config_file, should_stop=should_stop)
        ended = replace(run, finished_at=time.time(), config_digest=digest)
        self._own = ended, self._reader.read().last_cycle
        # Hand back what the cycle used: the daemon now idles for a day.
        gc.collect()
        release_freed_memory()
        say = log.error if run.status == Status.FAILED else log.warning if run.plan.holds else log.info
        say("cycle_finished", run=run.id, day=run.day, status=run.status, summary=run_summary(run))
