"""A second lever gets the journal, the ledger, edits and rollback without any code of its own."""

from typing import Protocol, runtime_checkable

import numpy as np
import pandas as pd
import pytest

from shopbid import levers
from shopbid.config.loader import load_config
from shopbid.contracts.adapter import PushBatch, PushStatus
from shopbid.cycle import run as cycle
from shopbid.cycle.rollback import roll_back
from shopbid.levers import Changes, Lever
from shopbid.store.ledger import Setter
from shopbid.store.store import read_store
from tests.core.scripted import ScriptedAdapter, day


@runtime_checkable
class SetsTargets(Protocol):
    def push_targets(self, today, changes, *, urgent): ...


class Killed(BaseException):
    pass


@pytest.fixture
def targets(stage, monkeypatch):
    """The platform's targets by campaign. Each cycle raises by 1 those that no person has edited."""
    live = {"north": 4, "south": 6}

    def read(adapter, today):
        return pd.DataFrame({"campaign_id": list(live), "target_micros": list(live.values())})

    def push_targets(adapter, today, changes, *, urgent):
        for row, change in enumerate(changes.itertuples()):
            live[change.campaign_id] = change.target_micros
            if stage.on_change:
                stage.on_change(change)
            yield PushBatch(np.array([row]), PushStatus.APPLIED)

    def with_targets(plan, reconciled, bids=cycle.planned_changes):
        changes = bids(plan, reconciled)
        if state := reconciled.levers.get(lever):
            free = np.flatnonzero(~state.edited(7))
            keys, page = state.registry.keys.iloc[free], state.page
            changes.append(
                Changes(lever, keys, free, page.micros[free], page.start_micros[free] + 1, 0 * free)
            )
        return changes

    lever = Lever("target", "campaigns", ("campaign_id",), SetsTargets, read, lambda each: each.push_targets)
    monkeypatch.setattr(ScriptedAdapter, "push_targets", push_targets, raising=False)
    monkeypatch.setattr(cycle, "planned_changes", with_targets)
    levers.LEVERS.append(lever)
    yield live
    levers.LEVERS.remove(lever)


def stored(stage, offset):
    with read_store(stage.folder / "state") as store:
        return store.ledger(levers.LEVERS[-1]).latest(day(offset))


def test_one_run_pushes_both_levers_and_one_rollback_restores_both(stage, targets):
    assert stage.run().push.applied == 5
    stage.run(1)
    assert (targets, stored(stage, 1).micros.tolist()) == ({"north": 6, "south": 8}, [6, 8])
    assert roll_back(load_config(stage.path), 1, day(1), lambda *_: None).push.applied == 5
    assert (targets, set(stage.bids.values())) == ({"north": 4, "south": 6}, {0.3})


def test_a_persons_edit_is_left_alone_by_cycles_and_rollbacks(stage, targets):
    stage.run()
    targets["south"] = 20
    stage.run(1)
    assert stored(stage, 1).set_by.tolist() == [Setter.SHOPBID, Setter.PERSON]
    roll_back(load_config(stage.path), 1, day(1), lambda *_: None)
    assert targets == {"north": 4, "south": 20}


def test_a_change_that_a_kill_left_unanswered_is_ours(stage, targets):
    def kill(change):
        if hasattr(change, "campaign_id"):
            raise Killed

    stage.on_change = kill
    with pytest.raises(Killed):
        stage.run()
    assert stored(stage, 0).pending_micros.tolist() == [5, 7]
    stage.on_change = None
    stage.run()
    assert (targets, set(stored(stage, 0).set_by)) == ({"north": 5, "south": 7}, {Setter.SHOPBID})


def test_an_adapter_without_the_protocol_lacks_the_lever(stage, targets, monkeypatch):
    class BidsOnly(ScriptedAdapter):
        push_targets = None

    monkeypatch.setattr("tests.core.scripted.ScriptedAdapter", BidsOnly)
    assert (stage.run().push.applied, targets) == (3, {"north": 4, "south": 6})
