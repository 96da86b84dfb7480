"""Bid for a boosted product as if its sale earned that much more."""

from dataclasses import replace

import numpy as np

from shopbid.contracts.money import MICROS
from shopbid.planning.boosts import boost_factors
from shopbid.planning.limits.draft import Draft, on_unit


def apply_boosts(draft: Draft) -> Draft:
    if (boost := boost_factors(draft.record.products, draft.policy, draft.inputs.today)) is None:
        return draft
    forecast = draft.forecast
    raised = on_unit(draft.bids / MICROS * forecast.bid_factor(forecast.sale_profit * boost), draft.unit)
    boosted = draft.moved("boost", np.where(draft.scalable & (boost != 1), raised, draft.bids))
    plain, with_boost = (
        forecast.profit(forecast.at(draft.in_range(each.bids))).sum() for each in (draft, boosted)
    )
    # The strategy's priorities are for its own targets, and would starve the boosted bids.
    return replace(boosted, boost=boost, boost_cost=max(float(plain - with_boost), 0), priority=None)
