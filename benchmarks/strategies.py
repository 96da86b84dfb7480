"""`pooled` against the other strategy and the baselines, on every kind of shop."""

import os

import numpy as np

from benchmarks._other_markets import any_market, described
from benchmarks._tools import markdown_table
from shopbid_adapters.mock.kinds import KINDS
from shopbid_simulation.bidders import named_bidder
from shopbid_simulation.comparison import compare, estimate_share

DAYS, RUNS, FIRST_SEED = 60, 6, 4000
AUCTIONS = ("second-price", "reserve")
RULES = ("value-rule", "profit-rule")
RIVALS = (*RULES, "roas-script", "flat", "thesis")
BIDDERS = ("pooled", *RIVALS, "told-curves")


def _percent(part, whole, digits=1):
    mean, margin = estimate_share(part, whole)
    return f"{100 * mean:.{digits}f} ± {100 * margin:.{digits}f}"


def _shares(market, seed):
    """Per bidder and run: its profit over the best possible."""
    bidders = [named_bidder(name) for name in BIDDERS]
    scores = compare(any_market(market), bidders, days=DAYS, runs=RUNS, seed=seed, jobs=os.cpu_count())
    return {
        name: each.result.profit.sum(axis=1) / each.result.best_profit.sum(axis=1)
        for name, each in scores.items()
    }


def _row(label, shares):
    pooled, told = shares["pooled"], shares["told-curves"]
    rule, runner_up = (max((shares[name] for name in names), key=np.mean) for names in (RULES, RIVALS))
    means = (f"{100 * shares[name].mean():.1f}" for name in BIDDERS)
    return [
        label,
        *means,
        _percent(pooled - runner_up, np.ones(len(pooled))),
        _percent(pooled - rule, told - rule, 0),
    ]


def section() -> str:
    markets = [*KINDS, *AUCTIONS]
    shares = {market: _shares(market, FIRST_SEED + RUNS * index) for index, market in enumerate(markets)}
    together = {name: np.concatenate([shares[kind][name] for kind in KINDS]) for name in BIDDERS}
    rows = [_row(f"`{market}`", shares[market]) for market in markets]
    rows.insert(len(KINDS), _row("**All kinds**", together))
    headers = ["Market", *(f"`{name}`" for name in BIDDERS), "Lead", "Gap closed, %"]
    return f"""## Strategies compared

Simulated profit over {DAYS} days as a percentage of the best possible, under the default limits. Each market is
{RUNS} shops of its own, from seed {FIRST_SEED} up; tuning used seeds below 1000. All bidders meet the same shops
and draws, and each rule's share and the flat bid are chosen in hindsight. "Lead" is `pooled` less the best
of the next five, in points. "Gap closed" is how far `pooled` gets from the better rule to `told-curves`, which
is given the true click and cost curves. Intervals are 95% and paired.

{markdown_table(headers, rows)}

The [kinds of shop](simulation.md) have 1,500 products. The last two markets have other curves and prices:

{described(AUCTIONS)}"""
