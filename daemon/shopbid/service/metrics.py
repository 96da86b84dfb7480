"""The Prometheus metrics. A figure that is not known yet has no series; docs/monitoring.md lists them all."""

from collections import Counter, defaultdict
from collections.abc import Callable, Container, Iterable, Iterator, Mapping, Sequence
from dataclasses import asdict, dataclass
from datetime import UTC, date, datetime, time, tzinfo
from heapq import nlargest
from importlib.metadata import version
from itertools import product
from typing import get_args

from prometheus_client import CollectorRegistry, Metric, ProcessCollector
from prometheus_client.core import CounterMetricFamily, GaugeMetricFamily, InfoMetricFamily
from prometheus_client.registry import Collector

from shopbid.conditions import Name, Situation, conditions
from shopbid.config.models import Config
from shopbid.contracts.mip import MIP_VERDICTS
from shopbid.contracts.reasons import Reason
from shopbid.errors import (
    CredentialsError,
    InputError,
    PlatformError,
    ShopbidError,
    StoreError,
    StrategyError,
)
from shopbid.levers import BID, LEVERS
from shopbid.runs import PUSH_OUTCOMES, AccountSummary, CampaignSummary, HoldKind, Run, Status, Totals
from shopbid.service.reloading import ConfigWatcher
from shopbid.service.snapshot import Snapshot
from shopbid.service.timetable import Timetable

# A strategy chooses its own reasons, and could have one for each product.
MAX_REASONS = 20
_MAX_REASON_LENGTH = 60
MAX_CAMPAIGNS = 25
_CAMPAIGN_FIGURES = {
    "steered": "1 if shopbid may set its target.",
    "current_target_roas": "Its target when the plan was made.",
    "best_target_roas": "The target that would earn most.",
    "break_even_roas": "The ROAS at which it earns nothing.",
    "cost": "Its cost a day over four weeks.",
    "profit": "Its profit a day over four weeks.",
    "gain": "What the best target would add to its profit a day.",
}
_STEERING_LEVERS = [lever.name for lever in LEVERS if lever != BID]
_VERSION = version("shopbid")
_MODES = get_args(Config.model_fields["mode"].annotation)
_ENDINGS = [status for status in Status if status != Status.RUNNING]
_ERROR_KINDS = [
    error.kind
    for error in (InputError, PlatformError, CredentialsError, StrategyError, StoreError, ShopbidError)
]


@dataclass(frozen=True)
class DaemonState:
    snapshot: Snapshot
    situation: Situation
    """Its last cycle may be one that could not be recorded."""
    watcher: ConfigWatcher
    timetable: Timetable
    next_cycle: datetime
    busy: bool
    waiting_messages: int


def build_registry(state: Callable[[], DaemonState]) -> CollectorRegistry:
    registry = CollectorRegistry()
    registry.register(_Collector(state))
    ProcessCollector(registry=registry)
    return registry


@dataclass(eq=False)
class _Collector(Collector):
    state: Callable[[], DaemonState]

    def collect(self) -> Iterator[Metric]:
        state = self.state()
        snapshot = state.snapshot
        yield from _daemon(state)
        yield from _runs(snapshot, state.situation.last_cycle)
        yield _conditions(state.situation)
        if snapshot.last_read:
            yield from _reports(snapshot.last_read, state.timetable.zone)
        if snapshot.last_planned:
            yield from _plan(snapshot.last_planned)
            yield from _steering(snapshot.last_planned)


def _daemon(state: DaemonState) -> Iterator[Metric]:
    watcher, read = state.watcher, state.snapshot.last_read
    config = watcher.current.config
    facts = {
        "version": _VERSION,
        "adapter": config.adapter.name,
        "strategy": config.strategy.name,
        "currency": (read and read.account.currency) or config.account.currency or "",
        "timezone": state.timetable.zone.key,
    }
    yield InfoMetricFamily("shopbid", "The version and the account's settings.", facts)
    yield _flags("mode", "1 for the config's mode.", "mode", _MODES, [config.mode])
    yield _gauge("paused", "1 while the config, a rollback or a release pauses bids.", state.timetable.paused)
    yield _gauge("healthy", "0 when /healthz asks for a restart.", not state.situation.trouble)
    yield _gauge("cycle_running", "1 while the daemon works on a cycle.", state.busy)
    yield _gauge("next_cycle_timestamp_seconds", "When the next cycle is due.", state.next_cycle.timestamp())
    yield _gauge("store_readable", "0 while the run log cannot be read.", state.snapshot.readable)
    yield _gauge("config_last_reload_successful", "0 if the file was refused.", watcher.last_reload_ok)
    yield _gauge("config_last_reload_success_timestamp_seconds", "When it was loaded.", watcher.loaded_at)
    yield _gauge("config_restart_required", "1 if an edit needs a restart.", bool(watcher.needs_restart))
    yield _gauge("messages_waiting", "Messages that not every receiver has yet.", state.waiting_messages)


def _conditions(situation: Situation) -> Metric:
    subjects = defaultdict[str, list[str]](list)
    for condition in conditions(situation):
        subjects[condition.name].append(str(condition.subject))
    absent = {(str(name), ""): 0 for name in Name}
    present = {(str(name), each): 1 for name, found in subjects.items() for each in found[:MAX_CAMPAIGNS]}
    return _family("condition", "1 while it needs a person.", ["condition", "subject"], absent | present)


def _runs(snapshot: Snapshot, last: Run | None) -> Iterator[Metric]:
    success = snapshot.last_success
    yield _gauge(
        "last_success_timestamp_seconds",
        "When the last successful cycle ended; 0 if none has.",
        (success and success.finished_at) or 0,
    )
    if snapshot.readable or snapshot.run_counts:
        yield from _counters(snapshot)
    status, error = ([last.status], [last.error_kind]) if last else ([], [])
    yield _flags("last_cycle_status", "1 for how the last cycle ended.", "status", _ENDINGS, status)
    yield _flags("last_cycle_error", "1 for the cause of its failure.", "kind", _ERROR_KINDS, error)
    if last:
        yield _gauge("last_cycle_timestamp_seconds", "When it ended.", last.finished_at or last.started_at)
    if api_end := next(
        (run.account.api_end for run in (last, snapshot.last_read) if run and run.account.api_end), None
    ):
        yield _gauge(
            "api_end_timestamp_seconds", "When the platform's API version ends.", _start(api_end, UTC)
        )


def _counters(snapshot: Snapshot) -> Iterator[Metric]:
    runs = {(str(status),): snapshot.run_counts[status] for status in _ENDINGS}
    yield _family("runs", "Runs of every kind, by how they ended.", ["status"], runs, CounterMetricFamily)
    counts = defaultdict(Counter[str], snapshot.change_counts)
    bids = {(outcome,): counts[BID.name][outcome] for outcome in PUSH_OUTCOMES}
    yield _family(
        "bid_changes", "Bid changes of all runs, by outcome.", ["outcome"], bids, CounterMetricFamily
    )
    yield _family(
        "steering_changes",
        "Changes of targets, tiers and notices of all runs, by outcome.",
        ["lever", "outcome"],
        {
            (lever, outcome): counts[lever][outcome]
            for lever, outcome in product(_STEERING_LEVERS, PUSH_OUTCOMES)
        },
        CounterMetricFamily,
    )


def _reports(run: Run, zone: tzinfo) -> Iterator[Metric]:
    account = run.account
    yield from _side("", account, zone)
    if account.steered:
        yield from _side("steered_", account.steered, zone)
    yield _gauge("edited_bids", "Bids that a person edited, which are left alone.", account.edit_count)
    edited = {lever: account.other_edits.get(lever, 0) for lever in _STEERING_LEVERS}
    yield _by("steering_edited", "Targets, tiers and notices that a person edited.", "lever", edited)


def _side(prefix: str, side: AccountSummary, zone: tzinfo) -> Iterator[Metric]:
    if side.newest_report:
        yield _gauge(
            f"{prefix}newest_report_timestamp_seconds",
            "The start of the newest report's day.",
            _start(side.newest_report, zone),
        )
    yield from _totals(f"{prefix}last_day", "on the newest reported day", side.last_day)
    yield from _totals(
        f"{prefix}usual_day", "a day over the 14 before it, with late conversions", side.usual_day
    )


def _plan(run: Run) -> Iterator[Metric]:
    yield _by("stage_duration_seconds", "How long each stage took.", "stage", run.stage_seconds)
    yield _family(
        "products",
        "Products by the first MIP condition that they fail.",
        ["class", "verdict"],
        {("mip" if name == "mip" else "fip", name): run.plan.by_mip.get(name, 0) for name in MIP_VERDICTS},
    )
    yield _by(
        "products_by_reason", "Products by the reason for their bid.", "reason", _bounded(run.plan.by_reason)
    )
    yield _flags(
        "plan_held", "1 for each hold on the plan.", "kind", HoldKind, [hold.kind for hold in run.plan.holds]
    )
    push = run.push.of(BID.name)
    yield _gauge("bids_planned", "Bid changes in the plan.", push.planned)
    outcomes = {outcome: getattr(push, outcome) for outcome in PUSH_OUTCOMES}
    yield _by("bids_pushed", "The plan's bid changes by outcome.", "outcome", outcomes)
    yield _by("bids_limited", "Bids that each limit moved.", "limit", run.plan.by_limit)
    backlog = run.plan.by_limit.get("max_changes", 0) + push.deferred
    yield _gauge("bids_backlog", "Bid changes that wait for quota.", backlog)
    yield _by(
        "constraint_multiplier", "What one more unit of it would earn.", "constraint", run.plan.multipliers
    )
    yield _gauge("tracking_breaks", "Recent breaks in conversion tracking.", len(run.plan.tracking_breaks))
    # An account with only automated campaigns has an empty plan for bids, whose figures would mislead.
    if run.plan.by_reason or not run.account.steered:
        yield from _totals("forecast", "expected on the plan's day", run.plan.forecast)
        yield from _known(
            "managed_spend_ratio", "The share of spend under control.", run.plan.managed_spend_share
        )
    if gain := run.plan.gain:
        yield _gauge("estimated_gain", "Profit a day beyond the merchant's own settings.", gain.estimate)
        yield _gauge("estimated_gain_low", "The lower end of its 90% range.", gain.low)
        yield _gauge("estimated_gain_high", "The upper end of its 90% range.", gain.high)
    if run.plan.lift:
        yield from _known(
            "holdout_lift", "Profit a day beyond what the holdout predicts.", run.plan.lift.estimate
        )
        yield from _known("holdout_lift_low", "The lower end of its 95% interval.", run.plan.lift.low)
        yield from _known("holdout_lift_high", "The upper end of its 95% interval.", run.plan.lift.high)


def _steering(run: Run) -> Iterator[Metric]:
    pushes = {lever: run.push.of(lever) for lever in _STEERING_LEVERS}
    planned = {lever: push.planned for lever, push in pushes.items()}
    yield _by("steering_planned", "Changes of targets, tiers and notices in the plan.", "lever", planned)
    yield _family(
        "steering_pushed",
        "Those changes by outcome.",
        ["lever", "outcome"],
        {
            (lever, outcome): getattr(pushes[lever], outcome)
            for lever, outcome in product(pushes, PUSH_OUTCOMES)
        },
    )
    campaigns, advice = run.plan.steering.campaigns, run.plan.steering.tier_advice
    reasons = _bounded(Counter(campaign.reason for campaign in campaigns))
    yield _by("campaigns_by_reason", "Campaigns by the reason for their target.", "reason", reasons)
    obstacles, found = (Reason.TIERS_NOT_READY, Reason.LABEL_IN_USE), [run.plan.steering.tiers_obstacle]
    yield _flags("tiers_blocked", "1 for what keeps every item in its tier.", "reason", obstacles, found)
    yield from _known(
        "tier_gain", "What tiers would add to the profit a day.", advice.gain if advice else None
    )
    # A campaign that has changed sides has a row on each, of which the foremost must win.
    chosen = _foremost(campaigns)[::-1]
    for name, text in _CAMPAIGN_FIGURES.items():
        figures = {(campaign.key, campaign.name): getattr(campaign, name) for campaign in chosen}
        known = {labels: value for labels, value in figures.items() if value is not None}
        yield _family(f"campaign_{name}", text, ["id", "campaign"], known)


def _foremost(campaigns: Iterable[CampaignSummary]) -> list[CampaignSummary]:
    return nlargest(MAX_CAMPAIGNS, campaigns, key=lambda campaign: (campaign.steered, campaign.cost or 0))


def _bounded(by_reason: Mapping[str, int]) -> Counter[str]:
    counts = Counter[str]()
    for rank, (reason, count) in enumerate(Counter(by_reason).most_common()):
        counts[reason[:_MAX_REASON_LENGTH] if rank < MAX_REASONS else "other"] += count
    return counts


def _start(day: date, zone: tzinfo) -> float:
    return datetime.combine(day, time(), zone).timestamp()


def _totals(prefix: str, when: str, totals: Totals | None) -> Iterator[Metric]:
    for name, value in asdict(totals).items() if totals else ():
        yield _gauge(f"{prefix}_{name}", f"{name.capitalize()} {when}.", value)


def _gauge(name: str, text: str, value: float) -> Metric:
    return GaugeMetricFamily(f"shopbid_{name}", text, value)


def _known(name: str, text: str, value: float | None) -> list[Metric]:
    return [] if value is None else [_gauge(name, text, value)]


def _by(name: str, text: str, label: str, values: Mapping[str, float]) -> Metric:
    return _family(name, text, [label], {(key,): value for key, value in values.items()})


def _flags(name: str, text: str, label: str, known: Iterable[str], raised: Container[str]) -> Metric:
    return _by(name, text, label, {str(key): key in raised for key in known})


def _family[Key: Sequence[str]](
    name: str,
    text: str,
    labels: list[str],
    values: Mapping[Key, float],
    kind: type[GaugeMetricFamily | CounterMetricFamily] = GaugeMetricFamily,
) -> Metric:
    family = kind(f"shopbid_{name}", text, labels=labels)
    for key, value in values.items():
        family.add_metric(key, value)
    return family
