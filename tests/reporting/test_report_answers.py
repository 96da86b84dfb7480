"""What the report tells a shop's owner: sums that agree, the gain, what needs them, and why bids moved."""

import re
from dataclasses import replace

import numpy as np
import pandas as pd
import pytest

from shopbid.config.loader import load_config
from shopbid.contracts.strategy import Proposal
from shopbid.outlook import Goal, GoalState, Outlook, Point, WhatIf
from shopbid.reporting import breakdowns
from shopbid.reporting.move_reasons import move_reasons
from shopbid.reporting.results import SUMS, read_results
from shopbid.reporting.wording import what_if_rows
from shopbid.runs import Gain
from shopbid.store.store import read_store, write_store
from tests.core.scripted import day, steady_reports

FIGURES = {
    "conversion_rate": 0.05,
    "conversion_rate_low": 0.03,
    "conversion_rate_high": 0.08,
    "reward_per_click": 0.60,
    "elasticity": 1.0,
    "cpc_share": 0.8,
    "best_bid": 0.33,
}


def results_of(folder, offset, *, steered):
    config = load_config(folder / "shopbid.yaml").config
    with read_store(config.state_dir) as store:
        return read_results(store, config, store.runs.last_planned(), day(offset), 28, steered=steered)


def test_every_table_adds_up_to_the_headline(mixed_shop):
    results = results_of(mixed_shop.parent, 1, steered=True)
    totals = results.totals
    assert totals["conversions"] > totals["reported_conversions"]
    tables = (
        breakdowns.by_campaign(results, {}),
        breakdowns.by_brand(results),
        breakdowns.by_category(results),
    )
    for table in tables:
        assert len(table) > 1
        assert table[SUMS].sum().tolist() == pytest.approx(totals.tolist())
        for name in ("cost", "revenue", "profit"):
            assert table[f"whole_{name}"].sum() == round(totals[name])
            assert (table[f"whole_{name}"] - table[name]).abs().max() < 1


def test_status_and_the_report_give_the_same_profit_for_a_day(mixed_shop):
    daily = results_of(mixed_shop.parent, 1, steered=True).daily
    with read_store(mixed_shop) as store:
        whole = store.runs.last_read().account.whole
    for name, value in vars(whole.last_day).items():
        assert daily[name].iloc[-1] == pytest.approx(value, rel=1e-4)
        assert daily[name][-15:-1].mean() == pytest.approx(getattr(whole.usual_day, name), rel=1e-3)


def test_both_use_the_platforms_lag_and_count_products_that_left_the_feed(stage):
    stage.account = replace(stage.account, lag_curve=(0.25, 1.0))
    stage.reports = pd.concat([stage.reports, steady_reports(day(-20), day(0), ["gone"], cost=1.0)])
    stage.reports.loc[stage.reports["date"] == str(day(-1)), ["conversions", "conversion_value"]] *= 0.25
    whole, results = stage.run().account.whole, results_of(stage.folder, 0, steered=False)
    # Each of four products sells one a day that earns 12.50, and together they cost 13.
    assert [whole.last_day.profit, results.daily["profit"].iloc[-1]] == pytest.approx([37, 37])
    assert len(breakdowns.by_campaign(results, {})) == 1


def test_the_what_if_table_does_not_repeat_today():
    today = Point(100, 500, 20)
    curve = (Point(50, 300, 10), Point(100, 499, 19.8), Point(200, 700, -25))
    rows = what_if_rows(WhatIf(today, Point(100, 500, 20.01), curve))
    assert [label for label, _ in rows] == ["50% less spend", "Today, at most profit", "100% more spend"]


def test_groups_have_their_own_rows_sums_also_for_an_item_in_two_campaigns(stage):
    stage.account = replace(stage.account, lag_curve=(1.0,))
    stage.configure(account={"conversion_lag": [1]})
    stage.catalog = stage.catalog.assign(
        brand=["Acme", "ACME", ""], product_type_1="Home", product_type_2=["Tents", "Tents", "Pegs"]
    )
    stage.reports = pd.concat(
        [
            stage.reports.assign(campaign="North"),
            steady_reports(day(-20), day(0), ["17"], cost=1.0, conversions=2.0).assign(campaign="South"),
        ]
    )
    stage.run()
    results = results_of(stage.folder, 0, steered=False)
    assert breakdowns.by_campaign(results, {})["profit"].to_dict() == {"North": 20 * 25.5, "South": 20 * 24}
    assert breakdowns.by_brand(results)["cost"].tolist() == [160, 100]
    assert breakdowns.by_category(results)["cost"].to_dict() == {"Tents": 160, "Pegs": 100}


def test_sales_without_a_value_count_at_their_prices_as_in_the_plan(stage):
    stage.reports["conversion_value"] = 0.0
    stage.run()
    totals = results_of(stage.folder, 0, steered=False).totals
    assert totals["revenue"] == pytest.approx(50 * totals["conversions"])


def test_the_gain_the_problems_and_the_outlook_are_shown(stage, report):
    run, today = stage.run(), Point(100, 500, 20)
    curve = (Point(50, 350, 37), Point(100, 520, 30), Point(200, 700, -25, extrapolated=True))
    goal = Goal("min_roas", GoalState.OUT_OF_REACH, 9, 7, "a ROAS of <900%> is out of reach")
    outlook = Outlook((goal,), WhatIf(today, Point(60, 400, 40), curve), boost_cost=3.2)
    with write_store(stage.folder / "state") as store:
        plan = replace(run.plan, gain=Gain(day(0), 9, 12.4, -3, 28), outlook=outlook)
        store.runs.save(replace(run, plan=plan))
    text = report()
    chain = [
        "What the ads earned",
        "(an estimate) +12 EUR profit a day 90% range -3 to +28, so it may be nothing",
        "What needs you 1 thing A goal cannot be met",
        "A ROAS of <900%> is out of reach. What to do:",
        "Results by campaign",
        "Most profit 60 400 667% 40 Today 100 500 500% 20",
        "100% more spend extrapolated 200 700 350% -25",
        "give up an estimated 3.20 EUR",
        "MIP",
    ]
    places = [text.index(link) for link in chain]
    assert places == sorted(places)


def propose(stage, target, reason="best-bid", **changes):
    figures = {name: np.full(3, value) for name, value in (FIGURES | changes).items()}
    stage.target = lambda _: Proposal(np.full(3, target), np.full(3, reason, object), figures=figures)


def reason_of(stage, run):
    with read_store(stage.folder / "state") as store:
        plans = store.plans.read_products(run.id, [0]).set_index("product").to_dict("index")
        return move_reasons(store, run, plans)[0]


def test_a_move_is_put_down_to_what_changed_since_the_bid_was_set(stage, explain):
    lucky = (stage.reports["date"] == str(day(0))) & (stage.reports["item_id"] == "a-1")
    stage.reports.loc[lucky, ["conversions", "conversion_value"]] *= 3
    propose(stage, 0.33)
    assert re.fullmatch(
        "With 20 sales from 400 clicks, .* worth is put at 0.60, .* bid of 0.33.",
        reason_of(stage, stage.run()),
    )
    propose(stage, 0.38, conversion_rate=0.058, reward_per_click=0.69, best_bid=0.38)
    words = "3 sales since 2 March raised a click's worth from 0.60 to 0.69."
    assert reason_of(stage, stage.run(1)) == words
    assert words in explain("A-1")


def test_a_new_bound_is_named_and_so_is_its_end(stage):
    propose(stage, 0.33)
    stage.run()
    stage.configure(limits={"max_bid": 0.28})
    assert reason_of(stage, stage.run(1)) == "The highest bid allowed moved its target bid from 0.33 to 0.28."
    stage.configure()
    assert reason_of(stage, stage.run(2)) == "It is no longer moved by the highest bid allowed."


@pytest.mark.parametrize(
    ("target", "changes", "words"),
    [
        # Its sales were as expected, so they cannot be the cause.
        (
            0.40,
            {"conversion_rate": 0.06, "reward_per_click": 0.72, "best_bid": 0.40},
            "Its expected conversion rate went from 5.0% to 6.0%",
        ),
        # The worth rose, and the bid fell all the same.
        (
            0.28,
            {"reward_per_click": 0.63, "elasticity": 0.6, "best_bid": 0.28},
            "Clicks seem to respond less",
        ),
        (0.45, {}, "While the shop has had few sales, it heads for 0.45"),
        (0.60, {"reason": "probe"}, "To learn how clicks respond, it heads for 0.60, above"),
    ],
)
def test_a_move_is_not_put_down_to_what_did_not_cause_it(stage, target, changes, words):
    propose(stage, 0.33)
    stage.run()
    propose(stage, target, **changes)
    reason = reason_of(stage, stage.run(1))
    assert reason.startswith(words)
    assert not re.search("sales? since", reason)
