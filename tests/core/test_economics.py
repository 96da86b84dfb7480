"""Order costs, overrides of the economics, and cart data, against sums done by hand."""

import numpy as np
import pandas as pd
import pytest
from numpy.testing import assert_allclose

import shopbid
from shopbid.config.loader import load_config, parse_policy
from shopbid.errors import InputError
from shopbid.planning.products import build_products
from shopbid.store.earnings import stored_earnings
from shopbid.store.store import read_store
from tests.core.scripted import DAY, day, steady_reports
from tests.core.steered import Automated, ScriptedSteering

OUTDOOR = pd.DataFrame(
    {
        "item_id": ["jacket-nl", "jacket-de", "tent-nl", "tent-de", "peg"],
        "price": [121.0, 119.0, 363.0, 297.5, 6.05],
        "regular_price": [121.0, 119.0, 363.0, 357.0, 6.05],
        "feed_label": ["NL", "DE", "NL", "DE", "NL"],
        "product_type_1": ["Jackets", "Jackets", "Tents", "Tents", "Tents"],
        "item_group_id": ["j", "j", "t", "t", "p"],
    }
)
DOCUMENTED = {
    "economics": {"margin": "40%", "vat_rate": "21%", "return_rate": "5%", "order_cost": 4.5},
    "overrides": [
        {"match": {"feed_label": "DE"}, "vat_rate": "19%", "order_cost": 7},
        {"match": {"product_type_1": "jackets"}, "return_rate": "30%"},
        {"match": {"product_type_1": "tents", "price": {"min": 300}}, "margin": "30%", "order_cost": 12},
    ],
}


def test_jackets_and_tents_in_two_countries():
    products = build_products(OUTDOOR, parse_policy(DOCUMENTED))
    # The German tent is on sale for under 300, and matches by its regular price.
    by_hand = [40 * 0.7 - 4.5, 40 * 0.7 - 7, 90 * 0.95 - 12, (90 - 50) * 0.95 - 12, 2 * 0.95 - 4.5]
    assert_allclose(products.sale_profit, by_hand)


def test_only_the_orders_that_the_ads_cause_cost_anything():
    rule = {"match": {"item_group_id": "j", "price": {"max": 119}}, "incrementality": 0.5, "vat_rate": 0.19}
    config = {"economics": {"margin": 0.4, "vat_rate": 0.21, "order_cost": 4}, "overrides": [rule]}
    assert_allclose(build_products(OUTDOOR, parse_policy(config)).sale_profit[:2], [36, 18])


@pytest.mark.parametrize(
    ("match", "complaint"),
    [
        ({"price": 50}, "write a range"),
        ({"price": {}}, "write a range"),
        ({"price": {"min": 9, "max": 3}}, "min is above max"),
        ({"prize": {"min": 9}}, "price"),
        ({}, "match"),
    ],
)
def test_a_bad_match_is_refused(match, complaint):
    with pytest.raises(InputError, match=complaint):
        parse_policy({"overrides": [{"match": match, "margin": 0.3}]})


def test_a_promotion_and_an_ignored_week_take_a_price_range(stage):
    stage.catalog["price"] = [40.0, 50.0, 60.0]
    stage.configure(
        ignore=[{"start": day(-9), "end": day(-3), "match": {"price": {"max": 45}}}],
        promotions=[{"start": DAY, "end": DAY, "uplift": 0.5, "match": {"price": {"min": 50}}}],
    )
    stage.run()
    history = stage.records[-1].history
    assert history.per_product(~history.rows.trusted).tolist() == [7, 0, 0]
    assert stage.records[-1].uplift.tolist() == [1, 1.5, 1.5]


def stored_profit(stage, offset, steered=False):
    config = load_config(stage.path).config
    with read_store(config.state_dir) as store:
        side = store.steered if steered else store
        (rows,) = stored_earnings(side, [day(offset)], np.full(4, 50.0), np.zeros(4), config.economics)
    return rows["gross_profit"]


@pytest.mark.parametrize(
    ("sent", "value"), [("revenue", 100), ("net-revenue", [80, 100, 80]), ("profit", [40, 50, 40])]
)
def test_past_days_pay_their_own_cost_once_an_order(stage, sent, value):
    stage.reports["conversion_value"] = np.resize(value, len(stage.reports))
    economics = {"margin": 0.5, "vat_rate": 0.25, "return_rate": 0.1, "conversion_value": sent}
    overrides = [{"match": {"item_id": "0017"}, "vat_rate": 0, "return_rate": 0.2}]
    for offset, order_cost in ((0, 4), (2, 5), (3, 5)):
        stage.configure(economics=economics | {"order_cost": order_cost}, overrides=overrides, mode="dry-run")
        assert not stage.run(offset).plan.holds
    history = stage.records[-1].history
    by_day = history.table(history.rows.gross_profit, np.arange(3))
    assert_allclose(by_day[[0, -2, -1]], [[32, 36, 32], [32, 36, 32], [31, 35, 31]], rtol=1e-6)
    assert_allclose([stored_profit(stage, offset) for offset in (-20, 1, 2)], by_day[[0, -2, -1]], rtol=1e-6)


@pytest.mark.parametrize(
    ("order_cost", "margin", "held"),
    [(12, 0.29, False), (120, 0.25, True), (0, 0.25, True), (12, 0.025, True)],
)
def test_a_slip_waits_but_a_small_change_in_a_thin_profit_does_not(stage, order_cost, margin, held):
    stage.configure(economics={"margin": 0.25, "order_cost": 12})
    stage.run()
    stage.configure(economics={"margin": margin, "order_cost": order_cost})
    assert any(hold.kind == "profit-jump" for hold in stage.run(1).plan.holds) == held


def shop(order_value=50.0, price=50.0, **carts):
    """Ten items with an order a day, in 20 clicks."""
    items = list("abcdefghij")
    reports = steady_reports(day(-60), day(-1), items).assign(campaign="A")
    figures = {"conversion_value": order_value, **carts}
    reports = reports.assign(**{name: np.resize(each, len(reports)) for name, each in figures.items()})
    catalog = pd.DataFrame({"item_id": items, "price": np.resize(price, len(items)), "campaign": "A"})
    return reports, catalog


def config_with(economics):
    economics = {"margin": 0.25, "conversion_value": "revenue", **economics}
    return {"economics": economics, "account": {"conversion_lag": [1]}}


def bids(frames, **economics):
    return shopbid.recommend(*frames, today=DAY, config=config_with(economics))


def targets(frames, **economics):
    in_force = pd.DataFrame({"date": [day(-60)], "campaign": "A", "target_roas": 12.5})
    return shopbid.recommend_targets(*frames, in_force, today=DAY, config=config_with(economics))


def test_a_cheap_product_is_judged_on_its_baskets():
    frames = shop(order_value=[10.0, 60.0], price=10.0)
    plan = bids(frames, order_cost=4.5)
    assert_allclose(plan["sale_profit"], -2)
    assert (plan["reason"] == "unprofitable").tolist() == [True, False] * 5
    assert_allclose((plan["reward_per_click"] / plan["conversion_rate"])[1::2], 15 - 4.5, rtol=0.03)
    shares = targets(frames, order_cost=4.5).products["profit_share"]
    assert (shares[::2] < 0).all()
    assert_allclose(shares[1::2], 10.5 / 60, rtol=0.03)


@pytest.mark.parametrize(("sent", "value"), [("revenue", 100.0), ("profit", 25.0)])
def test_the_break_even_roas_counts_the_cost_once_an_order(sent, value):
    campaign = targets(shop(value), order_cost=5, conversion_value=sent).campaigns.iloc[0]
    assert campaign["break_even_roas"] == pytest.approx(value / (25 - 5), rel=0.005)
    assert campaign["profit"] == pytest.approx(10 * (25 - 5 - 4), rel=0.005)


@pytest.mark.parametrize("match", [{"feed_label": "DE"}, {"campaign": "B"}])
def test_an_item_in_two_countries_earns_each_campaign_its_own(match):
    (reports, catalog), places = shop(119.0, 119.0), {"A": "NL", "B": "DE"}
    reports = pd.concat([reports.assign(campaign=name) for name in places])
    catalog = pd.concat([catalog.assign(campaign=name, feed_label=label) for name, label in places.items()])
    in_force = pd.DataFrame({"date": day(-60), "campaign": list(places), "target_roas": 119 / 4})
    rule = {"match": match, "vat_rate": 0.19, "return_rate": 0.2, "order_cost": 7}
    config = config_with({"vat_rate": 0, "order_cost": 4.75}) | {"overrides": [rule]}
    campaigns = shopbid.recommend_targets(reports, catalog, in_force, today=DAY, config=config).campaigns
    assert_allclose(campaigns["break_even_roas"], [119 / 25, 119 / 13], rtol=1e-3)
    assert_allclose(campaigns["profit"], [10 * (25 - 4), 10 * (13 - 4)], rtol=1e-3)


def test_a_rule_for_an_automated_campaign_needs_no_campaign_in_the_feed(stage):
    stage.automated = Automated()
    stage.automated.items = stage.automated.items[["item_id", "price"]]
    rule = {"match": {"campaign": "south"}, "order_cost": 5}
    stage.configure(adapter={"name": "steered"}, overrides=[rule], mode="dry-run")
    assert not [note for note in stage.run().plan.notes if "matches no product" in note]
    assert_allclose(stored_profit(stage, -1, steered=True), [12.5, 12.5, 7.5])


def test_a_mistyped_rule_for_one_automated_campaign_holds_its_target_alone(stage, monkeypatch):
    monkeypatch.setattr("shopbid.cycle.account_plan.build_steerer", lambda: ScriptedSteering)
    stage.automated = automated = Automated(wanted_tiers={})
    automated.items = automated.items[["item_id", "price"]]

    def run(offset, order_cost, **options):
        rule = {"match": {"campaign": "south"}, "order_cost": order_cost}
        stage.configure(adapter={"name": "steered", "target_campaigns": ["1", "2"]}, overrides=[rule])
        before, holds = dict(automated.targets), stage.run(offset, **options).plan.holds
        return holds, [key for key in before if automated.targets[key] != before[key]]

    assert run(0, 1) == ((), ["1", "2"])
    (hold,), moved = run(7, 10)
    assert (hold.kind, moved) == ("profit-jump", ["1"])
    assert "-78% in South" in hold.message
    assert run(8, 10) == ((hold,), [])
    assert run(9, 10, approved=frozenset([hold])) == ((), ["2"])
    assert run(10, 10)[0] == run(11, 9.5)[0] == ()


def carts(margin, share=1.0):
    """Of another price than the clicked product's."""
    revenue = 48 * share
    margin = np.array(margin)
    return {
        "cart_revenue": 48,
        "cart_cost_of_goods": revenue * (1 - margin),
        "cart_gross_profit": revenue * margin,
    }


def test_cart_data_reaches_the_bids_and_the_targets():
    frames = shop(**carts([0.2, 0.4]))
    plan = bids(frames)
    assert_allclose(plan["sale_profit"], [10, 20] * 5, rtol=0.01)
    reports, catalog = shop()
    told = bids((reports, catalog.assign(margin=[0.2, 0.4] * 5)))
    assert_allclose(plan["best_bid"], told["best_bid"], rtol=0.01)
    campaign = targets(frames).campaigns.iloc[0]
    assert campaign["break_even_roas"] == pytest.approx(1 / 0.3, rel=0.01)
    assert campaign["profit"] == pytest.approx(10 * (15 - 4), rel=0.01)
    pd.testing.assert_frame_equal(bids(frames, cart_data=False), bids(shop()))


def test_goods_without_a_cost_keep_the_clicked_products_margin():
    assert_allclose(bids(shop(**carts([0.15, 0.45], share=0.5)))["sale_profit"], [10, 17.5] * 5, rtol=0.01)


@pytest.mark.parametrize(
    "odd",
    [
        carts(1.0),
        carts([1.0, 0.35]),
        carts([1.0] + [0.35] * 29),
        carts(0.7),
        carts(-4.0),
        {name: 1e6 * np.array(each) for name, each in carts(0.35).items()},
        {"cart_gross_profit": 20},
        {"cart_gross_profit": ["n/a", np.inf], "cart_cost_of_goods": [None, -1]},
    ],
)
def test_cart_data_that_makes_no_sense_changes_nothing(odd):
    assert_allclose(bids(shop(**odd))["sale_profit"], 12.5)


@pytest.mark.parametrize("cart_price", [50, 40])
def test_cart_prices_may_include_vat_or_not(cart_price):
    frames = shop(cart_revenue=cart_price, cart_cost_of_goods=30, cart_gross_profit=cart_price - 30)
    assert_allclose(bids(frames, vat_rate=0.25)["sale_profit"], 10)


def test_costs_that_google_is_not_told_stay_counted():
    """Google has every cost a fifth too low, which the orders of just the clicked product show."""
    value, cost = np.array([50.0, 100]), 0.8 * np.array([37.5, 65])
    frames = shop(value, cart_revenue=value, cart_cost_of_goods=cost, cart_gross_profit=value - cost)
    assert_allclose(bids(frames)["sale_profit"], [12.5, 17.5] * 5, rtol=0.01)


def test_cart_data_comes_in_gradually():
    reports, catalog = shop(**carts(0.35))
    profits = []
    for days in (1, 7, 14, 28):
        started = reports.assign(
            **{name: reports[name].where(reports["date"] >= str(day(-days))) for name in carts(0)}
        )
        profits.append(bids((started, catalog))["sale_profit"].mean())
    assert_allclose(profits, [12.5, 13.75, 15, 17.5], rtol=0.01)


def test_the_daemon_stores_cart_data_and_says_what_it_makes_of_it(stage, cli):
    stage.first_report = day(-40)
    stage.reports = steady_reports(day(-40), day(5)).assign(**carts(0.35))
    stage.reports.loc[stage.reports["date"] < str(day(-35)), list(carts(0))] = np.nan
    stage.configure(economics={"margin": 0.25, "order_cost": 2.5}, strategy={"name": "pooled"})
    stage.run()
    stage.run(1)
    assert_allclose(stored_profit(stage, -40), 15, rtol=0.01)
    assert "2.50 an order for shipping and payment, +10.0% of the price" in cli("check", "--date", day(1))[1]
    explained = " ".join(cli("explain", "A-1")[1].split())
    assert "2.50 for shipping and payment" in explained
    assert "+10.0% of the price" in explained
    stage.reports = stage.reports.assign(**carts(1.0))
    assert any("cart data counts for 0%" in note for note in stage.run(2).plan.notes)
