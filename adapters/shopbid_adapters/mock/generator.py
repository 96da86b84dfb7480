"""Draw a shop of some kind from a seed."""

from dataclasses import replace
from datetime import date

import numpy as np
from scipy.special import expit, logit, ndtri

from shopbid.contracts.arrays import Floats
from shopbid.contracts.money import currency_digits
from shopbid_adapters.mock.calibration import clicked_at, converting_at
from shopbid_adapters.mock.catalog import Groups, catalog, draw_groups
from shopbid_adapters.mock.dice import Dice
from shopbid_adapters.mock.kinds import KINDS, Kind, ShopOptions
from shopbid_adapters.mock.realistic_generator import draw_parents, realistic_shop
from shopbid_adapters.mock.shop import Shop
from shopbid_adapters.mock.signal_quality import SIGNALS
from shopbid_adapters.mock.truth import Truth

_POPULARITY_SPREAD = 2.9
_TOP_POPULARITY_SCORE = 3.3
_OLD_BID_SHARE = 0.6


def generate_shop(options: ShopOptions, seed: int, opening: date, kind: Kind | None = None) -> Shop:
    kind, count, factor = kind or KINDS[options.kind], options.products, options.old_bid_factor
    shop: Shop
    if kind.realistic:
        parent = draw_parents(seed, count)
        shop = realistic_shop(_calm_shop(kind, int(parent[-1]) + 1, seed, opening), parent, kind)
    else:
        shop = _calm_shop(kind, count, seed, opening)
    return replace(
        shop,
        old_bids=shop.on_unit(shop.old_bids * factor) if factor else np.full(count, np.nan),
        history_days=kind.history_days if options.history_days is None else options.history_days,
        signals=SIGNALS[options.signals or kind.signals],
    )


def _calm_shop(kind: Kind, count: int, seed: int, opening: date) -> Shop:
    dice = Dice(seed, count)
    groups = draw_groups(dice)
    log_price = dice.normal(0.45, groups.product_type) + dice.normal(0.25, groups.brand) + dice.normal(0.4)
    price = np.round(
        kind.median_price * np.exp(log_price - np.median(log_price)), currency_digits(kind.currency)
    )
    margin = np.round(expit(logit(kind.margin) + dice.normal(0.2, groups.category)), 2)
    usual, old_bids = _market(dice, kind, groups, price, margin)
    return Shop(
        catalog=catalog(groups, price, margin),
        usual=usual,
        old_bids=old_bids,
        opening=opening,
        seed=seed,
        currency=kind.currency,
        dynamics=kind.dynamics,
        segment=groups.category,
        stock_outs=dice.stock_outs(),
    )


def _market(dice: Dice, kind: Kind, groups: Groups, price: Floats, margin: Floats) -> tuple[Truth, Floats]:
    """The market, and the merchant's bids: one per product type, set by a rough idea of its worth."""
    category, product_type, brand = groups
    relative_price = price / kind.median_price
    # What rivals can tell of a product's appeal, and what only its own sales reveal.
    evident = dice.normal(0.25, category) + dice.normal(0.25, product_type) - 0.35 * np.log(relative_price)
    hidden = dice.normal(0.3, brand) + dice.normal(0.4)
    usual_reward = kind.median_price * kind.margin * kind.conversion_rate
    evident_reward = usual_reward * relative_price * np.exp(evident * (1 - kind.conversion_rate))
    going_price = kind.competition * np.sqrt(usual_reward * evident_reward) * np.exp(dice.normal(0.35))

    type_reward = (
        np.bincount(product_type, evident_reward)[product_type] / np.bincount(product_type)[product_type]
    )
    old_bids = _OLD_BID_SHARE * np.sqrt(usual_reward * type_reward) * np.exp(dice.normal(0.25, product_type))

    # Even quantiles, so that every seed has the same long tail.
    score = ndtri((dice.generator.permutation(dice.count) + 0.5) / dice.count)
    truth = Truth(
        curve=kind.curve,
        demand=np.exp(_POPULARITY_SPREAD * np.minimum(score, _TOP_POPULARITY_SCORE)),
        going_price=going_price,
        steepness=kind.steepness * np.exp(dice.normal(0.15, category) + dice.normal(0.25)),
        cpc_share=dice.generator.uniform(0.8, 0.98, dice.count),
        cpc_decay=dice.generator.uniform(0.15, 0.4, dice.count),
        base_rate=np.full(dice.count, kind.conversion_rate),
        rate_decay=kind.rate_decay,
        # Buyers often take something else as well or instead.
        order_value=price * np.exp(0.08 + dice.normal(0.08, category) + dice.normal(0.08)),
        margin=margin,
    )
    truth = replace(truth, demand=truth.demand / np.sqrt(truth.clicks(old_bids) / truth.demand))
    truth = clicked_at(truth, old_bids, kind.daily_clicks)
    return converting_at(truth, evident + hidden, old_bids, kind.conversion_rate), old_bids
