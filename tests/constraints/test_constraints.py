from datetime import timedelta

import numpy as np
import pandas as pd
import pytest
from scipy.optimize import minimize

from shopbid import recommend
from shopbid.errors import StrategyError
from tests.constraints.curves import MARGIN, RATES, TODAY, Curves, market, unconstrained


def optimum(truth, budget, capacity):
    """By a general-purpose solver that knows nothing of multipliers."""
    scale = truth.profit(truth.best_bids(truth.sale_profit))
    limits = [
        {"type": "ineq", "fun": lambda bids: 1 - truth.at(bids).cost.sum() / budget},
        {"type": "ineq", "fun": lambda bids: 1 - truth.at(bids).conversions.sum() / capacity},
    ]
    found = minimize(
        lambda bids: -truth.profit(bids) / scale,
        np.ones(6),
        bounds=[(0.01, 20)] * 6,
        constraints=limits,
        tol=1e-10,
    )
    return -found.fun * scale


@pytest.mark.parametrize(
    ("budget_share", "capacity_share", "binding"),
    [(0.5, 2, ["daily_budget"]), (2, 0.5, ["capacity"]), (0.4, 0.5, ["daily_budget", "capacity"])],
)
def test_targets_and_multipliers_match_a_general_solver(plan, budget_share, capacity_share, binding):
    truth = market()
    allowed = np.array(unconstrained(truth)) * [budget_share, capacity_share]
    made = plan(truth, {"daily_budget": allowed[0], "capacity": {"conversions": 5 * allowed[1], "days": 5}})
    assert list(made.multipliers) == binding
    assert (np.sum(truth.at(made.target)[1:], axis=1) <= allowed * 1.0001).all()
    assert truth.profit(made.target) == pytest.approx(optimum(truth, *allowed), rel=0.004)
    for name, step in zip(("daily_budget", "capacity"), np.diag(allowed / 200), strict=True):
        worth = (optimum(truth, *(allowed + step)) - optimum(truth, *(allowed - step))) / (2 * step.sum())
        assert made.multipliers.get(name, 0) == pytest.approx(worth, rel=0.12, abs=1e-3)


@pytest.mark.parametrize("forecasts", [True, False])
def test_limits_that_do_not_bind_change_nothing(plan, forecasts):
    truth = market(forecasts=forecasts)
    cost, conversions = unconstrained(truth)
    made = plan(truth, {"daily_budget": cost * 1.02, "capacity": {"conversions": conversions * 1.02}})
    assert made.multipliers == {}
    assert made.frame.equals(plan(truth, {}).frame)


@pytest.mark.parametrize("forecasts", [True, False])
@pytest.mark.parametrize("limit", [{"daily_budget": 0.01}, {"capacity": {"conversions": 0.001}}])
def test_a_limit_out_of_reach_walks_to_the_lowest_bids(plan, limit, forecasts):
    made = plan(market(forecasts=forecasts), {"min_bid": 0.05, **limit})
    assert (made.target == 0.05).all()
    assert made.bid_micros / made.live_micros == pytest.approx(0.7, abs=0.01)
    assert 0 < made.multipliers[next(iter(limit))] < np.inf


def test_a_pinned_bid_stays_and_its_spend_counts(plan):
    truth = market()
    budget = unconstrained(truth)[0] * 0.6
    made = plan(
        truth, {"daily_budget": budget}, overrides=[{"match": {"item_id": "item-5"}, "pinned_bid": 3}]
    )
    assert made.target[5] == 3
    assert truth.at(made.target).cost.sum() == pytest.approx(budget, rel=0.01)


@pytest.mark.parametrize("forecasts", [True, False])
def test_equal_cheap_bids_fill_the_budget_although_they_round_together(plan, forecasts):
    truth = Curves(np.full(200, 8.0), np.full(200, 0.05), np.ones(200), forecasts)
    made = plan(truth, {"daily_budget": 25})
    assert set(made.target) == {0.03, 0.04}
    assert 24.8 < truth.at(made.target).cost.sum() <= 25


def test_a_forecast_is_corrected_by_its_error(plan):
    truth = market()
    cost, conversions = unconstrained(truth)
    made = plan(truth, {"daily_budget": cost}, traffic=lambda day: 2)
    assert 2 * truth.at(made.target).cost.sum() == pytest.approx(cost, rel=0.02)
    timid = market(rates=RATES / 2)
    made = plan(truth, {"capacity": {"conversions": conversions / 3}}, strategy=timid)
    assert truth.at(made.target).conversions.sum() == pytest.approx(conversions / 3, rel=0.05)


@pytest.mark.parametrize("forecasts", [True, False])
def test_bids_do_not_chase_the_weekdays(plan, forecasts):
    truth = market(forecasts=forecasts)
    limits = {"daily_budget": unconstrained(truth)[0] / 2}
    monday, saturday = (
        plan(
            truth,
            limits,
            traffic=lambda day: 0.5 if day.weekday() > 4 else 1.2,
            today=TODAY + timedelta(days=ahead),
        )
        for ahead in (0, 5)
    )
    assert monday.target == pytest.approx(saturday.target, abs=0.011)


@pytest.mark.parametrize("forecasts", [True, False])
def test_conversions_still_to_arrive_count_toward_a_capacity(plan, forecasts):
    truth = market(powers=np.ones(6), forecasts=forecasts)
    capacity = unconstrained(truth)[1] / 2
    made = plan(truth, {"capacity": {"conversions": capacity}}, lag_curve=np.linspace(0.2, 1, 20))
    assert truth.at(made.target).conversions.sum() == pytest.approx(capacity, rel=0.02)


def test_days_without_ads_are_not_taken_for_low_demand(plan):
    truth, dark_day = market(), TODAY - timedelta(days=3)
    budget = unconstrained(truth)[0] / 2
    ignored = [{"start": str(dark_day), "end": str(dark_day)}]
    made = plan(truth, {"daily_budget": budget}, traffic=lambda day: day != dark_day, ignore=ignored)
    assert truth.at(made.target).cost.sum() == pytest.approx(budget, rel=0.01)


def test_a_promotion_leaves_less_room_under_a_capacity(plan):
    truth = market(powers=np.ones(6), forecasts=False)
    capacity = unconstrained(truth)[1]
    promotion = {"start": str(TODAY), "end": str(TODAY), "uplift": 0.5}
    made = plan(truth, {"capacity": {"conversions": capacity}}, promotions=[promotion])
    assert 1.5 * truth.at(made.target).conversions.sum() == pytest.approx(capacity, rel=0.02)


@pytest.mark.parametrize(("power", "days"), [(0.5, 17), (0.8, 10), (3, 10)])
@pytest.mark.parametrize("limit", ["daily_budget", "capacity"])
def test_feedback_settles_although_it_misjudges_the_curves(plan, limit, power, days):
    truth = market(powers=np.full(6, power), forecasts=False)
    index = 1 if limit == "daily_budget" else 2
    allowed = unconstrained(truth)[index - 1] / 2
    limits = {limit: allowed if limit == "daily_budget" else {"conversions": allowed}}
    past = [truth.best_bids(truth.sale_profit).round(2)] * 7
    for _ in range(days + 7):
        past.append(plan(truth, limits, past=past).bid_micros / 1e6)
    assert 0.93 < np.mean([truth.at(bids)[index].sum() for bids in past[-7:]]) / allowed < 1.03


def test_a_broken_forecast_fails_the_plan(plan):
    class Broken(Curves):
        def best_bids(self, sale_profit):
            return super().best_bids(sale_profit) if (sale_profit == self.sale_profit).all() else [1.0]

    with pytest.raises(StrategyError, match="no bid was changed"):
        plan(market(), {"daily_budget": 10}, strategy=Broken(**vars(market())))


@pytest.mark.filterwarnings("error")
@pytest.mark.parametrize("strategy", ["pooled", "thesis"])
@pytest.mark.parametrize("prices", [[], [50.0, np.nan]])
def test_a_shop_without_reports_gets_a_plan(strategy, prices):
    catalog = pd.DataFrame({"item_id": ["a", "b"][: len(prices)], "price": prices})
    limits = {"daily_budget": 0.01, "capacity": {"conversions": 0.01}}
    config = {"strategy": {"name": strategy}, "economics": {"margin": MARGIN}, "limits": limits}
    frame = recommend(pd.DataFrame(), catalog, today=TODAY, config=config)
    assert list(frame["bid"] > 0) == [True, False][: len(prices)]
