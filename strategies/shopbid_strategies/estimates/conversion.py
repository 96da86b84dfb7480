"""Each product's conversion rate today, at its regular price."""

from collections.abc import Sequence
from dataclasses import dataclass
from itertools import pairwise
from statistics import NormalDist

import numpy as np

from shopbid.contracts.arrays import Floats, Ints, ratio
from shopbid.contracts.record import Record
from shopbid_strategies.estimates.drift import after_jumps, passing_variance, period_edges, shop_levels
from shopbid_strategies.estimates.features import centred_log
from shopbid_strategies.estimates.shrinkage import Belief, Guess, peer_rates
from shopbid_strategies.estimates.variants import with_variants

# Dearer products tend to convert less often, those that the merchant bid more for more often, and busy ones less.
_SLOPE_GUESSES, _SLOPE_SDS = (-0.5, 0.3, -0.05), (0.2, 0.3, 0.07)
_VARIANCE_GUESS = 0.33
_OPENING_CONVERSIONS = 4
# Evidence from a price this far from today's regular one, in logarithms, counts half.
_PRICE_TOLERANCE = 0.2
_NOISE_ROWS = 100_000
_NOISE_GUESS_CONVERSIONS = 100


@dataclass(frozen=True)
class ConversionRates:
    belief: Belief
    peer_rate: Floats
    """What similar products lead one to expect."""
    own_evidence: Floats
    """The share of the estimate that rests on the product's own clicks."""
    steady: Belief
    """The belief, had no product's rate ever jumped."""
    day_levels: Floats
    """The whole shop's rate on each day, as a multiple of today's."""
    shop_conversions: float
    """How many conversions the estimate of the whole shop's rate rests on."""
    passing_variance: float = 0
    """How far rates stray for a week. No number of clicks removes that doubt."""

    def quantile(self, level: float) -> Floats:
        """By Wilson and Hilferty's approximation to the Gamma distribution."""
        mean, variance = self.belief.mean, self.belief.variance + self.passing_variance
        score = NormalDist().inv_cdf(level)
        return mean * np.maximum(1 - variance / 9 + score * np.sqrt(variance) / 3, 0) ** 3


def conversion_rates(
    record: Record, log_price: Floats, groups: Sequence[Ints], opening_rate: float
) -> ConversionRates:
    edges = period_edges(record.history.days)
    counts, exposure, missing = _evidence(record, edges)
    guess = Guess(opening_rate, _OPENING_CONVERSIONS, _SLOPE_GUESSES, _SLOPE_SDS, _VARIANCE_GUESS)
    covariates = np.array([log_price, _merchants_opinion(record, log_price), _traffic(record)])

    # Rough rates are enough to keep a change in the mix of clicks from passing for one in the shop's level.
    totals, tilt = (counts.sum(axis=0), exposure.sum(axis=0)), np.exp(np.array(_SLOPE_GUESSES) @ covariates)
    rough = Belief(tilt * (totals[0].sum() + 1) / (totals[1] @ tilt + 1), np.array(_VARIANCE_GUESS))
    levels = shop_levels(counts.sum(axis=1), exposure @ rough.updated(*totals).mean, missing, edges)
    exposure *= levels[:, None]

    totals = totals[0], exposure.sum(axis=0)
    peers = with_variants(peer_rates(*totals, covariates, groups, guess), *totals, record.products)
    steady = peers.updated(*totals)
    belief = Belief(steady.mean.copy(), steady.variance.copy())
    day_levels = np.repeat(levels, np.diff(edges))[: record.history.days][::-1]
    # With less evidence than this, no jump could show.
    busy = np.flatnonzero((totals[0] + totals[1] * peers.mean) > 1)
    prior, counts, exposure = (
        Belief(peers.mean[busy], peers.variance[busy]),
        counts[:, busy],
        exposure[:, busy],
    )
    belief.mean[busy], belief.variance[busy] = after_jumps(prior, counts, exposure, edges)
    passing = passing_variance(prior, counts, exposure, edges)
    due = totals[1] * peers.mean * peers.variance
    return ConversionRates(
        belief, peers.mean, due / (1 + due), steady, day_levels, float(totals[0].sum()), passing
    )


def _merchants_opinion(record: Record, log_price: Floats) -> Floats:
    """The log of the bids at the start of the record, beyond what prices explain. Whoever set them knew something."""
    opinion, log_price = centred_log(record.first_bids), log_price * (record.first_bids > 0)
    return opinion - log_price * ratio(opinion @ log_price, log_price @ log_price, 0)


def _traffic(record: Record) -> Floats:
    """The log of each product's clicks, had its bid stayed as it was. Else luck would count twice, by raising it."""
    history = record.history
    first_bids = np.where(record.first_bids > 0, record.first_bids, history.first_recorded[1]).astype(
        np.float32
    )
    rise = np.clip(history.row_bids / first_bids[history.rows.product], 0.2, 5)
    rise[np.isnan(rise)] = 1
    clicks = history.per_product(history.rows.clicks / rise)
    # Among busy products, a new one is not taken to lie far beyond the quietest.
    return centred_log(np.maximum(clicks, clicks[clicks > 0].min(initial=clicks.max(initial=0)) - 1) + 3)


def _evidence(record: Record, edges_days: Ints) -> tuple[Floats, Floats, Floats]:
    """Conversions and matured clicks as periods by products, and the share of each period still to arrive."""
    history, rows, count = record.history, record.history.rows, len(record.products)
    counts, exposure = np.zeros((2, len(edges_days) - 1, count))
    missing = np.zeros(len(counts))
    starts = np.searchsorted(rows.day, history.days - edges_days)
    noise, regular_price = _noise(record), record.products.regular_price.astype(np.float32)
    for period, (stop, start) in enumerate(pairwise(starts)):
        span = slice(start, stop)
        product = rows.product[span]
        weight = rows.trusted[span] / noise
        relative = rows.price[span] / regular_price[product]
        moved = np.flatnonzero(np.abs(relative - 1) > 1e-4)
        weight[moved] /= 1 + (np.log(np.maximum(relative[moved], 1e-3)) / _PRICE_TOLERANCE) ** 2
        clicks = weight * rows.clicks[span]
        matured = clicks * history.maturity[rows.day[span]]
        counts[period] = np.bincount(product, weight * rows.conversions[span], count)
        exposure[period] = np.bincount(product, matured * rows.uplift[span], count)
        missing[period] = 1 - ratio(matured.sum(), clicks.sum(), 1)
    # A conversion whose click is not in the record says nothing about a rate.
    counts *= exposure.any(axis=0)
    return counts, exposure, missing


def _noise(record: Record) -> float:
    """The variance of conversions over a Poisson count's: less when they are frequent or fractional."""
    history, rows, span = record.history, record.history.rows, slice(-_NOISE_ROWS, None)
    product = rows.product[span]
    exposure = history.exposure(span)
    conversions = rows.conversions[span] * (exposure > 0)
    share = ratio(exposure, np.bincount(product, exposure)[product], 0)
    expected = share * np.bincount(product, conversions)[product]
    # Busy rows are weighted down, or a drifting bestseller would pass for noise in all products.
    weight = 1 / (1 + expected) ** 2
    found, poisson = weight @ (conversions - expected) ** 2, weight @ (expected * (1 - share))
    return float(np.clip((found + _NOISE_GUESS_CONVERSIONS) / (poisson + _NOISE_GUESS_CONVERSIONS), 0.3, 3))
