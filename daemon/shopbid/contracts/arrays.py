"""Array type names and small array helpers."""

from typing import Any

import numpy as np
from numpy.typing import NDArray

Floats = NDArray[np.floating[Any]]
Ints = NDArray[np.integer[Any]]
Bools = NDArray[np.bool_]
Texts = NDArray[Any]
Int = int | np.integer[Any]


class ReadOnlyArrays:
    """A base for frozen dataclasses that plugins receive: their arrays cannot be written to either."""

    def __post_init__(self) -> None:
        for name, value in vars(self).items():
            if isinstance(value, np.ndarray) and value.flags.writeable:
                view = value.view()
                view.flags.writeable = False
                vars(self)[name] = view


def ratio(numerator: Any, denominator: Any, otherwise: Any = np.nan) -> Floats:
    """The quotient, or `otherwise` where the denominator is not positive."""
    usable = denominator > 0
    return np.where(usable, numerator / np.where(usable, denominator, 1), otherwise)
