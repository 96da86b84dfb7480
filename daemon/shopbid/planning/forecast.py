"""What to expect at given bids: the strategy's forecast corrected by its recent error, or a plain one."""

from functools import cached_property

import numpy as np

from shopbid.contracts.arrays import Floats, Ints, ratio
from shopbid.contracts.record import Record
from shopbid.contracts.strategy import Forecast, Outcome
from shopbid.errors import StrategyError, cause_of

CLICK_ELASTICITY = 1
COST_ELASTICITY = 2
"""How clicks and cost are taken to grow with the bid, where the strategy does not say."""

_RECENT_DAYS = 7
_PRIOR_CLICKS = 50
_CONVERSION_DAYS = 28


class ShopForecast:
    def __init__(self, record: Record, forecast: Forecast | None) -> None:
        self.record = record
        self.of_strategy = forecast
        self._days = np.flatnonzero(record.history.covered)[-_RECENT_DAYS:]

    def at(self, bids: Floats) -> Outcome:
        """A product whose bid is NaN is taken to go on as it did."""
        expected = self._uncorrected(np.where(np.isnan(bids), self.recent_bids, bids))
        for values, factor in zip(expected, self._correction, strict=True):
            values *= factor
        return expected

    def profit(self, outcome: Outcome) -> Floats:
        return self.sale_profit * outcome.conversions - outcome.cost

    @cached_property
    def sale_profit(self) -> Floats:
        """0 where it is unknown."""
        return np.nan_to_num(
            self.of_strategy.sale_profit if self.of_strategy else self.record.products.sale_profit
        )

    def bid_factor(self, sale_profit: Floats) -> Floats:
        """The multiple of its target that each product would bid if a sale earned this."""
        factor = ratio(self._best_bids(sale_profit), self._full_bids, 0)
        return np.where(sale_profit > 0, np.fmax(factor, 0), 0)

    @cached_property
    def recent(self) -> Outcome:
        """Each product's daily mean over the last covered week, with conversions still to arrive."""
        history, count = self.record.history, len(self.record.products)
        if not len(self._days):
            return Outcome(*np.zeros((3, count)))
        rows, window = history.rows, history.rows_from(self._days[0])
        clicks, cost = (
            np.bincount(rows.product[window], values[window], count) / len(self._days)
            for values in (rows.clicks, rows.cost)
        )
        return Outcome(clicks, cost, clicks * self.plain_rate)

    @cached_property
    def plain_rate(self) -> Floats:
        """Each product's conversions per click at today's price, shrunk toward the shop's."""
        history, rows = self.record.history, self.record.history.rows
        conversions = history.per_product(rows.conversions * rows.trusted)
        exposure = history.per_product(history.exposure())
        shop_rate = ratio(conversions.sum(), exposure.sum(), 0)
        return (
            self.record.discount_uplift
            * (conversions + _PRIOR_CLICKS * shop_rate)
            / (exposure + _PRIOR_CLICKS)
        )

    @cached_property
    def recent_bids(self) -> Floats:
        """The one bid that stands for that week. Where none was recorded, the first one or the CPC stands in."""
        bids = self.record.history.bids[self._days]
        # Cost grows about as the bid squared, so the root mean square gives the week's mean cost.
        recorded = np.sqrt(ratio(np.nansum(bids * bids, axis=0), np.isfinite(bids).sum(axis=0)))
        clicks, cost, _ = self.recent
        shop_cpc = ratio(cost.sum(), clicks.sum(), 0)
        known = np.where(self.record.first_bids > 0, self.record.first_bids, self.record.bids)
        stand_in = np.where(np.isnan(known), ratio(cost, clicks, shop_cpc), known)
        return np.maximum(np.where(np.isnan(recorded), stand_in, recorded), self.record.billable_unit)

    @cached_property
    def _full_bids(self) -> Floats:
        return self._best_bids(self.sale_profit)

    def _best_bids(self, sale_profit: Floats) -> Floats:
        """Without a forecast, bids are taken to be in proportion to the profit."""
        if self.of_strategy is None:
            return sale_profit
        try:
            bids = self.of_strategy.best_bids(np.maximum(sale_profit, 1e-9))
            return np.array(bids, dtype=float).reshape(len(sale_profit))
        except Exception as error:
            raise _failed(error) from error

    def _uncorrected(self, bids: Floats) -> Outcome:
        """A strategy's forecast may change the `bids`."""
        if self.of_strategy is None:
            rise = bids / self.recent_bids
            clicks, cost, conversions = self.recent
            more = rise**CLICK_ELASTICITY
            expected = Outcome(
                clicks * more, cost * rise**COST_ELASTICITY, conversions * more * self.record.uplift
            )
        else:
            expected = self._checked(self.of_strategy, bids)
        # These arrays are new, so they may be changed in place.
        for values in expected:
            values[self._ineligible] = 0
        return expected

    @cached_property
    def _ineligible(self) -> Ints:
        return np.flatnonzero(~self.record.products.eligible)

    def _checked(self, forecast: Forecast, bids: Floats) -> Outcome:
        try:
            expected = np.array(forecast.at(bids), dtype=float).reshape(3, len(bids))
        except Exception as error:
            raise _failed(error) from error
        if np.isfinite(expected.sum()) and expected.min(initial=0) >= 0:
            return Outcome(*expected)
        products = self.record.products
        expected[:, np.isnan(products.sale_profit + products.price) & np.isnan(expected).any(axis=0)] = 0
        if not (np.isfinite(expected) & (expected >= 0)).all():
            raise StrategyError("the strategy's forecast is negative or not a number; no bid was changed")
        return Outcome(*expected)

    @cached_property
    def _correction(self) -> tuple[float, float, float]:
        """What the recent past brought, over what the forecast says of last week's bids."""
        if not len(self._days):
            return 1.0, 1.0, 1.0
        serving = self.record.products.eligible
        expected = self._uncorrected(self.recent_bids.copy())
        expected_clicks = expected.clicks.sum() * len(self._days)
        clicks = self.recent.clicks[serving].sum() * len(self._days)
        traffic = float((clicks + _PRIOR_CLICKS) / (expected_clicks + _PRIOR_CLICKS))
        traffic = max(traffic, self._traffic_on_ordinary_days(expected, traffic))
        cpc = ratio(self.recent.cost[serving].sum(), self.recent.clicks[serving].sum(), 0)
        expected_cpc = ratio(expected.cost.sum(), expected.clicks.sum(), 0)
        dearer = (clicks * ratio(cpc, expected_cpc, 1) + _PRIOR_CLICKS) / (clicks + _PRIOR_CLICKS)
        return traffic, float(traffic * dearer), traffic * self._conversion_error(expected)

    def _traffic_on_ordinary_days(self, expected: Outcome, usual: float) -> float:
        """Days out of stock or out of budget hide clicks that the same bids will bring today."""
        history = self.record.history
        rows, window = history.rows, history.rows_from(self._days[0])
        counted = history.row_ordinary[window] & self.record.products.eligible[rows.product[window]]
        predicted = expected.clicks @ history.ordinary[self._days].sum(axis=0)
        return float((rows.clicks[window] @ counted + _PRIOR_CLICKS * usual) / (predicted + _PRIOR_CLICKS))

    def _conversion_error(self, expected: Outcome) -> float:
        """Conversions are few and late, so they get a longer past, and clicks count as far as they have matured."""
        history = self.record.history
        rows, window = history.rows, history.rows_from(self._days[-1] + 1 - _CONVERSION_DAYS)
        uplift = self.record.uplift * self.record.discount_uplift
        rate = ratio(expected.conversions / uplift, expected.clicks)[rows.product[window]]
        usable = rows.trusted[window] & ~np.isnan(rate)
        predicted = (rate * history.exposure(window))[usable].sum() + 1
        excess = rows.conversions[window][usable].sum() + 1 - predicted
        # Only what chance cannot explain is an error (James-Stein): a Poisson count's variance is its mean.
        believed = 1 - predicted / max(excess**2, predicted)
        return float(1 + believed * excess / predicted)


def _failed(error: Exception) -> StrategyError:
    return StrategyError(f"the strategy's forecast failed: {cause_of(error)}; no bid was changed")
