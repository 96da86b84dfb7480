"""One attempt at one receiver. Whatever goes wrong is an `Undelivered`, whose text holds no secret."""

import logging
from threading import Lock
from typing import Any

from shopbid.notify.receivers import Receiver
from shopbid.store.outbox import Message

_HEARTBEAT_SECONDS = 8
_MAX_REASON_LENGTH = 200
# Apprise loads its plugins on first use.
_loading = Lock()


class Undelivered(Exception):
    pass


def send(receiver: Receiver, message: Message) -> None:
    try:
        # Declared as text, so that Apprise escapes it for each receiver's markup.
        result = apprise_for(receiver).notify(message.body, message.title, message.tone, body_format="text")
    except Undelivered:
        raise
    except Exception as error:
        raise Undelivered(type(error).__name__) from None
    if not result:
        reason = next((entry.message for entry in result.logs()), "it was refused")
        raise Undelivered(receiver.censored(reason)[:_MAX_REASON_LENGTH])


def apprise_for(receiver: Receiver) -> Any:
    with _loading:
        _silence_libraries()
        from apprise import Apprise, AppriseAsset

        # With a timeout Apprise would use threads of its own, and those keep a process from ending.
        asset = AppriseAsset(app_id="shopbid", app_desc="shopbid", service_timeout=0, image_url_mask="")
        if (service := Apprise.instantiate(receiver.url, asset)) is None:
            raise Undelivered("Apprise does not understand its URL")
        return Apprise(service, asset)


def beat(heartbeat: Receiver) -> None:
    from urllib.error import HTTPError
    from urllib.request import urlopen

    url = web_address(heartbeat)
    try:
        urlopen(url, timeout=_HEARTBEAT_SECONDS).close()
    except HTTPError as error:
        error.close()
        raise Undelivered(f"it answered with status {error.code}") from None
    except Exception:
        raise Undelivered("it cannot be reached") from None


def web_address(heartbeat: Receiver) -> str:
    if not heartbeat.url.startswith(("http://", "https://")):
        raise Undelivered("it should start with https://")
    return heartbeat.url


def _silence_libraries() -> None:
    """Their warnings quote URLs and parts of them."""
    for name in ("apprise", "urllib3"):
        logging.getLogger(name).propagate = False
