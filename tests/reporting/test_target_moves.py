"""What a target's move is put down to."""

from types import SimpleNamespace

import pandas as pd
import pytest

from shopbid.outlook import Goal, GoalState, Outlook
from shopbid.reporting.target_moves import last_target_moves
from shopbid.runs import PlanSummary, PushSummary, Run
from tests.core.scripted import day

SETTLED = {
    "key": "1",
    "campaign": "A",
    "items": 50,
    "current_target_roas": 5.0,
    "target_roas": 6.0,
    "best_target_roas": 6.0,
    "break_even_roas": 3.0,
    "elasticity": 0.5,
    "reason": "best-target",
    "limited_by": "",
}
BUDGET = Outlook((Goal("monthly_budget", GoalState.BINDS, 900, 900, ""),))


def last_move(*changes, outlook=None):
    """Of weekly plans, each of which was pushed."""
    runs = [
        Run(
            day(7 * week),
            0,
            id=week,
            plan=PlanSummary(outlook=outlook or Outlook()),
            push=PushSummary().plus("target", applied=1),
        )
        for week in reversed(range(len(changes)))
    ]
    plans = SimpleNamespace(read_campaigns=lambda week: pd.DataFrame([SETTLED | changes[week]]))
    return last_target_moves(SimpleNamespace(steering=plans), runs[0], runs, {"1"}).get("1")


def to(target, **changes):
    return {"current_target_roas": 6.0, "target_roas": target, **changes}


@pytest.mark.parametrize(
    ("then", "now", "words"),
    [
        (
            {},
            to(7.2, best_target_roas=7.2, break_even_roas=3.6, items=70),
            "What it sells has a lower margin than on 2 March, with 70 items in place of 50: break-even went from "
            "300% to 360%, which raised its best target from 600% to 720%.",
        ),
        # Break-even rose, and the target fell all the same.
        (
            {},
            to(5.2, best_target_roas=5.2, break_even_roas=3.1, elasticity=0.6),
            "Its sales seem to respond more",
        ),
        ({}, to(6.5, best_target_roas=6.5), "Its results since 2 March have raised its best target"),
        ({}, to(6.6, reason="probe"), "To learn how sales respond, it tries a target above"),
        (
            {"reason": "probe", "best_target_roas": 5.5},
            to(5.5, best_target_roas=5.5),
            "The trial target of 2 March",
        ),
        (
            {"limited_by": "max_target_step", "best_target_roas": 7.0},
            to(7.0, best_target_roas=7.0),
            "It goes on toward its best target of 700%, after the limit on one step",
        ),
        (
            {},
            to(7.0, limited_by="min_roas"),
            "It goes above its best target of 600% because of the ROAS floor.",
        ),
        # Someone else set the target in between.
        ({"target_roas": 5.5}, to(7.0, best_target_roas=7.0), "Its items break even at a ROAS of 300%"),
    ],
)
def test_a_move_is_put_down_to_what_changed(then, now, words):
    why = last_move(then, now).why
    assert why.startswith(words)
    assert ". " not in why


def test_a_goal_behind_the_limit_on_a_step_is_named():
    move = last_move(
        {"reason": "probe"}, to(7.8, best_target_roas=7.0, limited_by="max_target_step"), outlook=BUDGET
    )
    assert move.why == "It goes above its best target of 700% because of the monthly budget."


def test_a_target_that_rests_keeps_its_last_move_until_a_person_changes_it():
    move = last_move({}, to(6.0))
    assert (move.day, move.before, move.after) == (day(0), 5, 6)
    assert last_move({}, to(8.0, current_target_roas=8.0)) is None


def test_the_report_and_explain_give_the_last_move(mixed_shop, report, explain):
    for text in (report(), explain("--campaign", "A")):
        assert "Its items break even at a ROAS of" in text
