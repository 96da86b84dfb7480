import random
from dataclasses import replace

import pytest

from shopbid.conditions import Situation
from shopbid.notify.episodes import news
from shopbid.runs import AccountSummary, Hold, HoldKind, Status, SteeringSummary
from tests.notify.situations import DAY, START, USUAL, situation, sound_run
from tests.service.full_run import CORE

SPIKE = {"last_day": replace(USUAL, cost=300)}
HELD = {"holds": (Hold(HoldKind.PROFIT_JUMP, "prices moved; check the feed"),)}


def failure(kind):
    return {"status": Status.FAILED, "error": "it broke", "error_kind": kind}


def told(days, reminder_days=3):
    """Each message's day and title, for the facts of each day."""
    episodes = {}
    return [
        (day, message.title)
        for day, facts in enumerate(days)
        for message in news(episodes, situation(day, **facts), reminder_days)
    ]


def test_a_start_reminders_and_an_end():
    title = "Prices or margins look wrong"
    expected = [(1, title), (4, f"Reminder: {title}"), (7, f"Reminder: {title}"), (8, f"Resolved: {title}")]
    assert told([{}, *[HELD] * 7, {}, {}]) == expected
    assert told([{}, *[HELD] * 7, {}, {}], reminder_days=None) == [expected[0], expected[-1]]


def test_a_problem_that_comes_and_goes_is_not_told_each_time():
    messages = told([SPIKE, {}] * 15 + [{}] * 5, reminder_days=None)
    assert [day for day, _ in messages] == [0, 1, 2, 3, 4, 32]


def test_starts_and_ends_alternate_and_the_last_word_is_true():
    for seed in range(40):
        draw = random.Random(seed)
        days = [SPIKE if draw.random() < 0.4 else {} for _ in range(30)] + [SPIKE]
        messages = dict(told(days + [{}] * 4, reminder_days=None))
        assert list(messages.values()) == ["Spend has jumped", "Resolved: Spend has jumped"] * (
            len(messages) // 2
        )
        for day in (day for day, facts in enumerate(days) if facts):
            assert messages[max(each for each in messages if each <= day)] == "Spend has jumped"


def test_a_failure_is_one_problem_until_it_turns_urgent():
    days = [failure(kind) for kind in ("platform", "input", "credentials", "platform", "credentials")]
    assert told([*days, {"status": Status.INTERRUPTED}, {}], None) == [
        (0, "The daily cycle failed"),
        (2, "The ad platform refuses the credentials"),
        (6, "Resolved: The ad platform refuses the credentials"),
    ]


def test_what_cannot_be_seen_has_not_ended():
    episodes = {}
    news(episodes, situation(**HELD, **SPIKE), 3)
    later = START + 1
    assert len(news(episodes, Situation(later, config_error="typo"), 3)) == 1
    titles = [each.title for each in news(episodes, Situation(later, store_error="damaged"), 3)]
    assert titles == ["Resolved: The config does not load", "The state folder cannot be read"]
    paused = situation(1, known={"paused_by_config": True}, **SPIKE)
    assert [each.title for each in news(episodes, paused, 3)] == ["Resolved: The state folder cannot be read"]


def test_a_failure_that_was_never_stored_is_not_ended_by_a_restart():
    episodes = {}
    news(episodes, situation(1, **failure("store")), 3)
    assert news(episodes, situation(0, known={"now": START + 1.1 * DAY}), 3) == []


def test_named_days_count_and_a_clock_that_goes_back_ends_a_failure():
    dated = {"dated": True, "finished_at": START}
    days = [failure("platform") | dated] * 4 + [{"finished_at": START + 9}]
    assert [day for day, _ in told(days)] == [0, 3, 4]
    assert [day for day, _ in told([{}, days[0], days[-1]])] == [1, 2]


def test_a_plan_that_is_held_as_a_whole_ends_no_other_problem():
    stale = {"holds": (Hold(HoldKind.REPORTS_STALE, "old; renew"),), "status": Status.HELD}
    assert [day for day, _ in told([{"rejected": 2}, stale, {"rejected": 2}])] == [0, 1, 2]


def test_downtime_is_left_to_the_cycle_that_is_due():
    assert news({}, situation(known={"now": START + 5 * DAY}), 3, cycle_due=True) == []
    killed = situation(known={"now": START + 5 * DAY, "last_cycle": sound_run(4, status=Status.INTERRUPTED)})
    assert len(news({}, killed, 3, cycle_due=True)) == 1


def test_many_alike_are_one_short_message():
    campaigns = tuple(replace(CORE, name=f"{number} {'x' * 900}") for number in range(200))
    (message,) = news({}, situation(steering=SteeringSummary(campaigns)), 3)
    assert "200 in all" in message.body
    assert "What to do" in message.body
    assert len(message.body) < 1800


def spending(costs):
    """Each day's facts, with the mean of the 14 days before as the usual day."""
    days = [USUAL.cost] * 14 + costs
    means = [sum(days[day : day + 14]) / 14 for day in range(len(costs))]
    return [
        {"last_day": replace(USUAL, cost=cost), "usual_day": replace(USUAL, cost=mean)}
        for cost, mean in zip(costs, means, strict=True)
    ]


def controlling(share, best):
    return [
        {"managed_spend_share": now, "known": {"best_managed_share": then}}
        for now, then in ((0.5, 0.9), (share, best))
    ]


@pytest.mark.parametrize(
    ("days", "ending"),
    [
        (spending([10] * 20), "Now taken as usual: Spend has collapsed"),
        (spending([10] * 8 + [90] * 12), "Resolved: Spend has collapsed"),
        (spending([300] * 20), "Now taken as usual: Spend has jumped"),
        (spending([300, 110, 110]), "Resolved: Spend has jumped"),
        (controlling(0.5, 0.5), "Now taken as usual: shopbid controls less of the spend"),
        (controlling(0.9, 0.9), "Resolved: shopbid controls less of the spend"),
    ],
)
def test_a_change_that_lasts_is_not_called_resolved(days, ending):
    assert [title for _, title in told(days, None)] == [ending.partition(": ")[2], ending]


def test_a_failure_of_the_automated_side_ends_none_of_its_problems():
    loss = replace(USUAL, profit=-20)
    troubled = {
        "steering": SteeringSummary((CORE,), tiers_obstacle="label-in-use"),
        "steered": AccountSummary(last_day=loss, usual_day=loss),
    }
    messages = told([troubled, failure("platform"), troubled], None)
    assert len(messages) == 5
    assert [title for day, title in messages if day] == [
        "The daily cycle failed",
        "Resolved: The daily cycle failed",
    ]
