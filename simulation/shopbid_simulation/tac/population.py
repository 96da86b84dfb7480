"""Estimate the hidden user populations with one particle filter per product (Mirza, section 4.2.1)."""

from typing import Any

import numpy as np

from shopbid.contracts.arrays import Bools, Floats, Ints
from shopbid_simulation.tac import rules, users
from shopbid_simulation.tac.rules import PRODUCT_QUERIES, PRODUCTS
from shopbid_simulation.tac.users import BROWSING, F1, F2, IDLE, SHOPPING

PARTICLES = 1000

# Advertisers sell somewhat past their capacity.
_MARKET_DISCOUNT = 0.7
_F2_SHARE = users.QUERY_SHARES[BROWSING, -1]
_LOG_FACTORIAL = np.concatenate(([0], np.cumsum(np.log(np.arange(1, users.USERS_PER_PRODUCT + 1)))))
# A particle keeps most of its purchase chances from day to day, so that resampling can learn them.
_CHANCE_PERSISTENCE = 0.95
# In log weight, per user. The report gives such particles no weight, which leaves nothing if all are wrong.
_IMPOSSIBLE_PENALTY = 3.0


def purchase_chances(ads_shown: Ints) -> Floats:
    """Shopping states by products: the chance that a search ends in a sale, given each query's number of ads.

    This solves the report's Markov chain of clicks and continuations, at the middle of each hidden range.
    """
    per_ad = rules.AD_EFFECT_RANGE.mean(axis=0) * rules.BASE_CONVERSION * _MARKET_DISCOUNT
    reading_on = rules.CONTINUATION_RANGE.mean(axis=0) * (1 - per_ad)
    per_search = per_ad * (1 - reading_on**ads_shown) / (1 - reading_on)
    return users.QUERY_SHARES[SHOPPING] @ per_search[PRODUCT_QUERIES].T


# Pages are usually shorter at the lower levels of focus, where few bids pass the reserve.
_USUAL_CHANCES = purchase_chances(np.array([1, 2, 3])[rules.FOCUS])


def typical_populations(days: int) -> Floats:
    """The mean on each day, for an agent without a filter."""
    population = users.nobody_searching().astype(float)
    for _ in range(users.VIRTUAL_DAYS):
        population = users.next_day(population, 0, users.LONG_RUN_BURST_SHARE, np.multiply)
    return np.array(
        [population, *_carried_on(population, _USUAL_CHANCES, [users.LONG_RUN_BURST_SHARE] * days)]
    )


def _carried_on(population: Floats, chances: Floats, burst_chances: list[Any]) -> list[Floats]:
    days = []
    for chance in burst_chances:
        population = users.next_day(population, population[SHOPPING] * chances, chance, np.multiply)
        days.append(population)
    return days


class PopulationFilter:
    """A particle is a count per state, the days since its last burst, and its own purchase chances."""

    def __init__(self, random: np.random.Generator, chance_spread: float = 0.25) -> None:
        self._random, self._spread = random, chance_spread
        self._mean_chances = _USUAL_CHANCES
        self._counts: Floats = users.nobody_searching(PARTICLES).astype(np.float32)
        self._calm_days = np.full((PRODUCTS, PARTICLES), users.BURST_MEMORY_DAYS)
        self._deviations = self._normal((3, PRODUCTS, PARTICLES))
        self._days_seen = 0
        for _ in range(users.VIRTUAL_DAYS):
            self._move(0, self._blind_bursts())

    @property
    def estimate(self) -> Floats:
        """States by products, on the last day observed."""
        return self._counts.mean(axis=-1, dtype=float)

    @property
    def burst_belief(self) -> Floats:
        """Per product: the chance that the last day observed was the first that a burst affected."""
        return (self._calm_days == 0).mean(axis=-1)

    def observe(self, searches: Floats, chances: Floats) -> None:
        """Take in the next day's searches per query, NaN where unknown, and its `purchase_chances`."""
        f2_searches = searches[PRODUCT_QUERIES[:, -1], None]
        log_weight = self._advance(f2_searches) if self._days_seen else 0
        log_weight = log_weight + self._log_likelihood(f2_searches)
        # A product's F1 users divide over two queries, so only the sum of those bounds them.
        f1_searches = searches[PRODUCT_QUERIES[:, 1:3]].sum(axis=1, keepdims=True)
        log_weight -= _IMPOSSIBLE_PENALTY * np.fmax(self._counts[F1] - f1_searches, 0)
        self._resample(log_weight)
        self._mean_chances = chances
        self._days_seen += 1

    def predict(self, days_ahead: int) -> list[Floats]:
        """The mean population on the last day observed, and on each of up to three days after it."""
        burst_chances, no_burst_yet = [], np.ones(self._calm_days.shape)
        for ahead in range(days_ahead):
            chance = users.burst_chance(self._calm_days + ahead)
            burst_chances.append(
                (no_burst_yet * chance + (1 - no_burst_yet) * users.REPEATED_BURST_CHANCE).mean(axis=-1)
            )
            no_burst_yet *= 1 - chance
        now = self.estimate
        return [now, *_carried_on(now, self._purchase_chances().mean(axis=-1), burst_chances)]

    def _advance(self, f2_searches: Floats) -> Floats:
        """Move every particle on by a day, and return the log of the weight that this gives it.

        A burst adds some 500 searches, far more than chance can. So a particle takes the one branch that can
        explain the count, weighted by that branch's chance: none is wasted, and the branches are never mixed.
        """
        fresh = (1 - _CHANCE_PERSISTENCE**2) ** 0.5 * self._normal(self._deviations.shape)
        self._deviations = _CHANCE_PERSISTENCE * self._deviations + fresh
        buyers = self._binomial(self._counts[SHOPPING], self._purchase_chances())
        f2_tomorrow = users.TRANSITIONS @ users.QUERY_SHARES[:, -1]
        calm = np.tensordot(f2_tomorrow, self._counts, 1) - np.tensordot(f2_tomorrow[SHOPPING], buyers, 1)
        added = self._counts[IDLE] * (users.inflow(True) - users.inflow(False)) * _F2_SHARE
        unseen, chance = np.isnan(f2_searches), users.burst_chance(self._calm_days)
        burst = np.where(unseen, self._blind_bursts(), f2_searches > calm + added / 2)
        self._move(buyers, burst)
        return np.where(unseen, 0, np.log(np.where(burst, chance, 1 - chance)))

    def _move(self, buyers: Any, burst: Bools) -> None:
        self._counts = users.next_day(self._counts, buyers, burst, self._binomial)
        self._calm_days = users.calm_days_after(self._calm_days, burst)

    def _log_likelihood(self, f2_searches: Floats) -> Floats:
        """Every F2 user sends the product's own query, and a third of the browsing ones do."""
        browsing = self._counts[BROWSING].astype(int)
        needed = (np.nan_to_num(f2_searches) - self._counts[F2]).astype(int)
        sent = np.clip(needed, 0, browsing)
        ways = _LOG_FACTORIAL[browsing] - _LOG_FACTORIAL[sent] - _LOG_FACTORIAL[browsing - sent]
        log_chance = ways + sent * np.log(_F2_SHARE) + (browsing - sent) * np.log(1 - _F2_SHARE)
        return np.where(np.isnan(f2_searches), 0, log_chance - _IMPOSSIBLE_PENALTY * np.abs(needed - sent))

    def _resample(self, log_weight: Floats) -> None:
        chosen = systematic_draws(
            np.exp(log_weight - log_weight.max(axis=-1, keepdims=True)), PARTICLES, self._random
        )
        chosen = chosen + PARTICLES * np.arange(PRODUCTS)[:, None]
        self._counts, self._deviations, self._calm_days = (
            values.reshape(*values.shape[:-2], -1).take(chosen, axis=-1)
            for values in (self._counts, self._deviations, self._calm_days)
        )

    def _purchase_chances(self) -> Floats:
        return np.clip(
            self._mean_chances[..., None].astype(np.float32) * (1 + self._spread * self._deviations), 0, 1
        )

    def _blind_bursts(self) -> Bools:
        return self._random.random(self._calm_days.shape) < users.burst_chance(self._calm_days)

    def _normal(self, shape: tuple[int, ...]) -> Floats:
        return self._random.standard_normal(shape, dtype=np.float32)

    def _binomial(self, count: Floats, chance: Any) -> Floats:
        """A rounded normal draw, which is several times quicker and as good for counts of this size."""
        chance = np.asarray(chance, dtype=np.float32)
        mean = count * chance
        drawn = np.rint(mean + np.sqrt(mean * (1 - chance)) * self._normal(count.shape))
        return np.minimum(np.maximum(drawn, 0), count)


def systematic_draws(weights: Floats, count: int, random: np.random.Generator) -> Ints:
    """Indexes into the last axis, in rising order, each as often as its weight asks to within one."""
    cumulative = np.cumsum(weights, axis=-1)
    offset = random.random((*weights.shape[:-1], 1))
    copies = np.diff(np.floor(cumulative / cumulative[..., -1:] * count + offset), axis=-1, prepend=0)
    index = np.broadcast_to(np.arange(weights.shape[-1]), weights.shape)
    return np.repeat(index, copies.astype(int).ravel()).reshape(*weights.shape[:-1], count)
