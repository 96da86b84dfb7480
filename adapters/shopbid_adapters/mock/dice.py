"""The draws from which a shop is made."""

import numpy as np

from shopbid.contracts.arrays import Floats, Ints
from shopbid_adapters.mock.shop import StockOuts


class Dice:
    def __init__(self, seed: int | list[int], count: int) -> None:
        self.generator, self.count = np.random.default_rng(seed), count

    def normal(self, spread: float, group: Ints | None = None) -> Floats:
        """One draw per product, or one that each group shares."""
        if group is None:
            return self.generator.normal(0, spread, self.count)
        return self.generator.normal(0, spread, int(group.max()) + 1)[group]

    def uneven_choice(self, choices: int, skew: float) -> Ints:
        weights = self.generator.permutation(np.arange(1, choices + 1) ** -skew)
        return self.generator.choice(choices, self.count, p=weights / weights.sum()).astype(np.int16)

    def whole(self, low: int, high: int) -> Ints:
        return self.generator.integers(low, high, self.count, dtype=np.int32)

    def stock_outs(self) -> StockOuts:
        return StockOuts(period=self.whole(90, 400), phase=self.whole(0, 400), length=self.whole(2, 15))
