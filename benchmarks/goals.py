"""A ROAS floor, a monthly budget and the what-if curve, in accounts with manual campaigns, automated ones and both."""

import os
from datetime import date, timedelta
from itertools import product

import numpy as np
from scipy.optimize import brentq

from benchmarks._accounts import (
    ACCOUNTS,
    AUTOMATED_KINDS,
    AUTOMATED_PRODUCTS,
    MANUAL_KINDS,
    MANUAL_PRODUCTS,
    account,
    policy,
    scaled_evenly,
    settled_week,
)
from benchmarks._tools import markdown_table
from shopbid.planning.goals.what_if import what_if
from shopbid_adapters.mock.shop import Change
from shopbid_simulation.comparison import estimate_share, mapped

SEEDS, COMPARED_SHOPS = range(9000, 9010), 6
DAYS, SETTLING_DAYS = 30, 14
FLOOR_OF_FREE, BUDGET_OF_FREE = 1.25, 0.6
WHAT_IF_DAYS, WHAT_IF_SHARES = (0, 21), (0.8, 1.2)
PROMOTION = Change(first_day=17, days=4, conversion_factor=1.5, demand_factor=1.2)
FREE_TARGETS = {"max_target_step": None, "target_days": 1}
_MOST_EVEN_RUNS, _SAME_ROAS = 5, 0.005
MONTHS = ("From the 1st", "From the 16th", "With a promotion")


def roas(days):
    return days.value[SETTLING_DAYS:].sum() / days.cost[SETTLING_DAYS:].sum()


def floor_run(played, free):
    """The ROAS over the floor, shopbid's profit, and that of even scaling at the same ROAS."""
    floor = float(FLOOR_OF_FREE * roas(free))
    own = played.play(policy({"min_roas": floor}))

    def point(log_factor, days):
        return np.array([log_factor, np.log(roas(days) / roas(own)), days.profit[SETTLING_DAYS:].sum()])

    # By the secant method, from the two runs whose ROAS is nearest.
    points, log_factor = [point(0, free)], np.log(roas(free) / roas(own))
    for _ in range(_MOST_EVEN_RUNS):
        points.append(point(log_factor, played.play(policy(), **scaled_evenly(np.exp(log_factor)))))
        nearest, second, *_ = sorted(points, key=lambda each: abs(each[1]))
        if abs(nearest[1]) < _SAME_ROAS:
            break
        slope = (second[1] - nearest[1]) / (second[0] - nearest[0] or 1)
        log_factor = min(nearest[0] - nearest[1] / np.clip(slope, -2, -0.3), 0)
    # Two runs that are too close give no slope.
    other = (
        max(points, key=lambda each: abs(each[1] - nearest[1]))
        if abs(second[1] - nearest[1]) < 0.03
        else second
    )
    even = nearest[2] - nearest[1] * (other[2] - nearest[2]) / (other[1] - nearest[1])
    return roas(own) / floor, own.profit[SETTLING_DAYS:].sum(), even


def month_run(played, left, compared, gone_days=0, **sections):
    """The month's spend over the budget, shopbid's profit, and that of even pacing."""
    before, worth = played.billed_before(gone_days), []
    own = played.play(
        policy({"monthly_budget": before + left}, **sections),
        on_morning=lambda morning: worth.append(morning.met.multipliers.get("monthly_budget", 0)),
    )
    used, marginal = (before + own.billed.sum()) / (before + left), float(np.median(worth))
    if not compared:
        return used, np.nan, np.nan
    daily = left / played.days
    for _ in range(2):
        even = played.play(policy({"daily_budget": float(daily), **FREE_TARGETS}, **sections))
        daily *= (scale := left / even.billed.sum())
    elasticity = min((1 + marginal) * own.cost.sum() / (own.profit + own.cost).sum(), 1)
    gross_profit = (even.profit + even.cost).sum() * scale**elasticity
    return used, own.profit.sum(), gross_profit - even.cost.sum() * scale


def what_if_errors(played, morning):
    """Per share of today's spend, the forecast spend and profit over the true ones, less 1."""
    sides, found = morning.sides, what_if(morning.sides)

    def excess(log_level, point):
        return sum(side.use(side.best(np.exp(log_level))).cost.sum() for side in sides) - point.cost

    for share in WHAT_IF_SHARES:
        point = next((each for each in found.curve if np.isclose(each.cost, share * found.today.cost)), None)
        if point is None:
            yield np.inf, np.inf
            continue
        level = np.exp(brentq(excess, -5, 4, args=(point,), xtol=1e-3))
        truth = settled_week(played, morning, [side.best(level) for side in sides])
        yield np.array([point.cost, point.profit]) / truth - 1


def shop_run(task):
    name, seed = task
    played, errors = account(name, seed, DAYS), []

    def look(morning):
        if morning.index in WHAT_IF_DAYS:
            errors.append(list(what_if_errors(played, morning)))

    free = played.play(policy(), on_morning=look)
    left, compared = float(BUDGET_OF_FREE * free.billed.sum()), seed in SEEDS[:COMPARED_SHOPS]
    first_day = date(2026, 6, 1) + timedelta(days=PROMOTION.first_day)
    promotion = {"start": first_day, "end": first_day + timedelta(days=PROMOTION.days - 1), "uplift": 0.5}
    months = [
        month_run(played, left, compared),
        month_run(account(name, seed, DAYS // 2, date(2026, 6, 16)), left / 2, compared, DAYS // 2),
        month_run(account(name, seed, DAYS, changes=(PROMOTION,)), left, compared, promotions=[promotion]),
    ]
    loose = {"monthly_budget": float(2 * free.billed.sum()), "min_roas": float(roas(free) / 2)}
    unchanged = not compared or np.array_equal(played.play(policy(loose)), free)
    return floor_run(played, free), months, errors, unchanged


def _share(part, whole, sign=""):
    return f"{{:{sign}.1%}} ± {{:.1%}}".format(*estimate_share(part, whole))


def _span(values):
    return f"{values.min():.1%} to {values.max():.1%}"


def section() -> str:
    tasks = list(product(ACCOUNTS, SEEDS))
    results = list(mapped(shop_run, tasks, os.process_cpu_count()))
    floors, months, errors, unchanged = (
        np.reshape(each, (len(ACCOUNTS), len(SEEDS), *np.shape(each)[1:]))
        for each in zip(*results, strict=True)
    )
    floor_rows, month_rows, what_if_rows = [], [], []
    for name, floor, month, error in zip(ACCOUNTS, floors, months, errors, strict=True):
        met, own, even = floor.T
        within = f"{(abs(met - 1) <= 0.05).sum()} of {len(met)}"
        floor_rows.append(
            [
                name,
                f"{np.median(met):.1%}",
                _span(met),
                within,
                _share(own - even, even, "+"),
                f"{np.median(own / even) - 1:+.1%}",
            ]
        )
        for kind, (used, own, even) in zip(MONTHS, month.transpose(1, 2, 0), strict=True):
            within = f"{((used >= 0.96) & (used <= 1.005)).sum()} of {len(used)}"
            month_rows.append(
                [name, kind, _span(used), within, _share(own[:COMPARED_SHOPS], even[:COMPARED_SHOPS])]
            )
        for day, medians in zip(WHAT_IF_DAYS, np.median(abs(error), axis=0), strict=True):
            what_if_rows.append([name, day + 1, *(f"{each:.1%}" for each in medians.T.ravel())])
    floor_headers = [
        "Account",
        "Median ROAS over the floor",
        "Range",
        "Within 5%",
        "Profit over even scaling",
        "In the median shop",
    ]
    month_headers = [
        "Account",
        "Month",
        "Spend over the budget",
        "Within 96 to 100.5%",
        "Profit over even pacing",
    ]
    loosely = unchanged[:, :COMPARED_SHOPS]
    what_if_headers = [
        f"{figure} at {share:.0%}" for figure in ("Spend", "Profit") for share in WHAT_IF_SHARES
    ]
    manual, automated = (
        ", ".join(f"`{kind}`" for kind in kinds) for kinds in (MANUAL_KINDS, AUTOMATED_KINDS)
    )
    return f"""## Goals

Each kind of account is played in {len(SEEDS)} mock shops, from seed {SEEDS[0]} up. The goals were tuned on seeds
under 10. The manual campaign has {MANUAL_PRODUCTS:,} products, of these kinds in turn: {manual}. The three automated
campaigns are tiers with {AUTOMATED_PRODUCTS:,} products, of these: {automated}. All have weekdays and noise. shopbid
takes over from the merchant's own bids and target on the goal's first day. Profit is simulated, and intervals are
95%.

The ROAS floor is {FLOOR_OF_FREE:.0%} of what shopbid reaches without one, and the figures are of days
{SETTLING_DAYS + 1} to {DAYS}. Even scaling multiplies every bid, and divides every target, by the one factor that
gives the same ROAS in hindsight.

{markdown_table(floor_headers, floor_rows)}

The monthly budget leaves {BUDGET_OF_FREE:.0%} of what shopbid spends without one. The promotion lasts
{PROMOTION.days} days. It brings 50% more conversions, which the config states, and 20% more traffic, which it does
not. Even pacing is played in the first {COMPARED_SHOPS} shops. It is the one `daily_budget` that uses the whole
budget in hindsight, with no limit on a target's steps. What it still spends more or less is corrected along the
curve of gross profit.

{markdown_table(month_headers, month_rows)}

With a budget of twice the spend and a floor of half the ROAS, {loosely.sum()} of {loosely.size} months were the same
as without them, day by day.

The what-if curve is compared with the true week around its day, at the bids and settled targets that it stands for.
These are the median shop's errors, at 80% and 120% of that day's spend:

{markdown_table(["Account", "Day", *what_if_headers], what_if_rows)}"""
