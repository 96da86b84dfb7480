"""Daily budgets of manual campaigns."""

from dataclasses import dataclass

import numpy as np

from shopbid.contracts.arrays import Floats, Ints, ratio
from shopbid_adapters.mock.truth import Truth

_SECANT_STEPS = 5


@dataclass(frozen=True, eq=False)
class Budgets:
    """A campaign that would spend more stops for a part of the day, which all its products lose alike."""

    campaign: Ints
    """Per product."""
    daily: Floats
    """Per campaign. It caps the expected cost: as on Google, a lucky day may cost more."""

    def spend(self, truth: Truth, bids: Floats) -> Floats:
        """Per campaign, if it had no budget."""
        return np.bincount(self.campaign, truth.at(bids).cost, len(self.daily)).astype(float)

    def served(self, truth: Truth, bids: Floats) -> Floats:
        """Per product, the share of the day's demand that comes in time."""
        return np.minimum(ratio(self.daily, self.spend(truth, bids), 1), 1)[self.campaign]

    def best_bids(self, truth: Truth) -> Floats:
        """A campaign that is short of budget does best to value every sale lower by one factor, until it fits."""

        def excess(bids: Floats) -> Floats:
            return np.log(np.maximum(self.spend(truth, bids) / self.daily, 1e-9))

        bids = truth.best_bids()
        over, log_factor = excess(bids), np.zeros(len(self.daily))
        if not (short := over > 0).any():
            return bids
        slope = np.full(len(self.daily), 2.0)
        for _ in range(_SECANT_STEPS):
            step = np.where(short, -over / slope, 0)
            log_factor += step
            bids = truth.best_bids(truth.sale_profit * np.exp(log_factor)[self.campaign])
            before, over = over, excess(bids)
            slope = np.clip(ratio(np.abs(over - before), np.abs(step), 1), 0.5, 5)
        return bids
