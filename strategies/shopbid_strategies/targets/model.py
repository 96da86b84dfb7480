"""What every item and campaign would cost and earn at any level of bids.

Levels count from an anchor, the campaign's recent bids. The tiers share one, since items move between them.
"""

from functools import cached_property

import numpy as np

from shopbid.contracts.arrays import Floats, Ints, blocks, ratio, sums_by
from shopbid.contracts.late_orders import value_maturity
from shopbid.contracts.steering import SteeringRecord
from shopbid_strategies.targets.curves import Curves, Sums
from shopbid_strategies.targets.errors import platform_errors
from shopbid_strategies.targets.evidence import log_reach, weigh_evidence
from shopbid_strategies.targets.levels import fit_levels
from shopbid_strategies.targets.response import Response, fit_response
from shopbid_strategies.targets.series import daily_series

_TRAFFIC_HALF_LIFE_DAYS, _DELIVERY_HALF_LIFE_DAYS = 14, 45
# How far a campaign's ROAS differs from its target: lastingly, and for a week or two, counted for each day.
_DELIVERY_SD, _PASSING_MISS_VARIANCE = 0.035, 0.07
_OPENING_DAYS = 14
_SIMULATED_ELASTICITIES = (0.15, 0.85)


class Model:
    def __init__(self, record: SteeringRecord) -> None:
        self._record, campaigns, history = record, record.campaigns, record.history
        self.levels = levels = fit_levels(record)
        self.errors = platform_errors(record, levels)
        self.in_tiers = np.append(campaigns.tier, False)[record.item_campaign]
        self._pool = np.where(campaigns.tier, np.argmax(campaigns.tier), np.arange(len(campaigns)))

        rows, span = history.rows, levels.rows
        item, day, campaign = rows.product[span], rows.day[span], record.row_campaign[span]
        self._age = np.arange(history.days)[::-1, None]
        recency = 0.5 ** (self._age / _TRAFFIC_HALF_LIFE_DAYS) * history.covered[:, None]
        recency[: day[0]] = 0
        recency /= recency.sum()
        weight = recency * self.levels.spent + 1e-12
        self._anchor = self.pooled(weight * levels.log_level) / self.pooled(weight)
        # Ads without a product are taken to grow with those that have one.
        self._overhead = 1 + self.pooled(recency * campaigns.other_cost) / self.pooled(weight)
        self.delivery, self.delivery_sd = self._delivered()

        predicted = rows.clicks[span] * levels.predicted[item] * levels.day_factor[day]
        value = predicted * self.errors[item]
        gross, earned = levels.by_cell(value * self._profit_share(item, campaign)), levels.by_cell(value)
        # Targets that never moved teach nothing, and only a steered campaign asks what a probe would.
        informative = (
            campaigns.steered.any() or np.ptp(levels.targets, axis=0).any() or levels.tiers_in_use.any()
        )
        series = daily_series(record, levels, self.errors) if informative else None
        self.evidence = weigh_evidence(series, self._anchor)
        self._relative_slope = np.exp(-self.evidence.tilt * levels.dearness)
        self.response = self._response(ratio(self.pooled(recency * gross), self.pooled(recency * earned), 0))
        due = (value / record.order_value[item]) @ (rows.trusted[span] * history.maturity[day])
        self._order_factor = ratio(rows.trusted[span] @ rows.conversions[span], due, 0)

        slope, saturation = self.response.slope.mean(axis=0), float(self.response.saturation.mean())
        reach = np.exp(slope * log_reach(np.clip(levels.log_level - self._anchor, -1.5, 1.5), saturation))
        traffic, movable = predicted * (recency / reach).ravel()[levels.cell], campaigns.tier[campaign]
        fixed = np.flatnonzero(~movable)
        parts = (fixed[block] for block in blocks(len(fixed)))
        self._fixed = np.sum(
            [
                self._sums(traffic[part], item[part], campaign[part]).by(campaign[part], len(campaigns))
                for part in parts
            ],
            axis=0,
        )
        own = sums_by(item, traffic * (movable | ~self.in_tiers[item]), len(record.products))
        # An item without clicks weighs next to nothing, and is still sorted by its margin.
        self.items = self._sums(own + 1e-4 * own.mean() + 1e-12, slice(None), record.item_campaign)

    def pooled(self, matrix: Floats) -> Floats:
        """Per campaign, the sum over days; over all the tiers for a tier."""
        return sums_by(self._pool, matrix.sum(axis=0), len(self._pool))[self._pool]

    def campaigns(self, item_campaign: Ints) -> Sums:
        """With the tiers' items in these campaigns."""
        moving = self.items.by(np.where(self.in_tiers, item_campaign, -1), len(self._pool))
        return Sums._make(np.add(moving, self._fixed))

    @cached_property
    def curves(self) -> Curves:
        """Draws by campaigns."""
        return Curves.of(self.response.slope, self.response.saturation[:, None])

    def common_curves(self, weights: Floats) -> Curves:
        """Per draw, for an item that may be in any of the campaigns with a weight."""
        return Curves.of(np.average(self.response.slope, 1, weights + 1e-12), self.response.saturation)

    def for_common_curves(self) -> Sums:
        """The items, rescaled so that one curve for all gives each its own gain from a small change of level."""
        slope, (cost, value, gross_profit, conversions) = np.median(self.response.slope), self.items
        relative = self._relative_slope / np.average(self._relative_slope, weights=cost)
        dearer = (1 + slope * relative) / (1 + slope)
        return Sums(cost * dearer, value * dearer, gross_profit * relative, conversions)

    def _sums(self, traffic: Floats, item: Ints | slice, campaign: Ints) -> Sums:
        """`traffic` is the value that the platform predicts."""
        record, value = self._record, traffic * self.errors[item]
        orders = value / record.order_value[item] * self._order_factor
        value *= (self.delivery * self._overhead)[campaign]
        cost = traffic * (np.exp(self._anchor) * self._overhead)[campaign]
        return Sums(cost, value, value * self._profit_share(item, campaign), orders)

    def _profit_share(self, item: Ints | slice, campaign: Ints) -> Floats:
        share, offset = self._record.profit_share[item], self._record.campaigns.profit_offset
        return share + offset[campaign] if offset.any() else share

    def _response(self, profit_share: Floats) -> Response:
        to_multiple, first_day = profit_share * self.delivery, np.argmax(self.levels.spent.any(axis=1))
        opening = slice(first_day, first_day + _OPENING_DAYS)
        merchants = np.average(
            (self.levels.targets * to_multiple)[opening], weights=self.levels.spent[opening]
        )
        elasticity = np.clip(self._record.campaigns.simulated_elasticity, *_SIMULATED_ELASTICITIES)
        multiple = np.clip(to_multiple * np.exp(-self._anchor), 0.5, 10)
        relative_slope = np.exp(self.levels.tier_means(self._record, np.log(self._relative_slope)))
        return fit_response(
            self.evidence, multiple, relative_slope, max(float(merchants), 0.5), elasticity / (1 - elasticity)
        )

    def _delivered(self) -> tuple[Floats, Floats]:
        """Each campaign's ROAS over its target, and the doubt about the log of that."""
        levels, history, campaigns = self.levels, self._record.history, self._record.campaigns
        cost, value, orders = (
            each[levels.rows] * history.rows.trusted[levels.rows]
            for each in (history.rows.cost, history.rows.reported_value, history.rows.conversions)
        )
        sold = np.flatnonzero(orders > 0)
        luck = levels.by_cell(value[sold] ** 2 / orders[sold], sold)
        cost, value = map(levels.by_cell, (cost, value))
        sound = ratio(cost, levels.spent, 0)
        # The newest days rest on the lag curve, which may be wrong.
        weight = 0.5 ** (self._age / _DELIVERY_HALF_LIFE_DAYS) * history.maturity[:, None] ** 8
        due = (
            (cost + sound * campaigns.other_cost)
            * levels.settled_targets
            * value_maturity(history.maturity)[:, None]
        )
        found = ratio(
            self.pooled(weight * (value + sound * campaigns.other_value)), self.pooled(weight * due), 1
        )
        found = np.clip(found, 0.3, 3)
        squares = self.pooled(weight**2 * (luck + _PASSING_MISS_VARIANCE * due**2))
        noise = ratio(squares, self.pooled(weight * value) ** 2, 1e6)
        # A miss far beyond chance is believed. Without a target, there is only what was found.
        variance = np.maximum(_DELIVERY_SD**2, (np.log(found) ** 2 - 9 * noise) / 2)
        variance = np.where(campaigns.target > 0, variance, 1)
        trust = variance / (variance + noise)
        return found**trust, np.sqrt(variance * (1 - trust))
