"""Combine a folder of overlapping reports, so that each day counts once."""

import re
from collections import defaultdict
from collections.abc import Iterable, Iterator, Sequence
from dataclasses import dataclass, field
from datetime import date, datetime, timedelta
from pathlib import Path
from zoneinfo import ZoneInfo

import numpy as np
import pandas as pd
import pyarrow as pa
import pyarrow.compute as pc

from shopbid.contracts.arrays import Ints
from shopbid.contracts.columns import CART_COLUMNS, METRIC_COLUMNS, SHARE_COLUMNS
from shopbid.errors import InputError
from shopbid_adapters.files.cache import Parsed
from shopbid_adapters.files.contents import Contents, rows_on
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


def report_paths(source: Path, other_files: Sequence[Path]) -> list[Path]:
    """The files of a folder and its subfolders, without the adapter's other files and folders."""
    # Links may lead to one place twice, or round in a circle.
    seen = {path.resolve() for path in (source, *other_files)}

    def files_in(place: Path) -> Iterator[Path]:
        if not place.is_dir():
            yield place
            return
        try:
            paths = [path for path in sorted(place.iterdir()) if not _NOT_REPORTS.fullmatch(path.name)]
        except OSError as error:
            raise unreadable(place, error) from None
        for path in paths:
            if (real := path.resolve()) not in seen:
                seen.add(real)
                yield from files_in(path)

    return list(files_in(source))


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
        rows = rows_on(self.file, {day for day in self.days_used if day in span})
        for days, column, campaigns in {
            (frozenset(later.days), column, tuple(own)) for later, (column, own) in self.own_campaigns.items()
        }:
            rows = rows.filter(~pc.field("day").isin(list(days)) | pc.field(column).isin(list(campaigns)))
        return rows

    def give_way(self, later: Share, days: Iterable[int]) -> None:
        for day in days:
            self.replaced.setdefault(day, []).append(later)


def shares(files: Sequence[Parsed], timezone: str | None) -> list[Share]:
    """The latest file comes first."""
    found: list[tuple[Share, Contents]] = []
    places_by_day: dict[int, list[int]] = defaultdict(list)
    for file in latest_first(files):
        share, contents = Share(file, *whole_days(file, timezone)), Contents(file)
        overlapping = sorted(set().union(*(places_by_day[day] for day in share.days)))
        _settle(share, contents, [found[place] for place in overlapping])
        for day in share.days:
            places_by_day[day].append(len(found))
        found.append((share, contents))
    return [share for share, _ in found]


def _settle(share: Share, ours: Contents, overlapping: Sequence[tuple[Share, Contents]]) -> None:
    """The files that plainly replace it go first, which leaves few days on which to compare figures."""
    days, doubtful = frozenset(share.days), []
    for later, theirs in overlapping:
        shared = days & later.days
        if not shared or (share.days == later.days and ours.is_other_products(theirs)):
            continue
        if ours.has_other_campaigns(theirs, shared):
            doubtful.append((later, theirs))
        else:
            share.give_way(later, shared)
            days -= shared
    # One comparison over most days settles a new name for all of them.
    for later, theirs in sorted(doubtful, key=lambda pair: -len(days & pair[0].days)):
        if shared := days & later.days:
            share.give_way(later, shared)
            if own := ours.campaigns_missing(theirs, shared):
                share.own_campaigns[later] = own
            else:
                days -= shared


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


def row_keys(rows: pa.Table) -> pd.DataFrame:
    return rows.select(
        [name for name in rows.column_names if name not in METRIC_COLUMNS + SHARE_COLUMNS + CART_COLUMNS]
    ).to_pandas()


def joined(
    parts: Iterator[pa.Table], most_rows: int, keys: Sequence[str], signals: Sequence[str]
) -> pd.DataFrame:
    """The parts as one frame of reports, holding only one of them in memory at a time."""
    figures = _METRIC_TYPES | dict.fromkeys(signals, "float32")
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
