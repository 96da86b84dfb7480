"""The push journal: each run's intent, written before its push, and each batch's outcome after it."""

from collections.abc import Iterator
from dataclasses import dataclass

import pyarrow as pa
import pyarrow.parquet as pq

from shopbid.contracts.arrays import Ints
from shopbid.errors import StoreError
from shopbid.levers import Changes, Lever
from shopbid.runs import RunKind
from shopbid.store.database import RESTORE, Database
from shopbid.store.parquet import as_columns, encoded

INTENT = "intent"
APPLIED = "applied"


@dataclass(frozen=True, eq=False)
class Entry:
    id: int
    run_kind: RunKind
    event: str
    """`intent`, `applied`, `rejected` or `deferred`."""
    subject: Ints
    expected_micros: Ints
    wanted_micros: Ints


class Journal:
    """An entry holds its changes as one Parquet blob: a row for each of a million bids a day would not do."""

    def __init__(self, database: Database) -> None:
        self._database = database

    def append(self, run_id: int, event: str, changes: Changes, rows: Ints | slice = slice(None)) -> None:
        columns = (
            values[rows] for values in (changes.subject, changes.expected_micros, changes.wanted_micros)
        )
        table = pa.table(list(columns), ["product", "before_micros", changes.lever.column])
        blob = encoded([table.sort_by("product")])
        self._database.query(
            "INSERT INTO journal (run, lever, event, changes) VALUES (?, ?, ?, ?)",
            *(run_id, changes.lever.name, event, blob.to_pybytes()),
        )

    def has(self, lever: Lever) -> bool:
        return bool(self._database.query("SELECT 1 FROM journal WHERE lever = ? LIMIT 1", lever.name))

    def after(self, lever: Lever, entry_id: int) -> Iterator[Entry]:
        return self._entries(lever, "journal.id > ?", entry_id)

    def of_run(self, lever: Lever, run_id: int) -> Iterator[Entry]:
        return self._entries(lever, "run = ?", run_id)

    def intents_since(self, lever: Lever, run_id: int) -> Iterator[Entry]:
        return self._entries(lever, "run >= ? AND event = ?", run_id, INTENT)

    def _entries(self, lever: Lever, condition: str, *parameters: object) -> Iterator[Entry]:
        for entry_id, kind, event in self._database.query(
            "SELECT journal.id, kind, event FROM journal JOIN runs ON runs.id = run "
            f"WHERE {condition} AND lever = ? ORDER BY 1",
            *parameters,
            lever.name,
        ):
            ((blob,),) = self._database.query("SELECT changes FROM journal WHERE id = ?", entry_id)
            try:
                changes = pq.ParquetFile(pa.BufferReader(blob), page_checksum_verification=True).read()
            except (OSError, pa.ArrowException) as error:
                raise StoreError(f"the journal in {self._database.path} is damaged; {RESTORE}") from error
            yield Entry(entry_id, RunKind(kind), event, *as_columns(changes).values())
