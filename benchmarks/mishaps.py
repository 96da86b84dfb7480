"""Everyday mishaps through the real cycle and the file adapter, with nobody approving anything."""

import os

import numpy as np

from benchmarks._merchant import CLICKS_A_DAY, HISTORY_DAYS, PRODUCTS, Mishap, lived
from benchmarks._mishap_kinds import MISHAPS
from benchmarks._shares import share_and_worst
from benchmarks._tools import markdown_table
from shopbid_simulation.comparison import mapped

DAYS, RUNS, FIRST_SEED, REPAIR_DAYS = 42, 3, 6200, 14


def _lived(task):
    kind, size, seed = task
    return lived(MISHAPS[kind][size]() if kind else Mishap(), seed, DAYS)


def _share(runs):
    return share_and_worst(
        *(np.array([run[column].sum() for run in runs]) for column in ("profit", "old_profit"))
    )


def _row(kind, size, runs, undisturbed):
    mishap = MISHAPS[kind][size]()
    alerts = np.array([run["alerts"] != "" for run in runs])
    lasted = slice(max(mishap.days.start, 0), mishap.days.stop)
    alerted = f"{alerts[:, lasted].mean():.0%}" if alerts[:, lasted].size else ""
    recovered = ""
    # A shop with other economics has no undisturbed twin.
    if 3 <= (day := mishap.days.stop + REPAIR_DAYS) < DAYS and not mishap.shop:
        week = slice(day - 3, day + 1)
        profit, usual = (sum(run["profit"][week].sum() for run in each) for each in (runs, undisturbed))
        recovered = f"{profit / usual:.2f}"
    return [kind, size, *_share(runs), alerted, recovered]


def section() -> str:
    cases = [("", ""), *((kind, size) for kind, sizes in MISHAPS.items() for size in sizes)]
    tasks = [(*case, seed) for case in cases for seed in range(FIRST_SEED, FIRST_SEED + RUNS)]
    played = list(mapped(_lived, tasks, os.cpu_count()))
    undisturbed, *disturbed = (played[first : first + RUNS] for first in range(0, len(played), RUNS))
    rows = [["Nothing goes wrong", "", *_share(undisturbed), "", ""]]
    rows += [_row(*case, runs, undisturbed) for case, runs in zip(cases[1:], disturbed, strict=True)]
    return f"""## Mishaps

Simulated profit over that of the old bids, in {DAYS} days of the real cycle with the file adapter, default settings
and `max_bid: 5`. Nobody approves anything. Each row is the same {RUNS} shops, from seed {FIRST_SEED}; tuning used seeds
below 1000. A shop has {PRODUCTS} products, {CLICKS_A_DAY} clicks a day, {HISTORY_DAYS} days of history and
old bids that are about 50% off the best, and every other shop has second prices.
A mishap with a length begins on day 7. Intervals are 95%.
"Alert" is the share of the mishap's days on which an alert fired.
"Repaired" is the profit on days 11 to {REPAIR_DAYS} after the mishap ended, over that of the undisturbed run.

{markdown_table(["Mishap", "Size", "Profit", "Worst shop", "Alert", "Repaired"], rows)}"""
