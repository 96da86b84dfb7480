"""What every product is expected to bring at any bid. No strategy ever sees this."""

from dataclasses import dataclass
from typing import Literal

import numpy as np

from shopbid.contracts.arrays import Floats, Ints
from shopbid.contracts.strategy import Outcome

Curve = Literal["saturating", "s-shaped", "power-law"]
Rows = Ints | slice

_ALL = slice(None)
_BISECTIONS = 22


@dataclass(frozen=True, eq=False)
class Truth:
    """One day's market, per product. Each curve depends on the bid as a multiple of the going price."""

    curve: Curve
    demand: Floats
    """The clicks a day that the curve is scaled to; 0 while out of stock."""
    going_price: Floats
    steepness: Floats
    """The elasticity of clicks at low bids."""
    cpc_share: Floats
    """The cost per click as a share of a very low bid."""
    cpc_decay: Floats
    """How fast that share falls as the bid leaves the rivals behind."""
    base_rate: Floats
    """The conversion rate at the going price."""
    rate_decay: float
    """How fast the conversion rate falls as higher bids win less fitting searches."""
    order_value: Floats
    margin: Floats

    @property
    def sale_profit(self) -> Floats:
        return self.order_value * self.margin

    def clicks(self, bids: Floats) -> Floats:
        return self.demand * self.reach(bids)

    def cpc(self, bids: Floats, rows: Rows = _ALL) -> Floats:
        return bids * self.cpc_share[rows] * (1 + bids / self.going_price[rows]) ** -self.cpc_decay[rows]

    def conversion_rate(self, bids: Floats, rows: Rows = _ALL) -> Floats:
        dilution = ((1 + bids / self.going_price[rows]) / 2) ** -self.rate_decay if self.rate_decay else 1
        return np.minimum(self.base_rate[rows] * dilution, 1)

    def at(self, bids: Floats) -> Outcome:
        """A product whose bid is NaN is not advertised."""
        bids = np.where(bids > 0, bids, 0)
        clicks = self.clicks(bids)
        return Outcome(clicks, clicks * self.cpc(bids), clicks * self.conversion_rate(bids))

    def profit(self, bids: Floats) -> Floats:
        _, cost, conversions = self.at(bids)
        return conversions * self.sale_profit - cost

    def best_bids(self, sale_profit: Floats | None = None) -> Floats:
        """The unrounded bids that earn most, whatever the demand: a bisection on the profit's slope."""
        sale_profit = self.sale_profit if sale_profit is None else sale_profit

        def earned(bids: Floats) -> Floats:
            return self.reach(bids) * (self.conversion_rate(bids) * sale_profit - self.cpc(bids))

        reward = np.maximum(self.base_rate * sale_profit, 1e-9)
        low, high = reward / 1000, reward * 10
        for _ in range(_BISECTIONS):
            middle = np.sqrt(low * high)
            rising = earned(middle * (1 + 1e-6)) > earned(middle)
            low, high = np.where(rising, middle, low), np.where(rising, high, middle)
        return np.sqrt(low * high)

    def reach(self, bids: Floats) -> Floats:
        """Clicks as a share of the demand."""
        power = (bids / self.going_price) ** self.steepness
        if self.curve == "saturating":
            return -np.expm1(-power)
        return power / (1 + power) if self.curve == "s-shaped" else power
