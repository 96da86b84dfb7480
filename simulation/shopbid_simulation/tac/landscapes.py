"""What each bid on the ladder would bring per search: by the report's regression, or by way of the rivals."""

from typing import NamedTuple

import numpy as np

from shopbid.contracts.arrays import Floats, ratio
from shopbid_simulation.tac import rules
from shopbid_simulation.tac.ctr import CtrRegression
from shopbid_simulation.tac.game import REPORT_DELAY_DAYS
from shopbid_simulation.tac.rival_model import LADDER, RivalModel, below
from shopbid_simulation.tac.rules import QUERIES, SLOTS, Briefing, Report

_AD_EFFECT = rules.AD_EFFECT_RANGE.mean(axis=0)
_PROMOTION_LIFT = rules.with_odds(_AD_EFFECT, 1 + rules.PROMOTION_BONUS) / _AD_EFFECT


class Landscape(NamedTuple):
    """Per search, as queries by rungs."""

    clicks: Floats
    cost: Floats


class ByRegression:
    """As printed: CTR is exponential in the bid, and a click costs the bid."""

    def __init__(self) -> None:
        # The first guess: an ad reaches the top, and its full CTR, at half of what a plain click is worth.
        slope = 8 / (rules.UNIT_PROFIT * rules.BASE_CONVERSION)
        self._ctr = CtrRegression(_AD_EFFECT / 60, slope, prior_deviations=(0.5, 0.3))

    def observe(self, bids: Floats, report: Report, searches: Floats) -> None:
        self._ctr.observe(bids, searches, report.clicks)

    def landscape(self) -> Landscape:
        clicks = np.minimum(self._ctr.at(LADDER), rules.AD_EFFECT_RANGE[1, :, None])
        return Landscape(clicks, clicks * LADDER)


class ByPosition:
    """The bid decides the position and the price, and CTR is exponential in the position."""

    def __init__(self, briefing: Briefing, random: np.random.Generator) -> None:
        self.rivals = RivalModel(briefing, random)
        self._promoted_lift = _PROMOTION_LIFT if briefing.promoted_slots else np.ones(QUERIES)
        reading_on = rules.CONTINUATION_RANGE.mean(axis=0) * (1 - _AD_EFFECT * rules.BASE_CONVERSION / 2)
        self._ctr = CtrRegression(_AD_EFFECT, np.log(reading_on), prior_deviations=(0.1, 0.2))

    def observe(self, bids: Floats, report: Report, searches: Floats) -> None:
        self.rivals.observe(bids, report)
        lift = 1 + (self._promoted_lift - 1) * ratio(report.promoted_impressions, report.impressions, 0)
        self._ctr.observe(report.position - 1, report.impressions * lift, report.clicks)

    def landscape(self) -> Landscape:
        rungs = self.rivals.thresholds(REPORT_DELAY_DAYS)
        ctr = self._ctr.at(np.arange(SLOTS, dtype=float))
        ctr = np.column_stack([ctr[:, 0] * self._promoted_lift, ctr])[:, None]
        cell = (np.arange(QUERIES)[:, None, None] * len(LADDER) + rungs).ravel()

        def mean_by_bid(by_place: Floats) -> Floats:
            # Passing a place's threshold adds what it has over the next place down.
            gain = -np.diff(np.broadcast_to(by_place, rungs.shape), axis=-1, append=0)
            at_rung = np.bincount(cell, gain.ravel(), QUERIES * len(LADDER)).reshape(QUERIES, -1)
            return below(at_rung.astype(float)) / rungs.shape[1]

        return Landscape(mean_by_bid(ctr), mean_by_bid(ctr * LADDER[rungs]))
