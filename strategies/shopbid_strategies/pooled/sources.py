"""Everything that tells of the elasticity of clicks: what the bids bought, and what the platform says."""

from collections.abc import Callable, Iterator
from dataclasses import dataclass
from functools import partial

import numpy as np

from shopbid.contracts.arrays import Bools, Floats, Ints, ratio, sums_by
from shopbid.contracts.signals import CENSORED_SHARE
from shopbid_strategies.pooled.panel import Panel, log_distance
from shopbid_strategies.pooled.prices import Prices
from shopbid_strategies.pooled.slopes import COUNT_WANDER, RATIO_WANDER, Series, Slopes, bend, measure

# The part of the elasticity that shows in impressions. The rest is the click-through rate's, as the ad moves up.
IMPRESSIONS_PART, IMPRESSIONS_PART_SD = 0.75, 0.2
# On an S-shaped curve the elasticity is about this many times the share of the clicks that is still to be won.
_ELASTICITY_PER_LOST_SHARE = 2
# A share's error lasts, so more days do not lessen it.
_SHARE_DAYS, _SHARE_ERROR = 14, 0.15
# With fewer clicks a day, a click share shows little but their luck.
_CLICKS_FOR_A_SHARE = 3
# What the shop's conversion rate counts for in a product's own.
_USUAL_SALES = 4
# A product that misses this many clicks in a row was not on offer.
_UNLISTED_CLICKS = 12
# In logarithms: how far from the reference bid a simulated point still counts, and its noise.
_SIMULATION_REACH, _SIMULATION_NOISE = 0.5, 0.1

Reader = Callable[[Floats, float], Slopes]
"""From a guess at what a source measures, and the saturation."""


@dataclass(frozen=True)
class Source:
    """It measures the panel's elasticities times `whole + part * impressions' part`, and times its bias."""

    read: Reader
    whole: float = 1.0
    part: float = 0.0
    bias_sd: float = 0.0
    """For the whole shop, in logarithms. It is 0 for what was counted rather than estimated."""
    spread: float = 0.01
    """Its lasting error per product, relative to the elasticity, until the shop shows otherwise."""


def sources(panel: Panel, prices: Prices) -> Iterator[Source]:
    if not len(panel.products):
        return
    days = _Days(panel, prices)
    if days.counted.any():
        yield Source(days.slopes(panel.clicks, days.counted))
    if len(panel.history.visibility.products):
        yield from _impressions(panel, days)
        yield from _shares(panel, days)
    if (panel.column[panel.history.simulations.product] >= 0).any():
        yield Source(partial(_simulated, panel, days.reference), bias_sd=0.45, spread=0.3)


class _Days:
    """Which of the panel's days tell of the curves, and where the bids then stood."""

    def __init__(self, panel: Panel, prices: Prices) -> None:
        self.reference, old_bid = prices.reference_bid[panel.products], prices.unrecorded_bid[panel.products]
        recorded = panel.bids > 0
        # Later days without a recorded bid were not at the old one.
        counted = panel.ordinary & (recorded | (old_bid > 0) & ~np.logical_or.accumulate(recorded))
        self.counted: Bools = counted & (recorded | ~_unlisted(panel.clicks, counted & ~recorded))
        self.distance = log_distance(
            panel.bids, self.reference, np.where(old_bid > 0, old_bid, self.reference)
        )
        self._success = _success(panel)

    def slopes(
        self, totals: Floats, used: Bools, least_noise: float = 1, wander: float = COUNT_WANDER
    ) -> Reader:
        days, columns = np.flatnonzero(used.any(axis=1)), np.flatnonzero(used.any(axis=0))

        def cut(table: np.ndarray) -> np.ndarray:
            return table[days[0] : days[-1] + 1].take(columns, axis=1)

        kept = cut(used)
        totals, exposure = np.where(kept, cut(totals), np.float32(0)), kept.astype(np.float32)
        series = Series(totals, exposure, cut(self.distance), cut(self._success), least_noise, wander)
        return partial(_measured, series, columns)


def _impressions(panel: Panel, days: _Days) -> Iterator[Source]:
    impressions = panel.aligned(panel.history.visibility.impressions)
    # A report of clicked rows alone would tell only of a product's lucky days.
    gaps = days.counted & np.isnan(impressions) & (impressions > 0).any(axis=1, keepdims=True)
    if (shown := days.counted & (impressions >= panel.clicks) & ~gaps.any(axis=0)).any():
        yield Source(days.slopes(impressions, shown), whole=0, part=1, spread=0.1)


def _shares(panel: Panel, days: _Days) -> Iterator[Source]:
    """Only one of the two: both come from one estimate of the market, and would vouch for each other."""
    visibility = panel.history.visibility
    busy = panel.clicks[-_SHARE_DAYS:].mean(axis=0) >= _CLICKS_FOR_A_SHARE
    for signal, usable, part in (
        (visibility.impression_share, days.counted, 1),
        (visibility.click_share, days.counted & busy, 0),
    ):
        share = panel.aligned(signal)
        if (used := usable & (share > 0))[-_SHARE_DAYS:].any():
            # A share that is mostly censored seems not to move.
            exact = used & (np.where(used, share, 0).sum(axis=0) > 2 * CENSORED_SHARE * used.sum(axis=0))
            if exact.any():
                moves = days.slopes(share, exact, 1e-4, RATIO_WANDER)
                yield Source(moves, 1 - part, part, bias_sd=0.3, spread=0.2)
            lately = share[-_SHARE_DAYS:], days.distance[-_SHARE_DAYS:], used[-_SHARE_DAYS:]
            yield Source(partial(_room_left, *lately), 1 - part, part, bias_sd=0.6, spread=0.3)
            return


def _unlisted(clicks: Floats, counted: Bools) -> Bools:
    """Spells without a click that are too long for chance. Old reports do not say what was out of stock."""
    days = counted.cumsum(axis=0, dtype=np.int16)
    before = np.maximum.accumulate(days * (clicks > 0), axis=0)
    after = np.minimum.accumulate(np.where(clicks > 0, days - counted, days[-1])[::-1], axis=0)[::-1]
    return (after - before) * (clicks * counted).sum(axis=0) > _UNLISTED_CLICKS * days[-1].astype(int)


def _success(panel: Panel) -> Floats:
    """The log of each product's conversion rate before each day, over the shop's."""
    sales = np.maximum(panel.table(panel.history.rows.conversions), 0)
    due = panel.clicks * (sales.sum() / panel.clicks.sum())
    got, due = (each.cumsum(axis=0) - each + _USUAL_SALES for each in (sales, due))
    return np.log(got / due)


def _measured(series: Series, columns: Ints, guess: Floats, saturation: float) -> Slopes:
    found, widened = measure(series, guess[columns], saturation), np.zeros((4, len(guess)))
    widened[:, columns] = found.elasticity, found.information, *found.leaks
    return found._replace(elasticity=widened[0], information=widened[1], leaks=widened[2:])


def _room_left(share: Floats, distance: Floats, used: Bools, guess: Floats, saturation: float) -> Slopes:
    """The more is still to be won, the more a higher bid wins."""
    days = used.sum(axis=0)
    lost, distance = (ratio(np.where(used, each, 0).sum(axis=0), days, 0) for each in (1 - share, distance))
    information = (days > 0) / (_SHARE_ERROR * _ELASTICITY_PER_LOST_SHARE) ** 2
    elasticity = _ELASTICITY_PER_LOST_SHARE * lost * np.exp(saturation * distance)
    return Slopes(elasticity, information, np.array([-guess * distance, 0 * guess]))


def _simulated(panel: Panel, reference: Floats, guess: Floats, saturation: float) -> Slopes:
    """The slope through each simulation's points near the reference bid."""
    points = panel.history.simulations
    used = np.flatnonzero((panel.column[points.product] >= 0) & (points.clicks > 0))
    column, day = panel.column[points.product[used]], points.day[used]
    simulation = np.cumsum((np.diff(column, prepend=-1) != 0) | (np.diff(day, prepend=-1) != 0))
    distance = np.log(points.bid[used] / reference[column])
    # Whole clicks are a coarse measure where they are few.
    weight = np.exp(-((distance / _SIMULATION_REACH) ** 2) / 2) / (
        _SIMULATION_NOISE**2 + points.clicks[used] ** -2 / 12
    )
    bent = bend(distance, saturation)
    bent -= ratio(sums_by(simulation, weight * bent), sums_by(simulation, weight), 0)[simulation]
    information, score = (
        sums_by(column, weight * bent * each, len(reference)) for each in (bent, np.log(points.clicks[used]))
    )
    return Slopes(ratio(score, information, 0), information, np.zeros((2, len(guess))))
