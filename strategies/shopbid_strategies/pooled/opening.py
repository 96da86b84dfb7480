"""Bidding before the shop has conversions, or even clicks."""

import numpy as np

from shopbid.contracts.arrays import Floats, ratio
from shopbid.contracts.record import Record

# A guess that the shop's first few conversions outweigh.
_RATE_GUESS = 0.025
_HIGHEST_RATE_GUESS = 0.4
# No platform's billable unit is so coarse that a typical click is worth fewer units than this.
_LEAST_REWARD_UNITS = 10
_FIRST_ROWS = 30
_SILENT_DAYS = 2
_CLIMB = 1.3
_CLICKS_TO_KNOW_PRICES = 10
_CLICKS_TO_KNOW_RATE = 300
# With fewer clicks than this a product a day, a new shop would take months to find that it bids too little.
_TRICKLE_CLICKS, _TRICKLE_DAYS = 0.05, 7


def opening_rate(record: Record) -> float:
    """A first guess at the shop's conversion rate, moved halfway to what its first click prices imply."""
    rows, profit = record.history.rows, record.products.goods_profit
    earning = profit > 0
    if not earning.any():
        return _RATE_GUESS
    guess = max(_RATE_GUESS, _LEAST_REWARD_UNITS * record.billable_unit / float(np.median(profit[earning])))
    first_days = slice(np.searchsorted(rows.day, rows.day[:_FIRST_ROWS].max(initial=0), side="right"))
    shares = _paid_shares(record, first_days)
    if not len(shares):
        shares = ratio(record.bids, profit)[earning & (record.bids > 0)]
    if len(shares):
        guess = float(np.sqrt(guess * 2 * np.median(shares)))
    return min(guess, _HIGHEST_RATE_GUESS)


def climbing_bids(record: Record) -> Floats:
    """While the shop has next to no clicks, every bid rises, as far as a click could still be worth it. Else 0."""
    rows = record.history.rows
    trickle = (
        rows.clicks.sum() < _CLICKS_TO_KNOW_RATE and _recent_clicks(record, _TRICKLE_DAYS) < _TRICKLE_CLICKS
    )
    if not trickle and _recent_clicks(record, _SILENT_DAYS) > 0:
        return np.zeros(len(record.products))
    # The rule of three gives the highest believable conversion rate; before any click it is a half.
    ceiling = float((rows.conversions @ rows.trusted + 3) / (rows.clicks @ rows.trusted + 6))
    if not trickle and rows.clicks.sum() >= _CLICKS_TO_KNOW_PRICES:
        # Silence at bids that have won clicks before has another cause, such as a suspended account.
        ceiling = min(ceiling, float(_paid_shares(record, slice(None)).min(initial=1)))
    raised = np.maximum(record.bids * _CLIMB, record.bids + record.billable_unit)
    return np.nan_to_num(np.minimum(raised, min(ceiling, 1) * record.products.sale_profit))


def _recent_clicks(record: Record, days: int) -> float:
    """A product a day, over the last covered days; infinite if there are none."""
    history = record.history
    watched = np.flatnonzero(history.covered)[-days:]
    clicks = history.rows.clicks[history.rows_from(watched.min(initial=history.days))].sum()
    return float(ratio(clicks, len(watched) * record.products.eligible.sum(), np.inf))


def _paid_shares(record: Record, span: slice) -> Floats:
    """For those of these rows that tell: the cost of a click over what a sale earns before its order cost."""
    rows = record.history.rows
    shares = ratio(rows.cost[span], rows.clicks[span] * record.products.goods_profit[rows.product[span]])
    return shares[shares > 0]
