"""`shopbid demo`: the daemon's cycle in a mock shop, measured against the shop's old bids and target."""

from datetime import timedelta
from pathlib import Path
from tempfile import TemporaryDirectory
from typing import TYPE_CHECKING, Any

import numpy as np

from shopbid.contracts.arrays import ratio
from shopbid.contracts.commands import print_table, with_progress
from shopbid.cycle.run import run_cycle
from shopbid.errors import ShopbidError
from shopbid.plugins import load_plugin
from shopbid.reporting.wording import signed
from shopbid.runs import Run, Status
from shopbid_adapters.mock.adapter import MockAdapter
from shopbid_simulation.markets.named import OPENING
from shopbid_simulation.rehearsal import RehearsedDay, live_mock_config, rehearse
from shopbid_simulation.steering.hindsight import left_alone
from shopbid_simulation.steering.trial import Trial

if TYPE_CHECKING:
    from shopbid.reporting.html import Headline

_TABLE_ROWS = 6
_TIERS = ["A", "B", "C"]


def run_demo(*, days: int, products: int, strategy: str | None, seed: int, report: Path) -> dict[str, Any]:
    from shopbid.reporting.html import write_report

    sections: dict[str, Any] = {"seed": seed, "tiers": {"label": "custom_label_4", "campaigns": _TIERS}}
    if strategy:
        # Checked here, so that the error does not point at a config which the user never wrote.
        load_plugin("strategies", strategy)
        sections["strategy"] = strategy
    with TemporaryDirectory(prefix="shopbid-demo-") as folder:
        shop_options = {"kind": "mixed", "products": products, "target_campaigns": _TIERS}
        config_file = live_mock_config(Path(folder), shop_options, **sections)
        played, daily = [], []
        for day in with_progress(rehearse(config_file, OPENING, days), f"Playing {days} days", days):
            played.append(day.run)
            daily.append(_measured(day))
        steered = _steered(day.adapter, played)
        # The next morning's cycle reads the last day's report, so that the page covers the days played.
        _require_success(run_cycle(config_file, OPENING + timedelta(days=days)))
        headline = write_report(config_file, report, days)
    return {
        "products": products,
        "strategy": config_file.config.strategy.name,
        "report": str(report),
        **_with_totals(daily),
        "steered": _with_totals(steered),
        "account": _whole_account(headline, daily, steered),
    }


def _whole_account(headline: Headline, *sides: list[dict[str, Any]]) -> dict[str, Any]:
    """The report's first figures, and the simulator's own for the same days."""
    cost, profit, old_profit = (
        np.sum([[day[name] for day in side] for side in sides], axis=0)
        for name in ("cost", "profit", "old_profit")
    )
    totals, gain = headline.results.totals, headline.gain
    return {
        "reported": {
            "cost": totals["cost"],
            "profit": totals["profit"],
            "daily_gain": gain and gain.estimate,
            "daily_gain_range": gain and [gain.low, gain.high],
        },
        "true": {
            "cost": cost.sum(),
            "profit": profit.sum(),
            "daily_gain": (profit - old_profit)[-gain.days if gain else 0 :].mean(),
        },
    }


def _require_success(run: Run) -> None:
    if run.status == Status.FAILED:
        raise ShopbidError(f"the cycle of {run.day} failed: {run.error}")


def _with_totals(daily: list[dict[str, Any]]) -> dict[str, Any]:
    totals = {name: sum(day[name] for day in daily) for name in ("profit", "old_profit", "best_profit")}
    return totals | {"days": daily}


def _measured(day: RehearsedDay) -> dict[str, Any]:
    run, shop = day.run, day.shop
    _require_success(run)
    truth = shop.truth(run.day)
    return {
        "date": run.day.isoformat(),
        "bids_changed": run.push.of("bid").applied,
        "cost": truth.at(day.bids).cost.sum(),
        "profit": truth.profit(day.bids).sum(),
        "old_profit": truth.profit(shop.old_bids).sum(),
        "best_profit": truth.profit(shop.best_bids(run.day)).sum(),
    }


def _steered(adapter: MockAdapter, runs: list[Run]) -> list[dict[str, Any]]:
    old = left_alone(Trial(adapter.automated(OPENING), len(runs)))
    deliveries = adapter.deliveries(OPENING, OPENING + timedelta(days=len(runs)))
    return [
        {
            "date": run.day.isoformat(),
            "targets_changed": run.push.of("target").applied,
            "items_moved": run.push.of("tier").applied,
            "cost": delivery.expected.cost.sum(),
            "profit": delivery.expected.profit.sum(),
            "old_profit": old.profit[index],
            "best_profit": old.best_profit[index],
        }
        for index, (run, delivery) in enumerate(zip(runs, deliveries, strict=True))
    ]


def print_demo(outcome: dict[str, Any]) -> None:
    products = f"{outcome['products']:,} products"
    print(f"shopbid ran its daily cycle for {len(outcome['days'])} days over a simulated shop.")
    print(f"\nIt bid for {products} in a manual campaign, with the strategy {outcome['strategy']}.")
    _print_side(outcome, "old bids", {"bids_changed": "Bid changes"})
    print(f"\nIt set the targets and tiers of {products} in {len(_TIERS)} Performance Max campaigns.")
    _print_side(
        outcome["steered"], "old target", {"targets_changed": "Target changes", "items_moved": "Moves"}
    )
    _print_account(outcome["account"], len(outcome["days"]))
    print(f"\nThe report is in {outcome['report']}. For your own shop, start with `shopbid init`.")


def _print_account(account: dict[str, Any], days: int) -> None:
    reported, true, estimate = account["reported"], account["true"], "no estimate yet"
    if span := reported["daily_gain_range"]:
        middle, low, high = (signed(amount, *span) for amount in (reported["daily_gain"], *span))
        estimate = f"{middle} (90% range {low} to {high})"
    print(f"\nThe whole account over those {days} days:")
    print_table(
        ["EUR", "In the report", "Simulator's truth"],
        [
            ["Ad spend", f"{reported['cost']:,.0f}", f"{true['cost']:,.0f}"],
            ["Profit after ads", f"{reported['profit']:,.0f}", f"{true['profit']:,.0f}"],
            ["Added by shopbid, a day", estimate, signed(true["daily_gain"])],
        ],
    )
    print("The report sees what a merchant sees: the sales as they fell, with their luck.")
    print("The truth, here and in the tables above, is what the same bids and targets earn on average.")


def _print_side(side: dict[str, Any], before: str, counts: dict[str, str]) -> None:
    days, rows = side["days"], []
    columns = counts | {"cost": "Spend", "old_profit": f"Profit, {before}", "profit": "Profit, shopbid"}
    for span in np.array_split(np.arange(len(days)), min(_TABLE_ROWS, len(days))):
        sums = {name: sum(days[index][name] for index in span) for name in columns}
        amounts = (f"{amount:,.0f}" for amount in sums.values())
        rows.append([f"{span[0] + 1}-{span[-1] + 1}", *amounts, _gain(sums["profit"], sums["old_profit"])])
    print_table(["Days", *columns.values(), "Gain"], rows)
    profit, old, best = side["profit"], side["old_profit"], side["best_profit"]
    print(
        f"Simulated profit: EUR {profit:,.0f}, against {old:,.0f} with the {before} ({_gain(profit, old)})."
    )
    print(f"A bidder who knew every true rate and curve would have made {best:,.0f}.")


def _gain(profit: float, old_profit: float) -> str:
    return f"{float(ratio(profit - old_profit, abs(old_profit), 0)):+.0%}"
