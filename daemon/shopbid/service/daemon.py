"""`shopbid run`: the process, its signals and its main loop."""

import signal
import time
from contextlib import suppress
from datetime import UTC, datetime
from pathlib import Path
from queue import Empty, SimpleQueue

import structlog

from shopbid.service import systemd
from shopbid.service.endpoints import serving
from shopbid.service.metrics import DaemonState, build_registry
from shopbid.service.reloading import ConfigWatcher
from shopbid.service.scheduler import Scheduler
from shopbid.service.snapshot import SnapshotReader
from shopbid.service.worker import Worker
from shopbid.store.locks import daemon_lock

log = structlog.get_logger()

TICK_SECONDS = 1.0
# Far beyond a read and a plan, or one batch with all its retries.
HUNG_SECONDS = 2 * 3600.0
# How long the timetable may take to notice a command, such as `resume`, from another process.
LOG_POLL_SECONDS = 10.0


def serve(config_path: Path) -> None:
    """Runs until SIGTERM or SIGINT."""
    signals = _Signals()
    _Daemon(ConfigWatcher(config_path), signals).run()


class _Signals:
    """A handler only leaves a note. The queue, unlike an Event, is safe to use inside one."""

    def __init__(self) -> None:
        self.stop = self.reload = False
        self._wakeups: SimpleQueue[None] = SimpleQueue()
        for number in (signal.SIGTERM, signal.SIGINT, signal.SIGHUP):
            signal.signal(number, self._note)

    def wake(self) -> None:
        self._wakeups.put(None)

    def wait(self, seconds: float) -> None:
        with suppress(Empty):
            self._wakeups.get(timeout=seconds)

    def _note(self, number: int, _: object) -> None:
        if number == signal.SIGHUP:
            self.reload = True
        else:
            self.stop = True
        self.wake()


class _Daemon:
    def __init__(self, watcher: ConfigWatcher, signals: _Signals) -> None:
        self._watcher, self._signals = watcher, signals
        self._state_dir = watcher.current.config.state_dir
        self._reader = SnapshotReader(self._state_dir)
        self._worker = Worker(watcher, self._reader, lambda: signals.stop)
        self._scheduler = Scheduler(self._worker.work, on_done=signals.wake)

    def run(self) -> None:
        config_file = self._watcher.current
        with (
            daemon_lock(self._state_dir, "stop that daemon, or give this one its own state_dir"),
            serving(config_file, build_registry(self._state), self._trouble) as port,
        ):
            self._scheduler.start()
            log.info(
                "daemon_started",
                mode=config_file.config.mode,
                host=config_file.config.metrics.host,
                port=port,
            )
            systemd.notify("READY=1")
            try:
                while not self._signals.stop:
                    self._tick()
                    self._signals.wait(TICK_SECONDS)
            finally:
                self._signals.stop = True
                log.info("daemon_stopping")
                systemd.notify("STOPPING=1")
                self._scheduler.shutdown()
        log.info("daemon_stopped")

    def _tick(self) -> None:
        if self._signals.reload:
            self._signals.reload = False
            reloaded = self._watcher.reload()
        else:
            reloaded = self._watcher.poll()
        if reloaded:
            self._worker.start_over()
        if self._worker.progressed_at is None:
            snapshot = self._reader.read(LOG_POLL_SECONDS)
            due = self._worker.next_work(snapshot)
            if self._scheduler.set_for(due) and due > datetime.now(UTC):
                zone = self._worker.timetable(snapshot).zone
                log.info("cycle_scheduled", at=due.astimezone(zone).isoformat(timespec="seconds"))
        self._scheduler.wake()
        if not self._trouble():
            systemd.notify("WATCHDOG=1")

    def _trouble(self) -> str | None:
        """Only what a restart can cure: not a failing platform, and not a damaged store."""
        progressed_at = self._worker.progressed_at
        if progressed_at is not None and time.monotonic() - progressed_at > HUNG_SECONDS:
            return "the cycle is hung"
        if self._scheduler.dead and not self._signals.stop:
            return "the scheduler is dead"
        return None

    def _state(self) -> DaemonState:
        snapshot = self._reader.read()
        return DaemonState(
            snapshot=snapshot,
            last_cycle=self._worker.last_cycle(snapshot),
            watcher=self._watcher,
            timetable=self._worker.timetable(snapshot),
            next_cycle=self._worker.next_cycle(snapshot),
            busy=self._worker.progressed_at is not None,
            healthy=not self._trouble(),
        )
