"""What `shopbid check` tells a merchant, who can compare it with what they know of their shop."""

from collections.abc import Iterator
from datetime import date

import numpy as np

from shopbid.config.loader import ConfigFile
from shopbid.config.models import Config
from shopbid.contracts.adapter import Checkable, Finding
from shopbid.contracts.arrays import ratio
from shopbid.contracts.record import History, Products
from shopbid.cycle.connect import Platform
from shopbid.cycle.preview import preview_inputs
from shopbid.cycle.summary import plan_notes
from shopbid.planning.holds.reports import unmatched_share
from shopbid.planning.plan import Plan
from shopbid.planning.planner import make_plan
from shopbid.plugins import build_strategy
from shopbid.runs import Hold
from shopbid.store.store import Store

_MONTH_DAYS = 30


def check_account(
    config_file: ConfigFile, store: Store, platform: Platform, today: date
) -> Iterator[Finding]:
    config, account = config_file.config, platform.account
    yield Finding(
        "ok", f"Config: mode {config.mode}, adapter {config.adapter.name}, strategy {config.strategy.name}."
    )
    yield Finding(
        "ok", f"Account: currency {account.currency or 'not stated'}, time zone {account.timezone}."
    )
    if isinstance(platform.adapter, Checkable):
        yield from platform.adapter.findings(today)
    inputs = preview_inputs(store, config, platform, today)
    products, history = inputs.products, inputs.history
    yield Finding(
        "ok" if len(products) else "error",
        f"Catalogue: {len(products):,} products, {products.eligible.sum():,} eligible, "
        f"{(inputs.live_micros > 0).sum():,} with a known bid, {products.holdout.sum():,} in the holdout.",
    )
    if unknown := np.isnan(products.sale_profit).sum():
        yield Finding(
            "warning", f"{unknown:,} products lack a price or a margin, so their bids stay as they are."
        )
    if losing := (products.sale_profit <= 0).sum():
        yield Finding("warning", f"{losing:,} products earn nothing on a sale, so they go to the lowest bid.")
    if len(covered := np.flatnonzero(history.covered)):
        yield Finding(
            "ok",
            f"Reports: {len(covered)} days from {history.first_day} to {history.date_of(covered[-1])}; "
            f"{1 - unmatched_share(inputs):.1%} of the last week's spend matches a product.",
        )
        yield from _month(history, products)
    plan = make_plan(inputs, config, build_strategy(config.strategy, config_file.folder))
    if len(products):
        yield _worked_example(plan, config)
    for remark in (
        *plan_notes(config, inputs, plan),
        *(found for found in plan.breaks if not found.ongoing),
        *plan.holds,
    ):
        yield Finding(
            "warning",
            f"The plan would be held: {remark.message}." if isinstance(remark, Hold) else f"{remark}.",
        )


def _month(history: History, products: Products) -> Iterator[Finding]:
    days = np.flatnonzero(history.covered)[-_MONTH_DAYS:]
    rows, month = history.rows, history.rows_from(days[0])
    orders, revenue, cost = (
        each[month].sum() for each in (rows.conversions, rows.conversion_value, rows.cost)
    )
    yield Finding(
        "ok" if orders else "warning",
        f"Last {len(days)} reported days: {orders:,.1f} orders, revenue {revenue:,.2f}, ad cost {cost:,.2f}. "
        "Compare these with your shop's own books.",
    )
    if not revenue:
        return
    share = rows.gross_profit[month].sum() / revenue
    yield Finding(
        "ok",
        f"Profit before ads is {share:.1%} of revenue, so the break-even ROAS is {ratio(1, share, np.inf):.2f}. "
        f"The actual ROAS was {ratio(revenue, cost, np.inf):.2f}, for a profit of {share * revenue - cost:,.2f}.",
    )
    factor = ratio(revenue, rows.conversions[month] @ np.nan_to_num(history.row_prices(products, month)), 1)
    if not 1 / 3 < factor < 3:
        yield Finding(
            "warning",
            f"An order is worth {factor:.2g} times the clicked product's price; "
            "check that only purchases count as conversions, with their real values.",
        )


def _worked_example(plan: Plan, config: Config) -> Finding:
    frame = plan.frame
    row = frame.iloc[int(np.argmax(frame["clicks"].where(frame["sale_profit"].notna(), -1)))]
    economics = config.economics
    rate = row.get("conversion_rate", row["mip_rate"])
    worth = row.get("reward_per_click", rate * row["sale_profit"])
    return Finding(
        "ok",
        f"For example, {row['item_id']} sells for {row['price']:,.2f}, and a sale earns {row['sale_profit']:,.2f} "
        f"(VAT {economics.vat_rate or 0:.0%}, returns {economics.return_rate:.0%}).\n"
        f"It had {row['conversions']:,.1f} conversions in {row['clicks']:,.0f} clicks; at an estimated rate of "
        f"{rate:.2%}, a click is worth {worth:,.2f}.\n"
        f"Its target bid is {row['target_bid']:,.2f} ({row['reason']}).".replace(" nan ", " unset "),
    )
