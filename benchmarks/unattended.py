"""Half a year of the real daily cycle with nobody approving anything."""

from pathlib import Path
from tempfile import TemporaryDirectory

import numpy as np

from benchmarks._tools import markdown_table
from shopbid_simulation.markets.named import OPENING
from shopbid_simulation.rehearsal import live_mock_config, rehearse

DAYS, PRODUCTS, FIRST_SEED = 180, 1500, 101
STARTS = {
    "Old bids a fifth of the usual": {"old_bid_factor": 0.2},
    "Old bids five times the usual": {"old_bid_factor": 5},
    "No history and no bids": {"kind": "no-history", "old_bid_factor": 0},
}


def unattended(shop_options, days, **sections):
    """Per day: whether the run failed, was held or raised a tracking alarm; the profit, and the best one."""
    rows = []
    with TemporaryDirectory() as folder:
        for day in rehearse(live_mock_config(Path(folder), shop_options, **sections), OPENING, days):
            run, truth = day.run, day.shop.truth(day.run.day)
            profits = (truth.profit(bids).sum() for bids in (day.bids, day.shop.best_bids(run.day)))
            rows.append([bool(run.error), bool(run.plan.holds), bool(run.plan.tracking_breaks), *profits])
    return np.array(rows)


def section() -> str:
    rows = []
    for start, options in STARTS.items():
        for strategy in ("pooled", "thesis"):
            shop = {"products": PRODUCTS, **options}
            days = unattended(shop, DAYS, strategy=strategy, seed=FIRST_SEED + len(rows))
            spans = (days[span, 3:].sum(axis=0) for span in (slice(30), slice(-30, None)))
            shares = [f"{profit / best:.0%}" for profit, best in spans]
            rows.append([start, f"`{strategy}`", *days[:, :3].sum(axis=0).astype(int), *shares])
    headers = ["Start", "Strategy", "Failed", "Held", "Tracking alarms", "First 30 days", "Last 30 days"]
    return f"""## Left alone for {DAYS} days

The real cycle with a real store, in live mode with default limits and `max_bid: 5`, over a mock shop of
{PRODUCTS:,} products whose tracking never fails. Each row is another shop, and counts days. The last two
columns are simulated profit as a share of the best possible.

{markdown_table(headers, rows)}"""
