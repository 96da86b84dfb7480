"""The platform's own bidding: in each campaign, one multiple of the value that it predicts for a click.

It works on expected values, and its misses come from the seed, so days need not be drawn to be stepped.
"""

from collections.abc import Sequence
from dataclasses import dataclass, replace
from datetime import date, timedelta
from functools import cached_property

import numpy as np
from scipy.special import ndtri

from shopbid.contracts.arrays import Bools, Floats, Ints, ratio
from shopbid.contracts.draws import stable_uniform
from shopbid.contracts.notices import Notice, NoticeKind
from shopbid_adapters.mock.automated_shop import AutomatedShop, Figures
from shopbid_adapters.mock.shop import Traffic
from shopbid_adapters.mock.truth import Truth

Notices = Sequence[tuple[int, Notice, float]]
"""A campaign's number, a notice, and its factor on the conversion rate (1 for an exclusion)."""

_MISS_STREAM, _MOVE_STREAM, _MOVE_DAYS_STREAM, _OTHER_STREAM = range(101, 105)
_MISS_MEMORY = 0.9
_LARGEST_MISS_SPREAD = 0.35
_MULTIPLIER_RANGE = (1e-4, 10)
# The weight of each past day in the platform's idea of the conversion rate, from yesterday back.
_RECENCY = 0.85 ** np.arange(42)
_LEAST_BELIEF = 0.02
# A larger change of the target, or of the products by their cost, starts a learning period.
_UNSETTLING_STEP, _UNSETTLING_SHARE = 0.1, 0.3


@dataclass(frozen=True, eq=False)
class Delivery:
    """One day. Campaigns go by their numbers."""

    automated: AutomatedShop
    day: date
    targets: Floats
    served_by: Ints
    """Each item's campaign, or -1."""
    bids: Floats
    market: Truth
    """With the demand that budgets and moves have left."""
    expected: Figures
    """Per campaign, as it really is, whatever the tag reports."""
    believed_value: Floats
    """Per campaign: what the platform expects the tag to report."""
    budget_limited: Bools
    learning: Bools
    miss: Floats
    """Per campaign: the factor by which the platform aims beside the target these days."""

    @cached_property
    def traffic(self) -> Traffic:
        return self.automated.shop.play(self.day, self.bids, self.market)

    def totals(self, age_days: int, reported: Traffic | None = None) -> tuple[Floats, Floats]:
        """Each campaign's cost and value in a report pulled that long after, with ads that show no product."""
        behaviour, count, traffic = self.automated.behaviour, len(self.learning), reported or self.traffic
        scatter = 0.5 + stable_uniform(np.arange(count), _OTHER_STREAM, self.day.toordinal())
        cost, value = (
            np.bincount(self.served_by[traffic.product], each, count)
            for each in (traffic.cost, traffic.conversions(age_days)[1])
        )
        return cost * (1 + behaviour.other_cost * scatter), value * (1 + behaviour.other_value * scatter)


class AutoBidder:
    """`step` rebinds the state and never changes it in place, so `copy.copy` forks a bidder."""

    def __init__(
        self,
        automated: AutomatedShop,
        first_day: date,
        targets: Floats | None = None,
        served_by: Ints | None = None,
        tracked: float = 1.0,
    ) -> None:
        """Starts settled, by default at the merchant's target with every item in the first campaign."""
        self.automated, self.day = automated, first_day
        self._calm = replace(automated.shop, changes=())
        items = len(automated.shop)
        self.targets = (
            np.full(len(automated.campaigns), automated.target_roas) if targets is None else targets
        )
        self.served_by = np.zeros(items, dtype=np.intp) if served_by is None else served_by
        self._count = count = len(self.targets)
        self._move_error, self._unsettled_until = np.ones(items), np.zeros(items, dtype=int)
        self._miss, self._learning_until = self._miss_noise(), np.zeros(count, dtype=int)
        self._surprises = np.full((len(_RECENCY), count), float(tracked))
        self._arrived = np.zeros(items, dtype=bool)

        market, self._multiplier = self._calm.truth(first_day), 1 / self.targets
        prediction = automated.prediction(market) * tracked
        for _ in range(8):
            cost, value, *_ = automated.figures(market, self._per_item(self._multiplier) * prediction)
            self._drift(self._per_campaign(cost), self._per_campaign(value) * tracked, self.targets, 1)

    def step(
        self,
        targets: Floats | None = None,
        budgets: Floats | None = None,
        labelled: Ints | None = None,
        notices: Notices = (),
        *,
        market: Truth | None = None,
        tracked: float = 1.0,
    ) -> Delivery:
        """Play `day`, and go on to the next. Targets and labels stay unless given; budgets are the shop's.

        `labelled` is the campaign that each item's label asks for (-1 for none), and acts from tomorrow.
        `market` replaces the shop's, unforeseen. The tag reports `tracked` times the day's real value.
        """
        automated, today = self.automated, self.day.toordinal()
        foreseen = self._calm.truth(self.day)
        market = market or (automated.shop.truth(self.day) if automated.shop.changes else foreseen)
        targets = self.targets if targets is None else np.array(targets, dtype=float)
        unsettled = today < self._unsettled_until

        adjustment, belief = self._beliefs(notices)
        bids = self._per_item(self._multiplier * adjustment * belief) * automated.prediction(foreseen)
        bids *= np.where(unsettled, self._move_error, 1)
        demand = market.demand * (1 - automated.behaviour.move_loss * unsettled)
        items = automated.figures(replace(market, demand=demand), bids)
        wanted = Figures(*map(self._per_campaign, items))
        share = np.minimum(ratio(automated.daily_budget if budgets is None else budgets, wanted.cost, 1), 1)
        expected = Figures(*(share * each for each in wanted))

        usual = ratio(foreseen.base_rate * foreseen.order_value, market.base_rate * market.order_value, 1)
        usual_value = self._per_campaign(items.value * usual)
        surprise = tracked * ratio(wanted.value, usual_value, 1) / adjustment
        self._surprises = np.vstack([surprise, self._surprises[:-1]])
        self._unsettle(targets, items.cost, wanted.cost)
        believed_value = usual_value * adjustment * belief
        self._miss = _MISS_MEMORY * self._miss + np.sqrt(1 - _MISS_MEMORY**2) * self._miss_noise()
        spread = automated.behaviour.miss_spread / np.sqrt(30 * expected.conversions + 1e-9)
        miss = np.exp(np.minimum(spread, _LARGEST_MISS_SPREAD) * self._miss * (wanted.cost > 0))
        delivery = Delivery(
            automated,
            self.day,
            targets,
            self.served_by,
            bids,
            replace(market, demand=demand * self._per_item(share)),
            expected,
            believed_value * share,
            budget_limited=share < 1,
            learning=today < self._learning_until,
            miss=miss,
        )

        self._drift(wanted.cost, believed_value, targets * miss, automated.behaviour.settling)
        self.targets, self.day = targets, self.day + timedelta(days=1)
        self._move(self.served_by if labelled is None else np.array(labelled))
        return delivery

    def _beliefs(self, notices: Notices) -> tuple[Floats, Floats]:
        """Per campaign, two factors on the conversion rate: what is announced, and what recent days showed."""
        adjustment, weights = np.ones(self._count), np.repeat(_RECENCY[:, None], self._count, axis=1)
        for campaign, notice, factor in notices:
            oldest, newest = ((self.day - day).days for day in (notice.first_day, notice.last_day))
            if notice.kind == NoticeKind.EXCLUSION:
                weights[max(newest - 1, 0) : max(oldest, 0), campaign] = 0
            elif newest <= 0 <= oldest:
                adjustment[campaign] = factor
        belief = ratio((weights * self._surprises).sum(axis=0), weights.sum(axis=0), 1)
        return adjustment, np.maximum(belief, _LEAST_BELIEF)

    def _drift(self, cost: Floats, value: Floats, aim: Floats, share: float) -> None:
        # A campaign without traffic goes by what the others get for their multipliers.
        usual_yield = ratio(self._multiplier @ value, cost.sum(), 1)
        roas = np.where(value > 0, ratio(value, cost, 1), usual_yield / self._multiplier)
        self._multiplier = np.clip(self._multiplier * (roas / aim) ** share, *_MULTIPLIER_RANGE)

    def _unsettle(self, targets: Floats, item_cost: Floats, cost: Floats) -> None:
        changed = np.abs(targets / self.targets - 1) > _UNSETTLING_STEP
        changed |= self._per_campaign(item_cost * self._arrived) > _UNSETTLING_SHARE * cost
        until = self.day.toordinal() + round(1.25 / self.automated.behaviour.settling)
        self._learning_until = np.where(changed, until, self._learning_until)

    def _move(self, served_by: Ints) -> None:
        self._arrived, self.served_by = served_by != self.served_by, served_by
        if not len(moved := np.flatnonzero(self._arrived)):
            return
        behaviour, seed, today = self.automated.behaviour, self._calm.seed, self.day.toordinal()
        error, length = (
            stable_uniform(moved, each, seed, today) for each in (_MOVE_STREAM, _MOVE_DAYS_STREAM)
        )
        self._move_error, self._unsettled_until = self._move_error.copy(), self._unsettled_until.copy()
        self._move_error[moved] = np.exp(behaviour.move_spread * ndtri(error))
        self._unsettled_until[moved] = today + np.rint(behaviour.move_days * (1 + length) / 2)

    def _miss_noise(self) -> Floats:
        return ndtri(
            stable_uniform(np.arange(self._count), _MISS_STREAM, self._calm.seed, self.day.toordinal())
        )

    def _per_item(self, per_campaign: Floats) -> Floats:
        return np.append(per_campaign, 0)[self.served_by]

    def _per_campaign(self, per_item: Floats) -> Floats:
        return np.bincount(self.served_by + 1, per_item, self._count + 1)[1:]
