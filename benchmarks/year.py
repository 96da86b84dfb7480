"""A year of daily cycles in one daemon process: its memory, and the disk that its store takes."""

from datetime import date, timedelta
from pathlib import Path
from tempfile import TemporaryDirectory

import numpy as np

from benchmarks._tools import markdown_table
from tests.service.harness import Site

PRODUCTS = 1500
DAYS = 365
HISTORY_DAYS = 90
_FIRST_DAY = date(2027, 1, 1)
_SHOWN_DAYS = (1, 30, 90, 180, 270, 365)
_MIB = 2**20


def store_bytes(state: Path) -> int:
    """Without the mock shop's own files."""
    files = (path for path in state.rglob("*") if path.is_file() and "adapter" not in path.parts)
    return sum(path.stat().st_size for path in files if not path.name.endswith(("-wal", "-shm")))


def play_year(folder: Path) -> tuple[list[str], list[dict[str, float]], dict[int, int]]:
    """Each day's status and metrics, and the size of the store on the days shown."""
    site = Site(
        folder,
        adapter={"name": "mock", "products": PRODUCTS},
        strategy="pooled",
        account={"timezone": "Europe/Amsterdam"},
        history_days=HISTORY_DAYS,
    )
    statuses, scrapes, sizes = [], [], {}
    with site.daemon(at=f"{_FIRST_DAY}T00:00Z", waits={"daemon.LOG_POLL_SECONDS": 10}) as daemon:
        for index in range(DAYS):
            day = _FIRST_DAY + timedelta(days=index)
            daemon.jump(f"{day}T06:00Z")
            cycle_day, status = daemon.cycle()
            assert cycle_day == str(day)
            statuses.append(status)
            scrapes.append(daemon.metrics())
            if index + 1 in _SHOWN_DAYS:
                sizes[index + 1] = store_bytes(site.state)
    return statuses, scrapes, sizes


def section() -> str:
    with TemporaryDirectory() as folder:
        statuses, scrapes, sizes = play_year(Path(folder))
    memory = np.array([scrape["process_resident_memory_bytes"] for scrape in scrapes]) / _MIB
    table = markdown_table(
        ["Day", "Resident memory, MiB", "Open files", "Store, MiB"],
        (
            [
                day,
                f"{memory[day - 1]:.0f}",
                f"{scrapes[day - 1]['process_open_fds']:.0f}",
                f"{size / _MIB:.1f}",
            ]
            for day, size in sizes.items()
        ),
    )
    early, late = memory[30:60].mean(), memory[-30:].mean()
    per_product_day = (sizes[DAYS] - sizes[1]) / (DAYS - 1) / PRODUCTS
    return f"""## A year in one daemon process

`shopbid run` bids live with `pooled` for a mock shop of {PRODUCTS:,} products, learning from the last
{HISTORY_DAYS} days. Its clock jumps to the next morning after each cycle, and `/metrics` is scraped each day.

{table}

{statuses.count("done")} of {DAYS} cycles ended as `done`. Mean resident memory was {early:.0f} MiB on
days 31 to 60 and {late:.0f} MiB on the last 30 days, and its highest after a cycle was {memory.max():.0f} MiB.
The store grew by **{per_product_day:.0f} bytes per product and day**, each file's fixed overhead included.
"""
