"""Delimited text that a spreadsheet opens without running any of it."""

from typing import TextIO

import pandas as pd
import pyarrow as pa
import pyarrow.compute as pc

from shopbid.contracts.arrays import Bools, blocks
from shopbid.contracts.money import MICROS

# An apostrophe marks a cell as text. Text that already has the guarded form gets one more, so that
# `unguarded` is the exact inverse of `guarded`.
_FORMULA = r"'*\s*[=+\-@]"


def guarded(texts: pd.Series) -> pd.Series:
    runs = _starting(texts, _FORMULA)
    return texts.mask(runs, "'" + texts) if runs.any() else texts.copy()


def unguarded(texts: pd.Series) -> pd.Series:
    marked = _starting(texts, "'" + _FORMULA)
    return texts.mask(marked, texts.str.slice(1)) if marked.any() else texts


def _starting(texts: pd.Series, pattern: str) -> Bools:
    """pandas matches Unicode spaces one text at a time, so those that start with a letter or digit are spared."""
    found = texts.str.match("[^0-9A-Za-z]").to_numpy(bool, copy=True)
    found[found] = texts[found].str.match(pattern)
    return found


def amounts(micros: pd.Series) -> pd.Series:
    """Exact decimal text, with at least two decimals: 2010000 is 2.01."""
    spellings = {
        amount: f"{amount // MICROS}.{f'{amount % MICROS:06d}'.rstrip('0'):0<2}" for amount in micros.unique()
    }
    return micros.map(spellings).astype("str")


def write_csv(frame: pd.DataFrame, stream: TextIO, delimiter: str = ",") -> None:
    """Write the frame with its header. Numbers and dates are written as they are; no text is a formula."""
    # pandas writes a row at a time, which takes several times as long, and Arrow quotes every text.
    columns = [_cells(frame[name], delimiter) for name in frame]
    stream.write(delimiter.join(_quoted(pd.Series(frame.columns, dtype="str"), delimiter)) + "\n")
    for block in blocks(len(frame)) if len(frame) else ():
        lines = pc.binary_join_element_wise(
            *(each[block] for each in columns), pa.scalar(delimiter, pa.large_string())
        )
        # An empty line would be no row.
        stream.write("\n".join(line or '""' for line in lines.to_pylist()) + "\n")


def _cells(column: pd.Series, delimiter: str) -> pa.Array:
    """Blank where the value is missing. Each distinct value of a type that tends to repeat is spelled once."""
    if column.dtype in ("object", "str"):
        return pa.array(_quoted(guarded(column.astype("str").fillna("")), delimiter))
    codes, distinct = pd.factorize(column)
    if pd.api.types.is_float_dtype(column):
        texts = pd.Series([f"{number:.15g}" for number in distinct.tolist()], dtype="str")
    else:
        texts = pd.Series(distinct).astype("str")
    texts = guarded(texts) if column.dtype in ("category", "string") else texts
    return pa.array(_quoted(texts, delimiter).array.take(codes, allow_fill=True, fill_value=""))


def _quoted(texts: pd.Series, delimiter: str) -> pd.Series:
    special = texts.str.contains(f'[{delimiter}"\r\n]')
    return texts.mask(special, '"' + texts.str.replace('"', '""') + '"') if special.any() else texts
