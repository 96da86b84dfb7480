"""All that a cycle writes before its push."""

from dataclasses import replace
from datetime import date
from functools import partial

import numpy as np
import pandas as pd
import pyarrow as pa

from shopbid.config.models import Economics
from shopbid.contracts.adapter import Account, Publishes
from shopbid.contracts.keys import campaign_hashes
from shopbid.contracts.signals import optional_signal
from shopbid.contracts.threads import alongside
from shopbid.cycle.connect import Platform
from shopbid.cycle.reconcile import Reconciled
from shopbid.cycle.reconcile_levers import LeverState
from shopbid.cycle.steered.reconcile import ReconciledSteered
from shopbid.errors import InputError
from shopbid.levers import LEVERS
from shopbid.planning.earnings import corrections
from shopbid.planning.holds.memory import next_memory
from shopbid.planning.holds.vetting import Vetted
from shopbid.planning.inputs import PlanInputs
from shopbid.runs import Hold
from shopbid.store.backup import forget_backup
from shopbid.store.sides import SideStore
from shopbid.store.store import Store


def claim_store(store: Store, account: Account, today: date, *, dated: bool) -> None:
    """Bind the store to this account, and make sure that time runs forward in it."""
    for later in (store.runs.last_pushed(), store.runs.last_success() if dated else None):
        if later and later.day > today:
            remedy = "use `shopbid plan --date` to look back" if dated else "check this machine's clock"
            raise InputError(f"{store.database.folder} already records {later.day}, after {today}; {remedy}")
    # A mistyped date, or a clock that ran ahead, left only observations, which will be made again.
    for lever in LEVERS:
        store.ledger(lever).forget_after(today)
    with store.database.changing_state() as state:
        state.identity, state.timezone = account.identity, account.timezone
        state.currency = account.currency or state.currency


def commit_approvals(store: Store, today: date, approved: frozenset[Hold]) -> frozenset[Hold]:
    """All of today's, since an approval lasts the day."""
    with store.database.changing_state() as state:
        if state.approvals and state.approvals[0] == today:
            approved |= state.approvals[1]
        if approved:
            state.approvals = today, approved
    return approved


def commit_levers(store: Store, *levers: LeverState) -> None:
    for each in levers:
        store.ledger(each.lever).save_registry(each.registry)
        store.ledger(each.lever).save(each.pages)
    forget_backup(store.database.folder)


def publish(platform: Platform, today: date) -> None:
    """Once the live values are stored."""
    if isinstance(platform.adapter, Publishes):
        platform.adapter.publish(today)


def commit_reconciled(store: Store, reconciled: Reconciled, economics: Economics) -> None:
    today, products = reconciled.today, reconciled.products
    _commit_side(store, store, reconciled, economics)
    store.campaigns.memberships.note(today, reconciled.numbers, {"campaign": campaign_hashes(products.table)})
    if reconciled.campaigns is not None:
        store.campaigns.save(today, reconciled.campaigns)
    with optional_signal("bid_simulations"):
        store.bid_simulations.save(reconciled.bid_simulations)


def commit_steered(store: Store, reconciled: ReconciledSteered, economics: Economics) -> None:
    # First, since the next pull is shorter once these reports are stored.
    store.campaigns.save_days(reconciled.campaign_days)
    _commit_side(store, store.steered, reconciled, economics)


def _commit_side(store: Store, side: SideStore, reconciled: Reconciled, economics: Economics) -> None:
    products, numbers, pull = reconciled.products, reconciled.numbers, reconciled.pull
    commit_levers(store, *reconciled.levers.values())

    def save_days() -> None:
        for day, rows in pull.days.items():
            campaign = pa.DictionaryArray.from_arrays(rows["campaign"], pa.array(pull.campaigns, pa.string()))
            side.reports.replace(day, pa.table(rows | {"campaign": campaign}))

    alongside(save_days, partial(side.plans.save_catalog, numbers, products))
    side.reports.add_pull(pull.totals)
    side.reports.add_budget_limited(pull.budget_limited)
    with side.changing_state() as state:
        state.report_source, state.restatement_days = pull.request.source, pull.request.restatement_days
        if pull.request.whole_history and not pull.hold:
            state.pulled_since = pull.request.first_day
    side.margins.note(reconciled.today, numbers, products, economics)


def commit_plan(
    side: SideStore,
    run_id: int,
    reconciled: Reconciled,
    inputs: PlanInputs,
    vetted: Vetted,
    frame: pd.DataFrame,
) -> None:
    """A side's row for each product, and what tomorrow's holds are to remember."""
    ledger, memory = side.product_ledger, next_memory(inputs, vetted)
    side.plans.save(run_id, reconciled.numbers, frame)
    if not vetted.worthless:
        side.margins.save_corrections(reconciled.numbers, corrections(inputs.history, vetted.record.history))
    page = reconciled.levers[ledger.lever].page
    accepted = page.accepted_profit.copy()
    accepted[reconciled.numbers] = memory.profit
    if not np.array_equal(accepted, page.accepted_profit, equal_nan=True):
        ledger.save([replace(page, accepted_profit=accepted)])
    with side.changing_state() as state:
        state.accepted_unmatched_share, state.accepted = memory.unmatched_share, memory.accepted
        state.accepted_campaign_factors = dict(memory.campaign_factors)
        state.breaks, state.faulty_spans = memory.breaks, list(vetted.faulty_spans)
