"""The locks on the state folder. The system frees them when a process dies."""

from collections.abc import Iterator
from contextlib import AbstractContextManager, contextmanager
from pathlib import Path

from shopbid.errors import StoreError
from shopbid.store.database import store_errors

# Longer than a `plan` or a `backup` of the largest shop holds it.
WAIT_SECONDS = 120


class Busy(StoreError):
    """Another process holds the lock."""


def cycle_lock(state_dir: Path, wait_seconds: float | None = None) -> AbstractContextManager[None]:
    """Keeps two cycles, or a cycle and a backup, apart."""
    wait_seconds = WAIT_SECONDS if wait_seconds is None else wait_seconds
    return _locked(state_dir / "cycle.lock", "try again when it ends", timeout=wait_seconds)


def daemon_lock(state_dir: Path, remedy: str) -> AbstractContextManager[None]:
    """A daemon holds it for life, and any of its threads may take it again."""
    return _locked(state_dir / "daemon.lock", remedy, timeout=0, is_singleton=True, thread_local=False)


def outbox_lock(
    state_dir: Path, part: str = "file", wait_seconds: float = 10
) -> AbstractContextManager[None]:
    return _locked(state_dir / f"outbox-{part}.lock", "try again when it ends", timeout=wait_seconds)


@contextmanager
def _locked(path: Path, remedy: str, **options: float) -> Iterator[None]:
    from filelock import FileLock, Timeout

    with store_errors(path.parent):
        path.parent.mkdir(parents=True, exist_ok=True)
        lock = FileLock(path, **options)  # type: ignore[arg-type]
        try:
            lock.acquire()
        except Timeout:
            raise Busy(f"another shopbid is at work in {path.parent}; {remedy}") from None
    try:
        yield
    finally:
        lock.release()
