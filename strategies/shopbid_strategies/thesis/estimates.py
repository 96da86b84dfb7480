"""What a click earns and costs, for a product or for a bucket of products."""

import numpy as np

from shopbid.contracts.arrays import Floats, ratio
from shopbid.contracts.mip import laplace_rate
from shopbid.contracts.record import History, Record
from shopbid_strategies.thesis.players import Players

_PRINTED_RATE_CAP = 0.15
# The rate of the thesis's shop stands in until a shop has clicks of its own.
_FIRST_GUESS = 0.027
# Bids too low for any click would never correct that guess, so each day without one raises it.
_GUESS_GROWTH = 1.15
_PRIOR_CONVERSIONS = 3
_PRIOR_CLICKS = 5
_CPC_HALF_LIFE_DAYS = 14
_RECENT_DAYS = 28


def printed_rate(record: Record, players: Players) -> Floats:
    """Equations 2.6 and 2.7."""
    rate = laplace_rate(players.total(record.mip.conversions), players.total(record.mip.clicks))
    return np.minimum(rate, _PRINTED_RATE_CAP)


def shrunk_rate(record: Record, players: Players) -> Floats:
    """Shrunk toward the shop's rate, counting clicks only as far as their conversions have arrived."""
    history, conversions = record.history, record.mip.conversions
    rows = history.rows
    clicks = history.per_product(rows.clicks * rows.trusted * history.maturity[rows.day])
    guess = min(_FIRST_GUESS * _GUESS_GROWTH ** _silent_days(history), 0.5)
    shop_rate = (conversions.sum() + 1) / (clicks.sum() + 1 / guess)
    prior_clicks = _PRIOR_CONVERSIONS / shop_rate
    rate = (players.total(conversions) + _PRIOR_CONVERSIONS) / (players.total(clicks) + prior_clicks)
    return np.minimum(rate, 1)


def _silent_days(history: History) -> int:
    """The recent days on which the shop had bids in force, and yet no click."""
    silent = history.covered & (history.per_day(history.rows.clicks) == 0)
    days = np.flatnonzero(silent[-_RECENT_DAYS:]) + max(history.days - _RECENT_DAYS, 0)
    return int(((history.bids[days] > 0) & history.ordinary[days]).any(axis=1).sum())


def cpc_to_bid(history: History) -> Floats:
    """The share of its bid that each product lately paid for a click; 1 where no bid was ever recorded."""
    rows = history.rows
    usable = (history.row_bids > 0) & (rows.clicks > 0) & (rows.cost > 0)
    weight = usable * (0.5 ** (np.arange(history.days)[::-1] / _CPC_HALF_LIFE_DAYS))[rows.day]
    clicks = history.per_product(weight * rows.clicks)
    shares = history.per_product(weight * ratio(rows.cost, history.row_bids, 0))
    shop_share = ratio(shares.sum(), clicks.sum(), 1)
    return (shares + _PRIOR_CLICKS * shop_share) / (clicks + _PRIOR_CLICKS)


def daily_clicks(history: History) -> Floats:
    """Each product's mean over the last covered weeks."""
    days = np.flatnonzero(history.covered)[-_RECENT_DAYS:]
    rows, recent = history.rows, history.rows_from(days.min(initial=history.days))
    return np.bincount(rows.product[recent], rows.clicks[recent], history.bids.shape[1]) / max(len(days), 1)
