from dataclasses import replace

import numpy as np
import pandas as pd
import pytest

from benchmarks._gain_shops import bidding, short_of_budget, steering
from benchmarks.gain import estimated
from shopbid.planning.gain import bids
from shopbid_simulation.markets.named import automated_market, named_market
from tests.core.scripted import ITEMS, day, steady_reports
from tests.core.steered import Automated, ScriptedSteering


@pytest.fixture
def raised(stage):
    """Each bid goes from 0.30 to 0.33 on day 0, and stays there."""
    stage.account, stage.target = replace(stage.account, lag_curve=(1.0,)), 0.33
    stage.reports = steady_reports(day(-20), day(200))
    return stage


def test_a_raise_gains_what_its_added_clicks_sold_less_what_it_cost(raised):
    assert raised.run(0).plan.gain is None
    gain = raised.run(5).plan.gain
    # Without a forecast, clicks and their price have the usual slopes. Each product earns 12.50 and costs 4 a day.
    clicks, cpc = 1.1 ** (-0.7 * np.exp(-bids._RAISE_CURSE)), 1.1**-0.8
    assert (gain.since, gain.days) == (day(0), 5)
    assert gain.estimate == pytest.approx(3 * (12.5 * (1 - clicks) - 4 * (1 - clicks * cpc)), rel=1e-4)
    assert gain.low < gain.estimate < gain.high


def test_the_sales_that_led_to_a_raise_are_not_its_gain(raised):
    after = raised.reports["date"] >= pd.Timestamp(day(0))
    raised.reports.loc[after & (raised.reports["item_id"] == "17"), ["conversions", "conversion_value"]] = 0
    raised.target = lambda record: np.where(record.products.table["item_id"] == "17", 0.33, 0.30)
    raised.run(0)
    assert raised.run(5).plan.gain.estimate < 0


def test_a_dry_run_gains_nothing_even_if_the_merchant_changes_bids(raised):
    raised.configure(mode="dry-run")
    raised.run(0)
    raised.bids = dict.fromkeys(ITEMS, 0.5)
    assert [raised.run(offset).plan.gain for offset in (1, 5)] == [None, None]


def test_refused_bids_gain_nothing(raised):
    raised.on_change = lambda change: "rejected"
    assert [raised.run(offset).plan.gain for offset in (0, 3)] == [None, None]


def test_the_own_bids_outlast_the_history_and_a_rename(raised):
    raised.configure(history_days=14)
    _, within, _ = (raised.run(offset).plan.gain for offset in (0, 5, 100))
    raised.catalog = raised.catalog.assign(placement="Renamed")
    raised.bids = {(item, "Renamed"): bid for item, bid in raised.bids.items()}
    raised.reports["placement"] = np.where(raised.reports["date"] > pd.Timestamp(day(100)), "Renamed", "")
    raised.run(101)
    beyond = raised.run(120).plan.gain
    assert (beyond.days, beyond.estimate) == (14, pytest.approx(within.estimate, rel=1e-3))


def test_a_persons_edit_becomes_the_own_bid(raised):
    raised.run(0)
    before = raised.run(3).plan.gain
    raised.bids["17"] = 0.9
    raised.run(4)
    assert raised.run(6).plan.gain.estimate == pytest.approx(before.estimate * 2 / 3, rel=1e-3)


def test_a_store_from_before_the_own_bids_were_kept_goes_by_its_history(raised):
    raised.run(0)
    before = raised.run(3).plan.gain
    (own,) = raised.folder.rglob("own/bids.parquet")
    own.unlink()
    assert raised.run(5).plan.gain.estimate == pytest.approx(before.estimate, rel=1e-3)


def test_a_failed_estimate_stops_no_bid(raised):
    raised.run(0)
    (own,) = raised.folder.rglob("own/bids.parquet")
    own.write_text("damaged")
    raised.target = 0.36
    run = raised.run(1)
    assert (run.plan.gain, run.push.applied) == (None, len(ITEMS))


@pytest.mark.parametrize("mode", ["live", "dry-run"])
def test_a_target_counts_once_it_is_in_force_and_after_the_history_has_passed_it(stage, monkeypatch, mode):
    monkeypatch.setattr("shopbid.cycle.account_plan.build_steerer", lambda: ScriptedSteering)
    stage.automated, stage.target = Automated(wanted_target=4.4, wanted_tiers={}), 0.30
    adapter = {"name": "steered", "target_campaigns": ["1"]}
    stage.configure(adapter=adapter, mode=mode, history_days=14)
    first, within, beyond = (stage.run(offset).plan.gain for offset in (0, 8, 30))
    assert first is None
    if mode == "dry-run":
        assert (within, beyond) == (None, None)
    else:
        # These items earn three times what they cost, so a higher target loses profit.
        assert beyond.estimate < within.estimate < 0
        assert (within.since, beyond.days) == (day(1), 14)


def test_a_sample_of_the_products_gives_the_gain_of_all(monkeypatch):
    (morning,) = bidding(named_market("standard", products=3000).shop(1), 1, (6,))
    whole = estimated(morning)
    assert whole.low < morning.true_gains.mean() < whole.high
    monkeypatch.setattr(bids, "_SAMPLE_PRODUCTS", 500)
    assert estimated(morning).estimate == pytest.approx(whole.estimate, abs=(whole.high - whole.low) / 4)


def test_the_own_bids_could_not_have_spent_more_than_the_budget():
    (morning,) = short_of_budget(0, (14,), products=500)
    gain, (plan, own) = estimated(morning), morning.known
    unlimited = estimated(morning._replace(known=(replace(plan, ran_out=None), own)))
    assert unlimited.estimate < gain.low < morning.true_gains.mean() < gain.high


@pytest.mark.parametrize(("kind", "campaigns"), [("pmax-low-target", 1), ("pmax", 3)])
def test_the_range_holds_the_gain_of_targets_and_tiers(kind, campaigns):
    (morning,) = steering(automated_market(kind, campaigns=campaigns, products=300).shop(1), 1, (21,))
    gain = estimated(morning)
    assert gain.low < morning.true_gains[-gain.days :].mean() < gain.high
    assert gain.low > 0 or campaigns > 1
