"""Departures from the best-looking bid that are expected to pay for themselves in what they teach."""

import numpy as np

from shopbid.contracts.arrays import Floats, ratio
from shopbid.contracts.draws import stable_uniform
from shopbid.contracts.record import Record
from shopbid_strategies.pooled.auction import Auction

# From one side to the other is then just within the default step.
_LARGEST_PROBE = 0.12
# With fewer clicks a day, a probe is not worth its API operations.
_FEWEST_CLICKS = 0.5
_LEARNING_DAYS = 7
_OPTIMISM_CONVERSIONS = 4
_SIGN_SALT = 32


def optimism(shop_conversions: float, horizon_days: float) -> float:
    """The factor on a young shop's bids. After an unlucky start, low bids would buy no clicks to mend it."""
    return 1 + (horizon_days > 0) * _OPTIMISM_CONVERSIONS / (2 * _OPTIMISM_CONVERSIONS + shop_conversions)


def probes(record: Record, auction: Auction, clicks: Floats, horizon_days: float) -> Floats:
    """A random step in the log of the bid on one day, and the opposite on the next, which show the elasticity."""
    curves, first_price = auction.curves, auction.first_price_share
    # How far the log of the best bid moves with the log of the elasticity.
    sensitivity = first_price / (curves.elasticity + first_price)
    clicks = np.where(clicks >= _FEWEST_CLICKS, clicks, 0)
    information = clicks * curves.elasticity**2
    own = _variance(information, sensitivity, curves.variance / curves.elasticity**2, horizon_days)
    usual_sensitivity = ratio(clicks @ sensitivity, clicks.sum(), 0)
    shop = _variance(float(information.sum()), usual_sensitivity, curves.shop_variance, horizon_days)
    size = np.minimum(np.sqrt(np.maximum(own, shop)), _LARGEST_PROBE) * (clicks > 0)
    pair, second_day = divmod(record.today.toordinal(), 2)
    up = (stable_uniform(record.products.identity, _SIGN_SALT, record.seed, pair) < 0.5) == second_day
    return np.where(up, size, -size)


def _variance(
    information: Floats | float, sensitivity: Floats, doubt: Floats | float, horizon_days: float
) -> Floats:
    """Of the probe. `information` is what a day teaches for each unit of it.

    Knowledge costs the same at any pace, so as much as will pay within the horizon is bought soon.
    """
    worth_knowing = sensitivity * np.sqrt(horizon_days * information)
    return np.maximum(ratio(worth_knowing - 1 / doubt, information * _LEARNING_DAYS, 0), 0)
