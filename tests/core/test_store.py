import shutil
import sqlite3
from contextlib import closing
from dataclasses import replace
from datetime import date
from pathlib import Path

import pytest

from shopbid.config.loader import load_config
from shopbid.cycle.preview import preview_inputs, previewing
from shopbid.cycle.run import run_cycle
from shopbid.errors import StoreError
from shopbid.runs import Status
from shopbid.store.access import reading
from shopbid.store.backup import Pace, back_up
from shopbid.store.locks import cycle_lock
from tests.core.scripted import day


def failed_untouched(stage, run, message):
    return run.status == Status.FAILED and message in run.error and stage.bids["17"] == 0.39


@pytest.fixture
def state(stage):
    stage.run()
    return stage.folder / "state"


@pytest.mark.parametrize(
    "name", ["shopbid.db", "products.parquet", f"bids/{day(0)}.parquet", f"reports/{day(-15)}.parquet"]
)
@pytest.mark.parametrize("damage", ["overwritten", "cut short"])
def test_a_damaged_file_is_named_and_no_bid_changes(stage, state, name, damage):
    content = (state / name).read_bytes()
    (state / name).write_bytes(
        content[:200] if damage == "cut short" else content[:4] + b"x" * 60 + content[64:]
    )
    run = stage.run(1)
    assert failed_untouched(stage, run, name), run.error
    assert "backup" in run.error


@pytest.mark.parametrize("name", ["shopbid.db", "products.parquet", f"bids/{day(0)}.parquet"])
def test_a_missing_file_is_not_taken_for_a_fresh_start(stage, state, name):
    (state / name).unlink()
    assert failed_untouched(stage, stage.run(1), "backup")


def test_a_state_folder_that_cannot_be_entered_is_not_taken_for_an_empty_one(tmp_path):
    # Permissions would not stop root, but a link to itself does.
    (state := tmp_path / "state").symlink_to(state)
    with pytest.raises(StoreError, match="cannot use"), reading(state):
        pass


def test_a_damaged_report_that_is_pulled_again_heals(stage, state):
    (state / "reports" / f"{day(-1)}.parquet").write_bytes(b"junk")
    assert stage.run(1).status == Status.DONE


def test_a_newer_format_is_refused(stage, state):
    with closing(sqlite3.connect(state / "shopbid.db")) as connection:
        connection.execute("PRAGMA user_version = 99")
    assert failed_untouched(stage, stage.run(1), "upgrade shopbid")


@pytest.mark.parametrize("change", [{"identity": "scripted:2"}, {"currency": "JPY"}])
def test_another_accounts_state_is_refused(stage, state, change):
    stage.account = replace(stage.account, **change)
    assert failed_untouched(stage, stage.run(1), "another account")


def test_two_cycles_never_run_at_once(stage, state, monkeypatch):
    monkeypatch.setattr("shopbid.store.locks.WAIT_SECONDS", 0)
    with cycle_lock(state, 0):
        assert failed_untouched(stage, stage.run(1), "another shopbid")


def test_a_cycle_cannot_go_back_in_time(stage, state):
    assert failed_untouched(stage, stage.run(-1), "already records")


@pytest.fixture
def run_by_the_clock(stage, monkeypatch):
    def run(today):
        monkeypatch.setattr("shopbid.cycle.connect.Platform.today", lambda *_: today)
        return run_cycle(load_config(stage.path))

    return run


def test_a_clock_that_ran_ahead_changes_no_bid_and_does_no_lasting_harm(stage, state, run_by_the_clock):
    assert run_by_the_clock(date(2026, 9, 1)).status == Status.HELD
    assert run_by_the_clock(day(1)).status == Status.DONE
    assert stage.bids["17"] == 0.5


def test_a_backup_restores_to_the_same_next_plan(stage, state, cli):
    assert cli("backup", "copy")[0] == 0
    assert cli("backup", "copy")[0] == 2
    shutil.rmtree(state)
    (stage.folder / "copy").rename(state)
    run = stage.run(1)
    assert (run.id, run.account.edit_count, stage.records[-1].history.bids[-1, 0]) == (
        2,
        0,
        pytest.approx(0.39),
    )


class Killed(BaseException):
    pass


def kill(*_):
    raise Killed


def restore_after(stage, state, offsets, max_step=0.3):
    """Back up, run on these days, and lose all that was recorded since the backup."""
    back_up(state, stage.folder / "copy", Pace(max_step, edit_days=7))
    for offset in offsets:
        stage.run(offset)
    shutil.rmtree(state)
    (stage.folder / "copy").rename(state)


def edited(run):
    return {edit.item_id for edit in run.account.edits}


def test_bids_pushed_after_the_backup_are_stepped_on_from_and_teach_nothing(stage, state):
    restore_after(stage, state, [1, 2])
    assert stage.bids["17"] == 0.65
    assert stage.run(3).account.edit_count == 0
    assert stage.bids["17"] == 0.84
    assert not stage.records[-1].history.ordinary[-3:].any()


def test_a_rollback_after_a_restore_undoes_bids_pushed_after_the_backup(stage, state, cli):
    restore_after(stage, state, [1, 2])
    assert cli("rollback", 1, "--yes", "--date", day(2))[0] == 0
    assert set(stage.bids.values()) == {0.30}


@pytest.mark.parametrize("bid", [0, 0.05, 1.5])
def test_a_change_beyond_shopbids_steps_is_an_edit_after_a_restore_too(stage, state, bid):
    restore_after(stage, state, [1])
    stage.bids["17"] = bid
    assert (edited(stage.run(2)), stage.bids["17"]) == ({"17"}, bid)


@pytest.mark.parametrize("max_step", [2, None])
def test_a_backup_remembers_how_far_shopbid_may_step(stage, state, max_step):
    stage.target = 2.0
    stage.configure({"max_step": max_step})
    restore_after(stage, state, [1], max_step)
    stage.bids["17"] = 0
    assert edited(stage.run(2)) == {"17"}


def test_a_bid_that_shopbid_was_leaving_alone_is_still_a_persons_after_a_restore(stage, state):
    stage.bids["17"] = 0.20
    stage.run(1)
    restore_after(stage, state, [2])
    stage.bids["17"] = 0.21
    assert edited(stage.run(3)) == {"17"}


def test_only_the_first_stored_look_after_a_restore_is_lenient(stage, state, cli):
    restore_after(stage, state, [1])
    assert [cli(command, "--date", day(2))[0] for command in ("plan", "check")] == [0, 0]
    with previewing(config_file := load_config(stage.path)) as (store, platform):
        assert set(preview_inputs(store, config_file.config, platform, day(2)).blocked) == {""}
    assert stage.run(2).account.edit_count == 0
    stage.bids["17"] += 0.01
    assert edited(stage.run(3)) == {"17"}


def test_a_backup_leaves_the_state_itself_strict(stage, state):
    back_up(state, stage.folder / "copy", Pace(0.3, edit_days=7))
    stage.bids["17"] = 0.40
    assert edited(stage.run(1)) == {"17"}


@pytest.mark.parametrize("step", ["store.ledger.save_table", "cycle.commit.forget_backup"])
def test_a_kill_while_the_first_page_after_a_restore_is_saved_does_no_harm(stage, state, monkeypatch, step):
    restore_after(stage, state, [1])
    with monkeypatch.context() as patch, pytest.raises(Killed):
        patch.setattr(f"shopbid.{step}", kill)
        stage.run(2)
    assert (stage.run(2).account.edit_count, stage.bids["17"]) == (0, 0.65)


@pytest.mark.parametrize("mode", ["live", "dry-run"])
@pytest.mark.parametrize("lost", [0, 2, 3])
def test_any_missing_page_fails_the_run_until_it_is_back(stage, state, mode, lost):
    stage.configure(mode=mode)
    stage.run(2)
    stage.run(3)
    page, bids = state / "bids" / f"{day(lost)}.parquet", dict(stage.bids)
    aside = page.rename(stage.folder / "aside")
    for run in (stage.run(4), stage.run(5)):
        assert (run.status, stage.bids) == (Status.FAILED, bids)
        assert f"{page} is missing; restore" in run.error
    aside.rename(page)
    assert stage.run(5).succeeded


def test_a_kill_while_pages_are_forgotten_loses_track_of_none(stage, state, run_by_the_clock, monkeypatch):
    run_by_the_clock(date(2026, 9, 1))
    with monkeypatch.context() as patch, pytest.raises(Killed):
        patch.setattr(Path, "unlink", lambda path, **_: path.suffix == ".parquet" and kill())
        run_by_the_clock(day(1))
    assert run_by_the_clock(day(1)).status == Status.DONE
    run_by_the_clock(date(2026, 9, 1))
    (state / "bids" / f"{day(0)}.parquet").unlink()
    assert f"{day(0)}.parquet is missing" in run_by_the_clock(day(2)).error
