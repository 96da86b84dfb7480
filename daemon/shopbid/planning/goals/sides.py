"""What the goals need to know of a side of the account. Its units are products that take bids, or campaigns."""

from dataclasses import dataclass
from datetime import date
from typing import NamedTuple, Protocol

import numpy as np
import pandas as pd

from shopbid.config.models import Economics
from shopbid.contracts.arrays import Bools, Floats, Ints
from shopbid.contracts.record import History

WEEK_DAYS = 7
BUDGET_USE = 0.92
"""A campaign lasts most days if its mean spend is this share of its budget on the platform."""


class Use(NamedTuple):
    """Per unit, on a mean day once a setting has taken effect."""

    setting: Floats
    """A bid, or one over a target ROAS."""
    cost: Floats
    value: Floats
    conversions: Floats


@dataclass(frozen=True, eq=False)
class Spend:
    """A side's past."""

    today: date
    daily: Floats
    """Up to yesterday; NaN where there is no report."""
    unplanned: float
    """What goes to none of the units on a mean day."""


class Side(Protocol):
    @property
    def held(self) -> bool:
        """Whether a hold keeps its settings as they are."""

    @property
    def spend(self) -> Spend: ...

    @property
    def campaigns(self) -> pd.DataFrame:
        """`key`, `campaign` (the name), `platform_budget` (infinite unless the goals must keep to it), and
        `cost_factor`, by which the campaign lately cost more than its units' forecasts."""

    @property
    def campaign(self) -> Ints:
        """Each unit's row in `campaigns`."""

    @property
    def managed(self) -> Bools:
        """The units in campaigns that shopbid runs, and does not only advise on."""

    @property
    def sale_profit(self) -> Floats: ...

    @property
    def sale_value(self) -> Floats: ...

    @property
    def boost(self) -> Floats | float:
        """The factor on `sale_profit` for bidding."""

    @property
    def wanted(self) -> Floats:
        """The settings without goals."""

    @property
    def in_force(self) -> Floats: ...

    def lowered(self, worth: Floats, dearer: Floats) -> Floats:
        """The settings if a sale were worth this and money that much dearer; none above `wanted`."""

    def best(self, level: float) -> Floats:
        """The settings if every sale earned this multiple of its profit, without goals or boosts."""

    def use(self, settings: Floats) -> Use: ...

    def month_cost(self, use: Use) -> Floats:
        """From today to the end of the month."""


def counted_value(history: History, economics: Economics) -> Floats:
    """Per row, the value that a ROAS is counted in: the tag's, unless that means nothing."""
    rows = history.rows
    meaningless = economics.conversion_value == "ignore" or not rows.reported_value.any()
    return rows.conversion_value if meaningless else rows.reported_value


def spend_of(history: History, today: date, planned: Floats, unplanned: Floats | None) -> Spend:
    """From the cost of each of the history's days."""
    unplanned = np.zeros(history.days) if unplanned is None else unplanned
    week = unplanned[history.covered][-WEEK_DAYS:]
    daily = np.where(history.covered, planned + unplanned, np.nan)
    return Spend(today, daily, float(week.sum()) / max(len(week), 1))
