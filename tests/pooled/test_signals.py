"""What the platform's signals teach of the curves, through `shopbid.recommend`."""

import numpy as np
import pandas as pd
import pytest

import shopbid
from tests.pooled.toy_shop import BUSY, TODAY, ToyShop
from tests.seeds import random

ELASTICITY = np.geomspace(0.4, 2, 40)


def error(plan):
    return np.log(plan.elasticity / ELASTICITY).std()


def simulated(shop, elasticity):
    bids = np.geomspace(0.3, 0.8, 5)[:, None]
    points = pd.DataFrame(
        {
            "item_id": np.tile(shop.catalog.item_id, 5),
            "date": pd.Timestamp(TODAY) - pd.Timedelta(days=1),
            "bid": bids.repeat(40),
            "clicks": (200 * (bids / 0.5) ** elasticity).ravel(),
        }
    )
    simulations = points.assign(cost=points.bid * points.clicks)
    return shopbid.recommend(shop.reports, shop.catalog, shop.bid_rows, today=TODAY, simulations=simulations)


def test_impressions_show_what_few_clicks_cannot():
    shop = ToyShop(elasticity=ELASTICITY, clicks_at_half=0.5, noisy=True)
    blind = shop.plan()
    shop.reports["impressions"] = random(1).poisson(300 * (shop.bids / 0.5) ** (0.7 * ELASTICITY)).ravel()
    assert error(shop.plan()) < error(blind) / 2


def test_impressions_that_only_repeat_the_clicks_teach_nothing_more():
    shop = ToyShop(elasticity=ELASTICITY, noisy=True)
    blind = shop.plan()
    shop.reports["impressions"] = 60 * shop.reports.clicks
    assert shop.plan().bid.mean() == pytest.approx(blind.bid.mean(), abs=0.01)


def test_a_report_of_clicked_rows_alone_does_not_flatten_the_curves():
    shop = ToyShop(products=200, elasticity=1.5, clicks_at_half=0.5, noisy=True)
    shop.reports = shop.reports.query("clicks > 0")
    blind = shop.plan()
    shop.reports = shop.reports.assign(impressions=60 * shop.reports.clicks)
    assert list(shop.plan().bid) == list(blind.bid)


@pytest.mark.parametrize("column", ["impression_share", "click_share"])
def test_a_product_that_wins_nearly_all_is_bid_less_for(column):
    shop = ToyShop(bids=0.5)
    shop.reports[column] = np.tile([0.2, 0.9], 20 * 84)
    plan = shop.plan()
    assert plan.bid[1::2].max() < 0.8 * plan.bid[::2].min()


def test_simulations_show_curves_that_no_bid_has_tried():
    bids = simulated(ToyShop(bids=0.5), ELASTICITY).best_bid
    assert bids.is_monotonic_increasing
    # Curves are taken to flatten, so only part of the way from one bid for all to the thesis's formula.
    assert np.ptp(bids) > np.ptp(ELASTICITY / (1 + ELASTICITY)) / 3


@pytest.mark.parametrize("told", [ELASTICITY[::-1], 3 * ELASTICITY])
def test_simulations_that_the_clicks_refute_are_not_believed(told):
    shop = ToyShop(elasticity=ELASTICITY, clicks_at_half=BUSY)
    assert list(simulated(shop, told).elasticity) == pytest.approx(list(ELASTICITY), rel=1 / 16)
