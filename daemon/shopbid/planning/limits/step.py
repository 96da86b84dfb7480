"""`max_step`."""

import numpy as np

from shopbid.contracts.money import MICROS
from shopbid.levers import stepped
from shopbid.planning.limits.draft import Draft
from shopbid.planning.special_days import just_promoted


def limit_step(draft: Draft) -> Draft:
    if (max_step := draft.policy.limits.max_step) is None:
        return draft
    cut_freely = just_promoted(draft.record.products, draft.policy, draft.inputs.today)
    origins = {"max_step": draft.start}
    if not np.isnan(confirmed := draft.vetted.confirmed_bids).all():
        origins = {"bids_in_force": np.rint(confirmed * MICROS), **origins}
    for limit, origin in origins.items():
        walked = np.minimum(stepped(draft.bids, origin, max_step, draft.unit, cut_freely), draft.highest)
        draft = draft.moved(limit, np.where(draft.pinned | np.isnan(draft.bids), draft.bids, walked))
    return draft


def limit_step_from_first_bids(draft: Draft) -> Draft:
    """A first bid from an earlier cycle of today may be corrected downward freely, but upward by a step."""
    first = np.isnan(draft.start) & ~np.isnan(draft.live) & ~draft.pinned
    if (max_step := draft.policy.limits.max_step) is None or not first.any():
        return draft
    walked = stepped(draft.bids, draft.live, max_step, draft.unit, cut_freely=True)
    return draft.moved("max_step", np.where(first, walked, draft.bids))
