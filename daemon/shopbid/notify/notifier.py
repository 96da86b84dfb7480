"""Tell the merchant what has changed. Nothing here may fail or delay a cycle."""

from collections.abc import Iterator
from contextlib import contextmanager
from pathlib import Path

import structlog

from shopbid.conditions import Situation
from shopbid.config.models import Config, Notifications
from shopbid.notify.courier import Courier
from shopbid.notify.episodes import DAY_SECONDS, news
from shopbid.notify.receivers import Receivers, find_receivers
from shopbid.notify.weekly import WEEK, summary_day, weekly_summary
from shopbid.store.access import reading
from shopbid.store.outbox import Contents, Outbox
from shopbid.store.runs import RunLog

log = structlog.get_logger()

MAX_MESSAGES, MAX_WAIT_DAYS = 100, 14
# A later beat would vouch for a daemon that may have stopped working since.
_BEAT_WITHIN_SECONDS = 3600


class Notifier:
    def __init__(self, config_path: Path, state_dir: Path | None) -> None:
        self._config_path, self.outbox = config_path.absolute(), Outbox(state_dir)
        self._courier = Courier(self.outbox)
        self._receivers = Receivers()

    def has_receivers(self) -> bool:
        """They are read afresh, so that a corrected URL needs no restart."""
        found = find_receivers(self._config_path)
        if found.fault and found.fault != self._receivers.fault:
            log.error("receivers_unread", error=found.fault)
        self._receivers = found
        return bool(found.of_messages or found.heartbeat or found.fault)

    def note(self, situation: Situation, config: Config | None, *, cycle_due: bool = False) -> None:
        """Puts what is new in the outbox. `config` is None where none has loaded."""
        with _never_failing():
            # While the file of URLs is unreadable, messages wait for it.
            if self.has_receivers() and (self._receivers.of_messages or self._receivers.fault):
                settings = config.notifications if config else Notifications()
                with self.outbox.changing() as contents:
                    contents.messages += news(
                        contents.episodes, situation, settings.reminder_days, cycle_due=cycle_due
                    )
                    if config:
                        contents.shop_name = settings.shop_name
                    if config and not cycle_due:
                        _add_summary(contents, situation, config)
                    self._tidy(contents, situation.now)

    def tell(self, situation: Situation, config: Config | None, *, cycle_due: bool = False) -> None:
        """Also sets off what waits, and the heartbeat. Returns without waiting for a receiver."""
        self.note(situation, config, cycle_due=cycle_due)
        with _never_failing():
            self._courier.deliver(self._receivers.of_messages)
            last, heartbeat = situation.last_cycle, self._receivers.heartbeat
            succeeded_at = (last and last.succeeded and last.finished_at) or 0
            if heartbeat and not cycle_due and situation.now - succeeded_at < _BEAT_WITHIN_SECONDS:
                self._courier.beat(heartbeat, succeeded_at)

    def finish(self, seconds: float) -> None:
        self._courier.wait(seconds)
        with _never_failing():
            if self.outbox.waiting:
                with self.outbox.changing() as contents:
                    self._strike_off(contents)

    def _tidy(self, contents: Contents, now: float) -> None:
        self._strike_off(contents)
        fresh = [each for each in contents.messages if now - each.written_at < MAX_WAIT_DAYS * DAY_SECONDS]
        if dropped := len(contents.messages) - len(fresh[-MAX_MESSAGES:]):
            log.warning("messages_dropped", count=dropped)
        contents.messages = fresh[-MAX_MESSAGES:]

    def _strike_off(self, contents: Contents) -> None:
        """A message stays until every receiver has it, so one whose URL is corrected gets what it missed."""
        receivers = self._receivers.of_messages
        if contents.messages and receivers and not self._receivers.fault:
            keys = {receiver.key for receiver in receivers}
            contents.messages = [each for each in contents.messages if not keys <= set(each.delivered_to)]


def _add_summary(contents: Contents, situation: Situation, config: Config) -> None:
    weekday, last = config.notifications.weekly_summary, situation.last_cycle
    if weekday and last and situation.readable and summary_day(last.day, weekday) > contents.summarised_on:
        with _never_failing(), reading(config.state_dir) as database:
            recent = RunLog(database).since(last.day - WEEK)
            contents.messages.append(weekly_summary(situation, last.day, recent))
            contents.summarised_on = last.day


@contextmanager
def _never_failing() -> Iterator[None]:
    try:
        yield
    except Exception:
        log.exception("notification_failed")
