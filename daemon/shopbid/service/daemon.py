"""`shopbid run`: the process, its signals and its main loop."""

import math
import signal
import time
from contextlib import ExitStack, suppress
from dataclasses import replace
from datetime import UTC, datetime
from pathlib import Path
from queue import Empty, SimpleQueue

import structlog

from shopbid.conditions import Situation
from shopbid.notify.commands import telling_bad_config, telling_failure_to_start
from shopbid.notify.notifier import Notifier
from shopbid.service import systemd
from shopbid.service.endpoints import serving
from shopbid.service.metrics import DaemonState, build_registry
from shopbid.service.reloading import ConfigWatcher
from shopbid.service.scheduler import Scheduler
from shopbid.service.snapshot import Snapshot, SnapshotReader
from shopbid.service.worker import Worker
from shopbid.store.locks import daemon_lock
from shopbid.store.situation import under_config

log = structlog.get_logger()

TICK_SECONDS = 1.0
# Far beyond a read and a plan, or one batch with all its retries.
HUNG_SECONDS = 2 * 3600.0
# Far beyond the moment that the scheduler needs to start work that is due.
STUCK_SECONDS = 300.0
# A message that is cut off in flight would be sent again.
_LAST_MESSAGE_SECONDS = 3.0
# How long the timetable may take to notice a command, such as `resume`, from another process.
LOG_POLL_SECONDS = 10.0


def serve(config_path: Path) -> None:
    """Runs until SIGTERM or SIGINT."""
    signals = _Signals()
    with telling_bad_config(config_path):
        watcher = ConfigWatcher(config_path)
    _Daemon(watcher, signals).run()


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
        self._notifier = Notifier(watcher.current.path, self._state_dir)
        self._started_at = time.time()
        self._on_time_at = time.monotonic()
        """When a tick last found the worker busy, or nothing due."""
        self._told_at, self._told_while_due = -math.inf, False

    def run(self) -> None:
        config_file = self._watcher.current
        with ExitStack() as stack:
            with telling_failure_to_start(config_file):
                stack.enter_context(
                    daemon_lock(self._state_dir, "stop that daemon, or give this one its own state_dir")
                )
                port = stack.enter_context(serving(config_file, build_registry(self._state), self._trouble))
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
                self._notifier.finish(_LAST_MESSAGE_SECONDS)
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
        cycle_due = self._cycle_due()
        if self._worker.progressed_at is not None or not cycle_due:
            self._on_time_at = time.monotonic()
        if not self._trouble():
            systemd.notify("WATCHDOG=1")
        if cycle_due != self._told_while_due or time.monotonic() - self._told_at >= LOG_POLL_SECONDS:
            self._told_at, self._told_while_due = time.monotonic(), cycle_due
            situation = self._situation(self._reader.read(LOG_POLL_SECONDS))
            config = self._watcher.current.config
            self._notifier.tell(situation, config, cycle_due=cycle_due and not situation.trouble)

    def _cycle_due(self) -> bool:
        """Or under way."""
        if self._worker.progressed_at is not None:
            return True
        return self._worker.next_work(self._reader.read(LOG_POLL_SECONDS)) <= datetime.now(UTC)

    def _trouble(self) -> str | None:
        """Only what a restart can cure: not a failing platform, and not a damaged store."""
        progressed_at = self._worker.progressed_at
        if progressed_at is not None and time.monotonic() - progressed_at > HUNG_SECONDS:
            return "the cycle is hung"
        if self._scheduler.dead and not self._signals.stop:
            return "the scheduler is dead"
        if time.monotonic() - self._on_time_at > STUCK_SECONDS and not self._signals.stop:
            return "the scheduler is stuck"
        return None

    def _situation(self, snapshot: Snapshot) -> Situation:
        last = self._worker.last_cycle(snapshot)
        return replace(
            under_config(snapshot, self._watcher.current.config),
            now=time.time(),
            last_cycle=last,
            last_success=last if last and last.succeeded else snapshot.last_success,
            config_error=self._watcher.refusal,
            daemon_since=self._started_at,
            needs_restart=tuple(self._watcher.needs_restart),
            trouble=self._trouble() or "",
        )

    def _state(self) -> DaemonState:
        snapshot = self._reader.read()
        return DaemonState(
            snapshot=snapshot,
            situation=self._situation(snapshot),
            watcher=self._watcher,
            timetable=self._worker.timetable(snapshot),
            next_cycle=self._worker.next_cycle(snapshot),
            busy=self._worker.progressed_at is not None,
            waiting_messages=self._notifier.outbox.waiting,
        )
