"""Goals in the toy shop, where spend falls with the square of the target."""

import numpy as np
import pytest

from tests.steering.toy import TIERS, Toy


def month(toy, limits):
    """Each day's targets and spend in March."""
    targets = [toy.targets["A"]]
    for _ in range(31):
        toy.follow(toy.plan({"limits": limits}))
        toy.play(1)
        targets.append(toy.targets["A"])
    return np.array(targets), toy.frames()["reports"].groupby("date")["cost"].sum().to_numpy()[-31:]


def test_a_floor_raises_the_target_within_the_usual_limits():
    toy = Toy()
    first = toy.plan({"limits": {"min_roas": 9}})
    assert first.campaigns[["target_roas", "limited_by"]].iloc[0].tolist() == [7.8, "max_target_step"]
    toy.follow(first)
    toy.play(3)
    assert toy.plan({"limits": {"min_roas": 9}}).campaigns["target_roas"][0] == 7.8
    toy.play(4)
    last = toy.plan({"limits": {"min_roas": 9}})
    assert last.campaigns["target_roas"][0] == pytest.approx(9, rel=0.04)
    assert (last.campaigns["limited_by"][0], last.goals[0].state) == ("min_roas", "binds")


def test_goals_that_do_not_bind_change_nothing():
    toy = Toy(margins=(0.15, 0.5), campaigns="ABC")
    plain = toy.plan(TIERS)
    loose = toy.plan(
        TIERS | {"limits": {"min_roas": 2, "monthly_budget": 1e5, "campaign_budgets": {"B": 1e4}}}
    )
    assert loose.campaigns.equals(plain.campaigns)
    assert loose.products.equals(plain.products)


def test_a_campaigns_budget_raises_its_target():
    made = Toy().plan({"limits": {"campaign_budgets": {"A": 240 / 1.2**2}}})
    assert made.campaigns["target_roas"][0] == pytest.approx(6 * 1.2, rel=0.04)


def test_a_month_is_paced_by_trims():
    targets, spend = month(Toy(items=30, clicks=32), {"monthly_budget": 4500})
    assert 0.96 <= spend.sum() / 4500 <= 1.005
    assert 0.915 < (targets[1:] / targets[:-1]).min() <= (targets[1:] / targets[:-1]).max() <= 1.3


def test_without_trims_a_budget_keeps_the_wait_between_steps():
    toy, limits = Toy(), {"monthly_budget": 3000}
    toy.follow(toy.plan({"limits": limits}))
    toy.play(2)
    assert toy.plan({"limits": limits}).campaigns["target_roas"][0] > 7.8
    assert toy.plan({"limits": limits | {"max_target_trim": None}}).campaigns["target_roas"][0] == 7.8


def test_a_boost_lowers_the_target_to_a_steady_one_and_leaves_the_advice_true():
    toy = Toy(clicks=40)
    toy.catalog["brand"] = "acme"
    last = toy.steer(7, {"overrides": [{"match": {"brand": "acme"}, "boost": "30%"}]})
    campaign, best = last.campaigns.iloc[0], 2 / 0.3
    assert campaign["break_even_roas"] == pytest.approx(1 / 0.3)
    assert campaign["best_target_roas"] == pytest.approx(best, rel=0.1)
    assert campaign["target_roas"] == pytest.approx(best / 1.3, rel=0.15)
    assert last.boost_cost == pytest.approx(1200 * (6 / best) ** 2 * 0.3**2, rel=0.3)


def test_boosted_items_get_a_tier_of_their_own():
    toy = Toy(campaigns="ABC")
    toy.catalog["brand"] = np.resize(["acme", "other"], 120)
    toy.steer(4, TIERS | {"overrides": [{"match": {"brand": "acme"}, "boost": "60%"}]})
    targets = toy.catalog["campaign"].map(toy.targets).groupby(toy.catalog["brand"]).mean()
    assert targets["other"] / targets["acme"] == pytest.approx(1.6, rel=0.2)


def test_a_slack_month_does_not_take_two_edits_for_trims():
    toy = Toy(target=12)
    for target in (11, 10):
        toy.set_targets({"A": target})
        toy.play(2)
    assert toy.plan({"limits": {"monthly_budget": 1e7}}).campaigns["target_roas"][0] == 10


def test_a_month_that_is_overspent_cuts_no_target_on_its_last_days():
    toy = Toy(target=12)
    toy.play(29)
    assert toy.plan().campaigns["target_roas"][0] < 12
    assert toy.plan({"limits": {"monthly_budget": 1000}}).campaigns["target_roas"][0] == 12


def test_a_month_takes_one_step_a_day_and_counts_items_that_are_gone():
    toy, config = Toy(), {"limits": {"monthly_budget": 3000}}
    toy.follow(toy.plan(config))
    assert toy.plan(config).campaigns["target_roas"][0] == 7.8
    toy.play(10)
    loose = {"limits": {"monthly_budget": 1e7, "min_target_factor": None}}
    whole, rest = (
        toy.plan(loose, catalog=each).goals[0].expected for each in (toy.catalog, toy.catalog[60:])
    )
    assert rest == pytest.approx(whole, rel=0.15)
