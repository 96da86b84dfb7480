"""Products whose price or margin looks like a mistake, so that their bids wait for approval."""

from dataclasses import dataclass
from hashlib import sha256

import numpy as np

from shopbid.config.models import Limits
from shopbid.contracts.arrays import Bools, Floats, Ints, ratio
from shopbid.contracts.money import MICROS
from shopbid.planning.inputs import PlanInputs
from shopbid.runs import Hold, HoldKind

# A placeholder is far below the shop's median price, and is a few coins, or the price of this share of products.
_PLACEHOLDER_SHARE, _PLACEHOLDER_UNITS, _PLACEHOLDER_PRODUCTS = 1 / 30, 5, 0.03
_LISTED_PRODUCTS = 5
_REMEDY = "check the margins and the feed's prices, then run `shopbid approve`"


@dataclass(frozen=True, eq=False)
class PriceDoubt:
    waiting: Bools
    """The products whose raises wait."""
    fallen: Bools
    """Those of them whose cuts wait too."""
    hold: Hold | None = None


def check_prices(inputs: PlanInputs, limits: Limits) -> PriceDoubt:
    """Sale prices come and go by themselves, so profit is compared at the regular price."""
    products, accepted = inputs.products, inputs.memory.profit
    profit, nobody = products.regular_sale_profit, np.zeros(len(products), dtype=bool)
    accepted = np.full(len(products), np.nan) if accepted is None else accepted
    # Where the order cost leaves little, any change would be a large factor on that little.
    factor = ratio(products.regular_goods_profit, accepted + products.order_cost)
    known = ~np.isnan(factor)
    net_factor = np.where(accepted > products.order_cost, ratio(profit, accepted), factor)
    shop_factor = float(np.median(net_factor[known])) if known.any() else 1.0
    if (limit := limits.max_shop_profit_jump) is not None and abs(shop_factor - 1) > max(limit - 1e-9, 1e-9):
        waiting, fallen = ~nobody, ~nobody & (shop_factor < 1)
        cause = f"profit per sale moved by {shop_factor - 1:+.0%} across the shop, so changes wait"
    elif limit is not None and (lost := ~np.isnan(accepted) & np.isnan(profit)).sum() > len(products) / 2:
        message = (
            f"{lost.sum():,} products have lost their price or margin, so they stay as they are; {_REMEDY}"
        )
        return PriceDoubt(lost, lost, Hold(HoldKind.PROFIT_JUMP, message))
    elif limits.max_product_profit_factor is not None:
        most = limits.max_product_profit_factor - 1e-9
        # Down to a small loss is how a thin margin ends. A loss beyond the old profit is a wrong cost or price.
        fallen = ((factor > 0) & (factor < 1 / most)) | (factor < -1)
        fallen |= _placeholders(inputs, new=np.isnan(accepted)) & ~np.isnan(profit)
        waiting = fallen | (factor > most)
        cause = f"the price or margin of {waiting.sum():,} products looks wrong, so their changes wait"
    else:
        waiting = nobody
    if not waiting.any():
        return PriceDoubt(nobody, nobody)
    rows = np.flatnonzero(waiting)
    rows = rows[np.argsort(products.identity[rows])]
    digest = sha256(products.identity[rows].tobytes() + profit[rows].tobytes()).hexdigest()
    listed = _largest(inputs, rows[~np.isnan(profit[rows])], accepted, factor)
    return PriceDoubt(waiting, fallen, Hold(HoldKind.PROFIT_JUMP, f"{cause} ({listed}); {_REMEDY}", digest))


def _placeholders(inputs: PlanInputs, new: Bools) -> Bools:
    price = inputs.products.price
    has_bid = (inputs.live_micros > 0) | inputs.offline
    low = np.flatnonzero(has_bid & (price < _PLACEHOLDER_SHARE * np.median(np.append(price[price > 0], 0))))
    _, place, alike = np.unique(price[low], return_inverse=True, return_counts=True)
    shared, coins = np.zeros((2, len(price)), dtype=bool)
    shared[low] = alike[place] > max(_PLACEHOLDER_PRODUCTS * len(price), 4)
    coins[low] = price[low] * MICROS <= _PLACEHOLDER_UNITS * inputs.billable_unit_micros
    # A sale price makes no jump in the regular profit, so it is looked at in known products too.
    return (new & (shared | coins)) | (coins & (inputs.products.regular_price * _PLACEHOLDER_SHARE > price))


def _largest(inputs: PlanInputs, rows: Ints, accepted: Floats, factor: Floats) -> str:
    products = inputs.products
    size = np.abs(np.log(np.fmax(factor[rows], 1e-9)))
    return ", ".join(
        f"{products.table['item_id'][row]} "
        + (
            f"is priced {products.price[row]:.2f}"
            if np.isnan(factor[row]) or factor[row] == 1
            else f"earned {accepted[row]:.2f} and now {products.regular_sale_profit[row]:.2f}"
        )
        for row in rows[np.argsort(-size, kind="stable")[:_LISTED_PRODUCTS]]
    )
