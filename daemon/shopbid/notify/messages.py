"""The words of each message. They are plain text; Apprise escapes them for the receiver."""

import re
from collections.abc import Sequence
from datetime import UTC, datetime
from uuid import uuid4

from shopbid.conditions import Condition
from shopbid.contracts.terminal import spelled_out
from shopbid.store.outbox import Episode, Message, Tone

# Chat services refuse a message of 2,000 characters or so.
_MAX_CAUSE_LENGTH, _MAX_BODY_LENGTH = 1100, 1700
_LISTED = 4
_LATE_SECONDS = 3600


def message(now: float, title: str, paragraphs: Sequence[str], tone: Tone) -> Message:
    body = _cut(spelled_out("\n\n".join(filter(None, paragraphs))), _MAX_BODY_LENGTH)
    return Message(uuid4().hex, now, title, body, tone)


def started(now: float, found: Sequence[Condition]) -> Message:
    """`found` are alike, such as several campaigns that lose money."""
    return message(now, found[0].title, _cause_and_remedy(found), _tone(found))


def reminder(now: float, found: Sequence[Condition], since: float) -> Message:
    paragraphs = [f"This was first seen on {_day(since)}.", *_cause_and_remedy(found)]
    return message(now, f"Reminder: {found[0].title}", paragraphs, _tone(found))


def resolved(now: float, episodes: Sequence[Episode]) -> Message:
    opening = "This has ended, and there is nothing to do."
    return message(now, f"Resolved: {episodes[0].title}", _looking_back(opening, episodes), "success")


def now_usual(now: float, episodes: Sequence[Episode]) -> Message:
    opening = (
        "This has not gone back. It has lasted so long that shopbid now takes it as usual, and sends no more "
        "reminders. If you did not intend it, it still needs you."
    )
    return message(
        now, f"Now taken as usual: {episodes[0].title}", _looking_back(opening, episodes), "warning"
    )


def addressed(waiting: Message, shop_name: str | None, now: float) -> Message:
    """As it leaves the outbox."""
    # Apprise does not escape a title, so it keeps only what no receiver takes for markup.
    name = " ".join(re.findall(r"(?:[^\W_]|[.,&'-])+", shop_name or ""))
    sender = f"shopbid for {name}" if name else "shopbid"
    written = datetime.fromtimestamp(waiting.written_at, UTC)
    late = f"\n\nThis message was written on {written:%Y-%m-%d at %H:%M} UTC, and could not be sent sooner."
    body = waiting.body + late * (now - waiting.written_at > _LATE_SECONDS)
    return Message(waiting.id, waiting.written_at, f"{sender}: {waiting.title}", body, waiting.tone)


def cause_to_keep(condition: Condition) -> str:
    return _cut(spelled_out(condition.cause), _MAX_CAUSE_LENGTH)


def _looking_back(opening: str, episodes: Sequence[Episode]) -> list[str]:
    since = min(episode.starts[-1] for episode in episodes)
    causes = _listed([episode.cause for episode in episodes])
    return [f"{opening} It was first seen on {_day(since)}, and last reported as:", causes]


def _cause_and_remedy(found: Sequence[Condition]) -> list[str]:
    return [_listed([cause_to_keep(each) for each in found]), f"What to do: {found[0].remedy}"]


def _listed(causes: Sequence[str]) -> str:
    shown = [_cut(cause, _MAX_CAUSE_LENGTH // min(len(causes), _LISTED)) for cause in causes[:_LISTED]]
    more = [f"There are {len(causes):,} in all, which `shopbid status` lists."] * (len(causes) > _LISTED)
    return "\n\n".join(shown + more)


def _tone(found: Sequence[Condition]) -> Tone:
    return "failure" if found[0].urgent else "warning"


def _cut(text: str, length: int) -> str:
    return text if len(text) <= length else f"{text[: length - 3]}..."


def _day(timestamp: float) -> str:
    return str(datetime.fromtimestamp(timestamp, UTC).date())
