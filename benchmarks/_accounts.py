"""The mock accounts in which goals are measured."""

from dataclasses import dataclass, replace
from datetime import date, timedelta

import numpy as np

from shopbid.config.loader import parse_policy
from shopbid.plugins import build_steerer, build_strategy
from shopbid_adapters.mock.auto_bidder import AutoBidder
from shopbid_adapters.mock.automated_generator import generate_automated_shop
from shopbid_adapters.mock.generator import generate_shop
from shopbid_adapters.mock.kinds import ShopOptions
from shopbid_simulation.accounts import MockAccount
from shopbid_simulation.steering.trial import Trial

ACCOUNTS = ("Manual", "Automated", "Both")
MANUAL_KINDS = ("standard", "realistic", "seasonal", "power-law", "rival")
AUTOMATED_KINDS = ("pmax", "pmax-slow", "pmax-inelastic", "pmax-elastic", "pmax-falling-rate")
MANUAL_PRODUCTS, AUTOMATED_PRODUCTS = 3000, 500


def kinds(seed):
    return MANUAL_KINDS[seed % len(MANUAL_KINDS)], AUTOMATED_KINDS[seed // 2 % len(AUTOMATED_KINDS)]


def account(name, seed, days, opening=date(2026, 6, 1), changes=()):
    shop = trial = None
    manual, automated = kinds(seed)
    if name != "Automated":
        shop = generate_shop(ShopOptions(kind=manual, products=MANUAL_PRODUCTS), seed, opening)
        shop = replace(shop, changes=(*shop.changes, *changes))
    if name != "Manual":
        drawn = generate_automated_shop(
            ShopOptions(kind=automated, products=AUTOMATED_PRODUCTS), seed + 500, opening
        )
        trial = Trial(replace(drawn, shop=replace(drawn.shop, changes=changes)), days)
    return MockAccount(shop, trial, days)


def policy(limits=None, **sections):
    return parse_policy({"limits": limits or {}, **sections})


@dataclass(frozen=True)
class ScaledEvenly:
    strategy: object
    factor: float

    def propose(self, record):
        proposal = self.strategy.propose(record)
        return replace(proposal, target=proposal.target * self.factor)


def scaled_evenly(factor):
    """Arguments for `play`: every bid times the factor, and every target over it, as fast as the limits let it go."""

    def steerer(record):
        steering = build_steerer()(record)
        best_targets = steering.targets
        steering.targets = lambda places: (found := best_targets(places))._replace(wanted=found.best / factor)
        return steering

    return {"strategy": ScaledEvenly(build_strategy(policy().strategy), factor), "steerer": steerer}


def settled_week(played, morning, settings):
    """The true cost and profit of a mean day in the week around that morning, at each side's settings."""
    totals, week = np.zeros(2), range(morning.index - 3, morning.index + 4)
    if shop := played.shop:
        bids = settings[0]
        for market in (shop.market(shop.date_of(day), bids) for day in week):
            totals += market.at(bids).cost.sum(), market.profit(bids).sum()
    if delivery := morning.delivery:
        steady = replace(delivery.automated, behaviour=replace(delivery.automated.behaviour, miss_spread=0))
        bidder = AutoBidder(
            steady, delivery.day - timedelta(days=3), delivery.miss / settings[-1], morning.labelled
        )
        for expected in (bidder.step().expected for _ in week):
            totals += expected.cost.sum(), expected.profit.sum()
    return totals / len(week)
