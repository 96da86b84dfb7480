"""Delimited text that a spreadsheet opens without running any of it."""

from typing import TextIO

import numpy as np
import pandas as pd

from shopbid.contracts.money import MICROS

# An apostrophe marks a cell as text. Text that already has the guarded form gets one more, so that
# `unguarded` is the exact inverse of `guarded`.
_FORMULA = r"'*\s*[=+\-@]"


def guarded(texts: pd.Series) -> pd.Series:
    return texts.where(~texts.str.match(_FORMULA), "'" + texts)


def unguarded(texts: pd.Series) -> pd.Series:
    marked = texts.str.match("'" + _FORMULA)
    return texts.where(~marked, texts.str.slice(1)) if marked.any() else texts


def amounts(micros: pd.Series) -> pd.Series:
    """Exact decimal text, with at least two decimals: 2010000 is 2.01."""
    spellings = {
        amount: f"{amount // MICROS}.{f'{amount % MICROS:06d}'.rstrip('0'):0<2}" for amount in micros.unique()
    }
    return micros.map(spellings).astype("str")


def write_csv(frame: pd.DataFrame, stream: TextIO, delimiter: str = ",") -> None:
    """Write the frame with its header. Numbers and dates are written as they are; no text is a formula."""
    texts = frame.select_dtypes(include=["object", "str", "category"])
    safe = frame.assign(**{name: guarded(texts[name].astype("str")) for name in texts})
    safe = safe.assign(**{name: _spelled(safe[name]) for name in safe.select_dtypes("floating")})
    safe.to_csv(stream, sep=delimiter, index=False, lineterminator="\n")


def _spelled(numbers: pd.Series) -> np.ndarray:
    """Each distinct number is formatted once; a missing one, whose code is -1, is blank."""
    codes, distinct = pd.factorize(numbers)
    return np.array([*(f"{number:.15g}" for number in distinct), ""], dtype=object)[codes]
