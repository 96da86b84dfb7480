"""The SQLite file, its numbered migrations, and the lock on the state folder."""

import sqlite3
from collections.abc import Iterator
from contextlib import closing, contextmanager
from pathlib import Path

from shopbid.contracts.files import exists
from shopbid.errors import StoreError

DATABASE_NAME = "shopbid.db"
LOCK_NAME = "cycle.lock"
RESTORE = "restore the state folder from a backup, or move it away to start afresh"

# The position in this list is the store's format version, which covers the Parquet files too. Only append.
MIGRATIONS = (
    """
    CREATE TABLE facts (name TEXT PRIMARY KEY, value TEXT NOT NULL);
    CREATE TABLE runs (
        id INTEGER PRIMARY KEY, day TEXT NOT NULL, kind TEXT NOT NULL, status TEXT NOT NULL, details TEXT NOT NULL
    );
    CREATE TABLE journal (
        id INTEGER PRIMARY KEY, run INTEGER NOT NULL REFERENCES runs, event TEXT NOT NULL, changes BLOB NOT NULL
    );
    CREATE TABLE pulled_totals (
        day TEXT NOT NULL, pulled_on TEXT NOT NULL, impressions REAL, clicks REAL, cost REAL, conversions REAL,
        conversion_value REAL, PRIMARY KEY (day, pulled_on)
    ) WITHOUT ROWID;
    CREATE TABLE budget_limited (
        day TEXT NOT NULL, campaign TEXT NOT NULL, PRIMARY KEY (day, campaign)
    ) WITHOUT ROWID;
    """,
)


@contextmanager
def store_errors(place: Path) -> Iterator[None]:
    try:
        yield
    except (OSError, sqlite3.OperationalError) as error:
        cause = getattr(error, "strerror", None) or error
        raise StoreError(f"cannot use {place}: {cause}; check its free space and permissions") from error
    except sqlite3.DatabaseError as error:
        raise StoreError(f"{place} is damaged ({error}); {RESTORE}") from error


def has_record(state_dir: Path) -> bool:
    with store_errors(state_dir):
        return exists(state_dir / DATABASE_NAME)


@contextmanager
def locked(
    state_dir: Path, wait_seconds: float, *, name: str = LOCK_NAME, remedy: str = "try again when it ends"
) -> Iterator[None]:
    """Keeps two cycles, or a cycle and a backup, apart. The system frees it when a process dies."""
    from filelock import FileLock, Timeout

    lock = FileLock(state_dir / name, timeout=wait_seconds)
    with store_errors(state_dir):
        state_dir.mkdir(parents=True, exist_ok=True)
        try:
            lock.acquire()
        except Timeout:
            raise StoreError(f"another shopbid is at work in {state_dir}; {remedy}") from None
    try:
        yield
    finally:
        lock.release()


class Database:
    """Without `writable`, a state folder that does not exist yet reads as an empty one."""

    def __init__(self, state_dir: Path, *, writable: bool = False) -> None:
        self.path = state_dir / DATABASE_NAME
        with store_errors(self.path):
            on_disk = writable or has_record(state_dir)
            self._connection = sqlite3.connect(self.path if on_disk else ":memory:", timeout=30)
            try:
                self._migrate(writable)
            except BaseException:
                self.close()
                raise

    def _migrate(self, writable: bool) -> None:
        (version,) = self._connection.execute("PRAGMA user_version").fetchone()
        if version > len(MIGRATIONS):
            raise StoreError(
                f"{self.path} has format {version}, and this shopbid reads up to {len(MIGRATIONS)}; upgrade shopbid"
            )
        if version == 0:
            if exists(self.path.parent / "products.parquet"):
                raise StoreError(
                    f"{self.path} is missing or empty, but the rest of the record is there; {RESTORE}"
                )
            if not writable:
                # The first cycle may be creating it at this moment.
                self._connection.close()
                self._connection = sqlite3.connect(":memory:")
            self._connection.execute("PRAGMA journal_mode = WAL")
        for number, script in enumerate(MIGRATIONS[version:], start=version + 1):
            self._connection.executescript(f"BEGIN; {script} PRAGMA user_version = {number}; COMMIT;")
        # An intent must be on disk before its push leaves.
        self._connection.execute("PRAGMA synchronous = FULL")

    @contextmanager
    def transaction(self) -> Iterator[sqlite3.Connection]:
        with store_errors(self.path), self._connection:
            yield self._connection

    def query(self, sql: str, *parameters: object) -> list[sqlite3.Row]:
        with self.transaction() as connection:
            return connection.execute(sql, parameters).fetchall()

    def fact(self, name: str) -> str | None:
        rows = self.query("SELECT value FROM facts WHERE name = ?", name)
        return rows[0][0] if rows else None

    def set_fact(self, name: str, value: object) -> None:
        """None forgets it."""
        if value is None:
            self.query("DELETE FROM facts WHERE name = ?", name)
        elif self.fact(name) != str(value):
            self.query("REPLACE INTO facts VALUES (?, ?)", name, str(value))

    def copy_to(self, path: Path) -> None:
        with store_errors(path), closing(sqlite3.connect(path)) as copy:
            self._connection.backup(copy)

    def close(self) -> None:
        self._connection.close()
