"""Add the platform's signals to a history, out of the store and the latest pull."""

from collections.abc import Callable
from datetime import date

import numpy as np

from shopbid.contracts.arrays import Bools, Ints
from shopbid.contracts.record import History
from shopbid.contracts.signals import SIGNAL_DAYS, SIMULATION_DAYS, optional_signal
from shopbid.cycle.reconcile import Reconciled
from shopbid.planning.history import Rows
from shopbid.planning.moves import Lineage
from shopbid.planning.signals import signal_products, with_simulations, with_visibility
from shopbid.store.parquet import Columns
from shopbid.store.reports import visibility_names
from shopbid.store.store import Store


def with_stored_signals(
    history: History, store: Store, reconciled: Reconciled, column: Ints, lineage: Lineage
) -> History:
    """`column` is by product number."""
    products = signal_products(history)
    wanted = lineage.sources(products)[column]

    def reported(day: date) -> Columns | None:
        if (pulled := reconciled.pull.days.get(day)) is not None:
            return {name: pulled[name] for name in visibility_names(pulled)}
        return store.reports.read_visibility(day) if history.covered[history.day_index(day)] else None

    def simulated(day: date) -> Columns | None:
        return reconciled.bid_simulations.get(day) or store.bid_simulations.read(day)

    with optional_signal("visibility"):
        if rows := _gathered(history, SIGNAL_DAYS, reported, wanted, column):
            history = with_visibility(history, lineage.followed(rows), products)
    with optional_signal("bid_simulations"):
        if points := _gathered(history, SIMULATION_DAYS, simulated, wanted, column):
            if len(lineage.moves.former):
                points["source"] = points["product"]
            history = with_simulations(history, lineage.followed(points))
    return history


def _gathered(
    history: History, day_count: int, read: Callable[[date], Columns | None], wanted: Bools, column: Ints
) -> Rows:
    """The wanted products' rows of the last days, with NaN in a column that a day lacks."""
    parts: list[Rows] = []
    for index in range(max(history.days - day_count, 0), history.days):
        if rows := read(history.date_of(index)):
            used = np.flatnonzero(wanted[rows["product"]])
            part = {
                name: values[used].astype(np.float32) for name, values in rows.items() if name != "product"
            }
            parts.append(
                part | {"product": column[rows["product"][used]], "day": np.full(len(used), index, np.int32)}
            )
    return {
        name: np.concatenate(
            [part[name] if name in part else np.full(len(part["day"]), np.nan, np.float32) for part in parts]
        )
        for name in {name for part in parts for name in part}
    }
