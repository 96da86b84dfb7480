"""Where messages and the heartbeat go. The URLs are secrets, so only a receiver's name is ever shown."""

import os
import re
from dataclasses import dataclass, field
from functools import cache
from hashlib import scrypt
from pathlib import Path
from urllib.parse import unquote

from shopbid.errors import InputError

DEFAULT_FILE = "notify.txt"
MAX_RECEIVERS = 20
_MAX_FILE_BYTES = 100_000
_SCHEME = re.compile(r"(\w{1,20})://")


@dataclass(frozen=True)
class Receiver:
    name: str
    url: str = field(repr=False)

    @property
    def key(self) -> str:
        return _slow_digest(self.url)

    def censored(self, text: str) -> str:
        """Without any word of the URL, since there is no telling which of them is the secret."""
        words = set(re.findall(r"\w+", f"{self.url} {unquote(self.url)}".lower()))
        return re.sub(r"\w+", lambda word: "***" if word[0].lower() in words else word[0], text)


@dataclass(frozen=True)
class Receivers:
    of_messages: tuple[Receiver, ...] = ()
    heartbeat: Receiver | None = None
    fault: str = ""
    """Why the file was not read. The environment's receivers are still served."""


def find_receivers(config_path: Path) -> Receivers:
    """From the environment and the file together. Neither needs the config to load."""
    urls, heartbeat = (
        os.environ.get("SHOPBID_NOTIFY_URLS", "").split(),
        os.environ.get("SHOPBID_HEARTBEAT_URL"),
    )
    fault = ""
    try:
        for words in _lines(config_path):
            if words[0].rstrip(":") == "heartbeat" and len(words) == 2:
                heartbeat = heartbeat or words[1]
            else:
                urls += words
    except InputError as error:
        fault = str(error)
    urls = list(dict.fromkeys(urls))
    if len(urls) > MAX_RECEIVERS:
        fault = (
            f"there are {len(urls):,} receivers, and only the first {MAX_RECEIVERS} are served; remove some"
        )
    return Receivers(
        tuple(_named(f"receiver {number}", url) for number, url in enumerate(urls[:MAX_RECEIVERS], 1)),
        Receiver("the heartbeat URL", heartbeat.strip()) if heartbeat else None,
        fault,
    )


def _lines(config_path: Path) -> list[list[str]]:
    named = os.environ.get("SHOPBID_NOTIFY_FILE")
    path = Path(named) if named else config_path.parent / DEFAULT_FILE
    # A URL given in place of the file's name must not be quoted.
    place = "the file in SHOPBID_NOTIFY_FILE" if named else path
    try:
        with path.open(encoding="utf-8-sig") as file:
            text = file.read(_MAX_FILE_BYTES + 1)
    except OSError as error:
        if isinstance(error, FileNotFoundError) and not named:
            return []
        raise InputError(
            f"{place} cannot be read: {error.strerror}; check its name and permissions"
        ) from None
    except UnicodeError:
        raise InputError(f"{place} is not text in UTF-8; save it with that encoding") from None
    if len(text) > _MAX_FILE_BYTES:
        raise InputError(f"{place} is over {_MAX_FILE_BYTES // 1000} kB; it should hold one URL a line")
    return [words for line in text.splitlines() if (words := re.sub(r"(^|\s)#.*", "", line).split())]


def _named(name: str, url: str) -> Receiver:
    scheme = _SCHEME.match(url)
    return Receiver(f"{name} ({scheme[1]})" if scheme else name, url)


@cache
def _slow_digest(url: str) -> str:
    """It goes into the store, where a quick one would let a weak password be guessed."""
    return scrypt(os.fsencode(url), salt=b"shopbid", n=2**14, r=8, p=1, dklen=4).hex()
