"""Prune old plans. No cycle or rollback reads a plan."""

from shopbid.store.database import store_errors
from shopbid.store.store import Store


def prune_plans(store: Store, keep_days: int) -> None:
    """Only days with a plan count, so that neither downtime nor a clock that runs ahead takes the last ones."""
    planned, days = store.runs.planned(), set()
    for run_id, day in planned:
        days.add(day)
        if len(days) > keep_days:
            # First, so that a plan is never taken for lost.
            with store.database.changing_state() as state:
                state.last_pruned_run = max(state.last_pruned_run, run_id)
            for folder in (store.plans.folder, store.steered.plans.folder, store.steering.folder):
                with store_errors(folder):
                    for path in folder.glob("*.parquet"):
                        if path.stem.isdecimal() and int(path.stem) <= run_id:
                            path.unlink()
            return
