import threading
from datetime import UTC, datetime

from apscheduler.schedulers.background import BackgroundScheduler

from shopbid.service.scheduler import Scheduler
from tests.service.harness import until

LONG_AGO = datetime(2020, 1, 1, tzinfo=UTC)


def test_overdue_work_runs_and_can_be_set_again_after_a_crash():
    calls = []

    def work():
        calls.append(1)
        raise SystemExit

    scheduler = Scheduler(work, on_done=list)
    scheduler.start()
    assert scheduler.set_for(LONG_AGO)
    until(lambda: scheduler.set_for(LONG_AGO))
    until(lambda: len(calls) == 2)
    scheduler.shutdown()


def test_a_scheduler_is_dead_once_its_thread_has_crashed(monkeypatch):
    crashes = []
    monkeypatch.setattr(threading, "excepthook", crashes.append)
    scheduler = Scheduler(list, on_done=list)
    assert not scheduler.dead
    scheduler.start()
    assert not scheduler.dead
    monkeypatch.setattr(BackgroundScheduler, "_process_jobs", lambda _: 1 / 0)
    until(lambda: scheduler.wake() or scheduler.dead)
    assert [crash.exc_type for crash in crashes] == [ZeroDivisionError]
    scheduler.shutdown()
