"""Bidders by name: every installed strategy, and the baselines."""

from collections.abc import Callable, Mapping
from dataclasses import dataclass
from functools import partial
from typing import Any

from pydantic import Field

from shopbid.config.fields import Money, Section
from shopbid.config.models import PluginChoice
from shopbid.contracts.spelling import suggest
from shopbid.contracts.strategy import Strategy
from shopbid.errors import InputError
from shopbid.plugins import build_strategy, installed, load_plugin
from shopbid_adapters.mock.shop import Shop
from shopbid_simulation.baselines import (
    FlatBid,
    OldBids,
    Oracle,
    ProfitRule,
    RoasScript,
    ToldTheCurves,
    ValueRule,
)
from shopbid_simulation.markets.replay import ReplayShop
from shopbid_simulation.settings import validated

Maker = Callable[[Shop, int], Strategy]
"""From the shop and the number of days. It must be picklable, to reach other processes."""

# Each rule, and the shares that it is tuned over.
_RULES: dict[str, tuple[Callable[[float], Strategy], tuple[float, ...]]] = {
    "profit-rule": (ProfitRule, (0.35, 0.45, 0.55, 0.65, 0.75, 0.85)),
    "value-rule": (ValueRule, (0.4, 0.5, 0.6, 0.7, 0.8, 0.9, 1.0)),
}


class _RuleOptions(Section):
    share: float | None = Field(None, gt=0, le=2, description="Tuned in hindsight if left out.")


class _FlatOptions(Section):
    bid: Money | None = Field(None, description="The best one if left out.")


BASELINES: dict[str, type[Section]] = {
    **dict.fromkeys(_RULES, _RuleOptions),
    "roas-script": Section,
    "flat": _FlatOptions,
    "old-bids": Section,
    "told-curves": Section,
    "oracle": Section,
}


@dataclass(frozen=True)
class Bidder:
    label: str
    variants: Mapping[str, Maker]
    """All are played, and the one that earns most stands for the bidder."""

    @classmethod
    def of(cls, label: str, strategy: Strategy) -> Bidder:
        return cls(label, {"": partial(_given, strategy)})

    @classmethod
    def of_plugin(cls, label: str, name: str, options: Section) -> Bidder:
        """Each run builds the strategy anew, so it need not be picklable."""
        return cls(label, {"": partial(_plugin, name, options)})


def named_bidder(name: str, label: str | None = None, /, **settings: Any) -> Bidder:
    label = label or name
    if name in installed("strategies"):
        return Bidder.of_plugin(
            label, name, validated(load_plugin("strategies", name).Options, settings, name)
        )
    if name not in BASELINES:
        known = (*installed("strategies"), *BASELINES)
        raise InputError(f"{name!r} is no installed strategy or baseline; {suggest(name, known)}")
    match name, validated(BASELINES[name], settings, name):
        case _, _RuleOptions(share=None):
            rule, shares = _RULES[name]
            return Bidder(label, {f"share {share}": partial(_given, rule(share)) for share in shares})
        case _, _RuleOptions(share=float(share)):
            return Bidder.of(label, _RULES[name][0](share))
        case _, _FlatOptions(bid=bid):
            return Bidder.of(label, FlatBid(bid)) if bid else Bidder(label, {"": FlatBid.best})
        case "roas-script", _:
            return Bidder.of(label, RoasScript())
        case "old-bids", _:
            return Bidder.of(label, OldBids())
        case _:
            return Bidder(label, {"": _oracle if name == "oracle" else _told_the_curves})


def _given(strategy: Strategy, shop: Shop, days: int) -> Strategy:
    return strategy


def _plugin(name: str, options: Section, shop: Shop, days: int) -> Strategy:
    return load_plugin("strategies", name)(options)


def _told_the_curves(shop: Shop, days: int) -> Strategy:
    return ToldTheCurves(shop, build_strategy(PluginChoice(name="pooled")))


def _oracle(shop: Shop, days: int) -> Strategy:
    if isinstance(shop, ReplayShop):
        raise InputError(
            "a replay has no true rates for `oracle` to know, only single orders; compare with told-curves"
        )
    return Oracle(shop)
