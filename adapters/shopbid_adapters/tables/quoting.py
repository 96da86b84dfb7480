"""Whether a delimited file's quotes can be trusted. A stray one would swallow the rows up to the next."""

import csv
import io
import re
from contextlib import suppress

import numpy as np
import pyarrow as pa
import pyarrow.compute as pc

from shopbid.contracts.threads import MAX_THREADS, in_threads

_QUOTE, _ZERO = b'"0'
# Small enough to stay in the processor's cache.
_BLOCK_BYTES = 2**18
_LEAST_PART_BYTES = 2**23
_LONGEST_NUMBER = 20
_LINE_END = re.compile(rb"\r\n?|\n|\Z")


def _whole_lines(text: pa.Buffer, least_bytes: int) -> list[pa.Buffer]:
    pieces, start = [], 0
    while start < len(text):
        end = next(_LINE_END.finditer(memoryview(text), start + least_bytes)).end()
        pieces.append(text[start:end])
        start = end
    return pieces


class Quoting:
    def __init__(self, body: pa.Buffer, delimiter: str, width: int) -> None:
        self._body, self._delimiter, self._width = body, delimiter, width
        self._is_edge = np.isin(np.arange(256), list(f'{delimiter}\r\n"'.encode()))
        # The parts do not depend on the machine, so that the order of the distinct cells does not either.
        parts = _whole_lines(body, max(len(body) // MAX_THREADS, _LEAST_PART_BYTES))
        is_plain = all(
            in_threads(lambda part: all(map(self._is_plain, _whole_lines(part, _BLOCK_BYTES))), parts)
        )
        self.is_sound = is_plain or self._is_well_formed()
        self.parts = parts if is_plain else [body]
        """The body, cut only where no quote is open, so that each part can be parsed by itself."""

    def _is_plain(self, block: pa.Buffer) -> bool:
        """The usual case, which is quick to tell: the quotes come in pairs around whole cells."""
        text = np.frombuffer(block, dtype=np.uint8)
        quotes = np.flatnonzero(text == _QUOTE)
        if len(quotes) % 2:
            return False
        opening, closing = quotes[::2], quotes[1::2]
        before, after = text.take(opening - 1, mode="clip"), text.take(closing + 1, mode="clip")
        plain = self._is_edge.take(before) & self._is_edge.take(after)
        if self._delimiter == "\t":
            plain &= (text[1:].take(opening) - _ZERO < 10) & (closing - opening <= _LONGEST_NUMBER)
        return bool(plain.all())

    def _is_well_formed(self) -> bool:
        ends = rf"{self._delimiter}\r\n"
        cell = rf'"(?:[^"]|"")*" *|[^"{ends}][^{ends}]*'
        if self._delimiter != "\t":
            # Text after the closing quote, as in `"Big" wheel`, harms no other cell.
            cell += rf'|"(?:[^"\r\n]|"")*"[^"{ends}][^{ends}]*'
        cells = rf"^(?:(?:{cell})?[{ends}])*"
        if not self._contains(rf"{cells}(?:{cell})?$"):
            return False
        # Tab-separated feeds are often written without quoting, and an inch mark may close a stray quote.
        row_of_tabs = rf'{cells}"(?:[^"\t]*\t){{{min(max(self._width - 1, 2), 20)}}}'
        return self._delimiter != "\t" or not self._contains(row_of_tabs)

    def _contains(self, pattern: str) -> bool:
        offsets = pa.py_buffer(np.array([0, self._body.size], dtype=np.int64))
        whole = pa.Array.from_buffers(pa.large_binary(), 1, [None, offsets, self._body])
        return pc.match_substring_regex(whole, pattern)[0].as_py()

    def rows_before_fault(self) -> int:
        stream = io.TextIOWrapper(pa.BufferReader(self._body), encoding="utf-8", newline="")
        count = 0
        with suppress(csv.Error):
            for _ in csv.reader(stream, delimiter=self._delimiter, strict=True):
                count += 1
        return count
