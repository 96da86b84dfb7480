"""Correct the margins by cart data: what buyers really took, beside the product that they clicked.

The platform's gross profit leaves out what has no cost of goods, so gross profit plus cost of goods is the revenue
that it speaks for. The rest of a cart keeps the clicked product's margin.
"""

from dataclasses import dataclass, replace
from typing import NamedTuple

import numpy as np

from shopbid.config.models import Economics
from shopbid.contracts.arrays import Bools, Floats, Ints, ratio
from shopbid.contracts.columns import ATTRIBUTE_COLUMNS
from shopbid.contracts.record import History, Products
from shopbid.planning.earnings import shares_at
from shopbid.stats.shrunk_means import shrunk_means

_HALF_LIFE_DAYS, _PHASE_IN_DAYS, _PHASE_IN_ORDERS = 60, 28, 30
_PLAUSIBLE_MARGINS, _LARGEST_CART = (-0.5, 0.95), 3
_ORDER_SD, _GUESS_ORDERS = 0.1, 3
# In each pair, trust is whole at the first figure and gone at the second.
_IMPLAUSIBLE_SHARES, _ALL_PROFIT_SHARES = (0.03, 0.1), (0.002, 0.02)
_FACTORS_ON_MARGIN = (1.5, 2)
_SPREADS_OVER_STATED = (0.3, 0.1)
_LEAST_SPREAD = 0.01


@dataclass(frozen=True)
class CartData:
    """For the whole shop. Margins are shares of revenue net of VAT."""

    coverage: float
    """The share of recent orders that it speaks for."""
    stated_margin: float
    margin: float
    weight: float
    """How far it counts, from 0 to 1."""
    doubt: str
    """Why it counts for less than it could; "" for no reason."""


class _Carts(NamedTuple):
    """Per report row. Money is as the carts' prices have it, with or without VAT."""

    product: Ints
    recency: Floats
    orders: Floats
    revenue: Floats
    costed_revenue: Floats
    cost: Floats
    stated_margin: Floats
    alone: Bools
    """Whether the carts held just the clicked product, to judge by their revenue."""

    @property
    def margin(self) -> Floats:
        return 1 - self.cost / self.costed_revenue

    def mean(self, values: Floats) -> float:
        return float(np.average(values, weights=self.recency * self.orders))


def with_carts(
    history: History, products: Products, economics: Economics
) -> tuple[History, Products, CartData | None]:
    """Every day's gross profit takes the same correction, so that nothing jumps where cart data starts."""
    rows = history.rows
    # A tag that sends profit already tells, and values that mean nothing cannot vouch for a cart.
    if not rows.cart_gross_profit.size or not economics.cart_data:
        return history, products, None
    if economics.conversion_value in ("profit", "ignore"):
        return history, products, None
    sold = np.flatnonzero((rows.conversions > 0) & (rows.conversion_value > 0) & rows.trusted)
    sold = sold[~np.isnan((products.price + products.sale_profit)[rows.product[sold]])]
    carts, costed, plausible = _carts(history, products, sold)
    if not costed.any():
        return history, products, None
    doubts = _row_doubts(carts, costed, plausible)
    if not plausible.any():
        return history, products, CartData(0, np.nan, np.nan, 0, max(doubts, key=doubts.__getitem__))
    all_orders = carts.recency @ rows.conversions[sold]
    carts = _Carts._make(each[plausible] for each in carts)
    kept_net = products.kept_share / (1 + products.vat_rate)
    shift = _margin_shifts(carts, products, ratio(products.goods_profit, products.price * kept_net, 0))
    stated = carts.mean(carts.stated_margin)
    found = stated + carts.mean(shift[carts.product])
    factor = np.abs(np.log(max(found, _LEAST_SPREAD) / max(stated, _LEAST_SPREAD)))
    doubts[f"it puts the margin at {found:.0%}, far from your {stated:.0%}"] = _doubt(
        np.exp(factor), _FACTORS_ON_MARGIN
    )
    doubts["it gives every order the same margin, though your products' margins differ"] = _flatness(carts)
    days = np.unique(rows.day[sold[plausible]])
    phase_in = min((days[-1] - days[0] + 1) / _PHASE_IN_DAYS, 1)
    phase_in *= min(carts.recency @ carts.orders / _PHASE_IN_ORDERS, 1)
    doubt = max(doubts, key=doubts.__getitem__)
    weight = float(phase_in * (1 - doubts[doubt]))

    share = weight * shift * kept_net
    products = replace(
        products,
        sale_profit=products.sale_profit + share * np.nan_to_num(products.price),
        regular_sale_profit=products.regular_sale_profit + share * np.nan_to_num(products.regular_price),
        cart_share=share,
    )
    rows = replace(rows, gross_profit=rows.gross_profit + rows.conversion_value * share[rows.product])
    coverage = float(carts.recency @ carts.orders / all_orders)
    summary = CartData(coverage, stated, found, weight, doubt if doubts[doubt] and phase_in > 0.5 else "")
    return replace(history, rows=rows), products, summary


def _carts(history: History, products: Products, sold: Ints) -> tuple[_Carts, Bools, Bools]:
    """With which rows have a gross profit or a cost at all, and which of those are plausible."""
    rows = history.rows
    product, value, cost = rows.product[sold], rows.conversion_value[sold], rows.cart_cost_of_goods[sold]
    costed_revenue = cost + rows.cart_gross_profit[sold]
    revenue = rows.cart_revenue[sold] if rows.cart_revenue.size else np.zeros(len(sold))
    revenue = np.where(revenue > 0, revenue, np.maximum(value, costed_revenue))
    margin, (lowest, highest) = 1 - ratio(cost, costed_revenue), _PLAUSIBLE_MARGINS
    plausible = (lowest <= margin) & (margin <= highest)
    plausible &= (costed_revenue <= 1.05 * revenue) & (revenue <= _LARGEST_CART * value)
    # Against today's margins, or a margin that the merchant has corrected would be corrected twice.
    price, with_vat = history.row_prices(products, sold), 1 + products.vat_rate[product]
    share, size = shares_at(products, product, price), revenue / (price * rows.conversions[sold])
    carts = _Carts(
        product=product,
        recency=0.5 ** ((history.days - 1 - rows.day[sold]) / _HALF_LIFE_DAYS),
        orders=rows.conversions[sold] * np.minimum(revenue * with_vat / value, 1),
        revenue=revenue,
        costed_revenue=costed_revenue,
        cost=cost,
        stated_margin=ratio(share * with_vat, products.kept_share[product], 0),
        alone=np.isclose(size, 1, atol=0.005) | np.isclose(size * with_vat, 1, atol=0.005),
    )
    return carts, (cost != 0) | (costed_revenue != 0), plausible


def _margin_shifts(carts: _Carts, products: Products, stated_margin: Floats) -> Floats:
    """Per product: by how much the margin of its orders is above its own."""
    shift = _cost_saved(carts, products.vat_rate[carts.product])

    def sums(values: Floats) -> Floats:
        return np.bincount(carts.product, values, len(products))

    money, orders = carts.recency * carts.revenue, np.maximum(carts.orders, 1)
    mean = ratio(sums(money * shift), sums(money), 0)
    # One large order is still one order.
    effective_orders = ratio(sums(money) ** 2, sums(money * carts.revenue / orders), 0)
    squares = orders @ (shift - mean[carts.product]) ** 2 + _GUESS_ORDERS * _ORDER_SD**2
    variance = squares / (len(shift) - np.count_nonzero(effective_orders) + _GUESS_ORDERS)
    groupings = [products.levels(name)[0] for name in ATTRIBUTE_COLUMNS if name in products.table]
    stated_margin = np.clip(np.nan_to_num(stated_margin), *_PLAUSIBLE_MARGINS)
    return shrunk_means(mean, effective_orders / variance, stated_margin, groupings)


def _cost_saved(carts: _Carts, vat_rate: Floats) -> Floats:
    """Per row, as a share of revenue: by how much its goods cost less than the stated margin implies."""
    cost, stated = np.array([carts.cost, carts.costed_revenue * (1 - carts.stated_margin)]) / carts.revenue
    # Nothing says whether the carts' prices include VAT, so the reading nearest to the stated margins counts.
    cost *= 1 + vat_rate * np.clip(ratio(carts.mean(stated - cost), carts.mean(cost * vat_rate), 0), 0, 1)
    # Where even the clicked product alone looks cheaper, the merchant counts costs that the platform is not told.
    alone = carts.recency * carts.orders * carts.alone
    untold = max(float(ratio(alone @ stated, alone @ cost, 1)) - 1, 0)
    return stated - cost * (1 + untold * min(float(alone.sum()) / _GUESS_ORDERS, 1))


def _row_doubts(carts: _Carts, costed: Bools, plausible: Bools) -> dict[str, float]:
    """Each cart that is all profit stands for many in which goods without a cost hide among others."""
    free, absurd = (
        float(np.average(rows[costed], weights=carts.recency[costed]))
        for rows in (carts.cost == 0, ~plausible)
    )
    return {
        f"{free:.1%} of its rows have a gross profit and no cost of goods": _doubt(free, _ALL_PROFIT_SHARES),
        f"{absurd:.0%} of its rows have absurd figures": _doubt(absurd, _IMPLAUSIBLE_SHARES),
    }


def _flatness(carts: _Carts) -> float:
    """A feed may give every item the same share of its price as a cost."""
    stated = max(float(carts.stated_margin.std()), 1e-9)
    return _doubt(float(carts.margin.std()) / stated, _SPREADS_OVER_STATED) if stated > _LEAST_SPREAD else 0


def _doubt(figure: float, ends: tuple[float, float]) -> float:
    return float(np.clip((figure - ends[0]) / (ends[1] - ends[0]), 0, 1))
