"""Whether `pooled` knows what it knows, and how it bears a change quota and broken tracking."""

import os
from functools import partial

import numpy as np

from benchmarks._other_markets import any_market
from benchmarks._tools import markdown_table
from shopbid.config.models import Limits, Policy
from shopbid_adapters.mock.kinds import KINDS
from shopbid_simulation.baselines import ProfitRule
from shopbid_simulation.comparison import estimate, estimate_share, mapped
from shopbid_simulation.engine import TrackingFault, simulate
from shopbid_simulation.markets.named import named_market
from shopbid_strategies.pooled.strategy import PooledOptions, PooledStrategy

DAYS, RUNS, FIRST_SEED = 60, 8, 3000
MARKETS = ("standard", "no-history", "seasonal", "high-rate", "second-price", "thesis")
LARGE, FAULT_DAY, FAULT_RUNS, QUIET_DAYS = 14_003, 14, 3, 180
LARGE_KINDS = ("standard", "seasonal", "falling-rate")
FAULTS = {
    "Five days without tracking": TrackingFault(FAULT_DAY, 5, 0),
    "A week of a tag firing twice": TrackingFault(FAULT_DAY, 7, 2),
    "A week with 40% of conversions lost": TrackingFault(FAULT_DAY, 7, 0.6),
}
_POOLED = PooledStrategy(PooledOptions())


def _each(work, tasks):
    return np.array(list(mapped(work, list(tasks), os.cpu_count())))


def _percent(mean, margin):
    return f"{100 * mean:.1f} ± {100 * margin:.1f}"


def _calibration(market, seed):
    shop, covered, forecasts = any_market(market).shop(seed), [], {}

    def watch(day):
        if day.index in range(14, DAYS - 6, 7):
            figures, rate = day.plan.figures, day.truth.conversion_rate(day.bids)
            covered.append(
                np.mean((figures["conversion_rate_low"] < rate) & (rate < figures["conversion_rate_high"]))
            )
            forecasts[day.index] = 7 * day.plan.forecast.at(day.bids).cost.sum()

    free = simulate(shop, _POOLED, DAYS, Policy(seed=seed), on_day=watch)
    errors = [forecast / free.cost[first : first + 7].sum() - 1 for first, forecast in forecasts.items()]
    rationed = simulate(shop, _POOLED, DAYS, Policy(seed=seed, limits=Limits(max_changes=len(shop) // 5)))
    return (
        np.mean(covered),
        np.mean(errors),
        np.mean(np.abs(errors)),
        rationed.profit.sum(),
        free.profit.sum(),
    )


def _calibration_row(market):
    *measures, rationed, free = _each(partial(_calibration, market), range(FIRST_SEED, FIRST_SEED + RUNS)).T
    return [
        f"`{market}`",
        *(_percent(*estimate(each)) for each in measures),
        _percent(*estimate_share(rationed, free)),
    ]


def _moves(seed):
    """Per fault: the furthest that the spend-weighted bid gets from that of the same run without it."""
    shop = named_market("standard", products=LARGE).shop(seed)

    def bids(*faults):
        days = []
        simulate(
            shop,
            _POOLED,
            FAULT_DAY + 11,
            Policy(seed=seed),
            faults=faults,
            on_day=lambda day: days.append(day.bids),
        )
        return np.array(days)

    sound = bids()
    spend = shop.usual.at(sound[FAULT_DAY]).cost
    return [np.abs((bids(fault) / sound - 1) @ spend / spend.sum()).max() for fault in FAULTS.values()]


def _alarm_days(task):
    seed, (kind, products) = task
    alarms, strategy = [], ProfitRule(0.55) if products == LARGE else _POOLED
    shop = named_market(kind, products=products).shop(seed)
    simulate(shop, strategy, QUIET_DAYS, on_day=lambda day: alarms.append(bool(day.plan.breaks)))
    return sum(alarms)


def section() -> str:
    headers = [
        "Market",
        "Intervals cover",
        "Spend forecast: bias",
        "Spend forecast: error",
        "Profit kept under a quota",
    ]
    calibration = markdown_table(headers, [_calibration_row(market) for market in MARKETS])
    moves = _each(_moves, range(FIRST_SEED, FIRST_SEED + FAULT_RUNS)).T
    rows = [
        [name, _percent(*estimate(each)), f"{100 * each.max():.1f}"]
        for name, each in zip(FAULTS, moves, strict=True)
    ]
    quiet_shops = [(kind, LARGE) for kind in LARGE_KINDS] + [(kind, 1500) for kind in KINDS]
    alarms = _each(_alarm_days, enumerate(quiet_shops, FIRST_SEED))
    return f"""## Calibration and robustness of `pooled`

Percentages from {RUNS} simulated runs of {DAYS} days from seed {FIRST_SEED}, under the default limits, with 95%
intervals. Once a week from day 14, the 90% intervals are checked against every product's true conversion rate,
and seven times the plan's forecast cost against the expected spend of the week that follows; "error" is the mean
absolute one. The quota lets a fifth of the bids change each day.

{calibration}

Broken tracking, in {FAULT_RUNS} standard shops of {LARGE:,} products and about 80 conversions a day: how far the
spend-weighted bid gets from the same run without the fault, on the worst day up to ten days after the fault begins.

{markdown_table(["Fault", "Mean, %", "Worst run, %"], rows)}

With sound tracking, {(alarms > 0).sum()} of {len(alarms)} shops raised a tracking alert in {QUIET_DAYS} days:
one of each kind with 1,500 products under `pooled`, and with {LARGE:,} under the profit rule for
{", ".join(f"`{kind}`" for kind in LARGE_KINDS)}."""
