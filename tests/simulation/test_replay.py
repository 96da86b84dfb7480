from dataclasses import replace
from functools import cache

import numpy as np
import pandas as pd
import pytest

from shopbid.errors import InputError
from shopbid_adapters.mock.shop import Traffic
from shopbid_simulation.baselines import OldBids
from shopbid_simulation.bidders import named_bidder
from shopbid_simulation.engine import simulate
from shopbid_simulation.markets.named import OPENING, named_market
from shopbid_simulation.markets.own_history import ReplayOptions, replay_market
from shopbid_simulation.markets.replay import ClickLog, RealPrices, replay_shop

PRODUCTS = 400


def steady_log(days=1):
    """Each product has 50 clicks a day for 10, and orders of 20 and 60 that take 0 and 30 days."""
    product = np.arange(PRODUCTS)
    day = Traffic(
        product,
        np.full(PRODUCTS, 50),
        np.full(PRODUCTS, 10.0),
        np.repeat(product, 2),
        np.tile([20.0, 60.0], PRODUCTS),
        np.tile([0, 30], PRODUCTS),
    )
    catalog = pd.DataFrame({"item_id": product.astype(str), "price": 40.0, "margin": 0.25})
    return ClickLog(catalog, OPENING, (day,) * 14, (day,) * days)


def last_record(shop, days):
    seen = []
    simulate(shop, OldBids(), days, on_day=seen.append)
    return seen[-1].plan.record


@cache
def merchant():
    shop = named_market("standard", products=200, history_days=50).shop(0)
    return last_record(replace(shop, usual=replace(shop.usual, demand=30 * shop.usual.demand)), 1)


@pytest.mark.parametrize("second_price_share", [0, 0.5, 1])
def test_the_score_is_what_the_clicks_won_earn_on_average(second_price_share):
    shop = replay_shop(steady_log(60), 1, second_price_share)
    days = [shop.play(shop.date_of(day), shop.old_bids) for day in range(60)]
    truth = shop.truth(OPENING)
    clicks, cost, orders = truth.at(shop.old_bids)
    drawn = shop.log.totals(days).sum(axis=1) / 60
    np.testing.assert_allclose(drawn, [clicks.sum(), cost.sum(), orders.sum(), 40 * orders.sum()], rtol=0.015)
    assert truth.profit(shop.old_bids).sum() == pytest.approx(10 * orders.sum() - cost.sum())
    assert np.allclose(days[0].cost / days[0].clicks, shop.old_bids[days[0].product]) == (
        not second_price_share
    )


def test_a_higher_bid_wins_the_same_clicks_and_more():
    shop = replay_shop(steady_log(), 0)
    none, low, high, all_of_them = (
        shop.log.totals([shop.play(OPENING, shop.old_bids * factor)]) for factor in (np.nan, 1, 1.1, 1e6)
    )
    assert not none.any()
    assert (high[[0, 2, 3]] >= low[[0, 2, 3]]).all()
    assert (all_of_them[[0, 2, 3]].T == [50, 2, 80]).all()


@pytest.mark.parametrize("second_price_share", [0, 0.6, 1])
def test_no_bid_earns_more_than_the_auctions_best(second_price_share):
    auction = replay_shop(steady_log(), 0, second_price_share).usual
    auction = replace(auction, order_value=auction.order_value * np.geomspace(0.02, 1000, PRODUCTS))
    best = auction.best_bids()
    for factor in (0.5, 0.99, 1.01, 2):
        assert (auction.profit(best) >= auction.profit(best * factor) * (1 - 1e-12)).all()


def test_an_order_shows_only_when_its_lag_has_passed():
    history = last_record(replay_shop(steady_log(18), 0), 18).history
    value_of_an_order = history.per_day(history.rows.conversion_value) / history.per_day(
        history.rows.conversions
    )
    assert value_of_an_order[0] > 35
    assert (value_of_an_order[1:] == 20).all()


def test_a_replay_has_no_oracle():
    with pytest.raises(InputError, match="told-curves"):
        named_bidder("oracle").variants[""](replay_shop(steady_log(), 0), 1)


@pytest.mark.parametrize("paid_share", [0.1, 0.5, 0.8, 1, np.nan])
def test_the_old_bids_pay_the_real_cost_per_click(paid_share):
    shares = np.full(PRODUCTS, paid_share)
    shop = replay_shop(steady_log(), 0, real=RealPrices(0.2 / shares, shares))
    np.testing.assert_allclose(
        shop.usual.cpc(shop.old_bids), 0.2, rtol=0.03 if np.isnan(paid_share) else 1e-6
    )


def test_a_merchants_replay_offers_their_sound_and_mature_days():
    record = merchant()
    history, rows = record.history, record.history.rows
    history = replace(history, covered=np.arange(50) != 3, rows=replace(rows, trusted=rows.day != 30))
    market = replay_market(replace(record, history=history), "EUR", ReplayOptions(), 10)
    shop = market.shop(0)
    kept = (history.maturity >= 0.9) & ~np.isin(np.arange(50), [3, 30])
    assert 14 + 10 < kept.sum() < 48
    offered = shop.log.past + shop.log.future
    np.testing.assert_array_equal([day.clicks.sum() for day in offered], history.per_day(rows.clicks)[kept])
    np.testing.assert_allclose(
        [day.order_value.sum() for day in offered], history.per_day(rows.conversion_value)[kept]
    )
    np.testing.assert_allclose(shop.old_bids, record.first_bids)
    lags = np.concatenate([day.order_lag_days for day in offered])
    assert (lags == 0).mean() == pytest.approx(history.maturity[-1], abs=0.05)
    clicks, cost, *_ = shop.log.totals(shop.log.past)
    assert clicks @ shop.usual.cpc(shop.old_bids) == pytest.approx(cost.sum(), rel=0.05)


def test_too_short_a_history_says_how_many_days_it_allows():
    with pytest.raises(InputError, match=r"give --days \d+ or fewer"):
        replay_market(merchant(), "EUR", ReplayOptions(), 45)
    record = last_record(named_market("standard", products=50, history_days=3).shop(0), 1)
    with pytest.raises(InputError, match="supply a longer history"):
        replay_market(record, "EUR", ReplayOptions())
