"""The whole state folder. Nothing here is cached: every read is of the disk."""

from collections.abc import Iterator
from contextlib import contextmanager
from pathlib import Path

from shopbid.levers import BID, Lever
from shopbid.store.access import reading, writing
from shopbid.store.campaigns import CampaignStore
from shopbid.store.database import Database
from shopbid.store.journal import Journal
from shopbid.store.ledger import Ledger
from shopbid.store.margins import MarginStore
from shopbid.store.plans import PlanStore
from shopbid.store.reports import ReportStore
from shopbid.store.runs import RunLog


class Store:
    def __init__(self, database: Database) -> None:
        self.database = database
        self.runs = RunLog(database)
        self.journal = Journal(database)
        self.reports = ReportStore(database)
        self.campaigns = CampaignStore(database)
        self.margins = MarginStore(database.folder / "margins")
        self.plans = PlanStore(database.folder)
        self.bids = self.ledger(BID)

    def ledger(self, lever: Lever) -> Ledger:
        return Ledger(self.database, lever)


@contextmanager
def read_store(state_dir: Path) -> Iterator[Store]:
    """A reader needs no lock, since files are replaced whole."""
    with reading(state_dir) as database:
        yield Store(database)


@contextmanager
def write_store(state_dir: Path) -> Iterator[Store]:
    with writing(state_dir) as database:
        RunLog(database).mark_interrupted()
        yield Store(database)
