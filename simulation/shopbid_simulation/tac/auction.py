"""The squashed second-price auction, for many result pages at once."""

from typing import NamedTuple

import numpy as np

from shopbid.contracts.arrays import Bools, Floats, Ints
from shopbid_simulation.tac.rules import SLOTS

NOBODY = -1


class Pages(NamedTuple):
    """Each field is pages by slots."""

    advertiser: Ints
    """`NOBODY` in an empty slot."""
    price: Floats
    promoted: Bools


def run_auctions(
    bids: Floats, weights: Floats, reserve: Floats, promoted_reserve: Floats, promoted_slots: int
) -> Pages:
    """Bids and weights are pages by advertisers; the reserves are scores, one per page."""
    scores = bids * weights
    page = np.arange(len(bids))[:, None]
    order = np.argsort(-scores, axis=1, kind="stable")[:, : SLOTS + 1]
    ranked, winners = scores[page, order], order[:, :SLOTS]
    own, below = ranked[:, :SLOTS], np.column_stack([ranked, np.zeros(len(bids))])[:, 1 : SLOTS + 1]
    shown = own >= reserve[:, None]
    promoted = shown & (np.arange(own.shape[1]) < promoted_slots) & (own >= promoted_reserve[:, None])
    floor = np.where(promoted, promoted_reserve[:, None], reserve[:, None])
    price = np.maximum(below, floor) / weights[page, winners]
    return Pages(np.where(shown, winners, NOBODY), np.where(shown, price, 0), promoted)
