"""Errors, named for what the caller should do. Each message gives the cause and the remedy."""

import sys
from pathlib import Path
from traceback import walk_tb

EXIT_FAILED = 1
EXIT_BAD_INPUT = 2
EXIT_HELD = 3

_LIBRARIES = sys.stdlib_module_names | {"numpy", "pandas", "pyarrow", "scipy"}


class ShopbidError(Exception):
    """The run failed, and may work when tried again later."""

    exit_code = EXIT_FAILED
    kind = "other"


class InputError(ShopbidError, ValueError):
    """A person must correct the config, a file or an argument."""

    exit_code = EXIT_BAD_INPUT
    kind = "input"


class PlatformError(ShopbidError):
    """The ad platform failed or refused."""

    kind = "platform"


class CredentialsError(PlatformError):
    """A person must renew the credentials; trying again is useless."""

    kind = "credentials"


class StrategyError(ShopbidError):
    """The strategy raised or proposed nonsense."""

    kind = "strategy"


class StoreError(ShopbidError):
    """The state folder is locked, full, read-only or damaged."""

    kind = "store"


def cause_of(error: BaseException) -> str:
    """Any exception in plain words. A programming error's own text is all Python, so its place stands for it."""
    if isinstance(error, MemoryError):
        return "out of memory"
    if isinstance(error, OSError) and error.strerror:
        return f"{error.filename}: {error.strerror}" if error.filename else error.strerror
    if str(error) and not isinstance(
        error, TypeError | AttributeError | NameError | LookupError | SystemExit
    ):
        return str(error)
    places = [
        f", at line {line} of {Path(frame.f_code.co_filename).name}"
        for frame, line in walk_tb(error.__traceback__)
        if frame.f_globals.get("__name__", "").partition(".")[0] not in _LIBRARIES
    ]
    return f"a fault in the code{places[-1] if places else ''}"
