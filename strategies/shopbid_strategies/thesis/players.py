"""Who plays a bandit: each product by itself, or each bucket of products as one (thesis, section 2.5.3)."""

from typing import Protocol

import numpy as np

from shopbid.contracts.arrays import Bools, Floats, Ints, ratio


class Players(Protocol):
    """Products and players run along the last axis."""

    def total(self, per_product: Floats) -> Floats:
        """Per player, the sum over all its products."""

    def mean(self, per_product: Floats) -> Floats:
        """Per player, the mean over those of its products that take its bid, leaving out NaN; or 0."""

    def spread(self, per_player: Floats) -> Floats:
        """Per product, its player's value."""


class Individuals:
    def total(self, per_product: Floats) -> Floats:
        return per_product

    mean = spread = total


class Buckets:
    def __init__(self, bucket: Ints, playing: Bools) -> None:
        self._bucket, self._playing = bucket, playing

    def total(self, per_product: Floats) -> Floats:
        return np.bincount(self._bucket, per_product).astype(float, copy=False)

    def mean(self, per_product: Floats) -> Floats:
        if per_product.ndim > 1:
            return np.array([self.mean(row) for row in per_product])
        counted = self._playing & ~np.isnan(per_product)
        return ratio(self.total(np.where(counted, per_product, 0)), self.total(counted.astype(float)), 0)

    def spread(self, per_player: Floats) -> Floats:
        return per_player[..., self._bucket]
