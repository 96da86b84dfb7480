"""What `shopbid check` tells a merchant, who can compare it with what they know of their shop."""

from collections.abc import Iterator
from dataclasses import asdict
from datetime import date

import numpy as np

from shopbid.config.loader import ConfigFile
from shopbid.config.models import Config
from shopbid.contracts.adapter import Checkable, Finding
from shopbid.contracts.arrays import ratio
from shopbid.contracts.record import History, Products
from shopbid.cycle.account_plan import AccountPlan, may_want_tiers, plan_account
from shopbid.cycle.connect import Platform
from shopbid.cycle.endings import explained
from shopbid.cycle.look import look_at_account, missing_cap
from shopbid.cycle.steered.check import campaign_findings, tier_proposal, tier_state, unknown_bidding
from shopbid.cycle.summary import plan_notes, steering_summary
from shopbid.levers import TIER
from shopbid.planning.carts import CartData
from shopbid.planning.holds.reports import unmatched_share
from shopbid.planning.inputs import PlanInputs
from shopbid.planning.plan import Plan
from shopbid.runs import Hold, TierAdvice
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
    look = look_at_account(store, config, platform, today)
    if fault := missing_cap(config, look):
        yield Finding("error", f"{fault}.")
    if look.has_bid_side:
        yield from _side(look.inputs, steered=False)
        yield _signals(look.inputs.history)
    if look.steered:
        yield from _side(look.steered.inputs.items, steered=True)
    plan = plan_account(config_file, look, advise_tiers=True)
    if len(look.inputs.products):
        yield _worked_example(plan.bids)
    yield from map(_cart_data, plan.cart_data)
    yield from _steering(config, plan)
    if plan.failure:
        yield Finding("error", f"The automated campaigns fail: {explained(plan.failure)}.")
    for remark in (
        *plan_notes(config, plan),
        *(found for found in plan.breaks if not found.ongoing),
        *plan.holds,
    ):
        yield Finding(
            "warning",
            f"The plan would be held: {remark.message}." if isinstance(remark, Hold) else f"{remark}.",
        )


def _side(inputs: PlanInputs, *, steered: bool) -> Iterator[Finding]:
    products, history, noun = inputs.products, inputs.history, "items" if steered else "products"
    counts = f"{len(products):,} {noun}, {products.eligible.sum():,} eligible"
    bids = f"{(inputs.live_micros > 0).sum():,} with a known bid, {products.holdout.sum():,} in the holdout"
    yield Finding(
        "ok" if len(products) else "error",
        f"Automated campaigns: {counts}." if steered else f"Catalogue: {counts}, {bids}.",
    )
    if unknown := np.isnan(products.sale_profit).sum():
        stay = "they stay in their campaigns" if steered else "their bids stay as they are"
        yield Finding("warning", f"{unknown:,} {noun} lack a price or a margin, so {stay}.")
    if losing := (products.sale_profit <= 0).sum():
        outcome = "" if steered else ", so they go to the lowest bid"
        if products.order_cost.any():
            outcome = " of one, so they are judged on the size of their orders"
        yield Finding("warning", f"{losing:,} {noun} earn nothing on a sale{outcome}.")
    if len(covered := np.flatnonzero(history.covered)):
        yield Finding(
            "ok",
            f"Reports: {len(covered)} days from {history.first_day} to {history.date_of(covered[-1])}; "
            f"{1 - unmatched_share(inputs):.1%} of the last week's spend matches a product.",
        )
        yield from _month(history, products)


def _signals(history: History) -> Finding:
    seen = history.visibility
    counts = {
        "impressions": (seen.impressions > 0).any(axis=0).sum(),
        "impression share": (seen.impression_share > 0).any(axis=0).sum(),
        "click share": (seen.click_share > 0).any(axis=0).sum(),
        "bid simulations": len(np.unique(history.simulations.product)),
    }
    listed = ", ".join(f"{name} for {f'{count:,}' if count else 'none'}" for name, count in counts.items())
    return Finding("ok", f"Optional signals, among the products with recent clicks: {listed}.")


def _steering(config: Config, plan: AccountPlan) -> Iterator[Finding]:
    side = plan.look.steered
    yield from campaign_findings(steering_summary(plan), side.inputs if side else None)
    if plan.advice:
        yield from unknown_bidding(plan.advice.campaigns)
    advised = plan.steering or (plan.advice if may_want_tiers(plan.look) else None)
    if config.tiers:
        if side and plan.steering:
            labels = side.reconciled.levers[TIER].page.micros[side.reconciled.numbers]
            yield from tier_state(config.tiers, side.inputs, plan.steering, labels)
    elif advised and advised.tier_advice.conversions:
        campaigns = advised.campaigns[advised.campaigns["key"].isin(plan.campaigns["key"])]
        yield from tier_proposal(
            TierAdvice(**asdict(advised.tier_advice)), campaigns, advised.vetted.record.products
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


def _cart_data(carts: CartData) -> Finding:
    found = f"speaks for {carts.coverage:.0%} of recent orders"
    if carts.coverage:
        found += f" and puts their margin at {carts.margin:.1%}, against your {carts.stated_margin:.1%}"
    return Finding("ok", f"Cart data {found}. It counts for {carts.weight:.0%} in the plan.")


def _worked_example(plan: Plan) -> Finding:
    frame, products = plan.frame, plan.record.products
    place = int(np.argmax(frame["clicks"].where(frame["sale_profit"].notna(), -1)))
    row = frame.iloc[place]
    terms = f"VAT {products.vat_rate[place]:.0%}, returns {products.return_rate[place]:.0%}"
    if order_cost := products.order_cost[place]:
        terms += f", {order_cost:,.2f} an order for shipping and payment"
    if cart_share := products.cart_share[place]:
        terms += f", {cart_share:+.1%} of the price by cart data"
    rate = row.get("conversion_rate", row["mip_rate"])
    worth = row.get("reward_per_click", rate * row["sale_profit"])
    return Finding(
        "ok",
        f"For example, {row['item_id']} sells for {row['price']:,.2f}, and a sale earns {row['sale_profit']:,.2f} "
        f"({terms}).\n"
        f"It had {row['conversions']:,.1f} conversions in {row['clicks']:,.0f} clicks; at an estimated rate of "
        f"{rate:.2%}, a click is worth {worth:,.2f}.\n"
        f"Its target bid is {row['target_bid']:,.2f} ({row['reason']}).".replace(" nan ", " unset "),
    )
