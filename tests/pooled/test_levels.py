import numpy as np
import pytest

from shopbid_strategies.pooled.levels import Smoother, weekly, weekly_moves
from tests.seeds import random


def test_the_smoother_solves_the_penalised_least_squares():
    rng = random()
    weights, values = rng.gamma(1, 3, (42, 1)), rng.normal(size=(42, 1))
    weights[14:21] = 0
    steps = np.diff(np.eye(6), axis=0)
    system = np.diag(weekly(weights)[:, 0]) + steps.T @ steps * 2 / 0.1
    smoothed = Smoother(weights, noise=np.array([2.0]), moves=np.array([0.1]))(weights * values)
    assert smoothed[::7] == pytest.approx(np.linalg.solve(system, weekly(weights * values)))


def test_restless_products_are_told_from_steady_ones():
    rng = random()
    walk = rng.normal(0, [0] * 20 + [0.25] * 20, (20, 40)).cumsum(axis=0).repeat(7, axis=0)
    totals = rng.poisson(40 * np.exp(walk)).astype(float)
    moves = np.sqrt(weekly_moves(totals, totals.mean(axis=0) * np.ones_like(totals), np.ones(40)))
    assert moves[:20].max() < 0.04
    assert np.median(moves[20:]) == pytest.approx(0.25, rel=0.2)
