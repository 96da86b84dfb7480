"""`shopbid demo`: the daemon's cycle in a mock shop, measured against the shop's old bids."""

from pathlib import Path
from tempfile import TemporaryDirectory
from typing import Any

import numpy as np

from shopbid.contracts.arrays import ratio
from shopbid.contracts.commands import print_table, with_progress
from shopbid.errors import ShopbidError
from shopbid.plugins import load_plugin
from shopbid.runs import Status
from shopbid_simulation.markets.named import OPENING
from shopbid_simulation.rehearsal import RehearsedDay, live_mock_config, rehearse

_TABLE_ROWS = 6


def run_demo(*, days: int, products: int, strategy: str | None, seed: int, report: Path) -> dict[str, Any]:
    from shopbid.reporting.html import write_report

    sections: dict[str, Any] = {"seed": seed}
    if strategy:
        # Checked here, so that the error does not point at a config which the user never wrote.
        load_plugin("strategies", strategy)
        sections["strategy"] = strategy
    with TemporaryDirectory(prefix="shopbid-demo-") as folder:
        config_file = live_mock_config(Path(folder), {"products": products}, **sections)
        played = with_progress(rehearse(config_file, OPENING, days), f"Bidding for {days} days", days)
        daily = [_measured(day) for day in played]
        write_report(config_file, report)
    return {
        "products": products,
        "strategy": config_file.config.strategy.name,
        "report": str(report),
        **{name: sum(day[name] for day in daily) for name in ("profit", "old_profit", "best_profit")},
        "days": daily,
    }


def _measured(day: RehearsedDay) -> dict[str, Any]:
    run, shop = day.run, day.shop
    if run.status == Status.FAILED:
        raise ShopbidError(f"the cycle of {run.day} failed: {run.error}")
    truth = shop.truth(run.day)
    return {
        "date": run.day.isoformat(),
        "bids_changed": run.push.applied,
        "cost": truth.at(day.bids).cost.sum(),
        "profit": truth.profit(day.bids).sum(),
        "old_profit": truth.profit(shop.old_bids).sum(),
        "best_profit": truth.profit(shop.best_bids(run.day)).sum(),
    }


def print_demo(outcome: dict[str, Any]) -> None:
    days = outcome["days"]
    print(
        f"shopbid ran its daily cycle for {len(days)} days over a simulated shop of {outcome['products']:,} "
        f"products, with the strategy {outcome['strategy']}."
    )
    rows = []
    for span in np.array_split(np.arange(len(days)), min(_TABLE_ROWS, len(days))):
        changed, cost, old, new = (
            sum(days[index][name] for index in span)
            for name in ("bids_changed", "cost", "old_profit", "profit")
        )
        amounts = (f"{amount:,.0f}" for amount in (changed, cost, old, new))
        rows.append([f"{span[0] + 1}-{span[-1] + 1}", *amounts, _gain(new, old)])
    print_table(["Days", "Bid changes", "Spend", "Profit, old bids", "Profit, shopbid", "Gain"], rows)
    profit, old, best = outcome["profit"], outcome["old_profit"], outcome["best_profit"]
    print(
        f"Simulated profit: EUR {profit:,.0f}, against {old:,.0f} with the old bids ({_gain(profit, old)})."
    )
    print(f"A bidder who knew every true rate and curve would have made {best:,.0f}.")
    print(f"The report is in {outcome['report']}. For your own shop, start with `shopbid init`.")


def _gain(profit: float, old_profit: float) -> str:
    return f"{float(ratio(profit - old_profit, abs(old_profit), 0)):+.0%}"
