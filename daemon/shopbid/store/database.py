"""The SQLite file."""

import sqlite3
from collections.abc import Iterator
from contextlib import contextmanager
from functools import cache
from pathlib import Path
from typing import Any

from pydantic import TypeAdapter

from shopbid.errors import StoreError
from shopbid.store.state import State

DATABASE_NAME = "shopbid.db"
RESTORE = "restore the state folder from a backup, or move it away to start afresh"

codec = cache(TypeAdapter)


@contextmanager
def store_errors(place: Path) -> Iterator[None]:
    try:
        yield
    except (OSError, sqlite3.OperationalError) as error:
        cause = getattr(error, "strerror", None) or error
        raise StoreError(f"cannot use {place}: {cause}; check its free space and permissions") from error
    except sqlite3.DatabaseError as error:
        raise StoreError(f"{place} is damaged ({error}); {RESTORE}") from error


class Database:
    def __init__(self, folder: Path, *, in_memory: bool = False) -> None:
        self.folder, self.path = folder, folder / DATABASE_NAME
        with store_errors(self.path):
            self._connection = sqlite3.connect(":memory:" if in_memory else self.path, timeout=30)

    @contextmanager
    def transaction(self) -> Iterator[sqlite3.Connection]:
        with store_errors(self.path), self._connection:
            yield self._connection

    def query(self, sql: str, *parameters: object) -> list[Any]:
        with self.transaction() as connection:
            return connection.execute(sql, parameters).fetchall()

    @property
    def format(self) -> int:
        """The store's format, which covers the Parquet files too; 0 for an empty one."""
        return int(self.query("PRAGMA user_version")[0][0])

    def state(self) -> State:
        return codec(State).validate_json(self.query("SELECT document FROM state")[0][0])

    @contextmanager
    def changing_state(self) -> Iterator[State]:
        """For the holder of the lock."""
        before, state = self.state(), self.state()
        yield state
        if state != before:
            self.query("UPDATE state SET document = ?", codec(State).dump_json(state).decode())

    def close(self) -> None:
        self._connection.close()
