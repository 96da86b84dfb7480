"""Gather what a plan is made from: the store, as it is or will be once the reconciled values are committed."""

import numpy as np

from shopbid.config.models import Config
from shopbid.contracts.reasons import Reason
from shopbid.cycle.history import stored_history
from shopbid.cycle.reconcile import Reconciled
from shopbid.levers import BID, Changes
from shopbid.planning.inputs import Memory, PlanInputs
from shopbid.planning.plan import Plan
from shopbid.store.store import Store


def plan_inputs(store: Store, config: Config, reconciled: Reconciled) -> PlanInputs:
    today, numbers, bids = reconciled.today, reconciled.numbers, reconciled.bids
    state, account = store.database.state(), reconciled.platform.account
    past, blocked = stored_history(store, config, reconciled), bids.live.blocked[numbers]
    edited = np.flatnonzero(bids.edited(config.limits.edit_days)[numbers])
    blocked[edited[blocked[edited] == ""]] = Reason.EDITED
    return PlanInputs(
        today=today,
        products=reconciled.products,
        history=past.history,
        live_micros=bids.page.micros[numbers],
        billable_unit_micros=reconciled.platform.unit_micros,
        start_micros=bids.page.start_micros[numbers],
        blocked=blocked,
        budget_limited=past.budget_limited,
        changes_allowed=account.changes_allowed,
        unmatched_cost=past.unmatched_cost,
        refused_pull=reconciled.pull.hold,
        earlier_bids=past.earlier_bids,
        offline=account.offline,
        memory=Memory(
            unmatched_share=state.accepted_unmatched_share,
            profit=bids.page.accepted_profit[numbers],
            accepted=frozenset((kind, day) for kind, day in state.accepted if day <= today),
            breaks=state.breaks,
        ),
        approved=reconciled.approved,
    )


def planned_changes(plan: Plan, reconciled: Reconciled) -> list[Changes]:
    rows = plan.changed
    keys, numbers = plan.record.products.table[list(BID.keys)].iloc[rows], reconciled.numbers[rows]
    return [Changes(BID, keys, numbers, plan.live_micros[rows], plan.bid_micros[rows], plan.priority[rows])]
