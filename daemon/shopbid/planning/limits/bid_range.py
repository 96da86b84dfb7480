"""`min_bid` and `max_bid`. The later limits only slow the way to the target that these leave."""

from dataclasses import replace

import numpy as np

from shopbid.contracts.money import MICROS
from shopbid.planning.limits.draft import Draft


def keep_in_range(draft: Draft) -> Draft:
    draft = draft.moved("min_bid", np.maximum(draft.bids, draft.lowest))
    draft = draft.moved("max_bid", np.minimum(draft.bids, draft.highest))
    return replace(draft, target=draft.bids / MICROS)
