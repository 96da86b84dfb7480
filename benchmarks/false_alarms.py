"""How often a shop in which nothing is wrong sees a hold or an alert."""

import os
from functools import partial

import numpy as np

from benchmarks._merchant import Mishap, lived
from benchmarks._mishap_kinds import UNDISTURBED
from benchmarks._real_shops import BIDDING_DAYS, CREDIT, RealMerchant, data_folder, shop_numbers
from benchmarks._tools import markdown_table
from shopbid_simulation.comparison import estimate, mapped

DAYS, RUNS, FIRST_SEED = 365, 1, 6100


def _simulated(task):
    name, seed = task
    return lived(UNDISTURBED[name](), seed, DAYS)


def _real(folder, number):
    return lived(Mishap(), number, BIDDING_DAYS, partial(RealMerchant, folder))


def _row(name, runs):
    alerts = [(run["alerts"] != "").to_numpy() for run in runs]
    years = sum(map(len, runs)) / 365
    alarms = sum(int((np.diff(each.astype(int), prepend=0) > 0).sum()) for each in alerts)
    profit = estimate(np.array([run["profit"].sum() / run["old_profit"].sum() for run in runs]))
    return [
        name,
        f"{years:.1f}",
        alarms,
        f"{alarms / years:.1f}",
        sum(map(np.sum, alerts)),
        f"{profit.mean:.3f}",
    ]


def section() -> str:
    seeds, jobs = range(FIRST_SEED, FIRST_SEED + RUNS), os.cpu_count()
    rows = [
        _row(name, list(mapped(_simulated, [(name, seed) for seed in seeds], jobs))) for name in UNDISTURBED
    ]
    real = ""
    if folder := data_folder():
        numbers = shop_numbers(folder)
        rows.append(
            _row(f"{len(numbers)} real advertisers", list(mapped(partial(_real, folder), numbers, jobs)))
        )
        real = f"""

{CREDIT} Each bids for {BIDDING_DAYS} days behind a simulated auction, and any gap or fault in the log counts as a
false alarm. The checks were adjusted after a look at these shops, so their row is no independent test."""
    headers = ["Shop", "Years", "Alarms", "A year", "Days with an alert", "Profit over the old bids'"]
    return f"""## False alarms

The shops of the mishaps above with nothing wrong, each for {DAYS} days from seed {FIRST_SEED}. An alarm is an
unbroken spell of days with a hold or a tracking alert. Christmas is five weeks in which the conversion
rate rises to 2.2 times the usual, with a Black Friday among them, and three slack weeks. Profit is simulated.
One check was mended after a look at the smallest shop's runs.

{markdown_table(headers, rows)}{real}"""
