"""Play an account that has a manual campaign, automated ones or both, under goals that they share."""

from collections.abc import Callable, Sequence
from dataclasses import dataclass
from typing import NamedTuple

import numpy as np

from shopbid.config.models import Policy
from shopbid.contracts.arrays import Floats, Ints
from shopbid.contracts.steering import Steerer
from shopbid.contracts.strategy import Strategy
from shopbid.planning.goals.meeting import Met, meet_goals
from shopbid.planning.goals.sides import Side
from shopbid.planning.holds.vetting import vet
from shopbid.planning.inputs import PlanInputs
from shopbid.planning.limits.goals import BidSide
from shopbid.planning.plan import Plan
from shopbid.planning.planner import draft_plan, finish_plan
from shopbid.planning.steering.plan import SteeringPlan
from shopbid.plugins import build_strategy
from shopbid_adapters.mock.auto_bidder import Delivery
from shopbid_adapters.mock.shop import Shop
from shopbid_simulation.engine import PlayedDay, simulate
from shopbid_simulation.steering.planned import Planned
from shopbid_simulation.steering.trial import Trial


class Days(NamedTuple):
    """Per day. All but `billed` are expected rather than drawn."""

    billed: Floats
    cost: Floats
    value: Floats
    profit: Floats


@dataclass(frozen=True, eq=False)
class Morning:
    index: int
    sides: Sequence[Side]
    met: Met
    delivery: Delivery | None = None
    labelled: Ints | None = None
    """Each automated item's campaign, once today's moves have arrived."""


@dataclass(frozen=True, eq=False)
class MockAccount:
    shop: Shop | None
    trial: Trial | None
    days: int

    def billed_before(self, days: int) -> float:
        """On that many days before the opening."""
        total = 0.0
        if shop := self.shop:
            dates = map(shop.date_of, range(-days, 0))
            total += sum(float(shop.play(day, shop.old_bids_on(day)).cost.sum()) for day in dates)
        if self.trial:
            total += sum(
                float(each.totals(1)[0].sum()) for each in self.trial.past[len(self.trial.past) - days :]
            )
        return total

    def play(
        self,
        policy: Policy,
        *,
        strategy: Strategy | None = None,
        steerer: Steerer | None = None,
        on_morning: Callable[[Morning], None] = lambda morning: None,
    ) -> Days:
        totals = np.zeros((self.days, len(Days._fields)))
        beside, steered = list[Side](), list[SteeringPlan]()
        if self.trial:
            planned = Planned(self.trial, policy, steerer, lambda day, plan: steered.append(plan))
            deliveries = self.trial.day_by_day(lambda day, yesterday: planned(day, yesterday, beside))

        def morning(index: int) -> Met:
            if not self.trial:
                on_morning(Morning(index, beside, met := meet_goals(beside, policy.limits)))
                return met
            decision, delivery = next(deliveries)
            totals[index] += np.sum([delivery.totals(1)[0], *delivery.expected[:3]], axis=1)
            plan = steered.pop()
            on_morning(Morning(index, [*beside, plan.side], plan.met, delivery, decision.labelled))
            return plan.met

        def planner(inputs: PlanInputs, policy: Policy, strategy: Strategy) -> Plan:
            assert self.shop
            draft = draft_plan(inputs, vet(inputs, policy), policy, strategy)
            beside[:] = [BidSide(draft)]
            return finish_plan(draft, morning((inputs.today - self.shop.opening).days))

        def count(day: PlayedDay) -> None:
            _, cost, conversions = day.truth.at(day.bids)
            value, profit = conversions @ day.truth.order_value, day.truth.profit(day.bids).sum()
            totals[day.index] += day.traffic.cost.sum(), cost.sum(), value, profit

        if self.shop:
            bidder = strategy or build_strategy(policy.strategy)
            simulate(self.shop, bidder, self.days, policy, on_day=count, planner=planner)
        else:
            for index in range(self.days):
                morning(index)
        return Days(*totals.T)
