"""How well `shopbid.recommend` predicts real shops' last two weeks from the days before."""

from datetime import timedelta

import numpy as np
import pandas as pd
from scipy.special import ndtri, xlogy
from scipy.stats import nbinom

import shopbid
from benchmarks._merchant import MARGIN
from benchmarks._real_shops import CREDIT, click_log, data_folder, shop_numbers
from benchmarks._tools import markdown_table

HELD_OUT_DAYS, BUSY_CLICKS = 14, 50
# The log has no costs, and some shops' prices are in another currency than their orders.
_CPC, _CONFIG = 0.1, {"economics": {"conversion_value": "revenue"}}


def _reports(log, days):
    """As on the morning after the last of these days."""
    frames = []
    for age, day in zip(range(len(days), 0, -1), days, strict=True):
        conversions, value = day.conversions(age)
        columns = {"clicks": day.clicks, "conversions": conversions, "conversion_value": value}
        when, items = log.opening - timedelta(days=age), log.catalog["item_id"].array[day.product]
        frames.append(pd.DataFrame({"date": when, "item_id": items, "cost": _CPC * day.clicks, **columns}))
    return pd.concat(frames)


def _deviance(counts, expected):
    return 2 * (xlogy(counts, counts) - xlogy(counts, expected) - counts + expected).sum()


def _held(plan, clicks, counts):
    """The share of each count's probability that lies between the 5th and 95th percentile of its prediction."""
    # Of a Gamma distribution, the cube root is nearly normal, with a variance of 1 / (9 * shape).
    low, high = (np.cbrt(plan[f"conversion_rate_{end}"] / plan["conversion_rate"]) for end in ("low", "high"))
    shape = (2 * ndtri(0.95) / (3 * (high - low))) ** 2
    count = nbinom(shape, shape / (shape + clicks * plan["conversion_rate"]))
    below, up_to = count.cdf(counts - 1), count.cdf(counts)
    return (up_to.clip(0.05, 0.95) - below.clip(0.05, 0.95)) / np.maximum(up_to - below, 1e-12)


def _scores(log):
    days = log.past + log.future
    past, reports = days[:-HELD_OUT_DAYS], _reports(log, days[:-HELD_OUT_DAYS])
    plan = shopbid.recommend(reports, log.catalog, today=log.opening, config=_CONFIG)
    plan = plan.set_index("item_id").loc[log.catalog["item_id"]]
    clicks, _, conversions, value = log.totals(days[-HELD_OUT_DAYS:])
    due, due_value = clicks * plan["conversion_rate"], clicks * plan["reward_per_click"] / MARGIN
    new, busy = log.totals(past)[0] == 0, clicks >= BUSY_CLICKS
    return {
        "deviance": _deviance(conversions, due),
        "flat": _deviance(conversions, clicks * reports["conversions"].sum() / reports["clicks"].sum()),
        "conversions": conversions.sum(),
        "due": due.sum(),
        "new_conversions": conversions @ new,
        "new_due": due @ new,
        # As shares of the shop's value, because currencies differ.
        "due_value": due_value.sum() / value.sum(),
        "new_value": value @ new / value.sum(),
        "new_due_value": due_value @ new / value.sum(),
        "busy": busy.sum(),
        "held": _held(plan[busy], clicks[busy], conversions[busy]).sum(),
    }


def _column(shops):
    total, weighted = shops.sum(), shops.mul(shops["conversions"], axis=0).sum()
    return {
        "Deviance removed": f"{1 - total['deviance'] / total['flat']:.1%}",
        "Conversions, predicted over actual": f"{total['due'] / total['conversions']:.3f}",
        "Value, predicted over actual": f"{weighted['due_value'] / total['conversions']:.3f}",
        "Conversions of products never clicked before": f"{total['new_due'] / total['new_conversions']:.3f}",
        "Value of those products": f"{weighted['new_due_value'] / weighted['new_value']:.3f}",
        "The 90% range holds": f"{total['held'] / total['busy']:.1%} of {total['busy']:.0f}",
    }


def section() -> str | None:
    if not (folder := data_folder()):
        return None
    shops = pd.DataFrame([_scores(click_log(folder, number)) for number in shop_numbers(folder)])
    reporting, every = _column(shops[1::2]), _column(shops)
    headers = ["", f"The {len(shops[1::2])} shops not tuned on", f"All {len(shops)}"]
    return f"""## Predicting real shops

`shopbid.recommend` sees each shop as it stood {HELD_OUT_DAYS} days before the end of its log, without the orders that
were still on their way, and predicts what the remaining clicks earned. The deviance is Poisson's, summed over all
products, against that of one flat rate per shop. A shop's value is weighted by its conversions, because currencies
differ.

The range is judged on products with at least {BUSY_CLICKS} held-out clicks. A count has noise of its own, so the range
is read as a Gamma distribution, and the count is compared with the 5th and 95th percentile of a Poisson count at
such a rate. A count that straddles a percentile holds in proportion.

{markdown_table(headers, [[name, reporting[name], every[name]] for name in every])}

{CREDIT}"""
