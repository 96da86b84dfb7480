"""Why a target or an item stays as it is, whatever the steerer would like."""

from collections.abc import Iterable
from datetime import date, timedelta

import numpy as np

from shopbid.contracts.adapter import CampaignStatus
from shopbid.contracts.arrays import Bools, Texts
from shopbid.contracts.reasons import Reason
from shopbid.planning.holds.tracking import TrackingBreak
from shopbid.planning.holds.vetting import Vetted
from shopbid.planning.steering.inputs import SteeringInputs
from shopbid.runs import HoldKind

# The platform believed the tag, and its bids take a while to come back.
_RECOVERY = timedelta(days=14)


def disturbed(inputs: SteeringInputs, breaks: Iterable[TrackingBreak]) -> Bools:
    """The campaigns in which one of these breaks goes on, or has only just ended."""
    names = inputs.campaigns["campaign"].astype("str").str.lower()
    places = {
        found.campaign
        for found in breaks
        if found.ongoing or inputs.items.today - found.last_day <= _RECOVERY
    }
    return names.isin(places).to_numpy() | ("" in places)


def why_targets_stay(inputs: SteeringInputs, vetted: Vetted) -> Texts:
    """Per campaign; "" where its target may move."""
    reason, blocked = np.full(len(inputs.campaigns), "", dtype=object), inputs.setting("blocked", "")
    if vetted.prices.hold and vetted.prices.waiting.mean() > 0.5:
        reason[:] = str(vetted.prices.hold.kind)
    reason[inputs.setting("in_doubt", False).astype(bool)] = str(HoldKind.PROFIT_JUMP)
    mended = any(
        first == date.min and inputs.items.today - last <= _RECOVERY for first, last in vetted.faulty_spans
    )
    reason[disturbed(inputs, vetted.breaks) | mended] = str(HoldKind.TRACKING_BREAK)
    for hold in filter(None, (vetted.worthless, *(hold for hold in vetted.holds if hold.whole_plan))):
        reason[:] = str(hold.kind)
    reason[inputs.setting("status", "") == CampaignStatus.PAUSED] = str(CampaignStatus.PAUSED)
    reason[np.isnan(inputs.start_target)] = str(Reason.NO_TARGET)
    reason[blocked != ""] = [str(each) for each in blocked[blocked != ""]]
    return reason


def why_items_stay(inputs: SteeringInputs, vetted: Vetted, in_tiers: Bools, tiers_stay: Texts) -> Texts:
    """Per item; "" where it may move. No item moves unless every tier's target may."""
    products, blocked = vetted.record.products, inputs.items.blocked
    reason = np.full(len(products), "", dtype=object)
    stops = [why for why in tiers_stay if why]
    stops += [hold.kind for hold in vetted.holds if hold.kind == HoldKind.MOVES_NOT_IN_FORCE]
    for rows, why in (
        (np.isnan(products.sale_profit), Reason.NO_MARGIN),
        (vetted.prices.waiting, Reason.PRICE_IN_DOUBT),
        (np.isnan(inputs.items.products.price), Reason.NO_PRICE),
        (products.holdout, Reason.HOLDOUT),
        (products.excluded, Reason.EXCLUDED),
    ):
        reason[rows] = str(why)
    if stops:
        reason[:] = "target-edited" if stops[0] == Reason.EDITED else str(stops[0])
    if blocked is not None:
        reason[blocked != ""] = blocked[blocked != ""]
    reason[~in_tiers] = "no-tier"
    return reason
