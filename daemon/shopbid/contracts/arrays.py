"""Array type names and small array helpers."""

from typing import Any

import numpy as np
from numpy.typing import NDArray

Floats = NDArray[np.floating[Any]]
Ints = NDArray[np.integer[Any]]
Bools = NDArray[np.bool_]
Texts = NDArray[Any]
Int = int | np.integer[Any]

_BLOCK = 2**15
_LONG_RUN = 100


class ReadOnlyArrays:
    """A base for frozen dataclasses that plugins receive: their arrays cannot be written to either."""

    def __post_init__(self) -> None:
        for name, value in vars(self).items():
            if isinstance(value, np.ndarray) and value.flags.writeable:
                # Most settings are the same for every product, and then take the room of one.
                view = np.broadcast_to(value[:1].copy(), value.shape) if _is_constant(value) else value.view()
                view.flags.writeable = False
                vars(self)[name] = view


def _is_constant(values: NDArray[Any]) -> bool:
    if values.dtype != np.float64 or values.ndim != 1 or len(values) <= _BLOCK:
        return False
    bits = values.view(np.int64)
    return all((bits[block] == bits[0]).all() for block in blocks(len(bits)))


def ratio(numerator: Any, denominator: Any, otherwise: Any = np.nan) -> Floats:
    """The quotient, or `otherwise` where the denominator is not positive."""
    usable = denominator > 0
    return np.where(usable, numerator / np.where(usable, denominator, 1), otherwise)


def sums_by(codes: Ints, values: Floats | Bools, count: int = 0) -> Floats:
    """Like `np.bincount`, which would first copy narrow or read-only arrays whole."""
    if len(codes) <= _BLOCK:
        return np.bincount(codes, values, count).astype(float, copy=False)
    sums = np.zeros(max(count, int(codes.max()) + 1))
    for block in blocks(len(codes)):
        own, amounts = codes[block], values[block].astype(float, copy=False)
        # Long runs of one code, as of a day, add up several times as fast.
        if np.count_nonzero(ends := own[1:] != own[:-1]) < len(own) / _LONG_RUN:
            starts = np.append(0, np.flatnonzero(ends) + 1)
            own, amounts = own[starts], np.add.reduceat(amounts, starts)
        np.add.at(sums, own, amounts)
    return sums


def blocks(count: int) -> list[slice]:
    """At least one. Work on a block needs no fresh memory, whose first use costs more than most arithmetic."""
    return [slice(start, start + _BLOCK) for start in range(0, max(count, 1), _BLOCK)]


def followed(values: Floats, days: float) -> Floats:
    """Days by anything, as something that takes about this many days to follow would have it."""
    values = values.copy()
    for day in range(1, len(values)):
        values[day] += (values[day - 1] - values[day]) * days / (1 + days)
    return values
