"""`max_spend_rise`."""

import numpy as np

from shopbid.contracts.arrays import ratio
from shopbid.contracts.record import History, Record
from shopbid.planning.forecast import ShopForecast
from shopbid.planning.limits.draft import Draft
from shopbid.planning.limits.raises import scaled_back

_SPEND_DAYS, _GROWTH_DAYS = 14, 4
_FEWEST_CLICKS = 30


def limit_spend_rise(draft: Draft) -> Draft:
    max_rise = draft.policy.limits.max_spend_rise
    if max_rise is None or (ceiling := _ceiling(draft.record, draft.forecast, max_rise)) is None:
        return draft
    whole_shop = np.zeros(len(draft.bids), dtype=np.intp)
    return draft.moved("max_spend_rise", scaled_back(draft, whole_shop, np.array([ceiling])))


def _ceiling(record: Record, forecast: ShopForecast, max_rise: float) -> float | None:
    history = record.history
    clicks, spend = (
        history.per_day(values)[history.covered] for values in (history.rows.clicks, history.rows.cost)
    )
    if clicks[-_SPEND_DAYS:].sum() < _FEWEST_CLICKS or not spend[-_SPEND_DAYS:].any():
        return None
    # A shop that is just starting has no usual level yet, and its first cents must not hold it back for months.
    starting = len(np.trim_zeros(spend, "f")) < _SPEND_DAYS
    usual = float(spend.max() if starting else spend[-_SPEND_DAYS:].mean())
    usual = max(usual, _proven_spend(history))
    # A promotion lifts bids by its uplift, and so cost by about its square.
    promoted = 1.0
    if (record.uplift > 1).any():
        promoted = float(ratio(forecast.recent.cost @ record.uplift**2, forecast.recent.cost.sum(), 1))
    return float((1 + max_rise) * usual * promoted)


def _proven_spend(history: History) -> float:
    """The highest mean over the last so many days, of those whose sales surely paid for it.

    While spend grows, it may go on growing at that pace, as far as its sales would pay for that too.
    """
    rows, recent = history.rows, history.rows_from(history.days - _SPEND_DAYS)
    day = rows.day[recent]
    earned = rows.gross_profit[recent] * rows.trusted[recent] / history.maturity[day]
    daily = [
        np.bincount(day, each, history.days)[history.covered][: -_SPEND_DAYS - 1 : -1]
        for each in (rows.cost[recent], earned, ratio(earned**2, rows.conversions[recent], 0))
    ]
    spend, earned, luck = np.cumsum(daily, axis=1)
    surely_earned, days = earned - np.sqrt(luck), np.arange(1, len(spend) + 1)
    growth = max(float(ratio(daily[0][0], daily[0][1:_GROWTH_DAYS].mean(), 1)), 1) if len(spend) > 1 else 1
    return float((np.minimum(growth * spend, surely_earned) / days)[surely_earned > spend].max(initial=0))
