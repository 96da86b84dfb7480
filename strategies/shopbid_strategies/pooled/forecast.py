"""The fitted model, as the core sees it."""

from dataclasses import dataclass

import numpy as np

from shopbid.contracts.arrays import Floats
from shopbid.contracts.strategy import Outcome
from shopbid_strategies.pooled.auction import Auction


@dataclass(frozen=True)
class PooledForecast:
    auction: Auction
    conversion_rate: Floats
    """Today's, with any promotion."""
    rate_elasticity: float
    sale_profit: Floats
    exploration: Floats | float = 1.0
    """The factor on the best bid that pays for learning."""

    def at(self, bids: Floats) -> Outcome:
        clicks = self.auction.clicks_at(bids)
        return Outcome(clicks, clicks * self.auction.cpc_at(bids), clicks * self._rate_at(bids))

    def best_bids(self, sale_profit: Floats) -> Floats:
        profit = np.fmax(sale_profit, 0)
        bids = self.auction.bid_for(profit * self.conversion_rate, self.rate_elasticity)
        return np.minimum(bids * self.exploration, profit)

    def _rate_at(self, bids: Floats) -> Floats:
        rise = np.clip(bids / self.auction.reference_bid, 0.5, 2)
        return self.conversion_rate * rise**self.rate_elasticity
