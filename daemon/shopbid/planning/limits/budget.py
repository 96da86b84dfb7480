"""`daily_budget` and `capacity`."""

from dataclasses import replace

import numpy as np

from shopbid.contracts.arrays import Floats
from shopbid.contracts.money import MICROS
from shopbid.planning.limits.draft import Draft, on_unit
from shopbid.planning.limits.multiplier_search import constrain


def meet_budget_and_capacity(draft: Draft) -> Draft:
    limits = draft.policy.limits
    if limits.daily_budget is None and limits.capacity is None:
        return draft
    free = draft.scalable

    def settle(targets: Floats) -> Floats:
        micros = np.where(free, on_unit(targets, draft.unit), draft.bids)
        return np.where(draft.untouchable, micros, np.clip(micros, draft.lowest, draft.highest)) / MICROS

    targets, multipliers = constrain(draft.bids / MICROS, settle, draft.forecast, limits)
    if not multipliers:
        return draft
    bent = draft.moved("_and_".join(multipliers), np.rint(settle(targets) * MICROS))
    # The strategy's priorities are for its own targets, and would starve the cuts that a constraint asks for.
    return replace(bent, multipliers=multipliers, priority=None)
