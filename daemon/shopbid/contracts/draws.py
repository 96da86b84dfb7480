"""Random numbers that belong to a product, whatever else the catalogue holds."""

import numpy as np

from shopbid.contracts.arrays import Floats, Int, Ints


def stable_uniform(identity: Ints, *salts: Int | Ints) -> Floats:
    """A number in (0, 1) per product, fixed by its identity and the salts (SplitMix64)."""
    state = identity.astype(np.uint64)
    for salt in salts:
        state = (state ^ np.asarray(salt).astype(np.uint64)) + np.uint64(0x9E3779B97F4A7C15)
        state = (state ^ (state >> np.uint64(30))) * np.uint64(0xBF58476D1CE4E5B9)
        state = (state ^ (state >> np.uint64(27))) * np.uint64(0x94D049BB133111EB)
        state ^= state >> np.uint64(31)
    return ((state >> np.uint64(12)) + 0.5) / 2.0**52
