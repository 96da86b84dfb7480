"""What the bids in force earned beyond the merchant's own.

The curves say by what factors each day's clicks and cost would have differed. Those clicks are valued by the
day's own sales, which came after its bid was chosen, so the luck that led to a raise is not counted as its gain.
"""

from typing import NamedTuple

import numpy as np

from shopbid.contracts.arrays import Bools, Floats, Ints, ratio
from shopbid.contracts.draws import stable_uniform
from shopbid.contracts.money import from_micros
from shopbid.contracts.strategy import Outcome
from shopbid.planning.gain.budgets import Budgets
from shopbid.planning.gain.estimate import (
    NEVER,
    Replaced,
    SideGain,
    days_since_change,
    paired_doubt,
    window,
)
from shopbid.planning.plan import Plan

_SAMPLE_PRODUCTS, _SAMPLE_SALT = 3000, 51
_SAME_BID = 1e-4
# A day's outcome stands for at most this many times its clicks again; the forecast fills in the rest.
_MOST_WEIGHT = 1.0
# Standard deviations of logarithms: of the click curve's slope, shop-wide and for one product, and of the CPC's.
_SHOP_SLOPE_SD, _PRODUCT_SLOPE_SD, _CPC_SLOPE_SD = 0.2, 0.4, 0.1
# The shop-wide variance is twice as large while the bids have been moving for only this long.
_LEARNING_DAYS = 14
# Of the elasticity of the conversion rate against the bid.
_RATE_SLOPE_SD = 0.05
# Of what the forecast fills in.
_FORECAST_SD = 0.3
# Without a forecast: how clicks and cost usually follow the bid, and how much wider that makes the range.
_USUAL_CLICK_SLOPE, _USUAL_COST_SLOPE, _UNFITTED_DOUBT = 0.7, 1.5, 2
# Curves also err in ways that none of these doubts describes.
_UNMODELLED_DOUBT = 1.2
# A bid is cut where its curve seems too flat, and raised where it seems too steep. The slope's log is moved
# back by this much, over this reach in the log of the clicks.
_CUT_CURSE, _RAISE_CURSE, _FITTED_REACH = 0.35, 0.1, 1.0
# The products that seem steepest for what they earn are raised most, so only this much of a slope's log counts
# as the product's own.
_OWN_SLOPE_SHARE = 0.3
_FLATTEST, _TINY = 1e-3, 1e-12


def bid_gain(plan: Plan, replaced: Replaced) -> SideGain | None:
    """None until a report shows a day with one of shopbid's bids, and while no click can be valued."""
    history, days = plan.record.history, window(plan.record.history)
    if plan.vetted.worthless or not len(days) or (replaced.since == NEVER).all():
        return None
    own = np.where(replaced.own_micros > 0, from_micros(replaced.own_micros), plan.record.first_bids)
    spans = _Spans(plan, own)
    products, weight = _sample(spans.size * (replaced.since < NEVER), plan.record.products.identity)
    log_own, log_bids = np.log(own[products]), np.log(history.bids[days[0] :, products])
    changed = replaced.of(products).on(history, days) & (np.abs(log_bids - log_own) > _SAME_BID)
    changed &= history.covered[days, None]
    if not (counted := days_since_change(history, changed.any(axis=1))):
        return None

    cells = _Cells(plan, spans.curves(products), log_bids, log_own, changed)
    more, rise = _with_pooled_slopes(cells), cells.log_rise
    fitted = np.clip(more.clicks, -_FITTED_REACH, _FITTED_REACH)
    curse = np.where(rise > 0, _CUT_CURSE, -_RAISE_CURSE)

    def by_product(values: Floats) -> Floats:
        return np.bincount(cells.column, values, len(products)) * weight

    def added(click_slope: float = 0, cpc_slope: float = 0, rate_slope: float = 0) -> tuple[Floats, Floats]:
        """By the own bids, to the cost and to the gross profit."""
        clicks = more.clicks + fitted * np.expm1(click_slope + curse)
        cost = clicks + (more.cost - more.clicks) * np.exp(cpc_slope)
        gross = clicks + (more.conversions - more.clicks) + rate_slope * rise
        return by_product(cells.cost * np.expm1(cost)), by_product(cells.gross_profit * np.expm1(gross))

    def gains(click_slope: float = 0, cpc_slope: float = 0, rate_slope: float = 0) -> Floats:
        """Of each product, and then of each campaign's budget."""
        cost, gross = added(click_slope, cpc_slope, rate_slope)
        return np.append(cost - gross, budgets.unearned(cost, gross) if budgets else ())

    budgets = None
    if plan.ran_out is not None:
        budgets = Budgets(plan, plan.ran_out, products, history.day_index(counted[0]))
    gain = gains()
    slope_sd = _SHOP_SLOPE_SD * np.sqrt(1 + _LEARNING_DAYS / len(counted))
    lower, higher = gains(-slope_sd), gains(slope_sd)
    of_curves = (
        paired_doubt(float(lower.sum()), float(higher.sum()), float(gain.sum()))
        + paired_doubt(lower, higher, gain) * (_PRODUCT_SLOPE_SD / slope_sd) ** 2
        + (gains(cpc_slope=_CPC_SLOPE_SD) - gain).sum() ** 2
        + (gains(rate_slope=_RATE_SLOPE_SD) - gain).sum() ** 2
    )
    extra = np.expm1(more.conversions)
    variance = (
        of_curves * (1 if plan.forecast.of_strategy else _UNFITTED_DOUBT**2)
        + max(by_product(luck * extra**2) @ weight for luck in cells.luck)
        + (_FORECAST_SD * by_product(cells.filled_in * extra).sum()) ** 2
        + (1 - 1 / weight) @ gain[: len(products)] ** 2
    )
    return SideGain(counted, float(gain.sum()), float(variance) * _UNMODELLED_DOUBT**2)


def _with_pooled_slopes(cells: _Cells) -> Outcome:
    """`log_more`, with each slope of the clicks drawn toward the mean of the cuts, or of the raises."""
    more, rise = cells.log_more, cells.log_rise
    log_slope, cut = np.log(np.maximum(more.clicks / rise, _FLATTEST)), (rise > 0).astype(int)
    weight = cells.cost * np.abs(rise)
    mean = ratio(np.bincount(cut, weight * log_slope), np.bincount(cut, weight), 0)[cut]
    clicks = rise * np.exp(mean + _OWN_SLOPE_SHARE * (log_slope - mean))
    return Outcome(*(each - more.clicks + clicks for each in more))


class _Curves(NamedTuple):
    """For some products, the logs of an `Outcome` as parabolas in the log of the bid."""

    products: Ints
    middle: Floats
    coefficients: Floats
    """Powers by figures by products."""

    def at(
        self, log_bids: Floats, column: Ints | slice = slice(None), figure: int | slice = slice(None)
    ) -> Floats:
        level, slope, bend = self.coefficients[:, figure][..., column]
        distance = log_bids - self.middle[column]
        return level + distance * (slope + distance * bend)


class _Spans:
    """The forecast at the lowest, the middle and the highest of each product's bids."""

    def __init__(self, plan: Plan, own: Floats) -> None:
        bids = plan.record.history.bids[window(plan.record.history)[0] :]
        lowest, highest = (np.log(end(end.reduce(bids), own)) for end in (np.fmin, np.fmax))
        self._middle = np.nan_to_num((lowest + highest) / 2)
        self._reach = np.fmax((highest - lowest) / 2, _SAME_BID)
        self._points = [_forecast(plan, np.exp(self._middle + side * self._reach)) for side in (-1, 0, 1)]
        low, _, high = self._points
        sales = (high.conversions - low.conversions) * plan.forecast.sale_profit
        moved = (highest - lowest > _SAME_BID) & (own > 0)
        self.size = (np.abs(high.cost - low.cost) + np.abs(sales) + _TINY) * moved
        """Of the part that a product can have in the gain."""

    def curves(self, products: Ints) -> _Curves:
        points = [[each[products] for each in point] for point in self._points]
        (low, middle, high), reach = np.log(np.maximum(points, _TINY)), self._reach[products]
        coefficients = [middle, (high - low) / 2 / reach, ((high + low) / 2 - middle) / reach**2]
        return _Curves(products, self._middle[products], np.array(coefficients))


def _forecast(plan: Plan, bids: Floats) -> Outcome:
    """Also for the products that are not eligible today."""
    forecast = plan.forecast
    if forecast.of_strategy:
        return Outcome(*np.nan_to_num(forecast.of_strategy.at(bids)))
    rise, (clicks, cost, _) = bids / forecast.recent_bids, forecast.recent
    # The factors must hold for a product without recent clicks too.
    more = np.maximum(clicks, 1e-6) * rise**_USUAL_CLICK_SLOPE
    return Outcome(more, np.maximum(cost, 1e-7) * rise**_USUAL_COST_SLOPE, more * forecast.plain_rate)


def _sample(size: Floats, identity: Ints) -> tuple[Ints, Floats]:
    """All large products and some of the small, with how many each stands for (priority sampling)."""
    products = np.flatnonzero(size)
    if len(products) <= _SAMPLE_PRODUCTS:
        return products, np.ones(len(products))
    priority = size[products] / stable_uniform(identity[products], _SAMPLE_SALT)
    threshold = np.partition(priority, -_SAMPLE_PRODUCTS - 1)[-_SAMPLE_PRODUCTS - 1]
    products = products[priority > threshold]
    return products, np.maximum(threshold / size[products], 1)


class _Cells:
    """The days and products with a `changed` bid that add to the gain: their outcome, and the own bid's beside it."""

    def __init__(
        self, plan: Plan, curves: _Curves, log_bids: Floats, log_own: Floats, changed: Bools
    ) -> None:
        history, rows = plan.record.history, plan.record.history.rows
        first_day, width = history.days - len(changed), len(curves.products)
        span, column_of = history.rows_from(first_day), np.full(len(plan.record.products), -1, dtype=np.int32)
        column_of[curves.products] = np.arange(width)
        row = span.start + np.flatnonzero((column_of >= 0)[rows.product[span]])
        cell = (rows.day[row] - first_day) * width + column_of[rows.product[row]]
        row, cell = row[changed.ravel()[cell]], cell[changed.ravel()[cell]]

        log_clicks = curves.at(log_bids, figure=0)
        usual = np.where(changed & history.ordinary[first_day:, curves.products], np.exp(log_clicks), 0)
        # A day without clicks adds nothing, unless the forecast has to speak for it.
        used = changed & (curves.at(log_own, figure=0) - log_clicks > np.log1p(_MOST_WEIGHT))
        used.flat[cell] = True
        day, self.column = np.nonzero(used)
        place = np.searchsorted(day * width + self.column, cell)

        def summed(values: Floats) -> Floats:
            return np.bincount(place, values, len(day))

        at_bid = curves.at(log_bids[used], self.column)
        self.log_more = Outcome(*(curves.at(log_own)[:, self.column] - at_bid))
        self.log_rise = log_own[self.column] - log_bids[used]
        """Both of the own bid over the one in force."""
        cpc, rate = np.exp(at_bid[1:] - at_bid[0])
        clicks, trusted = summed(rows.clicks[row]), rows.trusted[row]
        gross = rows.gross_profit[row] * trusted
        arrived = summed(rows.clicks[row] * trusted) * history.maturity[first_day + day]
        heard = _MOST_WEIGHT / np.maximum(np.expm1(self.log_more.clicks), _MOST_WEIGHT)
        unheard = (1 - heard) * usual[used] * ratio(clicks.sum(), usual.sum(), 1)
        self.cost = heard * summed(rows.cost[row]) + unheard * cpc
        sale_profit = plan.forecast.sale_profit[curves.products[self.column]]
        worth = rate * sale_profit
        self.filled_in = worth * (heard * (clicks - arrived) + unheard)
        self.gross_profit = self.filled_in + heard * summed(gross)
        shown = summed(gross**2 / np.maximum(rows.conversions[row], 1))
        self.luck = heard**2 * shown, heard**2 * arrived * worth * sale_profit
        """The variance of the gross profit: as the sales show it, and as forecast, since a few may show none."""
