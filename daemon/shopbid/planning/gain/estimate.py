"""What the estimates of both sides share, and their sum."""

from datetime import date
from typing import NamedTuple

import numpy as np

from shopbid.contracts.arrays import Bools, Floats, Ints
from shopbid.contracts.record import History
from shopbid.runs import Gain

WINDOW_DAYS = 91
NEVER = date.max.toordinal()
DEVIATIONS_TO_90_PERCENT = 1.645


class Replaced(NamedTuple):
    """Per subject of a lever: the merchant's own value, and since when shopbid's have taken its place."""

    own_micros: Ints
    """0 where it is unknown."""
    since: Ints
    """As a date's ordinal; `NEVER` while the merchant's own stands."""

    @classmethod
    def all_on(cls, day: date, own_micros: Ints) -> Replaced:
        return cls(own_micros, np.full(len(own_micros), day.toordinal()))

    def of(self, subjects: Ints) -> Replaced:
        """A subject of -1 was never replaced."""
        return Replaced(np.append(self.own_micros, 0)[subjects], np.append(self.since, NEVER)[subjects])

    def on(self, history: History, days: Ints) -> Bools:
        """These days of the history by subjects."""
        return history.first_day.toordinal() + days[:, None] >= self.since


class SideGain(NamedTuple):
    days: list[date]
    total: float
    variance: float


def window(history: History) -> Ints:
    """The history's last days."""
    return np.arange(max(history.days - WINDOW_DAYS, 0), history.days)


def days_since_change(history: History, changed: Bools) -> list[date]:
    """The window's covered days, from the first on which something had `changed`."""
    days = window(history)
    covered = history.covered[days]
    return [history.date_of(day) for day in days[covered & np.logical_or.accumulate(changed & covered)]]


def paired_doubt(lower: Floats | float, higher: Floats | float, estimate: Floats | float) -> float:
    """The variance that an assumption adds, from the results at one deviation to either side of it."""
    return float(np.sum((lower - estimate) ** 2 + (higher - estimate) ** 2) / 2)


def daily_gain(*sides: SideGain | None) -> Gain | None:
    known = [side for side in sides if side]
    if not (days := {day for side in known for day in side.days}):
        return None
    estimate = sum(side.total for side in known) / len(days)
    margin = DEVIATIONS_TO_90_PERCENT * sum(side.variance for side in known) ** 0.5 / len(days)
    return Gain(min(days), len(days), estimate, estimate - margin, estimate + margin)
