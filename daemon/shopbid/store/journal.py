"""The push journal: each run's intent, written before its push, and each batch's outcome after it."""

from collections.abc import Iterator
from dataclasses import dataclass

import pyarrow as pa
import pyarrow.parquet as pq

from shopbid.contracts.arrays import Ints
from shopbid.errors import StoreError
from shopbid.store.database import RESTORE, Database
from shopbid.store.parquet import as_columns, write_table

INTENT = "intent"
APPLIED = "applied"


@dataclass(frozen=True, eq=False)
class Entry:
    id: int
    run_kind: str
    event: str
    """`intent`, `applied`, `rejected` or `deferred`."""
    product: Ints
    before_micros: Ints
    bid_micros: Ints


class Journal:
    """An entry holds its changes as one Parquet blob: a row for each of a million bids a day would not do."""

    def __init__(self, database: Database) -> None:
        self._database = database

    def append(self, run_id: int, event: str, product: Ints, before_micros: Ints, bid_micros: Ints) -> None:
        changes = pa.table({"product": product, "before_micros": before_micros, "bid_micros": bid_micros})
        blob = pa.BufferOutputStream()
        write_table(blob, changes.sort_by("product"))
        self._database.query(
            "INSERT INTO journal VALUES (NULL, ?, ?, ?)", run_id, event, blob.getvalue().to_pybytes()
        )

    def after(self, entry_id: int) -> Iterator[Entry]:
        return self._entries("journal.id > ?", entry_id)

    def of_run(self, run_id: int) -> Iterator[Entry]:
        return self._entries("run = ?", run_id)

    def intents_since(self, run_id: int) -> Iterator[Entry]:
        return self._entries("run >= ? AND event = ?", run_id, INTENT)

    def _entries(self, condition: str, *parameters: object) -> Iterator[Entry]:
        for entry_id, kind, event in self._database.query(
            f"SELECT journal.id, kind, event FROM journal JOIN runs ON runs.id = run WHERE {condition} ORDER BY 1",
            *parameters,
        ):
            ((blob,),) = self._database.query("SELECT changes FROM journal WHERE id = ?", entry_id)
            try:
                changes = pq.ParquetFile(pa.BufferReader(blob), page_checksum_verification=True).read()
            except (OSError, pa.ArrowException) as error:
                raise StoreError(f"the journal in {self._database.path} is damaged; {RESTORE}") from error
            yield Entry(entry_id, kind, event, **as_columns(changes))
