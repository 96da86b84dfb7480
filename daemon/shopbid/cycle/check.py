"""What `shopbid check` tells a merchant, who can compare it with what they know of their shop."""

from collections.abc import Iterator
from datetime import date

import numpy as np

from shopbid.config.loader import ConfigFile
from shopbid.config.models import Config
from shopbid.contracts.adapter import Checkable, Finding
from shopbid.contracts.arrays import ratio
from shopbid.contracts.commands import money
from shopbid.contracts.money import currency_digits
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
from shopbid.run_wording import percent
from shopbid.runs import Hold
from shopbid.store.store import Store

_MONTH_DAYS = 30


def check_account(
    config_file: ConfigFile, store: Store, platform: Platform, today: date
) -> Iterator[Finding]:
    config, account = config_file.config, platform.account
    digits = currency_digits(account.currency)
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
    # Where there are two sides, each one's figures are only a part of the merchant's books.
    both = look.has_bid_side and look.steered is not None
    if look.has_bid_side:
        yield from _side(look.inputs, digits, " of the campaigns that take bids" * both, steered=False)
        yield _signals(look.inputs.history)
    if look.steered:
        yield from _side(
            look.steered.inputs.items, digits, " of the automated campaigns" * both, steered=True
        )
    plan = plan_account(config_file, look, advise_tiers=True)
    if len(look.inputs.products):
        yield _worked_example(plan.bids, digits)
    yield from map(_cart_data, plan.cart_data)
    yield from _steering(config, plan, digits)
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


def _side(inputs: PlanInputs, digits: int, whose: str, *, steered: bool) -> Iterator[Finding]:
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
            f"Reports{whose}: {len(covered)} days from {history.first_day} to {history.date_of(covered[-1])}; "
            f"{1 - unmatched_share(inputs):.1%} of the last week's spend matches a product.",
        )
        yield from _month(history, products, digits, whose)


def _signals(history: History) -> Finding:
    seen = history.visibility
    counts = {
        "impressions": (seen.impressions > 0).any(axis=0).sum(),
        "impression share": (seen.impression_share > 0).any(axis=0).sum(),
        "click share": (seen.click_share > 0).any(axis=0).sum(),
        "bid simulations": len(np.unique(history.simulations.product)),
    }
    listed = ", ".join(f"{name} for {f'{count:,}' if count else 'none'}" for name, count in counts.items())
    if not any(counts.values()):
        return Finding(
            "ok", "Optional signals: none. Impression shares and bid simulations help, but are not needed."
        )
    return Finding("ok", f"Optional signals, among the products with recent clicks: {listed}.")


def _steering(config: Config, plan: AccountPlan, digits: int) -> Iterator[Finding]:
    side = plan.look.steered
    yield from campaign_findings(steering_summary(plan), side.inputs if side else None, digits)
    if plan.advice:
        yield from unknown_bidding(plan.advice.campaigns)
    advised = plan.steering or (plan.advice if may_want_tiers(plan.look) else None)
    if config.tiers:
        if side and plan.steering:
            labels = side.reconciled.levers[TIER].page.micros[side.reconciled.numbers]
            yield from tier_state(config.tiers, side.inputs, plan.steering, labels)
    elif advised and advised.tier_advice.conversions:
        campaigns = advised.campaigns[advised.campaigns["key"].isin(plan.campaigns["key"])]
        yield from tier_proposal(advised.tier_advice, campaigns, advised.vetted.record.products, digits)


def _month(history: History, products: Products, digits: int, whose: str) -> Iterator[Finding]:
    days = np.flatnonzero(history.covered)[-_MONTH_DAYS:]
    rows, month = history.rows, history.rows_from(days[0])
    orders, revenue, cost = (
        float(each[month].sum()) for each in (rows.conversions, rows.conversion_value, rows.cost)
    )
    yield Finding(
        "ok" if orders else "warning",
        f"Last {len(days)} reported days{whose}: {orders:,.1f} orders, revenue {money(revenue, digits)}, "
        f"ad cost {money(cost, digits)}.\nCompare these with your shop's own books. They are of the feed's products "
        "only, and lack the orders that are yet to be reported.",
    )
    if not revenue:
        return
    share = float(rows.gross_profit[month].sum()) / revenue
    profit = share * revenue - cost
    break_even = f"the break-even ROAS is {percent(1 / share)}" if share > 0 else "no ROAS breaks even"
    yield Finding(
        "ok",
        f"Profit before ads is {share:.1%} of revenue, so {break_even}. "
        f"The actual ROAS was {percent(revenue / cost if cost else None)}, "
        f"for a {'loss' if profit < 0 else 'profit'} of {money(abs(profit), digits)}.",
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


def _worked_example(plan: Plan, digits: int) -> Finding:
    frame, products = plan.frame, plan.record.products
    place = int(np.argmax(frame["clicks"].where(frame["sale_profit"].notna(), -1)))
    row = frame.iloc[place]
    terms = f"VAT {products.vat_rate[place]:.0%}, returns {products.return_rate[place]:.0%}"
    if order_cost := products.order_cost[place]:
        terms += f", {order_cost:,.{digits}f} an order for shipping and payment"
    if cart_share := products.cart_share[place]:
        terms += f", {cart_share:+.1%} of the price by cart data"
    rate = row.get("conversion_rate", row["mip_rate"])
    worth = row.get("reward_per_click", rate * row["sale_profit"])
    return Finding(
        "ok",
        f"For example, {row['item_id']} sells for {row['price']:,.{digits}f}, "
        f"and a sale earns {row['sale_profit']:,.{digits}f} ({terms}).\n"
        f"It had {row['conversions']:,.1f} conversions in {row['clicks']:,.0f} clicks; at an estimated rate of "
        f"{rate:.2%}, a click is worth {worth:,.{max(digits, 1)}f}.\n"
        f"Its target bid is {row['target_bid']:,.{digits}f} ({row['reason']}).".replace(" nan ", " unset "),
    )
