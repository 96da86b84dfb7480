"""`max_changes` and the platform's own quota, which go to the most valuable changes."""

from dataclasses import replace

import numpy as np

from shopbid.contracts.arrays import Floats, Ints
from shopbid.contracts.record import Record
from shopbid.planning.limits.draft import Draft

_PRIORITY_DOUBLES_AFTER_DAYS, _LONGEST_WAIT_DAYS = 10, 30


def fit_quota(draft: Draft) -> Draft:
    priority, max_changes = _priority(draft), draft.policy.limits.max_changes
    # A bid that an earlier cycle of today changed has its place in `max_changes` already.
    placed = ~np.isnan(draft.live) & (draft.live != draft.start)
    free_places = None if max_changes is None else max_changes - int(placed.sum())
    for counted, allowed in ((~placed, free_places), (True, draft.inputs.changes_allowed)):
        changed = np.flatnonzero(counted & (np.nan_to_num(draft.bids) != np.nan_to_num(draft.live)))
        if allowed is not None and len(changed) > allowed:
            urgency = (priority + 1e-12) * (1 + _days_unchanged(draft.record) / _PRIORITY_DOUBLES_AFTER_DAYS)
            left_out = changed[np.argsort(-urgency[changed], kind="stable")[max(allowed, 0) :]]
            bids = draft.bids.copy()
            bids[left_out] = draft.live[left_out]
            draft = draft.moved("max_changes", bids)
    return replace(draft, priority=priority)


def _priority(draft: Draft) -> Floats:
    """What a change is worth; a pin or a cut to a cap is the operator's order, and goes first."""
    if (worth := draft.priority) is None:
        gap = np.nan_to_num(np.abs(draft.target - draft.record.bids), nan=0.0)
        gap = np.where(np.isnan(draft.start), np.nan_to_num(draft.target), gap)
        worth = gap * (draft.forecast.recent.clicks + 0.01)
    ordered = ~draft.untouchable & (draft.pinned | (draft.live > draft.highest))
    return np.maximum(worth, 0) + ordered * (1 + 100 * worth.max(initial=0))


def _days_unchanged(record: Record) -> Ints:
    """How long each bid has stood; one that was never set has waited longest."""
    recent = record.history.bids[::-1][:_LONGEST_WAIT_DAYS]
    same = (recent == record.bids.astype(np.float32)) | np.isnan(record.bids)
    return np.logical_and.accumulate(same, axis=0).sum(axis=0)
