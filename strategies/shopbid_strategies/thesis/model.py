"""The general model (thesis, section 2.2): the optimum of each MIP's own click curve."""

import numpy as np
from pydantic import Field

from shopbid.config.fields import Rise, Section
from shopbid.contracts.arrays import Floats, ratio
from shopbid.contracts.record import Record
from shopbid.contracts.strategy import Proposal
from shopbid_strategies.thesis.estimates import cpc_to_bid, daily_clicks


class ModelOptions(Section):
    max_extrapolation: Rise | None = Field(
        0.5, description="How far above a product's highest daily cost per click its curve is believed."
    )


class ModelStrategy:
    """Products that are not MIPs keep their bids."""

    Options = ModelOptions

    def __init__(self, options: ModelOptions) -> None:
        self._options = options

    def propose(self, record: Record) -> Proposal:
        mip = record.mip
        reward = mip.rate * record.uplift * np.maximum(record.products.sale_profit, 0)
        slope = np.where(mip.is_mip, mip.slope, np.nan)
        optimal_cpc = slope / (slope + 1) * reward
        cpc = optimal_cpc
        if self._options.max_extrapolation is not None:
            cpc = np.minimum(cpc, (1 + self._options.max_extrapolation) * _highest_cpc(record))
        paid_share = cpc_to_bid(record.history)
        # In a second-price auction, a bid above the reward only wins clicks that lose money.
        target = np.minimum(cpc / paid_share, reward)
        return Proposal(
            target=target,
            reason=np.array(["fip", "model"], dtype=object)[mip.is_mip.astype(np.intp)],
            keep=~mip.is_mip,
            figures={
                "conversion_rate": mip.rate,
                "conversion_rate_low": mip.rate_low,
                "conversion_rate_high": mip.rate_high,
                "reward_per_click": reward,
                "elasticity": slope,
                "optimal_cpc": optimal_cpc,
                "cpc_to_bid": paid_share,
            },
            priority=change_worth(record.bids, target, reward / paid_share, slope)
            * paid_share
            * daily_clicks(record.history),
        )


def change_worth(bids: Floats, targets: Floats, break_even: Floats, slope: Floats | float) -> Floats:
    """Equation 2.1's gain from a change, per click at the higher bid. An unknown bid earns nothing."""
    bids = np.nan_to_num(bids)
    higher = np.maximum(bids, targets)
    after, before = (ratio(bid, higher, 0) ** slope * (break_even - bid) for bid in (targets, bids))
    return np.fmax(after - before, 0)


def _highest_cpc(record: Record) -> Floats:
    rows, highest = record.history.rows, np.zeros(len(record.products))
    used = np.flatnonzero(record.mip.is_mip[rows.product])
    np.maximum.at(highest, rows.product[used], ratio(rows.cost[used], rows.clicks[used], 0).astype(float))
    return highest
