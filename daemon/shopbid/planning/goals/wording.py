"""How each goal stands, in a sentence."""

from collections.abc import Sequence
from dataclasses import replace

from shopbid.outlook import Goal, GoalState
from shopbid.planning.goals.constraints import CAMPAIGN, DAILY, MONTHLY, PLATFORM
from shopbid.planning.goals.search import CAPACITY, MIN_ROAS

_SUBJECTS = {
    MIN_ROAS: "the ROAS floor of {wanted:.0%}",
    MONTHLY: "the monthly budget of {wanted:,.0f}",
    DAILY: "the daily budget of {wanted:,.2f}",
    CAMPAIGN: "the daily budget of {wanted:,.2f} for campaign {campaign!r}",
    PLATFORM: "the platform's budget for campaign {campaign!r}, which runs out at about {wanted:,.2f} a day,",
    CAPACITY: "the capacity of {wanted:,.0f} conversions",
}
_FIGURES = {
    MIN_ROAS: "a ROAS of {expected:.0%}",
    MONTHLY: "{expected:,.0f} this month",
    CAPACITY: "{expected:,.1f} conversions",
}


def told(goal: Goal, *, unreported_days: int = 0, conflicts: Sequence[str] = ()) -> Goal:
    subject = _SUBJECTS[goal.name].format(**vars(goal))
    figure = _FIGURES.get(goal.name, "{expected:,.2f} a day").format(**vars(goal))
    if goal.state == GoalState.SLACK:
        message = f"{subject} does not bind; shopbid expects {figure}"
    elif goal.state == GoalState.BINDS:
        message = f"{subject} binds; shopbid bids less, and expects {figure}"
    elif goal.name == MIN_ROAS and not goal.expected:
        message = f"{subject} cannot be judged until the reports show sales; check the conversion tag"
    elif conflicts:
        others = " and ".join(conflicts)
        message = (
            f"{subject} conflicts with {others}, which goes first; the nearest is {figure}. Ease one of them"
        )
    else:
        remedy = "Raise it" if goal.name == PLATFORM else f"Ease limits.{goal.name}"
        message = (
            f"{subject} cannot be met; the nearest is {figure}, which shopbid aims for. {remedy}, or cut what "
            "shopbid may not: lowest, pinned, edited or held bids, and targets that it does not set"
        )
    if unreported_days:
        message += f". The month has {unreported_days} days without a report, which count as ordinary ones"
    return replace(goal, message=message)


def under_hold(goal: Goal) -> Goal:
    if goal.state == GoalState.SLACK or not goal.expected:
        return goal
    subject = _SUBJECTS[goal.name].format(**vars(goal))
    message = f"{subject} may be missed while a hold keeps bids or targets as they are; mend its cause first"
    return replace(goal, message=message)


def unknown(name: str, wanted: float) -> Goal:
    message = (
        f"{_SUBJECTS[name].format(wanted=wanted)} cannot be checked while the automated campaigns cannot be read, "
        "so the bids stay as they are. Mend that fault first"
    )
    return Goal(name, GoalState.OUT_OF_REACH, wanted, wanted, message)


def nameless(campaign: str, wanted: float) -> Goal:
    message = (
        f"limits.{CAMPAIGN} names {campaign!r}, which is no campaign here; write a campaign's name or id"
    )
    return Goal(CAMPAIGN, GoalState.OUT_OF_REACH, wanted, 0, message, campaign)
