from dataclasses import replace
from datetime import date, timedelta

import pandas as pd
import pytest

from shopbid.contracts.adapter import AdapterContext, PushStatus
from shopbid.contracts.columns import REPORT_COLUMNS
from shopbid.contracts.schemas import BID_SIMULATIONS, REPORTS
from shopbid_adapters.mock.adapter import MockAdapter
from shopbid_adapters.mock.kinds import ShopOptions


def day(offset):
    return date(2026, 3, 2) + timedelta(days=offset)


@pytest.fixture
def restart(tmp_path):
    def start(seed=0, read_only=False, **options):
        context = AdapterContext(tmp_path / "adapter", None, None, seed, read_only)
        return MockAdapter(ShopOptions(products=1000, **options), context)

    return start


def multiply_bids(adapter, today, factor):
    live = adapter.live_bids(today)
    changes = live.assign(expected_micros=live["bid_micros"], bid_micros=live["bid_micros"] * factor)
    assert [batch.status for batch in adapter.push(today, changes)] == [PushStatus.APPLIED]
    return changes["bid_micros"].tolist()


def daily(adapter, first, last, column):
    return adapter.reports(day(first), day(last)).rows.groupby("date")[column].sum().to_numpy()


def test_pushed_bids_survive_a_restart_and_act_from_their_day_on(restart):
    restart().catalog(day(0))
    before = daily(restart(), -3, 5, "cost")
    pushed = multiply_bids(restart(), day(2), 3)
    assert restart().live_bids(day(9))["bid_micros"].tolist() == pushed
    after = daily(restart(), -3, 5, "cost")
    assert (after[:5] == before[:5]).all()
    assert (after[5:] > 2 * before[5:]).all()


def test_a_push_on_an_earlier_date_is_live_and_leaves_the_past_alone(restart):
    multiply_bids(restart(), day(5), 2)
    past = daily(restart(), 0, 4, "cost")
    pushed = multiply_bids(restart(), day(1), 2)
    assert restart().live_bids(day(6))["bid_micros"].tolist() == pushed
    assert (daily(restart(), 0, 4, "cost") == past).all()


def test_each_change_gets_its_own_outcome(restart):
    live = restart().live_bids(day(0))["bid_micros"]
    changes = pd.DataFrame(
        {"item_id": ["SKU-0001", "sku-0002", "gone"], "bid_micros": 0, "expected_micros": [live[0], 1, 0]}
    )
    outcomes = {batch.status: batch.rows.tolist() for batch in restart().push(day(0), changes, urgent=True)}
    assert outcomes == {PushStatus.APPLIED: [0], PushStatus.DEFERRED: [1], PushStatus.REJECTED: [2]}
    assert restart().live_bids(day(0))["bid_micros"][:2].tolist() == [0, live[1]]


def test_signals_add_rows_and_leave_the_traffic_alone(restart):
    plain, rows = (restart(signals=each).reports(day(-3), day(-1)).rows for each in ("none", "usual"))
    clicked = REPORTS.checked(rows).query("clicks > 0").reset_index(drop=True)
    same = [name for name in REPORT_COLUMNS if name != "impressions"]
    pd.testing.assert_frame_equal(clicked[same], plain[same])
    assert len(rows) > 2 * len(plain)
    assert (rows.groupby("date")["click_share"].count() > 0).tolist() == [True, True, False]


def test_bid_simulations_come_weekly_once_there_is_a_week_to_simulate(restart):
    adapter = restart(signals="usual", history_days=0)
    monday, next_monday, sunday = (
        BID_SIMULATIONS.checked(adapter.bid_simulations(day(n))) for n in (0, 7, 13)
    )
    assert monday.empty
    assert set(next_monday["date"].dt.date) == {day(6)}
    pd.testing.assert_frame_equal(next_monday, sunday)


def test_spent_budgets_are_reported_by_campaign(restart):
    adapter = restart(kind="realistic", old_bid_factor=0.25)
    campaigns = set(adapter.catalog(day(0))["campaign"])
    multiply_bids(adapter, day(0), 40)
    reports = adapter.reports(day(-1), day(0))
    assert set(reports.budget_limited) == {(day(0), campaign) for campaign in campaigns}
    assert set(reports.rows["campaign"]) == campaigns


def test_the_realistic_shop_restates_for_a_month(restart):
    adapter = restart(kind="realistic")
    shop = adapter.shop(day(0))
    shop = replace(shop, usual=replace(shop.usual, base_rate=shop.usual.base_rate + 1))
    lags = [shop.play(day(n), shop.old_bids).order_lag_days.max() for n in range(20)]
    assert max(lags) + 1 == adapter.account().restatement_days == 31


def test_later_pulls_add_conversions_within_the_restatement_window(restart):
    adapter = restart(kind="high-rate")
    window = adapter.account().restatement_days
    early, settled, late = (daily(adapter, -1, last, "conversions")[0] for last in (-1, window - 2, 40))
    assert early < settled == late


@pytest.mark.parametrize(("history_days", "covered", "has_rows"), [(30, 30, True), (0, 1, False)])
def test_reports_reach_back_to_the_launch(restart, history_days, covered, has_rows):
    reports = restart(history_days=history_days).reports(day(-365), day(-1))
    assert (len(reports.covered), not reports.rows.empty) == (covered, has_rows)


def test_a_date_before_the_opening_has_a_history_too(restart):
    restart().catalog(day(0))
    assert len(daily(restart(), -800, -500, "clicks")) == 90


def test_the_shop_keeps_its_first_seed(restart):
    fresh = restart(seed=2, read_only=True).catalog(day(0))
    first = restart(seed=1).catalog(day(0))
    assert not first.equals(fresh)
    assert restart(seed=2).catalog(day(0)).equals(first)


def test_reading_only_leaves_nothing_behind(restart, tmp_path):
    restart(read_only=True).reports(day(-5), day(-1))
    assert not list(tmp_path.iterdir())
