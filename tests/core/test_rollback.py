import io
import json

import pandas as pd

from shopbid.contracts.adapter import PushStatus
from shopbid.runs import Status
from tests.core.scripted import ITEMS


def test_a_rollback_is_previewed_then_recorded_and_stays_until_resumed(stage, cli, monkeypatch):
    stage.reports.loc[stage.reports["item_id"] == "17", "cost"] = 9.0
    for offset in range(3):
        stage.run(offset)
    monkeypatch.setattr("sys.stdin", io.StringIO())
    code, printed = cli("rollback", 2)
    assert (code, stage.bids["17"]) == (0, 0.65)
    assert "3 bids go back" in printed

    assert cli("rollback", 2, "--yes")[0] == 0
    assert stage.bids == dict.fromkeys(ITEMS, 0.39)
    assert stage.pushed[-3] == "17"
    assert json.loads(cli("status", "--json")[1])["runs"][0]["kind"] == "rollback"
    assert stage.run(3).status == Status.PAUSED

    cli("resume")
    assert stage.run(3).account.edit_count == 0
    assert stage.bids["17"] == 0.5
    assert stage.records[-1].history.bids[-1, 0] == pd.Series([0.39], dtype="float32")[0]


def test_a_rollback_keeps_a_persons_later_edit(stage, cli):
    stage.run()
    stage.bids["17"] = 0.77
    assert "1 more were changed by someone else" in cli("rollback", "--yes")[1]
    assert list(stage.bids.values()) == [0.3, 0.3, 0.77]


def test_a_rollback_that_was_cut_short_can_be_repeated(stage, cli):
    stage.run()
    stage.on_change = lambda change: change.item_id == "17" and PushStatus.DEFERRED
    assert "1 deferred" in cli("rollback", "--yes")[1]
    stage.on_change = None
    cli("rollback", "--yes")
    assert stage.bids == dict.fromkeys(ITEMS, 0.3)


def test_an_unknown_run_is_refused_and_pauses_nothing(stage, cli):
    stage.run()
    assert cli("rollback", 9, "--yes") == (2, "error: there is no run 9; `shopbid status` lists the runs\n")
    assert stage.run(1).status == Status.DONE
