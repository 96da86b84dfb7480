"""Scale a market to the clicks and the conversion rate that a shop should have at some bids."""

from dataclasses import replace

import numpy as np
from scipy.special import expit, logit

from shopbid.contracts.arrays import Floats
from shopbid_adapters.mock.truth import Truth


def clicked_at(truth: Truth, bids: Floats, daily_clicks_per_product: float) -> Truth:
    return replace(truth, demand=truth.demand * daily_clicks_per_product / truth.clicks(bids).mean())


def converting_at(truth: Truth, log_odds: Floats, bids: Floats, rate: float) -> Truth:
    """Shift the log odds of a sale until all the clicks at these bids convert at `rate`."""
    clicks, shift = truth.clicks(bids), logit(rate)
    for _ in range(5):
        truth = replace(truth, base_rate=expit(log_odds + shift))
        shift += logit(rate) - logit(np.average(truth.conversion_rate(bids), weights=clicks))
    return truth
