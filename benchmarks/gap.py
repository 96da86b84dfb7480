"""How far `pooled` gets from the best simple rule to a bidder that is told the curves."""

from dataclasses import replace
from functools import cache, partial

import numpy as np

from benchmarks._other_generators import OTHER_GENERATORS
from benchmarks._tools import markdown_table
from shopbid_adapters.mock.signals import SIGNALS
from shopbid_simulation.bidders import named_bidder
from shopbid_simulation.comparison import compare, estimate, estimate_share, mapped
from shopbid_simulation.markets.named import named_market

DAYS, RUNS, FIRST_SEED = 60, 9, 8100
RULES = ("profit-rule", "value-rule")
SIGNAL_LABELS = {"none": "No signals", "usual": "Usual signals", "wrong": "Wrong signals"}
_FIRST_SHARE, _SHARE_STEP = 0.7, 0.15


def _with_signals(shop, signals, seed):
    return replace(shop(seed), signals=SIGNALS[signals])


def _percent_of_best(market, days, runs, name, signals="none", **settings):
    """Per shop, so that a large one counts no more than a small one."""
    market = replace(market, shop=partial(_with_signals, market.shop, signals))
    scores = compare(market, [named_bidder(name, **settings)], days=days, runs=runs, seed=FIRST_SEED)
    return 100 * scores[name].result.profit.sum(axis=1) / scores[name].result.best_profit.sum(axis=1)


def _best_share(earned):
    """Climbs in coarse steps, then tries the top of the parabola through the last three."""
    share = _FIRST_SHARE
    while True:
        shares = [round(share + step, 2) for step in (0, -_SHARE_STEP, _SHARE_STEP)]
        if not 0 < min(shares) < max(shares) <= 2:
            return share
        if (best := max(shares, key=earned)) == share:
            break
        share = best
    middle, lower, higher = map(earned, shares)
    shift = (higher - lower) / (2 * (2 * middle - lower - higher) or 1)
    return max(share, round(share + shift * _SHARE_STEP, 2), key=earned)


def _best_rule(play):
    """Its label, and its result per shop."""
    played = cache(lambda rule, share: play(rule, share=share))
    tuned = [(rule, _best_share(lambda share, rule=rule: played(rule, share).mean())) for rule in RULES]
    rule, share = max(tuned, key=lambda choice: played(*choice).mean())
    return f"`{rule}` at {share:.2f}", played(rule, share)


def _measure(days, runs, market):
    play = partial(_percent_of_best, market, days, runs)
    label, rule = _best_rule(play)
    pooled = {signals: play("pooled", signals) for signals in SIGNAL_LABELS}
    return label, {"rule": rule, "told": play("told-curves"), **pooled}


def _profit_row(name, rule_label, percents):
    return [name, rule_label, *(f"{percents[each].mean():.1f}" for each in ("rule", *SIGNAL_LABELS, "told"))]


def _gap_row(name, percents):
    rule, gap = percents["rule"], percents["told"] - percents["rule"]
    closed = (estimate_share(100 * (percents[signals] - rule), gap) for signals in SIGNAL_LABELS)
    points = "{:.1f} ± {:.1f}".format
    return [
        name,
        points(*estimate(gap)),
        *(f"{mean:.0f} ± {margin:.0f}" if gap.mean() > 0 else "no gap" for mean, margin in closed),
        points(*estimate(percents["none"] - percents["wrong"])),
    ]


def section(days=DAYS, runs=RUNS) -> str:
    markets = [named_market("realistic"), *OTHER_GENERATORS]
    labels, measured = zip(*mapped(partial(_measure, days, runs), markets, len(markets)), strict=True)
    names = [f"`{market.name}`" for market in markets]
    others = {each: np.concatenate([percents[each] for percents in measured[1:]]) for each in measured[0]}
    gaps = markdown_table(
        [
            "Generator",
            "Gap, points",
            *(f"{each}, %" for each in SIGNAL_LABELS.values()),
            "Cost of wrong signals, points",
        ],
        [*map(_gap_row, names, measured, strict=True), _gap_row("The last two together", others)],
    )
    profits = markdown_table(
        ["Generator", "Best rule", "Its profit", *SIGNAL_LABELS.values(), "`told-curves`"],
        map(_profit_row, names, labels, measured, strict=True),
    )
    described = "\n".join(f"- In `{market.name}`, {market.assumptions}." for market in OTHER_GENERATORS)
    return f"""## The gap to the told bidder

The gap runs from the best simple rule to `told-curves`, which is given the true click and cost curves and takes
its rewards per click from `pooled`. The table shows how much of it `pooled` closes without the platform's
simulated signals, with usual ones and with wrong ones. A point is 1% of the best possible profit, and the cost
of wrong signals is counted against having none. Intervals are 95% and paired.

{gaps}

Each generator makes {runs} shops, from seed {FIRST_SEED} up, which are played for {days} days under the default
limits. The best rule is the better of `profit-rule` and `value-rule`, each at the one share that earns most on
that generator's shops in hindsight. One run of `told-curves`, without signals, serves all columns. These are the
simulated profits, in points:

{profits}

`realistic` is a [kind of mock shop](simulation.md), and `pooled` was tuned on other seeds of it. It was never
tuned on the other two generators. Their shops have 300 to 1,500 products and 60 to 90 days of history, and differ
in competition, conversion rate and the quality of the old bids.

{described}"""
