"""What can need a person, defined once for the metrics, the messages, `status` and the report.

    problems(read_situation(database, config))    # `read_situation` is in `shopbid.store.situation`

Nothing here imports more than the standard library.
"""

from shopbid.conditions.condition import Condition, Name, Situation
from shopbid.conditions.operation import operation_conditions
from shopbid.conditions.plans import OF_PLANS, plan_conditions
from shopbid.conditions.results import OF_RESULTS, newest_cost, result_conditions, tracking_in_doubt
from shopbid.runs import Status

__all__ = ["Condition", "Name", "Situation", "conditions", "is_past_bound", "problems", "unknowable"]

_OF_DAEMON = frozenset({Name.RESTART_REQUIRED, Name.UNHEALTHY})


def conditions(situation: Situation) -> list[Condition]:
    """All that hold. Of those that are one problem, the one that explains it best comes first."""
    found = [*operation_conditions(situation), *plan_conditions(situation), *result_conditions(situation)]
    return sorted(found, key=lambda condition: condition.name == Name.NO_SUCCESS)


def problems(situation: Situation) -> list[Condition]:
    """One condition for each problem, the urgent ones first."""
    speakers: dict[str, Condition] = {}
    for condition in conditions(situation):
        speakers.setdefault(condition.problem, condition)
    return sorted(speakers.values(), key=lambda condition: not condition.urgent)


def unknowable(situation: Situation) -> frozenset[Name]:
    """The conditions whose absence does not show that they have ended."""
    unknown = frozenset() if situation.daemon_since else _OF_DAEMON
    if not (situation.readable and situation.last_cycle):
        unknown |= frozenset(Name) - _OF_DAEMON - {Name.RELOAD_FAILED}
    # A run that failed may lack the whole automated side.
    if situation.paused or not (planned := situation.last_planned) or planned.status == Status.FAILED:
        unknown |= OF_PLANS
    elif planned.status == Status.INTERRUPTED or planned.plan.held:
        unknown |= OF_PLANS - {Name.PLAN_HELD, Name.TRACKING_OUTAGE}
    if not situation.last_read or situation.last_read.status == Status.FAILED:
        unknown |= OF_RESULTS
    if tracking_in_doubt(situation, steered=False) or tracking_in_doubt(situation, steered=True):
        unknown |= {Name.SUSTAINED_LOSS, Name.CAMPAIGN_LOSING}
    return unknown


def is_past_bound(situation: Situation, name: str, subject: str, bound: float | None) -> bool:
    """Whether a condition would still hold by the `bound` that it once had."""
    if name == Name.CONTROL_FALLING:
        figure = situation.last_planned.plan.managed_spend_share if situation.last_planned else None
    else:
        figure = newest_cost(situation.last_read, subject) if situation.last_read else None
    if figure is None or bound is None:
        return False
    return figure > bound if name == Name.SPEND_SPIKE else figure < bound
