"""Empty the outbox, with a thread for each receiver, so that none waits for another and no cycle for any."""

import time
from collections.abc import Callable, Sequence
from dataclasses import dataclass
from functools import partial
from threading import Thread

import structlog

from shopbid.notify.messages import addressed
from shopbid.notify.receivers import Receiver
from shopbid.notify.sending import Undelivered, beat, send
from shopbid.store.locks import Busy
from shopbid.store.outbox import Outbox

log = structlog.get_logger()

FIRST_RETRY_SECONDS, LONGEST_RETRY_SECONDS = 15.0, 1800.0


@dataclass
class _Route:
    thread: Thread | None = None
    pause_seconds: float = 0
    retry_at: float = 0
    """By the monotonic clock."""


class Courier:
    def __init__(self, outbox: Outbox) -> None:
        self._outbox = outbox
        self._routes: dict[Receiver, _Route] = {}
        self._beaten_for: float | None = None

    def deliver(self, receivers: Sequence[Receiver]) -> None:
        """Returns at once."""
        for receiver in receivers if self._outbox.waiting else ():
            self._start(receiver, partial(self._empty_for, receiver))

    def beat(self, heartbeat: Receiver, succeeded_at: float) -> None:
        """Once for each success. Returns at once."""

        def errand() -> None:
            beat(heartbeat)
            self._beaten_for = succeeded_at

        if succeeded_at != self._beaten_for:
            self._start(heartbeat, errand)

    def wait(self, seconds: float) -> None:
        """What is still under way after that stays in the outbox, and does not keep the process alive."""
        deadline = time.monotonic() + seconds
        for receiver, route in self._routes.items():
            if route.thread:
                route.thread.join(max(deadline - time.monotonic(), 0))
                if route.thread.is_alive():
                    log.warning("message_undelivered", receiver=receiver.name, reason="it is still answering")

    def _start(self, receiver: Receiver, errand: Callable[[], None]) -> None:
        route = self._routes.setdefault(receiver, _Route())
        if time.monotonic() >= route.retry_at and not (route.thread and route.thread.is_alive()):
            route.thread = Thread(
                target=_attempt, args=(receiver, route, errand), name="courier", daemon=True
            )
            route.thread.start()

    def _empty_for(self, receiver: Receiver) -> None:
        """In order, so that no problem is resolved before it began. Each is struck off only once it has arrived."""
        key, sent_id = receiver.key, None
        with self._outbox.turn_to_send(key):
            while True:
                with self._outbox.changing() as contents:
                    for message in contents.messages:
                        if message.id == sent_id:
                            message.delivered_to.append(key)
                    waiting = next((each for each in contents.messages if key not in each.delivered_to), None)
                if waiting is None:
                    return
                send(receiver, addressed(waiting, contents.shop_name, time.time()))
                sent_id = waiting.id
                log.info("message_sent", receiver=receiver.name, title=waiting.title)


def _attempt(receiver: Receiver, route: _Route, errand: Callable[[], None]) -> None:
    try:
        errand()
        route.pause_seconds = 0
    except Busy:
        pass
    except Undelivered as error:
        route.pause_seconds = min(max(2 * route.pause_seconds, FIRST_RETRY_SECONDS), LONGEST_RETRY_SECONDS)
        route.retry_at = time.monotonic() + route.pause_seconds
        log.warning("message_undelivered", receiver=receiver.name, reason=str(error))
