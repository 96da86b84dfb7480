"""The messages that wait, and the problems that the merchant has been told of.

It is a file of its own, because it must work when the database or the config does not.
"""

from collections.abc import Iterator
from contextlib import ExitStack, contextmanager
from dataclasses import dataclass, field
from datetime import date
from pathlib import Path
from threading import Lock
from typing import Literal

import structlog
from pydantic import ValidationError

from shopbid.contracts.files import exists, write_if_changed
from shopbid.errors import StoreError
from shopbid.store.database import codec, store_errors
from shopbid.store.locks import Busy, outbox_lock

log = structlog.get_logger()

Tone = Literal["failure", "warning", "success", "info"]


@dataclass
class Message:
    id: str
    written_at: float
    title: str
    body: str
    tone: Tone
    delivered_to: list[str] = field(default_factory=list)
    """Receivers' keys."""


@dataclass
class Episode:
    """A problem, from its first message. One that has ended is kept a while, in case it returns."""

    name: str
    subject: str
    title: str
    cause: str
    urgent: bool
    starts: list[float]
    told_at: float
    absent_since: float | None = None
    ended: bool = False
    bound: float | None = None
    """The condition's, when it started."""


@dataclass
class Contents:
    messages: list[Message] = field(default_factory=list)
    episodes: dict[str, Episode] = field(default_factory=dict)
    """By problem."""
    summarised_on: date = date.min
    shop_name: str | None = None
    """From the last config that loaded."""


class Outbox:
    """Threads and processes may share one. While its file cannot be written, it lives on in memory."""

    def __init__(self, state_dir: Path | None) -> None:
        self._state_dir = state_dir
        self._contents, self._unsaved = Contents(), False
        self._thread_lock = Lock()

    @property
    def waiting(self) -> int:
        """As of the last look."""
        return len(self._contents.messages)

    @contextmanager
    def changing(self) -> Iterator[Contents]:
        """A problem and its message are saved together, or not at all."""
        with self._thread_lock, ExitStack() as stack:
            path = self._state_dir / "outbox.json" if self._state_dir else None
            try:
                if path:
                    # First without the lock, which a read-only folder refuses.
                    self._load(path)
                    stack.enter_context(outbox_lock(path.parent))
                    self._load(path)
            except Busy:
                raise
            except StoreError as error:
                self._keep_in_memory(error)
                path = None
            yield self._contents
            if path:
                self._save(path)

    @contextmanager
    def turn_to_send(self, receiver_key: str) -> Iterator[None]:
        """Raises `Busy` while another process sends to this receiver."""
        with ExitStack() as stack:
            try:
                if self._state_dir:
                    stack.enter_context(outbox_lock(self._state_dir, receiver_key, wait_seconds=0))
            except Busy:
                raise
            except StoreError:
                pass
            yield

    def _load(self, path: Path) -> None:
        with store_errors(path):
            if not self._unsaved and exists(path):
                try:
                    self._contents = codec(Contents).validate_json(path.read_bytes())
                except ValidationError:
                    log.warning("outbox_damaged", path=path)

    def _save(self, path: Path) -> None:
        try:
            with store_errors(path):
                write_if_changed(path, codec(Contents).dump_json(self._contents))
            self._unsaved = False
        except StoreError as error:
            self._keep_in_memory(error)

    def _keep_in_memory(self, error: StoreError) -> None:
        if not self._unsaved:
            log.warning("outbox_unsaved", error=str(error))
        self._unsaved = True
