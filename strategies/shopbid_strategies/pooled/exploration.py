"""Departures from the best-looking bid that are expected to pay for themselves in what they teach."""

import numpy as np

from shopbid.contracts.arrays import Bools, Floats, Ints, ratio
from shopbid.contracts.draws import stable_uniform
from shopbid.contracts.record import Record
from shopbid_strategies.estimates.conversion import ConversionRates
from shopbid_strategies.pooled.auction import Auction

_PROBE_DAYS = 7
_LARGEST_PROBE = 0.12
_LARGEST_BONUS = 0.5
# A product is starved after no click in the time that the usual one takes to get this many, within these days.
_STARVED_CLICKS = 4
_DRY_DAYS = (3, 28)
_CALENDAR_DAYS = 56
_PHASE_SALT, _SIGN_SALT = 31, 32


def learning_bonus(
    rates: ConversionRates, clicks: Floats | float, elasticity: Floats | float, horizon_days: float
) -> Floats:
    """What a click teaches about its product's conversion rate, as a share of what it earns."""
    rate, variance = rates.belief
    # Doubt about the whole shop's rate is settled by all products together.
    variance = np.maximum(variance - (1 - rates.own_evidence) / (1 + rates.shop_conversions), 0)
    to_come = horizon_days * clicks * rate * variance
    return np.minimum(elasticity / 2 * variance * to_come / (1 + to_come), _LARGEST_BONUS)


def probes(record: Record, auction: Auction, clicks: Floats, horizon_days: float) -> Floats:
    """A random step up or down in the log of the bid, held for a week, which shows the elasticity."""
    curves = auction.click_curves
    elasticity, cpc_elasticity = curves.elasticity, auction.cpc_curves.elasticity
    sensitivity = cpc_elasticity / (elasticity + cpc_elasticity) / elasticity
    to_come = horizon_days * clicks / curves.noise
    own = _probe_variance(to_come, sensitivity, curves.variance)
    shop = _probe_variance(float(to_come.sum()), 0.5, curves.shop_variance)
    size = np.minimum(np.sqrt(np.maximum(own, shop)), _LARGEST_PROBE)
    # Under a click a week, a probe is not worth its API operations.
    size *= clicks * _PROBE_DAYS >= 1
    # Weeks come in pairs of one up and one down, so that every product sees both.
    pair, week = np.divmod(_own_calendar(record) // _PROBE_DAYS, 2)
    up = (stable_uniform(record.products.identity, _SIGN_SALT, record.seed, pair) < 0.5) == (week == 0)
    return np.where(up, size, -size)


def _probe_variance(clicks: Floats | float, sensitivity: Floats | float, variance: Floats | float) -> Floats:
    """Where a wider probe would cost as much as the better bids that it leads to would gain."""
    return np.maximum(ratio(sensitivity * np.sqrt(clicks) - 1 / variance, clicks, 0), 0)


def due_for_revival(record: Record, clicks_a_day: Floats) -> Bools:
    """Products take turns at a week of higher bids, if they had no click where the usual product has a few."""
    history, count = record.history, len(record.products)
    usual_clicks = np.median(clicks_a_day) if count else 0
    dry_days = int(np.clip(_STARVED_CLICKS / max(usual_clicks, 1e-9), *_DRY_DAYS))
    cycle_days = _CALENDAR_DAYS if dry_days > 2 * _PROBE_DAYS else 2 * _PROBE_DAYS
    day_of_turn = _own_calendar(record) % cycle_days
    span = history.rows_from(history.days - dry_days - _PROBE_DAYS)
    product = history.rows.product[span]
    before_turn = history.days - history.rows.day[span] - day_of_turn[product]
    # Judged as of the start of its turn, so that the first click does not end it.
    counted = (before_turn > 0) & (before_turn <= dry_days)
    clicks = np.bincount(product, history.rows.clicks[span] * counted, count)
    tried = history.ordinary[-dry_days - _PROBE_DAYS :].sum(axis=0, dtype=np.int16) - day_of_turn >= dry_days
    return (clicks == 0) & tried & (day_of_turn < _PROBE_DAYS)


def _own_calendar(record: Record) -> Ints:
    """Today's number, shifted per product so that changes are spread over the days."""
    phase = stable_uniform(record.products.identity, _PHASE_SALT, record.seed) * _CALENDAR_DAYS
    return record.today.toordinal() + phase.astype(np.int64)
