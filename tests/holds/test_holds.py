"""Each doubt in a scripted account: what waits, what ends it, and what an approval lets through."""

import json
from dataclasses import replace

import numpy as np
import pandas as pd
import pytest

from shopbid.cli.conclusion import exit_code
from shopbid.run_wording import run_summary
from shopbid.runs import Status
from tests.core.scripted import ITEMS, day, steady_reports
from tests.core.test_holds import kinds


def from_day(stage, offset):
    return stage.reports["date"] >= pd.Timestamp(day(offset))


@pytest.fixture
def busy(stage):
    stage.reports = steady_reports(day(-20), day(60), clicks=200, cost=40.0, conversions=10.0)
    return stage


def test_a_break_is_held_past_the_end_of_the_history_until_it_is_approved(busy, cli):
    busy.configure(history_days=21)
    busy.reports.loc[from_day(busy, 0), ["conversions", "conversion_value"]] *= 0.2
    for offset in (0, 3, 25, 50):
        run = busy.run(offset)
    assert (run.status, exit_code(run), kinds(run)) == (Status.PARTLY_HELD, 3, ["tracking-break"])
    assert "place a test order" in run_summary(run)
    history = busy.records[-1].history
    assert history.rows.conversions[history.rows.trusted].min() == 10
    assert cli("approve")[0] == 0
    assert busy.run(51).plan.holds == ()
    assert busy.records[-1].history.rows.trusted[-1]


def test_bids_stay_at_the_merchants_level_while_a_fall_may_be_real(busy):
    busy.reports.loc[from_day(busy, 0), ["conversions", "conversion_value"]] *= 0.4
    busy.target = np.array([0.6, 0.45, 0.3])
    for offset in (0, 10, 11, 12):
        run = busy.run(offset)
    assert "tracking_break" in run.plan.by_limit
    # The level is scaled by two thirds, so the targets' proportions are trusted by as much.
    expected = 0.3 * (busy.target / busy.target.mean()) ** (2 / 3)
    assert list(busy.bids.values()) == pytest.approx(expected, abs=0.011)


@pytest.mark.parametrize(
    ("column", "factor", "kind"),
    [("conversions", 0, "sales-missing"), ("conversion_value", 100, "value-mismatch")],
)
def test_implausible_reports_hold_the_plan_and_an_approval_lasts(stage, cli, column, factor, kind):
    stage.reports[list({column, "conversion_value"})] *= factor
    for offset in (0, 25):
        run = stage.run(offset)
        assert (run.status, kinds(run), stage.pushed) == (Status.HELD, [kind], [])
    assert cli("approve")[0] == 0
    assert (stage.run(26).status, stage.bids["17"]) == (Status.DONE, 0.5)


@pytest.mark.parametrize(
    ("sent", "value"), [("revenue", 60.5), ("net-revenue", 50), ("profit", 12.5), ("ignore", 1)]
)
def test_whatever_the_tag_sends_a_sale_earns_the_margin_of_the_net_price(stage, sent, value):
    stage.catalog["price"], stage.reports["conversion_value"] = 60.5, value
    stage.configure(economics={"margin": "25%", "vat_rate": "21%", "conversion_value": sent})
    run, record = stage.run(), stage.records[-1]
    assert (run.plan.holds, run.account.last_day.profit) == ((), pytest.approx(3 * (12.5 - 4)))
    assert record.products.sale_profit == pytest.approx(12.5)
    assert record.history.rows.conversion_value == pytest.approx(60.5)


def test_a_pull_that_lost_clicks_is_not_stored_unless_it_is_approved(stage, cli):
    stage.run()
    stage.reports = stage.reports[stage.reports["item_id"] != "17"]
    run = stage.run(1)
    assert (run.status, kinds(run), run.account.last_day.clicks) == (Status.HELD, ["reports-partial"], 60)
    assert cli("approve")[0] == 0
    run = stage.run(2)
    assert (run.plan.holds, run.account.last_day.clicks) == ((), 40)


def test_a_day_ages_only_until_it_was_last_read(stage):
    stage.read_on = {day(-ago): day(1 - ago) for ago in range(1, 9)}
    assert "reach back 30 days" in run_summary(stage.run())
    assert stage.records[-1].history.maturity[-8:] == pytest.approx(0.7)


def test_an_approval_does_not_cover_another_products_jump(stage, cli):
    stage.catalog = pd.DataFrame({"item_id": [*ITEMS, *map(str, range(20, 32))], "price": 50.0})
    stage.run()
    stage.catalog.loc[[0, *range(3, 8)], "price"] = [200.0, *[9000.0] * 5]
    shown = stage.run(1).plan.holds[0].message
    stage.catalog.loc[[0, 2], "price"] = [50.0, 5000.0]
    code, printed = cli("approve")
    assert shown in printed, "the message cannot tell the two apart"
    assert (code, stage.bids["17"]) == (3, 0.39)


@pytest.mark.parametrize("change", [{"price": [50, 50, 0.01]}, {"cost_of_goods": [np.nan, np.nan, 375]}])
def test_cuts_wait_where_profit_collapses(stage, change):
    stage.configure(economics={"margin": 0.25, "vat_rate": 0})
    stage.run()
    stage.catalog, stage.target = stage.catalog.assign(**change), 0.1
    assert kinds(stage.run(1)) == ["profit-jump"]
    assert list(stage.bids.values()) == [0.28, 0.28, 0.39]


def test_a_run_with_raises_held_is_not_shown_as_done(stage, cli):
    stage.run()
    stage.catalog.loc[2, "price"] = 150.0
    stage.run(1)
    assert json.loads(cli("status", "--json")[1])["runs"][0]["status"] == "partly-held"


def test_without_known_bids_steps_and_rollback_use_what_the_cpc_implies(stage, cli):
    stage.account, stage.bids = replace(stage.account, offline=True), {}
    assert "write them into bids.csv" in run_summary(stage.run())
    # A click cost 0.20, so the bid was 0.22 or so.
    assert stage.bids == dict.fromkeys(ITEMS, 0.28)
    assert "3 of them are estimates" in cli("rollback", "--yes")[1]
    assert stage.bids == dict.fromkeys(ITEMS, 0.22)


def test_a_higher_margin_does_not_lift_the_hold_for_missing_sales(stage):
    stage.reports[["conversions", "conversion_value"]], stage.target = 0.0, 0.01
    stage.run()
    stage.configure(economics={"margin": 0.4})
    assert (kinds(stage.run(1)), stage.pushed) == (["profit-jump", "sales-missing"], [])


def test_correcting_a_margin_does_not_change_a_profit_that_the_tag_sent(stage, cli):
    stage.reports["conversion_value"] = 12.5
    for offset, margin in enumerate([0.05, 0.25]):
        stage.configure(economics={"margin": margin, "conversion_value": "profit"})
        stage.run(offset)
    rows = stage.records[-1].history.rows
    assert (rows.conversion_value, rows.gross_profit) == (pytest.approx(50), pytest.approx(12.5))


def test_a_tag_that_is_installed_after_an_approval_is_believed(busy, cli):
    busy.reports.loc[~from_day(busy, 1), ["conversions", "conversion_value"]] = 0.0
    busy.run()
    cli("approve")
    assert busy.run(4).plan.holds == ()
    assert busy.records[-1].history.rows.trusted.sum() == 3 * 3


def test_a_long_break_outlives_a_bad_feed_and_its_end_is_believed(busy):
    busy.configure(history_days=30)
    busy.reports = steady_reports(day(-20), day(150), clicks=200, cost=40.0, conversions=10.0)
    busy.reports.loc[from_day(busy, 1) & ~from_day(busy, 80), "conversion_value"] *= 2.5
    catalog, found = busy.catalog, {}
    for offset in (0, 5, 30, 55, 56, 57, 79, 88, 100, 125):
        busy.catalog = catalog.assign(item_id=list("xyz")) if offset == 56 else catalog
        found[offset] = "tracking-break" in kinds(busy.run(offset))
    assert [offset for offset, held in found.items() if held] == [5, 30, 55, 57, 79]


def test_partial_downloads_stay_held_after_they_have_passed_the_stored_days(stage):
    stage.run()
    whole = stage.reports
    stage.reports = whole[whole["item_id"] == "17"]
    assert kinds(stage.run(1)) == ["reports-partial"]
    stage.first_report = day(10)
    assert kinds(stage.run(20)) == ["reports-partial"]
    stage.reports = whole
    assert stage.run(21).plan.holds == ()


def test_an_approval_survives_figures_that_move(busy, cli):
    busy.reports.loc[from_day(busy, 0), "conversion_value"] *= 3
    busy.run(5)
    busy.reports.loc[from_day(busy, 4), "conversion_value"] *= 1.1
    assert cli("approve")[0] == 0


@pytest.mark.parametrize("prices", [[50, 50, 0.01], [np.nan] * 3])
def test_odd_prices_are_asked_about_once(stage, cli, prices):
    if np.isnan(prices[0]):
        stage.run()
    stage.catalog["price"] = prices
    assert kinds(stage.run(1)) == ["profit-jump"]
    cli("approve")
    assert stage.run(2).plan.holds == ()


def test_bids_that_are_supplied_after_a_dry_run_replace_the_estimates(stage):
    stage.account, stage.bids = replace(stage.account, offline=True), {}
    stage.configure(mode="dry-run")
    stage.run()
    stage.bids = dict.fromkeys(ITEMS, 0.6)
    for offset in (1, 8):
        run = stage.run(offset)
    assert (run.plan.holds, run.plan.notes, list(stage.records[-1].first_bids)) == ((), (), [0.6] * 3)
