"""The report's charts. Each is an SVG data address, drawn small enough to read on a phone."""

from base64 import b64encode
from datetime import date
from io import BytesIO
from itertools import pairwise

import numpy as np
import pandas as pd
from matplotlib import dates, rc_context
from matplotlib.axes import Axes
from matplotlib.figure import Figure
from matplotlib.ticker import EngFormatter, MaxNLocator, PercentFormatter

from shopbid.outlook import WhatIf
from shopbid.planning.goals.sides import WEEK_DAYS

_COLOURS = {"profit": "#0f766e", "cost": "#b45309", "conversions": "#1d4ed8"}
_INK, _MUTED, _RULE, _BAD = "#1c2430", "#5b6675", "#e3e7ec", "#b42318"
_SIZE_INCHES = (3.7, 2.15)
_FONT_POINTS = 8.5


def trend_chart(values: pd.Series, first_push: date | None) -> str:
    """Each day as a bar, under the mean of the last week."""
    axes, colour = _axes(), _COLOURS[str(values.name)]
    # Days without a report stay gaps.
    values = values.asfreq("D")
    axes.vlines(values.index, 0, values, color=colour, alpha=0.22, linewidth=min(170 / len(values), 12))
    axes.plot(values.rolling(WEEK_DAYS, WEEK_DAYS // 2 + 1).mean(), color=colour, linewidth=1.8)
    if first_push and values.index[0].date() < first_push <= values.index[-1].date():
        position = dates.date2num(first_push) - 0.5
        axes.axvline(position, color=_INK, linewidth=0.8, linestyle=(0, (3, 2)))
        late = (values.index[-1].date() - first_push).days < len(values) / 5
        axes.text(
            position,
            1.02,
            "shopbid starts",
            transform=axes.get_xaxis_transform(),
            horizontalalignment="right" if late else "center",
            color=_INK,
            fontsize=_FONT_POINTS,
        )
    return _over_days(axes, values.index)


def forecast_chart(outcome: pd.Series, forecast: pd.Series) -> str:
    axes = _axes()
    axes.plot(outcome, "o", color=_COLOURS[str(outcome.name)], markersize=3, alpha=0.75, markeredgewidth=0)
    axes.plot(forecast.asfreq("D"), "_-", color=_INK, linewidth=1.3, markersize=2)
    return _over_days(axes, outcome.index)


def lift_chart(lifts: pd.DataFrame) -> str:
    """The `estimate` between `low` and `high`, as each day's run saw them."""
    axes, colour = _axes(), _COLOURS["profit"]
    axes.fill_between(lifts.index, lifts["low"], lifts["high"], color=colour, alpha=0.16, linewidth=0)
    axes.plot(lifts["estimate"], color=colour, linewidth=1.8)
    return _over_days(axes, lifts.index)


def target_chart(course: pd.DataFrame, best: float, break_even: float) -> str:
    """The `target` and the `realised` ROAS by day, against two levels that may be NaN."""
    axes, target, realised = _axes(), course["target"], course["realised"]
    axes.axhline(break_even, color=_BAD, linewidth=1.2, linestyle=":")
    axes.axhline(best, color=_COLOURS["conversions"], linewidth=1.2, linestyle="--")
    axes.plot(realised, color=_COLOURS["profit"], linewidth=1.8)
    axes.plot(target, color=_INK, linewidth=1.5, drawstyle="steps-post")
    # One large order in a quiet week must not flatten the rest.
    highest = pd.Series([target.max(), realised.quantile(0.9), best, break_even]).max()
    axes.set_ylim(0, 1.25 * highest if highest > 0 else 1)
    axes.set_position((0.15, 0.11, 0.795, 0.85))
    axes.yaxis.set_major_formatter(PercentFormatter(1, decimals=0))
    return _over_days(axes, target.index)


def what_if_chart(what_if: WhatIf) -> str:
    """Profit against spend, dashed toward a level at which the account has never spent."""
    axes, colour, today, peak = _axes(from_zero=False), _COLOURS["profit"], what_if.today, what_if.peak
    axes.set_position((0.13, 0.2, 0.83, 0.77))
    points = sorted({*what_if.curve, peak}, key=lambda point: point.cost)
    for left, right in pairwise(points):
        style = (0, (2, 2)) if left.extrapolated or right.extrapolated else "-"
        axes.plot([left.cost, right.cost], [left.profit, right.profit], color=colour, linestyle=style)
    costs = [point.cost for point in (*points, today)]
    for point, label, ink, rise in ((peak, "Most profit", colour, 7), (today, "Today", _INK, -13)):
        face = "white" if point.extrapolated else ink
        axes.plot(point.cost, point.profit, "o", color=ink, markerfacecolor=face, markersize=6)
        place = np.interp(point.cost, [min(costs), max(costs)], [0, 1])
        axes.annotate(
            label,
            (point.cost, point.profit),
            (0, rise),
            textcoords="offset points",
            horizontalalignment="left" if place < 0.1 else "right" if place > 0.9 else "center",
            color=ink,
            fontsize=_FONT_POINTS,
        )
    axes.margins(0.05, 0.22)
    axes.xaxis.set_major_locator(MaxNLocator(5, steps=[1, 2, 5, 10]))
    axes.xaxis.set_major_formatter(_short_amount)
    axes.set_xlabel("Ad spend a day", color=_MUTED, fontsize=_FONT_POINTS)
    return _data_address(axes)


def _axes(*, from_zero: bool = True) -> Axes:
    axes = Figure(figsize=_SIZE_INCHES).add_axes((0.115, 0.11, 0.83, 0.8))
    axes.spines[:].set_visible(False)
    axes.tick_params(length=0, pad=5, labelsize=_FONT_POINTS, labelcolor=_MUTED)
    axes.grid(axis="y", color=_RULE, linewidth=0.8)
    axes.set_axisbelow(True)
    if from_zero:
        axes.axhline(0, color=_MUTED, linewidth=0.8)
    axes.yaxis.set_major_locator(MaxNLocator(5, steps=[1, 2, 5, 10]))
    axes.yaxis.set_major_formatter(_short_amount)
    return axes


def _short_amount(value: float, _position: float) -> str:
    return EngFormatter(sep="")(value) if abs(value) >= 1 else f"{value:.2g}"


def _over_days(axes: Axes, days: pd.Index) -> str:
    first, last = dates.date2num([days[0], days[-1]])
    ticks = pd.date_range(days[0], days[-1], 4).round("D").unique()
    axes.set_xticks(dates.date2num(ticks), [f"{day.day} {day:%b}" for day in ticks])
    axes.set_xlim(first - 0.9, last + 0.9)
    return _data_address(axes)


def _data_address(axes: Axes) -> str:
    picture = BytesIO()
    # Text stays text, in the reader's own fonts, and the same figures always give the same bytes.
    with rc_context({"svg.fonttype": "none", "svg.hashsalt": "shopbid"}):
        axes.figure.figure.savefig(picture, format="svg", transparent=True, metadata={"Date": None})
    return f"data:image/svg+xml;base64,{b64encode(picture.getvalue()).decode()}"
