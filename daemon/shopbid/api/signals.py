"""The platform's signals in a caller's frames. A value that makes no sense is unknown, and never an error."""

from contextlib import suppress

import numpy as np
import pandas as pd

from shopbid.api.frames import as_day
from shopbid.contracts.arrays import Floats, Ints
from shopbid.contracts.keys import identities
from shopbid.contracts.record import History
from shopbid.contracts.signals import SIGNAL_DAYS
from shopbid.errors import InputError
from shopbid.planning.history import Rows
from shopbid.planning.moves import Lineage
from shopbid.planning.signals import (
    POINT_COLUMNS,
    VISIBILITY_COLUMNS,
    signal_products,
    with_simulations,
    with_visibility,
)


def with_reported_signals(
    history: History, lineage: Lineage, reports: pd.DataFrame, age: Ints, column: Ints
) -> History:
    if not (names := [name for name in VISIBILITY_COLUMNS if name in reports]):
        return history
    products = signal_products(history)
    used = np.flatnonzero(lineage.sources(products)[column])
    used = used[(age[used] > 0) & (age[used] <= min(history.days, SIGNAL_DAYS))]
    rows: Rows = {name: _amounts(reports[[name]].iloc[used, 0]) for name in ("clicks", *names)}
    rows |= {"day": history.days - age[used], "product": column[used]}
    return with_visibility(history, lineage.followed(rows), products)


def with_simulated_points(history: History, lineage: Lineage, frame: pd.DataFrame, column: Ints) -> History:
    if frame.empty:
        return history
    codes, dates = pd.factorize(frame["date"], use_na_sentinel=False)
    day = np.array([_day_index(history, each) for each in dates])[codes]
    used = np.flatnonzero((column >= 0) & (day >= 0) & (day < history.days))
    points: Rows = {name: _amounts(frame[name].iloc[used]) for name in POINT_COLUMNS}
    points |= {"day": day[used], "product": column[used], "source": identities(frame)[used]}
    return with_simulations(history, lineage.followed(points))


def _day_index(history: History, value: object) -> int:
    with suppress(InputError):
        return history.day_index(as_day(value, "date"))
    return -1


def _amounts(column: pd.Series) -> Floats:
    return pd.to_numeric(column, errors="coerce").to_numpy(float, na_value=np.nan)
