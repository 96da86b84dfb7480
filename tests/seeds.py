"""Set SHOPBID_TEST_SEED to run the tests that use this module on other random draws."""

import os

import numpy as np

_SHIFT = 1000 * int(os.environ.get("SHOPBID_TEST_SEED", "0"))


def seed(stream=0):
    return _SHIFT + stream


def random(stream=0):
    return np.random.default_rng(seed(stream))
