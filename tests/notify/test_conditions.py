import subprocess
import sys
from dataclasses import replace
from datetime import date

import pytest

from shopbid.conditions import Name, conditions, problems
from shopbid.outlook import Goal, GoalState, Outlook
from shopbid.runs import AccountSummary, Hold, HoldKind, PushCounts, RunKind, Status, SteeringSummary, Totals
from shopbid.store.access import reading, writing
from shopbid.store.situation import read_situation
from tests.notify.situations import DAY, START, USUAL, situation, sound_run
from tests.service.full_run import CORE, SHARED, record

LOSS, SPIKE = replace(USUAL, profit=-20), replace(USUAL, cost=260)
EARNING = SteeringSummary((replace(CORE, profit=30),))
BREAK = Hold(HoldKind.TRACKING_BREAK, "conversions fell; place a test order")


def steered(last_day=USUAL, usual_day=USUAL):
    return AccountSummary(newest_report=date(2027, 6, 2), last_day=last_day, usual_day=usual_day)


def goal(state):
    return Outlook((Goal("min_roas", state, 9, 6, "a ROAS of 900% is out of reach"),))


CASES = [
    ({}, []),
    ({"status": Status.FAILED, "error": "down", "error_kind": "platform"}, ["cycle-failing platform"]),
    ({"status": Status.FAILED, "error": "no", "error_kind": "credentials"}, ["credentials-dead"]),
    ({"known": {"store_error": "damaged"}}, ["store-unreadable"]),
    ({"known": {"config_error": "typo"}}, ["reload-failed"]),
    ({"known": {"needs_restart": ("metrics",)}}, ["restart-required"]),
    ({"known": {"trouble": "the cycle is hung"}}, ["unhealthy"]),
    ({"known": {"now": START + 51 * 3600}}, ["no-success"]),
    ({"known": {"now": START + 49 * 3600}}, []),
    ({"known": {"last_success": None, "daemon_since": START - 27 * 3600}}, ["no-success"]),
    ({"known": {"last_success": None, "daemon_since": START - 25 * 3600}}, []),
    ({"known": {"paused_since": START - 3 * DAY}}, ["still-paused"]),
    ({"known": {"paused_since": START - 3 * DAY, "paused_by_config": True}}, []),
    ({"known": {"paused_since": START - DAY}, "holds": (BREAK,)}, []),
    ({"newest_report": date(2027, 5, 31)}, ["reports-stale"]),
    ({"newest_report": date(2027, 5, 31), "known": {"max_report_age_days": 10}}, []),
    ({"newest_report": date(2027, 6, 1)}, []),
    ({"holds": (BREAK,), "tracking_breaks": ("conversions fell",)}, ["plan-held tracking-break"]),
    ({"tracking_breaks": ("conversions fell",)}, ["tracking-outage"]),
    ({"holds": (Hold(HoldKind.MOVES_NOT_IN_FORCE, "late"),)}, ["moves-not-arriving moves-not-in-force"]),
    ({"planned": 9, "rejected": 3}, ["pushes-failing rejected"]),
    ({"planned": 9, "deferred": 9}, []),
    ({"by_lever": {"tier": PushCounts(4, unconfirmed=4)}}, ["steering-pushes-failing tier unconfirmed"]),
    ({"steering": SteeringSummary(tiers_obstacle="label-in-use")}, ["tiers-blocked label-in-use"]),
    ({"steering": SteeringSummary((SHARED,))}, ["campaign-blocked portfolio"]),
    ({"steering": SteeringSummary((CORE,))}, ["campaign-losing Core"]),
    ({"steering": SteeringSummary((replace(CORE, profit=-10), replace(CORE, steered=False)))}, []),
    ({"outlook": goal(GoalState.OUT_OF_REACH)}, ["goal-out-of-reach min_roas"]),
    ({"outlook": goal(GoalState.BINDS)}, []),
    ({"last_day": SPIKE}, ["spend-spike"]),
    ({"last_day": replace(USUAL, cost=200)}, []),
    ({"last_day": replace(SPIKE, clicks=9)}, []),
    ({"usual_day": Totals(0, 0, 0, 0)}, []),
    ({"steered": steered(SPIKE), "steering": EARNING}, ["spend-spike steered"]),
    ({"steered": steered(SPIKE)}, ["spend-spike steered"]),
    ({"steered": steered(replace(USUAL, cost=20))}, ["spend-collapse steered"]),
    # A first automated campaign, which takes the account to 2.6, 2 and 1.1 times its usual spend.
    ({"steered": steered(replace(USUAL, cost=160), Totals(0, 0, 0, 0))}, ["spend-spike steered"]),
    ({"steered": steered(USUAL, None)}, []),
    ({"steered": steered(replace(USUAL, cost=10), None)}, []),
    ({"last_day": SPIKE, "steered": steered(SPIKE), "steering": EARNING}, ["spend-spike"]),
    ({"last_day": replace(USUAL, cost=20)}, ["spend-collapse"]),
    ({"last_day": replace(USUAL, cost=50)}, []),
    ({"usual_day": LOSS}, ["sustained-loss"]),
    ({"steered": steered(usual_day=LOSS)}, ["sustained-loss steered"]),
    ({"usual_day": Totals(400, 100, 0, -100)}, ["sustained-loss"]),
    ({"usual_day": replace(LOSS, conversions=0.3)}, []),
    ({"last_day": replace(USUAL, profit=-90)}, []),
    ({"usual_day": LOSS, "known": {"tracking_faulty_until": (date(2027, 5, 25), date.min)}}, []),
    (
        {"usual_day": LOSS, "known": {"tracking_faulty_until": (date.min, date(2027, 5, 25))}},
        ["sustained-loss"],
    ),
    ({"managed_spend_share": 0.6, "known": {"best_managed_share": 0.9}}, ["control-falling"]),
    ({"managed_spend_share": 0.8, "known": {"best_managed_share": 0.9}}, []),
    ({"api_end": date(2027, 8, 31)}, ["api-ending"]),
    ({"api_end": date(2027, 9, 2)}, []),
]


@pytest.mark.parametrize(("facts", "expected"), CASES)
def test_each_problem_is_found_once_with_a_cause_and_a_remedy(facts, expected):
    found = problems(situation(**facts))
    assert [f"{each.name} {each.subject}".strip() for each in found] == expected
    assert all(each.cause.endswith(".") and each.remedy.endswith(".") for each in found)


def test_every_condition_has_a_case():
    assert {each.name for facts, _ in CASES for each in conditions(situation(**facts))} == set(Name)


def test_the_store_gives_the_pause_the_best_share_and_the_last_fault(tmp_path):
    shares = {0: 1.0, 10: 0.9, 20: 0.6}
    runs = [sound_run(day, managed_spend_share=share) for day, share in shares.items()]
    record(tmp_path, *runs, sound_run(21, kind=RunKind.ROLLBACK, digest=""))
    with writing(tmp_path) as database, database.changing_state() as state:
        state.paused_because, state.steered.faulty_spans = "rollback", [(date.min, date(2027, 6, 9))]
    with reading(tmp_path) as database:
        found = read_situation(database)
    assert (found.best_managed_share, found.paused_since) == (0.9, START + 21 * DAY)
    assert found.tracking_faulty_until == (date.min, date(2027, 6, 9))


def test_conditions_import_no_library():
    code = (
        "import sys, shopbid.conditions; sys.exit(bool({'numpy', 'pydantic', 'apprise'} & set(sys.modules)))"
    )
    assert subprocess.run([sys.executable, "-c", code]).returncode == 0
