"""The simulated auction behind which real clicks are replayed."""

from dataclasses import dataclass

import numpy as np
from scipy.special import expit, log_ndtr, ndtr

from shopbid.contracts.arrays import Floats
from shopbid_adapters.mock.truth import Rows, Truth

_ALL = slice(None)
_NEWTON_STEPS = 7


def rival_share(score: Floats, steepness: Floats) -> Floats:
    """The mean of the rival bids that a bid beats, over that bid. It wins `ndtr(score)` of the clicks."""
    spread = 1 / steepness
    return np.exp(spread**2 / 2 - spread * score + log_ndtr(score - spread) - log_ndtr(score))


@dataclass(frozen=True, eq=False, kw_only=True)
class Auction(Truth):
    """Each click's best rival bid is log-normal around the going price, with a spread of 1 / `steepness`."""

    second_price_share: Floats
    """How far a click's price lies from the bid toward the rival's bid."""

    def reach(self, bids: Floats) -> Floats:
        return ndtr(self._score(bids)) * (bids > 0)

    def cpc(self, bids: Floats, rows: Rows = _ALL) -> Floats:
        saved = 1 - rival_share(self._score(bids, rows), self.steepness[rows])
        return bids * (1 - self.second_price_share[rows] * saved)

    def conversion_rate(self, bids: Floats, rows: Rows = _ALL) -> Floats:
        """A real day may have more orders than clicks."""
        return self.base_rate[rows]

    def best_bids(self, sale_profit: Floats | None = None) -> Floats:
        """Newton's method on the log of what one more click costs, which is convex in the score."""
        sale_profit = self.sale_profit if sale_profit is None else sale_profit
        reward, spread = np.maximum(self.base_rate * sale_profit, 1e-9), 1 / self.steepness
        goal = np.log(reward / self.going_price)
        log_weight = np.log(np.maximum((1 - self.second_price_share) * spread, 1e-300))
        score = goal / spread
        for _ in range(_NEWTON_STEPS):
            log_mills = log_ndtr(score) + (score**2 + np.log(2 * np.pi)) / 2
            markup = log_weight + log_mills
            slope = spread + expit(markup) * (score + np.exp(-log_mills))
            score = score - (spread * score + np.logaddexp(0, markup) - goal) / slope
        return self.going_price * np.exp(spread * score)

    def _score(self, bids: Floats, rows: Rows = _ALL) -> Floats:
        return np.log(np.maximum(bids / self.going_price[rows], 1e-9)) * self.steepness[rows]
