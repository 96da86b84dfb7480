"""What `shopbid check` says of the receivers."""

import time
from collections.abc import Callable, Iterator
from functools import partial
from threading import Thread

from shopbid.config.loader import ConfigFile
from shopbid.contracts.adapter import Finding
from shopbid.notify.commands import LAST_CALL_SECONDS
from shopbid.notify.messages import addressed, message
from shopbid.notify.receivers import DEFAULT_FILE, Receiver, find_receivers
from shopbid.notify.sending import Undelivered, apprise_for, beat, send, web_address

_TEST_TEXT = "shopbid will write here when a problem starts, while it lasts, and when it ends."


def check_receivers(config_file: ConfigFile, *, send_test: bool) -> Iterator[Finding]:
    receivers, settings = find_receivers(config_file.path), config_file.config.notifications
    if receivers.fault:
        yield Finding("error", receivers.fault)
    elif not receivers.of_messages and (send_test or settings.weekly_summary):
        yield Finding(
            "error" if send_test and not receivers.heartbeat else "warning",
            f"No message can be sent; put a URL in SHOPBID_NOTIFY_URLS, or in {DEFAULT_FILE} beside the config",
        )
    now = time.time()
    test = addressed(message(now, "A test message", [_TEST_TEXT], "info"), settings.shop_name, now)
    errands: dict[Receiver, Callable[[Receiver], object]] = dict.fromkeys(
        receivers.of_messages, partial(send, message=test) if send_test else apprise_for
    )
    if receivers.heartbeat:
        errands[receivers.heartbeat] = beat if send_test else web_address
    for receiver, fault in _faults(errands).items():
        if fault:
            yield Finding("error", f"Nothing can be sent to {receiver.name}: {fault}; check its URL")
        elif send_test:
            yield Finding("ok", f"A test was sent to {receiver.name}")
        else:
            yield Finding("ok", f"The form of {receiver.name} is valid; --send-test tries it")


def _faults(errands: dict[Receiver, Callable[[Receiver], object]]) -> dict[Receiver, str]:
    """All at once, in threads that a hanging receiver cannot use to keep the command alive."""
    faults = dict.fromkeys(errands, "it did not answer in time")

    def attempt(receiver: Receiver) -> None:
        try:
            errands[receiver](receiver)
            faults[receiver] = ""
        except Undelivered as error:
            faults[receiver] = str(error).rstrip(".")

    threads = [Thread(target=attempt, args=[receiver], daemon=True) for receiver in errands]
    deadline = time.monotonic() + 2 * LAST_CALL_SECONDS
    for thread in threads:
        thread.start()
    for thread in threads:
        thread.join(max(deadline - time.monotonic(), 0))
    return faults
