"""The base of every config section and plugin's options, and field types that refuse YAML's traps."""

import os
import re
from datetime import date, datetime, time
from decimal import Decimal, InvalidOperation
from pathlib import Path
from typing import Annotated, Any
from zoneinfo import ZoneInfo, ZoneInfoNotFoundError

from pydantic import (
    AfterValidator,
    BaseModel,
    BeforeValidator,
    ConfigDict,
    Field,
    ValidationInfo,
    WithJsonSchema,
)


class Section(BaseModel):
    """Give each field a `description`, and `examples` if it has no default: the sample config prints them."""

    model_config = ConfigDict(
        extra="forbid",
        frozen=True,
        allow_inf_nan=False,
        str_strip_whitespace=True,
        validate_default=True,
        defer_build=True,
    )


def _from_percent(value: Any) -> Any:
    if isinstance(value, str) and value.endswith("%"):
        try:
            return float(Decimal(value[:-1].strip()) / 100)
        except InvalidOperation:
            raise ValueError("write a percentage like 25% or 12.5%") from None
    return value


def _ratio_up_to(ceiling: float, floor: float = 0) -> Any:
    def check(value: float) -> float:
        if not floor <= value <= ceiling:
            percent = floor <= value / 100 <= ceiling
            hint = f"; for {value:g} percent write {value / 100:g} or {value:g}%" if percent else ""
            raise ValueError(f"must be between {floor:g} and {ceiling:g}{hint}")
        return value

    return AfterValidator(check)


def _from_config_folder(path: Path, info: ValidationInfo) -> Path:
    # `Path.expanduser` raises for a name that starts with ~ and is no user's.
    return Path((info.context or {}).get("folder", "")) / os.path.expanduser(path)  # noqa: PTH111


def _known_zone(name: str) -> str:
    try:
        ZoneInfo(name)
    except ZoneInfoNotFoundError, ValueError, OSError:
        raise ValueError("is no time zone; write one like Europe/Amsterdam") from None
    return name


def _known_currency(code: str) -> str:
    from babel.numbers import is_currency

    if not is_currency(code.upper()):
        raise ValueError("is no currency code; write one like EUR")
    return code.upper()


def _clock_time(value: Any) -> Any:
    if isinstance(value, time):
        return value
    try:
        return datetime.strptime(str(value), "%H:%M:%S" if str(value).count(":") == 2 else "%H:%M").time()
    except ValueError:
        raise ValueError("is no time of day; write one like 05:00") from None


def _iso_date(value: Any) -> Any:
    # pydantic would read 20261127 as seconds since 1970.
    if not isinstance(value, date) and not re.fullmatch(r"\d{4}-\d\d-\d\d", str(value)):
        raise ValueError("is no date; write it as year-month-day, like 2026-11-27")
    return value


def _as_list(value: Any) -> Any:
    values = value if isinstance(value, list | tuple) else [value]
    return [str(each) if type(each) is int else each for each in values]


_RATIO_SCHEMA = WithJsonSchema({"type": ["number", "string"], "minimum": 0, "pattern": "^[0-9.]+ ?%$"})
_SIGNED_SCHEMA = WithJsonSchema({"type": ["number", "string"], "pattern": "^[-+]?[0-9.]+ ?%$"})
_TEXT_SCHEMA = {"type": ["string", "number"]}

Share = Annotated[float, BeforeValidator(_from_percent), _ratio_up_to(1), _RATIO_SCHEMA]
Rise = Annotated[float, BeforeValidator(_from_percent), _ratio_up_to(4), _RATIO_SCHEMA]
Boost = Annotated[float, BeforeValidator(_from_percent), _ratio_up_to(4, -0.9), _SIGNED_SCHEMA]
Roas = Annotated[float, BeforeValidator(_from_percent), _ratio_up_to(99, 0.01), _RATIO_SCHEMA]
Money = Annotated[float, Field(gt=0)]
ConfigPath = Annotated[Path, AfterValidator(_from_config_folder)]
TimeZone = Annotated[str, AfterValidator(_known_zone)]
Currency = Annotated[str, AfterValidator(_known_currency)]
ClockTime = Annotated[time, BeforeValidator(_clock_time), WithJsonSchema({"type": "string"})]
Day = Annotated[date, BeforeValidator(_iso_date)]
TextList = Annotated[
    tuple[str, ...],
    BeforeValidator(_as_list),
    WithJsonSchema({"anyOf": [_TEXT_SCHEMA, {"type": "array", "items": _TEXT_SCHEMA}]}),
]
