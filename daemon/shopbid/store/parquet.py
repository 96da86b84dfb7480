"""Parquet files, each checksummed and replaced atomically."""

from collections.abc import Iterator, Mapping, Sequence
from contextlib import contextmanager
from datetime import date
from pathlib import Path
from typing import Any

import numpy as np
import pyarrow as pa
import pyarrow.parquet as pq

from shopbid.contracts.files import replacing
from shopbid.errors import StoreError
from shopbid.store.database import RESTORE, store_errors

Columns = dict[str, np.ndarray[Any, Any]]

# Small enough that one product's row is quick to fetch from a million.
_ROW_GROUP_ROWS = 50_000


@contextmanager
def opened(path: Path) -> Iterator[pq.ParquetFile]:
    try:
        with pq.ParquetFile(path, page_checksum_verification=True) as file:
            yield file
    except (OSError, pa.ArrowException, UnicodeDecodeError) as error:
        raise StoreError(f"{path} cannot be read ({error}); {RESTORE}") from error


def read_table(path: Path, columns: Sequence[str] | None = None) -> pa.Table:
    with opened(path) as file:
        return file.read(columns, use_threads=False)


def read_products(path: Path, numbers: Sequence[int], columns: Sequence[str] | None = None) -> pa.Table:
    """A few products' rows, from a file whose `product` column is in order."""
    with opened(path) as file:
        ranges = [file.metadata.row_group(group).column(0).statistics for group in range(file.num_row_groups)]
        groups = [
            group
            for group, held in enumerate(ranges)
            if held is not None and any(held.min <= number <= held.max for number in numbers)
        ]
        table = file.read_row_groups(groups, columns, use_threads=False)
    return table.filter(np.isin(table["product"].to_numpy(), numbers))


def as_columns(table: pa.Table) -> Columns:
    return {name: table[name].to_numpy() for name in table.column_names}


def write_table(sink: Any, table: pa.Table, metadata: Mapping[str, str] | None = None) -> None:
    # Numbers in order shrink to almost nothing as differences, and figures shrink best byte by byte.
    encodings = {field.name: "BYTE_STREAM_SPLIT" for field in table.schema if field.type == pa.float32()}
    encodings |= {"product": "DELTA_BINARY_PACKED"} if "product" in table.column_names else {}
    pq.write_table(
        table.replace_schema_metadata(metadata),
        sink,
        row_group_size=_ROW_GROUP_ROWS,
        compression="zstd",
        use_dictionary=[name for name in table.column_names if name not in encodings],
        column_encoding=encodings,
        write_statistics=["product"],
        write_page_checksum=True,
    )


def save_table(path: Path, table: pa.Table, metadata: Mapping[str, str] | None = None) -> None:
    """Leaves a file alone that already holds the same."""
    buffer = pa.BufferOutputStream()
    write_table(buffer, table, metadata)
    content = buffer.getvalue().to_pybytes()
    with store_errors(path):
        if not path.exists() or path.stat().st_size != len(content) or path.read_bytes() != content:
            with replacing(path) as scratch:
                scratch.write_bytes(content)


class DayFiles:
    """A folder with one file per day."""

    def __init__(self, folder: Path) -> None:
        self.folder = folder

    def path(self, day: date) -> Path:
        return self.folder / f"{day}.parquet"

    def days(self) -> list[date]:
        return sorted(date.fromisoformat(path.stem) for path in self.folder.glob("????-??-??.parquet"))
