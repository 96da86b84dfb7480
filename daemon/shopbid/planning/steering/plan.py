"""A steering plan: a value that is printed, stored and then pushed."""

from dataclasses import dataclass

import pandas as pd

from shopbid.contracts.steering import TierAdvice
from shopbid.outlook import Goal
from shopbid.planning.goals.meeting import Met
from shopbid.planning.goals.sides import Side
from shopbid.planning.holds.vetting import Vetted
from shopbid.runs import Hold


@dataclass(frozen=True, eq=False)
class SteeringPlan:
    """Money is per day, and ranges hold with 90% probability. A ROAS is counted in reported value."""

    campaigns: pd.DataFrame
    """In the order of the inputs' campaigns.

    - `key`, `campaign`, `mode`, `steered` and `items`.
    - `current_target_roas`, and `target_roas`, the next one after every limit. Both are NaN for none.
    - `reason`, and `limited_by` ("" if no limit moved the target).
    - `best_target_roas`, `best_target_low`, `best_target_high` and `break_even_roas`.
    - Of the last four weeks: `cost`, `other_cost` (the part without a product), `roas`, `profit`, and
      `conversions` (per 30 days).
    - `gain`, `gain_low` and `gain_high`: the profit at the best target, beyond that at the current one.
    - `elasticity`: by how many percent value grows for one percent more cost.
    """
    products: pd.DataFrame
    """In the order of the inputs' items.

    - `item_id`, `current_campaign`, and `campaign`, where it should be. Both are names, or "" for none.
    - `moves`, and for those that do, `label_code`, the tier lever's wanted value.
    - `reason`.
    - `profit_share` (of reported value), `platform_error` (the factor by which the item earns more than the
      platform's bids imply), `best_target_roas`, `cost`, and `gain` from being in the best tier.
    """
    notices: pd.DataFrame
    """Those to change, in order: `key`, `notice`, and the wanted `notice_micros`."""
    holds: tuple[Hold, ...]
    notes: tuple[str, ...]
    tier_advice: TierAdvice
    vetted: Vetted
    side: Side
    met: Met
    """How the account's goals are met, with these campaigns as the last side."""
    boost_cost: float | None

    @property
    def goals(self) -> tuple[Goal, ...]:
        return self.met.goals

    @property
    def held(self) -> bool:
        return any(hold.whole_plan for hold in self.holds)
