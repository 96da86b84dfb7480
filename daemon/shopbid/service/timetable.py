"""When the next cycle is due.

The answer follows from the clock and the last cycle alone, and is asked for again every second. So a
restart, a week of downtime or a clock that jumps leaves no timer to repair.
"""

from dataclasses import dataclass
from datetime import UTC, date, datetime, timedelta
from zoneinfo import ZoneInfo

from shopbid.config.models import Schedule
from shopbid.errors import CredentialsError
from shopbid.runs import Run, Status

_DAY = timedelta(days=1)
# Only a person can mend these, but a replaced secret should still be found without a restart.
_DEAD_CREDENTIALS_MINUTES = 6 * 60
# Longer than any day, and short of overflowing a date.
_LONGEST_WAIT_MINUTES = 48 * 60


@dataclass(frozen=True)
class Timetable:
    schedule: Schedule
    zone: ZoneInfo
    config_digest: str
    paused: bool

    def next_due(self, now: datetime, last: Run | None, *, retry_at_once: bool = False) -> datetime:
        """In the past when a cycle is overdue. None is ever due before the day's scheduled time."""
        today = now.astimezone(self.zone).date()
        slot, tomorrow = self.slot(today), self.slot(today + _DAY)
        if last is None or self._outdated(last):
            return slot
        ended = datetime.fromtimestamp(last.finished_at or last.started_at, UTC)
        if ended < slot:
            return slot
        # A run that could not reach the platform does not know the account's day.
        if last.day != today and last.status != Status.FAILED:
            return slot
        if not _worth_retrying(last):
            return tomorrow
        if retry_at_once or ended > now:
            return slot
        retry = ended + self._retry_wait(last)
        return retry if retry.astimezone(self.zone).date() == today else tomorrow

    def slot(self, day: date) -> datetime:
        """A time that occurs twice means the first. One that is skipped moves by an hour, within its day."""
        slot = datetime.combine(day, self.schedule.at, self.zone).astimezone(UTC)
        return slot if slot.astimezone(self.zone).date() == day else slot - timedelta(hours=1)

    def _outdated(self, last: Run) -> bool:
        resumed = last.status == Status.PAUSED and not self.paused
        return resumed or last.config_digest != self.config_digest

    def _retry_wait(self, last: Run) -> timedelta:
        shortest = _DEAD_CREDENTIALS_MINUTES if last.error_kind == CredentialsError.kind else 0
        return timedelta(minutes=min(max(self.schedule.retry_minutes, shortest), _LONGEST_WAIT_MINUTES))


def _worth_retrying(run: Run) -> bool:
    """A hold for a profit jump is not: it waits for a person, and the rest of its plan has gone ahead.

    One side that is held or late is, though the other has gone ahead. Advice alone can wait until tomorrow.
    """
    sides = [run.account]
    if run.account.steered and any(campaign.steered for campaign in run.plan.steering.campaigns):
        sides.append(run.account.steered)
    late = any((side.newest_report or date.min) < run.day - _DAY for side in sides)
    return not run.succeeded or late or run.plan.held
