"""How close the standard mock shop is to the data of Veurink's thesis, and the realistic one to real shops."""

from typing import NamedTuple

import numpy as np
import pandas as pd
from scipy.optimize import brentq

from benchmarks._real_shops import CREDIT, click_log, data_folder, shop_numbers
from benchmarks._tools import markdown_table
from shopbid.config.models import MipThresholds
from shopbid.stats.mip import check_mip
from shopbid_simulation.books import Books
from shopbid_simulation.markets.named import named_market

PRODUCTS, DAYS, SEEDS = 14_003, 330, 10
LOG_DAYS, LOGS, FIRST_LOG_SEED = 77, 30, 1000
AGES = (1, 4, 7, 14, 21)
BUSY_CLICKS, BUSY_FORTNIGHT_CLICKS, LATE_DAYS = 50, 20, 4
# Each row's name and format, and the figure that the realistic shop was built toward.
FACTS = {
    "dispersion": ("Daily clicks, variance over mean", ".1f", 1.5),
    "wander": ("Week-to-week spread of a busy product's traffic", ".2f", 0.59),
    "halved_or_doubled": ("Busy products that halve or double in seven weeks", ".0%", 0.54),
    "vanished": ("Busy products that vanish in seven weeks", ".0%", 0.11),
    "new_clicks": ("A fortnight's clicks on products never clicked before", ".1%", 0.115),
    "order_over_price": ("Order value over price", ".2f", 1.48),
    "order_spread": ("Its log spread", ".2f", 0.79),
    "order_slope": ("Slope of log order value on log price", ".2f", 0.62),
    "late_size": ("Late orders' value over prompt ones'", ".2f", 1.41),
    "paid_at_half": ("Price paid over the bid, at half of the volume", ".2f", 0.51),
    "paid_at_most": ("Price paid over the bid, at 90% of the volume", ".2f", 0.37),
    "rate_slope": ("Slope of log conversion rate on a product's log clicks", ".2f", np.nan),
}
SHOWN = {"Orders": (0.70, 0.82, 0.87, 0.92, 0.96), "Value": (0.56, 0.71, 0.78, 0.87, 0.94)}


class Shape(NamedTuple):
    clicks_a_day: float
    conversion_rate: float
    never_clicked: int
    ever_sold: int
    mips: int


def shape(seed) -> Shape:
    shop = named_market("standard", products=PRODUCTS, history_days=DAYS).shop(seed)
    mip = check_mip(Books(shop, days=0).history(DAYS), MipThresholds())
    clicks, sales = mip.clicks, mip.conversions
    return Shape(
        clicks.mean() / DAYS,
        sales.sum() / clicks.sum(),
        (clicks == 0).sum(),
        (sales > 0).sum(),
        mip.is_mip.sum(),
    )


class Log(NamedTuple):
    """A shop's final figures, simulated or real."""

    clicks: np.ndarray
    """Days by products."""
    orders: pd.DataFrame

    @classmethod
    def of(cls, catalog, days):
        clicks = np.array([np.bincount(day.product, day.clicks, len(catalog)) for day in days])
        orders = pd.concat(
            pd.DataFrame(
                {"item": day.product[day.order_row], "value": day.order_value, "lag": day.order_lag_days}
            )
            for day in days
        )
        orders = orders.assign(price=catalog["price"].to_numpy()[orders["item"]])
        return cls(clicks, orders.query("value > 0 and price > 0"))


def facts(log: Log) -> dict[str, float]:
    """The same for a mock shop as for a real one."""
    clicks, orders = log
    busy = clicks[len(clicks) % 7 :, clicks.sum(axis=0) >= BUSY_CLICKS]
    by_week = busy.reshape(len(busy) // 7, 7, busy.shape[1])
    weekly = by_week.sum(axis=1)
    beyond_chance = np.sqrt(np.maximum(weekly.var(axis=0, ddof=1) - weekly.mean(axis=0), 0))
    was_busy = clicks[:14].sum(axis=0) >= BUSY_FORTNIGHT_CLICKS
    growth = pd.Series(clicks[49:63, was_busy].sum(axis=0) / clicks[:14, was_busy].sum(axis=0))
    log_price, log_value = np.log(orders["price"]), np.log(orders["value"])
    late = orders["lag"] >= LATE_DAYS
    return {
        "dispersion": pd.Series(by_week.var(axis=1, ddof=1).mean(axis=0) / busy.mean(axis=0)).mean(),
        "wander": pd.Series(beyond_chance / weekly.mean(axis=0)).median(),
        "halved_or_doubled": (~growth.between(0.5, 2)).mean(),
        "vanished": (growth == 0).mean(),
        "new_clicks": clicks[-14:, ~clicks[:-14].any(axis=0)].sum() / clicks[-14:].sum(),
        "order_over_price": orders["value"].sum() / orders["price"].sum(),
        "order_spread": (log_value - log_price).std(),
        "order_slope": np.polyfit(log_price, log_value, 1)[0],
        "late_size": orders["value"][late].mean() / orders["value"][~late].mean(),
        "rate_slope": _rate_slope(clicks.sum(axis=0), orders["item"]),
    }


def _rate_slope(clicks, ordered):
    """By Poisson regression: at this slope, orders are expected on products as busy as those that had them."""
    some = clicks[clicks > 0]
    seen = np.log(clicks[ordered]).mean()
    return brentq(lambda slope: np.average(np.log(some), weights=some ** (1 + slope)) - seen, -3, 3)


def shown(logs: list[Log]) -> dict[str, list[float]]:
    """The share of all the shops' orders, and of their value, that shows by each age."""
    orders = pd.concat(log.orders for log in logs)
    return {
        name: [np.average(orders["lag"] < age, weights=weights) for age in AGES]
        for name, weights in zip(SHOWN, (None, orders["value"]), strict=True)
    }


def _paid_share(truth, volume):
    bids = truth.going_price * (-np.log1p(-volume)) ** (1 / truth.steepness)
    assert np.allclose(truth.reach(bids), volume)
    return np.median(truth.cpc(bids) / bids)


def _summary(logs, others=None):
    return pd.DataFrame(map(facts, logs)).join(pd.DataFrame(others)).median(), shown(logs)


def mock_summary(kind, seeds):
    """The median shop's facts, and what is shown by each age."""
    shops = list(map(named_market(kind).shop, seeds))
    logs = [
        Log.of(shop.catalog, [shop.play(day, shop.old_bids) for day in map(shop.date_of, range(LOG_DAYS))])
        for shop in shops
    ]
    paid = [
        {"paid_at_half": _paid_share(shop.usual, 0.5), "paid_at_most": _paid_share(shop.usual, 0.9)}
        for shop in shops
    ]
    return _summary(logs, paid)


def real_summary(folder):
    logs = [click_log(folder, number) for number in shop_numbers(folder)]
    return _summary([Log.of(log.catalog, log.past + log.future) for log in logs])


def _against_real_shops(first_seed=FIRST_LOG_SEED) -> str:
    aim = pd.Series({key: fact[-1] for key, fact in FACTS.items()})
    sources = {"Aim": (aim, SHOWN)}
    if folder := data_folder():
        sources["Real shops"] = real_summary(folder)
    for kind in ("realistic", "standard"):
        sources[f"`{kind}`"] = mock_summary(kind, range(first_seed, first_seed + LOGS))
    rows = [
        [name, *(f"{each[key]:{style}}" if pd.notna(each.get(key)) else "" for each, _ in sources.values())]
        for key, (name, style, _) in FACTS.items()
    ]
    lags = [
        [f"{name}: {source}", *(f"{share:.2f}" for share in by_age[name])]
        for name in SHOWN
        for source, (_, by_age) in sources.items()
    ]
    return f"""The `realistic` shop was tuned to the aims below. They come from an earlier study of real
advertisers and, for the prices paid, of iPinYou's display auctions. One function measures mock and real shops alike.
Each mock column is {LOGS} shops from seed {first_seed}, over {LOG_DAYS} days at their own bids.
A busy product has {BUSY_CLICKS} clicks in all, or {BUSY_FORTNIGHT_CLICKS} in the first of two compared fortnights.
The variance of daily clicks is taken within weeks, and the weekly spread leaves out Poisson noise.
A late order takes {LATE_DAYS} days or more.

{markdown_table(["Median shop", *sources], rows)}

The next table counts all shops together, so those with large orders weigh most in the value.

{markdown_table(["Share shown after so many days", *map(str, AGES)], lags)}

{CREDIT}"""


def _against_the_thesis() -> str:
    thesis_facts = [
        ("Clicks a product a day", 0.22, ".2f"),
        ("Conversion rate", 0.027, ".1%"),
        ("Products never clicked", 5398, ",.0f"),
        ("Products with a conversion", 1489, ",.0f"),
        ("Much-information products", 78, ".0f"),
    ]
    measured = np.array([shape(seed) for seed in range(100, 100 + SEEDS)]).T
    rows = [
        [
            name,
            f"{thesis:{style}}",
            f"{values.mean():{style}}",
            f"{values.min():{style}} to {values.max():{style}}",
        ]
        for (name, thesis, style), values in zip(thesis_facts, measured, strict=True)
    ]
    return f"""The `standard` shop is played with {PRODUCTS:,} products for {DAYS} days
at its own bids, for {SEEDS} seeds. The generator was tuned to every
row but the products with a conversion: the mock shop spreads its sales over more products than the thesis's did.

{markdown_table(["Fact", "Thesis", "Mock shop, mean", "Range"], rows)}"""


def section() -> str:
    return f"## The mock shop's shape\n\n{_against_the_thesis()}\n\n{_against_real_shops()}"
