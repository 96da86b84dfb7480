"""Bids against optima that are known in closed form. A click earns 1.00 unless a test says otherwise."""

from unittest.mock import Mock

import numpy as np
import pytest

from shopbid_strategies.pooled import strategy
from tests.pooled.toy_shop import ToyShop, last_days
from tests.seeds import random


@pytest.mark.parametrize("elasticity", [0.4, 1, 2.5])
def test_first_price_bids_match_the_thesis_formula(elasticity):
    plan = ToyShop(elasticity=elasticity).plan()
    assert plan.elasticity.mean() == pytest.approx(elasticity, rel=0.1, abs=0.1)
    assert plan.bid.mean() == pytest.approx(elasticity / (1 + elasticity), abs=0.05)


def test_each_busy_product_gets_its_own_elasticity():
    elasticity = np.linspace(0.3, 2, 40)
    assert list(ToyShop(elasticity=elasticity, clicks_at_half=200).plan().elasticity) == pytest.approx(
        elasticity, abs=0.15
    )


def test_second_price_bids_are_the_reward_per_click():
    elasticity = np.linspace(0.7, 2, 40)
    plan = ToyShop(elasticity=elasticity, paid_share=elasticity / (1 + elasticity)).plan()
    assert list(plan.bid) == pytest.approx(list(plan.reward_per_click), rel=0.08)


def test_a_saturating_curve_is_not_chased():
    bids = ToyShop().bids
    plan = ToyShop(bids=bids, elasticity=0, clicks_at_half=60 * bids**2 / (bids**2 + 0.3**2)).plan()
    grid = np.linspace(0.01, 1, 100)
    assert plan.bid.mean() == pytest.approx(
        grid[np.argmax(grid**2 / (grid**2 + 0.3**2) * (1 - grid))], rel=0.12
    )


def test_clicks_that_convert_less_at_higher_bids_lower_the_bid():
    bids = ToyShop().bids
    plan = ToyShop(bids=bids, rate=0.04 * (bids / 0.5) ** -0.4, clicks_at_half=100).plan()
    # Profit is proportional to 0.5 ** 0.4 * bid ** 0.6 - bid ** 2.
    assert plan.bid.mean() == pytest.approx((0.3 * 0.5**0.4) ** (1 / 1.4), rel=0.15)


def test_a_rush_that_came_with_higher_bids_is_not_laid_to_them():
    bids = 0.5 * random().lognormal(0, 0.1, (84, 40)) * last_days(10, 1.5, 1)
    plan = ToyShop(bids=bids, clicks_at_half=last_days(10, 90, 30)).plan()
    assert plan.elasticity.mean() == pytest.approx(1, abs=0.25)


def test_ignored_days_teach_nothing():
    shop, ignore = ToyShop(), [{"start": "2026-05-10", "end": "2026-05-16"}]
    before = shop.plan(ignore=ignore).bid
    shop.reports.loc[shop.reports.date.between("2026-05-10", "2026-05-16"), ["clicks", "conversions"]] *= 9
    assert list(shop.plan(ignore=ignore).bid) == list(before)


def test_history_without_bids_teaches_rates_and_traffic():
    shop = ToyShop(bids=0.5)
    shop.bid_rows = None
    plan = shop.plan()
    assert plan.bid.mean() == pytest.approx(0.5, rel=0.1)
    assert plan.forecast_clicks.mean() == pytest.approx(30, rel=0.15)


def test_the_move_away_from_unrecorded_bids_shows_the_elasticity():
    shop = ToyShop(bids=last_days(10, np.geomspace(0.35, 0.7, 40), 0.5), elasticity=2, paid_share=0.9)
    shop.bid_rows = shop.bid_rows.tail(10 * 40)
    assert shop.plan().elasticity.mean() > 1.5


def test_a_later_day_without_recorded_bids_does_not_stand_for_the_old_ones():
    shop = ToyShop(bids=last_days(40, np.geomspace(0.35, 0.7, 40), 0.5), elasticity=2, paid_share=0.9)
    shop.bid_rows = shop.bid_rows.tail(40 * 40).assign(
        bid=lambda rows: rows.bid.mask(rows.date == "2026-05-28")
    )
    assert shop.plan().elasticity.mean() > 1.5


def test_a_new_rival_is_followed_within_weeks():
    plan = ToyShop(bids=0.5, clicks_at_half=last_days(21, np.append(10, np.full(39, 30)), 30)).plan()
    assert plan.forecast_clicks[0] / plan.bid[0] * 0.5 == pytest.approx(10, rel=0.25)


def test_a_spell_out_of_stock_in_old_reports_does_not_hide_the_elasticity():
    listed, elasticity = np.ones((84, 40)), np.tile([0.5, 1.8], 20)
    for product in range(40):
        listed[60 + product % 5 : 70 + product % 5, product] = 0
    shop = ToyShop(bids=last_days(10, 0.75, 0.5), elasticity=elasticity, clicks_at_half=30 * listed)
    shop.bid_rows = shop.bid_rows.tail(10 * 40)
    plan = shop.plan()
    assert np.corrcoef(plan.elasticity, elasticity)[0, 1] > 0.9


def test_rivals_who_move_show_the_elasticity_of_a_bid_that_hardly_does():
    rng = random(1)
    rivals = rng.lognormal(0, 0.4, (4, 40)).repeat(21, axis=0)
    bids, elasticity = 0.5 * rng.lognormal(0, 0.02, (84, 40)), np.linspace(0.5, 2, 40)
    shop = ToyShop(
        bids=bids,
        elasticity=elasticity,
        clicks_at_half=60 * rivals**-elasticity,
        paid_share=0.5 * (rivals / bids * 0.5) ** 0.3,
    )
    assert np.corrcoef(shop.plan().elasticity, elasticity)[0, 1] > 0.8


def test_unrecorded_bids_of_long_ago_do_not_pass_for_worse_clicks_at_higher_bids(monkeypatch):
    rate = random(2).gamma(3, 0.04 / 3, 300)
    old = ToyShop(products=300, days=330, rate=rate, clicks_at_half=1, bids=0.5, stream=9)
    # Bids that follow each product's luck, as a bidder's do.
    sales = old.reports.conversions.to_numpy().reshape(330, 300).cumsum(axis=0)
    followed = 12.5 * (3 + sales - np.diff(sales, axis=0, prepend=0)) / (75 + np.arange(330)[:, None])
    old.bid_rows["bid"], old.reports["cost"] = followed.ravel(), followed.ravel() * old.reports.clicks
    old.bid_rows = old.bid_rows.tail(325 * 300)
    monkeypatch.setattr(strategy, "PooledForecast", spy := Mock(wraps=strategy.PooledForecast))
    old.plan()
    _, _, rate_elasticity, _ = spy.call_args.args
    assert rate_elasticity > -0.1


def test_bids_scale_with_the_currency():
    euros = ToyShop(price=np.geomspace(40, 400, 40), paid_share=0.8)
    yen = ToyShop(price=euros.price, paid_share=0.8)
    for frame, columns in (
        (yen.catalog, ["price"]),
        (yen.bid_rows, ["bid"]),
        (yen.reports, ["cost", "conversion_value"]),
    ):
        frame[columns] *= 100
    assert list(yen.plan(account={"currency": "JPY"}).bid) == pytest.approx(list(100 * euros.plan().bid))
