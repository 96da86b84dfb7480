"""A budget or a capacity of half the unconstrained amount, against the two usual ways to meet one."""

import numpy as np
from scipy.optimize import brentq

from benchmarks._accounts import ScaledEvenly
from benchmarks._tools import markdown_table
from shopbid.config.models import Capacity, Limits, PluginChoice, Policy
from shopbid.plugins import build_strategy
from shopbid_simulation.comparison import estimate, estimate_share
from shopbid_simulation.engine import simulate
from shopbid_simulation.markets.named import named_market

PRODUCTS, SEEDS = 3000, range(14)
SETTLING_DAYS, DAYS = 10, 38
USES = {"Budget": "cost", "Capacity": "conversions"}


def settled(result, field):
    return getattr(result, field)[SETTLING_DAYS:]


def limited(field, allowed):
    if field == "cost":
        return Policy(limits=Limits(daily_budget=allowed))
    return Policy(limits=Limits(capacity=Capacity(conversions=5 * allowed, days=5)))


def profit_scaled_evenly(shop, strategy, field, used, unconstrained):
    """At the one factor that uses as much, found in hindsight by the secant method."""
    factors, uses, profits = [1.0], [unconstrained], []
    elasticity = 2 if field == "cost" else 1
    for _ in range(3):
        factors.append(factors[-1] * (used / uses[-1]) ** (1 / elasticity))
        result = simulate(shop, ScaledEvenly(strategy, factors[-1]), DAYS)
        uses.append(settled(result, field).mean())
        profits.append(settled(result, "profit").mean())
        if abs(uses[-1] / used - 1) < 0.01 and len(profits) > 1:
            break
        elasticity = np.clip(np.log(uses[-1] / uses[-2]) / np.log(factors[-1] / factors[-2]), 0.4, 4)
    slope = np.polyfit(uses[1:], profits, 1)[0]
    return profits[-1] + slope * (used - uses[-1])


def profit_when_stopping(free, field, used):
    """Unconstrained bids until each day's allowance is gone; the allowance is set to use as much in all."""
    daily = settled(free, field)
    caps = np.linspace(0, daily.max(), 2000)
    cap = np.interp(used, np.minimum(daily, caps[:, None]).mean(axis=1), caps)
    return (settled(free, "profit") * np.minimum(cap / daily, 1)).mean()


def profits_with_true_curves(shop, field):
    """The most that any method could gain over even scaling: both at half the use, from the true best bids."""
    truth = shop.usual
    best, sale_profit = truth.best_bids(), truth.sale_profit

    def profit_at_half(bids_at):
        def excess(level):
            return getattr(truth.at(bids_at(level)), field).sum() - getattr(truth.at(best), field).sum() / 2

        return truth.profit(bids_at(brentq(excess, 1e-6, 1, xtol=1e-7))).sum()

    def lagrangian(level):
        return truth.best_bids(
            sale_profit * level if field == "cost" else sale_profit - (1 - level) * sale_profit.max()
        )

    return profit_at_half(lagrangian), profit_at_half(lambda level: best * level)


def compared(shop, strategy):
    """Per constraint: the share of it that was used, shopbid's profit, and that of the two baselines."""
    free, rows = simulate(shop, strategy, DAYS), []
    for field in USES.values():
        unconstrained = settled(free, field).mean()
        result = simulate(shop, strategy, DAYS, limited(field, unconstrained / 2))
        used = settled(result, field).mean()
        rows.append(
            [
                2 * used / unconstrained,
                settled(result, "profit").mean(),
                profit_scaled_evenly(shop, strategy, field, used, unconstrained),
                profit_when_stopping(free, field, used),
            ]
        )
    return rows


def section() -> str:
    market, rows = named_market("standard", products=PRODUCTS), []
    for name in ("pooled", "thesis"):
        strategy = build_strategy(PluginChoice(name=name))
        runs = np.array([compared(market.shop(seed), strategy) for seed in SEEDS])
        for constraint, (used, profit, *others) in zip(USES, runs.transpose(1, 2, 0), strict=True):
            use = "{:.1%} ± {:.1%}".format(*estimate(used))
            gains = ["{:+.1%} ± {:.1%}".format(*estimate_share(profit - other, other)) for other in others]
            spread = f"{used.min():.0%} to {used.max():.0%}"
            rows.append([constraint, f"`{name}`", use, spread, f"{profit.mean():.1f}", *gains])
    headers = [
        "Limit",
        "Strategy",
        "Used",
        "Range of shops",
        "Profit a day",
        "Over even scaling",
        "Over stopping",
    ]
    ceilings = []
    for field in USES.values():
        best, even = np.array([profits_with_true_curves(market.shop(seed), field) for seed in SEEDS]).T
        ceilings.append(best.sum() / even.sum() - 1)
    return f"""## Budgets and capacity

{len(SEEDS)} standard mock shops of {PRODUCTS:,} products, with default limits. The budget, or the capacity over five
days, is half of what the strategy uses without it. Figures are simulated means over days {SETTLING_DAYS + 1} to
{DAYS}, with 95% intervals. Both baselines are set in hindsight to use exactly as much as shopbid did: *even
scaling* multiplies every target by one factor, and *stopping* keeps the full bids until the day's allowance is gone.

{markdown_table(headers, rows)}

A bidder that knew every true curve would gain {ceilings[0]:.1%} over even scaling under the budget, and
{ceilings[1]:.1%} under the capacity."""
