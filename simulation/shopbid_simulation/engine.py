"""Play one strategy in one shop, planning each day with the daemon's own function and limits."""

from collections.abc import Callable, Sequence
from dataclasses import dataclass, replace

import numpy as np

from shopbid.config.models import Limits, Policy
from shopbid.contracts.arrays import Floats
from shopbid.contracts.draws import stable_uniform
from shopbid.contracts.money import from_micros, to_micros
from shopbid.contracts.strategy import Strategy
from shopbid.planning.earnings import todays_shares
from shopbid.planning.holds.reports import NO_REPORTS
from shopbid.planning.inputs import PlanInputs
from shopbid.planning.plan import Plan
from shopbid.planning.planner import make_plan
from shopbid.planning.products import build_products
from shopbid_adapters.mock.shop import Shop, Traffic
from shopbid_adapters.mock.truth import Truth
from shopbid_simulation.books import Books

NO_LIMITS = Limits(
    max_step=None,
    max_spend_rise=None,
    max_report_age_days=None,
    tracking_shift_days=None,
    max_target_step=None,
    target_days=1,
    min_target_factor=None,
)


@dataclass(frozen=True)
class TrackingFault:
    """For clicks on these days, counted from the opening, each order is reported `factor` times on average.

    0 is an outage, 2 a tag that fires twice, and 0.6 loses 40% of the orders at random.
    """

    first_day: int
    days: int
    factor: float

    def distort(self, day_index: int, traffic: Traffic) -> Traffic:
        if not 0 <= day_index - self.first_day < self.days:
            return traffic
        orders = np.arange(len(traffic.order_row))
        reported = np.repeat(orders, (self.factor + stable_uniform(orders, 0, day_index)).astype(int))
        return replace(
            traffic,
            order_row=traffic.order_row[reported],
            order_value=traffic.order_value[reported],
            order_lag_days=traffic.order_lag_days[reported],
        )


@dataclass(frozen=True, eq=False)
class PlayedDay:
    index: int
    plan: Plan
    bids: Floats
    """In force on this day: the plan's, unless it was held."""
    truth: Truth
    traffic: Traffic
    """What really happened, whatever the tracking reports."""


@dataclass(frozen=True, eq=False)
class Result:
    """Per day, and expected rather than drawn: luck counts only through what the strategy learned from it."""

    profit: Floats
    best_profit: Floats
    """NaN in a replay, where nobody knows the true rates."""
    clicks: Floats
    cost: Floats
    conversions: Floats
    held: Floats
    """1 on days whose plan was held."""

    @property
    def regret(self) -> Floats:
        return self.best_profit - self.profit


def simulate(
    shop: Shop,
    strategy: Strategy,
    days: int,
    policy: Policy | None = None,
    *,
    faults: Sequence[TrackingFault] = (),
    on_day: Callable[[PlayedDay], None] | None = None,
    planner: Callable[[PlanInputs, Policy, Strategy], Plan] | None = None,
) -> Result:
    """The policy's own `strategy` is not looked at."""
    policy = policy or Policy()
    books, catalog = Books(shop, days, stated_lag=policy.account.conversion_lag), None
    live_micros = to_micros(shop.old_bids)
    totals = []
    for index in range(days):
        today = shop.date_of(index)
        if catalog is not (catalog := shop.catalog_on(today)):
            products = build_products(catalog, policy)
            shares = todays_shares(products)
        history = books.earned_history(products, policy)
        inputs = PlanInputs(
            today,
            replace(products, eligible=shop.in_stock(today)),
            history,
            live_micros,
            shop.billable_unit_micros,
            budget_limited=books.limited_lately(),
            ran_out=books.ran_out(policy.history_days),
            earlier_bids=books.earlier_bids(policy.history_days),
            # A shop that has never advertised has no reports to wait for.
            approved=frozenset(() if history.days else [NO_REPORTS]),
        )
        plan = (planner or make_plan)(inputs, policy, strategy)
        if not plan.held:
            live_micros = plan.bid_micros
        bids = from_micros(live_micros)
        truth = shop.market(today, bids)
        reported = traffic = shop.play(today, bids, truth)
        for fault in faults:
            reported = fault.distort(index, reported)
        books.record(reported, bids, shares)

        clicks, cost, conversions = truth.at(bids)
        profit = conversions @ truth.sale_profit - cost.sum()
        totals.append(
            (profit, shop.best_profit(today), clicks.sum(), cost.sum(), conversions.sum(), plan.held)
        )
        if on_day:
            on_day(PlayedDay(index, plan, bids, truth, traffic))
    return Result(*np.array(totals).T)
