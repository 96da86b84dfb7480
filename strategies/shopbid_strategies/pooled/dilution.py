"""Whether higher bids win clicks that convert less often, as they do when they reach less fitting searches."""

import numpy as np

from shopbid.contracts.arrays import Floats, ratio
from shopbid.contracts.record import History
from shopbid_strategies.estimates.conversion import ConversionRates

# In most shops there is no such effect. Where there is, this is its elasticity.
_LOG_ODDS = np.log(0.15 / 0.85)
_ELASTICITY, _ELASTICITY_SD = -0.3, 0.15
_MOST_ROWS = 2_000_000


def rate_elasticity(history: History, rates: ConversionRates, unrecorded_bids: Floats) -> float:
    """Of the conversion rate against the bid, for the whole shop: zero or negative.

    The rates are taken as steady, but for each day's level. They stay random effects: with each product's own
    rate fitted freely, a raise after a lucky streak would look like the cause of the return to normal.
    """
    rows, count = history.rows, len(rates.steady.mean)
    used = np.flatnonzero(rows.trusted & (rows.product < count * _MOST_ROWS / max(len(rows.day), 1)))
    day, product = rows.day[used], rows.product[used]
    # Measured from a later bid, the rise would depend on luck that was still to come.
    first_bids = np.where(unrecorded_bids > 0, unrecorded_bids, history.first_recorded[1])
    rise = np.nan_to_num(np.log(history.row_bids[used] / first_bids[product]))

    expected = history.exposure(used) * rates.day_levels[day] * rates.steady.mean[product]
    # What all bids did together cannot be told from the shop's own drift.
    rise = rise - ratio(np.bincount(day, expected * rise), np.bincount(day, expected), 0)[day]
    score = rise @ (rows.conversions[used] - expected)
    absorbed = rates.steady.variance @ np.bincount(product, expected * rise, count) ** 2
    information = max(expected @ rise**2 - absorbed, 0)

    precision = _ELASTICITY_SD**-2
    mean = (score + precision * _ELASTICITY) / (information + precision)
    log_evidence = (
        mean**2 * (information + precision) - _ELASTICITY**2 * precision - np.log1p(information / precision)
    ) / 2
    chance = np.exp(-np.logaddexp(0, -_LOG_ODDS - log_evidence))
    return float(np.clip(chance * mean, -1, 0))
