"""What is wrong with a value, in a merchant's words and not in pydantic's, which name Python's types."""

from collections.abc import Mapping
from typing import TYPE_CHECKING

if TYPE_CHECKING:
    from pydantic_core import ErrorDetails

_SETTINGS = "should hold `key: value` settings"
_LIST = "should be a list; start each entry with a dash"
_NUMBER = "should be a plain number with a decimal point, like 2.50"

# By pydantic's name for the error, or else by its first word, as `int` for `int_parsing` and `int_type`.
_WORDS = {
    **dict.fromkeys(("model", "dict", "mapping"), _SETTINGS),
    **dict.fromkeys(("tuple", "list", "set", "frozen"), _LIST),
    **dict.fromkeys(("float", "decimal"), _NUMBER),
    "finite": "should be a finite number, like 2.50",
    "int": "should be a whole number, like 7",
    "bool": "should be true or false",
    "date": "should be a day that exists, as year-month-day, like 2026-11-27",
    "path": "should be the name of a file or folder",
    "string_type": "should be one piece of text",
    "string_too_short": "is too short; give {min_length} or more characters",
    "string_too_long": "is too long; give at most {max_length} characters",
    "string_pattern_mismatch": "does not have the form that the manual shows",
    "too_short": "has too few entries; give {min_length} or more",
    "too_long": "has too many entries; give at most {max_length}",
}


def mistake(error: ErrorDetails) -> str:
    """The value and what is wrong with it, to follow the name of its setting."""
    kind, value = error["type"], error["input"]
    if kind == "missing":
        return "is required; add it"
    if value is None:
        return "has no value; give one, or remove the key"
    if words := _WORDS.get(kind) or _WORDS.get(kind.partition("_")[0]):
        text = words.format_map(error.get("ctx", {}))
    else:
        text = error["msg"].removeprefix("Value error, ").removeprefix("Input ")
    if isinstance(value, Mapping | list | tuple):
        return text
    shown = repr(str(value)) if isinstance(value, str) else str(value)
    text = text if text.startswith(shown) else f"{shown} {text}"
    # A receiver's URL that was put in the config is a secret, and this text reaches the log and the outbox.
    scheme, is_url, _ = shown.partition("://")
    return text.replace(shown, f"{scheme}://...'") if is_url else text
