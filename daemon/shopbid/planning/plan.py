"""A plan: a value that is printed, checked, stored and then pushed."""

from collections.abc import Mapping
from dataclasses import dataclass
from functools import cached_property

import numpy as np
import pandas as pd

from shopbid.contracts.arrays import Bools, Floats, Ints, Texts
from shopbid.contracts.columns import KEY_COLUMNS
from shopbid.contracts.mip import MIP_VERDICTS
from shopbid.contracts.money import from_micros
from shopbid.contracts.record import Record
from shopbid.outlook import Goal
from shopbid.planning.forecast import ShopForecast
from shopbid.planning.holds.tracking import TrackingBreak
from shopbid.planning.holds.vetting import Vetted
from shopbid.runs import Hold


@dataclass(frozen=True, eq=False)
class Plan:
    vetted: Vetted
    forecast: ShopForecast
    price: Floats
    """As listed, also where the record doubts it."""
    live_micros: Ints
    strategy_bid: Floats
    """What the strategy asked for; NaN where it kept the bid."""
    target: Floats
    """Where the bid is heading: within the goals and the bid range."""
    bid_micros: Ints
    """The next bid, after every limit; 0 where there is none."""
    reason: Texts
    figures: Mapping[str, Floats]
    priority: Floats
    moves: Mapping[str, Floats]
    """Per limit, in the order applied: the bid that it left, or NaN where it moved nothing."""
    managed: Bools
    """The products whose bids shopbid may set."""
    from_estimate: Bools
    """The products whose first bid steps from an estimate of the one in force."""
    multipliers: Mapping[str, float]
    """Per binding goal of the account: what one more unit of it would earn."""
    goals: tuple[Goal, ...]
    boost_cost: float | None
    ran_out: Bools | None
    """As in `PlanInputs`."""

    @property
    def record(self) -> Record:
        return self.vetted.record

    @property
    def holds(self) -> tuple[Hold, ...]:
        return self.vetted.holds

    @property
    def breaks(self) -> tuple[TrackingBreak, ...]:
        return self.vetted.breaks

    @property
    def held(self) -> bool:
        return self.vetted.held

    @cached_property
    def changed(self) -> Ints:
        """The products whose bid changes, the most valuable first."""
        rows = np.flatnonzero(self.bid_micros != self.live_micros)
        return rows[np.argsort(-self.priority[rows], kind="stable")]

    @cached_property
    def frame(self) -> pd.DataFrame:
        """One row per product."""
        products, mip = self.record.products, self.record.mip
        current, bid = from_micros(self.live_micros), from_micros(self.bid_micros)
        now, expected, at_target = (self.forecast.at(bids) for bids in (current, bid, self.target))
        columns = {
            "current_bid": current,
            "strategy_bid": self.strategy_bid,
            "target_bid": self.target,
            "bid": bid,
            "reason": pd.Categorical(self.reason).rename_categories(str),
            "limited_by": self._last_limit(),
            "priority": self.priority,
            "price": self.price,
            "sale_profit": products.sale_profit,
            **{
                name: each for name in ("order_cost", "cart_share") if (each := getattr(products, name)).any()
            },
            "clicks": mip.clicks,
            "conversions": mip.conversions,
            "mip": pd.Categorical.from_codes(mip.verdict, MIP_VERDICTS),
            **{
                f"mip_{name}": getattr(mip, name)
                for name in ("rate", "rate_low", "rate_high", "slope", "p_value")
            },
            **{f"forecast_{name}": values for name, values in expected._asdict().items()},
            "forecast_profit": self.forecast.profit(expected),
            "cost_now": now.cost,
            "profit_now": self.forecast.profit(now),
            "cost_at_target": at_target.cost,
            "profit_at_target": self.forecast.profit(at_target),
            **{f"after_{limit}": bids for limit, bids in self.moves.items()},
        }
        figures = {
            name: values for name, values in self.figures.items() if name not in (*columns, *KEY_COLUMNS)
        }
        keys = {name: products.table[name] for name in KEY_COLUMNS}
        # `assign` would copy every column.
        return pd.DataFrame(keys | columns | figures, copy=False)

    def _last_limit(self) -> pd.Categorical:
        codes = np.zeros(len(self.target), dtype=np.int8)
        for code, bids in enumerate(self.moves.values(), start=1):
            codes[~np.isnan(bids)] = code
        return pd.Categorical.from_codes(codes, ["", *self.moves])
