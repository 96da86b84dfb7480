from dataclasses import replace

import numpy as np
import pandas as pd
import pytest

from shopbid.cli.conclusion import exit_code
from shopbid.contracts.adapter import PushStatus
from shopbid.errors import PlatformError
from shopbid.runs import Status
from shopbid.store.ledger import Setter
from shopbid.store.store import read_store
from tests.core.scripted import ITEMS, day


class Killed(BaseException):
    pass


def recorded(stage, offset):
    with read_store(stage.folder / "state") as store:
        return store.bids.latest(day(offset))


def seen_bids(stage, days):
    return stage.records[-1].history.bids[-days:].astype(float).round(2).tolist()


def test_bids_walk_to_their_target_and_each_day_is_recorded(stage):
    for offset in range(6):
        assert stage.run(offset).status == Status.DONE
    assert [bids[0] for bids in seen_bids(stage, 5)] == [0.39, 0.5, 0.65, 0.84, 1.0]
    assert np.isnan(stage.records[-1].history.bids[:-5]).all()


def test_a_second_cycle_changes_nothing(stage):
    first = stage.run()
    files = {path: path.stat().st_mtime_ns for path in stage.folder.rglob("*.parquet")}
    again = stage.run()
    assert (again.id, len(stage.pushed), stage.bids["17"]) == (first.id, 3, 0.39)
    assert files == {path: path.stat().st_mtime_ns for path in stage.folder.rglob("*.parquet")}


def test_a_second_plan_counts_steps_from_the_start_of_the_day(stage):
    stage.run()
    stage.target = 0.05
    stage.run()
    assert stage.bids["17"] == 0.21


def test_a_dry_run_stores_its_plan_and_its_bids_are_never_in_force(stage):
    stage.configure(mode="dry-run")
    run = stage.run()
    stage.run(1)
    assert (run.status, run.push.planned, stage.pushed) == (Status.DRY_RUN, 3, [])
    assert seen_bids(stage, 1) == [[0.3] * 3]
    with read_store(stage.folder / "state") as store:
        assert store.plans.read(run.id)["bid"].tolist() == [0.39] * 3


def test_paused_mode_collects_reports_and_makes_no_plan(stage):
    stage.configure(mode="paused")
    run = stage.run()
    assert (run.status, run.account.newest_report, stage.records) == (Status.PAUSED, day(-1), [])


def test_restated_days_are_replaced_and_each_pull_keeps_its_totals(stage):
    stage.run()
    yesterday = stage.reports["date"] == pd.Timestamp(day(-1))
    stage.reports.loc[yesterday, "conversions"] = 3.0
    stage.reports = stage.reports[~(yesterday & (stage.reports["item_id"] == "17"))]
    stage.run(1)
    history = stage.records[-1].history
    assert history.per_day(history.rows.conversions)[-3:].tolist() == [3, 6, 3]
    assert history.per_day(history.rows.clicks)[-3:].tolist() == [60, 40, 60]
    assert stage.pulls[-1] == (day(-5), day(0))
    with read_store(stage.folder / "state") as store:
        totals = store.database.query("SELECT conversions FROM pulled_totals WHERE day = ?", str(day(-1)))
    assert totals == [(3,), (6,)]


def test_old_reports_read_again_teach_nothing_about_late_conversions(stage):
    stage.last_report = day(-1)
    stage.run()
    stage.run(1)
    first, second = (record.history.maturity for record in stage.records)
    assert second[-1] == first[-1] == pytest.approx(0.7)


def test_downtime_longer_than_the_lag_window_leaves_no_gap(stage):
    stage.run()
    stage.run(12)
    assert stage.records[-1].history.covered.all()
    assert seen_bids(stage, 12) == [[0.39] * 3] * 12
    assert stage.bids["17"] == 0.5


def test_an_empty_answer_does_not_wipe_the_record(stage):
    stage.run()
    stage.reports = stage.reports[:0]
    stage.run(1)
    assert stage.records[-1].history.rows.clicks.sum() == 20 * 60


def test_days_out_of_stock_or_out_of_budget_say_nothing_about_the_bid(stage):
    stage.catalog["campaign"] = ["North", "South", "South"]
    stage.budget_limited = [(day(0), "North")]
    for offset in range(6):
        stage.catalog["in_stock"] = [True, True, offset != 3]
        stage.run(offset)
    ordinary = stage.records[-1].history.ordinary[-5:].T.astype(int).tolist()
    assert ordinary == [[0, 1, 1, 1, 1], [1, 1, 1, 1, 1], [1, 1, 0, 0, 1]]


def test_a_persons_edit_is_recorded_and_left_alone_for_seven_days(stage):
    stage.run()
    stage.bids["17"] = 0.10
    for offset in range(1, 8):
        run = stage.run(offset)
        assert stage.bids["17"] == 0.10
    assert [(edit.item_id, edit.expires) for edit in run.account.edits] == [("17", day(8))]
    assert recorded(stage, 7).set_by[2] == Setter.PERSON
    assert not stage.records[-1].history.ordinary[-7, 2]
    stage.run(8)
    assert stage.bids["17"] == 0.13


def test_a_changed_group_bid_is_no_edit(stage):
    stage.configure(mode="dry-run")
    stage.live_columns = {"own": False}
    stage.run()
    stage.bids["17"] = 0.10
    assert stage.run(1).account.edit_count == 0


def test_a_blocked_product_is_never_pushed_even_above_the_cap(stage):
    stage.live_columns = {"blocked": ["", "excluded", "no-own-leaf"]}
    stage.bids |= {"0017": 0, "17": 9.0}
    run = stage.run()
    assert stage.pushed == ["A-1"]
    assert run.plan.by_reason == {"scripted": 1, "excluded": 1, "no-own-leaf": 1}


def test_a_rejected_bid_was_never_in_force(stage):
    stage.on_change = lambda change: change.item_id == "17" and PushStatus.REJECTED
    run = stage.run()
    stage.run(1)
    assert (run.push.applied, run.push.rejected) == (2, 1)
    assert seen_bids(stage, 1) == [[0.39, 0.39, 0.3]]


def test_a_bid_that_was_never_uploaded_is_struck_from_the_record(stage):
    stage.run()
    stage.run(1)
    stage.bids["17"] = 0.30
    stage.live_columns = {"unchanged_since": pd.to_datetime([None, None, day(0)])}
    assert stage.run(2).account.edit_count == 0
    assert seen_bids(stage, 2) == [[0.39, 0.39, 0.3], [0.5, 0.5, 0.3]]


def test_the_intent_is_stored_before_the_push(stage):
    pending = []
    stage.on_change = lambda _: pending.append(recorded(stage, 0).pending_micros.tolist())
    stage.run()
    assert pending[0] == [390_000] * 3
    assert pending[2].count(-1) == 2


@pytest.mark.parametrize("restart_offset", [0, 1])
@pytest.mark.parametrize("error", [PlatformError("timed out"), Killed()])
def test_a_change_applied_without_an_answer_is_ours_and_is_not_stepped_twice(stage, error, restart_offset):
    def apply_then_fail(change):
        stage.bids[change.item_id] = change.bid_micros / 1e6
        # The platform cannot be read back either.
        stage.account = None
        raise error

    account, stage.on_change = stage.account, apply_then_fail
    if isinstance(error, Killed):
        with pytest.raises(Killed):
            stage.run()
    else:
        assert stage.run().error == "timed out"
    stage.account, stage.on_change = account, None
    assert stage.run(restart_offset).account.edit_count == 0
    assert list(stage.bids.values()) == [[0.39] * 3, [0.5, 0.39, 0.39]][restart_offset]
    assert recorded(stage, 0).micros[0] == 390_000


def test_a_stop_ends_the_push_after_the_batch_in_flight(stage):
    run = stage.run(should_stop=lambda: len(stage.pushed) == 1)
    assert (run.status, run.push.applied, exit_code(run)) == (Status.INTERRUPTED, 1, 0)
    assert stage.run().push.applied == 2
    assert stage.bids == dict.fromkeys(ITEMS, 0.39)


def test_the_platforms_quota_goes_to_the_most_valuable_change(stage):
    stage.account = replace(stage.account, changes_allowed=1)
    stage.target = np.array([0.4, 1.5, 0.5])
    assert stage.run().plan.by_limit["max_changes"] == 2
    assert stage.pushed == ["0017"]


def raising(record):
    raise ZeroDivisionError


def exiting(record):
    raise SystemExit


def scribbling(record):
    record.products.max_bid[:] = 99


@pytest.mark.parametrize(
    "target", [raising, exiting, scribbling, np.nan, -0.1, np.inf, 1e4, lambda _: np.array([1, 1, np.nan])]
)
def test_a_broken_strategy_fails_the_run_and_changes_no_bid(stage, target):
    stage.target = target
    run = stage.run()
    assert (run.status, run.error_kind, exit_code(run), stage.pushed) == (Status.FAILED, "strategy", 1, [])
    with read_store(stage.folder / "state") as store:
        assert store.runs.last_cycle().error == run.error


def test_cuts_to_a_cap_keep_their_place_in_the_days_quota(stage):
    stage.configure({"max_bid": 1, "max_changes": 2})
    stage.bids, stage.target = {"A-1": 1.05, "0017": 1.05, "17": 0.1}, 0.9
    for _ in range(3):
        stage.run()
        assert list(stage.bids.values()) == [0.9, 0.9, 0.1]


def test_first_bids_from_earlier_in_the_day_stay_within_the_limits(stage):
    stage.configure({"max_changes": 2})
    stage.bids, stage.target = {}, [1.0, 1.0, 0.5]
    stage.run()
    stage.target = [1.9, 0.2, 2.0]
    stage.run()
    assert stage.bids == {"A-1": 1.3, "0017": 0.2}
    stage.configure({"max_bid": 0.5}, economics={"margin": 0.1})
    stage.run()
    assert stage.bids == {"A-1": 0.5, "0017": 0.2}


def test_an_edit_between_two_cycles_of_a_day_spoils_that_day_only(stage):
    stage.run()
    stage.run(1)
    stage.bids["17"] = 1.5
    stage.run(1)
    stage.run(2)
    assert stage.records[-1].history.ordinary[-2:, 2].tolist() == [True, False]


def test_a_bid_that_went_missing_still_limits_the_step_and_a_zero_is_an_edit(stage):
    stage.run()
    stage.bids = {"17": 0}
    assert stage.run(1).account.edit_count == 1
    assert stage.bids == {"A-1": 0.5, "0017": 0.5, "17": 0}
