"""What the run log says, for the timetable and the metrics. Other processes write to it too."""

import math
import time
from collections import Counter
from dataclasses import dataclass, field, replace
from pathlib import Path
from zoneinfo import ZoneInfo

import structlog

from shopbid.conditions import Situation
from shopbid.errors import cause_of
from shopbid.levers import BID, LEVERS
from shopbid.store.access import reading
from shopbid.store.database import Database
from shopbid.store.runs import RunLog
from shopbid.store.situation import read_situation

log = structlog.get_logger()


@dataclass(frozen=True)
class Snapshot(Situation):
    zone: ZoneInfo | None = None
    run_counts: Counter[str] = field(default_factory=Counter)
    """By status."""
    change_counts: dict[str, Counter[str]] = field(default_factory=dict)
    """By lever and push outcome."""


class SnapshotReader:
    def __init__(self, state_dir: Path) -> None:
        self._state_dir = state_dir
        self._snapshot = Snapshot()
        self._read_at = -math.inf

    def read(self, max_age_seconds: float = 0) -> Snapshot:
        """Never raises: a store that cannot be read leaves the last known values."""
        if time.monotonic() - self._read_at < max_age_seconds:
            return self._snapshot
        try:
            with reading(self._state_dir) as database:
                snapshot = _take(database)
        except Exception as error:
            if self._snapshot.readable:
                log.error("store_unreadable", error=str(error))
            snapshot = replace(self._snapshot, store_error=cause_of(error))
        self._snapshot, self._read_at = snapshot, time.monotonic()
        return snapshot


def _take(database: Database) -> Snapshot:
    runs, state = RunLog(database), database.state()
    counts = {lever.name: runs.counts(lever.name) for lever in LEVERS}
    return Snapshot(
        **vars(read_situation(database)),
        zone=ZoneInfo(state.timezone) if state.timezone else None,
        run_counts=counts[BID.name][0],
        change_counts={lever: changes for lever, (_, changes) in counts.items()},
    )
