"""The bids as a side of the account's goals, and what meeting those does to them."""

from dataclasses import replace
from functools import cached_property

import numpy as np
import pandas as pd

from shopbid.contracts.arrays import Bools, Floats, Ints, ratio
from shopbid.contracts.keys import campaign_keys
from shopbid.contracts.money import MICROS
from shopbid.planning.goals.constraints import PLATFORM
from shopbid.planning.goals.meeting import Met
from shopbid.planning.goals.month import days_left, promotion_factors, weekday_factors
from shopbid.planning.goals.sides import Spend, Use, counted_value, spend_of
from shopbid.planning.limits.campaign_budget import campaign_budgets
from shopbid.planning.limits.draft import Draft, on_unit
from shopbid.planning.steering.record import reported_economics

_VALUE_DAYS = 91
_PROBED_LEVEL = 0.8
_BASKETS = (0.2, 20)


class BidSide:
    def __init__(self, draft: Draft, *, stays: bool = False) -> None:
        """A side that `stays` will not be pushed, so the other must do without its help."""
        self._draft, self._forecast, self._history = draft, draft.forecast, draft.record.history
        self._stays, self.boost = stays, 1.0 if draft.boost is None else draft.boost

    @property
    def held(self) -> bool:
        vetted = self._draft.vetted
        return bool(len(self._draft.bids) and (vetted.worthless or vetted.held))

    @cached_property
    def spend(self) -> Spend:
        history, inputs = self._history, self._draft.inputs
        return spend_of(history, inputs.today, history.per_day(history.rows.cost), inputs.unmatched_cost)

    @cached_property
    def campaign(self) -> Ints:
        return pd.factorize(campaign_keys(self._draft.record.products.table)[0])[0]

    @cached_property
    def campaigns(self) -> pd.DataFrame:
        draft = self._draft
        if draft.inputs.ran_out is None and not draft.policy.limits.campaign_budgets:
            return self._named().assign(**{PLATFORM: np.inf}, cost_factor=1.0)
        budget, factor = campaign_budgets(draft, self.campaign)
        return self._named().assign(**{PLATFORM: budget}, cost_factor=factor)

    def _named(self) -> pd.DataFrame:
        first = np.flatnonzero(np.diff(np.maximum.accumulate(self.campaign), prepend=-1))
        table = self._draft.record.products.table.iloc[first]
        row, keys = campaign_keys(table)
        return pd.DataFrame({"key": keys.to_numpy()[row], "campaign": table.get("campaign", "")}).reset_index(
            drop=True
        )

    @property
    def managed(self) -> Bools:
        return np.ones(len(self.wanted), dtype=bool)

    @property
    def sale_profit(self) -> Floats:
        return self._forecast.sale_profit

    @cached_property
    def sale_value(self) -> Floats:
        """In proportion to what the tag reports and the basket, at the level that the last months' orders show."""
        history, products = self._history, self._draft.record.products
        basket = np.clip(ratio(self.sale_profit + products.order_cost, products.goods_profit, 1), *_BASKETS)
        economics = self._draft.policy.economics
        value = np.nan_to_num(products.price) * basket
        if economics.conversion_value in ("profit", "net-revenue"):
            value = reported_economics(history, products, economics)[1] * basket
        rows, span = history.rows, history.rows_from(history.days - _VALUE_DAYS)
        sold = span.start + np.flatnonzero(rows.conversions[span])
        expected = rows.conversions[sold] * value[rows.product[sold]] * rows.trusted[sold]
        found = counted_value(history, economics)[sold] @ (expected > 0)
        return value * ratio(found, expected.sum(), 1)

    @cached_property
    def wanted(self) -> Floats:
        return self.in_force if self._stays else self._draft.in_range(self._draft.bids)

    @property
    def in_force(self) -> Floats:
        return self._draft.live / MICROS

    def lowered(self, worth: Floats, dearer: Floats) -> Floats:
        if self._stays:
            return self.wanted
        share = ratio(self._forecast.bid_factor(worth / dearer**self._budget_weights), self._boost_factor, 0)
        return self._scaled(np.minimum(share, 1))

    def best(self, level: float) -> Floats:
        factor = level**self._bid_elasticity
        return self._scaled(factor if self._draft.boost is None else ratio(factor, self._boost_factor, 1))

    def use(self, settings: Floats) -> Use:
        _, cost, conversions = self._forecast.at(settings)
        return Use(settings, cost, conversions * self.sale_value, conversions)

    def month_cost(self, use: Use) -> Floats:
        return use.cost * self._month_days

    @cached_property
    def _month_days(self) -> float:
        """The rest of the month, in days like today."""
        draft, today = self._draft, self._draft.inputs.today
        days = days_left(today)
        promoted = promotion_factors(
            draft.policy, draft.record.products, self._forecast.recent.cost, today, days
        )
        return float(weekday_factors(self.spend, days) @ promoted / promoted[0])

    def _scaled(self, factor: Floats) -> Floats:
        draft = self._draft
        return draft.in_range(
            np.where(draft.scalable, on_unit(draft.bids / MICROS * factor, draft.unit), draft.bids)
        )

    @cached_property
    def _bid_elasticity(self) -> Floats:
        """To the profit of a sale. Finding the best bids anew at each level would double a plan's time."""
        factor = self._forecast.bid_factor(_PROBED_LEVEL * self.sale_profit)
        return np.log(np.where(factor > 0, factor, _PROBED_LEVEL)) / np.log(_PROBED_LEVEL)

    @cached_property
    def _boost_factor(self) -> Floats | float:
        return 1.0 if self._draft.boost is None else self._forecast.bid_factor(self.sale_profit * self.boost)

    @cached_property
    def _budget_weights(self) -> Floats | float:
        """Without a forecast, a budget cuts deepest where the bid takes most of what a click earns."""
        forecast = self._forecast
        if forecast.of_strategy is not None:
            return 1.0
        cost = forecast.at(self.wanted).cost
        returns = ratio(forecast.sale_profit * forecast.plain_rate * forecast.record.uplift, self.wanted, 0)
        return np.clip(ratio(ratio(cost @ returns, cost.sum(), 0), returns, 1), 0.5, 2)


def keep_goals(draft: Draft, met: Met) -> Draft:
    """The bids are the first of the sides that met."""
    if not met.settings:
        return draft
    bids = np.rint(met.settings[0] * MICROS)
    for goal, units in met.limited_by[0].items():
        draft = draft.moved(goal, np.where(units & draft.scalable, bids, draft.bids))
    # The strategy's priorities are for its own targets, and would starve the cuts that a goal asks for.
    return replace(draft, priority=None)
