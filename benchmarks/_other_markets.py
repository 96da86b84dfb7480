"""Markets with features that no kind of mock shop has."""

from dataclasses import dataclass, replace
from functools import partial

import numpy as np
from scipy.special import ndtr

from shopbid_adapters.mock.shop import Change
from shopbid_adapters.mock.truth import Truth
from shopbid_simulation.markets.named import Market, named_market

PRODUCTS = 300


@dataclass(frozen=True, eq=False)
class SecondPriceTruth(Truth):
    """A click costs the best rival's bid or the reserve, whichever is more. Below the reserve there are none."""

    reserve_share: float = 0.0

    def _won(self, relative_bids, rows, shift=0):
        steepness = self.steepness[rows]
        return ndtr(np.log(np.maximum(relative_bids, 1e-9)) * steepness - shift / steepness)

    def reach(self, bids):
        relative = bids / self.going_price
        return self._won(relative, slice(None)) * (relative > self.reserve_share)

    def cpc(self, bids, rows=slice(None)):
        relative, reserve = bids / self.going_price[rows], self.reserve_share
        rivals = self._won(relative, rows, 1) - self._won(reserve, rows, 1)
        paid = rivals * np.exp(self.steepness[rows] ** -2 / 2) + reserve * self._won(reserve, rows)
        return np.clip(self.going_price[rows] * paid / (self._won(relative, rows) + 1e-300), 0, bids)

    def best_bids(self, sale_profit=None):
        return np.maximum(self.base_rate * (self.sale_profit if sale_profit is None else sale_profit), 1e-9)


def _second_price(reserve_share, cold, seed):
    options = {"history_days": 0, "old_bid_factor": 0} if cold else {}
    shop = named_market("standard", products=PRODUCTS, **options).shop(seed)
    demand = np.random.default_rng(seed).lognormal(0, 1.2, PRODUCTS)
    truth = SecondPriceTruth(**vars(shop.usual) | {"demand": demand}, reserve_share=reserve_share)
    return replace(
        shop, usual=truth, catalog=shop.catalog[["item_id", "price", "margin"]] if cold else shop.catalog
    )


def _jumps(seed):
    shop = named_market("standard").shop(seed)
    lot = np.random.default_rng(seed).integers(5, size=len(shop))
    changes = (
        Change(10, None, lot == 0, conversion_factor=0.3),
        Change(10, None, lot == 1, conversion_factor=2.5),
    )
    return replace(shop, changes=changes)


def _good_old_bids(seed):
    shop = named_market("no-history").shop(seed)
    error = np.random.default_rng(seed).lognormal(0, 0.3, len(shop))
    return replace(shop, old_bids=shop.on_unit(shop.best_bids(shop.opening) * error))


OTHER_MARKETS = {
    name: Market(name, assumptions, shop)
    for name, assumptions, shop in (
        ("second-price", "300 products in a true second-price auction", partial(_second_price, 0, False)),
        (
            "reserve",
            "a second-price auction with reserve prices, and no history, bids or attributes",
            partial(_second_price, 0.7, True),
        ),
        ("jumps", "on day 10 a fifth of the conversion rates fall by 70%, and a fifth rise by 150%", _jumps),
        ("good-old-bids", "no history, but the merchant's bids are about 30% off the best", _good_old_bids),
    )
}


def any_market(name):
    return OTHER_MARKETS.get(name) or named_market(name)


def described(names):
    """A Markdown list of those that docs/simulation.md does not know."""
    return "\n".join(
        f"- `{name}`: {market.assumptions}." for name, market in OTHER_MARKETS.items() if name in names
    )
