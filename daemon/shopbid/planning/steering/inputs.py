"""What a steering plan is made from."""

from dataclasses import dataclass, field
from datetime import date
from functools import cached_property

import numpy as np
import pandas as pd

from shopbid.config.models import Economics
from shopbid.contracts.arrays import Bools, Floats, Ints, sums_by
from shopbid.contracts.record import History, Products
from shopbid.planning.earnings import with_earnings
from shopbid.planning.history import Rows, assemble_history
from shopbid.planning.inputs import PlanInputs


@dataclass(frozen=True, eq=False)
class SteeringInputs:
    """A campaign goes by its `key` in frames, and by its row in `campaigns` in arrays."""

    items: PlanInputs
    """Each item is a product without a placement or a bid. `blocked` says why its label must not be touched."""
    campaigns: pd.DataFrame
    """`key`, `campaign` (the name), `target_roas` (live; NaN for none) and `blocked` ("" where it is steered).

    Optional: `mode`, `status`, `daily_budget`, `learning`, `feed_label`, `profit_offset` (as in `Campaigns`), and
    `start_target_roas` (at the start of today).
    """
    days: pd.DataFrame
    """`date`, `key` and `target_roas`, which holds until the next row that has one.

    Optional: `daily_budget`, `budget_limited`, and the whole campaign's `cost` and `conversion_value`.
    """
    row_campaign: Ints
    """For each row of the items' history."""
    served_by: Ints
    """Each item's campaign today; -1 leaves that to its last reported row."""
    label_codes: Ints | None = None
    """Each item's `tier_micros` at the start of today, where labels are known."""
    label_age_days: Ints | None = None
    """Since shopbid set that label; -1 if it did not."""
    simulations: pd.DataFrame = field(default_factory=pd.DataFrame)
    """`key`, `target_roas`, `cost` and `conversion_value`."""
    notices: pd.DataFrame | None = None
    """`key`, `notice`, `notice_micros` and `blocked`, as live; None where the platform takes none."""

    def setting(self, name: str, missing: object = np.nan) -> np.ndarray:
        """A column of `campaigns`."""
        column = self.campaigns.get(name, pd.Series(missing, self.campaigns.index))
        return column.to_numpy(float if missing is np.nan else object, na_value=missing)

    @cached_property
    def start_target(self) -> Floats:
        live, start = self.setting("target_roas"), self.setting("start_target_roas")
        return np.where(live > 0, np.where(start > 0, start, live), np.nan)

    def daily(self, name: str, *, lasting: bool = False) -> Floats:
        """A column of `days` as days by campaigns: from before the history, if it reaches there, to today."""
        age, campaign = self._cells
        table = np.full((int(age.max(initial=self.items.history.days)) + 1, len(self.campaigns)), np.nan)
        if name in self.days:
            values = self.days[name].to_numpy(float, na_value=np.nan)
            known = ~np.isnan(values) & (age >= 0) & (campaign >= 0)
            table[-1 - age[known], campaign[known]] = values[known]
        return pd.DataFrame(table).ffill().to_numpy(copy=True) if lasting else table

    @cached_property
    def _cells(self) -> tuple[Ints, Ints]:
        days = self.days.reindex(columns=["date", "key"])
        age = (pd.Timestamp(self.items.today) - pd.to_datetime(days["date"])).dt.days
        return age.to_numpy(int), pd.Index(self.campaigns["key"]).get_indexer(days["key"])

    def by_cell(self, row_values: Floats, rows: slice = slice(None)) -> Floats:
        """Summed over the history's rows, as its days by campaigns."""
        history, count = self.items.history, len(self.campaigns)
        cell = history.rows.day[rows].astype(np.intp) * count + self.row_campaign[rows]
        return sums_by(cell, row_values, history.days * count).reshape(history.days, count)


def item_history(
    first_day: date,
    rows: Rows,
    products: Products,
    economics: Economics,
    *,
    covered: Bools,
    maturity: Floats,
) -> History:
    """`rows` are in order of `day`, one per `product` and campaign with traffic. Optional: `share`, `order_cost`."""
    no_bids = np.broadcast_to(np.float32(np.nan), (len(covered), len(products)))
    history = assemble_history(
        first_day, rows["day"], rows["product"], rows, covered=covered, bids=no_bids, maturity=maturity
    )
    return with_earnings(history, products, economics, rows.get("share"), rows.get("order_cost"))
