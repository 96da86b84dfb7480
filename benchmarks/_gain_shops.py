"""Shops in which the true gain is known, and what shopbid knew of them on some mornings."""

from dataclasses import replace
from functools import partial
from typing import Any, NamedTuple

import numpy as np

from benchmarks._other_generators import OTHER_GENERATORS
from benchmarks._real_shops import BIDDING_DAYS, real_shop
from shopbid.config.models import Policy
from shopbid.plugins import build_strategy
from shopbid_simulation.baselines import ValueRule
from shopbid_simulation.engine import simulate
from shopbid_simulation.markets.named import automated_market, named_market
from shopbid_simulation.steering.hindsight import left_alone
from shopbid_simulation.steering.planned import Planned
from shopbid_simulation.steering.trial import Decision, Trial

BID_MORNINGS, REPLAY_MORNINGS, STEERING_MORNINGS = (14, 28), (14, BIDDING_DAYS - 1), (14, 28, 56)
MANUAL_KINDS = (
    "standard",
    "realistic",
    "seasonal",
    "falling-rate",
    "s-shaped",
    "power-law",
    "rival",
    "low-value",
)
TIERED_KINDS = (
    "pmax",
    "pmax-erring",
    "pmax-costly-moves",
    "pmax-slow",
    "pmax-falling-rate",
    "pmax-close-margins",
)
LONE_KINDS = ("pmax-low-target", "pmax-high-target", "pmax-budget")


class Morning(NamedTuple):
    known: tuple[Any, ...]
    """The plan, and whatever else the estimate is made from."""
    true_gains: np.ndarray
    """On each day so far."""
    old_profit: float


def bidding(shop, seed, mornings=BID_MORNINGS, strategy=None):
    policy, gains, old, seen = Policy(seed=seed), [], [], []

    def watch(day):
        if day.index in mornings:
            seen.append(Morning((day.plan, shop.old_bids), np.array(gains), np.mean(old)))
        if day.index < mornings[-1]:
            old.append(shop.market(shop.date_of(day.index), shop.old_bids).profit(shop.old_bids).sum())
            gains.append(day.truth.profit(day.bids).sum() - old[-1])

    simulate(shop, strategy or build_strategy(policy.strategy), mornings[-1] + 1, policy, on_day=watch)
    return seen


class _TwiceAWeek(Planned):
    """Targets step once a week, and plans are what a run costs."""

    def __call__(self, day, yesterday):
        if day % 7 in (0, 3):
            return super().__call__(day, yesterday)
        self._books.record(self._note(yesterday, day - 1))
        return Decision()


def steering(automated, seed, mornings=STEERING_MORNINGS):
    trial, known = Trial(automated, mornings[-1] + 1), []

    def watch(day, plan):
        if day in mornings:
            known.append((plan, manager.inputs(day), manager.policy.tiers, automated.target_roas))

    manager = _TwiceAWeek(trial, Policy(seed=seed), on_plan=watch)
    profit, old = trial.play(manager).profit, left_alone(trial).profit
    return [
        Morning(each, (profit - old)[:day], old[:day].mean())
        for day, each in zip(mornings, known, strict=True)
    ]


def _mock(seed):
    return bidding(named_market(MANUAL_KINDS[seed % len(MANUAL_KINDS)]).shop(seed), seed)


def _other(seed):
    return bidding(OTHER_GENERATORS[seed % len(OTHER_GENERATORS)].shop(seed), seed)


def _best_bids(seed):
    shop = named_market(("standard", "s-shaped", "power-law")[seed % 3]).shop(seed)
    return bidding(replace(shop, old_bids=shop.on_unit(shop.best_bids(shop.opening))), seed)


def short_of_budget(seed, mornings=BID_MORNINGS, **options):
    """Each campaign has half of what the old bids would spend, or 70%."""
    shop = named_market("realistic", **options).shop(seed)
    daily = shop.budgets.spend(shop.truth(shop.opening), shop.old_bids) * (0.5, 0.7)[seed % 2]
    return bidding(replace(shop, budgets=replace(shop.budgets, daily=daily)), seed, mornings)


def _by_rule(seed):
    shop = named_market(MANUAL_KINDS[seed % len(MANUAL_KINDS)]).shop(seed)
    return bidding(shop, seed, strategy=ValueRule(0.7))


def _automated(kinds, campaigns, seed):
    return steering(
        automated_market(kinds[seed % len(kinds)], campaigns=campaigns, products=1500).shop(seed), seed
    )


def replayed(folder, numbers, seed):
    shop = real_shop(folder, numbers[seed % len(numbers)], seed)
    return bidding(shop, seed, REPLAY_MORNINGS)


# Each group's player, and its number of shops.
SIMULATED = {
    "Mock shops with bids": (_mock, 16),
    "The other generators": (_other, 12),
    "Old bids already best": (_best_bids, 12),
    "Campaigns short of budget": (short_of_budget, 10),
    "A strategy without curves": (_by_rule, 8),
    "Three tiers": (partial(_automated, TIERED_KINDS, 3), 18),
    "One campaign": (partial(_automated, LONE_KINDS, 1), 9),
    "Old target already best": (partial(_automated, ("pmax-right-target",), 1), 10),
}
