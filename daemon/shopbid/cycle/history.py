"""Build the history that a plan learns from, out of the store and the latest pull."""

from collections.abc import Callable, Iterator
from dataclasses import dataclass
from datetime import date, timedelta
from typing import NamedTuple
from zoneinfo import ZoneInfo

import numpy as np
import pandas as pd

from shopbid.config.models import Config
from shopbid.contracts.arrays import Bools, Floats, Ints
from shopbid.contracts.columns import CART_COLUMNS
from shopbid.contracts.keys import campaign_hashes, campaign_keys, text_hashes
from shopbid.contracts.record import History
from shopbid.cycle.bids_in_force import BidsInForce, blend_late_pushes
from shopbid.cycle.reconcile import Reconciled
from shopbid.cycle.signals import with_stored_signals
from shopbid.planning.earnings import regular_shares, with_earnings
from shopbid.planning.history import LEARNED_COLUMNS, Rows, assemble_history, has_traffic, learned_columns
from shopbid.planning.holds.shifts import STRETCH_DAYS
from shopbid.planning.inputs import BUDGET_DAYS
from shopbid.planning.moves import Moves
from shopbid.planning.steering.inputs import item_history
from shopbid.store.reports import by_product
from shopbid.store.sides import SideStore
from shopbid.store.store import Store

_LATELY_DAYS = 2


@dataclass(frozen=True, eq=False)
class Past:
    history: History
    unmatched_cost: Floats
    """Each day's spend outside the catalogue."""
    budget_limited: Bools
    """The products whose budget ran out lately."""
    earlier_bids: Floats
    ran_out: Bools | None


class HistoryDays(NamedTuple):
    first_day: date
    reported: list[date]
    covered: Bools
    maturity: Floats


def history_days(side: SideStore, config: Config, reconciled: Reconciled) -> HistoryDays:
    today, pull = reconciled.today, reconciled.pull
    # The sound days must not pass out of the history while a break lasts, or may only seem to be over.
    stretch = timedelta(days=STRETCH_DAYS)
    before_breaks = [first - stretch for first, last in side.state().breaks if today - last < stretch]
    oldest = min([today - timedelta(days=config.history_days), *before_breaks])
    if config.limits.monthly_budget:
        oldest = min(oldest, today.replace(day=1))
    reported = sorted(day for day in {*side.reports.days(), *pull.days} if oldest <= day < today)
    first_day = min(reported, default=today)
    days = [first_day + timedelta(days=index) for index in range((today - first_day).days)]
    covered = np.zeros(len(days), dtype=bool)
    covered[[(day - first_day).days for day in reported]] = True
    account = reconciled.platform.account
    maturity = side.reports.maturity(
        days, today, pull.totals, account.lag_curve, delayed=account.delays_conversions
    )
    return HistoryDays(first_day, reported, covered, maturity)


def stored_history(store: Store, config: Config, reconciled: Reconciled) -> Past:
    products, bids = reconciled.products, reconciled.bids
    account, count = reconciled.platform.account, len(products)
    first_day, report_days, covered, maturity = history_days(store, config, reconciled)
    moves = Moves.of(bids.page.moved_to, reconciled.numbers)
    column, todays_share = moves.columns(len(bids.registry)), np.zeros(len(bids.registry), dtype=np.float32)
    todays_share[moves.numbers] = moves.widened(regular_shares(products))
    rows, unmatched_cost = report_rows(store, reconciled, report_days, column, todays_share)
    in_force = BidsInForce(store.bids, bids.pages, first_day, moves.numbers, rows)
    blend_late_pushes(store, ZoneInfo(str(account.timezone)), in_force.bids, first_day, column)
    # Only moves need both.
    ordinary = in_force.steady.copy() if len(moves.former) else in_force.steady
    ordinary[~covered], limited_lately = False, np.zeros(count, dtype=bool)
    ran_out = np.zeros((min(len(covered), BUDGET_DAYS), count), dtype=bool)
    for day, limited in _budget_limited(store, reconciled, first_day, moves.numbers):
        index = (day - first_day).days
        if 0 < len(covered) - index <= len(ran_out):
            ran_out[index - len(covered)] = limited[:count]
        ordinary[index : index + 1] &= ~limited
        if len(covered) - index <= _LATELY_DAYS:
            limited_lately |= limited[:count]
            limited_lately[moves.heir[limited[moves.former] & (moves.former >= count)]] = True
    rows, left_over, lineage = moves.follow(
        rows | {"price": in_force.price}, in_force.bids, in_force.steady, ordinary
    )

    history = assemble_history(
        first_day,
        rows["day"],
        rows["product"],
        rows,
        covered=covered,
        bids=in_force.bids[:, :count],
        maturity=maturity,
        ordinary=ordinary[:, :count],
        price=rows["price"],
        first_price=moves.earliest(in_force.first_price),
    )
    history = with_earnings(history, products, config.economics, rows["share"], rows.get("order_cost"))
    history = with_stored_signals(history, store, reconciled, column, lineage)
    return Past(
        history,
        unmatched_cost + left_over,
        limited_lately,
        moves.earliest(in_force.earlier_bids),
        _under_todays_budget(store, reconciled, ran_out),
    )


def history_by_campaign(
    side: SideStore,
    config: Config,
    reconciled: Reconciled,
    numbered: int,
    number_campaigns: Callable[[Ints, list[str]], Ints],
) -> tuple[History, Ints, Floats]:
    """A history without bids, each of its rows' campaign, and each day's spend outside the catalogue."""
    products, numbers, past = reconciled.products, reconciled.numbers, history_days(side, config, reconciled)
    column, todays_share = np.full(numbered, -1, np.int32), np.zeros(numbered, np.float32)
    column[numbers], todays_share[numbers] = np.arange(len(numbers)), regular_shares(products)
    rows, unmatched_cost = report_rows(
        side, reconciled, past.reported, column, todays_share, number_campaigns
    )
    history = item_history(
        past.first_day, rows, products, config.economics, covered=past.covered, maturity=past.maturity
    )
    return history, rows["campaign"], unmatched_cost


def report_rows(
    side: SideStore,
    reconciled: Reconciled,
    days: list[date],
    column: Ints,
    todays_share: Floats,
    number_campaigns: Callable[[Ints, list[str]], Ints] | None = None,
) -> tuple[Rows, Floats]:
    """The rows with traffic of the products that have a column, and each day's spend on the others.

    They are summed over campaigns, unless there is a function that numbers those from their codes.
    """
    keys = ("day", "product", "campaign") if number_campaigns else ("day", "product")
    unmatched_cost = np.zeros((reconciled.today - days[0]).days if days else 0)
    parts: dict[str, list[np.ndarray]] = {name: [np.empty(0, np.int32)] for name in keys}
    parts |= {name: [np.empty(0, np.float32)] for name in (*LEARNED_COLUMNS, "share")}
    order_costs = None
    if side.margins.has_term("order_cost"):
        order_costs = side.margins.term("order_cost", days, np.full_like(todays_share, np.nan))
    for day, share in zip(days, side.margins.shares(days, todays_share), strict=True):
        index, pulled = (day - days[0]).days, reconciled.pull.days.get(day)
        if number_campaigns:
            rows, names = (
                side.reports.read_by_campaign(day) if pulled is None else (pulled, reconciled.pull.campaigns)
            )
            rows = rows | {"campaign": number_campaigns(rows["campaign"], names)}
        else:
            rows = side.reports.read(day) if pulled is None else by_product(pulled, learned_columns(pulled))
        if order_costs:
            rows["order_cost"] = next(order_costs)[rows["product"]]
        rows["share"], rows["product"] = share[rows["product"]], column[rows["product"]]
        rows["day"] = np.full(len(rows["product"]), index, dtype=np.int32)
        unmatched_cost[index] = rows["cost"][rows["product"] < 0].sum()
        used = (rows["product"] >= 0) & has_traffic(rows)
        for name in rows.keys() & {"order_cost", *CART_COLUMNS} - parts.keys():
            parts[name] = [np.zeros(sum(map(len, parts["day"])), np.float32)]
        for name, part in parts.items():
            part.append(rows[name][used] if name in rows else np.zeros(used.sum(), np.float32))
    return {name: np.concatenate(parts.pop(name)) for name in list(parts)}, unmatched_cost


def _under_todays_budget(store: Store, reconciled: Reconciled, ran_out: Bools) -> Bools | None:
    """What a campaign spent under another budget says nothing of this one."""
    if not ran_out.any():
        return None
    if (listed := reconciled.campaigns) is None or "daily_budget" not in listed:
        return ran_out
    row, keys = campaign_keys(listed)
    now = dict(zip(keys.to_numpy()[row], listed["daily_budget"].astype(float), strict=True))
    past = store.campaigns.settings(reconciled.today - timedelta(days=len(ran_out)))
    other = past[(past["daily_budget"] - past["key"].map(now).astype(float)).abs() > 0]
    age = (pd.Timestamp(reconciled.today) - other["date"]).dt.days.groupby(other["key"]).min()
    row, keys = campaign_keys(reconciled.products.table)
    return ran_out & (
        np.arange(len(ran_out), 0, -1)[:, None] < age.reindex(keys).fillna(np.inf).to_numpy()[row]
    )


def _budget_limited(
    store: Store, reconciled: Reconciled, first_day: date, numbers: Ints
) -> Iterator[tuple[date, Bools]]:
    """Each day on which a budget ran out, with the products that were in such a campaign then, or are now."""
    limited = pd.DataFrame(
        [*store.reports.budget_limited(first_day), *reconciled.pull.budget_limited],
        columns=["day", "campaign"],
    )
    limited = limited[(first_day <= limited["day"]) & (limited["day"] <= reconciled.today)]
    if limited.empty:
        return
    by_day = dict(list(pd.Series(text_hashes(limited["campaign"]), limited["day"]).groupby("day")))
    table, memberships = reconciled.products.table, store.campaigns.memberships
    now = [
        pd.factorize(np.pad(campaign_hashes(named), (0, len(numbers) - len(table))))
        for named in (table, table.filter(["campaign"]))
    ]
    for noted, days in memberships.spells(sorted(by_day)):
        then = pd.factorize(memberships.read(noted, "campaign", len(reconciled.bids.registry))[numbers])
        for day in days:
            found = [np.isin(campaigns, by_day[day])[row] for row, campaigns in (then, *now)]
            yield day, np.any(found, axis=0)
