"""From what the tag reported to revenue and profit."""

from dataclasses import replace

import numpy as np

from shopbid.config.models import Economics
from shopbid.contracts.arrays import Floats, Ints, ratio
from shopbid.contracts.record import History, Products

# Below this share of the price, a reported profit says too little about the revenue behind it.
_LEAST_SHARE = 0.02
# Conversions that carry no value at all are taken for orders, unless they are more frequent than this.
_MOST_ORDERS_A_CLICK = 0.2


def profit_shares(price: Floats, goods_profit: Floats) -> Floats:
    """The share of each product's revenue that is profit before order costs; the shop's median where unknown."""
    share = goods_profit / price
    # A loss of more than the whole price comes from a wrong price or cost.
    known = share >= -1
    return np.where(known, share, np.median(share[known]) if known.any() else 0)


def todays_shares(products: Products) -> Floats:
    return profit_shares(products.price, products.goods_profit)


def regular_shares(products: Products) -> Floats:
    return profit_shares(products.regular_price, products.regular_goods_profit)


def shares_at(products: Products, product: Ints, price: Floats) -> Floats:
    """What these products would have at these prices, by today's margins."""
    kept_net = products.kept_share[product] / (1 + products.vat_rate[product])
    discount = (products.regular_price[product] - price) * kept_net
    return profit_shares(price, products.regular_goods_profit[product] - discount)


def revenue(
    value: Floats,
    listed_value: Floats,
    share: Floats,
    economics: Economics,
    *,
    vat_rate: Floats,
    kept_share: Floats,
) -> Floats:
    """At listed prices. `listed_value` is the conversions times the clicked product's price."""
    match economics.conversion_value:
        case "net-revenue":
            return value * (1 + vat_rate)
        case "profit":
            return ratio(value * kept_share, share * (share > _LEAST_SHARE), np.nan_to_num(listed_value))
        case "ignore":
            return np.nan_to_num(listed_value)
    return value


def are_valueless(clicks: Floats, conversions: Floats, value: Floats) -> bool:
    return bool(not value.any() and conversions.sum() < _MOST_ORDERS_A_CLICK * clicks.sum())


def by_prices(economics: Economics) -> Economics:
    return economics.model_copy(update={"conversion_value": "ignore"})


def with_earnings(
    history: History,
    products: Products,
    economics: Economics,
    row_shares: Floats | None = None,
    row_order_costs: Floats | None = None,
) -> History:
    """Without a record of each row's terms, the past is taken to have had today's, but none of its discounts."""
    rows = history.rows
    sold = np.flatnonzero((rows.conversions > 0) | (rows.conversion_value > 0))
    valueless = are_valueless(rows.clicks, rows.conversions, rows.conversion_value)
    if valueless and economics.conversion_value is None:
        economics = by_prices(economics)
    product, price = rows.product[sold], history.row_prices(products, sold)
    if economics.conversion_value == "profit":
        # By today's margins, which will turn this revenue back into profit.
        share = shares_at(products, product, price)
    else:
        share = regular_shares(products)[product] if row_shares is None else row_shares[sold]
    order_cost = products.order_cost[product]
    if row_order_costs is not None:
        order_cost = np.where(np.isnan(row_order_costs[sold]), order_cost, row_order_costs[sold])
    value, gross_profit = np.zeros(len(rows.day)), np.zeros(len(rows.day))
    value[sold] = revenue(
        rows.conversion_value[sold],
        rows.conversions[sold] * price,
        share,
        economics,
        vat_rate=products.vat_rate[product],
        kept_share=products.kept_share[product],
    )
    gross_profit[sold] = value[sold] * share - rows.conversions[sold] * order_cost
    # One array for both saves memory.
    same = np.array_equal(value, rows.reported_value) and value.dtype == rows.reported_value.dtype
    shared = rows.reported_value if same else value
    return replace(history, rows=replace(rows, conversion_value=shared, gross_profit=gross_profit))


def corrections(stated: History, corrected: History) -> Floats:
    """Per product: the profit that cart data and campaigns' rules have added to a unit of its revenue."""
    if corrected.rows.gross_profit is stated.rows.gross_profit:
        return np.zeros(stated.bids.shape[1])
    more = stated.per_product(corrected.rows.gross_profit - stated.rows.gross_profit)
    return ratio(more, stated.per_product(stated.rows.conversion_value), 0)
