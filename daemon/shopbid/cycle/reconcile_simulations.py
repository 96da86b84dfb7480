"""Split fetched bid simulations into days, and lay them over the stored ones."""

from datetime import date

import numpy as np
import pandas as pd

from shopbid.contracts.keys import positions
from shopbid.contracts.signals import SIMULATION_DAYS, optional_signal
from shopbid.cycle.fetch import Fetched
from shopbid.planning.signals import POINT_COLUMNS
from shopbid.registry import Registry
from shopbid.store.bid_simulations import BidSimulationStore
from shopbid.store.parquet import Columns


def reconcile_simulations(
    stored: BidSimulationStore, fetched: Fetched, registry: Registry
) -> dict[date, Columns]:
    """The platform tells only each product's latest, so a product that it now leaves out of a day keeps its points."""
    days: dict[date, Columns] = {}
    if (frame := fetched.bid_simulations) is None:
        return days
    with optional_signal("bid_simulations"):
        points = frame[list(POINT_COLUMNS)].astype(np.float32)
        points.insert(0, "product", positions(frame, registry.identity.to_numpy()))
        for moment, fresh in points[points["product"] >= 0].groupby(frame["date"].dt.normalize()):
            if 0 < (fetched.today - (day := pd.Timestamp(str(moment)).date())).days <= SIMULATION_DAYS:
                earlier = pd.DataFrame(stored.read(day) or fresh[:0])
                merged = pd.concat([earlier[~earlier["product"].isin(fresh["product"])], fresh])
                merged = merged.sort_values(["product", "bid"])
                days[day] = {name: merged[name].to_numpy() for name in merged}
    return days
