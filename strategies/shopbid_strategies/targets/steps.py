"""Each campaign's best target, and the step to take toward it."""

import numpy as np

from shopbid.contracts.arrays import Bools, Floats, ratio
from shopbid.contracts.steering import Targets
from shopbid_strategies.targets.curves import LEVELS, Sums, nearest
from shopbid_strategies.targets.model import Model
from shopbid_strategies.targets.response import RANGE, paired_normals

_PROBE_WEEKS, _SMALLEST_PROBE, _LARGEST_PROBE = 10, 0.04, 0.09
_SURE = 0.2
# Bidding too much loses more than bidding too little.
_DOUBTFUL_RAISE, _DOUBTFUL_CUT = 0.15, 0.1


def choose_targets(model: Model, sums: Sums, serving: Bools, steered: Bools, boost: Floats) -> Targets:
    """`sums` is what each campaign holds or, unless it is `serving`, will hold."""
    curves, response, target = model.curves, model.response, model.levels.target
    each = np.arange(len(target))
    doubt = np.hypot(model.delivery_sd, model.evidence.following_sd / 2 / response.slope.mean(axis=0))
    luck = np.exp(doubt * paired_normals(len(each), stream=1))
    profits = curves.profit(sums._replace(gross_profit=sums.gross_profit * luck))
    now = nearest(np.log(ratio(sums.value, sums.cost * model.delivery * target, 1)))
    drawn = LEVELS[profits.argmax(axis=-1)]
    # The median stays with the merchant's own target for as long as that may well be right.
    best = nearest(np.median(drawn, axis=0))
    gains = profits[:, each, best] - profits[:, each, now]
    pays = gains.sum(axis=0) > 0
    best, gains = np.where(pays, best, now), gains * (pays & serving)

    slope = response.slope * np.exp(-response.saturation[:, None] * LEVELS[now])
    probe = _probes(slope, model.evidence.weekly_information) * (steered & serving)
    # A step goes far only as far as nearly all draws agree; a shorter one will soon tell the rest.
    at_least, at_most = np.quantile(drawn - LEVELS[now], (_SURE, 1 - _SURE), axis=0) + np.log(boost)
    step = LEVELS[best] - LEVELS[now] + np.log(boost)
    step += np.where(step < 0, -probe, probe)
    step = np.clip(step, np.minimum(at_most, -_DOUBTFUL_RAISE), np.maximum(at_least, _DOUBTFUL_CUT))

    def target_at(level: Floats) -> Floats:
        return np.where(sums.cost > 0, target * np.exp(LEVELS[now] - level), np.nan)

    highest, lowest = np.quantile(drawn, RANGE, axis=0)
    return Targets(
        wanted=target_at(LEVELS[now] + step),
        probing=probe > 0,
        best=target_at(LEVELS[best]),
        best_low=target_at(np.maximum(lowest, LEVELS[best])),
        best_high=target_at(np.minimum(highest, LEVELS[best])),
        break_even=ratio(sums.value, sums.gross_profit, np.where(sums.value > 0, np.inf, np.nan)),
        cost=sums.cost * curves.cost[:, each, now].mean(axis=0) * serving,
        roas=model.delivery * target,
        sale_value=ratio(sums.value, sums.conversions),
        boost=boost,
        elasticity=np.median(slope / (1 + slope), axis=0),
        gain=np.median(gains, axis=0).clip(0),
        gain_low=np.quantile(gains, RANGE[0], axis=0),
        gain_high=np.quantile(gains, RANGE[1], axis=0),
    )


def _probes(slope: Floats, weekly_information: Floats) -> Floats:
    """Each step goes this far past the best target: as far as what that teaches is worth."""
    curvature = np.mean(slope * (1 + slope), axis=0)
    information = weekly_information * curvature**2
    known = 1 / np.maximum(np.log1p(1 / slope).var(axis=0), 1e-6)
    size = np.sqrt(np.maximum(ratio(np.sqrt(_PROBE_WEEKS * information) - known, information, 0), 0))
    size = np.minimum(size, _LARGEST_PROBE / np.sqrt(np.maximum(curvature / 2, 1)))
    # A small shop would chase noise for months.
    return size * (size >= _SMALLEST_PROBE) * (_PROBE_WEEKS * information * size**2 > known)
