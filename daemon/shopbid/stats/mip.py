"""The three conditions that make a product a much-information product (thesis, section 2.3)."""

from functools import partial
from statistics import NormalDist

import numpy as np

from shopbid.config.models import MipThresholds
from shopbid.contracts.arrays import Floats
from shopbid.contracts.mip import MipCheck, laplace_rate
from shopbid.contracts.record import History
from shopbid.stats.truncated_poisson import fit_truncated_poisson


def adjusted_wald(conversions: Floats, clicks: Floats, confidence: float) -> tuple[Floats, Floats]:
    """Agresti and Coull's interval, equal to statsmodels', whose import would add a second to every cycle."""
    z = NormalDist().inv_cdf((1 + confidence) / 2)
    trials = clicks + z**2
    centre = (np.minimum(conversions, clicks) + z**2 / 2) / trials
    half_width = z * np.sqrt(centre * (1 - centre) / trials)
    return np.maximum(centre - half_width, 0), np.minimum(centre + half_width, 1)


def check_mip(history: History, thresholds: MipThresholds) -> MipCheck:
    rows = history.rows
    clicks = history.per_product(rows.clicks * rows.trusted)
    conversions = history.per_product(rows.conversions * rows.trusted)
    rate = laplace_rate(conversions, clicks)
    low, high = adjusted_wald(conversions, clicks, thresholds.confidence)
    rate_known = (high < thresholds.upper_factor * rate) & (low > thresholds.lower_factor * rate)

    used = np.flatnonzero(rate_known[rows.product])
    used = used[(rows.clicks[used] >= 1) & (rows.cost[used] > 0)]
    used = used[history.ordinary[rows.day[used], rows.product[used]]]
    daily_clicks = rows.clicks[used].astype(float)
    log_cpc = np.log(rows.cost[used] / daily_clicks)
    fit = fit_truncated_poisson(rows.product[used], log_cpc, daily_clicks, len(rate))

    # A fit that does not exist has no sign, and fails the last condition.
    verdict = np.where(fit.slope <= 0, 2, np.where(fit.p_value < thresholds.significance, 0, 3))
    verdict = np.where(rate_known, verdict, 1).astype(np.int8)
    recheck = partial(check_mip, thresholds=thresholds)
    return MipCheck(
        verdict, clicks, conversions, rate, low, high, fit.intercept, fit.slope, fit.p_value, recheck
    )
