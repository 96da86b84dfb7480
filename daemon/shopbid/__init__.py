"""Profit-maximising Google Shopping bids."""

from importlib import import_module
from typing import TYPE_CHECKING, Any

if TYPE_CHECKING:
    from shopbid.api import recommend
    from shopbid.cycle.preview import read_record

__all__ = ["read_record", "recommend"]

_MODULES = {"recommend": "shopbid.api", "read_record": "shopbid.cycle.preview"}


def __getattr__(name: str) -> Any:
    # Lazy, so that the command line starts without pandas.
    if name not in _MODULES:
        raise AttributeError(f"module 'shopbid' has no attribute {name!r}")
    return getattr(import_module(_MODULES[name]), name)
