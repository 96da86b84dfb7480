"""Changes that the operator orders outside the daily cycle. Each is a run of its own, and pauses bidding."""

import time
from contextlib import suppress
from dataclasses import replace
from datetime import date

from shopbid.config.loader import ConfigFile
from shopbid.contracts.adapter import Releases
from shopbid.cycle.commit import claim_store, commit_levers
from shopbid.cycle.connect import Platform, connect
from shopbid.cycle.endings import failed, finished
from shopbid.cycle.reconcile_levers import look_at_lever
from shopbid.errors import InputError, ShopbidError
from shopbid.levers import BID
from shopbid.runs import AccountSummary, PushSummary, Run, RunKind, Status
from shopbid.store.ledger import Setter
from shopbid.store.store import Store, write_store


def operator_day(store: Store, platform: Platform, named_day: date | None) -> date:
    last = next(iter(store.runs.recent(1)), None)
    return platform.today(named_day or (last.day_for_follow_ups if last else None))


def start_operator_run(store: Store, platform: Platform, kind: RunKind, today: date, planned: int = 0) -> Run:
    account, push = AccountSummary(platform.account.currency), PushSummary(planned)
    run = store.runs.save(
        Run(today, time.time(), kind, dated=today != platform.today(), account=account, push=push)
    )
    # First, so that no crash can let the next cycle undo it.
    with store.database.changing_state() as state:
        state.paused_because = f"{kind} (run {run.id}) on {today}"
    return run


def releasing(platform: Platform) -> Releases:
    if not isinstance(platform.adapter, Releases):
        raise InputError("this adapter splits no product groups; `shopbid rollback` restores bids")
    return platform.adapter


def release(config_file: ConfigFile) -> Run:
    """The adapter changes the platform by its own means, and the bids that are live afterwards are stored."""
    with write_store(config_file.config.state_dir) as store:
        platform = connect(config_file, store.database.state())
        adapter, today = releasing(platform), operator_day(store, platform, None)
        claim_store(store, platform.account, today, dated=False)
        commit_levers(store, platform, before := look_at_lever(store, platform, BID, today))
        run = start_operator_run(store, platform, RunKind.RELEASE, today)
        try:
            adapter.release()
            run = replace(run, status=Status.DONE)
        except Exception as error:
            run = failed(run, error)
        # What cannot be read now, the next cycle finds.
        with suppress(ShopbidError):
            platform = platform.look_again()
            commit_levers(
                store, platform, after := look_at_lever(store, platform, BID, today, Setter.ROLLBACK)
            )
            changed = after.live.micros[: len(before.registry)] != before.live.micros
            run = replace(run, push=PushSummary(applied=int(changed.sum())))
        return finished(store, run)
