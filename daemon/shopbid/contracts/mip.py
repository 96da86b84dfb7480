"""Whether each product is a much-information product (thesis, section 2.3), with the figures behind that."""

from collections.abc import Callable
from dataclasses import dataclass
from typing import Any

import numpy as np

from shopbid.contracts.arrays import Bools, Floats, Ints, ReadOnlyArrays

MIP_VERDICTS = ("mip", "rate-uncertain", "slope-not-positive", "slope-not-significant")


@dataclass(frozen=True, eq=False)
class MipCheck(ReadOnlyArrays):
    verdict: Ints
    """Index into `MIP_VERDICTS`: 0 for a MIP, else the first condition that the product fails."""
    clicks: Floats
    conversions: Floats
    """Both count trusted rows only."""
    rate: Floats
    """Laplace's estimate."""
    rate_low: Floats
    rate_high: Floats
    intercept: Floats
    slope: Floats
    p_value: Floats
    """These three are NaN where the fit does not exist, or the first condition already fails."""
    recheck: Callable[[Any], MipCheck]
    """The same check of another `History`."""

    @property
    def is_mip(self) -> Bools:
        return self.verdict == 0


def laplace_rate(conversions: Floats, clicks: Floats) -> Floats:
    """Platforms can book more conversions than clicks; the excess is not counted."""
    return (np.minimum(conversions, clicks) + 1) / (clicks + 2)
