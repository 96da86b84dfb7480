import numpy as np
import pytest

from shopbid_strategies.pooled.slopes import COUNT_WANDER, Series, measure
from tests.seeds import Z, random

DAYS, PRODUCTS = 140, 200


def measured(daily_move, elasticity=0.8):
    rng = random()
    distance = rng.normal(0, 0.2, (DAYS // 7, PRODUCTS)).repeat(7, axis=0)
    walk = rng.normal(0, daily_move, (DAYS, PRODUCTS)).cumsum(axis=0)
    clicks = rng.poisson(20 * np.exp(walk + elasticity * distance))
    tables = np.array([clicks, np.ones_like(clicks), distance, np.zeros_like(clicks)], np.float32)
    return measure(Series(*tables, 1, COUNT_WANDER), np.full(PRODUCTS, elasticity), 0.01), clicks, distance


def test_steady_demand_gives_most_of_a_poisson_regressions_information():
    found, clicks, distance = measured(0)
    centred = distance - np.average(distance, axis=0, weights=clicks)
    assert 0.5 < found.information.sum() / (clicks * centred**2).sum() < 1


@pytest.mark.parametrize("daily_move", [0, 0.1])
def test_errors_are_no_larger_than_claimed(daily_move):
    found, _, _ = measured(daily_move)
    scores = (found.elasticity - 0.8) * np.sqrt(found.information)
    assert scores.mean() == pytest.approx(0, abs=Z / np.sqrt(PRODUCTS))
    assert 0.6 < scores.std() < 1 + Z / np.sqrt(2 * PRODUCTS)
