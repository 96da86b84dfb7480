"""The three conditions that make a product a much-information product (thesis, section 2.3)."""

from dataclasses import dataclass
from statistics import NormalDist
from typing import TYPE_CHECKING

import numpy as np

from shopbid.arrays import Bools, Floats, Ints, ReadOnlyArrays
from shopbid.stats.truncated_poisson import fit_truncated_poisson

if TYPE_CHECKING:
    from shopbid.config.models import MipThresholds
    from shopbid.contracts.record import History

MIP_VERDICTS = ("mip", "rate-uncertain", "slope-not-positive", "slope-not-significant")


@dataclass(frozen=True, eq=False)
class MipCheck(ReadOnlyArrays):
    verdict: Ints
    """Index into `MIP_VERDICTS`: 0 for a MIP, else the first condition that the product fails."""
    clicks: Floats
    conversions: Floats
    """Both count trusted rows only."""
    rate: Floats
    """Laplace's estimate."""
    rate_low: Floats
    rate_high: Floats
    intercept: Floats
    slope: Floats
    p_value: Floats
    """These three are NaN where the fit does not exist, or the first condition already fails."""
    thresholds: MipThresholds

    @property
    def is_mip(self) -> Bools:
        return self.verdict == 0


def laplace_rate(conversions: Floats, clicks: Floats) -> Floats:
    """Platforms can book more conversions than clicks; the excess is not counted."""
    return (np.minimum(conversions, clicks) + 1) / (clicks + 2)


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
    return MipCheck(
        verdict, clicks, conversions, rate, low, high, fit.intercept, fit.slope, fit.p_value, thresholds
    )
