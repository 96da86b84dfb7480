"""The whole state folder. Nothing here is cached: every read is of the disk."""

from collections.abc import Iterator
from contextlib import contextmanager
from pathlib import Path

from shopbid.levers import Lever
from shopbid.store.access import reading, writing
from shopbid.store.bid_simulations import BidSimulationStore
from shopbid.store.campaigns import CampaignStore
from shopbid.store.database import Database
from shopbid.store.journal import Journal
from shopbid.store.ledger import Ledger
from shopbid.store.runs import RunLog
from shopbid.store.sides import SideStore
from shopbid.store.steering import SteeringStore


class Store(SideStore):
    """As a `SideStore`, it is the bid side."""

    def __init__(self, database: Database) -> None:
        super().__init__(database)
        self.steered = SideStore(database, steered=True)
        self.steering = SteeringStore(self.steered.plans)
        self.runs = RunLog(database)
        self.journal = Journal(database)
        self.campaigns = CampaignStore(database)
        self.bid_simulations = BidSimulationStore(database.folder / "bid-simulations")
        self.bids = self.product_ledger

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
