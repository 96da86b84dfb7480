"""The whole state folder."""

from collections.abc import Iterator
from contextlib import closing, contextmanager
from pathlib import Path

from shopbid.store.database import Database
from shopbid.store.journal import Journal
from shopbid.store.ledger import Ledger
from shopbid.store.margins import MarginStore
from shopbid.store.plans import PlanStore
from shopbid.store.registry import Registry
from shopbid.store.reports import ReportStore
from shopbid.store.runs import RunLog


class Store:
    def __init__(self, database: Database) -> None:
        self.database = database
        self.runs = RunLog(database)
        self.journal = Journal(database)
        self.registry = Registry(database)
        self.reports = ReportStore(database)
        self.ledger = Ledger(database, self.journal)
        self.margins = MarginStore(database.path.with_name("margins"))
        self.plans = PlanStore(database.path.parent)


@contextmanager
def open_store(state_dir: Path, *, writable: bool = False) -> Iterator[Store]:
    """A writer holds the lock. A reader needs none: files are replaced whole, and a stored plan never changes."""
    with closing(Database(state_dir, writable=writable)) as database:
        yield Store(database)
