"""Open the database. Only a writer, who holds the lock, upgrades an older format."""

import os
import shutil
from collections.abc import Iterator
from contextlib import ExitStack, closing, contextmanager, suppress
from pathlib import Path
from tempfile import TemporaryDirectory

from shopbid.contracts.files import exists
from shopbid.errors import StoreError
from shopbid.store.backup import UPGRADE_BACKUP, has_store, scratch_copy
from shopbid.store.database import RESTORE, Database, store_errors
from shopbid.store.locks import cycle_lock, daemon_lock
from shopbid.store.migrations import FORMAT, migrate


@contextmanager
def reading(state_dir: Path) -> Iterator[Database]:
    """Needs no lock and changes nothing. A missing store reads as empty, and an older one as if upgraded."""
    with ExitStack() as stack:
        database = stack.enter_context(closing(Database(state_dir, in_memory=not has_store(state_dir))))
        found = _format(database)
        if not found:
            # The first cycle may be creating it at this moment.
            database = stack.enter_context(closing(Database(state_dir, in_memory=True)))
        elif found < FORMAT:
            with store_errors(state_dir):
                elsewhere = Path(stack.enter_context(TemporaryDirectory(prefix="shopbid-")), "state")
                links = scratch_copy(state_dir.absolute(), elsewhere, os.symlink)
            database = stack.enter_context(closing(Database(links)))
        migrate(database)
        database.query("PRAGMA query_only = ON")
        yield database


@contextmanager
def writing(state_dir: Path) -> Iterator[Database]:
    with cycle_lock(state_dir), closing(Database(state_dir)) as database:
        found = _format(database)
        # An intent must be on disk before its push leaves.
        database.query("PRAGMA synchronous = FULL")
        if not found:
            database.query("PRAGMA journal_mode = WAL")
            migrate(database)
        elif found < FORMAT:
            with daemon_lock(state_dir, "stop that older daemon, so that its store can be upgraded"):
                _back_up_for_upgrade(state_dir, state_dir / f"{UPGRADE_BACKUP}-from-format-{found}")
                migrate(database)
        yield database


def _format(database: Database) -> int:
    if (found := database.format) > FORMAT:
        raise StoreError(
            f"{database.path} has format {found}, and this shopbid reads up to {FORMAT}; upgrade shopbid"
        )
    if not found and exists(database.folder / "products.parquet"):
        raise StoreError(
            f"{database.path} is missing or empty, but the rest of the store is there; {RESTORE}"
        )
    return found


def _back_up_for_upgrade(state_dir: Path, destination: Path) -> None:
    """One that a killed upgrade left is made anew, since the older shopbid may have run again."""

    def copy(source: str, target: str) -> None:
        # The store's own files are only ever replaced, so a link is as good as a copy, and needs no room.
        if Path(source).relative_to(state_dir).parts[0] != "adapter":
            with suppress(OSError):
                return os.link(source, target)
        shutil.copy2(source, target)
        return None

    with store_errors(destination):
        scratch = scratch_copy(state_dir, destination, copy)
        shutil.rmtree(destination, ignore_errors=True)
        scratch.rename(destination)
