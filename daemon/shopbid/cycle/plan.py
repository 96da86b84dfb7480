"""Gather what a plan is made from: the store, as it is or will be once the reconciled values are committed."""

from dataclasses import replace

import numpy as np

from shopbid.config.models import Config
from shopbid.contracts.arrays import Floats
from shopbid.contracts.record import History
from shopbid.cycle.history import stored_history
from shopbid.cycle.reconcile import Reconciled
from shopbid.levers import BID, Changes
from shopbid.planning.inputs import Memory, PlanInputs
from shopbid.planning.plan import Plan
from shopbid.store.sides import SideStore
from shopbid.store.store import Store


def side_inputs(
    side: SideStore, reconciled: Reconciled, history: History, unmatched_cost: Floats
) -> PlanInputs:
    """What the holds of either side need. It has no bids."""
    today, state, page = reconciled.today, side.state(), reconciled.levers[side.product_ledger.lever].page
    return PlanInputs(
        today=today,
        products=reconciled.products,
        history=history,
        live_micros=np.zeros(len(reconciled.products), dtype=np.int64),
        billable_unit_micros=reconciled.platform.unit_micros,
        unmatched_cost=unmatched_cost,
        refused_pull=reconciled.pull.hold,
        memory=Memory(
            unmatched_share=state.accepted_unmatched_share,
            profit=page.accepted_profit[reconciled.numbers],
            accepted=frozenset((kind, day) for kind, day in state.accepted if day <= today),
            breaks=state.breaks,
            campaign_factors=state.accepted_campaign_factors,
        ),
        approved=reconciled.approved,
    )


def plan_inputs(store: Store, config: Config, reconciled: Reconciled) -> PlanInputs:
    numbers, bids, account = reconciled.numbers, reconciled.bids, reconciled.platform.account
    past = stored_history(store, config, reconciled)
    return replace(
        side_inputs(store, reconciled, past.history, past.unmatched_cost),
        live_micros=bids.page.micros[numbers],
        start_micros=bids.page.start_micros[numbers],
        blocked=bids.blocked(config.limits.edit_days, numbers),
        budget_limited=past.budget_limited,
        ran_out=past.ran_out,
        changes_allowed=account.changes_allowed,
        earlier_bids=past.earlier_bids,
        offline=account.offline,
    )


def planned_changes(plan: Plan, reconciled: Reconciled) -> list[Changes]:
    rows = plan.changed
    keys, numbers = plan.record.products.table[list(BID.keys)].iloc[rows], reconciled.numbers[rows]
    return [Changes(BID, keys, numbers, plan.live_micros[rows], plan.bid_micros[rows], plan.priority[rows])]
