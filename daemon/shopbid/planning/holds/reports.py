"""Signs that reports are missing, partial or of other products, for which a plan waits."""

from dataclasses import replace

import numpy as np

from shopbid.config.models import Limits
from shopbid.contracts.arrays import ratio
from shopbid.contracts.record import History
from shopbid.planning.inputs import PlanInputs
from shopbid.runs import Hold, HoldKind

_RECENT_DAYS = 7
# With this many clicks on a usual day, a day without any is no accident.
_SURE_CLICKS = 30
# Bids that fell below this share of those that last bought clicks explain a day without any.
_LOWERED_BIDS = 0.75
_FILTERED_LOG_CHANCE = -9

NO_REPORTS = Hold(HoldKind.REPORTS_MISSING, "there are no reports; supply some, or run `shopbid approve`")


def data_holds(inputs: PlanInputs, limits: Limits) -> list[Hold]:
    holds = inputs.refused_pull or _missing_reports(inputs, limits), _unmatched(inputs, limits)
    return [hold for hold in holds if hold]


def _missing_reports(inputs: PlanInputs, limits: Limits) -> Hold | None:
    history, max_age = inputs.history, limits.max_report_age_days
    if max_age is None:
        return None
    covered = np.flatnonzero(history.covered)
    if not len(covered):
        return NO_REPORTS
    newest = history.date_of(covered[-1])
    if (age := (inputs.today - newest).days) > max_age:
        return Hold(
            HoldKind.REPORTS_STALE,
            f"the newest report is of {newest}, {age} days ago, and the limit is {max_age}; "
            "supply newer reports, or run `shopbid approve`",
        )
    clicks = history.per_day(history.rows.clicks)[covered]
    if clicks[-1] > 0 or not clicks.any():
        return None
    usual = np.median(clicks[clicks > 0][-14:])
    if usual >= _SURE_CLICKS and not _bids_fell(history, int(covered[clicks > 0][-1]), int(covered[-1])):
        return Hold(
            HoldKind.REPORTS_MISSING,
            f"the report of {newest} has no clicks, and a usual day has {usual:.0f}; "
            "check that the ads run and the report is whole, or run `shopbid approve`",
        )
    return None


def _bids_fell(history: History, clicked_day: int, empty_day: int) -> bool:
    """If so, a hold would keep out the very raises that bring the clicks back."""
    rows = slice(history.rows_from(clicked_day).start, history.rows_from(clicked_day + 1).start)
    then, now = history.bids[[clicked_day, empty_day]][:, history.rows.product[rows]]
    change = np.nan_to_num(now / then, nan=1)
    return bool(np.average(change, weights=history.rows.clicks[rows]) < _LOWERED_BIDS)


def unmatched_share(inputs: PlanInputs) -> float:
    """The share of the last week's spend that went to products missing from the catalogue."""
    history = inputs.history
    if inputs.unmatched_cost is None:
        return 0.0
    recent = np.flatnonzero(history.covered)[-_RECENT_DAYS:]
    unmatched = inputs.unmatched_cost[recent].sum()
    return float(ratio(unmatched, unmatched + history.per_day(history.rows.cost)[recent].sum(), 0))


def _unmatched(inputs: PlanInputs, limits: Limits) -> Hold | None:
    share, limit = unmatched_share(inputs), limits.max_unmatched_spend
    if limit is None or share - inputs.memory.unmatched_share < max(limit, 1e-9):
        return None
    return Hold(
        HoldKind.CATALOG_MISMATCH,
        f"{share:.0%} of recent spend is on products that the catalogue lacks, and the limit is {limit:.0%}; "
        "check that the feed is whole and has the reports' item ids, or run `shopbid approve`",
    )


def without_filtered_days(history: History) -> tuple[History, Hold | None]:
    """A download that was filtered on conversions has a sale in every row, and lacks most products."""
    rows = history.rows
    sold = history.per_day(rows.conversions > 0)
    suspect = history.covered & (sold == np.diff(np.searchsorted(rows.day, np.arange(history.days + 1))))
    if not sold[suspect].any():
        return history, None
    suspect &= sold < np.count_nonzero(history.per_product(rows.clicks)) / 2
    own = np.flatnonzero(suspect[rows.day] & (rows.clicks > 0))
    # Each row's first conversion may be the filter's doing, so only its other clicks tell the rate.
    further, clicks = (np.ceil(each[own]).sum() - len(own) for each in (rows.conversions, rows.clicks))
    rate = min(float((further + 1) / (clicks + 2)), 0.99)
    # A busy product may well sell every day, so only those that come and go are evidence.
    cell = rows.product[own].astype(np.int64) * (history.days + 1) + rows.day[own]
    own = own[~np.isin(cell - 1, cell)]
    log_chance = np.log1p(-((1 - rate) ** rows.clicks[own]) + 1e-12)
    spell = np.cumsum(history.covered & ~suspect)
    filtered = (
        suspect & (np.bincount(spell[rows.day[own]], log_chance, spell[-1] + 1) < _FILTERED_LOG_CHANCE)[spell]
    )
    if not filtered.any():
        return history, None
    history = replace(
        history,
        ordinary=history.ordinary & ~filtered[:, None],
        rows=replace(rows, trusted=rows.trusted & ~filtered[rows.day]),
    )
    newest = np.flatnonzero(history.covered)[-1]
    if not filtered[newest]:
        return history, None
    since = history.date_of(int(np.argmax(filtered & (spell == spell[newest]))))
    return history, Hold(
        HoldKind.REPORTS_PARTIAL,
        f"every reported row since {since} has a conversion; download the reports again without a filter",
    )
