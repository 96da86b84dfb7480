"""Give each tier a campaign, and move the items for which that pays."""

from typing import NamedTuple

import numpy as np

from shopbid.contracts.arrays import Bools, Floats, Ints, ratio, sums_by
from shopbid_strategies.targets.curves import LEVELS, MONTH_DAYS, Curves, Sums, nearest
from shopbid_strategies.targets.cuts import Cuts, best_cuts

# A move is taken to lose this many days of the item's spend, and must earn that back within the horizon.
_MOVE_COST_DAYS, _HORIZON_DAYS = 2.0, 60
_URGENT_FACTOR = 6
# All tiers are drawn anew only for this share of the profit.
_RECAST_GAIN = 0.008
_ROUNDS, _OPEN_SHARE = 2, 0.1
# A tier opens with room to spare, so that it need not close at the first slack week.
ROOM_TO_OPEN, _ROOM_TO_CLOSE = 1.5, 0.8


class Placing(NamedTuple):
    """Campaigns are counted among the tiers."""

    place: Ints
    gain: Floats
    urgent: Bools
    planned: Ints
    """Each item's campaign once every target has arrived."""
    recast: bool


def place_items(
    items: Sums,
    place: Ints,
    movable: Bools,
    curves: Curves,
    log_targets: Floats,
    largest_step: float,
    min_conversions: float,
) -> Placing:
    """`log_targets` is each campaign's, as the log of the ROAS that it delivers."""
    count, spare = len(log_targets), ROOM_TO_OPEN * min_conversions
    held = items.by(place, count)
    is_open = MONTH_DAYS * held.conversions > _OPEN_SHARE * min_conversions
    tiers = _Tiers(items, place, movable, curves, np.where(is_open, _ROOM_TO_CLOSE * min_conversions, spare))
    # The log of each campaign's ROAS at the anchor, less that of its target, is its level now.
    present = (
        np.log(ratio(held.value, held.cost, ratio(items.value.sum(), items.cost.sum(), 1))) - log_targets
    )

    best = tiers.settled(place)
    cuts = best_cuts(items, curves, count, spare)
    if len(cuts.level) < is_open.sum():
        cuts = best_cuts(items, curves, int(is_open.sum()), min_conversions)
    afresh = tiers.settled(_campaigns(items, place, cuts, log_targets)[cuts.tier])
    least_gain = (
        _RECAST_GAIN * abs(best.profit)
        if np.isin(place, best.place).all()
        else -_RECAST_GAIN * abs(best.profit)
    )
    if recast := bool(afresh.profit - best.profit > least_gain):
        best = afresh

    step = np.clip(LEVELS[best.level] - present, -largest_step, largest_step)
    soon = nearest(present + step)
    gain = tiers.earned(best.level[best.place]) - tiers.earned(best.level[place])
    # An item waits while its new campaign's target is still far from right.
    ready = tiers.earned(soon[best.place]) >= tiers.earned(soon[place]) - tiers.move_cost
    closing = ~np.isin(place, best.place)
    urgent = (gain > _URGENT_FACTOR * tiers.move_cost) | closing | ~is_open[best.place]
    return Placing(
        np.where(ready | closing, best.place, place), np.maximum(gain, 0), urgent, best.place, recast
    )


class _Settled(NamedTuple):
    place: Ints
    level: Ints
    profit: float
    """After the cost of the moves."""


class _Tiers:
    def __init__(self, items: Sums, place: Ints, movable: Bools, curves: Curves, least: Floats) -> None:
        """`least` is the conversions that each campaign must have in a month, if any."""
        self._items, self._place, self._movable, self._curves, self._least = (
            items,
            place,
            movable,
            curves,
            least,
        )
        level = curves.best_level(items.by(place, len(least)))
        # A wrong bid costs more where spend answers more sharply to it.
        self.move_cost = (
            _MOVE_COST_DAYS / _HORIZON_DAYS * items.cost * np.gradient(curves.cost, LEVELS)[level][place] / 2
        )

    def earned(self, level: Ints) -> Floats:
        return self._curves.earned(self._items, level)

    def settled(self, place: Ints) -> _Settled:
        """Alternates between each tier's best level and each item's best tier."""
        place, closed = np.where(self._movable, place, self._place), np.zeros(len(self._least), dtype=bool)
        level, conversions = self._tiers(place)
        for _ in range(_ROUNDS + len(closed)):
            thinnest = np.argmin(np.where(closed, np.inf, conversions - self._least))
            closing = conversions[thinnest] <= self._least[thinnest] and closed.sum() < len(closed) - 1
            closed[thinnest] |= closing
            better = self._best_places(level, closed)
            levels, left = self._tiers(better)
            if not closing and ((left < self._least) & ~closed).any():
                # No tier is drained for the sake of the others.
                better = np.where(((left < self._least) & ~closed)[place], place, better)
                levels, left = self._tiers(better)
            done = not closing and (levels == level).all()
            place, level, conversions = better, levels, left
            if done:
                break
        return _Settled(
            place, level, self.earned(level[place]).sum() - self.move_cost @ (place != self._place)
        )

    def _tiers(self, place: Ints) -> tuple[Ints, Floats]:
        sums = self._items.by(place, len(self._least))
        level = self._curves.best_level(sums)
        return level, self._curves.monthly_conversions(sums, level)

    def _best_places(self, level: Ints, closed: Bools) -> Ints:
        best = self._place.copy()
        most = np.where(closed[best], -np.inf, self.earned(level[best]) + self.move_cost)
        for index in np.flatnonzero(~closed):
            earned = self.earned(level[index])
            best[(earned > most) & self._movable] = index
            most = np.maximum(most, earned)
        return best


def _campaigns(items: Sums, place: Ints, cuts: Cuts, log_targets: Floats) -> Ints:
    """For each tier: the one that takes few moves and, among empty ones, has the nearest target."""
    count, tiers = len(log_targets), items.by(cuts.tier, len(cuts.level))
    from scipy.optimize import linear_sum_assignment

    distance = (LEVELS[cuts.level] - np.log(ratio(tiers.value, tiers.cost, 1)))[:, None] + log_targets
    staying = sums_by(cuts.tier * count + place, items.cost, distance.size).reshape(distance.shape)
    order = 1e-9 * np.arange(count) * tiers.cost[:, None]
    return linear_sum_assignment(0.2 * tiers.cost[:, None] * distance**2 - staying + order)[1]
