"""What the goals and the what-if curve add to a plan."""

import time
from dataclasses import replace

import numpy as np

from benchmarks._tools import best_seconds, markdown_table
from shopbid.config.models import Capacity, Limits, Policy
from shopbid.contracts.draws import stable_uniform
from shopbid.outlook import GoalState
from shopbid.planning.goals.meeting import Met, meet_goals
from shopbid.planning.goals.what_if import what_if
from shopbid.planning.holds.vetting import vet
from shopbid.planning.limits.goals import BidSide
from shopbid.planning.planner import draft_plan, finish_plan
from shopbid.plugins import build_strategy
from shopbid_simulation.engine import simulate
from shopbid_simulation.markets.named import named_market

SIZES = (100_000, 1_000_000)
HISTORY_DAYS, CAMPAIGNS = 14, 200


def first_draft(products):
    shop, drafts = named_market("standard", products=products, history_days=HISTORY_DAYS).shop(0), []
    names = np.array([f"Campaign {number}" for number in range(CAMPAIGNS)])
    # Campaigns differ in size by a factor of about a hundred.
    campaign = (CAMPAIGNS * stable_uniform(np.arange(products), 1) ** 2).astype(int)
    shop = replace(shop, catalog=shop.catalog.assign(campaign=names[campaign]))

    def planner(inputs, policy, strategy):
        drafts.append(draft_plan(inputs, vet(inputs, policy), policy, strategy))
        return finish_plan(drafts[0], Met())

    simulate(shop, build_strategy(Policy().strategy), 1, planner=planner)
    return drafts[0], names, campaign


def timings(products):
    draft, names, campaign = first_draft(products)
    free = (side := BidSide(draft)).use(side.wanted)
    cost, conversions, roas = free.cost.sum(), free.conversions.sum(), free.value.sum() / free.cost.sum()
    budgets = np.bincount(campaign, free.cost) * np.linspace(0.3, 0.8, CAMPAIGNS)
    cases = {
        "One budget": Limits(daily_budget=cost / 2),
        f"{CAMPAIGNS} campaign budgets": Limits(campaign_budgets=dict(zip(names, budgets, strict=True))),
        "A monthly budget": Limits(monthly_budget=15 * cost),
        "A capacity": Limits(capacity=Capacity(conversions=conversions / 2)),
        "A ROAS floor": Limits(min_roas=1.25 * roas),
        "A floor and a monthly budget": Limits(min_roas=1.25 * roas, monthly_budget=25 * cost),
    }

    def search(limits):
        side = BidSide(replace(draft, policy=Policy(limits=limits)))
        assert GoalState.BINDS in {goal.state for goal in meet_goals([side], limits).goals}

    work = {name: lambda limits=limits: search(limits) for name, limits in cases.items()}
    work["The what-if curve"] = lambda: what_if([BidSide(draft)])
    return {name: best_seconds(each, 2, time.process_time) for name, each in work.items()}


def section() -> str:
    small, large = map(timings, SIZES)
    rows = [
        [name, f"{seconds:.1f} s", f"{seconds / large['One budget']:.1f}", f"{seconds / small[name]:.1f}"]
        for name, seconds in large.items()
    ]
    return f"""## Speed of the goals

CPU time of the search in a mock shop of {SIZES[1]:,} products under `pooled`, on the first day of a goal that binds.

{markdown_table(["Goal", "Time", "Ratio to one budget", f"Ratio to {SIZES[0]:,} products"], rows)}"""
