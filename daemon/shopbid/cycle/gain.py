"""Remember the merchant's own settings, and estimate the gain over them."""

import pandas as pd
import structlog

from shopbid.config.models import Policy
from shopbid.cycle.account_plan import AccountPlan
from shopbid.cycle.endings import explained
from shopbid.cycle.reconcile import Reconciled
from shopbid.levers import BID, TARGET, TIER, Lever
from shopbid.planning.gain.bids import bid_gain
from shopbid.planning.gain.estimate import Replaced, SideGain, daily_gain
from shopbid.planning.gain.targets import steering_gain
from shopbid.runs import Gain
from shopbid.store.replaced import note_replaced
from shopbid.store.store import Store

log = structlog.get_logger()


def measure_gain(store: Store, policy: Policy, plan: AccountPlan) -> Gain | None:
    """Before the push, while the ledger still shows what that will replace."""
    reconciled = plan.look.reconciled
    try:
        bids = bid_gain(plan.bids, _replaced(store, reconciled, BID).of(reconciled.numbers))
        return daily_gain(bids, _steered(store, policy, plan))
    except Exception as error:
        # No decision rests on the estimate, so it must not stop one.
        log.warning("no_gain_estimate", error=str(explained(error)))
        return None


def _steered(store: Store, policy: Policy, plan: AccountPlan) -> SideGain | None:
    if not (plan.steering and (side := plan.look.steered) and TARGET in side.reconciled.levers):
        return None
    reconciled = side.reconciled
    keys = reconciled.roster.keys_of(reconciled.levers[TARGET].registry.keys["campaign"])
    # A campaign may have been listed by its name at first, and by its id since.
    number = pd.Series(range(len(keys)), keys)[~keys.duplicated(keep="last")]
    campaigns = number.reindex(side.inputs.campaigns["key"], fill_value=-1).to_numpy()
    targets = _replaced(store, reconciled, TARGET).of(campaigns)
    labels = _replaced(store, reconciled, TIER).of(reconciled.numbers)
    return steering_gain(plan.steering, side.inputs, policy.tiers, targets, labels)


def _replaced(store: Store, reconciled: Reconciled, lever: Lever) -> Replaced:
    state = reconciled.levers[lever]
    return note_replaced(store.ledger(lever), state.page, (state.live.micros > 0) & ~state.live.own)
