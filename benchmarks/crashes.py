"""The long soak: real processes killed, or left without disk space, in the middle of their cycles."""

from pathlib import Path
from tempfile import TemporaryDirectory

from benchmarks._tools import markdown_table
from tests.crash.soak import fill_disk, kill, soak
from tests.crash.worlds import PRODUCTS, WORLDS

STAGES = ("reading or planning", "storing the plan", "during the push", "after the push")


def section() -> str:
    rows = []
    for adapter, world in WORLDS.items():
        for fault, disturb, count in (("SIGKILL", kill, 50), ("no room to write", fill_disk, 10)):
            with TemporaryDirectory() as folder:
                stages = soak(world, Path(folder), disturb, count, seed=2)
            rows.append([adapter, fault, stages.total(), *(stages[stage] for stage in STAGES)])
    return f"""## Crashes

Two copies of a {PRODUCTS}-product shop run day by day through real `shopbid run --once` processes, and each cycle of
one copy meets a fault at a random point. Right after the fault, every value on the platform must be in the store.
After the restart, the store, the platform and the undisturbed copy must have the same values. The table is written
only if that held every time. The Google rows are the real clients against the fake servers, and "all levers" adds
targets, notices and labels to the bids. The fake refuses a change for two seconds after another, and its trees are
20 seconds stale. A re-created node keeps its id with all levers, and gets a new one otherwise.
The lack of room is a limit on file size.

{markdown_table(["Adapter", "Fault", "Cycles", *(stage.capitalize() for stage in STAGES)], rows)}"""
