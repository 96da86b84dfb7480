"""The exponential regression of the click-through rate, CTR = a1 * exp(a2 * x) (Mirza, section 4.2.2).

The report takes the bid for x, and finds that only the position works. The agents use one or the other.
"""

import numpy as np

from shopbid.contracts.arrays import Floats

_NEWTON_STEPS = 2
_LONGEST_STEP = 1.0


class CtrRegression:
    """One Poisson regression per query, under a normal prior on log a1 and a2. Days without clicks count too."""

    def __init__(self, a1: Floats, a2: Floats, prior_deviations: tuple[float, float]) -> None:
        self._prior = np.column_stack([np.log(a1), a2])
        self._precision = np.diag(np.power(prior_deviations, -2.0))
        self._fit = self._prior.copy()
        self._days = np.empty((3, len(a1), 0))

    def at(self, x: Floats) -> Floats:
        """Queries by values of x."""
        return np.exp(self._fit[:, :1] + self._fit[:, 1:] * x)

    def observe(self, x: Floats, impressions: Floats, clicks: Floats) -> None:
        """Add a day. The last fit is so close that a few Newton steps suffice."""
        self._days = np.dstack([self._days, np.nan_to_num([x, impressions, clicks])])
        x, impressions, clicks = self._days
        design = np.stack([np.ones_like(x), x], axis=1)
        for _ in range(_NEWTON_STEPS):
            expected = impressions * self.at(x)
            gradient = np.einsum("qid,qd->qi", design, clicks - expected)
            gradient -= (self._fit - self._prior) @ self._precision
            curvature = (design * expected[:, None]) @ design.swapaxes(1, 2) + self._precision
            step = np.linalg.solve(curvature, gradient[..., None])[..., 0]
            self._fit += step / np.maximum(np.abs(step).max(axis=1, keepdims=True) / _LONGEST_STEP, 1)
