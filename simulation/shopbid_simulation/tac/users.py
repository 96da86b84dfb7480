"""How users move between states, and what they search for. Populations have the states on their first axis."""

from collections.abc import Callable
from typing import Any

import numpy as np

from shopbid.contracts.arrays import Bools, Floats, Ints
from shopbid_simulation.tac.rules import PRODUCT_QUERIES, PRODUCTS, QUERIES

STATES = ("NS", "IS", "F0", "F1", "F2", "T")
IDLE, BROWSING, F0, F1, F2, BOUGHT = range(len(STATES))
SHOPPING = slice(F0, F2 + 1)

USERS_PER_PRODUCT = 10_000
VIRTUAL_DAYS = 5

TRANSITIONS = np.array(
    [
        [0.99, 0.01, 0.00, 0.00, 0.00, 0.00],
        [0.05, 0.20, 0.60, 0.10, 0.05, 0.00],
        [0.10, 0.00, 0.70, 0.20, 0.00, 0.00],
        [0.10, 0.00, 0.00, 0.70, 0.20, 0.00],
        [0.10, 0.00, 0.00, 0.00, 0.90, 0.00],
        [0.80, 0.00, 0.00, 0.00, 0.00, 0.20],
    ]
)
BURST_INFLOW = 0.2
BURST_CHANCE = 0.1
REPEATED_BURST_CHANCE = 0.2
BURST_MEMORY_DAYS = 3
LONG_RUN_BURST_SHARE = 0.132

QUERY_SHARES = np.array(
    [[0, 0, 0, 0], [1 / 3, 1 / 6, 1 / 6, 1 / 3], [1, 0, 0, 0], [0, 0.5, 0.5, 0], [0, 0, 0, 1], [0, 0, 0, 0]]
)
"""How the users in each state divide over their product's four queries."""

_SENDS = np.eye(QUERIES)[PRODUCT_QUERIES]

Binomial = Callable[[Any, Any], Any]


def burst_chance(calm_days: Ints) -> Floats:
    return np.where(calm_days < BURST_MEMORY_DAYS, REPEATED_BURST_CHANCE, BURST_CHANCE)


def calm_days_after(calm_days: Ints, burst: Bools) -> Ints:
    return np.where(burst, 0, calm_days + 1)


def inflow(burst: Any) -> Floats:
    """The share of idle users that starts browsing, given a burst or its chance."""
    return TRANSITIONS[IDLE, BROWSING] + burst * (BURST_INFLOW - TRANSITIONS[IDLE, BROWSING])


def nobody_searching(*shape: int) -> Ints:
    population = np.zeros((len(STATES), PRODUCTS, *shape), dtype=np.int64)
    population[IDLE] = USERS_PER_PRODUCT
    return population


def next_day(population: Any, buyers: Any, burst: Any, binomial: Binomial) -> Any:
    """Buyers, counted per shopping state, go straight to T. With `np.multiply` as the draw, this is the mean."""
    staying = population.copy()
    staying[SHOPPING] -= buyers
    after = np.zeros_like(population)
    after[BROWSING] = binomial(staying[IDLE], inflow(burst))
    after[IDLE] = staying[IDLE] - after[BROWSING]
    after[BOUGHT] = np.sum(buyers, axis=0)
    for state in range(BROWSING, len(STATES)):
        # A multinomial draw, as a chain of binomial ones.
        *others, last = np.flatnonzero(TRANSITIONS[state])
        left, chance_left = staying[state], 1.0
        for other in others:
            moved = binomial(left, TRANSITIONS[state, other] / chance_left)
            after[other] += moved
            left, chance_left = left - moved, chance_left - TRANSITIONS[state, other]
        after[last] += left
    return after


def expected_searches(population: Floats) -> tuple[Floats, Floats]:
    """All searches per query, and those of users who may buy per product and query."""
    everyone = np.einsum("pf,pfq->q", population.T @ QUERY_SHARES, _SENDS)
    return everyone, np.einsum("pf,pfq->pq", population[SHOPPING].T @ QUERY_SHARES[SHOPPING], _SENDS)


def draw_searches(population: Ints, random: np.random.Generator) -> tuple[Ints, Ints, Ints]:
    """The state, product and query of each of a day's searches, in the order in which they happen."""
    searching = slice(BROWSING, F2 + 1)
    counts = random.multinomial(population[searching], QUERY_SHARES[searching, None])
    kinds = random.permutation(np.repeat(np.arange(counts.size), counts.ravel()))
    state, product, form = np.indices(counts.shape).reshape(3, -1)
    return (BROWSING + state)[kinds], product[kinds], PRODUCT_QUERIES[product, form][kinds]
