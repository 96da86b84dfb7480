"""The limits that bend a plan. Bids here are in micros, as floats, with NaN for none."""

import numpy as np

from shopbid.contracts.arrays import Bools, Floats, Ints, ratio
from shopbid.contracts.draws import stable_uniform
from shopbid.contracts.money import MICROS
from shopbid.contracts.record import History, Record
from shopbid.planning.forecast import ShopForecast

_SPEND_DAYS, _GROWTH_DAYS = 14, 4
_FEWEST_CLICKS = 30
_LONGEST_WAIT_DAYS = 30
_BISECTIONS = 10
_ROUNDING_SALT = 11


def round_down(micros: Floats, unit: int) -> Floats:
    # The allowance keeps 0.30 * 1.3 from becoming 0.38.
    return np.floor(micros / unit + 1e-9) * unit


def round_up(micros: Floats, unit: int) -> Floats:
    return -round_down(-micros, unit)


def stepped(bids: Floats, start: Floats, max_step: float, unit: int, cut_freely: Bools) -> Floats:
    highest = round_down(np.maximum(start * (1 + max_step), start + unit), unit)
    lowest = round_up(np.minimum(start * (1 - max_step), start - unit), unit)
    return np.fmin(np.fmax(bids, np.where(cut_freely, 0, lowest)), highest)


def most_valuable(changed: Bools, priority: Floats, allowed: int) -> Bools:
    candidates = np.flatnonzero(changed)
    chosen = np.zeros_like(changed)
    chosen[candidates[np.argsort(-priority[candidates], kind="stable")[: max(allowed, 0)]]] = True
    return chosen


def days_unchanged(history: History, bids: Floats) -> Ints:
    """How long each bid has stood; one that was never set has waited longest."""
    recent = history.bids[::-1][:_LONGEST_WAIT_DAYS]
    same = (recent == bids.astype(np.float32)) | np.isnan(bids)
    return np.logical_and.accumulate(same, axis=0).sum(axis=0)


def spend_ceiling(record: Record, forecast: ShopForecast, max_rise: float) -> float | None:
    history = record.history
    clicks, spend = (
        history.per_day(values)[history.covered] for values in (history.rows.clicks, history.rows.cost)
    )
    if clicks[-_SPEND_DAYS:].sum() < _FEWEST_CLICKS or not spend[-_SPEND_DAYS:].any():
        return None
    # A shop that is just starting has no usual level yet, and its first cents must not hold it back for months.
    starting = len(np.trim_zeros(spend, "f")) < _SPEND_DAYS
    usual = float(spend.max() if starting else spend[-_SPEND_DAYS:].mean())
    usual = max(usual, _proven_spend(history))
    # A promotion lifts bids by its uplift, and so cost by about its square.
    promoted = 1.0
    if (record.uplift > 1).any():
        promoted = float(ratio(forecast.recent.cost @ record.uplift**2, forecast.recent.cost.sum(), 1))
    return float((1 + max_rise) * usual * promoted)


def _proven_spend(history: History) -> float:
    """The highest mean over the last so many days, of those whose sales surely paid for it.

    While spend grows, it may go on growing at that pace, as far as its sales would pay for that too.
    """
    rows, recent = history.rows, history.rows_from(history.days - _SPEND_DAYS)
    day = rows.day[recent]
    earned = rows.gross_profit[recent] * rows.trusted[recent] / history.maturity[day]
    daily = [
        np.bincount(day, each, history.days)[history.covered][: -_SPEND_DAYS - 1 : -1]
        for each in (rows.cost[recent], earned, ratio(earned**2, rows.conversions[recent], 0))
    ]
    spend, earned, luck = np.cumsum(daily, axis=1)
    surely_earned, days = earned - np.sqrt(luck), np.arange(1, len(spend) + 1)
    growth = max(float(ratio(daily[0][0], daily[0][1:_GROWTH_DAYS].mean(), 1)), 1) if len(spend) > 1 else 1
    return float((np.minimum(growth * spend, surely_earned) / days)[surely_earned > spend].max(initial=0))


class Raises:
    """The raises in a plan, which can be scaled back group by group until forecast spend fits."""

    def __init__(
        self, forecast: ShopForecast, start: Floats, unit: int, fixed: Bools, lowest: Floats
    ) -> None:
        self._forecast, self._start, self._unit, self._fixed, self._lowest = (
            forecast,
            start,
            unit,
            fixed,
            lowest,
        )

    def unraised(self, bids: Floats) -> Floats:
        """Without a known bid, a raise is whatever exceeds the price paid lately."""
        before = self._start
        if np.isnan(before).any() and self._forecast.recent.cost.any():
            paid = np.maximum(round_up(self._forecast.recent_bids * MICROS, self._unit), self._lowest)
            before = np.where(np.isnan(before), paid, before)
        return np.where((bids > before) & ~self._fixed, before, bids)

    def spend(self, bids: Floats, group: Ints) -> Floats:
        # The small share of the bid makes a raise count even where no click is forecast.
        cost = self._forecast.at(bids / MICROS).cost + 1e-6 * np.nan_to_num(bids) / MICROS
        return np.bincount(group, cost).astype(float)

    def scaled_back(self, bids: Floats, group: Ints, ceilings: Floats) -> Floats:
        fits = self.spend(bids, group) <= ceilings
        if fits.all():
            return bids
        base, record = self.unraised(bids), self._forecast.record
        # Rounding each raise down would freeze the cheapest bids, whose whole raise is one unit.
        dither = stable_uniform(
            record.products.identity, _ROUNDING_SALT, record.seed, record.today.toordinal()
        )

        def at(share: Floats) -> Floats:
            dropped = round_down((bids - base) * (1 - share[group]) + dither * self._unit, self._unit)
            return np.where((share[group] == 0) | (bids - dropped < base), base, bids - dropped)

        low, high = fits.astype(float), np.ones(len(ceilings))
        for _ in range(_BISECTIONS):
            middle = (low + high) / 2
            fits = self.spend(at(middle), group) <= ceilings
            low, high = np.where(fits, middle, low), np.where(fits, high, middle)
        return at(low)
