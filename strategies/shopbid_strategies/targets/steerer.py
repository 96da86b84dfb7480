"""Set each target where one more unit of spend earns one unit of profit, and sort items by what that target is."""

import numpy as np

from shopbid.contracts.arrays import Floats, Ints, ratio, sums_by
from shopbid.contracts.steering import SteeringRecord, Targets, TierAdvice, Tiering
from shopbid_strategies.targets.curves import MONTH_DAYS, Curves, Sums
from shopbid_strategies.targets.cuts import best_cuts
from shopbid_strategies.targets.model import Model
from shopbid_strategies.targets.response import RANGE
from shopbid_strategies.targets.steps import choose_targets
from shopbid_strategies.targets.tiers import ROOM_TO_OPEN, place_items

_MOST_ADVISED_TIERS = 5
# Each tier is a campaign to look after, so the fewest are advised that bring this share of the gain.
_ENOUGH_OF_GAIN = 0.85
_EMPTY_SHARE = 1e-3
_YOUNG_DAYS = 26


class MarginalSteering:
    def __init__(self, record: SteeringRecord) -> None:
        """The history must have clicks that cost something."""
        self._record, self._model = record, Model(record)
        model, tiers = self._model, np.flatnonzero(record.campaigns.tier)
        self._wanted, self._planned = record.item_campaign.copy(), record.item_campaign.copy()
        self._gain, self._urgent = np.zeros(len(self._wanted)), np.zeros(len(self._wanted), dtype=bool)
        if not (rows := model.in_tiers).any():
            return
        items, campaign = model.for_common_curves().of(rows), record.item_campaign[rows]
        if record.boost is not None:
            items = items._replace(gross_profit=items.gross_profit * record.boost[rows])
        placing = place_items(
            items,
            np.searchsorted(tiers, campaign),
            record.movable[rows],
            model.common_curves(sums_by(campaign, items.cost, len(record.campaigns))).mean(),
            np.log(model.levels.target * model.delivery)[tiers],
            np.log1p(record.max_step or np.inf),
            record.min_conversions,
        )
        # In their first weeks, the tiers are drawn anew at once as the curves become known.
        young = model.levels.tiers_in_use.sum() < _YOUNG_DAYS
        self._wanted[rows], self._planned[rows] = tiers[placing.place], tiers[placing.planned]
        self._gain[rows], self._urgent[rows] = placing.gain, placing.urgent | (young and placing.recast)

    def tiering(self) -> Tiering:
        record, model = self._record, self._model
        multiple = (1 + 1 / np.median(model.response.slope, axis=0)) / model.delivery
        best = ratio(multiple[record.item_campaign], record.profit_share * model.errors)
        return Tiering(self._wanted, self._gain, self._urgent, model.items.cost, model.errors, best)

    def targets(self, item_campaign: Ints) -> Targets:
        model = self._model
        sums = model.campaigns(item_campaign)
        serving = sums.cost > _EMPTY_SHARE * model.pooled(sums.cost[None])
        if not serving.all():
            # An empty tier's target goes ahead, to be right when its items come.
            sums = Sums._make(np.where(serving, sums, model.campaigns(self._planned)))
        boost = np.where(serving, self._boosts(item_campaign), self._boosts(self._planned))
        return choose_targets(model, sums, serving, self._record.campaigns.steered, boost)

    def _boosts(self, item_campaign: Ints) -> Floats:
        count, boost = len(self._record.campaigns), self._record.boost
        if boost is None:
            return np.ones(count)
        earned = np.maximum(self._model.items.gross_profit, 0)
        boosted, plain = (
            sums_by(item_campaign + 1, each, count + 1)[1:] for each in (earned * boost, earned)
        )
        return ratio(boosted, plain, 1)

    def tier_advice(self) -> TierAdvice:
        record, placed = self._record, self._record.item_campaign >= 0
        if not placed.any():
            return TierAdvice()
        items = self._model.for_common_curves().of(placed)
        held = items.by(record.item_campaign[placed], len(record.campaigns))
        curves = self._model.common_curves(held.cost)
        least = ROOM_TO_OPEN * record.min_conversions

        def earned(sums: Sums) -> Floats:
            return Curves(curves.sales[:, None], curves.cost[:, None]).profit(sums).max(axis=-1).sum(axis=-1)

        # A small shop's curves are so uncertain that their mean promises many times its sales.
        conversions = MONTH_DAYS * items.conversions.sum()
        most_tiers = int(np.clip(ratio(conversions, record.min_conversions, np.inf), 1, _MOST_ADVISED_TIERS))
        options = [best_cuts(items, curves.mean(), most, least) for most in range(1, most_tiers + 1)]
        profits = np.array([earned(items.by(each.tier, len(each.level))) for each in options])
        added = np.median(profits - profits[0], axis=1)
        chosen = int(np.argmax(added >= _ENOUGH_OF_GAIN * added.max()))
        cuts, gains = options[chosen], np.maximum(profits[chosen] - earned(held), 0)
        return TierAdvice(
            float(conversions), len(cuts.level), *map(float, (np.median(gains), *np.quantile(gains, RANGE)))
        )


def steer(record: SteeringRecord) -> MarginalSteering:
    return MarginalSteering(record)
