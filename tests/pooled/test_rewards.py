"""Conversion rates and order values."""

from dataclasses import replace

import numpy as np
import pytest
from scipy.stats import gamma
from statsmodels.discrete.discrete_model import NegativeBinomial

from shopbid_simulation.baselines import FlatBid
from shopbid_simulation.engine import simulate
from shopbid_simulation.markets.named import named_market
from shopbid_strategies.pooled.conversion import ConversionRates
from shopbid_strategies.pooled.shrinkage import Belief, Guess, peer_rates
from shopbid_strategies.pooled.strategy import PooledOptions, PooledStrategy
from tests.pooled.toy_shop import ToyShop, last_days
from tests.seeds import random, seed


def test_the_regression_agrees_with_statsmodels():
    rng = random()
    covariate, exposure = rng.normal(size=5000), rng.lognormal(4, 1, 5000)
    counts = rng.poisson(exposure * 0.05 * np.exp(-0.4 * covariate) * rng.gamma(2, 0.5, 5000))
    design = np.column_stack([np.ones(5000), covariate])
    *coefficients, variance = NegativeBinomial(counts, design, exposure=exposure).fit(disp=0).params
    peers = peer_rates(counts, exposure, covariate[None], (), Guess(0.5, 1, (0,), 1, 0.1))
    assert peers.mean == pytest.approx(np.exp(design @ coefficients), rel=0.03)
    assert peers.variance == pytest.approx(variance, rel=0.1)


@pytest.mark.parametrize("variance", [0.01, 0.3, 1])
def test_intervals_agree_with_the_gamma_distribution(variance):
    ones = np.ones(1)
    belief = Belief(ones, variance * ones)
    rates = ConversionRates(belief, ones, ones, belief, ones, 0)
    for level in (0.05, 0.95):
        assert gamma.cdf(rates.quantile(level), 1 / variance, scale=variance) == pytest.approx(
            level, abs=0.015
        )


def test_intervals_cover_nine_in_ten_true_rates():
    rng = random(1)
    rate = 0.03 * rng.lognormal(0, 0.5, 600)
    plan = ToyShop(600, 42, rate=rate, clicks_at_half=rng.lognormal(0, 1.5, 600)).plan()
    assert 0.85 < ((plan.conversion_rate_low < rate) & (rate < plan.conversion_rate_high)).mean() < 0.95


def test_a_product_without_clicks_takes_its_brands_rate():
    good = np.arange(40) % 2 == 0
    shop = ToyShop(rate=np.where(good, 0.08, 0.02), clicks_at_half=30 * (np.arange(40) > 1))
    shop.catalog["brand"] = np.where(good, "good", "poor")
    plan = shop.plan()
    assert list(plan.conversion_rate[:2]) == pytest.approx([0.08, 0.02], rel=0.15)
    assert list(plan.own_evidence[:2]) == [0, 0]


def test_shrinkage_is_learned_from_the_shop():
    alike = ToyShop(200, clicks_at_half=2).plan()
    varied = ToyShop(200, clicks_at_half=2, rate=np.geomspace(0.005, 0.15, 200)).plan()
    assert alike.own_evidence.mean() < 0.35 < 0.7 < varied.own_evidence.mean()


def test_conversions_still_on_their_way_are_allowed_for():
    assert ToyShop(days=3, clicks_at_half=500).plan().conversion_rate.mean() == pytest.approx(0.04, rel=0.12)


@pytest.mark.parametrize("factor", [0.25, 3])
def test_one_products_new_rate_is_followed_within_three_weeks(factor):
    plan = ToyShop(
        rate=last_days(21, np.append(0.04 * factor, np.full(39, 0.04)), 0.04), clicks_at_half=100
    ).plan()
    assert 0.6 < plan.conversion_rate[0] / (0.04 * factor) < 1.8
    assert plan.conversion_rate[1:].mean() == pytest.approx(0.04, rel=0.1)


def test_the_whole_shops_new_rate_is_followed_within_three_weeks_unless_it_is_taken_for_a_fault():
    shop = ToyShop(rate=last_days(21, 0.02, 0.04))
    believed = shop.plan(limits={"tracking_shift_days": None})
    assert believed.conversion_rate.mean() == pytest.approx(0.02, rel=0.15)
    assert shop.plan().conversion_rate.mean() == pytest.approx(0.04, rel=0.15)


def test_the_merchants_own_bids_are_a_hint_where_clicks_are_few():
    rate = np.geomspace(0.01, 0.16, 200)
    plan = ToyShop(200, days=28, rate=rate, bids=12 * rate, clicks_at_half=0.5, elasticity=0).plan()
    assert np.corrcoef(np.log(plan.conversion_rate), np.log(rate))[0, 1] > 0.9


def test_evidence_from_another_price_counts_for_less():
    shop = named_market("thesis").shop(seed())
    days = []
    simulate(shop, FlatBid(0.2), 60, on_day=days.append)
    record, strategy = days[-1].plan.record, PooledStrategy(PooledOptions())
    rows = record.history.rows
    repriced = replace(rows, price=rows.price * np.where(rows.product == 0, 2, 1))
    same, other = (
        strategy.propose(each).figures["own_evidence"][0]
        for each in (record, replace(record, history=replace(record.history, rows=repriced)))
    )
    assert other < same / 2


def test_a_promotion_counts_on_its_days_and_is_then_forgotten():
    shop = ToyShop(rate=last_days(5, 0.12, 0.04))
    past = {"start": "2026-05-27", "end": "2026-05-31", "uplift": 2}
    present = {"start": "2026-06-01", "end": "2026-06-01", "uplift": 0.5}
    after, during = shop.plan(promotions=[past]), shop.plan(promotions=[past, present])
    assert after.conversion_rate.mean() == pytest.approx(0.04, rel=0.1)
    assert list(during.conversion_rate) == pytest.approx(list(1.5 * after.conversion_rate))
    assert (during.bid > 1.25 * after.bid).all()


@pytest.mark.parametrize(("basket", "learned"), [(0.7, 0.7), (1.6, 1.6), (0, 1), (100, 1)])
def test_order_values_correct_the_price_unless_they_are_absurd(basket, learned):
    assert list(ToyShop(basket=basket).plan().basket_factor) == pytest.approx([learned] * 40, rel=0.02)


@pytest.mark.parametrize("basket", [0.2, 12, 100])
def test_values_that_the_config_calls_revenue_are_believed(basket):
    plan = ToyShop(basket=basket, rate=0.004).plan(economics={"conversion_value": "revenue"})
    assert list(plan.basket_factor) == pytest.approx([basket] * 40, rel=0.05)


def test_conversions_without_a_value_earn_nothing():
    shop = ToyShop(clicks_at_half=3)
    sound = shop.plan().reward_per_click.mean()
    shop.reports["conversions"] += random().binomial(shop.reports["clicks"], 0.02)
    assert shop.plan().reward_per_click.mean() == pytest.approx(sound, rel=0.05)


def test_one_bestsellers_wrong_price_does_not_move_the_others():
    shop = ToyShop(clicks_at_half=np.append(300, np.full(39, 10)))
    sound = shop.plan().bid[1:]
    shop.catalog.loc[0, "price"] = 0.3
    assert shop.plan().bid[1:].mean() == pytest.approx(sound.mean(), rel=0.05)


def test_one_huge_order_hardly_moves_a_bid():
    shop = ToyShop(clicks_at_half=2)
    before = shop.plan().bid
    shop.reports.loc[shop.reports.query("conversions > 0").index[-1], "conversion_value"] = 100_000
    assert list(shop.plan().bid) == pytest.approx(list(before), rel=0.05)


def test_orders_at_an_old_price_do_not_hide_a_price_cut():
    shop = ToyShop()
    before = shop.plan().reward_per_click[0]
    shop.catalog.loc[0, "price"] = 50
    assert shop.plan().reward_per_click[0] < 0.65 * before
