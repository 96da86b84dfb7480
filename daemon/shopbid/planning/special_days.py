"""Mark the days that must teach nothing: those that the operator ignores, and promotions."""

from dataclasses import replace
from datetime import date

import numpy as np

from shopbid.config.models import Policy
from shopbid.contracts.arrays import Bools, Floats
from shopbid.contracts.record import History, Products
from shopbid.planning.products import matching

# A cycle may be missed on the morning after a promotion.
_AFTER_PROMOTION_DAYS = 3


def without_special_days(history: History, products: Products, policy: Policy) -> History:
    spans = [
        (max(history.day_index(period.start), 0), history.day_index(period.end) + 1, period.match)
        for period in (*policy.ignore, *policy.promotions)
        if history.day_index(period.end) >= 0 and history.day_index(period.start) < history.days
    ]
    if not spans:
        return history
    ordinary, trusted = history.ordinary.copy(), history.rows.trusted.copy()
    for first, stop, match in spans:
        unmatched = ~matching(products, match)
        ordinary[first:stop] &= unmatched
        rows = slice(history.rows_from(first).start, history.rows_from(stop).start)
        trusted[rows] &= unmatched[history.rows.product[rows]]
    return replace(history, ordinary=ordinary, rows=replace(history.rows, trusted=trusted))


def promotion_uplift(products: Products, policy: Policy, today: date) -> Floats:
    uplift = np.ones(len(products))
    for promotion in policy.promotions:
        if promotion.start <= today <= promotion.end:
            uplift[matching(products, promotion.match)] = 1 + promotion.uplift
    return uplift


def just_promoted(products: Products, policy: Policy, today: date) -> Bools:
    ended = np.zeros(len(products), dtype=bool)
    for promotion in policy.promotions:
        if 0 < (today - promotion.end).days <= _AFTER_PROMOTION_DAYS:
            ended |= matching(products, promotion.match)
    return ended
