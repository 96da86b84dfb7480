"""Notifications for a process that is about to end: one cycle, or a daemon that cannot start."""

import time
from collections.abc import Iterator
from contextlib import contextmanager, suppress
from dataclasses import replace
from pathlib import Path

from shopbid.conditions import Situation
from shopbid.config.loader import ConfigFile, state_dir_despite_mistakes
from shopbid.config.models import Config
from shopbid.errors import ShopbidError, cause_of
from shopbid.notify.notifier import Notifier
from shopbid.runs import Run
from shopbid.store.access import reading
from shopbid.store.locks import Busy
from shopbid.store.situation import read_situation

LAST_CALL_SECONDS = 12.0


@contextmanager
def telling_bad_config(path: Path) -> Iterator[None]:
    try:
        yield
    except Exception as error:
        _tell_and_wait(_notifier_without_config(path), Situation(config_error=cause_of(error)))
        raise


@contextmanager
def telling_failure_to_start(config_file: ConfigFile) -> Iterator[None]:
    try:
        yield
    except Busy:
        # The other daemon does the work.
        raise
    except ShopbidError as error:
        _tell_and_wait(_notifier(config_file), Situation(trouble=f"it cannot start: {error}"))
        raise


def note_missed_news(config_file: ConfigFile) -> None:
    """Before a cycle, since the last one may have been killed before its news reached the outbox."""
    if (notifier := _notifier(config_file)).has_receivers():
        notifier.note(_stored_situation(config_file), config_file.config, cycle_due=True)


def tell_of_cycle(config_file: ConfigFile, run: Run) -> None:
    """`run` may be one that could not be stored, or one that was repeated."""
    if (notifier := _notifier(config_file)).has_receivers():
        run, stored = replace(run, finished_at=time.time()), _stored_situation(config_file)
        situation = replace(
            stored, last_cycle=run, last_success=run if run.succeeded else stored.last_success
        )
        _tell_and_wait(notifier, situation, config_file.config)


def _notifier(config_file: ConfigFile) -> Notifier:
    return Notifier(config_file.path, config_file.config.state_dir)


def _notifier_without_config(path: Path) -> Notifier:
    with suppress(Exception):
        return Notifier(path, state_dir_despite_mistakes(path))
    return Notifier(path, None)


def _stored_situation(config_file: ConfigFile) -> Situation:
    try:
        with reading(config_file.config.state_dir) as database:
            return read_situation(database, config_file.config)
    except Exception as error:
        return Situation(store_error=cause_of(error))


def _tell_and_wait(notifier: Notifier, situation: Situation, config: Config | None = None) -> None:
    notifier.tell(situation, config)
    notifier.finish(LAST_CALL_SECONDS)
