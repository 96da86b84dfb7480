"""The first half of a cycle: read the account, and store what was read."""

from dataclasses import dataclass, replace
from datetime import date

import numpy as np

from shopbid.contracts.arrays import Floats, Ints
from shopbid.contracts.money import MICROS
from shopbid.contracts.record import Products
from shopbid.cycle.observing import observe, read_live_bids
from shopbid.cycle.pulling import pull_reports
from shopbid.cycle.recalling import recall
from shopbid.cycle.session import Session
from shopbid.planning.earnings import profit_shares, regular_shares
from shopbid.planning.inputs import PlanInputs
from shopbid.planning.products import build_products
from shopbid.runs import Hold
from shopbid.store.ledger import Ledger, Page, Setter
from shopbid.store.memory import read_memory


@dataclass(frozen=True, eq=False)
class Reading:
    inputs: PlanInputs
    numbers: Ints
    """Each catalogue product's number in the store."""
    page: Page


def read_account(session: Session, today: date, approved: frozenset[Hold] = frozenset()) -> Reading:
    store, config = session.store, session.config
    products = build_products(session.catalog(today), config)
    numbers = store.registry.numbers(products.table)
    pull = pull_reports(session, today, approved)
    # After the slow reads, so that the bids are as fresh as they can be.
    live = read_live_bids(session, today)
    live.listed[numbers] = True
    if today < max(store.ledger.days(), default=today):
        page = _morning_of(store.ledger, today, len(store.registry))
    else:
        page = observe(store.ledger, live, today)
    _note_catalog(page, numbers, products)
    products = _with_modifiers(products, live.modifier[numbers], session.billable_unit_micros)
    if session.writable:
        store.registry.save()
        store.ledger.save()
        store.plans.save_catalog(numbers, products)
        shares = profit_shares(products.price, products.sale_profit), regular_shares(products)
        store.margins.note(today, numbers, *shares)
    memory = read_memory(store.database, page.accepted_profit[numbers], today)
    past = recall(session, today, products, numbers, pull, memory)
    edited = (page.set_by == Setter.PERSON) & (today.toordinal() - page.set_on < config.limits.edit_days)
    blocked = live.blocked.copy()
    blocked[edited & (blocked == "")] = "edited"
    inputs = PlanInputs(
        today=today,
        products=products,
        history=past.history,
        live_micros=page.bid_micros[numbers],
        billable_unit_micros=session.billable_unit_micros,
        start_micros=page.start_micros[numbers],
        blocked=blocked[numbers],
        budget_limited=past.budget_limited,
        changes_allowed=session.account.changes_allowed,
        unmatched_cost=past.unmatched_cost,
        refused_pull=pull.hold,
        earlier_bids=past.earlier_bids,
        offline=session.account.offline,
        memory=memory,
        approved=approved,
    )
    return Reading(inputs, numbers, page)


def stored_situation(session: Session, day: date | None = None) -> PlanInputs:
    """What a plan would be made from: the record, brought up to date from the adapter."""
    return read_account(session, session.today(day)).inputs


def _morning_of(ledger: Ledger, day: date, count: int) -> Page:
    """For a preview of a past day, of which today's live bids say nothing."""
    page = ledger.latest(day, count)
    if page.day < day:
        return ledger.add(page.next_day(day))
    page.bid_micros[:] = page.start_micros
    return page


def _with_modifiers(products: Products, modifier: Floats, unit_micros: int) -> Products:
    """The platform multiplies the bid, and the cap is on what a click may cost."""
    lowest = np.minimum(products.max_bid, unit_micros / MICROS)
    return replace(products, max_bid=np.maximum(products.max_bid / np.fmax(modifier, 1), lowest))


def _note_catalog(page: Page, numbers: Ints, products: Products) -> None:
    page.eligible[:] = False
    page.eligible[numbers] = products.eligible
    page.price[:] = np.nan
    page.price[numbers] = products.price
