"""Conversion rates and order values."""

from dataclasses import replace

import numpy as np
import pytest
from scipy.stats import gamma
from statsmodels.discrete.discrete_model import NegativeBinomial

from shopbid_simulation.baselines import FlatBid
from shopbid_simulation.engine import simulate
from shopbid_simulation.markets.named import named_market
from shopbid_strategies.estimates import conversion
from shopbid_strategies.estimates.conversion import ConversionRates
from shopbid_strategies.estimates.shrinkage import Belief, Guess, peer_rates
from shopbid_strategies.pooled.strategy import PooledOptions, PooledStrategy
from tests.pooled.toy_shop import ToyShop, last_days
from tests.seeds import Z, random, seed

# Data without noise takes the variance between products, and that of counts over Poisson's, to their floors.
LEAST_VARIANCE, LEAST_NOISE = 0.033, 0.3


def test_the_regression_agrees_with_statsmodels():
    rng = random()
    covariate, exposure = rng.normal(size=5000), rng.lognormal(4, 1, 5000)
    counts = rng.poisson(exposure * 0.05 * np.exp(-0.4 * covariate) * rng.gamma(2, 0.5, 5000))
    design = np.column_stack([np.ones(5000), covariate])
    fit = NegativeBinomial(counts, design, exposure=exposure).fit(disp=0)
    peers = peer_rates(counts, exposure, covariate[None], (), Guess(0.5, 1, (0,), 1, 0.1))
    # Both see the same counts. The coefficients differ only through the weights, so by little of their error.
    slope, level = np.polyfit(covariate, np.log(peers.mean), 1)
    assert [level, slope] == pytest.approx(fit.params[:2], abs=fit.bse[:2].min() / 4)
    # An estimate that is at least half as efficient strays from the likeliest by at most that one's error.
    assert peers.variance == pytest.approx(fit.params[2], abs=Z * fit.bse[2])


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
    rng, count = random(1), 2400
    rate = rng.gamma(4, 0.03 / 4, count)
    plan = ToyShop(count, 42, rate=rate, clicks_at_half=rng.lognormal(0, 1.5, count), noisy=True).plan()
    covered = (plan.conversion_rate_low < rate) & (rate < plan.conversion_rate_high)
    # Besides the binomial error, all intervals share that of the learned variance between products.
    # Each 1% of that moves coverage by up to 0.17 points.
    error = np.sqrt(0.9 * 0.1 / count + 0.17**2 * 2 / (plan.own_evidence**2).sum())
    assert covered.mean() == pytest.approx(0.9, abs=Z * error)


def test_a_product_without_clicks_takes_its_brands_rate():
    good = np.arange(40) % 2 == 0
    shop = ToyShop(bids=0.5, rate=np.where(good, 0.08, 0.02), clicks_at_half=30 * (np.arange(40) > 1))
    shop.catalog["brand"] = np.where(good, "good", "poor")
    plan = shop.plan()
    assert list(plan.conversion_rate[:2]) == pytest.approx([0.08, 0.02], rel=0.01)
    assert list(plan.own_evidence[:2]) == [0, 0]


def odds(share):
    return share / (1 - share)


def test_shrinkage_is_learned_from_the_shop():
    rate = np.geomspace(0.005, 0.15, 200)
    alike, varied = (
        ToyShop(200, bids=0.5, clicks_at_half=2, rate=each).plan() for each in (rate.mean(), rate)
    )
    # The odds of own evidence follow the variance between products, plus a few percent of doubt about the peers.
    assert odds(varied.own_evidence.mean()) / odds(alike.own_evidence.mean()) == pytest.approx(
        rate.var() / rate.mean() ** 2 / LEAST_VARIANCE, rel=0.1
    )


def test_conversions_still_on_their_way_are_allowed_for():
    assert ToyShop(days=3, clicks_at_half=500).plan().conversion_rate.mean() == pytest.approx(0.04, rel=0.01)


@pytest.mark.parametrize("factor", [0.25, 3])
def test_one_products_new_rate_is_followed_within_three_weeks(factor):
    rate = 0.04 * last_days(21, np.append(factor, np.ones(39)), 1)
    shop = ToyShop(bids=0.5, rate=rate, clicks_at_half=100)
    plan = shop.plan()
    # The Gamma posterior from the peers and the three weeks alone, of which a twentieth is still on its way.
    prior, due = 1 / LEAST_VARIANCE, 0.95 * 21 * 100 * 0.04 / LEAST_NOISE
    assert plan.conversion_rate[0] == pytest.approx(0.04 * (prior + factor * due) / (prior + due), rel=0.03)
    assert plan.conversion_rate[1:].mean() == pytest.approx(0.04, rel=0.01)


def test_the_whole_shops_new_rate_is_followed_within_three_weeks_unless_it_is_taken_for_a_fault():
    shop = ToyShop(bids=0.5, rate=last_days(21, 0.02, 0.04))
    believed = shop.plan(limits={"tracking_shift_days": None})
    # A random walk smooths the step, but nine tenths of it must be made.
    assert believed.conversion_rate.mean() == pytest.approx(0.02, abs=0.002)
    assert shop.plan().conversion_rate.mean() == pytest.approx(0.04, rel=0.01)


def test_the_merchants_own_bids_are_a_hint_where_clicks_are_few():
    rate = np.geomspace(0.01, 0.16, 200)
    shop = ToyShop(200, days=28, rate=rate, bids=12 * rate, clicks_at_half=0.5, elasticity=0)
    slope, _ = np.polyfit(np.log(rate), np.log(shop.plan().conversion_rate), 1)
    # The true slope of 1 meets a prior of 0.3 +- 0.3, which keeps no more than this share.
    pull = 0.3**-2 / (0.3**-2 + shop.reports.conversions.sum() * np.log(rate).var())
    assert 1 - 0.7 * pull < slope < 1


def test_evidence_from_another_price_counts_for_less(monkeypatch):
    days = []
    simulate(named_market("thesis").shop(seed()), FlatBid(0.2), 20, on_day=days.append)
    record, strategy = days[-1].plan.record, PooledStrategy(PooledOptions())
    rows = record.history.rows
    repriced = replace(rows, price=rows.price * np.where(rows.product == 0, 2, 1))
    # At twice the price, it takes 13 clicks to tell as much as one.
    share = np.where(rows.product == 0, 1 / (1 + (np.log(2) / 0.2) ** 2), 1)
    fewer = replace(rows, **{name: getattr(rows, name) * share for name in ("clicks", "cost", "conversions")})
    # Scaled counts would look less noisy, and less busy.
    monkeypatch.setattr(conversion, "_traffic", lambda record: np.zeros(len(record.products)))
    monkeypatch.setattr(conversion, "_noise", lambda record: 1)
    found, expected = (
        strategy.propose(replace(record, history=replace(record.history, rows=each))).figures["own_evidence"]
        for each in (repriced, fewer)
    )
    assert found == pytest.approx(expected, rel=1e-4)


def test_a_promotion_counts_on_its_days_and_is_then_forgotten():
    shop = ToyShop(rate=last_days(5, 0.12, 0.04))
    past = {"start": "2026-05-27", "end": "2026-05-31", "uplift": 2}
    present = {"start": "2026-06-01", "end": "2026-06-01", "uplift": 0.5}
    after, during = shop.plan(promotions=[past]), shop.plan(promotions=[past, present])
    assert after.conversion_rate.mean() == pytest.approx(0.04, rel=0.01)
    assert list(during.conversion_rate) == pytest.approx(list(1.5 * after.conversion_rate))
    assert list(during.best_bid) == pytest.approx(list(1.5 * after.best_bid), rel=0.01)


@pytest.mark.parametrize(("basket", "learned"), [(0.7, 0.7), (1.6, 1.6), (0, 1), (100, 1)])
def test_order_values_correct_the_price_unless_they_are_absurd(basket, learned):
    assert list(ToyShop(basket=basket).plan().basket_factor) == pytest.approx([learned] * 40, rel=0.01)


@pytest.mark.parametrize("basket", [0.2, 12, 100])
def test_values_that_the_config_calls_revenue_are_believed(basket):
    plan = ToyShop(basket=basket, rate=0.004).plan(economics={"conversion_value": "revenue"})
    assert list(plan.basket_factor) == pytest.approx([basket] * 40, rel=0.01)


def test_conversions_without_a_value_earn_nothing():
    shop = ToyShop()
    shop.reports["conversions"] *= 1.5
    assert shop.plan().reward_per_click.mean() == pytest.approx(1, rel=0.01)


def test_rows_of_conversions_without_a_value_earn_nothing():
    shop = ToyShop(bids=0.5)
    shop.reports.loc[shop.reports.index % 3 == 0, "conversion_value"] = 0
    assert shop.plan().reward_per_click.mean() == pytest.approx(2 / 3, rel=0.01)


def test_one_bestsellers_wrong_price_does_not_move_the_others():
    shop = ToyShop(clicks_at_half=np.append(300, np.full(39, 10)))
    sound = shop.plan().bid[1:]
    shop.catalog.loc[0, "price"] = 0.3
    assert shop.plan().bid[1:].mean() == pytest.approx(sound.mean(), abs=0.01)


def test_one_huge_order_hardly_moves_a_bid():
    shop = ToyShop(bids=0.5, clicks_at_half=2)
    shop.reports.loc[0, ["conversions", "conversion_value"]] = 1, 100
    before = shop.plan().best_bid
    shop.reports.loc[0, "conversion_value"] = 100_000
    # It counts as an order and a half, among the product's own at worst.
    orders = shop.reports.conversions[::40].sum()
    assert list(shop.plan().best_bid) == pytest.approx(list(before), rel=0.5 / orders)


def test_orders_at_an_old_price_do_not_hide_a_price_cut():
    shop = ToyShop()
    shop.catalog.loc[0, "price"] = 50
    assert shop.plan().basket_factor[0] == pytest.approx(1, rel=0.01)


@pytest.mark.parametrize("error", [0.01, 0.1, 10, 100])
@pytest.mark.parametrize("wrong", [slice(1), slice(None, None, 10)], ids=["bestseller", "a tenth"])
def test_wrong_prices_do_not_move_the_order_values_of_products_without_orders(wrong, error):
    clicks = np.concatenate([[300], np.full(79, 5), np.zeros(9)])
    shop = ToyShop(89, 42, price=np.tile([20.0, 50.0, 100.0], 30)[:89], clicks_at_half=clicks)
    shop.catalog.loc[shop.catalog.index[wrong], "price"] *= error
    plan = shop.plan(economics={"conversion_value": "revenue"})
    assert list(plan.basket_factor[81:]) == pytest.approx([1] * 8, rel=0.02)


def test_large_orders_keep_their_value():
    shop = ToyShop(bids=0.5, clicks_at_half=25)
    # One order in 199 is worth twenty, which adds nearly a tenth to the shop's value.
    shop.reports.loc[shop.reports.index % 199 == 0, "conversion_value"] *= 20
    assert shop.plan().basket_factor.mean() == pytest.approx(1 + 19 / 199, rel=0.015)


def test_order_values_follow_the_price_as_far_as_the_shops_do():
    price = np.geomspace(20, 500, 40)
    shop = ToyShop(price=price, basket=(price / 100) ** -0.4, clicks_at_half=30 * (np.arange(40) % 2))
    assert list(shop.plan().basket_factor) == pytest.approx(list((price / 100) ** -0.4), rel=0.02)


@pytest.mark.parametrize("column", ["item_group_id", "title"])
def test_a_new_variant_takes_after_its_siblings_and_a_blank_is_no_parent(column):
    parent = np.arange(240) // 4
    rate = np.where(parent % 2, 0.02, 0.06)
    shop = ToyShop(240, 28, bids=0.5, rate=rate, clicks_at_half=30 * (np.arange(240) % 4 > 0))
    shop.catalog[column] = np.where((parent < 20) & (parent % 2 == 0), "", parent.astype(str))
    new = shop.plan().conversion_rate[::4].to_numpy()
    # Three siblings that share nine tenths of the variance leave a few percent to the shop's mean.
    assert list(new[20:]) == pytest.approx(list(rate[80::4]), rel=0.08)
    assert list(new[:20:2]) == pytest.approx([0.04] * 10, rel=0.02)


def test_traffic_is_evidence_unless_a_change_of_bid_caused_it(monkeypatch):
    clicks = np.geomspace(1, 30, 200)
    rate, raised = 0.05 * clicks**-0.3, np.arange(200) % 20 == 0
    shop = ToyShop(
        200, 28, bids=last_days(27, 0.5 + 1.5 * raised, 0.5, of=28), rate=rate, clicks_at_half=clicks
    )
    found = []
    monkeypatch.setattr(conversion, "with_variants", lambda peers, *_: found.append(peers.mean) or peers)
    shop.plan()
    # Four times the clicks would otherwise lower what is expected of a product by a third.
    assert list(found[0]) == pytest.approx(list(rate), rel=0.1)


def test_the_range_allows_for_rates_that_stray_from_week_to_week():
    rng, weeks = random(), 12
    weekly = 0.04 * rng.gamma(1 / 0.09, 0.09, (weeks + 1, 300))
    plan = ToyShop(300, bids=0.5, rate=weekly[:-1].repeat(7, axis=0), clicks_at_half=100, noisy=True).plan()
    covered = (plan.conversion_rate_low < weekly[-1]) & (weekly[-1] < plan.conversion_rate_high)
    assert covered.mean() == pytest.approx(0.9, abs=Z * np.sqrt(0.9 * 0.1 / 300))
