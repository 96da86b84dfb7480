"""What is drawn once per game. Agents are told only their own briefing."""

from collections.abc import Iterable
from dataclasses import dataclass

import numpy as np

from shopbid.contracts.arrays import Floats
from shopbid_simulation.tac import rules
from shopbid_simulation.tac.rules import ADVERTISERS, FOCUS, QUERIES, Briefing


@dataclass(frozen=True, eq=False)
class Setting:
    briefings: tuple[Briefing, ...]
    ad_effect: Floats
    """Queries by advertisers: the chance of a click on a generic ad that is read."""
    continuation: Floats
    """Per query, like the reserve scores: the chance of reading on to the next ad."""
    reserve: Floats
    promoted_reserve: Floats
    bursts: bool = True


def draw_within(ranges: Floats, count: int, random: np.random.Generator) -> Floats:
    """That many uniform draws from each query's range."""
    return random.uniform(ranges[0], ranges[1], (count, QUERIES))


def draw_setting(random: np.random.Generator, capacities: Iterable[int]) -> Setting:
    squashing, promoted_slots = random.random() ** 0.25, int(random.integers(2))
    briefings = tuple(
        Briefing(int(capacity), int(random.integers(3)), int(random.integers(3)), squashing, promoted_slots)
        for capacity in capacities
    )
    lowest, highest = rules.RESERVE_RANGE
    reserve = lowest + (highest - lowest) * random.random(3)[FOCUS]
    return Setting(
        briefings,
        ad_effect=draw_within(rules.AD_EFFECT_RANGE, ADVERTISERS, random).T,
        continuation=draw_within(rules.CONTINUATION_RANGE, 1, random)[0],
        reserve=reserve,
        promoted_reserve=reserve + rules.PROMOTED_RESERVE_SPREAD * random.random(3)[FOCUS],
    )
