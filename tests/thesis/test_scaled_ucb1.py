"""`ucb1` with its default arms and exploration."""

import numpy as np
import pandas as pd
import pytest

from shopbid.config.models import Limits, Policy
from shopbid.errors import InputError
from shopbid_simulation.engine import simulate
from shopbid_simulation.markets.named import named_market
from shopbid_strategies.thesis.arms import ladder
from shopbid_strategies.thesis.combined import ThesisOptions, ThesisStrategy
from tests.thesis.shops import MARGIN, UNLIMITED, bids_of, catalog_of, day, plan, reports_of

UCB1 = {"name": "ucb1"}
RUNGS = ladder(0.01).round(2)


def bids_over(days, first_bid, limits, demand=30):
    """A product with a reward of about 1 a click, whose best bid is 0.50."""
    bids = [first_bid] * 20
    for today in range(20, 20 + days):
        clicks = demand * np.array(bids)
        reports = reports_of("a", clicks, np.array(bids), 0.04 * clicks.sum())
        bids.append(
            plan(UCB1, catalog_of(a=100), reports, bids_of("a", bids), today=today, limits=limits).bid["a"]
        )
    return np.array(bids[20:])


@pytest.mark.parametrize(("first_bid", "max_step"), [(0.03, 0.3), (0.47, 0.3), (4.0, 0.3), (0.47, 0.1)])
def test_it_finds_the_best_rungs_from_any_bid_under_the_step_limit(first_bid, max_step):
    bids = bids_over(24, first_bid, {"max_step": max_step, "max_spend_rise": None})
    assert np.median(bids[-8:]) == pytest.approx(0.5, abs=0.12)
    if max_step == 0.3:
        assert np.isin(bids[-12:], RUNGS).all()


def test_the_default_step_reaches_each_rung_from_the_one_below():
    assert (np.diff(RUNGS) <= np.maximum(0.3 * RUNGS[:-1], 0.0101)).all()


def test_without_history_or_bids_it_starts_mid_ladder_at_any_price_level():
    prices = np.array([20, 500, 90_000])
    result = plan(UCB1, catalog_of(**dict(zip("abc", prices, strict=True))), today=0)
    assert result.bid.to_numpy() / (0.027 * MARGIN * prices) == pytest.approx(0.5, abs=0.1)


def test_days_without_any_click_raise_the_bids_only_if_bids_were_in_force():
    silence = reports_of("a", [0] * 20, 0, 0)
    unadvertised = plan(UCB1, catalog_of(a=8), silence, today=20).bid["a"]
    assert unadvertised == plan(UCB1, catalog_of(a=8), today=20).bid["a"]
    assert plan(UCB1, catalog_of(a=8), silence, bids_of("a", [0.03]), today=20).bid["a"] > 5 * unadvertised


def test_a_product_without_clicks_rests_on_its_highest_rung():
    assert set(bids_over(9, 1.0, UNLIMITED, demand=0)[-3:]) == {RUNGS[RUNGS <= 0.7 * 0.5 * 25].max()}


def test_a_new_product_takes_the_shops_rate_even_above_the_printed_cap():
    complete = reports_of("old", [100] * 100, 0.2, 5000)
    result = plan(UCB1, catalog_of(old=4, new=4), complete, today=100, account={"conversion_lag": [1]})
    assert result.conversion_rate["new"] == pytest.approx(0.5, abs=0.01)


def test_a_promotion_multiplies_the_reward():
    usual = plan(UCB1, catalog_of(a=100), today=0)
    promoted = plan(
        UCB1, catalog_of(a=100), today=0, promotions=[{"start": day(0), "end": day(0), "uplift": 1}]
    )
    assert promoted.reward_per_click["a"] == pytest.approx(2 * usual.reward_per_click["a"])
    assert promoted.bid["a"] > 1.6 * usual.bid["a"]


def test_a_quota_goes_to_the_change_that_is_worth_most():
    reports = pd.concat([reports_of(item, [n] * 10, 2, 0.3 * n) for item, n in (("quiet", 1), ("busy", 50))])
    bids = pd.concat([bids_of("quiet", [2.0]), bids_of("busy", [2.0])])
    result = plan(UCB1, catalog_of(quiet=50, busy=50), reports, bids, today=10, limits={"max_changes": 1})
    assert list(result.bid) == [2.0, 1.4]


def test_a_buckets_bid_is_capped_at_each_products_reward():
    strategy = {**UCB1, "pooling": "bucket", "buckets": "all"}
    bids = plan(strategy, catalog_of(cheap=3, dear=400, dearer=500), today=0).bid
    assert bids["dear"] == bids["dearer"] > 0.5
    assert bids["cheap"] == 0.02


@pytest.mark.parametrize(
    ("options", "message"),
    [
        ({"arms": []}, "arms"),
        ({"arms": [0.1, -0.2]}, "arms"),
        ({"buckets": "brnd"}, "brand"),
        ({"pooling": "bucket", "buckets": "brand"}, "catalogue lacks"),
    ],
)
def test_bad_options_are_refused(options, message):
    with pytest.raises(InputError, match=message):
        plan({**UCB1, **options}, catalog_of(a=50), today=0)


@pytest.mark.filterwarnings("error")
@pytest.mark.parametrize(
    ("market", "options", "max_changes"),
    [
        ("low-value", {}, None),
        ("no-history", {}, None),
        ("high-rate", {}, None),
        ("yen", {}, 20),
        ("standard", {"variant": "original"}, None),
        ("standard", {"pooling": "bucket"}, None),
    ],
)
def test_thesis_earns_most_of_the_best_profit(market, options, max_changes):
    shop, policy = named_market(market, products=400).shop(7), Policy(limits=Limits(max_changes=max_changes))
    result = simulate(shop, ThesisStrategy(ThesisOptions(**options)), 30, policy)
    assert result.profit.sum() > 0.5 * result.best_profit.sum()
