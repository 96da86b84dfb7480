from datetime import date, timedelta

import numpy as np
import pandas as pd
import pytest
from scipy.optimize import minimize

from shopbid import recommend
from shopbid.errors import InputError
from shopbid.planning.goals.what_if import what_if
from shopbid.planning.limits.goals import BidSide
from tests.constraints.curves import MARGIN, PRICES, RATES, TODAY, Curves, market, unconstrained
from tests.seeds import random

CAMPAIGNS = {"campaign": ["North"] * 3 + ["South"] * 3}
PINNED = [{"match": {"item_id": "item-5"}, "pinned_bid": 8}]


def roas(truth, bids):
    _, cost, conversions = truth.at(bids)
    return conversions @ truth.prices / cost.sum()


def optimum(truth, *room):
    """By a general-purpose solver; each of `room` must not be negative."""
    best = truth.best_bids(truth.sale_profit)
    found = minimize(
        lambda bids: -truth.profit(bids) / truth.profit(best),
        best / 2,
        bounds=[(0.01, bid) for bid in best],
        constraints=[{"type": "ineq", "fun": each} for each in room],
        tol=1e-10,
    )
    return truth.profit(found.x)


def states(made):
    return {goal.campaign or goal.name: goal.state for goal in made.goals}


@pytest.mark.parametrize("written", [12, "1200%"])
def test_a_roas_floor_is_met_with_the_most_profit(plan, written):
    truth = market()
    made = plan(truth, {"min_roas": written})
    assert 12 <= roas(truth, made.target) < 12.15
    assert truth.profit(made.target) == pytest.approx(
        optimum(truth, lambda b: roas(truth, b) - 12), rel=0.005
    )
    assert (states(made), next(iter(made.moves))) == ({"min_roas": "binds"}, "min_roas")


def test_a_roas_written_as_a_bare_percentage_is_refused(plan):
    with pytest.raises(InputError, match="for 500 percent write 5 or 500%"):
        plan(market(), {"min_roas": 500})


def test_campaign_budgets_hold_beside_the_accounts(plan):
    truth = market()
    cost = truth.at(truth.best_bids(truth.sale_profit)).cost
    north, whole = cost[:3].sum() * 0.3, cost.sum() * 0.6
    made = plan(
        truth, {"campaign_budgets": {"north": north, "South": 1e6}, "daily_budget": whole}, catalog=CAMPAIGNS
    )
    best = optimum(
        truth, lambda b: 1 - truth.at(b).cost[:3].sum() / north, lambda b: 1 - truth.at(b).cost.sum() / whole
    )
    assert truth.profit(made.target) == pytest.approx(best, rel=0.005)
    assert truth.at(made.target).cost[:3].sum() <= north
    assert states(made) == {"North": "binds", "South": "slack", "daily_budget": "binds"}


def test_many_campaigns_each_end_just_within_their_budget(plan):
    generator = random()
    truth = Curves(generator.uniform(100, 900, 600), np.full(600, 0.03), generator.uniform(0.6, 1.5, 600))
    campaign = np.arange(600) % 20
    free = np.bincount(campaign, truth.at(truth.best_bids(truth.sale_profit).round(2)).cost)
    budgets = free * generator.uniform(0.2, 1.3, 20)
    made = plan(
        truth,
        {"campaign_budgets": {str(name): budget for name, budget in enumerate(budgets)}},
        catalog={"campaign": campaign.astype(str)},
    )
    used = np.bincount(campaign, truth.at(made.target).cost) / np.minimum(budgets, free)
    assert 0.99 < used.min() <= used.max() < 1.0001


def test_a_budget_for_no_campaign_is_said_to_be_so(plan):
    (goal,) = plan(market(), {"campaign_budgets": {"Nroth": 5}}, catalog=CAMPAIGNS).goals
    assert (goal.state, "'Nroth', which is no campaign" in goal.message) == ("out-of-reach", True)


@pytest.mark.parametrize("forecasts", [True, False])
def test_goals_that_do_not_bind_change_nothing(plan, forecasts):
    truth = market(forecasts=forecasts)
    cost = unconstrained(truth)[0]
    limits = {"min_roas": 7, "monthly_budget": 32 * cost, "campaign_budgets": {"North": cost}}
    made = plan(truth, limits, catalog=CAMPAIGNS)
    assert set(states(made).values()) == {"slack"}
    assert made.frame.equals(plan(truth, {}, catalog=CAMPAIGNS).frame)


@pytest.mark.parametrize(("day", "reported_days"), [(1, 28), (16, 28), (31, 40), (20, 8)])
def test_a_month_gets_what_its_past_days_left(plan, day, reported_days):
    truth = market()
    past = [truth.best_bids(truth.sale_profit).round(2)] * reported_days
    daily = truth.at(past[0]).cost.sum()
    budget = daily * (day - 1) + 0.7 * daily * (32 - day)
    made = plan(truth, {"monthly_budget": budget}, today=date(2026, 3, day), past=past)
    assert truth.at(made.target).cost.sum() == pytest.approx(
        0.7 * daily * (32 - day) / (32.45 - day), rel=0.01
    )
    assert ("11 days without a report" in made.goals[0].message) == (reported_days == 8)


def test_a_month_that_ends_on_a_quiet_weekend_bids_for_it(plan):
    truth, saturday = market(), date(2026, 5, 30)
    past = [truth.best_bids(truth.sale_profit).round(2)] * 56

    def traffic(day):
        return 0.5 if day.weekday() > 4 else 1.2

    spent = truth.at(past[0]).cost.sum() * sum(traffic(date(2026, 5, day)) for day in range(1, 30))
    made = plan(truth, {"monthly_budget": spent * 1.025}, today=saturday, past=past, traffic=traffic)
    assert truth.at(made.target).cost.sum() == pytest.approx(0.025 * spent * 2 / 2.45, rel=0.05)


def test_a_month_saves_for_its_promotion(plan):
    truth = market()
    limits = {"monthly_budget": 20 * unconstrained(truth)[0]}
    promotion = {"start": "2026-03-20", "end": "2026-03-27", "uplift": 0.5}
    plain, saving = (
        truth.at(plan(truth, limits, promotions=each).target).cost.sum() for each in ([], [promotion])
    )
    assert saving / plain == pytest.approx(30 / (22 + 8 * 1.5**2), rel=0.02)


def test_a_month_that_is_spent_says_so_and_walks_to_the_lowest_bids(plan):
    truth = market()
    daily = unconstrained(truth)[0]
    made = plan(truth, {"monthly_budget": 10 * daily}, today=date(2026, 3, 21))
    assert (made.target == 0.01).all()
    assert (made.goals[0].state, made.goals[0].expected) == (
        "out-of-reach",
        pytest.approx(20 * daily, rel=0.01),
    )


def test_a_floor_out_of_reach_gives_way_to_the_highest_roas(plan):
    truth = market()
    made = plan(truth, {"min_roas": 20}, overrides=PINNED)
    best = truth.best_bids(truth.sale_profit)[:5]
    highest = minimize(
        lambda b: -roas(truth, np.append(b, 8)), best / 2, bounds=[(0.01, bid) for bid in best]
    )
    assert roas(truth, made.target) == pytest.approx(-highest.fun, rel=0.02)
    assert made.goals[0].expected == pytest.approx(roas(truth, made.target), rel=0.005)
    assert "cannot be met; the nearest is" in made.goals[0].message


def test_a_budget_that_keeps_a_floor_out_of_reach_is_named(plan):
    truth = market()
    pinned_cost = truth.at(np.full(6, 8.0)).cost[5]
    assert states(plan(truth, {"min_roas": 5}, overrides=PINNED)) == {"min_roas": "slack"}
    made = plan(truth, {"min_roas": 5, "daily_budget": 1.01 * pinned_cost}, overrides=PINNED)
    assert "conflicts with daily_budget" in made.goals[-1].message
    assert truth.at(made.target).cost.sum() <= 1.01 * pinned_cost


@pytest.mark.parametrize("boost", [0.2, -0.3])
def test_a_boost_moves_only_its_bids_and_the_plan_says_what_it_costs(plan, boost):
    truth = market()
    plain = plan(truth, {})
    made = plan(truth, {}, overrides=[{"match": {"item_id": "item-4"}, "boost": boost, "end": str(TODAY)}])
    assert made.target / plain.target == pytest.approx([1, 1, 1, 1, 1 + boost, 1], abs=0.005)
    assert made.boost_cost == pytest.approx(truth.profit(plain.target) - truth.profit(made.target), rel=0.01)
    assert made.frame["profit_at_target"].sum() == pytest.approx(truth.profit(made.target), rel=0.005)
    assert made.frame["sale_profit"].to_numpy() == pytest.approx(PRICES * MARGIN)


@pytest.mark.parametrize("dates", [{"start": "2026-03-03"}, {"start": "2026-02-01", "end": "2026-03-01"}])
def test_a_boost_outside_its_dates_changes_nothing(plan, dates):
    made = plan(market(), {}, overrides=[{"match": {"item_id": "item-4"}, "boost": "20%", **dates}])
    assert made.boost_cost is None
    assert made.frame.equals(plan(market(), {}).frame)


def test_dates_on_another_setting_are_refused(plan):
    with pytest.raises(InputError, match="only date a boost"):
        plan(market(), {}, overrides=[{"match": {"item_id": "a"}, "max_bid": 1, "end": "2026-03-03"}])


def test_a_boost_keeps_its_share_of_a_budget(plan):
    truth = Curves(np.full(2, 4000.0), RATES[:1].repeat(2), np.ones(2))
    limits = {"daily_budget": unconstrained(truth)[0] / 2}
    made = plan(truth, limits, overrides=[{"match": {"item_id": "item-1"}, "boost": 0.5}])
    assert made.target[1] / made.target[0] == pytest.approx(1.5, rel=0.02)
    assert truth.at(made.target).cost.sum() == pytest.approx(limits["daily_budget"], rel=0.01)


@pytest.mark.parametrize("level", [0.5, 1, 1.5])
def test_the_what_if_curve_is_the_best_use_of_each_spend(plan, monkeypatch, level):
    truth, sides = market(powers=np.ones(6)), []
    monkeypatch.setattr(
        "shopbid.planning.planner.BidSide", lambda draft: sides.append(BidSide(draft)) or sides[0]
    )
    best = truth.best_bids(truth.sale_profit)
    plan(truth, {}, past=[(level * best).round(2)] * 28)
    found = what_if(sides)
    assert [point.cost / found.today.cost for point in found.curve] == pytest.approx(
        [0.5, 0.65, 0.8, 1, 1.2, 1.5, 2]
    )
    assert [point.extrapolated for point in found.curve] == [True] * 3 + [False] + [True] * 3
    for point in found.curve:
        bids = best * np.sqrt(point.cost / unconstrained(truth)[0])
        assert (point.profit, point.roas) == pytest.approx((truth.profit(bids), roas(truth, bids)), rel=0.01)
    assert found.peak.profit == pytest.approx(truth.profit(best), rel=0.005)


def test_a_floor_counts_in_the_tags_own_unit():
    margins, days = np.resize([0.1, 0.6], 20), pd.date_range(end=TODAY - timedelta(1), periods=28)
    catalog = pd.DataFrame({"item_id": list("abcdefghijklmnopqrst"), "price": 500.0, "margin": margins})
    rows = catalog.merge(pd.DataFrame({"date": days}), "cross").assign(clicks=100, conversions=3.0)
    rows = rows.assign(
        conversion_value=1500 * rows["margin"], cost=500 * rows["margin"], bid=7 * rows["margin"]
    )
    config = {"economics": {"conversion_value": "profit"}, "limits": {"min_roas": 3.5, "max_step": None}}
    frame = recommend(rows, catalog, rows, today=TODAY, config=config)
    assert frame.attrs["goals"][0]["state"] == "binds"
    assert frame["forecast_conversions"] @ (500 * margins) / frame["forecast_cost"].sum() == pytest.approx(
        3.5, rel=0.02
    )
