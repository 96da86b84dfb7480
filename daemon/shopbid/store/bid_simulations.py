"""The platform's bid simulations: a file for each last simulated day, with a row per product and bid."""

from collections.abc import Mapping
from datetime import date

import pyarrow as pa

from shopbid.contracts.signals import SIMULATION_DAYS, optional_signal
from shopbid.store.database import store_errors
from shopbid.store.parquet import Columns, DayFiles, as_columns, read_table, save_table


class BidSimulationStore(DayFiles):
    def read(self, day: date) -> Columns | None:
        """None if the day has no file, or a damaged one."""
        with optional_signal("bid_simulations"):
            if self.path(day).exists():
                return as_columns(read_table(self.path(day)))
        return None

    def save(self, days: Mapping[date, Columns]) -> None:
        """Old files go by count, so that neither downtime nor a clock that runs ahead takes the last ones."""
        for day, points in days.items():
            save_table(self.path(day), pa.table(points))
        with store_errors(self.folder):
            for day in self.days()[:-SIMULATION_DAYS]:
                self.path(day).unlink()
