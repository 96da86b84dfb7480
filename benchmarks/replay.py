"""`pooled` against the value rule on real advertisers' clicks and orders, behind a simulated auction."""

import os
from functools import cache, partial

import numpy as np

from benchmarks._merchant import MARGIN
from benchmarks._real_shops import BIDDING_DAYS, CREDIT, data_folder, real_shop, shop_numbers
from benchmarks._tools import markdown_table
from shopbid.config.models import Policy
from shopbid_adapters.mock.signals import SIGNALS
from shopbid_simulation.bidders import named_bidder
from shopbid_simulation.comparison import estimate_share, mapped
from shopbid_simulation.engine import simulate

FIRST_SEED, DRAWS, FIXED_SHARE_DRAWS = 7000, 2, 1
SHARE_STEP, LOSS = 0.05, 0.05
POOLED = {"`pooled`": "none", "With signals": "usual", "With wrong ones": "wrong"}
OLD, RULE, TOLD = "Old bids", "Value rule", "Told"


def _profit(folder, second_price_share, name, signals, settings, task):
    number, seed = task
    shop = real_shop(folder, number, seed, second_price_share, SIGNALS[signals])
    (maker,) = named_bidder(name, **dict(settings)).variants.values()
    return simulate(shop, maker(shop, BIDDING_DAYS), BIDDING_DAYS, Policy(seed=seed)).profit.sum()


class Row:
    """One kind of auction over groups of shops. Each bidder plays a group once."""

    def __init__(self, folder, groups, second_price_share, draws):
        self._profits = partial(_profits, folder, second_price_share, draws)
        self._groups, self._second_price_share = groups, second_price_share
        self.label = [
            "0.5 to 1" if second_price_share is None else f"{second_price_share:g}",
            f"{sum(map(len, groups))} {'reporting' if len(groups) == 1 else 'in all'}",
        ]

    def played(self, name, signals="none", **settings):
        """Shops by draws."""
        return np.vstack(
            [self._profits(each, name, signals, tuple(settings.items())) for each in self._groups]
        )

    def profits(self, weights):
        """By bidder, with the value rule at the share that is best under these weights, and that share."""
        share = self._best_share(weights)
        tried = [label for label in POOLED if self._second_price_share is None or POOLED[label] != "wrong"]
        return share, {
            OLD: self.played("old-bids"),
            RULE: self.played("value-rule", share=share),
            **{label: self.played("pooled", POOLED[label]) for label in tried},
            TOLD: self.played("told-curves"),
        }

    def _best_share(self, weights):
        """Profit has one peak, so a climb from a fair guess finds it."""
        second = 0.75 if self._second_price_share is None else self._second_price_share
        share = round(SHARE_STEP * round((0.5 + 0.3 * second) / SHARE_STEP), 2)
        while True:
            near = [round(share + step, 2) for step in (0, -SHARE_STEP, SHARE_STEP) if share + step > 0.01]
            best = max(near, key=lambda each: weights @ self.played("value-rule", share=each).sum(axis=1))
            if best == share:
                return share
            share = best

    def equal_weights(self):
        """A shop in which even the told bidder loses has none."""
        told = self.played("told-curves").sum(axis=1)
        return (told > 0) / np.abs(told)

    def no_weights(self):
        return np.ones(sum(map(len, self._groups)))


@cache
def _profits(folder, second_price_share, draws, numbers, name, signals, settings):
    tasks = [(number, FIRST_SEED + draw) for number in numbers for draw in range(draws)]
    play = partial(_profit, folder, second_price_share, name, signals, settings)
    return np.reshape(list(mapped(play, tasks, os.process_cpu_count())), (len(numbers), draws))


def _profit_cells(row, weights):
    share, profits = row.profits(weights)
    weighted = {label: (weights * each.sum(axis=1))[weights > 0] for label, each in profits.items()}
    cells = {label: f"{each.sum() / weighted[TOLD].sum():.3f}" for label, each in weighted.items()}
    cells[RULE] += f" at {share:g}"
    for label in POOLED.keys() & weighted:
        lead, margin = estimate_share(weighted[label] - weighted[RULE], weighted[RULE])
        cells[label] += f" ({100 * lead:+.1f} ± {100 * margin:.1f}%)"
    return [*row.label, *(cells.get(label, "") for label in (OLD, RULE, *POOLED))]


def _loss_cells(row):
    _, profits = row.profits(row.equal_weights())
    floor = profits[OLD] - LOSS * np.abs(profits[OLD])
    counts = (int((profits[each] < floor).sum()) if each in profits else "" for each in (RULE, *POOLED, TOLD))
    return [*row.label, floor.size, *counts]


def tables(rows):
    headers = ["Second-price share", "Shops"]
    profit_headers = [*headers, OLD, RULE, *POOLED]
    return (
        markdown_table(profit_headers, [_profit_cells(row, row.equal_weights()) for row in rows]),
        markdown_table(profit_headers, [_profit_cells(row, row.no_weights()) for row in rows]),
        markdown_table([*headers, "Runs", RULE, *POOLED, TOLD], map(_loss_cells, rows)),
    )


def section() -> str | None:
    if not (folder := data_folder()):
        return None
    numbers = tuple(shop_numbers(folder))
    tuning, reporting = numbers[0::2], numbers[1::2]
    rows = [Row(folder, groups, None, DRAWS) for groups in ([reporting], [reporting, tuning])]
    rows += [Row(folder, [reporting], share, FIXED_SHARE_DRAWS) for share in (0, 0.5, 1)]
    equal, summed, losses = tables(rows)
    return f"""## Real shops replayed

The clicks and orders are real. The [auction](simulation.md#replay), the old bids, the margin of {MARGIN:.0%} and the
platform's signals are simulated, and so the profit is too. Each shop bids on its last {BIDDING_DAYS} days under the
default limits. Every other shop was used for tuning, and the rest only for reporting. The first two rows have {DRAWS}
draws of the auction for each shop and the others {FIXED_SHARE_DRAWS}, from seed {FIRST_SEED}. A second-price share of
0 charges the bid, and 1 charges the best rival's bid.

Figures are profit over that of `told-curves`, which has the true curves and `pooled`'s rewards per click. The value
rule has the one share that is best in hindsight for the row, in steps of {SHARE_STEP}. Brackets give the lead over
it, with a paired 95% interval over the shops. Here each shop's profit is divided by its own told profit, so all shops
weigh the same:

{equal}

Here profits are summed as they stand, so small shops add little noise, and a few large ones decide:

{summed}

These runs earned over {LOSS:.0%} less than the old bids:

{losses}

The log has only products that were clicked at some time, and gives a price only with a sale, so some prices come from
orders on the days that are bid on. All bidders see the same prices.

{CREDIT}"""
