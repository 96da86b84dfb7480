"""Follow the config file. A new config replaces the old one only once it is whole and valid."""

import time
from dataclasses import replace
from pathlib import Path

import structlog

from shopbid.config.loader import config_bytes, load_config
from shopbid.errors import cause_of

log = structlog.get_logger()

# The first half of a config can be valid and lack its limits, so an edit must rest before it counts.
SETTLE_SECONDS = 4.0
# The lock and the socket are taken once.
_RESTART_KEYS = ("state_dir", "metrics")


class ConfigWatcher:
    """Compares content, since a swapped symlink or a restored file need not look newer."""

    def __init__(self, path: Path) -> None:
        self._path = path.absolute()
        self._tried = self._seen = self._content()
        self._seen_since = time.monotonic()
        self.current = load_config(self._path)
        self.loaded_at = time.time()
        self.refusal = ""
        """Why the file as it stands does not load."""
        self.needs_restart: list[str] = []

    @property
    def last_reload_ok(self) -> bool:
        return not self.refusal

    def poll(self) -> bool:
        """Whether a new config took effect."""
        content = self._content()
        if content != self._seen:
            self._seen, self._seen_since = content, time.monotonic()
            return False
        settled = time.monotonic() - self._seen_since >= SETTLE_SECONDS
        return content != self._tried and settled and self._load(content)

    def reload(self) -> bool:
        """At once, and even if the file is as it was."""
        return self._load(self._content())

    def _load(self, content: bytes | None) -> bool:
        try:
            loaded = load_config(self._path)
        except Exception as error:
            # Whatever a plugin raises on import must not end the daemon either.
            self._tried, self.refusal = content, cause_of(error)
            log.error("config_refused", error=self.refusal)
            return False
        if self._content() != content:
            # Written to while it was read. A later poll takes it.
            return False
        fixed = {key: getattr(self.current.config, key) for key in _RESTART_KEYS}
        self.needs_restart = [key for key, value in fixed.items() if getattr(loaded.config, key) != value]
        self.current = replace(loaded, config=loaded.config.model_copy(update=fixed))
        self._tried, self.refusal, self.loaded_at = content, "", time.time()
        log.info("config_reloaded", mode=loaded.config.mode)
        if self.needs_restart:
            log.warning("restart_needed", keys=self.needs_restart)
        return True

    def _content(self) -> bytes | None:
        try:
            return config_bytes(self._path)
        except OSError:
            return None
