"""What the bids in force earned beyond the merchant's own.

The curves say by what factors each day's clicks and cost would have differed. Those clicks are valued by the
day's own sales, which came after its bid was chosen, so the luck that led to a raise is not counted as its gain.
"""

import numpy as np

from shopbid.contracts.arrays import Floats, Ints, ratio
from shopbid.contracts.draws import stable_uniform
from shopbid.contracts.money import from_micros
from shopbid.contracts.strategy import Outcome
from shopbid.planning.forecast import CLICK_ELASTICITY, COST_ELASTICITY
from shopbid.planning.gain.estimate import (
    NEVER,
    Replaced,
    SideGain,
    days_since_change,
    paired_doubt,
    window,
)
from shopbid.planning.plan import Plan

_SAMPLE_PRODUCTS, _SAMPLE_SALT = 4000, 51
_SAME_BID = 1e-4
# A day's outcome stands for at most this many times its clicks; the forecast fills in the rest.
_MOST_WEIGHT = 3.0
_OWN_SALES_SHARE = 1.0
# Standard deviations of logarithms: of the click curve's slope, shop-wide and for one product, and of the CPC's.
_SHOP_SLOPE_SD, _PRODUCT_SLOPE_SD, _CPC_SLOPE_SD = 0.2, 0.4, 0.1
# Of the elasticity of the conversion rate against the bid.
_RATE_SLOPE_SD = 0.05
# Of what the forecast fills in.
_FORECAST_SD = 0.3
_UNFITTED_DOUBT = 2.5
_TINY = 1e-12


def bid_gain(plan: Plan, replaced: Replaced) -> SideGain | None:
    """None until a report shows a day with one of shopbid's bids, and while no click can be valued."""
    history, days = plan.record.history, window(plan.record.history)
    if plan.vetted.worthless or not len(days) or (replaced.since == NEVER).all():
        return None
    own = np.where(replaced.own_micros > 0, from_micros(replaced.own_micros), plan.record.first_bids)
    curves = _Curves(plan, own)
    products, weight = _sample(curves.size * (replaced.since < NEVER), plan.record.products.identity)
    own, bids = own[products], history.bids[days[0] :, products].astype(float)
    changed = replaced.of(products).on(history, days) & (np.abs(np.log(bids / own)) > _SAME_BID)
    changed &= history.covered[days, None]
    if not (counted := days_since_change(history, changed.any(axis=1))):
        return None

    day, column = np.nonzero(changed)
    product, day = products[column], days[day]
    bids, own = bids[changed], own[column]
    at_bid = curves.logs(product, bids)
    more = Outcome(*np.subtract(curves.logs(product, own), at_bid))
    cells = _Cells(plan, day, product, Outcome(*np.exp(at_bid)), more.clicks)

    def by_product(values: Floats) -> Floats:
        return np.bincount(column, values, len(products)) * weight

    def gains(click_slope: float = 0, cpc_slope: float = 0, rate_slope: float = 0) -> Floats:
        clicks = more.clicks * np.exp(click_slope)
        cost = clicks + (more.cost - more.clicks) * np.exp(cpc_slope)
        gross = clicks + more.conversions - more.clicks + rate_slope * np.log(own / bids)
        return by_product(cells.cost * np.expm1(cost) - cells.gross_profit * np.expm1(gross))

    gain = gains()
    lower, higher = gains(-_SHOP_SLOPE_SD), gains(_SHOP_SLOPE_SD)
    of_curves = (
        paired_doubt(lower.sum(), higher.sum(), gain.sum())
        + paired_doubt(lower, higher, gain) * (_PRODUCT_SLOPE_SD / _SHOP_SLOPE_SD) ** 2
        + (gains(cpc_slope=_CPC_SLOPE_SD) - gain).sum() ** 2
        + (gains(rate_slope=_RATE_SLOPE_SD) - gain).sum() ** 2
    )
    extra = np.expm1(more.conversions)
    variance = (
        of_curves * (1 if plan.forecast.of_strategy else _UNFITTED_DOUBT**2)
        + by_product(cells.luck * extra**2) @ weight
        + (_FORECAST_SD * by_product(cells.filled_in * extra).sum()) ** 2
        + (1 - 1 / weight) @ gain**2
    )
    return SideGain(counted, float(gain.sum()), float(variance))


class _Curves:
    """The forecast over the span of each product's bids, as a parabola through three points in logarithms."""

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

    def logs(self, product: Ints, bids: Floats) -> Floats:
        used, place = np.unique(product, return_inverse=True)
        points = [[each[used] for each in point] for point in self._points]
        low, middle, high = np.log(np.maximum(points, _TINY))
        side = (np.log(bids) - self._middle[product]) / self._reach[product]
        slope, bend = (high - low) / 2, (high + low) / 2 - middle
        return middle[:, place] + side * (slope[:, place] + side * bend[:, place])


def _forecast(plan: Plan, bids: Floats) -> Outcome:
    """Also for the products that are not eligible today."""
    forecast = plan.forecast
    if forecast.of_strategy:
        return Outcome(*np.nan_to_num(forecast.of_strategy.at(bids)))
    rise, (clicks, cost, _) = bids / forecast.recent_bids, forecast.recent
    # The factors must hold for a product without recent clicks too.
    more = np.maximum(clicks, 1e-6) * rise**CLICK_ELASTICITY
    return Outcome(more, np.maximum(cost, 1e-7) * rise**COST_ELASTICITY, more * forecast.plain_rate)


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
    """The outcome of these products on these days, with the forecast where the reports say too little."""

    def __init__(self, plan: Plan, day: Ints, product: Ints, expected: Outcome, log_more: Floats) -> None:
        history = plan.record.history
        rows, count = history.rows, history.bids.shape[1]
        span, wanted = history.rows_from(day[0]), np.zeros(count, dtype=bool)
        wanted[product] = True
        row = span.start + np.flatnonzero(wanted[rows.product[span]])
        cells, keys = day * count + product, rows.day[row].astype(np.intp) * count + rows.product[row]
        cell = np.minimum(np.searchsorted(cells, keys), len(cells) - 1)
        row, cell = row[cells[cell] == keys], cell[cells[cell] == keys]

        def summed(values: Floats) -> Floats:
            return np.bincount(cell, values, len(cells))

        clicks, cost, trusted = summed(rows.clicks[row]), summed(rows.cost[row]), rows.trusted[row]
        gross, orders = rows.gross_profit[row] * trusted, rows.conversions[row] * trusted
        worth = expected.conversions / expected.clicks * plan.forecast.sale_profit[product]
        arrived = summed(rows.clicks[row] * trusted) * history.maturity[day]
        usual = expected.clicks * history.ordinary[day, product]
        heard = np.minimum(_MOST_WEIGHT / np.maximum(np.abs(np.expm1(log_more)), _TINY), 1)
        unheard = (1 - heard) * usual * ratio(clicks.sum(), usual.sum(), 1)
        self.cost = heard * cost + unheard * expected.cost / expected.clicks
        believed = heard * _OWN_SALES_SHARE
        self.filled_in = worth * (heard * clicks + unheard - believed * arrived)
        self.gross_profit = self.filled_in + believed * summed(gross)
        self.luck = believed**2 * summed(ratio(gross**2, np.maximum(orders, 1), 0))
        """The variance of the gross profit."""
