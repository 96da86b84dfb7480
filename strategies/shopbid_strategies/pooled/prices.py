"""What a click costs at each bid, and what the bids must have been before any was recorded."""

from dataclasses import dataclass

import numpy as np

from shopbid.contracts.arrays import Floats, blocks, ratio, sums_by
from shopbid.contracts.record import History, Record
from shopbid_strategies.estimates.features import centred_log
from shopbid_strategies.estimates.shrinkage import Guess, peer_rates
from shopbid_strategies.pooled.panel import Panel, log_distance
from shopbid_strategies.pooled.slopes import RATIO_WANDER, Series, measure

_RECENT_DAYS, _PRICE_DAYS = 28, 84
_HALF_LIFE_DAYS = 14
# The variance of one click's price, relative to the square of its mean.
_CPC_NOISE = 0.1
_SLACK_GUESS, _SLACK_SD = 0.55, 0.3
# Near a reserve price the slack is far larger, so no value is ruled out.
_SLACKS = np.linspace(0, 10, 1001)
_SLACK_ODDS = np.exp(-(((_SLACKS - _SLACK_GUESS) / _SLACK_SD) ** 2) / 2) + 0.02
_LEAST_ELASTICITY = 0.05
_SLACK_PRODUCTS = 1000
# Old prices further below the first bids than this more likely mean that the bids were raised.
_LEAST_HINT = 0.5


@dataclass(frozen=True)
class Prices:
    reference_bid: Floats
    """Around which each product's curves are drawn: its mean bid of the last weeks."""
    paid_share: Floats
    """The cost per click over the bid, at the reference bid."""
    slack: float
    """The further prices lie below a bid, the less they follow it: their elasticity is 1 - slack * unpaid share."""
    slack_variance: float
    unrecorded_bid: Floats
    """What the bid must have been before the first recorded one; NaN if no click tells."""

    def share_at(self, bids: Floats) -> Floats:
        return _moved(self.paid_share, bids / self.reference_bid, self.slack)

    @property
    def elasticity(self) -> Floats:
        """Of the cost per click, at the reference bid."""
        return _elasticity(self.paid_share, self.slack)


def _elasticity(share: Floats, slack: float) -> Floats:
    return np.clip(1 - slack * (1 - share), _LEAST_ELASTICITY, 1)


def _moved(share: Floats, rise: Floats, slack: float) -> Floats:
    """The paid share once the bid has risen by this factor."""
    return np.minimum(share * rise ** (_elasticity(share, slack) - 1), np.maximum(share, 1))


def fit_prices(record: Record, panel: Panel, log_price: Floats, default_bid: Floats) -> Prices:
    history, count = record.history, len(record.products)
    recency = 0.5 ** (np.arange(history.days, dtype=np.float32)[::-1] / _HALF_LIFE_DAYS)
    bids, weights = history.bids[-_RECENT_DAYS:], recency[-_RECENT_DAYS:]
    # Weighted by clicks, the mean would make curves look bent.
    reference = np.concatenate(
        [
            ratio(weights @ np.fmax(bids[:, block], 0), weights @ (bids[:, block] > 0), record.bids[block])
            for block in blocks(count)
        ]
    )
    first_bid, old_clicks, old_cpc = _before_the_record(record)

    paid, bought, log_bids = _purchases(history, recency)
    known_bid = np.where(reference > 0, reference, default_bid)
    buying_bid = np.exp(ratio(log_bids, bought, np.log(known_bid)))

    told = old_cpc / first_bid > 0
    hint = np.average((old_cpc / first_bid)[told], weights=old_clicks[told] ** 0.5) if told.any() else 1
    guess = Guess(float(np.clip(hint, _LEAST_HINT, 1)), 1, slopes=(0, 0), slope_sd=0.1, variance=0.01)
    covariates = np.array([centred_log(buying_bid), log_price])
    share = np.clip(peer_rates(paid, bought, covariates, (), guess).updated(paid, bought).mean, 0.05, 3)
    slack, slack_variance = _slack(panel, share, buying_bid)

    # The old price of a click tells how far the old bid was from the first known one.
    start = np.where(first_bid > 0, first_bid, old_cpc / share)
    expected = start * _moved(share, start / buying_bid, slack)
    weight = np.where(old_cpc > 0, old_clicks / _CPC_NOISE, 0)
    totals = weight * np.nan_to_num(old_cpc / expected), weight
    guess = Guess(1, 1, slopes=(), slope_sd=1, variance=0.02)
    dearer = peer_rates(*totals, np.empty((0, count)), (), guess).updated(*totals).mean
    unrecorded_bid = np.where(
        old_cpc > 0, start * dearer ** (1 / np.maximum(_elasticity(share, slack), 0.5)), np.nan
    )

    reference = np.where(np.isnan(reference) & (unrecorded_bid > 0), unrecorded_bid, known_bid)
    share = _moved(share, np.where(bought > 0, reference / buying_bid, 1), slack)
    return Prices(reference, share, slack, slack_variance, unrecorded_bid)


def _purchases(history: History, recency: Floats) -> Floats:
    """Per product, weighted sums over its clicks at known bids: of the paid share, of 1, and of the log bid."""
    rows, span = history.rows, history.rows_from(history.days - _PRICE_DAYS)
    known, sums = ((history.row_bids > 0) & history.row_ordinary)[span], np.zeros((3, history.bids.shape[1]))
    for block in blocks(len(known)):
        used = span.start + block.start + np.flatnonzero(known[block])
        product, bid, weight = (
            rows.product[used],
            history.row_bids[used],
            recency[rows.day[used]] / _CPC_NOISE,
        )
        clicks = weight * rows.clicks[used]
        paid = np.minimum(weight * rows.cost[used] / bid, 3 * clicks)
        for total, values in zip(sums, (paid, clicks, clicks * np.log(bid)), strict=True):
            np.add.at(total, product, values.astype(float, copy=False))
    return sums


def _before_the_record(record: Record) -> tuple[Floats, Floats, Floats]:
    """Each product's first known bid, and its clicks and their cost per click in the weeks before that."""
    history, rows, count = record.history, record.history.rows, len(record.products)
    first_day, first_bid = history.first_recorded
    first_bid = np.where(first_bid > 0, first_bid, record.bids)
    old = np.flatnonzero(~(history.row_bids > 0) & history.row_ordinary)
    end = np.minimum(first_day, rows.day.max(initial=0) + 1)[rows.product[old]]
    old = old[(rows.day[old] < end) & (rows.day[old] >= end - _RECENT_DAYS)]
    clicks, cost = (sums_by(rows.product[old], each[old], count) for each in (rows.clicks, rows.cost))
    return (
        np.where(record.first_bids > 0, record.first_bids, first_bid),
        clicks,
        ratio(cost, clicks * (cost > 0)),
    )


def _slack(panel: Panel, share: Floats, buying_bid: Floats) -> tuple[float, float]:
    """Its median and variance, from how the paid share has moved with the bids."""
    counted = panel.clicks * (panel.ordinary & (panel.bids > 0))
    if not counted.any():
        return _SLACK_GUESS, _SLACK_SD**2
    busiest = np.argsort(-counted.sum(axis=0), kind="stable")[:_SLACK_PRODUCTS]
    products, bids, counted = panel.products[busiest], panel.bids[:, busiest], counted[:, busiest]
    paid = np.where(counted > 0, panel.table(panel.history.rows.cost)[:, busiest] / bids, 0)
    distance = log_distance(bids, buying_bid[products], buying_bid[products])
    unpaid = np.maximum(1 - share[products], 0)
    found = measure(
        Series(paid, counted, distance, np.zeros_like(paid), 1e-4, RATIO_WANDER), -_SLACK_GUESS * unpaid, 0.01
    )
    design = np.array([-unpaid, found.leaks[1]])
    weighted = design * found.information
    information = weighted @ design.T + np.diag([0, found.informations[1] + 1e-3])
    score = weighted @ found.elasticity + [0, found.scores[1]]
    # Less what the shop's drift could explain.
    own = np.array([1, -information[0, 1] / information[1, 1]])
    fit = _SLACKS * (own @ score - _SLACKS * (own @ information[0]) / 2)
    chances = np.exp(fit - fit.max()) * _SLACK_ODDS
    low, slack, high = np.quantile(_SLACKS, [0.16, 0.5, 0.84], weights=chances, method="inverted_cdf")
    return float(slack), float((high - low) / 2) ** 2
