"""Which bids are in force, where a person has to upload them. Clicks and their prices tell."""

from dataclasses import dataclass, replace

import numpy as np

from shopbid.contracts.arrays import Floats, Ints, ratio
from shopbid.contracts.record import History
from shopbid.planning.holds.responses import source_days
from shopbid.runs import Hold, HoldKind

_DAYS_BEHIND_TO_HOLD = 3
_HALF_LIFE_DAYS = 14
_LEAST_BID_OVER_CPC, _MOST_BID_OVER_CPC = 1.1, 1.6
_DAYS_TO_SEE_THE_BID = 5


@dataclass(frozen=True, eq=False)
class Uploads:
    history: History
    """With the bids that were in force."""
    opening: Floats
    """The bids from before the first recorded ones: as the merchant gave them, or as the CPC implies."""
    confirmed: Floats
    """What the reports show to be in force, where the ledger says otherwise or nothing; NaN elsewhere."""
    hold: Hold | None = None


def implied_bids(day: Ints, product: Ints, clicks: Floats, cost: Floats, price: Floats) -> Floats:
    """What the bids behind these rows must have been. A product without clicks gets that of others at its price."""
    paid = np.flatnonzero((clicks > 0) & (cost > 0))
    day, product, clicks, cost, count = day[paid], product[paid], clicks[paid], cost[paid], len(price)
    if not len(paid):
        return np.full(count, np.nan)
    weight = 0.5 ** ((day.max() - day) / _HALF_LIFE_DAYS)
    cpc = ratio(np.bincount(product, weight * cost, count), np.bincount(product, weight * clicks, count))
    # No click costs more than the bid, and on a quiet day one may cost nearly that.
    recent, dearest = weight > 0.25, np.zeros(count)
    np.maximum.at(dearest, product[recent], (cost / clicks)[recent])
    seen = np.bincount(product[recent], minlength=count) >= _DAYS_TO_SEE_THE_BID
    over_cpc = np.median((dearest / cpc)[seen]) if seen.any() else 1
    bids = np.log(cpc * np.clip(over_cpc, _LEAST_BID_OVER_CPC, _MOST_BID_OVER_CPC))

    known = np.flatnonzero(~np.isnan(bids))
    log_price = np.log(np.where(price > 0, price, np.median(price[price > 0]) if (price > 0).any() else 1))
    log_price -= log_price[known].mean()
    slope = np.clip(log_price[known] @ bids[known] / (log_price[known] @ log_price[known] + 1), 0, 1)
    return np.exp(np.where(np.isnan(bids), bids[known].mean() + slope * log_price, bids))


def check_uploads(
    history: History, bids: Floats, earlier_bids: Floats, price: Floats, approved_until: int
) -> Uploads:
    """`bids` are recorded for today, and `earlier_bids` for the days before the ledger began. Both may be NaN."""
    rows, opening = history.rows, earlier_bids
    if np.isnan(opening).any():
        blind = np.flatnonzero(np.isnan(history.row_bids))
        implied = implied_bids(
            rows.day[blind], rows.product[blind], rows.clicks[blind], rows.cost[blind], price
        )
        opening = np.where(np.isnan(opening), implied, opening)
    (source, earliest), recorded = source_days(history, opening, approved_until), history.bids
    if len(behind := np.flatnonzero(source != np.arange(history.days))):
        in_force = history.bids.copy()
        in_force[behind] = np.where(
            np.isnan(in_force[source[behind]]), earlier_bids, in_force[source[behind]]
        )
        history = replace(history, bids=in_force)
    newest = int(np.flatnonzero(history.covered).max(initial=-1))
    if newest < 0 or earliest[newest] == newest:
        return Uploads(history, opening, np.where(np.isnan(bids), opening, np.nan))
    hold = Hold(
        HoldKind.BIDS_NOT_IN_FORCE,
        f"clicks and their prices show none of the bids written since {history.date_of(source[newest] + 1)}, so bids "
        "stay within one step of those before; upload the bids after each run, or run `shopbid approve` if you did",
        "shop",
    )
    confirmed = np.where(np.isnan(recorded[earliest[newest]]), opening, recorded[earliest[newest]])
    return Uploads(
        history, opening, confirmed, hold if newest - source[newest] >= _DAYS_BEHIND_TO_HOLD else None
    )
