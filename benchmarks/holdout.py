"""How often the holdout's interval covers the true lift, and how long it takes to give a figure."""

from itertools import pairwise

import numpy as np
import pandas as pd
from scipy.stats import t

from benchmarks._tools import markdown_table
from shopbid.config.loader import parse_policy
from shopbid.planning.products import build_products
from shopbid.stats.lift import INFORMATIVE_MARGIN, ItemTotals, days_until_informative, profit_lift
from shopbid_adapters.mock.generator import generate_shop
from shopbid_adapters.mock.kinds import ShopOptions
from shopbid_simulation.markets.named import OPENING

SEEDS, DRAWS, DAYS = range(2000, 2006), 30, (28, 112)
CASES = {
    "2,000 products, 20% held out": ({"products": 2000}, 0.2, 60),
    "5,000 products, no earlier reports, 10%": ({"products": 5000}, 0.1, 0),
    "14,003 products, 10%": ({"products": 14_003}, 0.1, 60),
    "14,003 products, 50%": ({"products": 14_003}, 0.5, 60),
    "3,000 products of which half the clicks convert, 20%": (
        {"products": 3000, "kind": "high-rate"},
        0.2,
        60,
    ),
}


def played(shop, days, bids=None):
    """Each item's totals, at the shop's own bids by default."""
    totals = np.zeros((4, len(shop)))
    for day in map(shop.date_of, days):
        traffic = shop.play(day, shop.old_bids_on(day) if bids is None else bids)
        conversions, value = traffic.conversions(age_days=99)
        income = value * shop.usual.margin[traffic.product]
        totals[:, traffic.product] += [traffic.clicks, traffic.cost, conversions, income]
    return totals


def trials(options, share, earlier_days, seed, lengths=DAYS, draws=DRAWS):
    """Items are independent, so the shop is played once at each set of bids, and many holdouts are drawn."""
    shop = generate_shop(ShopOptions(**options), seed, OPENING)
    drawn = build_products(shop.catalog, parse_policy({"holdout": {"share": share}})).holdout
    earlier, best_bids = ItemTotals(*played(shop, range(-earlier_days, 0))), shop.best_bids(OPENING)
    foretold = days_until_informative(earlier, earlier_days, share)
    at_old = at_best = gains = 0
    for first, days in pairwise((0, *lengths)):
        at_old = at_old + played(shop, range(first, days), shop.old_bids)
        at_best = at_best + played(shop, range(first, days), best_bids)
        for truth in (shop.truth(shop.date_of(day)) for day in range(first, days)):
            gains = gains + truth.profit(best_bids) - truth.profit(shop.old_bids)
        for holdout in (np.roll(drawn, shift) for shift in range(draws)):
            for lifted in (False, True):
                since = ItemTotals(*np.where(holdout | (not lifted), at_old, at_best))
                estimate, _, high = profit_lift(earlier, since, holdout) or [np.nan] * 3
                true_lift = gains[~holdout].sum() * lifted
                yield {
                    "days": days,
                    "lifted": lifted,
                    "foretold": foretold,
                    "true_lift": true_lift / days,
                    "error": (estimate - true_lift) / days,
                    "margin": (high - estimate) / days,
                    "welch_margin": _welch_margin(since.income - since.cost, holdout) / days,
                    "shown": bool(profit_lift(earlier, since, holdout, INFORMATIVE_MARGIN)),
                }


def _welch_margin(profit, holdout):
    variance = sum(profit[group].var(ddof=1) / group.sum() for group in (holdout, ~holdout))
    return t.ppf(0.975, holdout.sum() - 1) * np.sqrt(variance) * (~holdout).sum()


def _row(name, drawn):
    lifted, shown = drawn[drawn["lifted"]], drawn[drawn["shown"]]
    foretold = drawn["foretold"].median()
    return [
        name,
        f"{foretold:.0f}" if foretold <= 365 else "Never",
        drawn["days"].iloc[0],
        f"{lifted['true_lift'].mean():.0f}",
        f"±{drawn['margin'].median():.0f}",
        f"±{drawn['welch_margin'].median():.0f}",
        f"{(drawn['error'].abs() <= drawn['margin']).mean():.0%}",
        f"{drawn['error'].median():+.0f}",
        f"{drawn['shown'].mean():.0%}",
        f"{shown['error'].median():+.0f}" if len(shown) else "",
    ]


def section(seeds=SEEDS) -> str:
    rows = []
    for name, case in CASES.items():
        drawn = pd.DataFrame([row for seed in seeds for row in trials(*case, seed)])
        rows += [_row(name, of_length) for _, of_length in drawn.groupby("days")]
    headers = ["Shop", "Days foretold", "Days", "True lift", "Margin", "Welch's margin", "Covered", "Error"]
    return f"""## The holdout's interval

Each kind of shop is {len(seeds)} mock shops, with {DRAWS} holdouts drawn in each and every conversion reported. Each
holdout is tried twice: with the shop's own bids on all items, and with the true best bids on the managed ones, which
brings the true lift. Lifts, margins and errors are simulated euros a day, and the last two are medians. "Days
foretold" is the median wait that shopbid announces beforehand. "Covered" is how often the 95% interval holds the
truth, whether or not it is shown. Welch's interval on the items' profits is the plain alternative.

{markdown_table([*headers, "Figure shown", "Error where shown"], rows)}"""
