"""Bids that rest on a suspect price or margin wait for `shopbid approve`."""

import numpy as np

from shopbid.planning.limits.draft import Draft


def wait_for_approval(draft: Draft) -> Draft:
    if not (prices := draft.vetted.prices).hold:
        return draft
    # A first bid rests on the suspect profit alone, so it waits too.
    waited = np.minimum(np.where(prices.fallen, draft.highest, draft.bids), draft.unchanged)
    return draft.moved("approval", np.where(prices.waiting & ~draft.pinned, waited, draft.bids))
