"""Apply the config's economics and overrides to a catalogue."""

from dataclasses import replace

import numpy as np
import pandas as pd

from shopbid.config.models import Conditions, Policy, PriceRange
from shopbid.contracts.arrays import Bools, Floats, Ints
from shopbid.contracts.columns import KEY_COLUMNS, TEXT_COLUMNS
from shopbid.contracts.draws import stable_uniform
from shopbid.contracts.keys import as_text, identities, item_identities, one_row_each
from shopbid.contracts.record import Products
from shopbid.errors import InputError

_HOLDOUT_SALT = 7
TERMS = ("vat_rate", "return_rate", "order_cost", "incrementality")


def build_products(catalog: pd.DataFrame, policy: Policy) -> Products:
    identity = identities(catalog)
    if not pd.Index(identity).is_unique:
        kept = one_row_each(identity, _numbers(catalog, "price"), _can_be_sold(catalog))
        catalog, identity = catalog.iloc[kept], identity[kept]
    catalog = catalog.reset_index(drop=True)
    table = pd.DataFrame(
        {
            column: as_text(catalog.get(column, pd.Series("", index=catalog.index)))
            for column in TEXT_COLUMNS
            if column in catalog or column in KEY_COLUMNS
        }
    )
    count = len(table)
    price = _numbers(catalog, "price")
    price = np.where(price > 0, price, np.nan)
    unknown = np.full(count, np.nan)
    products = Products(
        table=table,
        price=price,
        regular_price=np.fmax(_numbers(catalog, "regular_price"), price),
        sale_profit=unknown,
        regular_sale_profit=unknown,
        own_margin=_own_margins(catalog, table),
        cost_of_goods=_numbers(catalog, "cost_of_goods"),
        order_cost=unknown,
        vat_rate=unknown,
        return_rate=unknown,
        kept_share=unknown,
        cart_share=np.zeros(count),
        eligible=_can_be_sold(catalog),
        min_bid=np.full(count, policy.limits.min_bid or 0.0),
        max_bid=np.full(count, policy.limits.max_bid or np.inf),
        pinned_bid=unknown,
        excluded=np.zeros(count, dtype=bool),
        holdout=_holdout(table, identity, policy.holdout.share),
        identity=identity,
    )
    return with_rules(products, policy)


def with_rules(products: Products, policy: Policy) -> Products:
    """With the overrides applied, and the profits worked out anew."""
    settings = {
        name: getattr(products, name).copy() for name in ("min_bid", "max_bid", "pinned_bid", "excluded")
    }
    terms = {name: np.full(len(products), getattr(policy.economics, name), float) for name in TERMS}
    terms["margin"] = products.own_margin.copy()
    for rule in policy.overrides:
        matched = matching(products, rule.match)
        for name, values in (settings | terms).items():
            if (value := getattr(rule, name)) is not None:
                values[matched] = value
    return _with_profits(replace(products, **settings), policy.economics.margin, **terms)


def matching(products: Products, match: Conditions) -> Bools:
    matched = np.ones(len(products), dtype=bool)
    for column, wanted in match.items():
        if isinstance(wanted, PriceRange):
            # By the regular price, so that a sale moves no product from one rule to another.
            matched &= products.regular_price >= (wanted.min or 0)
            matched &= products.regular_price <= (np.inf if wanted.max is None else wanted.max)
        else:
            codes, names = products.levels(column)
            matched &= np.isin(codes, names.get_indexer([value.lower() for value in wanted]))
    return matched


def _numbers(catalog: pd.DataFrame, column: str) -> Floats:
    if column not in catalog:
        return np.full(len(catalog), np.nan)
    values = catalog[column].to_numpy(dtype=float, na_value=np.nan)
    return np.where(np.isfinite(values), values, np.nan)


def _can_be_sold(catalog: pd.DataFrame) -> Bools:
    return (_numbers(catalog, "in_stock") != 0) & (_numbers(catalog, "eligible") != 0)


def _holdout(table: pd.DataFrame, identity: Ints, share: float) -> Bools:
    if not share:
        return np.zeros(len(table), dtype=bool)
    # By item and not by seed: copies of an item share their traffic, and the group must never be redrawn.
    return stable_uniform(item_identities(identity, table), _HOLDOUT_SALT) < share


def _own_margins(catalog: pd.DataFrame, table: pd.DataFrame) -> Floats:
    margin = _numbers(catalog, "margin")
    if (margin > 1).any():
        row = int(np.argmax(margin > 1))
        raise InputError(
            f"the catalogue gives {table['item_id'][row]!r} a margin of {margin[row]:g}; "
            "a margin is a share of the price, so write 0.25 for 25%"
        )
    return margin


def _with_profits(
    products: Products,
    shop_margin: float | None,
    *,
    margin: Floats,
    vat_rate: Floats,
    return_rate: Floats,
    order_cost: Floats,
    incrementality: Floats,
) -> Products:
    price, regular_price, cost = products.price, products.regular_price, products.cost_of_goods
    # Shops fill an unknown cost with 0, which would count the whole price as profit.
    by_cost = np.isnan(margin) & (cost > 0)
    if (by_cost & np.isnan(vat_rate)).any():
        raise InputError(
            "the catalogue has costs of goods, which exclude VAT while listed prices usually include it; "
            "set economics.vat_rate (0 where prices exclude tax)"
        )
    if shop_margin is not None:
        margin = np.where(np.isnan(margin), shop_margin, margin)
    elif len(price) and not (by_cost | ~np.isnan(margin)).any():
        raise InputError(
            "no product has a margin or a cost of goods; set economics.margin, such as 0.25, "
            "or give the catalogue a margin or cost_of_goods column"
        )
    vat_rate, kept_share = np.fmax(vat_rate, 0), (1 - return_rate) * incrementality
    net_share = 1 / (1 + vat_rate)
    regular = np.where(by_cost, regular_price * net_share - cost, regular_price * net_share * margin)
    discount = (regular_price - price) * net_share
    # A returned order was shipped and paid for too. One that would have come without the ads is not theirs.
    order_cost = order_cost * incrementality
    return replace(
        products,
        sale_profit=(regular - discount) * kept_share - order_cost,
        regular_sale_profit=regular * kept_share - order_cost,
        order_cost=order_cost,
        vat_rate=vat_rate,
        return_rate=return_rate,
        kept_share=kept_share,
    )
