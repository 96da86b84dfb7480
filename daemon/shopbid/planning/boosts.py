"""`boost`: the factor by which a sale counts for more, or less, in bidding."""

from datetime import date

import numpy as np

from shopbid.config.models import Policy
from shopbid.contracts.arrays import Floats
from shopbid.contracts.record import Products
from shopbid.planning.products import matching


def boost_factors(products: Products, policy: Policy, today: date) -> Floats | None:
    """None if no product has one today."""
    rules = [
        (rule.match, rule.boost)
        for rule in policy.overrides
        if rule.boost is not None and (rule.start or today) <= today <= (rule.end or today)
    ]
    factors = np.ones(len(products) if rules else 0)
    for match, boost in rules:
        factors[matching(products, match)] = 1 + boost
    return factors if (factors != 1).any() else None
