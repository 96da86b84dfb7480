"""A consistent copy of the state folder."""

import shutil
from contextlib import closing
from pathlib import Path

from shopbid.config.models import Limits
from shopbid.errors import InputError
from shopbid.store.database import DATABASE_NAME, Database, has_record, locked, store_errors
from shopbid.store.ledger import mark_as_backup

_CYCLE_WAIT_SECONDS = 1800


def back_up(state_dir: Path, destination: Path, limits: Limits | None = None) -> None:
    """Waits for a running cycle to end. The destination appears only once the copy is whole.

    `limits` tell, after a restore, which changes shopbid could have made since.
    """
    destination = destination.resolve()
    if not has_record(state_dir):
        raise InputError(f"{state_dir} holds no record yet; there is nothing to back up")
    if destination.exists() or destination.is_relative_to(state_dir.resolve()):
        raise InputError(
            f"{destination} exists or lies inside the state folder; name a new folder outside it"
        )
    scratch = destination.with_name(f".{destination.name}.partial")
    skipped = shutil.ignore_patterns(f"{DATABASE_NAME}*", "*.lock", ".*.partial", "lost+found")
    with (
        locked(state_dir, _CYCLE_WAIT_SECONDS),
        closing(Database(state_dir)) as database,
        store_errors(destination),
    ):
        shutil.rmtree(scratch, ignore_errors=True)
        shutil.copytree(state_dir, scratch, ignore=skipped)
        database.copy_to(scratch / DATABASE_NAME)
        with closing(Database(scratch, writable=True)) as copy:
            mark_as_backup(copy, limits or Limits())
        scratch.rename(destination)
