import numpy as np
import pytest

from shopbid_strategies.pooled.levels import Smoother, weekly, weekly_moves
from tests.seeds import Z, random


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
    # Chance moves a week's 280 clicks by 6%, which must not pass for a move of the level.
    assert np.median(moves[:20]) < 1 / np.sqrt(280)
    # The log of a deviation from 19 steps has a variance of 1 / 38; a median of 20 has pi / 40 of that.
    assert np.log(np.median(moves[20:]) / 0.25) == pytest.approx(0, abs=Z * np.sqrt(np.pi / 40 / 38))
