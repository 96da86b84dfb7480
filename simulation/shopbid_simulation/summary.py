"""The outcome of a comparison, as data and as a table."""

import textwrap
from collections.abc import Mapping
from typing import Any

import numpy as np

from shopbid.contracts.commands import print_table
from shopbid_simulation.comparison import Score, estimate, estimate_share
from shopbid_simulation.markets.named import Market


def summarise(market: Market, scores: Mapping[str, Score], seed: int) -> dict[str, Any]:
    """Totals over the days, as means over the runs with their 95% margins. The most profitable is first."""
    ranked = sorted(scores.items(), key=lambda item: -item[1].result.profit.sum())
    leader = ranked[0][1].result
    runs, days = leader.profit.shape
    best_profit = leader.best_profit.sum(axis=1)
    strategies = []
    for label, score in ranked:
        result = score.result
        totals = {
            "profit": result.profit,
            "regret": result.regret,
            "behind_leader": leader.profit - result.profit,
            "cost": result.cost,
            "clicks": result.clicks,
            "conversions": result.conversions,
            "held_days": result.held,
        }
        strategies.append(
            {
                "strategy": label,
                "tuning": score.tuning,
                **{name: estimate(daily.sum(axis=1))._asdict() for name, daily in totals.items()},
                "share_of_best": estimate_share(result.profit.sum(axis=1), best_profit)._asdict(),
                "cumulative_regret": result.regret.mean(axis=0).cumsum().round(4).tolist(),
            }
        )
    return {
        "market": market.name,
        "assumptions": market.assumptions,
        "days": days,
        "runs": runs,
        "seed": seed,
        "best_profit": estimate(best_profit)._asdict(),
        "strategies": strategies,
    }


def print_summary(summary: Mapping[str, Any]) -> None:
    print(textwrap.fill(f"Market {summary['market']}: {summary['assumptions']}.", 100))
    best = summary["best_profit"]["mean"]
    print(
        f"Simulated totals over {summary['days']} days, mean of {summary['runs']} runs."
        + ("" if np.isnan(best) else f" The best possible profit is {best:,.0f}.")
    )
    rows = [
        [
            row["strategy"] + (f" ({row['tuning']})" if row["tuning"] else ""),
            _with_margin(**row["profit"]),
            _with_margin(**row["share_of_best"], style=".1%"),
            _with_margin(**row["regret"]),
            _with_margin(**row["behind_leader"]) if rank else "",
            f"{row['cost']['mean']:,.0f}",
        ]
        for rank, row in enumerate(summary["strategies"])
    ]
    headers = ["Strategy", "Profit", "Of best", "Regret", "Behind leader", "Spend"]
    if np.isnan(best):
        headers, *rows = (line[:2] + line[4:] for line in (headers, *rows))
    print_table(headers, rows)
    if summary["runs"] > 1:
        print('± is the 95% confidence interval. "Behind leader" pairs the runs, so judge differences by it.')
    for row in summary["strategies"]:
        if held_days := row["held_days"]["mean"]:
            print(f"The plans of {row['strategy']} were held on {held_days:.1f} days a run.")


def _with_margin(mean: float, margin: float, style: str = ",.0f") -> str:
    return f"{mean:{style}}" if np.isnan(margin) else f"{mean:{style}} ± {margin:{style}}"
