"""Goals in the daemon's cycle, across both sides of an account."""

import pandas as pd
import pytest

from tests.core.scripted import day, list_campaigns
from tests.core.steered import Automated, ScriptedSteering, SteeredAdapter


@pytest.fixture
def steer(stage, monkeypatch):
    monkeypatch.setattr("shopbid.cycle.account_plan.build_steerer", lambda: ScriptedSteering)
    stage.automated, stage.first_report, stage.target = Automated(wanted_tiers={}), day(-6), 0.3

    def configure(campaigns=("1", "2"), **limits):
        stage.configure(limits, adapter={"name": "steered", "target_campaigns": list(campaigns)})

    return configure


def test_a_budget_is_shared_by_bids_and_targets(stage, steer):
    stage.automated.targets, stage.automated.wanted_target = {"1": 4.0, "2": 4.0}, 4.0
    steer(daily_budget=18)
    run = stage.run()
    (goal,) = run.plan.outlook.goals
    assert (goal.state, goal.expected) == ("binds", pytest.approx(18, rel=0.03))
    assert max(stage.bids.values()) < 0.3
    spend = sum(4 * (bid / 0.3) ** 2 for bid in stage.bids.values())
    spend += 8 * (4 / stage.automated.targets["1"]) ** 2 + 4 * (4 / stage.automated.targets["2"]) ** 2
    assert spend == pytest.approx(18, rel=0.03)
    assert run.plan.outlook.what_if.today.cost == pytest.approx(24)


def test_a_month_counts_campaigns_that_are_only_advised_on_and_a_daily_budget_does_not(stage, steer):
    steer(campaigns=(), daily_budget=13, monthly_budget=10_000)
    daily, monthly = stage.run().plan.outlook.goals
    assert (daily.state, daily.expected) == ("slack", pytest.approx(12))
    assert monthly.expected == pytest.approx(24 * pd.Timestamp(day(0)).days_in_month)


def test_a_paused_campaign_takes_nothing_from_a_budget(stage, steer, monkeypatch):
    listed = SteeredAdapter.campaigns

    def campaigns(*arguments):
        frame = listed(*arguments)
        return frame.assign(status=frame["campaign_id"].map({"1": "paused"}).fillna("running"))

    monkeypatch.setattr(SteeredAdapter, "campaigns", campaigns)
    stage.automated.wanted_target = 6.0
    steer(daily_budget=17)
    (goal,) = stage.run().plan.outlook.goals
    assert (goal.state, goal.expected) == ("slack", pytest.approx(16))


@pytest.mark.parametrize("goal", ["monthly_budget", "daily_budget"])
def test_bids_stay_while_the_other_sides_spend_is_unknown(stage, steer, goal):
    steer(**{goal: 10_000})
    stage.automated.broken, stage.target = "steerer", 1.0
    run = stage.run()
    assert (stage.pushed, run.plan.outlook.what_if) == ([], None)
    assert "cannot be checked" in run.plan.outlook.goals[0].message


@pytest.mark.parametrize("raised", [False, True])
def test_a_campaign_that_runs_out_gets_lower_bids_until_its_budget_is_raised(stage, monkeypatch, raised):
    campaigns = pd.DataFrame(
        {"campaign": ["Tents"], "mode": "manual", "status": "running", "daily_budget": 12.0}
    )
    list_campaigns(monkeypatch, campaigns)
    stage.catalog, stage.target = stage.catalog.assign(campaign="Tents"), 0.3
    stage.configure(mode="dry-run")
    stage.run(-1)
    stage.budget_limited = [(day(-ago), "Tents") for ago in range(1, 6)]
    campaigns["daily_budget"] = 30.0 if raised else 12.0
    stage.configure()
    goals = stage.run().plan.outlook.goals
    assert [(goal.name, goal.wanted) for goal in goals] == ([] if raised else [("platform_budget", 12)])
    assert (max(stage.bids.values()) < 0.28) != raised
