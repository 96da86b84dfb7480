from dataclasses import replace
from datetime import date

import numpy as np
import pytest

from benchmarks.mock_shape import shape
from shopbid_adapters.mock.generator import generate_shop
from shopbid_adapters.mock.kinds import KINDS, ShopOptions
from shopbid_adapters.mock.shop import LONGEST_LAG_DAYS, Change

DAY = date(2026, 3, 2)


def make_shop(seed=1, products=400, **options):
    return generate_shop(ShopOptions(products=products, **options), seed, DAY)


def without_budgets(shop):
    if not hasattr(shop, "budgets"):
        return shop
    return replace(shop, budgets=replace(shop.budgets, daily=shop.budgets.daily * np.inf))


def clicks_at(shop, bids, day=DAY):
    traffic = shop.play(day, bids)
    return np.bincount(traffic.product, traffic.clicks, len(shop))


def test_the_default_shop_has_the_shape_of_the_thesis_data():
    measured = shape(seed=7)
    assert measured.clicks_a_day == pytest.approx(0.22, rel=0.07)
    assert measured.conversion_rate == pytest.approx(0.027, rel=0.05)
    assert measured.never_clicked == pytest.approx(5398, rel=0.1)
    assert 20 < measured.mips < 140


@pytest.mark.parametrize("kind", KINDS)
def test_played_days_average_to_the_truth(kind):
    shop = without_budgets(make_shop(kind=kind))
    shop = replace(shop, usual=replace(shop.usual, demand=np.full(len(shop), 100.0)))
    drawn, expected = np.zeros((2, 4))
    for day in map(shop.date_of, range(25)):
        traffic, truth = shop.play(day, shop.old_bids), shop.truth(day)
        clicks, cost, conversions = truth.at(shop.old_bids)
        drawn += traffic.clicks.sum(), traffic.cost.sum(), len(traffic.order_row), traffic.order_value.sum()
        expected += clicks.sum(), cost.sum(), conversions.sum(), conversions @ truth.order_value
        assert (traffic.cost <= traffic.clicks * shop.old_bids[traffic.product]).all()
    np.testing.assert_allclose(drawn[:2], expected[:2], rtol=0.015)
    np.testing.assert_allclose(drawn[2:], expected[2:], rtol=0.045)


@pytest.mark.parametrize("kind", KINDS)
def test_no_bid_on_a_fine_grid_beats_the_best_bids(kind):
    shop = without_budgets(make_shop(kind=kind, products=100))
    truth, best = shop.truth(DAY), shop.best_bids(DAY)
    on_grid = np.max([truth.profit(best * factor) for factor in np.geomspace(0.01, 100, 300)], axis=0)
    assert (truth.profit(best) >= on_grid * (1 - 1e-8)).all()


def test_draws_are_common_to_all_bids():
    shop = make_shop(products=3000)
    raised = np.arange(len(shop)) % 2 == 0
    before, after = clicks_at(shop, shop.old_bids), clicks_at(shop, shop.old_bids * (1 + raised))
    np.testing.assert_array_equal(after[~raised], before[~raised])
    assert (after >= before).all()
    assert after.sum() > before.sum()


def test_the_seed_and_the_date_fix_the_draws():
    bids = make_shop().old_bids
    clicks = clicks_at(make_shop(), bids)
    np.testing.assert_array_equal(clicks_at(make_shop(), bids), clicks)
    assert (clicks_at(replace(make_shop(), seed=2), bids) != clicks).any()
    assert (clicks_at(make_shop(), bids, date(2026, 3, 9)) != clicks).any()


def test_auctions_saturate():
    truth = make_shop().truth(DAY)
    assert truth.clicks(truth.going_price * 40).sum() < 1.02 * truth.clicks(truth.going_price * 10).sum()


def test_nothing_is_clicked_without_stock_or_a_bid():
    shop = make_shop(products=3000)
    assert 0.01 < (~shop.in_stock(DAY)).mean() < 0.08
    assert not clicks_at(shop, shop.old_bids * 5)[~shop.in_stock(DAY)].any()
    assert not clicks_at(shop, np.full(len(shop), np.nan)).any()


def test_conversions_arrive_late_but_all_arrive():
    shop = make_shop(kind="high-rate", products=14_003)
    traffic = shop.play(DAY, shop.old_bids)
    shown = [
        traffic.conversions(age)[0].sum() / len(traffic.order_row) for age in (1, 6, LONGEST_LAG_DAYS + 1)
    ]
    assert shown == pytest.approx([0.6, 0.9, 1], abs=0.04)
    assert shown[-1] == 1


@pytest.mark.parametrize(("kind", "moves"), [("standard", False), ("seasonal", True), ("rival", True)])
def test_best_bids_move_only_in_changing_markets(kind, moves):
    shop = make_shop(kind=kind)
    now, later = (shop.truth(shop.date_of(day)).best_bids() for day in (0, 40))
    assert (np.abs(later / now - 1).mean() > 0.02) == moves


def test_a_change_applies_to_its_days_and_products():
    chosen = np.arange(400) < 100
    shop = replace(make_shop(), changes=(Change(3, 2, chosen, conversion_factor=2),))
    for day, factor in ((2, 1), (3, 2), (4, 2), (5, 1)):
        rate = shop.truth(shop.date_of(day)).base_rate
        np.testing.assert_allclose(rate / shop.usual.base_rate, np.where(chosen, factor, 1))


def test_a_shop_of_one_product_plays():
    shop = make_shop(products=1)
    assert sum(clicks_at(shop, shop.old_bids_on(day), day)[0] for day in map(shop.date_of, range(-90, 0))) > 0
