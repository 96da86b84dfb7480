from dataclasses import replace

import numpy as np
import pandas as pd
import pytest

from shopbid.contracts.signals import CENSORED_SHARE
from shopbid_adapters.mock.kinds import ShopOptions
from shopbid_adapters.mock.signals import bid_simulations, visibility
from tests.mock.test_shop import DAY, clicks_at, make_shop


def busy_shop(signals="usual", seed=1):
    shop = make_shop(seed, signals=signals)
    return replace(shop, usual=replace(shop.usual, demand=np.full(len(shop), 50.0)))


def seen(shop, bids):
    return pd.DataFrame(visibility(shop, DAY, bids, shop.play(DAY, bids))).set_index("product")


def log_elasticity_error(shop):
    points = bid_simulations(shop, DAY, shop.old_bids)
    product, bids, clicks = (points[name].reshape(-1, 7).T for name in ("product", "bid", "clicks"))
    low, high = (shop.usual.reach(shop.old_bids * bids[end, 0] / bids[3, 0])[product[0]] for end in (2, 4))
    return np.log(np.median(np.log(clicks[4] / clicks[2]) / np.log(high / low)))


def test_impressions_outnumber_clicks_and_quiet_products_have_no_shares():
    shop = make_shop(products=3000, signals="usual")
    rows, clicks = seen(shop, shop.old_bids), clicks_at(shop, shop.old_bids)
    assert clicks[rows.index].sum() == clicks.sum() < rows["impressions"].sum() / 15
    assert (rows["impressions"] >= clicks[rows.index]).all()
    assert (clicks[rows.index] == 0).mean() > 0.5
    assert rows.query("impressions < 30")["click_share"].isna().all()
    assert rows["click_share"].min() == CENSORED_SHARE < rows["impression_share"].max() <= 1


def test_impressions_follow_the_bid_less_than_clicks_do():
    shop = busy_shop()
    low, high = shop.old_bids, shop.old_bids * 2
    growth = seen(shop, high).mean() / seen(shop, low).mean()
    assert 1.1 < growth["impressions"] < 0.95 * shop.usual.clicks(high).sum() / shop.usual.clicks(low).sum()
    assert growth["click_share"] > growth["impression_share"] > 1.1


def test_a_spent_budget_costs_impression_share():
    shop = make_shop(kind="realistic", products=2000)
    tight = replace(shop, budgets=replace(shop.budgets, daily=shop.budgets.daily / 8))
    fall = (seen(tight, shop.old_bids) / seen(shop, shop.old_bids)).dropna().median()
    assert fall[["impressions", "impression_share"]].max() < 0.7


def test_only_some_products_have_simulations_and_no_point_costs_more_than_its_bid():
    shop = busy_shop()
    points = pd.DataFrame(bid_simulations(shop, DAY, shop.old_bids))
    assert 0.15 < points["product"].nunique() / len(shop) < 0.75
    assert (points.groupby("product").diff().dropna() >= 0).all(axis=None)
    assert (points["cost"] <= points["clicks"] * points["bid"]).all()


def test_usual_simulations_err_and_wrong_ones_mislead_both_ways():
    usual, wrong = (
        np.array([log_elasticity_error(busy_shop(signals, seed)) for seed in range(10)])
        for signals in ("usual", "wrong")
    )
    assert 0.1 < np.abs(usual).mean() < np.abs(wrong).mean() / 2
    assert wrong.min() < -0.5 < 0.5 < wrong.max()


@pytest.mark.parametrize(("signals", "bid"), [(None, 1), ("wrong", np.nan)])
def test_there_are_none_by_default_or_without_bids(signals, bid):
    shop = busy_shop(signals)
    bids = np.full(len(shop), bid)
    assert seen(shop, bids).empty
    assert not len(bid_simulations(shop, DAY, bids)["product"])


def test_a_shop_that_takes_no_bids_refuses_signals():
    with pytest.raises(ValueError, match="takes no bids"):
        ShopOptions(kind="pmax", signals="usual")
