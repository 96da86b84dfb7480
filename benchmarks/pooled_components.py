"""What `pooled` loses when one of its parts is taken out."""

import os
from dataclasses import dataclass
from unittest.mock import patch

import numpy as np

from benchmarks._other_markets import any_market, described
from benchmarks._tools import markdown_table
from shopbid_simulation.bidders import Bidder
from shopbid_simulation.comparison import compare, estimate_share
from shopbid_strategies.estimates import conversion
from shopbid_strategies.pooled import auction, strategy

DAYS, RUNS, FIRST_SEED = 60, 6, 2000


# Per part: the market that it is meant for, and what stands in for it.
PARTS = {
    "Pooling by brand, category and type": ("realistic", strategy, "groupings", lambda _: []),
    "Order values": ("realistic", strategy, "basket_factors", lambda _, x, groups: np.ones(len(x))),
    "Learned elasticities": ("realistic", auction, "sources", lambda *_: ()),
    "Recognising second prices": ("realistic", auction, "_SECOND_PRICE_WEIGHT", 0),
    "The merchant's first bids as a hint": (
        "good-old-bids",
        conversion,
        "_merchants_opinion",
        lambda _, x: 0 * x,
    ),
    "Jumps in a product's rate": (
        "jumps",
        conversion,
        "after_jumps",
        lambda prior, counts, exposure, _: prior.updated(counts.sum(0), exposure.sum(0)),
    ),
    "Rates that fall with the bid": ("falling-rate", strategy, "rate_elasticity", lambda *_: 0.0),
    "Optimism in a young shop": ("reserve", strategy, "optimism", lambda *_: 1),
    "Probes": ("s-shaped", strategy, "probes", lambda record, *_: np.zeros(len(record.products))),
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
        scores = compare(
            any_market(market), bidders, days=DAYS, runs=RUNS, seed=FIRST_SEED, jobs=os.cpu_count()
        )
        whole = scores["whole"].result.profit.sum(axis=1)
        for part in parts:
            mean, margin = estimate_share(whole - scores[part].result.profit.sum(axis=1), whole)
            rows[part] = [part, f"`{market}`", f"{100 * mean:.2f} ± {100 * margin:.2f}"]
    return f"""## What each part of `pooled` adds

The share of simulated profit over {DAYS} days that is lost without one part, on a market
that the part is meant for. Default limits, {RUNS} paired runs from seed {FIRST_SEED}, with 95% intervals.

{markdown_table(["Part", "Market", "Profit lost without it, %"], [rows[part] for part in PARTS])}

{described(markets)}"""
