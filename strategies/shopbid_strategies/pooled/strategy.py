"""Bid where one more click costs what it is expected to earn. docs/pooled.md has the maths."""

from dataclasses import replace

import numpy as np
from pydantic import Field

from shopbid.config.fields import Section
from shopbid.contracts.arrays import Bools, Floats, ratio
from shopbid.contracts.record import Record
from shopbid.contracts.strategy import Proposal
from shopbid_strategies.estimates.basket import basket_factors
from shopbid_strategies.estimates.conversion import conversion_rates
from shopbid_strategies.estimates.features import centred_log, groupings
from shopbid_strategies.pooled.auction import fit_auction
from shopbid_strategies.pooled.dilution import rate_elasticity
from shopbid_strategies.pooled.exploration import optimism, probes
from shopbid_strategies.pooled.forecast import PooledForecast
from shopbid_strategies.pooled.opening import climbing_bids, opening_rate

_REASONS = np.array(["seeking-traffic", "probe", "best-bid"], dtype=object)


class PooledOptions(Section):
    horizon_days: float = Field(
        60, ge=0, le=365, description="How long what is learned stays useful. Longer probes more; 0 never."
    )
    min_change: float = Field(
        0.04, ge=0, le=0.5, description="A bid within this share of its target is left as it is."
    )


class PooledStrategy:
    Options = PooledOptions

    def __init__(self, options: PooledOptions) -> None:
        self.options = options

    def propose(self, record: Record) -> Proposal:
        products, horizon_days = record.products, self.options.horizon_days
        log_price, groups = centred_log(products.regular_price), groupings(products)
        rates = conversion_rates(record, log_price, groups, opening_rate(record))
        basket = basket_factors(record, log_price, groups)
        uplift = record.uplift * record.discount_uplift
        rate, sale_profit = rates.belief.mean * uplift, products.order_profit(basket)
        reward = np.fmax(rate * sale_profit, 0)
        usual_reward = rates.peer_rate * products.regular_goods_profit * basket
        auction = fit_auction(record, log_price, usual_reward=usual_reward)
        dilution = rate_elasticity(record.history, rates, auction.prices.unrecorded_bid)
        forecast = PooledForecast(auction, rate, dilution, sale_profit)

        unrounded = forecast.best_bids(sale_profit)
        best = np.maximum(unrounded, record.billable_unit)
        clicks, elasticity = auction.clicks_at(best), auction.elasticity_at(best)
        probe = probes(record, auction, clicks, horizon_days)
        forecast = replace(
            forecast, exploration=np.exp(probe) * optimism(rates.shop_conversions, horizon_days)
        )
        target = np.minimum(unrounded * forecast.exploration, np.fmax(sale_profit, 0))

        climb = climbing_bids(record)
        reason = np.select([climb > target, probe != 0], range(2), 2)
        target = np.fmin(np.maximum(target, climb), products.price)
        target = np.where(self._close_enough(record, target), record.bids, target)
        return Proposal(
            target=target,
            reason=_REASONS[reason],
            figures={
                "conversion_rate": rate,
                "conversion_rate_low": rates.quantile(0.05) * uplift,
                "conversion_rate_high": rates.quantile(0.95) * uplift,
                "own_evidence": rates.own_evidence,
                "basket_factor": basket,
                "reward_per_click": rate * sale_profit,
                "elasticity": elasticity,
                "cpc_share": auction.cpc_at(best) / best,
                "best_bid": best,
            },
            priority=_worth_of_change(record, target, clicks, elasticity * reward),
            forecast=forecast,
        )

    def _close_enough(self, record: Record, target: Floats) -> Bools:
        # A little over half a unit, so that a target on a rounding edge does not flip the bid daily.
        tolerance = np.maximum(self.options.min_change * target, 0.6 * record.billable_unit)
        return np.abs(target - record.bids) < tolerance


def _worth_of_change(record: Record, target: Floats, clicks: Floats, curvature_per_click: Floats) -> Floats:
    """Profit falls with the square of the log distance from the target; today's step wins part of it back."""
    gap = np.abs(np.log(np.maximum(target, record.billable_unit) / record.bids))
    left = np.maximum(gap - np.log1p(record.max_step or np.inf), 0)
    # A product without a known bid may lack clicks for that reason alone.
    clicks = np.where(np.isnan(record.bids), np.maximum(clicks, ratio(clicks.sum(), len(clicks), 0)), clicks)
    return clicks * curvature_per_click / 2 * np.nan_to_num(gap**2 - left**2, nan=1)
