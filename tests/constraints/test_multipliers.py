import math

import numpy as np
import pytest
from hypothesis import given, settings
from hypothesis import strategies as st

from shopbid.stats.multipliers import TOLERANCE, feedback, find_multipliers


def searched(usage, allowed, **options):
    tried = []
    options = {"elasticity": 2, "highest": 1e4, **options}
    (found,) = find_multipliers(lambda m: tried.append(m[0]) or usage(m[0]), np.array([allowed]), **options)
    return found, tried


@pytest.mark.parametrize(
    ("level", "used", "expected"),
    [(0.5, 400, 0.25), (0.25, 25, 0.5), (0.5, 100, 0.5), (0.9, 1, 1), (0.01, 0, 0.1)],
)
def test_feedback_moves_the_level_toward_the_allowance(level, used, expected):
    assert feedback(level, used, 100, elasticity=2) == pytest.approx(expected)


def test_feedback_limits_its_step():
    assert feedback(0.5, 1e6, 1, elasticity=1) == pytest.approx(0.05)


def test_a_constraint_that_does_not_bind_takes_one_trial():
    assert searched(lambda m: 100 / (1 + m), 100) == (0, [0])


def test_a_power_law_takes_one_newton_step_after_the_first_guess():
    found, tried = searched(lambda m: 800 / (1 + m) ** 3, 100)
    assert found == pytest.approx(1, abs=0.005)
    assert len(tried) == 3


def test_the_reports_exponential_ctr_gives_its_closed_form():
    # With CTR = exp(a2 * bid), the best bid is (revenue - mu) * rate - 1 / a2.
    a2, rate = 2.0, 0.3
    found, _ = searched(lambda mu: math.exp(a2 * ((10 - mu) * rate - 1 / a2)), math.exp(2), highest=10)
    assert found == pytest.approx(5, abs=0.01)


def test_a_jump_is_bracketed_closely_from_the_side_that_fits():
    found, _ = searched(lambda m: 200 if m < 3 else 50, 100)
    assert 3 <= found < 3.01


def test_an_allowance_out_of_reach_gives_the_highest_multiplier():
    assert searched(lambda m: 50 + 100 / (1 + m), 10)[0] == 1e4


@settings(derandomize=True, deadline=None)
@given(st.floats(0.3, 6), st.floats(0.02, 0.99), st.floats(0, 0.9), st.floats(0, 100))
def test_any_smooth_falling_usage_ends_just_within_the_allowance(power, share, fixed, start):
    def usage(multiplier):
        return fixed + (1 - fixed) * math.exp(-power * multiplier)

    allowed = fixed + (1 - fixed) * share
    found, tried = searched(usage, allowed, start=start)
    assert allowed * (1 - 2 * TOLERANCE) <= usage(found) <= allowed
    assert found in tried
    assert len(tried) < 25


def test_groups_are_searched_together_and_find_what_each_would_alone():
    power, allowed = np.linspace(0.5, 4, 200), np.linspace(0.05, 1.2, 200)
    tried = []
    found = find_multipliers(
        lambda m: tried.append(m) or np.exp(-power * m), allowed, elasticity=2, highest=1e4
    )
    alone = [searched(lambda m, p=p: np.exp(-p * m), each) for p, each in zip(power, allowed, strict=True)]
    assert found == pytest.approx([multiplier for multiplier, _ in alone])
    assert len(tried) == max(len(trials) for _, trials in alone)
