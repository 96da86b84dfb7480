from datetime import timedelta

import numpy as np
import pytest

from shopbid.cli.main import main
from shopbid.errors import InputError
from tests.google_ads.driving import CENT, TODAY, adapter_of, connect, live
from tests.google_ads.fake import wire
from tests.google_ads.fake.account import OTHER, excluded, leaf, product, split

YESTERDAY = TODAY - timedelta(1)


def test_the_account_supplies_its_own_facts(fake, tmp_path):
    fake.account.currency, fake.account.time_zone = "JPY", "Asia/Tokyo"
    fake.account.billable_unit_micros = 1_000_000
    fake.account.conversion_actions = [("Sale", "PURCHASE", 60, True), ("Visit", "PAGE_VIEW", 90, False)]
    fake.account.conversions_by_lag.update(
        LESS_THAN_ONE_DAY=600, TWO_TO_THREE_DAYS=260, FOURTEEN_TO_TWENTY_ONE_DAYS=140
    )
    fake.account.add_campaign("Shop", [], leaf(CENT))
    account = connect(fake, tmp_path).account()
    assert (account.identity, account.currency, account.timezone) == (
        "google-ads:1234567890",
        "JPY",
        "Asia/Tokyo",
    )
    assert (account.billable_unit_micros, account.restatement_days) == (1_000_000, 61)
    assert np.array(account.lag_curve)[[0, 1, 2, 13, 14, 20]] == pytest.approx(
        [0.6, 0.6, 0.86, 0.86, 0.88, 1]
    )
    assert 2500 < account.changes_allowed < 2880 * 0.9


def test_a_few_conversions_make_no_lag_curve(fake, tmp_path):
    fake.account.conversions_by_lag.update(LESS_THAN_ONE_DAY=20)
    fake.account.add_campaign("Shop", [], leaf(CENT))
    assert connect(fake, tmp_path).account().lag_curve is None


def test_a_manager_account_is_refused(fake, tmp_path):
    fake.account.manager = True
    with pytest.raises(InputError, match="login_customer_id"):
        connect(fake, tmp_path).account()


def test_the_catalogue_has_prices_in_the_accounts_currency_or_none(fake, tmp_path):
    offers = [
        product(
            "Tent",
            100,
            brand="Acme",
            category_level1=166,
            product_type_level1="Camping",
            custom_attribute0="x",
        ),
        product("pound", 100, "GBP", availability="OUT_OF_STOCK"),
        product("krona", 100, "SEK", status="NOT_ELIGIBLE"),
    ]
    fake.account.add_campaign("Shop", offers, leaf(CENT))
    catalog = connect(fake, tmp_path, exchange_rates={"gbp": 1.2}).catalog(TODAY).set_index("item_id")
    assert catalog["price"].fillna(-1).to_dict() == {"Tent": 100, "pound": 120, "krona": -1}
    assert catalog["in_stock"].to_dict() == {"Tent": True, "pound": False, "krona": True}
    assert catalog["eligible"].to_dict() == {"Tent": True, "pound": True, "krona": False}
    attributes = ["placement", "campaign", "brand", "category_1", "product_type_1", "custom_label_0"]
    assert catalog.loc["Tent", attributes].tolist() == ["201", "Shop", "Acme", "166", "Camping", "x"]
    assert set(catalog["campaign_id"]) == {"101"}


def test_the_cheapest_offer_on_sale_stands_for_an_item(fake, tmp_path):
    offers = [
        product("a", 30),
        product("A", 20),
        product("a", 10, status="NOT_ELIGIBLE"),
        product("a", 5, channel="LOCAL"),
    ]
    fake.account.add_campaign("Shop", offers, split("channel", {"local": excluded(), OTHER: leaf(CENT)}))
    assert connect(fake, tmp_path).catalog(TODAY)[["price", "eligible"]].to_numpy().tolist() == [[20, True]]


def test_paused_campaigns_and_ad_groups_are_not_eligible_and_empty_ones_are_no_fault(fake, tmp_path):
    account = fake.account
    account.add_campaign("Paused", [product("a")], leaf(CENT), status="PAUSED")
    running = account.add_campaign("Running", [product("a")], leaf(CENT))
    account.add_ad_group(running, leaf(CENT)).status = "PAUSED"
    account.add_ad_group(running, None)
    account.add_campaign("No products", [], leaf(CENT))
    account.add_campaign("No ad groups", [product("a")])
    catalog = connect(fake, tmp_path).catalog(TODAY)
    assert catalog.set_index("placement")["eligible"].to_dict() == {"201": False, "202": True, "203": False}


def test_live_bids_say_why_a_product_takes_no_bid(fake, tmp_path):
    tree = split(
        "brand",
        {
            "own": split("item_id", {"Own": leaf(50 * CENT), OTHER: leaf(None)}),
            "off": excluded(),
            "paused": leaf(CENT),
            "odd": split("hotel_id", {"x": leaf(CENT), OTHER: leaf(CENT)}),
            "nested": split(
                "item_id", {OTHER: split("condition", {"used": excluded(), OTHER: leaf(30 * CENT)})}
            ),
            "twice": split("channel", {"local": leaf(20 * CENT), OTHER: leaf(20 * CENT)}),
            OTHER: leaf(40 * CENT),
        },
    )
    offers = [
        product(name.upper(), brand=name.title())
        for name in ("own", "off", "paused", "odd", "nested", "twice")
    ]
    offers += [
        product("twice", brand="twice", channel="LOCAL"),
        product("rest", brand="own"),
        product("a==b"),
        product("free"),
    ]
    fake.account.add_campaign("Shop", offers, tree)
    fake.account.ad_groups[201].find("paused").status = "PAUSED"
    fake.account.add_campaign("Unsplit", [product("a")], leaf(CENT))
    fake.account.add_campaign("Smart", [product("b")], leaf(CENT), strategy="TARGET_ROAS")
    frame = connect(fake, tmp_path, split_campaigns=["101"]).live_bids(TODAY)
    assert list(frame) == ["item_id", "placement", "bid_micros", "own", "blocked", "modifier"]
    assert (frame["bid_micros"].dtype, len(frame)) == ("int64", 11)
    assert {
        row.item_id.lower(): (row.bid_micros // CENT, row.own, row.blocked) for row in frame.itertuples()
    } == {
        "own": (50, True, ""),
        "rest": (1, False, ""),
        "free": (40, False, ""),
        "off": (0, False, "excluded"),
        "paused": (0, False, "excluded"),
        "odd": (0, False, "unknown-group"),
        "nested": (30, False, "no-room"),
        "a==b": (40, False, "no-room"),
        "twice": (20, False, "several-groups"),
        "a": (1, False, "no-own-leaf"),
        "b": (0, False, "not-manual-cpc"),
    }


def test_ad_groups_that_divide_a_campaign_do_not_multiply_the_catalogue(fake, tmp_path):
    offers = [product(name, brand=name) for name in ("a", "b", "c", "moved")]
    campaign = fake.account.add_campaign("Shop", offers, split("brand", {"a": leaf(CENT), OTHER: excluded()}))
    fake.account.add_ad_group(
        campaign, split("brand", {"b": leaf(CENT), "moved": leaf(CENT), OTHER: excluded()})
    )
    fake.account.traffic[YESTERDAY] = [(101, 201, "moved", 9, 1, CENT, 0, 0)]
    assert live(connect(fake, tmp_path), "blocked") == {
        ("201", "a"): "",
        ("201", "moved"): "excluded",
        ("202", "b"): "",
        ("202", "moved"): "",
        ("202", "c"): "excluded",
    }


def test_a_year_of_reports_holds_only_the_configured_campaigns(fake, tmp_path, monkeypatch):
    shop = fake.account.add_campaign("Shop", [], leaf(CENT), status_reasons=["BUDGET_CONSTRAINED"])
    fake.account.add_campaign("Other", [], leaf(CENT))
    days = [TODAY - timedelta(age) for age in range(365, 0, -1)]
    for day in [days[0] - timedelta(1), *days]:
        fake.account.traffic[day] = [
            (101, 201, "SKU", 90, 3, 1_250_000, 0.37, 18.5),
            (102, 202, "x", 1, 1, 1, 0, 0),
        ]
    shop.budget_lost_share = {days[5]: 0.3, days[6]: 0.01}
    fake.batch_size = 20
    shop.products.append(product("SKU"))
    monkeypatch.setattr("shopbid_adapters.google_ads.reports._ROWS_PER_QUERY", 100)
    reports = connect(fake, tmp_path, campaigns=["Shop"], split_campaigns=[]).reports(days[0], YESTERDAY)
    assert sorted(reports.rows["date"].dt.date) == list(reports.covered) == days
    assert reports.rows.drop(columns="date").drop_duplicates().to_dict("records") == [
        {
            "campaign_id": "101",
            "placement": "201",
            "item_id": "sku",
            "impressions": 90,
            "clicks": 3,
            "cost": 1.25,
            "conversions": 0.37,
            "conversion_value": 18.5,
        }
    ]
    assert set(reports.budget_limited) == {(days[5], "101"), (YESTERDAY, "101")}
    assert reports.rows["campaign_id"].dtype == "category"


def test_every_campaign_with_products_is_listed_without_another_query(fake, tmp_path):
    by_value = {"strategy": "MAXIMIZE_CONVERSION_VALUE"}
    for name, settings in {
        "Shop": {"budget_micros": 12_500_000},
        "Search": {"channel": "SEARCH"},
        "Removed": {"status": "REMOVED"},
        "Own": {"strategy": "TARGET_ROAS", "target_roas": 4.5, "status": "PAUSED"},
        "Shared": {"strategy": "TARGET_ROAS", "target_roas": 3.0, "portfolio": True},
        "Shared value": {**by_value, "target_roas": 2.0, "portfolio": True},
        "PMax": {**by_value, "channel": "PERFORMANCE_MAX", "target_roas": 6.0},
        "No target": {**by_value, "channel": "PERFORMANCE_MAX", "budget_micros": None},
        "New": {"strategy": "UNKNOWN"},
    }.items():
        fake.account.add_campaign(name, [], **settings)
    adapter = connect(fake, tmp_path, campaigns=["101"], split_campaigns=[])
    adapter.account()
    queries = len(fake.queries)
    assert adapter.campaigns(TODAY).drop(columns=["learning", "feed_label"]).fillna(-1).to_dict(
        "tight", index=False
    )["data"] == [
        ["Shop", "101", "manual", "running", -1, 12.5],
        ["Own", "104", "target-roas", "paused", 4.5, 100],
        ["Shared", "105", "target-roas", "running", 3, 100],
        ["Shared value", "106", "target-roas", "running", 2, 100],
        ["PMax", "107", "target-roas", "running", 6, 100],
        ["No target", "108", "automated", "running", -1, -1],
        ["New", "109", "unknown", "running", -1, 100],
    ]
    assert len(fake.queries) == queries


def test_an_account_without_campaigns_lists_none(fake, tmp_path):
    campaigns = connect(fake, tmp_path).campaigns(TODAY)
    assert campaigns.empty
    assert list(campaigns)[:4] == ["campaign", "campaign_id", "mode", "status"]


def test_an_instance_keeps_what_it_has_read(fake, tmp_path):
    fake.account.add_campaign("Shop", [product("a")], leaf(CENT))
    adapter = connect(fake, tmp_path)
    before = live(adapter)
    fake.account.ad_groups[201].find().bid = 2 * CENT
    adapter.account()
    assert live(adapter) == before != live(connect(fake, tmp_path))


def test_optional_queries_may_fail(fake, tmp_path):
    def refuse_optional(query):
        if query.resource == "conversion_action":
            raise wire.Refusal("authorization_error.ACTION_NOT_PERMITTED")
        if query.resource == "currency_constant" or (
            query.resource == "campaign" and "segments.date" in query.filters
        ):
            raise wire.Refusal("query_error.PROHIBITED_SEGMENT_WITH_METRIC_IN_SELECT_OR_WHERE_CLAUSE")

    fake.account.add_campaign("Shop", [], leaf(CENT))
    fake.before_search = refuse_optional
    adapter = connect(fake, tmp_path)
    account = adapter.account()
    assert (account.lag_curve, account.billable_unit_micros, account.restatement_days) == (None, None, 31)
    reports = adapter.reports(YESTERDAY, YESTERDAY)
    assert (len(reports.rows), list(reports.covered)) == (0, [YESTERDAY])


def test_a_mistyped_campaign_is_named(fake, tmp_path):
    fake.account.add_campaign("shop", [], leaf(CENT))
    with pytest.raises(InputError, match="no campaign 'shpo'; did you mean 'shop'"):
        connect(fake, tmp_path, campaigns=["shpo"], split_campaigns=[]).catalog(TODAY)


def test_a_command_that_stores_nothing_makes_no_state(fake, tmp_path):
    fake.account.add_campaign("Shop", [product("a")], leaf(CENT))
    assert adapter_of(fake.write_config(tmp_path), read_only=True).findings(TODAY)
    assert not (tmp_path / "state").exists()


def test_findings_explain_the_account(fake, tmp_path):
    account = fake.account
    shop = account.add_campaign("Shop", [product("A"), product("b", currency="GBP")], leaf(CENT))
    account.add_campaign("Smart", [], leaf(CENT), strategy="TARGET_ROAS")
    account.add_campaign("PMax", [], channel="PERFORMANCE_MAX", strategy="MAXIMIZE_CONVERSIONS")
    account.conversion_actions += [("Basket", "ADD_TO_CART", 30, True), ("Visit", "PAGE_VIEW", 30, False)]
    account.traffic[YESTERDAY] = [
        (101, 201, "A", 9, 1, 25 * CENT, 0, 0),
        (101, 201, "b", 9, 1, 75 * CENT, 0, 0),
        (103, None, "a", 9, 0, 0, 0, 0),
    ]
    shop.budget_lost_share = {YESTERDAY: 0.4}
    findings = connect(fake, tmp_path, campaigns=["101", "102"], split_campaigns=[]).findings(TODAY)
    text = "\n".join(f"{finding.level}: {finding.text}" for finding in findings)
    for expected in (
        "ok: campaign 101 'Shop' (in adapter.campaigns) takes bids",
        "warning: campaign 102 'Smart' (in adapter.campaigns) takes no bids: it bids by target ROAS",
        "ok: campaign 103 'PMax' has no target ROAS",
        "ok: conversion action 'Purchase'",
        "warning: conversion action 'Basket'",
        "warning: 2 products share their group's bid",
        "error: products priced in GBP",
        "warning: campaign 'Shop' was limited by budget on 1 of 30 days",
        "warning: 25% of 30 days' spend is on products that Performance Max advertises too",
    ):
        assert expected in text
    assert "Visit" not in text


def test_check_lists_the_campaigns_and_then_asks_once_for_a_choice(fake, tmp_path, monkeypatch, capsys):
    fake.account.add_campaign("Shop", [], leaf(CENT))
    fake.account.add_campaign("Words", [], channel="SEARCH")
    config = fake.write_config(tmp_path, {"campaigns": ["Words"], "split_campaigns": []})
    monkeypatch.setattr("sys.argv", ["shopbid", "check", "-c", str(config)])
    with pytest.raises(SystemExit, match="2"):
        main()
    output = " ".join("".join(capsys.readouterr()).split())
    assert "add '101' to adapter.campaigns" in output
    assert output.count("names no campaign that advertises products") == 1


def test_a_category_that_is_no_id_is_not_taken_for_everything_else(fake, tmp_path):
    tree = split("category_level1", {"166": leaf(50 * CENT), OTHER: leaf(CENT)})
    fake.account.add_campaign("Shop", [product("a", category_level1="Apparel")], tree)
    assert live(connect(fake, tmp_path), "blocked") == {("201", "a"): "unknown-group"}
