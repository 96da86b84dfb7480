"""Which problems have started, lasted or ended since the last look. It reads and writes nothing."""

from collections import defaultdict
from collections.abc import Iterable
from datetime import UTC, datetime

from shopbid.conditions import Condition, Name, Situation, conditions, is_past_bound, problems, unknowable
from shopbid.conditions.condition import FAILURE
from shopbid.contracts.terminal import spelled_out
from shopbid.notify import messages
from shopbid.runs import Status
from shopbid.store.outbox import Episode, Message

DAY_SECONDS = 86_400
# A problem that starts so often within so many days must then stay away for a while before it counts as ended.
_FLAPPING_STARTS, _FLAPPING_DAYS, _CALM_DAYS = 3, 14, 3
# A daily run never comes at exactly the same second.
_EARLY_SECONDS = 3600


def news(
    episodes: dict[str, Episode], situation: Situation, reminder_days: int | None, *, cycle_due: bool = False
) -> list[Message]:
    """Brings `episodes` up to date. While a cycle is due, it is left to that cycle to show what goes on."""
    now, started, lasting = situation.now + _shift_seconds(situation), list[Condition](), list[Condition]()
    present = {spelled_out(condition.problem): condition for condition in problems(situation)}
    for problem, condition in present.items():
        if cycle_due and condition.name == Name.NO_SUCCESS and not _was_interrupted(situation):
            continue
        known = episodes.get(problem)
        starts, told_at = (known.starts, min(known.told_at, now)) if known else ([], now)
        if not known or known.ended:
            starts = [start for start in starts if _days(start, now) < _FLAPPING_DAYS] + [now]
        elif cycle_due:
            continue
        # One that turns urgent is told again, but only once.
        if not known or known.ended or (condition.urgent and not known.urgent):
            started.append(condition)
            told_at = now
        elif reminder_days and _days(told_at, now) >= reminder_days:
            lasting.append(condition)
            told_at = now
        urgent = condition.urgent or bool(known and known.urgent and not known.ended)
        subject, cause = spelled_out(condition.subject), messages.cause_to_keep(condition)
        bound = known.bound if known and not known.ended else condition.bound
        episodes[problem] = Episode(
            condition.name, subject, condition.title, cause, urgent, starts, told_at, bound=bound
        )
    ended = [] if cycle_due else _end_absent(episodes, situation, present)
    stayed = [each for each in ended if is_past_bound(situation, each.name, each.subject, each.bound)]
    gone = [each for each in ended if each not in stayed]
    return [
        *(messages.resolved(situation.now, alike) for alike in _by_title(gone)),
        *(messages.now_usual(situation.now, alike) for alike in _by_title(stayed)),
        *(messages.started(situation.now, alike) for alike in _by_title(started)),
        *(
            messages.reminder(
                situation.now, alike, min(episodes[spelled_out(each.problem)].starts[-1] for each in alike)
            )
            for alike in _by_title(lasting)
        ),
    ]


def _end_absent(episodes: dict[str, Episode], situation: Situation, present: Iterable[str]) -> list[Episode]:
    now, ended = situation.now + _shift_seconds(situation), []
    for problem in sorted(episodes.keys() - set(present)):
        episode = episodes[problem]
        if episode.ended:
            if _days(episode.starts[-1], now) >= _FLAPPING_DAYS:
                del episodes[problem]
        elif _is_over(problem, episode, situation):
            episode.absent_since = min(episode.absent_since or now, now)
            if len(episode.starts) < _FLAPPING_STARTS or _days(episode.absent_since, now) >= _CALM_DAYS:
                episode.ended = True
                ended.append(episode)
    return ended


def _is_over(problem: str, episode: Episode, situation: Situation) -> bool:
    if episode.name in unknowable(situation):
        return False
    # It may have become part of another problem.
    if any((each.name, each.subject) == (episode.name, episode.subject) for each in conditions(situation)):
        return False
    if problem == FAILURE and episode.name != Name.STORE_UNREADABLE and (last := situation.last_cycle):
        # A failure of the store is not in the run log, so only a later cycle can show that it has passed.
        started_at = episode.starts[-1] - _shift_seconds(situation)
        return not (_was_interrupted(situation) or (last.finished_at or 0) < started_at <= situation.now)
    return True


def _shift_seconds(situation: Situation) -> float:
    """`run --once --date` acts as on that day."""
    if situation.daemon_since or not ((last := situation.last_cycle) and last.dated):
        return 0
    return (last.day - datetime.fromtimestamp(situation.now, UTC).date()).total_seconds()


def _was_interrupted(situation: Situation) -> bool:
    return situation.last_cycle is not None and situation.last_cycle.status == Status.INTERRUPTED


def _days(since: float, now: float) -> float:
    return (now - since + _EARLY_SECONDS) / DAY_SECONDS


def _by_title[Item: (Condition, Episode)](items: Iterable[Item]) -> Iterable[list[Item]]:
    groups = defaultdict(list)
    for item in items:
        groups[item.title].append(item)
    return groups.values()
