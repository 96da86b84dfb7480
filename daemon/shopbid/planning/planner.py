"""The one function that makes a plan, for the daemon, `plan`, `simulate` and `recommend` alike."""

from collections.abc import Callable

import numpy as np

from shopbid.config.models import Policy
from shopbid.contracts.strategy import Strategy
from shopbid.planning.goals.meeting import Met, meet_goals
from shopbid.planning.holds.vetting import Vetted, vet
from shopbid.planning.inputs import PlanInputs
from shopbid.planning.limits.approval import wait_for_approval
from shopbid.planning.limits.bid_range import keep_in_range
from shopbid.planning.limits.boost import apply_boosts
from shopbid.planning.limits.campaign_budget import spare_limited_campaigns
from shopbid.planning.limits.draft import Draft, first_draft
from shopbid.planning.limits.goals import BidSide, keep_goals
from shopbid.planning.limits.level import keep_level
from shopbid.planning.limits.quota import fit_quota
from shopbid.planning.limits.spend_rise import limit_spend_rise
from shopbid.planning.limits.step import limit_step, limit_step_from_first_bids
from shopbid.planning.plan import Plan
from shopbid.planning.proposals import checked_proposal

# Those that follow the goals.
LIMITS: tuple[Callable[[Draft], Draft], ...] = (
    keep_in_range,
    limit_step,
    wait_for_approval,
    # Before the spend limits, which must not count on cuts that the quota leaves out.
    fit_quota,
    spare_limited_campaigns,
    limit_spend_rise,
    limit_step_from_first_bids,
)


def make_plan(inputs: PlanInputs, policy: Policy, strategy: Strategy) -> Plan:
    """For an account that has nothing but these products."""
    draft = draft_plan(inputs, vet(inputs, policy), policy, strategy)
    return finish_plan(draft, meet_goals([BidSide(draft)], policy.limits))


def draft_plan(inputs: PlanInputs, vetted: Vetted, policy: Policy, strategy: Strategy) -> Draft:
    """Up to the goals, which the bids may share with the targets."""
    return keep_level(
        apply_boosts(first_draft(inputs, policy, vetted, checked_proposal(strategy, vetted.record)))
    )


def finish_plan(draft: Draft, met: Met) -> Plan:
    inputs, vetted, proposal = draft.inputs, draft.vetted, draft.proposal
    draft = keep_goals(draft, met)
    for limit in LIMITS:
        draft = limit(draft)
    return Plan(
        vetted=vetted,
        forecast=draft.forecast,
        price=inputs.products.price,
        live_micros=inputs.live_micros,
        strategy_bid=np.where(np.asarray(proposal.keep), np.nan, proposal.target),
        target=draft.target,
        bid_micros=np.nan_to_num(draft.bids).astype(np.int64),
        reason=draft.reason,
        figures=proposal.figures,
        priority=np.asarray(draft.priority),
        moves=draft.moves,
        managed=~draft.untouchable,
        from_estimate=draft.steered & np.isnan(draft.start) & ~np.isnan(vetted.confirmed_bids),
        multipliers=met.multipliers,
        goals=met.goals,
        boost_cost=draft.boost_cost,
        ran_out=inputs.ran_out,
    )
