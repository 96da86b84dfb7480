"""The newest day and the usual day, of each side and of both together. They count all that the ads cost."""

from collections.abc import Sequence
from dataclasses import dataclass

import numpy as np
import pandas as pd

from shopbid.contracts.arrays import Floats
from shopbid.contracts.columns import METRIC_COLUMNS
from shopbid.contracts.record import History
from shopbid.cycle.allowances import USUAL_DAYS, late_sales, share_of_value
from shopbid.planning.steering.inputs import SteeringInputs
from shopbid.runs import Totals, WholeAccount
from shopbid.store.reports import ReportStore


@dataclass(frozen=True, eq=False)
class SideDays:
    """The columns of `Totals`, by reported day."""

    reported: pd.DataFrame
    expected: pd.DataFrame
    """Once all conversions have arrived."""


def side_days(reports: ReportStore, history: History, steering: SteeringInputs | None) -> SideDays | None:
    # The oldest of the usual days needs its own two weeks before it.
    if not len(covered := np.flatnonzero(history.covered)[-1 - 2 * USUAL_DAYS :]):
        return None
    rows, span = history.rows, history.rows_from(covered[0])
    dates = pd.date_range(history.first_day, periods=history.days)[covered]
    names = ("clicks", "cost", "conversions", "gross_profit", "reported_value")
    sums = {name: np.bincount(rows.day[span], getattr(rows, name)[span], history.days) for name in names}
    listed = pd.DataFrame(sums, dtype=float).iloc[covered].set_axis(dates)
    # The history lacks the products that have left the feed.
    totals = pd.DataFrame.from_dict(reports.last_totals(), orient="index", columns=list(METRIC_COLUMNS))
    totals = totals.reindex(dates.date).set_axis(dates).rename(columns={"conversion_value": "reported_value"})
    days = listed.combine(totals.reindex(columns=names).astype(float), np.fmax)[list(names)]
    if steering:
        for name, other in _beyond_listed(steering, covered).items():
            days[name] = np.fmax(days[name], listed[name] + other)
    share = share_of_value(listed["gross_profit"], listed["reported_value"])
    days["gross_profit"] += share * (days["reported_value"] - listed["reported_value"])
    late = late_sales(days[["conversions", "gross_profit"]], days["clicks"], history.maturity[covered])
    return SideDays(_as_totals(days), _as_totals(days.add(late, fill_value=0)))


def _beyond_listed(inputs: SteeringInputs, covered: np.ndarray) -> dict[str, Floats]:
    """What the campaigns' own totals have beyond the catalogue's items: mostly ads that show no product."""
    history, beyond = inputs.items.history, {}
    span = history.rows_from(covered[0])
    for name, column in (("cost", "cost"), ("reported_value", "conversion_value")):
        listed = inputs.by_cell(getattr(history.rows, name)[span], span)
        beyond[name] = np.fmax(inputs.daily(column)[-1 - history.days : -1] - listed, 0)[covered].sum(axis=1)
    return beyond


def _as_totals(days: pd.DataFrame) -> pd.DataFrame:
    return days[["clicks", "cost", "conversions"]].assign(profit=days["gross_profit"] - days["cost"])


def newest_day(days: pd.DataFrame) -> Totals:
    return Totals(*days.iloc[-1].tolist())


def usual_day(days: pd.DataFrame) -> Totals | None:
    return Totals(*days[-1 - USUAL_DAYS : -1].mean().tolist()) if len(days) > 1 else None


def whole_account(sides: Sequence[SideDays]) -> WholeAccount | None:
    if not sides:
        return None
    # A side whose reports ended long ago must not hold the other back.
    oldest = max(side.reported.index[-1] for side in sides) - pd.Timedelta(days=USUAL_DAYS)
    sides = [side for side in sides if side.reported.index[-1] >= oldest]
    dates = pd.concat([side.reported for side in sides], axis="columns", join="inner").index
    if dates.empty:
        return None
    expected = pd.concat([side.expected.loc[dates] for side in sides]).groupby(level=0).sum()
    return WholeAccount(
        newest_report=dates[-1].date(),
        reported_conversions=float(sum(side.reported["conversions"].loc[dates[-1]] for side in sides)),
        last_day=newest_day(expected),
        usual_day=usual_day(expected),
    )
