"""Scale the raises in a draft back, group by group, until forecast spend fits."""

import numpy as np

from shopbid.contracts.arrays import Floats, Ints
from shopbid.contracts.draws import stable_uniform
from shopbid.contracts.money import MICROS
from shopbid.levers import round_down, round_up
from shopbid.planning.limits.draft import Draft

_BISECTIONS = 10
_ROUNDING_SALT = 11


def unraised(draft: Draft) -> Floats:
    """Without a known bid, a raise is whatever exceeds the price paid lately."""
    before = draft.start
    if np.isnan(before).any() and draft.forecast.recent.cost.any():
        paid = np.maximum(round_up(draft.forecast.recent_bids * MICROS, draft.unit), draft.lowest)
        before = np.where(np.isnan(before), paid, before)
    return np.where((draft.bids > before) & ~(draft.untouchable | draft.pinned), before, draft.bids)


def spend(draft: Draft, bids: Floats, group: Ints) -> Floats:
    # The small share of the bid makes a raise count even where no click is forecast.
    cost = draft.forecast.at(bids / MICROS).cost + 1e-6 * np.nan_to_num(bids) / MICROS
    return np.bincount(group, cost).astype(float)


def scaled_back(draft: Draft, group: Ints, ceilings: Floats) -> Floats:
    bids, record, unit = draft.bids, draft.record, draft.unit
    fits = spend(draft, bids, group) <= ceilings
    if fits.all():
        return bids
    base = unraised(draft)
    # Rounding each raise down would freeze the cheapest bids, whose whole raise is one unit.
    dither = stable_uniform(record.products.identity, _ROUNDING_SALT, record.seed, record.today.toordinal())

    def at(share: Floats) -> Floats:
        dropped = round_down((bids - base) * (1 - share[group]) + dither * unit, unit)
        return np.where((share[group] == 0) | (bids - dropped < base), base, bids - dropped)

    low, high = fits.astype(float), np.ones(len(ceilings))
    for _ in range(_BISECTIONS):
        middle = (low + high) / 2
        fits = spend(draft, at(middle), group) <= ceilings
        low, high = np.where(fits, middle, low), np.where(fits, high, middle)
    return at(low)
