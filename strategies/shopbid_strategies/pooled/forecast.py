"""The fitted model, as the core sees it."""

from collections.abc import Callable, Sequence
from copy import copy
from dataclasses import dataclass, is_dataclass

import numpy as np

from shopbid.contracts.arrays import Floats, blocks
from shopbid.contracts.strategy import Outcome
from shopbid.contracts.threads import in_threads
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
        return Outcome(*self._in_blocks(PooledForecast._at, bids))

    def best_bids(self, sale_profit: Floats) -> Floats:
        # It rests on the whole shop, so it must be known before that is cut into blocks.
        _ = self.auction.first_price_share
        return self._in_blocks(PooledForecast._best_bids, sale_profit)[0]

    def _in_blocks(
        self, work: Callable[[PooledForecast, Floats], Sequence[Floats]], values: Floats
    ) -> Sequence[Floats]:
        if len(parts := blocks(len(self.sale_profit))) == 1:
            return work(self, values)
        done = in_threads(lambda block: work(_of_block(self, block), values[block]), parts)
        return [np.concatenate(each) for each in zip(*done, strict=True)]

    def _at(self, bids: Floats) -> Outcome:
        clicks = self.auction.clicks_at(bids)
        return Outcome(clicks, clicks * self.auction.cpc_at(bids), clicks * self._rate_at(bids))

    def _best_bids(self, sale_profit: Floats) -> tuple[Floats]:
        profit = np.fmax(sale_profit, 0)
        bids = self.auction.bid_for(profit * self.conversion_rate, self.rate_elasticity)
        return (np.minimum(bids * self.exploration, profit),)

    def _rate_at(self, bids: Floats) -> Floats:
        rise = np.clip(bids / self.auction.reference_bid, 0.5, 2)
        return self.conversion_rate * rise**self.rate_elasticity


def _of_block[Model](model: Model, block: slice) -> Model:
    """The same model for some of the products. Each of its arrays has one value per product."""
    part = copy(model)
    for name, value in vars(model).items():
        if isinstance(value, np.ndarray) and value.ndim:
            vars(part)[name] = value[block]
        elif is_dataclass(value):
            vars(part)[name] = _of_block(value, block)
    return part
