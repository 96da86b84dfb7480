"""Parquet files, each checksummed and replaced atomically."""

from collections.abc import Iterable, Iterator, Mapping, Sequence
from contextlib import contextmanager, suppress
from datetime import date
from itertools import chain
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
ROW_GROUP_ROWS = 50_000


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
    return {name: _values(table[name]) for name in table.column_names}


def _values(column: pa.ChunkedArray) -> np.ndarray[Any, Any]:
    if column.type != pa.bool_() or column.null_count or not len(column):
        return column.to_numpy()
    # Arrow unpacks flags one by one, which takes longer than reading them.
    flags = column.combine_chunks()
    bits = np.unpackbits(np.frombuffer(flags.buffers()[1], np.uint8), bitorder="little")
    return bits[flags.offset : flags.offset + len(flags)].view(bool)


def save_table(path: Path, table: pa.Table, metadata: Mapping[str, str] | None = None) -> None:
    """Leaves a file alone that already holds the same."""
    # A column that is declared to have no gaps is quicker to write and to read.
    fields = [field.with_nullable(table[field.name].null_count > 0) for field in table.schema]
    save_parts(path, [pa.Table.from_arrays(table.columns, schema=pa.schema(fields, metadata))])


def save_parts(path: Path, parts: Iterable[pa.Table]) -> None:
    """The same for one or more tables with one schema, which need not all be in memory at once."""
    content = encoded(parts)
    with store_errors(path):
        if not (path.exists() and path.stat().st_size == len(content) and content == path.read_bytes()):
            with replacing(path) as scratch:
                scratch.write_bytes(content)


def holds(path: Path, table: pa.Table) -> bool:
    """Whether a sound file has these rows, which is quicker to find out than to encode them."""
    with suppress(StoreError):
        stored = read_table(path)
        return stored.column_names == table.column_names and stored.columns == table.columns
    return False


def encoded(parts: Iterable[pa.Table]) -> pa.Buffer:
    parts, sink = iter(parts), pa.BufferOutputStream()
    schema = (first := next(parts)).schema
    # Numbers in order shrink to almost nothing as differences, and figures shrink best byte by byte.
    encodings = {field.name: "BYTE_STREAM_SPLIT" for field in schema if field.type == pa.float32()}
    encodings |= {"product": "DELTA_BINARY_PACKED"} if "product" in schema.names else {}
    with pq.ParquetWriter(
        sink,
        schema,
        compression="zstd",
        use_dictionary=[name for name in schema.names if name not in encodings],
        column_encoding=encodings,
        write_statistics=["product"],
        write_page_checksum=True,
    ) as writer:
        for part in chain([first], parts):
            writer.write_table(part, ROW_GROUP_ROWS)
    return sink.getvalue()


class DayFiles:
    """A folder with one file per day."""

    def __init__(self, folder: Path) -> None:
        self.folder = folder

    def path(self, day: date) -> Path:
        return self.folder / f"{day}.parquet"

    def days(self) -> list[date]:
        return sorted(date.fromisoformat(path.stem) for path in self.folder.glob("????-??-??.parquet"))
