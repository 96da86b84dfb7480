"""Keep APScheduler's one job at the time that the worker wants, and tell whether the scheduler is alive."""

import threading
from collections.abc import Callable
from datetime import UTC, datetime

from apscheduler.events import EVENT_JOB_ERROR, EVENT_JOB_EXECUTED, JobExecutionEvent
from apscheduler.executors.pool import ThreadPoolExecutor
from apscheduler.schedulers.background import BackgroundScheduler


class Scheduler:
    """A cron trigger would forget a run over a restart, fire twice in autumn, and know nothing of retries."""

    def __init__(self, work: Callable[[], None], on_done: Callable[[], None]) -> None:
        self._work, self._on_done = work, on_done
        self._set_for: datetime | None = None
        self._started = False
        self._scheduler = BackgroundScheduler(
            timezone=UTC,
            # One thread, so that every cycle reuses the same memory.
            executors={"default": ThreadPoolExecutor(1)},
            # By default a job that is two seconds late is dropped.
            job_defaults={"misfire_grace_time": None, "coalesce": True, "max_instances": 1},
        )
        self._scheduler.add_listener(self._job_ended, EVENT_JOB_EXECUTED | EVENT_JOB_ERROR)

    def start(self) -> None:
        self._scheduler.start()
        self._started = True

    def shutdown(self) -> None:
        """Waits for the work in progress."""
        self._scheduler.shutdown()

    def set_for(self, due: datetime) -> bool:
        """Whether that is news."""
        if due == self._set_for:
            return False
        self._set_for = due
        self._scheduler.add_job(self._work, "date", run_date=due, id="work", replace_existing=True)
        return True

    def wake(self) -> None:
        """The scheduler would sleep through a jump of the clock."""
        self._scheduler.wakeup()

    @property
    def dead(self) -> bool:
        # APScheduler's `running` stays true after its thread has died.
        return self._started and all(thread.name != "APScheduler" for thread in threading.enumerate())

    def _job_ended(self, event: JobExecutionEvent) -> None:
        self._set_for = None
        # After a crash, which APScheduler logs, the next tick is soon enough.
        if event.exception is None:
            self._on_done()
