"""A quick mishap of each kind, through the real cycle and the file adapter."""

from dataclasses import replace

import pytest

from benchmarks._merchant import Merchant, Mishap, lived
from benchmarks._mishap_kinds import (
    MISHAPS,
    ONSET,
    counted,
    filtered,
    lasting,
    other_actions,
    rate_times,
    sale,
    with_late_orders,
)
from benchmarks.growth import outbid_shop, profitable_shop, profits
from shopbid.store.store import read_store

DAYS = 6
# Per kind: the size that is played, and the hold that must stand on the last day.
CASES = [
    ("The tag is dead, then mended", "18 days", "tracking-break"),
    ("Tracking was never installed", "for good", "sales-missing"),
    ("Page views or add-to-carts count as conversions", "16 of value 1 per order, always", "value-mismatch"),
    ("The tag sends profit as the value", "margin 50%, always", "value-mismatch"),
    ("Orders are truly many times the clicked price", "12 times", ""),
    ("The feed lists prices as 0.01", "a tenth, always", "profit-jump"),
    (
        "A download is filtered on conversions, or cut between rows",
        "filtered for good, files kept",
        "reports-partial",
    ),
    ("Each download holds only yesterday", "median lag 12 days", ""),
    ("bids.csv is seldom uploaded", "weekly", "bids-not-in-force"),
    ("The campaign's budget runs out every day", "70% of the old spend, to the cent", ""),
    ("Five weeks at a higher conversion rate end", "2.5 times, on day 0", ""),
    ("Everything is on sale for eight days, unannounced", "20% off at margin 40%, rate 2.5 times", ""),
    ("The tag fires twice", "always", "sales-repeated"),
    ("A consent banner hides orders", "70%, for 18 days", "tracking-break"),
    ("The conversion rate truly falls", "by a quarter, from day 7", ""),
    ("Values come in other units", "a currency of an eleventh, always", "value-mismatch"),
    ("The tag sends a fixed value", "0, from day 7", "tracking-break"),
    ("Add-to-carts count with an order's value", "8 per order, for 18 days", "tracking-break"),
    ("A tag that was wrong for long is mended", "it lost 80%, until day -14", ""),
    ("The feed's prices are in cents", "a tenth, from day 7", "profit-jump"),
    ("The margin is mistyped", "2.5%, for 14 days", "profit-jump sales-missing"),
    ("Orders come late, and downloads are whole", "median lag 12 days", ""),
    ("The feed or the downloads stop short", "half the feed, for 14 days", "catalog-mismatch"),
    ("Nobody wrote the present bids into bids.csv", "uploaded daily", ""),
]


def test_every_kind_is_played():
    assert [kind for kind, *_ in CASES] == list(MISHAPS)


@pytest.mark.parametrize(("kind", "size", "hold"), CASES)
def test_a_mishap_earns_no_less_than_the_old_bids(kind, size, hold):
    mishap = MISHAPS[kind][size]()
    if mishap.days.start == ONSET:
        mishap = replace(mishap, days=range(1, mishap.days.stop))
    days = lived(mishap, 0, DAYS)
    assert days["profit"].sum() >= 0.97 * days["old_profit"].sum()
    assert days["alerts"].iloc[-1] == hold


def test_a_long_outage_is_alerted_throughout_and_leaves_no_scar():
    days = lived(counted(0, lasting(18, -14)), 0, 8)
    assert list(days["alerts"][:5]) == ["tracking-break"] * 5
    assert days["alerts"].iloc[-1] == ""
    assert days["profit"].iloc[-1] > 0.95 * lived(Mishap(), 0, 8)["profit"].iloc[-1]


def test_page_views_that_were_removed_leave_no_trace_in_the_lag_curve(tmp_path):
    merchant = Merchant(tmp_path, 0, with_late_orders(8, other_actions, 16, 1, lasting(12, -8)))
    for day in range(10):
        run, *_ = merchant.live_through(day)
    assert not run.plan.holds
    with read_store(tmp_path / "state") as store:
        arrived = store.reports.maturity([merchant.shop.date_of(8)], merchant.shop.date_of(9))
    # A day brings a twelfth of the orders, and all of the page views.
    assert arrived[0] < 0.25


@pytest.mark.parametrize(
    "mishap",
    [
        other_actions(3, None, range(-60, -14)),
        replace(counted(0.25, range(-60, -14)), shop={"bid_level": 0.4}),
    ],
    ids=["fewer conversions", "more conversions"],
)
def test_a_repair_that_looks_like_a_break_does_not_set_bids_by_the_broken_days(mishap):
    days = lived(mishap, 0, DAYS)
    assert days["alerts"].iloc[-1] == "tracking-break"
    assert days["profit"].iloc[-1] >= 0.97 * days["old_profit"].iloc[-1]


@pytest.mark.parametrize("clicks_a_day", [40, 150])
def test_a_small_shops_first_download_is_seen_to_be_filtered(clicks_a_day):
    days = lived(filtered(range(1), shop={"clicks_a_day": clicks_a_day}), 0, 2)
    assert list(days["alerts"]) == ["reports-partial", ""]


def test_a_small_shops_dead_tag_is_not_taken_for_the_end_of_a_peak():
    shop = {"clicks_a_day": 50, "bid_level": 0.6, "margin": 0.4}
    days = lived(replace(counted(0, lasting(15, -3)), shop=shop), 448, 9)
    assert days["alerts"].iloc[-1] == "tracking-break"
    assert days["profit"].iloc[-1] >= days["old_profit"].iloc[-1]


@pytest.mark.parametrize("seed", range(4))
def test_orders_after_weeks_without_any_are_no_break_in_a_tiny_shop(seed):
    days = lived(replace(counted(0, range(-60, -25)), shop={"clicks_a_day": 8}), seed, 2)
    assert not days["alerts"].any()


def test_bids_that_have_fallen_far_are_seen_to_be_in_force():
    assert not lived(Mishap(shop={"bid_level": 3}), 2, 12)["alerts"].any()


def test_a_weekly_upload_moves_live_bids_by_one_step():
    days = lived(MISHAPS["bids.csv is seldom uploaded"]["weekly"](), 0, 7)
    assert 1.2 < days["step"].iloc[-1] <= 1.3


def test_bids_that_all_rise_together_are_seen_to_be_in_force():
    assert not lived(rate_times(2.5, lasting(35, -21)), 6002, 5)["alerts"].any()


def test_a_budget_that_runs_out_is_named():
    days = lived(Mishap(budget_share=0.7, exact_budget=True), 0, 1)
    assert "if its budget runs out" in days["summary"][0]


def test_a_sale_that_sells_far_more_is_learned_from():
    days = lived(sale(0.1, 2.5, lasting(8, 1), margin=0.5), 0, 7)
    assert not days["alerts"].any()
    assert days["profit"].iloc[-1] > 1.1 * days["old_profit"].iloc[-1]


def test_the_spend_limit_lets_a_profitable_shop_grow():
    shop = profitable_shop(0, 0.25)
    assert profits(shop, 15)[0] > 0.95 * profits(shop, 15, max_spend_rise=None)[0]


def test_probes_do_not_buy_clicks_that_are_known_to_lose():
    shop = outbid_shop(0)
    assert profits(shop, 14)[0] > 0.97 * profits(shop, 14, horizon_days=0)[0]
