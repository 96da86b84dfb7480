"""How many clicks a day each product gets at its reference bid."""

from dataclasses import replace

import numpy as np

from shopbid.contracts.arrays import Floats, blocks, sums_by
from shopbid.contracts.record import History
from shopbid.contracts.threads import in_threads
from shopbid_strategies.estimates.features import centred_log
from shopbid_strategies.estimates.shrinkage import Guess, peer_rates
from shopbid_strategies.pooled.curves import Curves
from shopbid_strategies.pooled.panel import log_distance
from shopbid_strategies.pooled.prices import Prices

_DAYS = 28
_HALF_LIFE_DAYS = 7
_GUESS = Guess(level=1, level_weight=0.5, slopes=(0.5, 0), slope_sd=0.5, variance=1)


def daily_clicks(history: History, curves: Curves, prices: Prices, log_price: Floats) -> Floats:
    """In a week like the last ordinary ones."""
    reference = prices.reference_bid
    stand_in = np.where(prices.unrecorded_bid > 0, prices.unrecorded_bid, reference)
    days = np.flatnonzero(history.ordinary.any(axis=1))[-_DAYS:]
    weights = np.zeros(history.days, dtype=np.float32)
    weights[days] = 0.5 ** (np.arange(len(days))[::-1] / _HALF_LIFE_DAYS)

    def exposure_of(block: slice) -> Floats:
        distance = log_distance(history.bids[days, block], reference[block], stand_in[block])
        growth = replace(curves, elasticity=curves.elasticity[block]).growth(distance)
        growth *= history.ordinary[days, block]
        return weights[days] @ growth

    exposure = np.concatenate(in_threads(exposure_of, blocks(len(reference))), dtype=float)

    rows, span = history.rows, history.rows_from(days[0] if len(days) else history.days)
    day, product = rows.day[span], rows.product[span]
    counted = rows.clicks[span] * weights[day] * history.ordinary[day, product]
    clicks = sums_by(product, counted, len(reference))
    covariates = np.array([centred_log(reference), log_price])
    return peer_rates(clicks, exposure, covariates, (), _GUESS).updated(clicks, exposure).mean
