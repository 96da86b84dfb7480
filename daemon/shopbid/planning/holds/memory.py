"""Make today's sound or approved inputs the baseline that tomorrow's are compared with."""

from datetime import date

import numpy as np

from shopbid.planning.holds.reports import unmatched_share
from shopbid.planning.holds.vetting import LASTING_KINDS, Vetted
from shopbid.planning.inputs import Memory, PlanInputs
from shopbid.runs import HoldKind


def next_memory(inputs: PlanInputs, vetted: Vetted) -> Memory:
    memory, profit, share = inputs.memory, inputs.products.regular_sale_profit, unmatched_share(inputs)
    sound = ~vetted.prices.waiting & ((profit > 0) | (HoldKind.PROFIT_JUMP in vetted.lifted))
    return Memory(
        unmatched_share=share
        if HoldKind.CATALOG_MISMATCH in vetted.lifted
        else min(share, memory.unmatched_share),
        profit=np.where(sound, profit, np.nan if memory.profit is None else memory.profit),
        accepted=memory.accepted | {(kind, inputs.today) for kind in vetted.lifted & LASTING_KINDS},
        breaks=_breaks(inputs, vetted),
        campaign_factors={**memory.campaign_factors, **vetted.campaign_factors},
    )


def _breaks(inputs: PlanInputs, vetted: Vetted) -> frozenset[tuple[date, date]]:
    """A plan may miss a break for want of a feed, so one is forgotten only if approved or out of the history."""
    found = {(each.first_day, each.last_day) for each in vetted.breaks}
    earlier = {
        (first, last)
        for first, last in inputs.memory.breaks
        if last >= inputs.history.first_day
        and not any(first <= end and start <= last for start, end in found)
    }
    if HoldKind.TRACKING_BREAK in vetted.lifted:
        newest = max((last for _, last in earlier), default=None)
        earlier = {span for span in earlier if span[1] != newest}
    return frozenset(found | earlier)
