"""How near the estimated gain comes to the true one, and how often its range holds it."""

from datetime import timedelta
from functools import partial

import numpy as np
import pandas as pd

from benchmarks._gain_shops import LONE_KINDS, MANUAL_KINDS, SIMULATED, TIERED_KINDS, replayed
from benchmarks._real_shops import CREDIT, data_folder, shop_numbers
from benchmarks._tools import markdown_table
from shopbid.contracts.money import to_micros
from shopbid.contracts.tiers import label_code
from shopbid.planning.gain.bids import bid_gain
from shopbid.planning.gain.estimate import Replaced, daily_gain
from shopbid.planning.gain.targets import steering_gain
from shopbid.planning.plan import Plan

FIRST_SEED = 9400


def estimated(morning):
    plan, *rest = morning.known
    opening = plan.vetted.record.today - timedelta(days=len(morning.true_gains))
    if isinstance(plan, Plan):
        return daily_gain(bid_gain(plan, Replaced.all_on(opening, to_micros(*rest))))
    inputs, tiers, target = rest
    targets = Replaced.all_on(opening, to_micros(np.full(len(plan.campaigns), target)))
    labels = Replaced.all_on(opening, np.full(len(plan.products), label_code("")))
    return daily_gain(steering_gain(plan, inputs, tiers, targets, labels))


def _judged(group, mornings):
    """In points of the shop's profit. A shop in which nothing has changed yet has no estimate to judge."""
    for morning in mornings:
        if gain := estimated(morning):
            truth = morning.true_gains[-gain.days :].mean()
            point = max(abs(morning.old_profit), abs(morning.old_profit + truth)) / 100
            yield {
                "group": group,
                "days": len(morning.true_gains),
                "last": morning is mornings[-1],
                "truth": truth / point,
                "error": (gain.estimate - truth) / point,
                "margin": (gain.high - gain.estimate) / point,
            }


def _row(name, days, judged):
    truth, error = judged["truth"].mean(), judged["error"]
    errors = error.mean(), error.abs().mean()
    return [
        name,
        days,
        len(judged),
        f"{(error.abs() <= judged['margin']).mean():.0%}",
        f"{truth:+.1f}",
        f"{errors[0]:+.1f}",
        f"{errors[1]:.1f}",
        f"±{judged['margin'].mean():.1f}",
        f"{errors[0] / truth:+.0%} and {errors[1] / truth:.0%}" if truth > 0 else "",
    ]


def section(first_seed=FIRST_SEED) -> str | None:
    if not (folder := data_folder()):
        return None
    reporting = shop_numbers(folder)[1::2]
    groups = SIMULATED | {"Real shops replayed": (partial(replayed, folder, reporting), len(reporting))}
    judged = pd.DataFrame(
        row
        for group, (play, count) in groups.items()
        for seed in range(first_seed, first_seed + count)
        for row in _judged(group, play(seed))
    )
    rows = [
        _row(*key, each)
        for group in groups
        for key, each in judged[judged["group"] == group].groupby(["group", "days"])
    ]
    rows += [_row("All", 14, judged[judged["days"] == 14]), _row("All", "Last", judged[judged["last"]])]
    headers = [
        "Shops",
        "Days",
        "Runs",
        "Range holds",
        "True gain",
        "Mean error",
        "Mean absolute error",
        "Margin",
    ]
    kinds = [", ".join(f"`{kind}`" for kind in each) for each in (MANUAL_KINDS, TIERED_KINDS, LONE_KINDS)]
    return f"""## The estimated gain

The [estimate](gain.md) after some days under the default limits, against the simulated gain over the same days.
Gains, errors and the 90% range's margin are in percent of each shop's profit, with or without shopbid, whichever is
larger in size. The seeds are from {first_seed} up. The estimate was tuned on seeds under 50, on the demo's shop and on
the other {len(reporting)} real shops.

{markdown_table([*headers, "Both errors, of the gain"], rows)}

Mock shops have 1,500 products. Those with bids take turns among {kinds[0]}, and the strategy without curves is
`value-rule`. Those with three tiers take turns among {kinds[1]}, and those with one campaign among {kinds[2]}.
Targets and tiers are planned twice a week, to save time. The [other generators](#the-gap-to-the-told-bidder) and
the [replay](#real-shops-replayed) are described in their own sections.

{CREDIT}"""
