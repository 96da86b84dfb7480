"""The columns of each frame that an adapter returns. The core refuses a frame that does not fit."""

from collections.abc import Callable, Iterable, Mapping
from contextlib import nullcontext
from dataclasses import dataclass, replace
from difflib import get_close_matches

import numpy as np
import pandas as pd
from pandas.api.types import infer_dtype, is_datetime64_dtype

from shopbid.contracts.adapter import BiddingMode, CampaignStatus
from shopbid.contracts.columns import (
    CAMPAIGN_COLUMNS,
    CART_COLUMNS,
    ECONOMIC_COLUMNS,
    KEY_COLUMNS,
    METRIC_COLUMNS,
    REPORT_COLUMNS,
    SHARE_COLUMNS,
    TEXT_COLUMNS,
)
from shopbid.contracts.signals import optional_signal
from shopbid.contracts.spelling import suggest
from shopbid.errors import PlatformError

Check = Callable[[pd.Series], pd.Series]
"""Returns the column as the core takes it, or raises `ValueError` or `TypeError`."""


@dataclass(frozen=True)
class Schema:
    method: str
    columns: Mapping[str, Check]
    required: tuple[str, ...]
    takes_others: bool = False
    """Whether other columns are dropped. One that looks like a misspelling is refused all the same."""
    signals: tuple[str, ...] = ()
    """The columns that are no reason to refuse a frame: a bad one is left out, and so is a misspelt one."""

    def checked(self, frame: pd.DataFrame) -> pd.DataFrame:
        if not isinstance(frame, pd.DataFrame) or not frame.columns.is_unique:
            raise self._refusal("no data frame with distinct column names")
        absent = [name for name in self.columns if name not in frame]
        unnumbered = [name for name in absent if not name[-1].isdigit() and name not in self.signals]
        for name in (str(name) for name in frame if name not in self.columns):
            if not self.takes_others or get_close_matches(name.lower(), unnumbered, cutoff=0.8):
                raise self._refusal(f"an unknown column {name!r} ({suggest(name, self.columns)})")
        if missing := [name for name in self.required if name in absent]:
            raise self._refusal(f"no column {missing[0]!r}")
        columns, frame = {}, frame.reset_index(drop=True)
        for name in (name for name in frame if name in self.columns):
            with optional_signal(name) if name in self.signals else nullcontext():
                try:
                    columns[name] = self.columns[name](frame[name])
                except (TypeError, ValueError) as error:
                    raise self._refusal(f"a bad {name!r}: {error}") from None
        return pd.DataFrame(columns, copy=False)

    def _refusal(self, fault: str) -> PlatformError:
        return PlatformError(f"the adapter's {self.method} returned {fault}; mend or update the adapter")


def _refuse(column: pd.Series, wrong: pd.Series, wanted: str) -> pd.Series:
    if wrong.any():
        raise ValueError(f"row {wrong.idxmax()} holds {column[wrong.idxmax()]}, which is not {wanted}")
    return column


def _key(column: pd.Series) -> pd.Series:
    """Numbers are taken for their digits."""
    return column


def _reason(column: pd.Series) -> pd.Series:
    column = column.astype(object).fillna("")
    if infer_dtype(column) not in ("string", "empty"):
        raise TypeError('it holds values that are not text; give "" for a product that is not blocked')
    return column


def _number(column: pd.Series) -> pd.Series:
    """NaN where it is unknown."""
    if isinstance(column.dtype, np.dtype) and column.dtype.kind in "iuf":
        return column
    return pd.Series(column.to_numpy(float, na_value=np.nan))


def _finite(column: pd.Series) -> pd.Series:
    column = _number(column)
    return _refuse(column, ~np.isfinite(column), "a number")


def _micros(column: pd.Series) -> pd.Series:
    column = _number(column)
    whole = (column >= 0) & (column < 2**53) & (np.abs(column - column.round()) < 1e-3)
    return _refuse(column, ~whole, "a whole number of micros, or 0 for none").round().astype(np.int64)


def _flag(column: pd.Series) -> pd.Series:
    """True where it is missing."""
    return column if column.dtype == bool else _number(column) != 0


def _stated_flag(column: pd.Series) -> pd.Series:
    return _flag(column) & column.notna()


def _day(column: pd.Series) -> pd.Series:
    return (
        column
        if is_datetime64_dtype(column)
        else pd.to_datetime(column.astype(object), format="ISO8601").dt.tz_localize(None)
    )


def _one_of(choices: Iterable[str]) -> Check:
    known = list(map(str, choices))
    return lambda column: _refuse(column, ~column.astype("str").isin(known), f"one of {', '.join(known)}")


CATALOG = Schema(
    "catalog",
    dict.fromkeys(TEXT_COLUMNS, _key)
    | dict.fromkeys(ECONOMIC_COLUMNS, _number)
    | dict.fromkeys(("in_stock", "eligible"), _flag),
    required=("item_id", "price"),
    takes_others=True,
    signals=("item_group_id", "feed_label"),
)
REPORTS = Schema(
    "reports",
    dict.fromkeys((*KEY_COLUMNS, *CAMPAIGN_COLUMNS), _key)
    | dict.fromkeys(METRIC_COLUMNS, _finite)
    | dict.fromkeys(SHARE_COLUMNS, _number)
    | dict.fromkeys(CART_COLUMNS, lambda column: _finite(_number(column).fillna(0)))
    | {"date": lambda column: _refuse(_day(column), column.isna(), "a date")},
    required=REPORT_COLUMNS,
    takes_others=True,
    signals=(*SHARE_COLUMNS, *CART_COLUMNS),
)
BID_SIMULATIONS = Schema(
    "bid_simulations",
    dict.fromkeys(KEY_COLUMNS, _key)
    | dict.fromkeys(("bid", "clicks", "cost"), _finite)
    | {"date": REPORTS.columns["date"]},
    required=("item_id", "date", "bid", "clicks", "cost"),
    takes_others=True,
)
LIVE_BIDS = Schema(
    "live_bids",
    {
        **dict.fromkeys(KEY_COLUMNS, _key),
        "bid_micros": _micros,
        "own": _flag,
        "blocked": _reason,
        "modifier": lambda column: _finite(_number(column).fillna(1)),
        "unchanged_since": _day,
        "ours": _stated_flag,
    },
    required=("item_id", "bid_micros"),
)
CAMPAIGNS = Schema(
    "campaigns",
    {
        **dict.fromkeys((*CAMPAIGN_COLUMNS, "feed_label"), _key),
        "mode": _one_of(BiddingMode),
        "status": _one_of(CampaignStatus),
        **dict.fromkeys(("target_roas", "daily_budget"), _number),
        "learning": lambda column: _number(column) > 0,
    },
    required=("campaign", "mode", "status"),
)
ITEMS = replace(CATALOG, method="items")
ITEM_REPORTS = replace(REPORTS, method="item_reports")
CAMPAIGN_DAYS = Schema(
    "campaign_days",
    dict.fromkeys(CAMPAIGN_COLUMNS, _key)
    | dict.fromkeys(("cost", "conversion_value", "target_roas", "daily_budget"), _number)
    | {"date": REPORTS.columns["date"]},
    required=("date",),
)
SIMULATIONS = Schema(
    "simulations",
    dict.fromkeys(CAMPAIGN_COLUMNS, _key)
    | dict.fromkeys(("target_roas", "cost", "conversion_value"), _finite),
    required=("target_roas", "cost", "conversion_value"),
)
LIVE_TARGETS = Schema(
    "live_targets",
    {
        "campaign": _key,
        "target_micros": _micros,
        "blocked": _reason,
        "unchanged_since": _day,
        "ours": _stated_flag,
    },
    required=("campaign", "target_micros"),
)
LIVE_TIERS = Schema(
    "live_tiers",
    {"item_id": _key, "tier_micros": _micros, "blocked": _reason, "unchanged_since": _day},
    required=("item_id", "tier_micros"),
)
LIVE_NOTICES = Schema(
    "live_notices",
    {"campaign": _key, "notice": _key, "notice_micros": _micros, "blocked": _reason},
    required=("campaign", "notice", "notice_micros"),
)
