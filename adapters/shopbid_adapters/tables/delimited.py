"""CSV and TSV text."""

import csv
import re
from collections.abc import Iterator, Sequence
from itertools import islice
from pathlib import Path
from typing import NamedTuple

import charset_normalizer
import numpy as np
import pyarrow as pa
import pyarrow.csv

from shopbid.contracts.threads import in_threads
from shopbid.errors import InputError
from shopbid_adapters.tables.containers import HALF_WRITTEN, MAX_ROW_BYTES
from shopbid_adapters.tables.headers import MAX_TITLE_ROWS, Header, Layout, choose_header
from shopbid_adapters.tables.quoting import Quoting
from shopbid_adapters.tables.short_rows import refuse_short_rows
from shopbid_adapters.tables.table import Column, Table, distinct

_ENCODINGS = ["utf_8", "utf_16", "cp1252"]
_NO_TEXT = f"is not text in UTF-8, UTF-16 with a byte-order mark, or Windows-1252, or {HALF_WRITTEN}"
_DELIMITERS = "\t,;|"
_MAX_HEADER_BYTES = 2**16
# Letters and signs in UTF-8, whose bytes nobody writes as Windows-1252 on purpose.
_UTF8_LETTER = re.compile(
    rb"[\xc2-\xc5\xce-\xd1][\x80-\xbf]|\xe2[\x80-\x84][\x80-\xbf]|^\xef\xbb\xbf|(?:[\xe0-\xef][\x80-\xbf]{2}){2}"
)
_FOOTER = re.compile(r'\s*$|```|"?[@©].*Microsoft')


def read_delimited(path: Path, data: bytes, layouts: Sequence[Layout]) -> Table:
    content = _as_utf8(path, data)
    lines = content[:MAX_ROW_BYTES].to_pybytes().splitlines(keepends=True)[: MAX_TITLE_ROWS + 1]
    texts = [
        line[:_MAX_HEADER_BYTES].decode(errors="ignore").lstrip("\ufeff").rstrip("\r\n") for line in lines
    ]
    header = choose_header(path, _candidates(texts, layouts))
    if "\0" in texts[header.row]:
        raise InputError(f"{path} {_NO_TEXT}")
    body = content[sum(map(len, lines[: header.row + 1])) :]
    delimiter = header.delimiter
    if f"{delimiter} " in texts[header.row]:
        body = pa.py_buffer(body.to_pybytes().replace(f'{delimiter} "'.encode(), f'{delimiter}"'.encode()))
    tail = body[-MAX_ROW_BYTES:].to_pybytes()
    last_line = tail[max(tail.rfind(b"\n"), tail.rfind(b"\r")) + 1 :]
    ends_abruptly = not _FOOTER.match(last_line[:200].decode(errors="ignore"))
    rows = _Rows(path, header, body)
    in_quotes = not rows.quoting.is_sound and re.search(rb'\t"[0-9.,]*$', last_line)
    if ends_abruptly and (in_quotes or rows.only_last_is_short()):
        raise InputError(f"{path} ends in the middle of a row: {HALF_WRITTEN}")
    if rows.short:
        refuse_short_rows(path, header, rows.short, rows.numbers)
    columns = rows.columns()
    return Table(
        path,
        header,
        columns={field: columns[position] for field, position in header.positions.items()},
        row_numbers=rows.numbers,
        title_lines=[text.strip(f'{_DELIMITERS}" ') for text in texts[: header.row]],
        ends_abruptly=ends_abruptly,
    )


def _as_utf8(path: Path, data: bytes) -> pa.Buffer:
    # With one byte to judge by, the first encoding that fits wins. Judged by its looks, "®™" would be "Â®â„¢".
    text = charset_normalizer.from_bytes(
        data, steps=1, chunk_size=1, threshold=100, cp_isolation=_ENCODINGS, preemptive_behaviour=False
    ).best()
    if text is None:
        raise InputError(f"{path} {_NO_TEXT}")
    if text.encoding == "cp1252" and _UTF8_LETTER.search(data):
        row = data.decode(errors="replace").partition("\N{REPLACEMENT CHARACTER}")[0].count("\n") + 1
        raise InputError(
            f"{path}, row {row}: a byte is not UTF-8, though the file's encoding elsewhere is; "
            "correct that letter, or export the file again as UTF-8"
        )
    return pa.py_buffer(data if text.encoding == "utf_8" else text.output())


def _candidates(lines: Sequence[str], layouts: Sequence[Layout]) -> Iterator[Header]:
    for row, line in enumerate(lines):
        for delimiter in [each for each in _DELIMITERS if each in line] or ",":
            if cells := next(csv.reader([line], delimiter=delimiter, skipinitialspace=True)):
                yield from (layout.match(cells, row, delimiter) for layout in layouts)


class _Part(NamedTuple):
    regular_rows: int
    others: dict[int, str]
    """The text of the other rows, by their place among all those of the part."""
    chunks: dict[int, list[pa.DictionaryArray]]


class _Rows:
    """The rows below the header. Arrow reads those of the header's width, and hands over the others."""

    def __init__(self, path: Path, header: Header, body: pa.Buffer) -> None:
        self.path, self.header = path, header
        self.width, self.first_number = len(header.cells), header.row + 2
        self.quoting = Quoting(body, header.delimiter, self.width)
        if not self.quoting.is_sound and header.delimiter != "\t":
            raise InputError(
                f"{path}, row {self.first_number + self.quoting.rows_before_fault()}: a quote is opened and "
                f"not closed; correct it, or if this is the last row, {HALF_WRITTEN}"
            )
        self.short: dict[int, list[str]] = {}
        self.irregular: dict[int, list[str]] = {}
        self.chunks: dict[int, list[pa.DictionaryArray]] = {
            position: [] for position in header.positions.values()
        }
        count, others = 0, []
        for part in in_threads(self._parse, self.quoting.parts):
            for index, text in part.others.items():
                others.append(count + index)
                self._add_irregular(self.first_number + count + index, text)
            for position, chunks in part.chunks.items():
                self.chunks[position] += chunks
            count += part.regular_rows + len(part.others)
        self.numbers = np.arange(self.first_number, self.first_number + count, dtype=np.int32)
        if others:
            self.numbers = np.delete(self.numbers, others)
        self.order = None
        if self.irregular:
            self.numbers = np.concatenate([self.numbers, list(self.irregular)])
            self.order = np.argsort(self.numbers, kind="stable")
            self.numbers = self.numbers[self.order]

    def columns(self) -> dict[int, Column]:
        positions = list(self.chunks)
        return dict(zip(positions, in_threads(self._column, positions), strict=True))

    def _column(self, position: int) -> Column:
        added = pa.array([cells[position] for cells in self.irregular.values()], pa.string())
        chunks = self.chunks.pop(position)
        # A second chunk, even an empty one, has Arrow search all the cells for repeats again.
        if self.irregular or not chunks:
            chunks.append(added.dictionary_encode())
        column = Column.of(pa.chunked_array(chunks))
        return column if self.order is None else Column(column.cells, column.codes[self.order], column.typed)

    def only_last_is_short(self) -> bool:
        return len(self.short) == 1 and self.numbers[-1] in self.short

    def _parse(self, part: pa.Buffer) -> _Part:
        count, others = 0, {}
        chunks: dict[int, list[pa.Array]] = {position: [] for position in self.chunks}
        ids = self.header.positions.get("item_id")

        def set_aside(row: pyarrow.csv.InvalidRow) -> str:
            others[row.number - 1] = row.text
            return "skip"

        names, wanted = list(map(str, range(self.width))), dict.fromkeys(map(str, self.chunks), pa.string())
        try:
            for block in pyarrow.csv.open_csv(
                pa.BufferReader(part),
                pyarrow.csv.ReadOptions(column_names=names, use_threads=False, block_size=MAX_ROW_BYTES),
                pyarrow.csv.ParseOptions(
                    delimiter=self.header.delimiter,
                    quote_char='"' if self.quoting.is_sound else False,
                    newlines_in_values=self.quoting.is_sound,
                    ignore_empty_lines=False,
                    invalid_row_handler=set_aside,
                ),
                pyarrow.csv.ConvertOptions(
                    column_types=wanted, include_columns=list(wanted), check_utf8=False
                ),
            ):
                count += len(block)
                # Cells that repeat within a block are packed at once, which saves memory. Ids seldom do.
                for position, texts in zip(chunks, block.columns, strict=True):
                    chunks[position].append(texts if position == ids else texts.dictionary_encode())
        except pa.ArrowInvalid as error:
            raise InputError(
                f"{self.path} cannot be read as a table of rows under {MAX_ROW_BYTES // 2**20} MiB "
                f"({str(error)[:100]}); export it again"
            ) from None
        if ids in chunks:
            cells, codes = distinct(pa.chunked_array(chunks[ids], pa.string()))
            chunks[ids] = [pa.DictionaryArray.from_arrays(codes, cells, safe=False)]
        return _Part(count, others, chunks)

    def _add_irregular(self, number: int, text: str) -> None:
        if _FOOTER.match(text):
            return
        try:
            delimiter = self.header.delimiter
            cells = (
                next(csv.reader([text], delimiter=delimiter))
                if self.quoting.is_sound
                else text.split(delimiter)
            )
        except csv.Error as error:
            raise InputError(f"{self.path}, row {number}: {error}; correct the row") from None
        if any(cell.strip() for cell in islice(cells, self.width, None)):
            raise InputError(
                f"{self.path}, row {number}: {len(cells)} cells stand under {self.width} headers; "
                f"put quotes around any cell that holds {self.header.delimiter!r}"
            )
        if len(cells) < self.width:
            self.short[number] = cells
        self.irregular[number] = cells + [""] * (self.width - len(cells))
