"""Set SHOPBID_TEST_SEED to run the tests that use this module on other random draws."""

import os

import numpy as np
from scipy.stats import norm

# How often a statistical bound may fail sound code, and that chance in standard errors either way: 3.9.
FALSE_FAILURE = 1e-4
Z = norm.isf(FALSE_FAILURE / 2)

_SHIFT = 1000 * int(os.environ.get("SHOPBID_TEST_SEED", "0"))


def seed(stream=0):
    return _SHIFT + stream


def random(stream=0):
    return np.random.default_rng(seed(stream))
