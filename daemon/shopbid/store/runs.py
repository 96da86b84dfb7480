"""The log of runs. A run's own facts are columns, and each of its summaries is a JSON document."""

import json
from collections import Counter
from dataclasses import replace
from datetime import date

from shopbid.runs import PUSH_OUTCOMES, SUCCESSES, Run, Status
from shopbid.store.database import Database, codec

_DOCUMENTS = ("stage_seconds", "account", "plan", "push")
_FACTS = (
    "day",
    "kind",
    "status",
    "started_at",
    "finished_at",
    "dated",
    "config_digest",
    "error",
    "error_kind",
)
_COLUMNS = ("id", *_FACTS, *_DOCUMENTS)
_PLANNED = "json_extract(plan, '$.digest') != ''"

# As in `PushSummary.of`.
_LEVERS_PART = "IIF(?1 != 'bid' OR json_extract(push, '$.by_lever') != '{}', '$.by_lever.' || ?1, '$')"


class RunLog:
    def __init__(self, database: Database) -> None:
        self._database = database

    def save(self, run: Run) -> Run:
        """The run with its id."""
        fields = codec(Run).dump_python(run, mode="json")
        ((run_id,),) = self._database.query(
            f"REPLACE INTO runs ({', '.join(_COLUMNS)}) VALUES ({', '.join('?' * len(_COLUMNS))}) RETURNING id",
            run.id or None,
            *(fields[name] for name in _FACTS),
            *(json.dumps(fields[name]) for name in _DOCUMENTS),
        )
        return replace(run, id=run_id)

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

    def last_read(self) -> Run | None:
        """The newest that has ended and got as far as the reports."""
        return self._newest("json_extract(account, '$.newest_report') != '' AND status != ?", Status.RUNNING)

    def last_planned(self, until: date = date.max) -> Run | None:
        """The newest that stored a plan, on or before a day."""
        return self._newest(f"{_PLANNED} AND day <= ?", str(until))

    def last_planned_and_ended(self) -> Run | None:
        return self._newest(f"{_PLANNED} AND status != ?", Status.RUNNING)

    def planned(self) -> list[tuple[int, str]]:
        """The id and day of each run that stored a plan, the newest first."""
        return self._database.query(f"SELECT id, day FROM runs WHERE {_PLANNED} ORDER BY id DESC")

    def since(self, day: date) -> list[Run]:
        return self._select("day >= ?", -1, str(day))

    def changing_bids_since(self, day: date) -> list[Run]:
        return self._select("day >= ? AND json_extract(push, '$.applied') > 0", -1, str(day))

    def last_pushed(self) -> Run | None:
        return self._newest("id = (SELECT run FROM journal ORDER BY id DESC LIMIT 1)")

    def counts(self, lever: str = "bid") -> tuple[Counter[str], Counter[str]]:
        """Of the runs that have ended, by status; and of their changes of one lever, by outcome."""
        sums = ", ".join(f"total(json_extract(push, {_LEVERS_PART} || '.{name}'))" for name in PUSH_OUTCOMES)
        runs, changes = Counter[str](), Counter[str]()
        for status, count, *outcomes in self._database.query(
            f"SELECT status, count(*), {sums} FROM runs WHERE status != ?2 GROUP BY status",
            lever,
            Status.RUNNING,
        ):
            runs[status] = count
            changes.update(dict(zip(PUSH_OUTCOMES, map(int, outcomes), strict=True)))
        return runs, changes

    def mark_interrupted(self) -> None:
        """Whoever holds the lock knows that no other run is alive."""
        self._database.query(
            "UPDATE runs SET status = ? WHERE status = ?", Status.INTERRUPTED, Status.RUNNING
        )

    def _newest(self, condition: str, *parameters: object) -> Run | None:
        return next(iter(self._select(condition, 1, *parameters)), None)

    def _select(self, condition: str, count: int, *parameters: object) -> list[Run]:
        rows = self._database.query(
            f"SELECT {', '.join(_COLUMNS)} FROM runs WHERE {condition} ORDER BY id DESC LIMIT ?",
            *parameters,
            count,
        )
        named = (dict(zip(_COLUMNS, row, strict=True)) for row in rows)
        return [
            codec(Run).validate_python(row | {name: json.loads(row[name]) for name in _DOCUMENTS})
            for row in named
        ]
