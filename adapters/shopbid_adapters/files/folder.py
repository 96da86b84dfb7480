"""Combine a folder of overlapping reports, so that each day counts once."""

import re
from collections.abc import Iterator, Sequence
from dataclasses import dataclass, field
from datetime import date, datetime, timedelta
from pathlib import Path
from zoneinfo import ZoneInfo

import numpy as np
import pandas as pd
import pyarrow as pa
import pyarrow.compute as pc

from shopbid.contracts.arrays import Bools, Ints
from shopbid.contracts.columns import METRIC_COLUMNS, SHARE_COLUMNS
from shopbid.errors import InputError
from shopbid_adapters.files.cache import Parsed
from shopbid_adapters.tables.containers import unreadable

EPOCH = date(1970, 1, 1)

# Whole counts are exact in single precision up to 16 million.
_METRIC_TYPES = dict.fromkeys(METRIC_COLUMNS, "float64") | {"impressions": "float32", "clicks": "float32"}
_DAY_SECONDS = np.int64(86_400)
_NOT_REPORTS = re.compile(
    r"[.~#].*|_success|.*[~#]|readme.*|thumbs\.db|desktop\.ini"
    r"|.*\.(crdownload|download|part|partial|tmp|temp|swp|bak|lock|md|ya?ml|log|pdf|png|jpe?g|identifier)",
    re.IGNORECASE,
)
# Files written this close together were copied or checked out, in no meaningful order.
_SAME_COPY_SECONDS = 1.0
# Two downloads of one account cannot each have this many products and share none.
_ENOUGH_ITEMS = 5


def report_paths(source: Path, other_files: Sequence[Path]) -> list[Path]:
    """The files of a folder and its subfolders, without the adapter's other files and folders."""
    if not source.is_dir():
        return [source]
    others = {path.resolve() for path in other_files}
    try:
        paths = [path for path in sorted(source.iterdir()) if not _NOT_REPORTS.fullmatch(path.name)]
    except OSError as error:
        raise unreadable(source, error) from None
    return [
        found for path in paths if path.resolve() not in others for found in report_paths(path, other_files)
    ]


def day_of(number: int) -> date:
    return EPOCH + timedelta(days=int(number))


@dataclass(eq=False)
class Share:
    """What one file adds to the whole."""

    file: Parsed
    days: set[int]
    """The whole days that it covers."""
    partial_day: int | None
    written_on: int
    replaced: dict[int, list[Share]] = field(default_factory=dict)
    """Per day, the later files that cover it too and hold the same campaigns, or some of them."""
    own_campaigns: dict[Share, tuple[str, list[str]]] = field(default_factory=dict)
    """Per later file: the campaigns that it lacks, by the column that names them."""

    def counts_on(self, day: int) -> bool:
        return all(later in self.own_campaigns for later in self.replaced.get(day, ()))

    @property
    def days_used(self) -> set[int]:
        return set(filter(self.counts_on, self.days))

    def downloaded_on(self, today: int) -> int:
        """The file's time tells, unless it lies before the file's last day or after today."""
        earliest = self.file.facts["days"][-1] + (self.partial_day is None)
        return max(earliest, self.written_on if self.written_on <= today else 0)

    def clicks_on(self, days: set[int]) -> float:
        by_day = zip(self.file.facts["days_with_rows"], self.file.facts["clicks"], strict=True)
        return sum(clicks for day, clicks in by_day if day in days)

    def rows(self, span: range) -> pa.Table:
        rows = _rows_on(self.file, {day for day in self.days_used if day in span})
        for later, (column, campaigns) in self.own_campaigns.items():
            rows = rows.filter(~pc.field("day").isin(list(later.days)) | pc.field(column).isin(campaigns))
        return rows


def shares(files: Sequence[Parsed], timezone: str | None) -> list[Share]:
    """The latest file comes first."""
    found: list[Share] = []
    for file in latest_first(files):
        share = Share(file, *whole_days(file, timezone))
        for later in found:
            shared = {day for day in share.days & later.days if share.counts_on(day)}
            if shared and not _is_other_products(share, later):
                if own := _campaigns_missing(file, later.file, shared):
                    share.own_campaigns[later] = own
                for day in shared:
                    share.replaced.setdefault(day, []).append(later)
        found.append(share)
    return found


def latest_first(files: Sequence[Parsed]) -> Iterator[Parsed]:
    """By modification time. Among files of one copy, the contents and then the names tell."""
    copies: list[list[Parsed]] = []
    for file in sorted(files, key=lambda file: -file.modified):
        if not copies or copies[-1][-1].modified - file.modified >= _SAME_COPY_SECONDS:
            copies.append([])
        copies[-1].append(file)
    for copy in copies:
        yield from sorted(
            copy,
            key=lambda file: (
                max(file.facts["days"], default=0),
                [int(number) for number in re.findall("[0-9]+", file.path.name)],
                # Conversions arrive late, so a later download of the same days has more of them.
                file.facts["conversions"],
                file.modified,
                file.path,
            ),
            reverse=True,
        )


def whole_days(file: Parsed, timezone: str | None) -> tuple[set[int], int | None, int]:
    """A file cannot hold all of the day on which it was written."""
    written = (datetime.fromtimestamp(file.first_modified, ZoneInfo(timezone or "UTC")).date() - EPOCH).days
    days = set(file.facts["days"])
    # Rows from after that day show that the file's time says nothing.
    if written not in days or written < file.facts["days_with_rows"][-1]:
        return days, None, written
    return {day for day in days if day < written}, written, written


def _rows_on(file: Parsed, days: set[int]) -> pa.Table:
    rows = file.load()
    if days.issuperset(file.facts["days_with_rows"]):
        return rows
    return rows.filter(np.isin(rows["day"].to_numpy(), list(days)))


def _traffic_on(file: Parsed, days: set[int], figures: Sequence[str]) -> pd.DataFrame:
    rows = _rows_on(file, days)
    amounts = {name: rows[name].cast(pa.float64()).to_numpy() for name in figures}
    return row_keys(rows).assign(**amounts)


def row_keys(rows: pa.Table) -> pd.DataFrame:
    return rows.select(
        [name for name in rows.column_names if name not in METRIC_COLUMNS + SHARE_COLUMNS]
    ).to_pandas()


def _campaign_column(earlier: Parsed, later: Parsed) -> str | None:
    named = (name for name in ("campaign_id", "campaign") if name in earlier.facts["campaigns"])
    return next((name for name in named if name in later.facts["campaigns"]), None)


def _is_other_products(earlier: Share, later: Share) -> bool:
    """Downloads of one period for different campaigns, where the files do not name their campaigns."""
    if earlier.days != later.days or _campaign_column(earlier.file, later.file):
        return False
    ours, theirs = (item_ids(share.file).str.lower() for share in (earlier, later))
    return min(len(ours), len(theirs)) >= _ENOUGH_ITEMS and not ours.isin(theirs).any()


def _campaigns_missing(earlier: Parsed, later: Parsed, days: set[int]) -> tuple[str, list[str]] | None:
    """The earlier file's campaigns that the later one leaves out, and does not merely call by a new name."""
    column = _campaign_column(earlier, later)
    if column is None:
        return None
    ours, theirs = (file.facts["campaigns"][column] for file in (earlier, later))
    if {*ours} <= {*theirs}:
        return None
    detail = "impressions" if earlier.facts["has_impressions"] and later.facts["has_impressions"] else "cost"
    figures = ["clicks", detail]
    rows = _traffic_on(earlier, days, figures)
    rows = rows[~rows[column].isin(theirs)]
    renamed = np.zeros(len(rows), dtype=bool)
    if column == "campaign" and not {*theirs} <= {*ours}:
        later_rows = _traffic_on(later, days, figures)
        renamed = _reappear(rows, later_rows[~later_rows[column].isin(ours)], figures)
    # A vote by clicks, in which a row with only impressions still has a small say.
    weights = rows["clicks"] + 0.01 * (rows[detail] > 0)
    votes = (weights * np.where(renamed, -1, 1)).groupby(rows[column]).sum()
    missing = list(votes.index[votes > 0])
    return (column, missing) if missing else None


def _reappear(rows: pd.DataFrame, among: pd.DataFrame, figures: list[str]) -> Bools:
    def fingerprints(frame: pd.DataFrame) -> pd.Series:
        sums = frame.groupby(["day", "item_id", "campaign"])[figures].transform("sum").round(2)
        return pd.util.hash_pandas_object(
            sums.assign(day=frame["day"], item=frame["item_id"].str.lower()), index=False
        )

    return fingerprints(rows).isin(fingerprints(among)).to_numpy()


def item_ids(file: Parsed) -> pd.Series:
    return pd.Series(file.load()["item_id"].combine_chunks().dictionary, dtype="str")


def joined(
    parts: Iterator[pa.Table], most_rows: int, keys: Sequence[str], share_columns: Sequence[str]
) -> pd.DataFrame:
    """The parts as one frame of reports, holding only one of them in memory at a time."""
    figures = _METRIC_TYPES | dict.fromkeys(share_columns, "float32")
    kinds = {"date": "datetime64[s]", **dict.fromkeys(keys, "int32"), **figures}
    columns = {name: np.empty(most_rows, kind) for name, kind in kinds.items()}
    spellings: dict[str, list[pa.Array]] = {name: [] for name in keys}
    spans, count = [], 0
    for part in (batch for table in parts for batch in table.to_batches()):
        spans.append(span := slice(count, count := count + len(part)))
        np.multiply(part["day"].to_numpy(), _DAY_SECONDS, out=columns["date"][span].view(np.int64))
        for name, kind in figures.items():
            columns[name][span] = (
                part[name].dictionary.cast(kind, safe=False).take(part[name].indices)
                if name in part.column_names
                else np.nan
            )
        for name in keys:
            if name not in part.column_names:
                columns[name][span] = 0
                spellings[name].append(pa.array([""], pa.large_string()))
                continue
            columns[name][span] = part[name].indices.to_numpy()
            # A copy, which lets go of the mapped file.
            spellings[name].append(pa.concat_arrays([part[name].dictionary.cast(pa.large_string())]))
    frame = {name: values[:count] for name, values in columns.items()}
    for name in keys:
        frame[name] = _unified(frame[name], spans, spellings.pop(name))
    return pd.DataFrame(frame, copy=False)


def _unified(codes: Ints, spans: Sequence[slice], spellings: Sequence[pa.Array]) -> pd.Categorical:
    """Each span's codes refer to spellings of its own."""
    merged = pa.chunked_array(spellings, pa.large_string()).dictionary_encode().combine_chunks()
    offset = 0
    for span, own in zip(spans, spellings, strict=True):
        codes[span] = merged.indices[offset : (offset := offset + len(own))].take(codes[span])
    return pd.Categorical.from_codes(codes, pd.Index(merged.dictionary, dtype="str"), validate=False)


def one_currency(files: Sequence[Parsed]) -> str | None:
    named = {file.facts["currency"]: file.path for file in files if file.facts["currency"]}
    if len(named) > 1:
        listed = " and ".join(f"{path} is in the currency {currency}" for currency, path in named.items())
        raise InputError(f"{listed}; shopbid converts no currencies, so use only files in the account's own")
    return next(iter(named), None)
