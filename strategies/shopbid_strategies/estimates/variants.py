"""Variants of one product, such as its sizes, convert alike. They are too few to be treated as an attribute."""

import numpy as np

from shopbid.contracts.arrays import Floats, Ints, sums_by
from shopbid.contracts.record import Products
from shopbid_strategies.estimates.shrinkage import Belief

# The share of the variance between products that variants have in common, and how many known pairs that is worth.
_SHARED_GUESS, _GUESS_PAIRS = 0.4, 3


def with_variants(peers: Belief, counts: Floats, exposure: Floats, products: Products) -> Belief:
    """What the peers predict, corrected by how each product's other variants have done."""
    member, family = _families(products)
    mean, variance, counts = peers.mean[member], peers.variance[member], counts[member]
    expected = mean * exposure[member]

    def of_others(values: Floats) -> Floats:
        return sums_by(family, values)[family] - values

    surprise = (counts - expected) * np.sqrt(variance) / (1 + variance * expected)
    known = variance * expected / (1 + variance * expected)
    # However large a family is, it is only one example.
    weight = (1 + (known + (others_known := of_others(known))) / 2) ** -2
    agreement, pairs = weight @ (surprise * of_others(surprise)), weight @ (known * others_known)
    shared = variance * np.clip((agreement + _GUESS_PAIRS * _SHARED_GUESS) / (pairs + _GUESS_PAIRS), 0, 0.9)

    own = variance - shared
    got, due = (1 + shared * of_others(each / (1 + own * expected)) for each in (counts, expected))
    belief = Belief(peers.mean.copy(), peers.variance.copy())
    belief.mean[member], belief.variance[member] = mean * got / due, own + shared / due
    return belief


def _families(products: Products) -> tuple[Ints, Ints]:
    """The products that share their parent with another, or else their title, and a code for each family."""
    family = np.full(len(products), -1)
    for column in ("item_group_id", "title"):
        if column in products.table:
            codes, names = products.table[column].array.factorize()
            named = np.asarray(names != "")[codes]
            family = np.where((family < 0) & named, codes + family.max(initial=-1) + 1, family)
    member = np.flatnonzero((family >= 0) & (np.bincount(family + 1)[family + 1] > 1))
    return member, family[member]
