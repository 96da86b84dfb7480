"""Late orders are larger, so value arrives more slowly than conversions."""

from shopbid.contracts.arrays import Floats

# In the median real shop, an order that is not shown the next morning is worth this many prompt ones.
_LATE_ORDER_SIZE = 1.4


def value_maturity(arrived_share: Floats) -> Floats:
    """The share of the value that comes with this share of the conversions."""
    return arrived_share / (arrived_share + _LATE_ORDER_SIZE * (1 - arrived_share))
