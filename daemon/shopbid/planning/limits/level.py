"""The general level of a campaign's bids, while its tracking or its budget is in doubt."""

import numpy as np

from shopbid.contracts.money import MICROS
from shopbid.planning.limits.draft import Draft, on_unit


def keep_level(draft: Draft) -> Draft:
    for bound in draft.vetted.level_bounds:
        scaled = on_unit(bound.applied_to(draft.bids / MICROS), draft.unit)
        draft = draft.moved(bound.limit, np.where(bound.members & draft.scalable, scaled, draft.bids))
    return draft
