"""The newest day and the usual day of both sides together, as they will stand once all conversions have arrived."""

import numpy as np
import pandas as pd

from shopbid.contracts.arrays import ratio
from shopbid.contracts.record import History
from shopbid.cycle.look import Look
from shopbid.planning.steering.inputs import SteeringInputs
from shopbid.runs import Totals, WholeAccount

USUAL_DAYS = 14


def whole_account(look: Look) -> WholeAccount | None:
    if look.failure:
        return None
    sides = [_reported(look.inputs.history)] if look.has_bid_side else []
    if side := look.steered:
        sides.append(_with_other_ads(side.inputs))
    if not (sides := [days for days in sides if len(days)]):
        return None
    # A side whose reports ended long ago must not hold the other back.
    oldest = max(days.index[-1] for days in sides) - pd.Timedelta(days=USUAL_DAYS)
    sides = [days for days in sides if days.index[-1] >= oldest]
    dates = pd.concat(sides, axis="columns", join="inner").index[-1 - USUAL_DAYS :]
    if dates.empty:
        return None
    expected = pd.concat([_with_late_conversions(days.loc[dates]) for days in sides]).groupby(level=0).sum()
    return WholeAccount(
        newest_report=dates[-1].date(),
        reported_conversions=float(sum(days["conversions"].loc[dates[-1]] for days in sides)),
        last_day=Totals(*expected.iloc[-1].tolist()),
        usual_day=Totals(*expected[:-1].mean().tolist()) if len(dates) > 1 else None,
    )


def _reported(history: History) -> pd.DataFrame:
    """By covered day, as far back as two sides may need to share their usual days."""
    covered = np.flatnonzero(history.covered)[-1 - 2 * USUAL_DAYS :]
    rows, span = history.rows, history.rows_from(covered[0] if len(covered) else history.days)
    names = ("clicks", "cost", "conversions", "gross_profit", "reported_value")
    sums = {name: np.bincount(rows.day[span], getattr(rows, name)[span], history.days) for name in names}
    dates = pd.date_range(history.first_day, periods=history.days)
    return pd.DataFrame(sums | {"maturity": history.maturity}, dates, dtype=float).iloc[covered]


def _with_other_ads(inputs: SteeringInputs) -> pd.DataFrame:
    """Ads that show no product are taken to sell at the products' mean margin."""
    history = inputs.items.history
    if (days := _reported(history)).empty:
        return days
    places = np.flatnonzero(history.covered)[-len(days) :]
    span = history.rows_from(places[0])
    cost, value = (
        np.fmax(inputs.daily(name)[-1 - history.days : -1] - inputs.by_cell(own[span], span), 0)[places].sum(
            axis=1
        )
        for name, own in (("cost", history.rows.cost), ("conversion_value", history.rows.reported_value))
    )
    share = ratio(days["gross_profit"].sum(), days["reported_value"].sum(), 0)
    return days.assign(cost=days["cost"] + cost, gross_profit=days["gross_profit"] + share * value)


def _with_late_conversions(days: pd.DataFrame) -> pd.DataFrame:
    """What is still to come is put at the period's rate per click, since a young day's own few sales say little."""
    seen_clicks = days["clicks"] * days["maturity"]
    late_share = (days["clicks"] - seen_clicks) * ratio(1, seen_clicks.sum(), 0)
    conversions, gross = (
        days[name] + late_share * days[name].sum() for name in ("conversions", "gross_profit")
    )
    return days[["clicks", "cost"]].assign(conversions=conversions, profit=gross - days["cost"])
