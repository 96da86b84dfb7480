"""The first tables."""

from pathlib import Path
from sqlite3 import Connection

_TABLES = (
    "facts (name TEXT PRIMARY KEY, value TEXT NOT NULL)",
    "runs (id INTEGER PRIMARY KEY, day TEXT NOT NULL, kind TEXT NOT NULL, status TEXT NOT NULL, details TEXT NOT NULL)",
    "journal (id INTEGER PRIMARY KEY, run INTEGER NOT NULL REFERENCES runs, event TEXT NOT NULL, "
    "changes BLOB NOT NULL)",
    "pulled_totals (day TEXT NOT NULL, pulled_on TEXT NOT NULL, impressions REAL, clicks REAL, cost REAL, "
    "conversions REAL, conversion_value REAL, PRIMARY KEY (day, pulled_on)) WITHOUT ROWID",
    "budget_limited (day TEXT NOT NULL, campaign TEXT NOT NULL, PRIMARY KEY (day, campaign)) WITHOUT ROWID",
)


def migrate(connection: Connection, _: Path) -> None:
    for table in _TABLES:
        connection.execute(f"CREATE TABLE {table}")
