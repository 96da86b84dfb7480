"""The log of runs."""

from collections.abc import Iterator
from contextlib import closing, contextmanager
from datetime import date
from functools import cache
from pathlib import Path

from pydantic import TypeAdapter

from shopbid.runs import SUCCESSES, Run, Status
from shopbid.store.database import Database


@cache
def run_codec() -> TypeAdapter[Run]:
    return TypeAdapter(Run)


class RunLog:
    def __init__(self, database: Database) -> None:
        self.database = database

    def save(self, run: Run) -> None:
        """Gives a new run its id."""
        ((run.id,),) = self.database.query(
            "INSERT INTO runs VALUES (?, ?, ?, ?, ?) "
            "ON CONFLICT (id) DO UPDATE SET status = excluded.status, details = excluded.details RETURNING id",
            run.id or None,
            run.day.isoformat(),
            run.kind,
            run.status,
            run_codec().dump_json(run, exclude={"id", "status"}).decode(),
        )

    def recent(self, count: int = -1) -> list[Run]:
        """The newest first; all of them by default."""
        return self._select("1", count)

    def get(self, run_id: int) -> Run | None:
        return self._newest("id = ?", run_id)

    def last_cycle(self) -> Run | None:
        """The newest that has ended."""
        return self._newest("kind = 'cycle' AND status != ?", Status.RUNNING)

    def last_success(self) -> Run | None:
        return self._newest("kind = 'cycle' AND status IN (?, ?, ?, ?)", *SUCCESSES)

    def last_planned(self, until: date = date.max) -> Run | None:
        """The newest with a stored plan, on or before a day."""
        return self._newest("json_extract(details, '$.plan_digest') != '' AND day <= ?", until.isoformat())

    def changing_bids_since(self, day: date) -> list[Run]:
        return self._select("day >= ? AND json_extract(details, '$.applied') > 0", -1, day.isoformat())

    def last_pushed(self) -> Run | None:
        return self._newest("id = (SELECT run FROM journal ORDER BY id DESC LIMIT 1)")

    def mark_interrupted(self) -> None:
        """Whoever holds the lock knows that no other run is alive."""
        self.database.query("UPDATE runs SET status = ? WHERE status = ?", Status.INTERRUPTED, Status.RUNNING)

    @property
    def paused_because(self) -> str | None:
        """Set by a rollback or a release, until the operator resumes."""
        return self.database.fact("paused_because")

    def pause(self, because: str | None) -> None:
        self.database.set_fact("paused_because", because)

    def _newest(self, condition: str, *parameters: object) -> Run | None:
        return next(iter(self._select(condition, 1, *parameters)), None)

    def _select(self, condition: str, count: int, *parameters: object) -> list[Run]:
        rows = self.database.query(
            "SELECT json_set(details, '$.id', id, '$.status', status) "
            f"FROM runs WHERE {condition} ORDER BY id DESC LIMIT ?",
            *parameters,
            count,
        )
        return [run_codec().validate_json(details) for (details,) in rows]


@contextmanager
def open_run_log(state_dir: Path) -> Iterator[RunLog]:
    """Needs no lock, so it answers while a cycle runs."""
    with closing(Database(state_dir)) as database:
        yield RunLog(database)
