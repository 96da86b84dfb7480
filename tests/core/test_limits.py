import numpy as np
import pandas as pd
import pytest
from hypothesis import HealthCheck, given, settings
from hypothesis import strategies as st

import shopbid
from tests.core.scripted import ITEMS, day, steady_reports


def plan(stage, bids, limits=None, reports=None, **config):
    items = [f"p{index}" for index in range(len(bids))]
    return shopbid.recommend(
        steady_reports(day(-14), day(-1), items) if reports is None else reports,
        pd.DataFrame({"item_id": items, "price": 50.0}),
        pd.DataFrame({"date": day(-14), "item_id": items, "bid": bids}),
        today=day(0),
        config={
            "strategy": {"name": "scripted"},
            "economics": {"margin": 0.25},
            "limits": {"max_spend_rise": None, **(limits or {})},
            **config,
        },
    )


@pytest.mark.parametrize(
    ("bid", "target", "expected"),
    [
        (0.30, 5, 0.39),
        (0.30, 0, 0.21),
        (0.02, 5, 0.03),
        (0.02, 0, 0.01),
        (0.01, 0, 0.01),
        (np.nan, 5, 5),
        (2, 2.01, 2.01),
    ],
)
def test_the_step(stage, bid, target, expected):
    stage.target = target
    assert plan(stage, [bid])["bid"][0] == expected


def test_a_cut_to_a_lowered_cap_is_not_slowed(stage):
    stage.target = 0.1
    assert plan(stage, [3.0, 0.6], {"max_bid": 0.505})["bid"].tolist() == [0.5, 0.42]


def test_cuts_after_a_promotion_are_not_slowed_and_its_days_teach_nothing(stage):
    stage.target = 0.1
    promotion = {"start": day(-3), "end": day(-1), "uplift": 1, "match": {"item_id": "P0"}}
    assert plan(stage, [1.0, 1.0], promotions=[promotion])["bid"].tolist() == [0.1, 0.7]
    history = stage.records[-1].history
    assert (
        (~history.ordinary).sum(axis=0).tolist()
        == history.per_product(~history.rows.trusted).tolist()
        == [3, 0]
    )


def test_yen_bids_are_whole(stage):
    stage.target = 33.4
    assert plan(stage, [30, 2], account={"currency": "JPY"})["bid"].tolist() == [33, 3]


def test_overrides(stage):
    overrides = [
        {"match": {"item_id": "p0"}, "pinned_bid": 1.5},
        {"match": {"item_id": ["p1", "p2"]}, "max_bid": 0.33},
        {"match": {"item_id": "p2"}, "excluded": True},
        {"match": {"item_id": "p3"}, "margin": 0},
    ]
    result = plan(stage, [0.3, 0.3, 0.5, 0.3], overrides=overrides)
    assert result["bid"].tolist() == [1.5, 0.33, 0.5, 0.21]
    assert result["reason"].tolist() == ["pinned", "scripted", "excluded", "unprofitable"]


def test_the_holdout_is_stable_and_keeps_its_bids(stage):
    small, large = (plan(stage, [0.3] * count, holdout={"share": 0.2}, seed=count) for count in (300, 900))
    held = large["reason"] == "holdout"
    assert 0.16 < held.mean() < 0.24
    assert held[:300].equals(small["reason"] == "holdout")
    assert (large["bid"] == np.where(held, 0.3, 0.39)).all()


@pytest.mark.parametrize("bid", [0.02, 0.30])
def test_raises_are_scaled_back_to_the_spend_limit(stage, bid):
    result = plan(stage, [bid] * 200, {"max_spend_rise": 0.5})
    assert 1.45 < result["forecast_cost"].sum() / (200 * 4.0) <= 1.5
    assert (result["bid"] >= bid).all()


def test_without_a_known_bid_raises_start_from_the_price_paid(stage):
    assert plan(stage, [np.nan], {"max_spend_rise": 0.5})["bid"][0] == 0.24


def test_without_spend_there_is_no_spend_limit(stage):
    assert plan(stage, [0.3], {"max_spend_rise": 0.5}, reports=pd.DataFrame())["bid"][0] == 0.39


def test_a_shop_that_is_starting_is_limited_from_its_highest_day(stage):
    reports = pd.concat(
        steady_reports(day(-ago), day(-ago), ["p0"], cost=cost, conversions=0.3)
        for ago, cost in ((2, 2.0), (1, 4.0))
    )
    # The mean of 3.00 a day may double, which the square of 0.42 / 0.30 just fits.
    assert plan(stage, [0.3], {"max_spend_rise": 0.5, "max_step": None}, reports)["bid"][0] == 0.42


def test_a_promotions_spend_is_allowed_for(stage):
    promotion = {"start": day(0), "end": day(2), "uplift": "50%"}
    assert plan(stage, [0.3], {"max_spend_rise": 0.5}, promotions=[promotion])["bid"][0] == 0.39
    assert stage.records[-1].uplift[0] == 1.5


def test_a_budget_limited_campaign_gets_no_net_raise(stage):
    stage.catalog["campaign"] = ["North", "South", "South"]
    stage.budget_limited = [(day(-1), "South")]
    stage.target = [1.0, 1.0, 0.27]
    stage.run()
    assert list(stage.bids.values()) == [0.39, 0.32, 0.27]


def test_a_change_that_waits_gets_its_turn(stage):
    stage.configure({"max_changes": 1})
    stage.target = lambda record: record.bids + np.array([0.03, 0.02, 0.02])
    for offset in range(12):
        stage.run(offset)
    assert stage.pushed[0] == "A-1"
    assert (len(stage.pushed), set(stage.pushed)) == (12, set(ITEMS))


cents = st.integers(1, 400).map(lambda count: count / 100)


@settings(derandomize=True, deadline=None, max_examples=80, suppress_health_check=list(HealthCheck))
@given(
    products=st.lists(st.tuples(cents | st.just(np.nan), st.floats(0, 50)), min_size=1, max_size=8),
    max_bid=cents,
    max_step=st.floats(0.01, 2),
    max_changes=st.none() | st.integers(0, 8),
    max_spend_rise=st.none() | st.floats(0, 1),
)
def test_no_plan_passes_a_limit(stage, products, **limits):
    before, stage.target = np.array(products).T
    after = plan(stage, before, limits)["bid"].to_numpy()
    changed = ~np.isclose(after, before, equal_nan=True)
    assert limits["max_changes"] is None or changed.sum() <= limits["max_changes"]
    assert limits["max_changes"] is not None or (after <= limits["max_bid"]).all()
    after, before, wanted = after[changed], before[changed], stage.target[changed]
    assert ((after >= 0.01) & (after <= limits["max_bid"]) & (after == after.round(2))).all()
    too_far = np.abs(after - before) > np.maximum(before * limits["max_step"], 0.01) + 1e-9
    assert (after[too_far] == limits["max_bid"]).all()
    assert not (too_far & (after > before)).any()
    assert not ((after > before) & (after > wanted + 0.005001)).any()


@pytest.mark.parametrize(("conversions", "ceiling"), [(0.3, 1.5 * 28), (30, 1.5 * 40)])
def test_spend_that_has_paid_may_keep_growing(stage, conversions, ceiling):
    reports = pd.concat(
        steady_reports(day(first), day(first + 6), ["p0"], 600, cost, conversions * cost / 40)
        for first, cost in ((-14, 16.0), (-7, 40.0))
    )
    limits = {"max_spend_rise": 0.5, "max_step": None, "tracking_shift_days": None}
    assert plan(stage, [0.3], limits, reports)["forecast_cost"][0] == pytest.approx(ceiling, rel=0.06)
