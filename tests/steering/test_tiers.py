from itertools import combinations

import numpy as np
import pytest

from shopbid_strategies.targets.curves import Curves, Sums
from shopbid_strategies.targets.cuts import best_cuts
from shopbid_strategies.targets.noise import Noise, Wander
from tests.seeds import random
from tests.steering.toy import TIERS, Toy

MARGINS = (0.15, 0.3, 0.6)


def test_items_are_sorted_by_margin_and_then_stay():
    toy = Toy(MARGINS, campaigns="ABC")
    assert (toy.plan().products["campaign"] == "A").all()
    assert toy.plan().tier_advice.gain_low > 0
    plan = toy.steer(weeks=6, config=TIERS)
    assert (toy.catalog.groupby("margin")["campaign"].nunique() == 1).all()
    assert not plan.products["moves"].any()
    best = toy.catalog["campaign"].map(plan.campaigns.set_index("campaign")["best_target_roas"])
    assert np.allclose(best * toy.catalog["margin"], 2, rtol=0.25)


def test_noise_in_sales_moves_no_item():
    assert not Toy(campaigns="ABC").plan(TIERS).products["moves"].any()


def test_a_lasting_error_of_the_platform_does():
    toy = Toy(campaigns="ABC", days=0, clicks=20)
    toy.worth = np.resize([0.5, 1.5], 120)
    toy.play(90)
    products = toy.plan(TIERS).products
    assert products["platform_error"][1::2].mean() > 1.5 * products["platform_error"][::2].mean()
    assert (products["campaign"][::2].to_numpy() != products["campaign"][1::2].to_numpy()).mean() > 0.9


def test_a_small_shop_opens_no_tier():
    plan = Toy(MARGINS, campaigns="ABC", clicks=0.2).plan(TIERS)
    assert plan.tier_advice.count == 1
    assert not plan.products["moves"].any()


def test_no_more_tiers_are_advised_than_todays_conversions_can_fill():
    advice = Toy((0.5, 0.9), campaigns="A", clicks=0.3).plan().tier_advice
    assert advice.conversions < 60
    assert advice.count == 1


def test_items_wait_for_a_tier_whose_target_is_far_off_or_whose_budget_is_small():
    toy = Toy((0.2, 0.5), campaigns="AB", days=0)
    two = {"tiers": TIERS["tiers"] | {"campaigns": ["A", "B"]}}
    toy.play(56)
    targets = toy.frames()["targets"]
    assert toy.plan(two).products["moves"].sum() == 60
    far_off = toy.plan(two, targets=targets.assign(target_roas=[6, 0.5]))
    assert not far_off.products["moves"].any()
    assert far_off.campaigns["target_roas"].tolist()[1] == 0.65
    products = toy.plan(two, targets=targets.assign(daily_budget=[1000, 20])).products
    assert 10 < products["cost"][products["moves"]].sum() <= 20


def test_excluded_items_and_those_of_other_campaigns_stay():
    toy = Toy(MARGINS, campaigns="ABC")
    catalog = toy.catalog.assign(campaign=np.where(toy.catalog.index < 3, "Manual", "A"))
    config = TIERS | {"overrides": [{"match": {"item_id": ["sku-3", "sku-4", "sku-5"]}, "excluded": True}]}
    products = toy.plan(config, catalog=catalog).products
    assert products["campaign"][:6].tolist() == ["Manual"] * 3 + ["A"] * 3
    assert products["campaign"][6:9].nunique() == 3


@pytest.mark.parametrize("stream", range(5))
def test_cuts_match_a_search_of_all_cuts(stream):
    generator, curves = random(stream), Curves.of(np.array(1.2), np.array(0.4))
    cost, conversions = generator.uniform(1, 5, (2, 8))
    items = Sums(cost, cost, cost * np.geomspace(1, 5, 8), conversions)

    def profit(tier):
        sums = items.by(tier, tier.max() + 1)
        profits = curves.profit(sums)
        enough = curves.monthly_conversions(sums, profits.argmax(axis=1)) >= 150
        return profits.max(axis=1).sum() if enough.all() or not tier.any() else -np.inf

    every_cut = (edges for count in range(3) for edges in combinations(range(1, 8), count))
    best = max(profit(np.searchsorted(edges, np.arange(8), side="right")) for edges in every_cut)
    assert profit(best_cuts(items, curves, 3, 150).tier) == pytest.approx(best)


def test_the_shared_noise_matches_one_large_covariance_matrix():
    generator, own, shop = random(), Wander(0.01, 0.1, 0.05), Wander(0.02, 0.3, 0, 0.1)
    variance, series = generator.uniform(0.01, 0.1, (3, 20)), generator.normal(size=(2, 3, 20))
    whole = np.kron(np.ones((3, 3)), shop.covariance(20) + 0.02 * np.eye(20))
    whole += np.kron(np.eye(3), own.covariance(20) + 100) + np.diag(variance.ravel())
    noise, flat = Noise(variance, 0.02, own, shop), series.reshape(2, -1)
    assert np.allclose(noise.products(series).sum(axis=(2, 3)), flat @ np.linalg.solve(whole, flat.T))
    assert noise.log_determinant == pytest.approx(np.linalg.slogdet(whole)[1])
