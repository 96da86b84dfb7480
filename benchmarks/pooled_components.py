"""What `pooled` loses when one of its parts is taken out."""

import os
from dataclasses import dataclass, replace
from unittest.mock import patch

import numpy as np

from benchmarks._other_markets import any_market, described
from benchmarks._tools import markdown_table
from shopbid_simulation.bidders import Bidder
from shopbid_simulation.comparison import compare, estimate_share
from shopbid_strategies.estimates import conversion
from shopbid_strategies.pooled import auction, curves, levels, purchases, strategy

DAYS, RUNS, FIRST_SEED = 60, 24, 2000
# Probes pay back only over months.
SETTLED_DAYS = 180


def _one_elasticity(panel, design, guess):
    return replace(curves.fit_curves(panel, design, guess), elasticity=np.ones(design.shape[1]))


def _no_day_effects(
    scores, panel, elasticity, saturation, effects, _, least_noise, fit=curves._Scores.__init__
):
    with patch.object(curves, "_DAY_VARIANCE_GUESS", 1e-8):
        fit(scores, panel, elasticity, saturation, effects, 1e-8, least_noise)


# Per part: the market that it is meant for, and what stands in for it.
PARTS = {
    "Pooling by brand, category and type": ("standard", strategy, "groupings", lambda _: []),
    "Pooling by price": ("no-history", strategy, "centred_log", np.zeros_like),
    "The merchant's first bids as a hint": (
        "good-old-bids",
        conversion,
        "_merchants_opinion",
        lambda _, x: 0 * x,
    ),
    "The shop's drift": ("seasonal", conversion, "shop_levels", lambda counts, *_: np.ones(len(counts))),
    "Jumps in a product's rate": (
        "jumps",
        conversion,
        "after_jumps",
        lambda prior, counts, exposure, _: prior.updated(counts.sum(0), exposure.sum(0)),
    ),
    "Rates that fall with the bid": ("falling-rate", strategy, "rate_elasticity", lambda *_: 0.0),
    "Order values": ("baskets", strategy, "basket_factors", lambda _, x, groups: np.ones(len(x))),
    "Learned elasticities": ("standard", auction, "fit_curves", _one_elasticity),
    "Saturation": ("s-shaped", curves, "_SATURATION_RANGE", (0.01, 0.01)),
    "Day effects": ("rush", curves._Scores, "__init__", _no_day_effects),
    "Levels that wander": ("rival", levels, "_WEEKLY_MOVES", np.full_like(levels._WEEKLY_MOVES, 1e-5)),
    "Rivals' moves": ("rival", auction, "_LEAST_SLACK", 1e3),
    "Spells out of stock": ("standard", purchases, "_UNLISTED_CLICKS", 1e9),
    "Optimism about elasticities": ("power-law", auction, "_OPTIMISM", 0),
    "Recognising second prices": ("second-price", auction, "_SECOND_PRICE_LOG_ODDS", -np.inf),
    "The learning bonus": ("reserve", strategy, "learning_bonus", lambda *_: 0),
    "Probes": ("settled", strategy, "probes", lambda record, *_: np.zeros(len(record.products))),
    "Revival": ("reserve", strategy, "due_for_revival", lambda _, clicks: np.zeros(len(clicks), dtype=bool)),
}
_POOLED = strategy.PooledStrategy(strategy.PooledOptions())


@dataclass(frozen=True)
class Without:
    part: str

    def propose(self, record):
        with patch.object(*PARTS[self.part][1:]):
            return _POOLED.propose(record)


def section() -> str:
    markets, rows = dict.fromkeys(market for market, *_ in PARTS.values()), {}
    for market in markets:
        parts = [part for part in PARTS if PARTS[part][0] == market]
        bidders = [Bidder.of("whole", _POOLED), *(Bidder.of(part, Without(part)) for part in parts)]
        days = SETTLED_DAYS if market == "settled" else DAYS
        scores = compare(
            any_market(market), bidders, days=days, runs=RUNS, seed=FIRST_SEED, jobs=os.cpu_count()
        )
        whole = scores["whole"].result.profit.sum(axis=1)
        for part in parts:
            mean, margin = estimate_share(whole - scores[part].result.profit.sum(axis=1), whole)
            rows[part] = [part, f"`{market}`", f"{100 * mean:.2f} ± {100 * margin:.2f}"]
    return f"""## What each part of `pooled` adds

The share of simulated profit over {DAYS} days ({SETTLED_DAYS} on `settled`) that is lost without one part, on a market
that the part is meant for. Default limits, {RUNS} paired runs from seed {FIRST_SEED}, with 95% intervals.

{markdown_table(["Part", "Market", "Profit lost without it, %"], [rows[part] for part in PARTS])}

{described(markets)}"""
