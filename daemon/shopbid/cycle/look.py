"""One look at both sides of the account, up to what their plans are made from."""

from collections.abc import Iterator
from contextlib import contextmanager
from dataclasses import dataclass, replace
from datetime import date
from functools import partial

from shopbid.config.loader import NEEDS_MAX_BID
from shopbid.config.models import Config
from shopbid.contracts.reasons import Reason
from shopbid.cycle.commit import commit_reconciled, commit_steered, publish
from shopbid.cycle.connect import Platform
from shopbid.cycle.fetch import Fetched, fetch
from shopbid.cycle.memory import release_freed_memory
from shopbid.cycle.plan import plan_inputs
from shopbid.cycle.reconcile import Reconciled, reconcile
from shopbid.cycle.reconcile_reports import clicks_gained
from shopbid.cycle.reported_campaigns import ReportedCampaigns, reported_campaigns
from shopbid.cycle.steered.fetch import FetchedSteered, fetch_steered
from shopbid.cycle.steered.inputs import steering_inputs
from shopbid.cycle.steered.reconcile import ReconciledSteered, reconcile_steered
from shopbid.cycle.steered.roster import Roster
from shopbid.levers import BID, TARGET
from shopbid.planning.holds.vetting import Vetted, vet
from shopbid.planning.inputs import PlanInputs
from shopbid.planning.steering.inputs import SteeringInputs
from shopbid.registry import Registry
from shopbid.runs import Hold
from shopbid.store.store import Store


@dataclass(frozen=True, eq=False)
class SteeredLook:
    reconciled: ReconciledSteered
    inputs: SteeringInputs


@dataclass(frozen=True, eq=False)
class Look:
    reconciled: Reconciled
    inputs: PlanInputs
    vetted: Vetted
    """These three are the bid side's, and have no products if there is none."""
    reported_campaigns: ReportedCampaigns | None
    """Where the catalogue names no campaigns, and the reports do."""
    has_bid_side: bool
    steered: SteeredLook | None
    """None if there is no such side, or it failed."""
    failure: Exception | None
    steers: bool
    """False while the steered side only gives advice."""


@contextmanager
def apart_from_bids(failures: list[Exception]) -> Iterator[None]:
    """Whatever goes wrong inside is only added to the list."""
    try:
        yield
    except Exception as error:
        failures.append(error)


def look_at_account(
    store: Store,
    config: Config,
    platform: Platform,
    today: date,
    approved: frozenset[Hold] = frozenset(),
    *,
    commit: bool = False,
) -> Look:
    failures: list[Exception] = []
    reconciled, other, roster = _reconcile_sides(store, config, platform, today, approved, failures)
    if commit:
        commit_reconciled(store, reconciled, config.economics)
        with apart_from_bids(failures):
            if other:
                commit_steered(store, other, config.economics)
        publish(platform, today)
    release_freed_memory()
    inputs, steered, reported = plan_inputs(store, config, reconciled), None, None
    # Without these, the advice is for the whole side.
    with apart_from_bids([]):
        reported = reported_campaigns(store, config, reconciled, inputs, roster)
    with apart_from_bids(failures):
        if other and not failures:
            steered = SteeredLook(_without_rows(other), steering_inputs(store, config, other))
    reconciled, other = _without_rows(reconciled), steered.reconciled if steered else other
    release_freed_memory()
    vetted = vet(inputs, config)
    # Where the recorded bids were not in force, keeping them too would take as much memory again.
    inputs = replace(inputs, history=replace(inputs.history, bids=vetted.record.history.bids))
    return Look(
        reconciled=reconciled,
        inputs=inputs,
        vetted=vetted,
        reported_campaigns=reported,
        has_bid_side=bool(len(inputs.products)) or not (other or failures),
        steered=steered,
        failure=next(iter(failures), None),
        steers=_steers(config, other),
    )


def missing_cap(config: Config, look: Look) -> str:
    """A config with target_campaigns may lack a cap, as long as the account has no product to bid for."""
    if config.mode != "live" or config.limits.max_bid or not len(look.inputs.products):
        return ""
    return f"mode: {NEEDS_MAX_BID}, since {len(look.inputs.products):,} products are outside the automated campaigns"


def _reconcile_sides(
    store: Store,
    config: Config,
    platform: Platform,
    today: date,
    approved: frozenset[Hold],
    failures: list[Exception],
) -> tuple[Reconciled, ReconciledSteered | None, Roster]:
    bid_side, steered = fetch(store, config, platform, today), None
    fetched: FetchedSteered | None = None
    with apart_from_bids(failures):
        if fetched := fetch_steered(store, config, bid_side):
            own = frozenset(replace(hold, steered=False) for hold in approved if hold.steered)
            steered = reconcile_steered(store, config, fetched, bid_side, own)
    if fetched and _never_advertised(bid_side):
        bid_side = replace(bid_side, catalog=bid_side.catalog[:0])
    gained = partial(clicks_gained, store.steered, fetched) if fetched else dict[date, float]
    return reconcile(store, config, bid_side, approved, gained), steered, Roster(bid_side.reports.rows)


def _never_advertised(bid_side: Fetched) -> bool:
    """A source that cannot tell where an item is served may list the whole feed on the bid side too."""
    return bid_side.reports.rows.empty and not bid_side.live[BID][BID.column].any()


def _without_rows[Side: Reconciled](reconciled: Side) -> Side:
    """Nor earlier pages, since the history has what is needed of both, nor an index that can be made again."""
    levers = {
        lever: replace(state, registry=Registry(state.registry.keys), pages=[state.page])
        for lever, state in reconciled.levers.items()
    }
    return replace(reconciled, pull=replace(reconciled.pull, days={}), levers=levers)


def _steers(config: Config, steered: ReconciledSteered | None) -> bool:
    if config.tiers:
        return True
    if steered and (targets := steered.levers.get(TARGET)):
        return bool((targets.live.listed & (targets.live.blocked != Reason.NOT_STEERED)).any())
    # The adapter could not say, so its options must.
    return bool((config.adapter.model_extra or {}).get("target_campaigns"))
