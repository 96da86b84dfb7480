"""Turn a calm shop's products into parents of variants, in a shop like the real advertisers'.

The figures are set so that the `mock_shape` benchmark agrees with the Criteo Sponsored Search Conversion Log.
"""

from dataclasses import replace

import numpy as np
import pandas as pd
from scipy.special import logit

from shopbid.contracts.arrays import Floats, Ints
from shopbid.contracts.money import currency_digits
from shopbid_adapters.mock.budgets import Budgets
from shopbid_adapters.mock.calibration import clicked_at, converting_at
from shopbid_adapters.mock.catalog import item_ids
from shopbid_adapters.mock.dice import Dice
from shopbid_adapters.mock.kinds import Kind
from shopbid_adapters.mock.realistic_shop import RealisticShop
from shopbid_adapters.mock.shop import Shop, StockOuts
from shopbid_adapters.mock.truth import Truth

_PARENT_STREAM, _VARIANT_STREAM = 310, 311
_VARIANTS_PER_PARENT = (1.3, 4)
_CAMPAIGNS = ("Shopping 1", "Shopping 2", "Shopping 3")
_BUDGET_OF_SPEND = (1.0, 2.0)
_LATE_SHARES = (0.11, 0.49)
_PRICE_LEVEL_RANGE = 6
_PARENT_POPULARITY_SPREAD, _OWN_POPULARITY_SPREAD = 1.2, 1.0
_ORDER_OVER_PRICE, _ORDER_SLOPE = 1.48, 0.62


def draw_parents(seed: int, count: int) -> Ints:
    """Each product's parent. Variants are neighbours."""
    generator = np.random.default_rng([seed, _PARENT_STREAM])
    begins_parent = generator.random(count) < 1 / _between(generator, *_VARIANTS_PER_PARENT)
    begins_parent[0] = False
    return np.cumsum(begins_parent)


def realistic_shop(calm: Shop, parent: Ints, kind: Kind) -> RealisticShop:
    dice = Dice([calm.seed, _VARIANT_STREAM], len(parent))
    generator = dice.generator
    # Where things cost more, buyers take longer.
    dearness = generator.random()
    price_level = _PRICE_LEVEL_RANGE ** (dearness - 0.5)
    catalog = _catalog(calm, parent, price_level)
    old_bids = calm.old_bids[parent] * price_level * _ORDER_OVER_PRICE
    usual = _market(dice, calm.usual, parent, catalog["price"].to_numpy(), price_level)
    usual = _converting(dice, clicked_at(usual, old_bids, kind.daily_clicks), old_bids, kind.conversion_rate)
    usual = _with_baskets(dice, usual, parent, old_bids)

    absences = StockOuts(*(dice.whole(*days)[parent] for days in ((300, 700), (0, 700), (70, 130))))
    budgets = Budgets(catalog["campaign"].cat.codes.to_numpy(), np.ones(len(_CAMPAIGNS)))
    spend = np.maximum(budgets.spend(usual, old_bids), budgets.spend(usual, usual.best_bids()))
    return RealisticShop(
        catalog=catalog,
        usual=usual,
        old_bids=old_bids,
        opening=calm.opening,
        seed=calm.seed,
        currency=calm.currency,
        dynamics=replace(
            calm.dynamics,
            late_share=float(np.interp(dearness, (0, 1), _LATE_SHARES)),
            order_spread=generator.uniform(0.4, 0.92),
        ),
        segment=catalog["category_1"].cat.codes.to_numpy(),
        stock_outs=dice.stock_outs(),
        parent=parent,
        absences=absences,
        traffic_spread=_between(generator, 0.34, 0.82) * np.exp(dice.normal(0.3, parent)),
        shop_traffic_spread=_between(generator, 0.1, 0.4),
        shop_rate_spread=_between(generator, 0.05, 0.25),
        price_elasticity=_between(generator, 1, 4),
        budgets=replace(
            budgets, daily=np.maximum(spend * generator.uniform(*_BUDGET_OF_SPEND, len(spend)), 1).round(2)
        ),
    )


def _catalog(calm: Shop, parent: Ints, price_level: float) -> pd.DataFrame:
    numbers = pd.Series(np.arange(1, len(calm) + 1)).astype("str")
    parents = calm.catalog.assign(
        title=pd.Categorical(calm.catalog["title"].astype("str") + " " + numbers),
        item_group_id=pd.Categorical("group-" + numbers),
        price=(calm.catalog["price"] * price_level).round(currency_digits(calm.currency)),
        campaign=pd.Categorical.from_codes(
            calm.catalog["category_1"].cat.codes % len(_CAMPAIGNS), list(_CAMPAIGNS)
        ),
    )
    return parents.iloc[parent].reset_index(drop=True).assign(item_id=item_ids(len(parent)))


def _market(dice: Dice, calm: Truth, parent: Ints, price: Floats, price_level: float) -> Truth:
    return replace(
        calm,
        demand=np.exp(dice.normal(_PARENT_POPULARITY_SPREAD, parent) + dice.normal(_OWN_POPULARITY_SPREAD)),
        going_price=calm.going_price[parent] * price_level * _ORDER_OVER_PRICE * np.exp(dice.normal(0.15)),
        steepness=calm.steepness[parent] * np.exp(dice.normal(0.1)),
        cpc_share=dice.generator.uniform(0.6, 0.8) + dice.generator.uniform(-0.1, 0.1, dice.count),
        cpc_decay=dice.generator.uniform(0.45, 0.7, dice.count),
        base_rate=calm.base_rate[parent],
        order_value=price,
        margin=calm.margin[parent],
    )


def _converting(dice: Dice, truth: Truth, bids: Floats, rate: float) -> Truth:
    """Busy products convert a little less than quiet ones in most shops, and more in some."""
    by_traffic = dice.generator.normal(-0.02, 0.07) * np.log(truth.demand)
    return converting_at(truth, logit(truth.base_rate) + dice.normal(0.15) + by_traffic, bids, rate)


def _with_baskets(dice: Dice, truth: Truth, parent: Ints, bids: Floats) -> Truth:
    """Buyers add other things, which matters most for cheap products."""
    price, orders = truth.order_value, truth.at(bids).conversions
    value = price ** dice.generator.normal(_ORDER_SLOPE, 0.12) * np.exp(
        dice.normal(0.28, parent) + dice.normal(0.1)
    )
    over_price = _ORDER_OVER_PRICE * dice.generator.lognormal(0, 0.2)
    return replace(truth, order_value=value * over_price * (orders @ price) / (orders @ value))


def _between(generator: np.random.Generator, low: float, high: float) -> float:
    return float(low * (high / low) ** generator.random())
