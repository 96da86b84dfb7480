"""Exploration, the cold start, odd records, and whole simulated runs."""

import warnings
from datetime import timedelta

import hypothesis
import numpy as np
import pandas as pd
import pytest
from hypothesis import given, settings
from hypothesis import strategies as st

import shopbid
from shopbid.config.models import Policy
from shopbid_adapters.mock.shop import Shop, Traffic
from shopbid_simulation.baselines import FlatBid
from shopbid_simulation.engine import simulate
from shopbid_simulation.markets.named import named_market
from shopbid_strategies.pooled.strategy import PooledOptions, PooledStrategy
from tests.pooled.toy_shop import TODAY, ToyShop, last_days
from tests.seeds import random, seed

POOLED = PooledStrategy(PooledOptions())


def test_the_seed_alone_decides_the_probes():
    shop = ToyShop(bids=0.5)
    plan = shop.plan(explore=True)
    assert (plan.reason == "probe").all()
    assert not plan.bid.equals(shop.plan(explore=True, seed=seed(1)).bid)
    shop.catalog = shop.catalog[::-1]
    assert list(shop.plan(explore=True).bid[::-1]) == list(plan.bid)


def test_a_probe_is_mirrored_on_the_next_day():
    shop, probes = ToyShop(bids=0.5), []
    first = TODAY - timedelta(TODAY.toordinal() % 2 + 2)
    for day in (first, first + timedelta(1)):
        plan = shop.plan(day, explore=True)
        probes.append(np.sign(plan.bid - plan.best_bid))
    assert set(probes[0]) == {-1, 1}
    assert list(probes[0]) == list(-probes[1])


def test_a_shop_with_few_sales_bids_above_its_estimates():
    young, old = (ToyShop(bids=0.5, clicks_at_half=0.2, days=days).plan(explore=True) for days in (14, 364))
    assert (young.strategy_bid > 1.2 * young.best_bid).all()
    assert (old.strategy_bid < 1.1 * old.best_bid).all()


def test_bids_climb_while_nothing_is_clicked_but_stay_below_what_a_sale_earns():
    catalog, bids = pd.DataFrame({"item_id": ["a", "b"], "price": 100, "margin": 0.25}), pd.DataFrame()
    for day in (TODAY + timedelta(offset) for offset in range(25)):
        plan = shopbid.recommend(pd.DataFrame(), catalog, bids, today=day, config={"seed": seed()})
        bids = pd.concat([bids, plan[["item_id", "bid"]].assign(date=day)])
    path = bids.query("item_id == 'a'").bid.to_numpy()
    assert path[0] < 0.5 < 2 < path[10] < path[-1] <= 12.5
    assert (plan.reason == "seeking-traffic").all()


def test_silence_at_bids_that_used_to_win_clicks_starts_no_climb():
    plan = ToyShop(clicks_at_half=last_days(3, 0, 30)).plan()
    assert (plan.reason == "best-bid").all()
    assert plan.bid.mean() == pytest.approx(0.5, abs=0.01)


def test_a_trickle_of_clicks_does_not_stop_the_climb():
    plan = ToyShop(products=300, days=10, bids=0.5, clicks_at_half=0.01).plan()
    assert (plan.reason == "seeking-traffic").all()
    assert (plan.bid == 0.65).all()


def test_a_bid_near_its_target_is_left_alone():
    shop = ToyShop()
    near = shop.plan().bid * 1.02
    shop.bid_rows = pd.concat(
        [shop.bid_rows, shop.catalog[["item_id"]].assign(date=pd.Timestamp(TODAY), bid=near.round(2))]
    )
    plan = shop.plan(strategy={"name": "pooled", "horizon_days": 0, "min_change": 0.05})
    assert list(plan.bid) == list(near.round(2))


def test_a_quota_goes_to_the_changes_that_earn_most():
    shop = ToyShop(bids=0.25, clicks_at_half=np.where(np.arange(40) < 5, 100, 3))
    plan = shop.plan(limits={"max_changes": 5})
    assert list(plan.index[plan.bid != plan.current_bid]) == [0, 1, 2, 3, 4]


def test_a_quota_reaches_products_that_had_no_clicks_for_want_of_a_bid():
    shop = ToyShop(bids=0.42, clicks_at_half=np.where(np.arange(40) < 5, 0, 30))
    shop.bid_rows = shop.bid_rows[~shop.bid_rows.item_id.isin(shop.catalog.item_id[:5])]
    assert shop.plan(limits={"max_changes": 5}).bid[:5].notna().all()


_amounts = st.sampled_from([0, 0, 0.01, 0.4, 1, 3, 250, 1e6])


@hypothesis.seed(seed())
@settings(max_examples=120, deadline=None)
@given(
    goods=st.lists(
        st.tuples(st.sampled_from([np.nan, 0.05, 30, 1e6]), st.sampled_from([-0.2, 0, 0.3, 1])), max_size=4
    ),
    rows=st.lists(st.tuples(st.integers(1, 130), st.integers(0, 3), *[_amounts] * 4), max_size=25),
    bids=st.lists(st.tuples(st.integers(0, 130), st.integers(0, 3), _amounts), max_size=12),
)
def test_any_record_gives_finite_bids_without_a_warning(goods, rows, bids):
    def frame(values, *columns):
        made = pd.DataFrame(values, columns=["date", "item_id", *columns])
        return made.assign(
            date=[TODAY - timedelta(int(age)) for age in made.date], item_id=made.item_id.astype(str)
        )

    catalog = pd.DataFrame(goods, columns=["price", "margin"]).assign(
        item_id=list(map(str, range(len(goods))))
    )
    reports = frame(rows, "clicks", "cost", "conversions", "conversion_value")
    with warnings.catch_warnings(action="error"):
        plan = shopbid.recommend(reports, catalog, frame(bids, "bid"), today=TODAY)
    priced = plan[plan.price > 0]
    assert np.isfinite(
        priced[["bid", "conversion_rate", "elasticity", "forecast_cost"]].to_numpy(float)
    ).all()
    earning = plan[(plan.sale_profit > 0) & (plan.strategy_bid != plan.current_bid)]
    # The strategy has no bid for a product whose price is in doubt.
    assert ((earning.strategy_bid <= earning.price) | (earning.reason == "price-in-doubt")).all()


def test_it_beats_the_best_flat_bid_and_forecasts_its_own_bids(monkeypatch):
    shop, days = named_market("thesis").shop(seed()), []
    due = random().random(len(shop))

    def play_without_luck(shop, day, bids, market=None):
        """Expected clicks, and an order whenever a whole one is due. Luck alone can lose 100 days to a flat bid."""
        clicks, cost, conversions = shop.usual.at(bids)
        orders, due[:] = np.divmod(due + conversions, 1)
        products = np.arange(len(shop))
        sold = products.repeat(orders.astype(int))
        return Traffic(products, clicks, cost, sold, shop.usual.order_value[sold], np.zeros_like(sold))

    monkeypatch.setattr(Shop, "play", play_without_luck)
    regret = simulate(shop, POOLED, 100, Policy(seed=seed()), on_day=days.append).regret.mean()
    # This market never changes, so one day tells a flat bid's regret.
    assert regret < 0.8 * simulate(shop, FlatBid.best(shop, 1), 1).regret[0]

    forecast = days[-1].plan.forecast.of_strategy
    best = forecast.best_bids(forecast.sale_profit)
    cost = days[-1].truth.at(best).cost
    # Without luck, what the priors add must stay within the standard error of one week's clicks.
    assert forecast.at(best).cost.sum() == pytest.approx(cost.sum(), abs=np.sqrt(cost @ best / 7))
    assert (forecast.best_bids(forecast.sale_profit / 2) < best).all()
    assert not forecast.best_bids(-forecast.sale_profit).any()
