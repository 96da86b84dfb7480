"""Bounds on the general level of a campaign's bids, within which bids may still move against each other."""

from dataclasses import dataclass

import numpy as np

from shopbid.contracts.arrays import Bools, Floats, Ints, ratio
from shopbid.contracts.record import History, Products
from shopbid.planning.holds.tracking import TrackingBreak

_WATCHED_PRODUCTS = 2000
_FEWEST_DAYS, _MOST_DAYS = 5, 60
_SPEND_ELASTICITY = 1.5
_LOG_ODDS_NEEDED = 4.5
# Capped spend varies by no more than this times what chance alone gives, plus a little.
_CAPPED_NOISE, _PACING_VARIANCE = 1.6, 0.03**2


@dataclass(frozen=True, eq=False)
class LevelBound:
    limit: str
    members: Bools
    watched: Ints
    weights: Floats
    """Of the watched products' pulls, which add up to 1 at the bound."""
    furthest_scale: float = 0
    """Below 1 for a ceiling, and above 1 for a floor."""
    safe_bids: Floats | None = None
    """The further other bids' level is from the bound, the more of their proportions they take from these."""
    note: str = ""

    def applied_to(self, bids: Floats) -> Floats:
        pressure = _pull(bids[self.watched]) @ self.weights
        least, most = sorted([1, self.furthest_scale])
        wanted = float(ratio(1, pressure, 1)) ** (1 / _SPEND_ELASTICITY)
        scale = np.clip(wanted, least, most)
        if self.safe_bids is None:
            return scale * bids
        safe, trust = self.safe_bids * scale / wanted, min(scale, 1 / scale)
        return np.where(safe > 0, safe ** (1 - trust) * (scale * bids) ** trust, scale * bids)


def _pull(bids: Floats) -> Floats:
    """What a product's spend is in proportion to."""
    return np.nan_to_num(bids) ** _SPEND_ELASTICITY


class Spending:
    """The busiest products' last weeks. `opening_bids` are the merchant's own, and stand in for unrecorded ones."""

    def __init__(self, history: History, products: Products, opening_bids: Floats) -> None:
        self._history, (self._codes, self._names) = history, products.levels("campaign")
        self._days, self._watched = (
            np.flatnonzero(history.covered)[-_MOST_DAYS:],
            history.busiest(_WATCHED_PRODUCTS),
        )
        self._opening = opening_bids
        self._cost = history.table(history.rows.cost, self._watched)[self._days]
        bids = history.bids[np.ix_(self._days, self._watched)]
        self._pull = _pull(np.where(bids > 0, bids, opening_bids[self._watched]))
        self._weights = ratio(self._cost.sum(axis=0), self._pull.sum(axis=0), 0)

    def in_doubt(self, found: TrackingBreak) -> LevelBound:
        """Whichever side of the break is sound, the merchant's own level earns what leaving the bids alone would.

        Doubt must raise no bid, so a floor lies at the level in force when the break began.
        """
        members = (self._codes == self._names.get_loc(found.campaign)) if found.campaign else self._codes >= 0
        bids = self._opening
        if found.factor > 1:
            in_force = self._history.bids[self._history.day_index(found.first_day)]
            bids = np.where(in_force > 0, in_force, bids)
        own = (members & (bids > 0))[self._watched]
        weights = ratio(self._weights[own], _pull(bids[self._watched[own]]) @ self._weights[own], 0)
        return LevelBound("tracking_break", members, self._watched[own], weights, found.factor, bids)

    def budgets(self) -> list[LevelBound]:
        """For campaigns whose spend ignores their bids: the lowest bids that still used up the budget."""
        history, rows = self._history, self._history.rows
        if len(self._days) < _FEWEST_DAYS:
            return []
        recent, shape = history.rows_from(self._days[0]), (len(self._names), history.days)
        cell = self._codes[rows.product[recent]] * history.days + rows.day[recent]
        spends = np.bincount(cell, rows.cost[recent], shape[0] * shape[1]).reshape(shape)[:, self._days]
        ceilings = []
        for code in np.unique(self._codes[self._watched]):
            own, spend, name = self._codes[self._watched] == code, spends[code], self._names[code]
            cost, pressure = self._cost[:, own], self._pull[:, own] @ self._weights[own]
            # The variance of the log of spend, were the products' ups and downs all their own.
            squares = (np.diff(cost, axis=0, prepend=cost[1:2]) ** 2).sum(axis=1) / 2
            chance = ratio(squares, cost.sum(axis=1) * spend, 1)
            if length := _capped_days(spend, pressure, chance):
                note = (
                    f"spend{f' in campaign {name!r}' if name else ''} stays near {spend[-length:].mean():,.2f} a day "
                    "whatever the bids, so bids do not rise on the whole; if its budget runs out, "
                    "raise that, or set limits.daily_budget a little below it"
                )
                weights = ratio(self._weights[own], pressure[-length:].min(), 0)
                ceilings.append(
                    LevelBound("campaign_budget", self._codes == code, self._watched[own], weights, note=note)
                )
        return ceilings


def _capped_days(spend: Floats, pressure: Floats, chance: Floats) -> int:
    """How many of the last days a fixed spend fits far better than one that follows the bids; 0 if none."""
    length = np.arange(1, len(spend) + 1)
    spend, pressure = np.log(np.maximum([spend, pressure], 1e-9))

    def mean(values: Floats) -> Floats:
        return np.cumsum(values[::-1]) / length

    fixed, following = (mean(each**2) - mean(each) ** 2 for each in (spend, spend - pressure))
    log_odds = (
        (length - 1) / 2 * np.log(ratio(*np.maximum([np.maximum(following, mean(chance) / 3), fixed], 1e-5)))
    )
    steady = (fixed < _CAPPED_NOISE * mean(chance) + _PACING_VARIANCE) & (mean(chance) < 0.1)
    log_odds *= steady & (length >= _FEWEST_DAYS)
    return int(np.argmax(log_odds)) + 1 if log_odds.max() > _LOG_ODDS_NEEDED else 0
