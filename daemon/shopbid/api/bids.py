"""`recommend`."""

from collections.abc import Mapping
from dataclasses import asdict
from datetime import date, timedelta
from typing import Any

import numpy as np
import pandas as pd

from shopbid.api.frames import (
    as_day,
    checked,
    checked_catalog,
    days_ago,
    rows_by_day,
    traffic,
    with_unlisted_spend,
)
from shopbid.api.signals import with_reported_signals, with_simulated_points
from shopbid.config.loader import parse_policy
from shopbid.config.models import Policy
from shopbid.contracts.arrays import Floats, Ints
from shopbid.contracts.columns import KEY_COLUMNS
from shopbid.contracts.keys import identities, positions
from shopbid.contracts.money import default_billable_unit_micros, to_micros
from shopbid.contracts.record import History, Products
from shopbid.contracts.schemas import BID_SIMULATIONS
from shopbid.errors import InputError
from shopbid.planning.earnings import with_earnings
from shopbid.planning.history import LEARNED_COLUMNS, assemble_history
from shopbid.planning.inputs import PlanInputs
from shopbid.planning.moves import Moves, find_heirs
from shopbid.planning.planner import make_plan
from shopbid.planning.products import build_products
from shopbid.plugins import build_strategy
from shopbid.registry import Registry
from shopbid.stats.lag import maturity_read_once


def recommend(
    reports: pd.DataFrame,
    catalog: pd.DataFrame,
    bids: pd.DataFrame | None = None,
    *,
    today: date | str,
    config: Mapping[str, Any] | None = None,
    simulations: pd.DataFrame | None = None,
) -> pd.DataFrame:
    """A row per catalogue product with `item_id`, `bid`, `reason` and the figures behind it.

    `reports` has date, item_id, clicks, cost, conversions and conversion_value; `catalog` has item_id and price;
    `bids` has date, item_id and bid. Reports from `today` on, and bids after it, are not looked at. `config`
    takes the YAML's sections that decide a plan. Bad input raises `InputError`, a `ValueError`.

    The platform's signals are optional, and odd values in them count as unknown: impressions, impression_share
    and click_share in `reports`, and `simulations` with date, item_id, bid, clicks and cost. So is cart data
    in `reports`: cart_gross_profit with cart_cost_of_goods, and cart_revenue.
    """
    policy = parse_policy(config or {})
    day = as_day(today, "today")
    reports = checked(reports, "reports", ("date", "item_id"), LEARNED_COLUMNS)
    bids = checked(bids, "bids", ("date", "item_id"), ("bid",))
    products = build_products(checked_catalog(catalog, policy), policy)
    simulations = checked(simulations, "simulations", BID_SIMULATIONS.required, ())
    history, live_bids = _history(reports, bids, simulations, products, day, policy)
    unit_micros = default_billable_unit_micros(policy.account.currency)
    inputs = PlanInputs(
        day, products, with_earnings(history, products, policy.economics), to_micros(live_bids), unit_micros
    )
    inputs = with_unlisted_spend(
        inputs, policy, days_ago(reports, "reports", day), reports["cost"].to_numpy()
    )
    plan = make_plan(inputs, policy, build_strategy(policy.strategy))
    if plan.goals:
        plan.frame.attrs["goals"] = list(map(asdict, plan.goals))
    return plan.frame


def _product_rows(frame: pd.DataFrame, name: str, products: Products, registry: Registry) -> Ints:
    """Where only the frame or only the catalogue has placements, the item id alone must tell the product."""
    catalog_placed = (products.table["placement"] != "").any()
    if frame.empty or (catalog_placed and "placement" in frame):
        rows = positions(frame, products.identity)
        if (rows < 0).any():
            rows[rows < 0] = registry.numbers(frame[rows < 0])
        return rows
    items = identities(products.table[["item_id"]]) if catalog_placed else products.identity
    if catalog_placed and not pd.Index(items).is_unique:
        raise InputError(
            f"the catalogue has an item in several placements; give {name} a placement column too"
        )
    return positions(frame[["item_id"]], items)


def _history(
    reports: pd.DataFrame,
    bids: pd.DataFrame,
    simulations: pd.DataFrame,
    products: Products,
    today: date,
    policy: Policy,
) -> tuple[History, Floats]:
    """The history, and the bids in force now."""
    age = days_ago(reports, "reports", today)
    bid_age = days_ago(bids, "bids", today)
    past = age[age > 0]
    if not len(past) and (bid_age > 0).any():
        # Bids were in force, and nothing was reported: they bought no traffic.
        past = np.array([1, bid_age.max()])
    days = min(int(past.max(initial=0)), policy.history_days)
    ages = np.arange(days, 0, -1)
    registry = Registry(products.table[list(KEY_COLUMNS)])
    reported, bid_on, simulated = (
        _product_rows(frame, name, products, registry)
        for frame, name in ((reports, "reports"), (bids, "bids"), (simulations, "simulations"))
    )
    numbers = np.arange(len(products))
    moves = Moves.of(find_heirs(products, numbers, registry), numbers)
    column = np.append(moves.columns(len(registry)), np.int32(-1))
    rows = traffic(reports, age, reported := column[reported], days)
    in_force, live = _bids_by_day(bids, bid_age, column[bid_on], len(moves.numbers), days)
    covered = ages >= past.min(initial=days)
    ordinary = steady = np.broadcast_to(covered[:, None], in_force.shape)
    if len(moves.former):
        ordinary = steady.copy()
    rows, _, lineage = moves.follow(rows, in_force, steady, ordinary)
    history = assemble_history(
        today - timedelta(days=days),
        rows["day"],
        rows["product"],
        rows,
        covered=covered,
        bids=in_force[:, : len(products)],
        ordinary=ordinary[:, : len(products)],
        maturity=maturity_read_once(
            ages, rows["day"], rows["conversions"], rows["clicks"], policy.account.conversion_lag
        ),
    )
    history = with_reported_signals(history, lineage, reports, age, reported)
    history = with_simulated_points(history, lineage, simulations, column[simulated])
    return history, live[: len(products)]


def _bids_by_day(
    bids: pd.DataFrame, age: Ints, product: Ints, count: int, days: int
) -> tuple[Floats, Floats]:
    """The bids in force on each day before today, and now."""
    amount, live = bids["bid"].to_numpy(), np.full(count, np.nan)
    in_force = np.empty((days + 1, count), dtype=np.float32)
    for day, rows in enumerate(rows_by_day(age, days), start=-1):
        known = rows[product[rows] >= 0]
        live[product[known]] = np.where(amount[known] > 0, amount[known], np.nan)
        if day >= 0:
            in_force[day] = live
    return in_force[:-1], live
