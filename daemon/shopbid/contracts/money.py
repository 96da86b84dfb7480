"""Currency units and micros. A bid of 0 micros, like a NaN in units, means no bid."""

import numpy as np
from numpy.typing import ArrayLike

from shopbid.contracts.arrays import Floats, Ints

MICROS = 1_000_000


def to_micros(amounts: ArrayLike) -> Ints:
    return np.rint(np.nan_to_num(np.asarray(amounts, dtype=float)) * MICROS).astype(np.int64)


def from_micros(bid_micros: ArrayLike) -> Floats:
    micros = np.asarray(bid_micros)
    return np.where(micros > 0, micros / MICROS, np.nan)


def currency_digits(currency: str | None) -> int:
    if currency is None:
        return 2
    from babel.numbers import get_currency_precision

    return get_currency_precision(currency)


def default_billable_unit_micros(currency: str | None) -> int:
    """The currency's smallest coin, for platforms that do not state their own unit."""
    return int(MICROS // 10 ** currency_digits(currency))
