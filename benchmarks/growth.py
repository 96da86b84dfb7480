"""What the spend limit and exploration cost, in the markets where they could cost most."""

import os
from dataclasses import replace

import numpy as np

from benchmarks._other_markets import SecondPriceTruth
from benchmarks._tools import markdown_table
from shopbid.config.models import Limits, Policy
from shopbid_simulation.comparison import estimate_share, mapped
from shopbid_simulation.engine import simulate
from shopbid_simulation.markets.named import named_market
from shopbid_strategies.pooled.strategy import PooledOptions, PooledStrategy

DAYS, RUNS, FIRST_SEED, PRODUCTS = 60, 8, 7000, 100
RATES = (0.06, 0.12, 0.25)


def _second_price_shop(seed, rate, rate_spread, rivals_over_worth, steepness, **options):
    shop, dice = (
        named_market("standard", products=PRODUCTS, **options).shop(seed),
        np.random.default_rng(seed),
    )
    rates = rate * dice.lognormal(0, rate_spread, PRODUCTS)
    market = {
        "demand": dice.lognormal(3, 0.7, PRODUCTS),
        "base_rate": rates,
        "going_price": rates * shop.usual.sale_profit * rivals_over_worth(dice),
        "steepness": np.full(PRODUCTS, steepness, dtype=float),
    }
    return replace(shop, usual=SecondPriceTruth(**vars(shop.usual) | market))


def profitable_shop(seed, rate):
    """No history and no bids, and a click is worth far more than a first guess."""
    return _second_price_shop(
        seed, rate, 0.3, lambda dice: dice.lognormal(-0.7, 0.3, PRODUCTS), 2, history_days=0, old_bid_factor=0
    )


def outbid_shop(seed):
    """All products convert alike, and on four in ten the rivals bid a little more than a click is worth."""
    shop = _second_price_shop(
        seed, 0.05, 0.05, lambda dice: np.where(dice.random(PRODUCTS) < 0.4, 1.3, 0.7), 12
    )
    return replace(
        shop,
        old_bids=shop.on_unit(0.9 * shop.usual.best_bids()),
        dynamics=replace(shop.dynamics, old_bid_spread=0),
    )


def profits(shop, days=DAYS, horizon_days=60, **limits):
    """With `pooled`, and the best possible."""
    strategy = PooledStrategy(PooledOptions(horizon_days=horizon_days))
    result = simulate(shop, strategy, days, Policy(seed=shop.seed, limits=Limits(**limits)))
    return result.profit.sum(), result.best_profit.sum()


def _growing(task):
    shop = profitable_shop(*task)
    return profits(shop), profits(shop, max_spend_rise=None)


def _exploring(seed):
    return profits(outbid_shop(seed)), profits(outbid_shop(seed), horizon_days=0)


def _shares(work, tasks):
    runs = np.array(list(mapped(work, tasks, os.cpu_count())))
    return ["{:.2f} ± {:.2f}".format(*estimate_share(*runs[:, variant].T)) for variant in range(2)]


def section() -> str:
    seeds = range(FIRST_SEED, FIRST_SEED + RUNS)
    rows = [[f"{rate:.0%}", *_shares(_growing, [(seed, rate) for seed in seeds])] for rate in RATES]
    explored, unexplored = _shares(_exploring, seeds)
    return f"""## The cost of the spend limit and of exploration

Simulated profit of `pooled` over {DAYS} days as a share of the best possible, in second-price markets of {PRODUCTS}
busy products. Each figure is {RUNS} runs from seed {FIRST_SEED}, with a 95% interval.

These shops start with no history and no bids, and their rivals bid about half of what a click is worth:

{markdown_table(["Conversion rate", "Default limits", "Without `max_spend_rise`"], rows)}

Where all products convert alike, and on four in ten the rivals bid 30% more than a click is worth, `pooled` earns
{explored} with exploration and {unexplored} without."""
