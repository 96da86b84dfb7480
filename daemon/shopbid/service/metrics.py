"""The Prometheus metrics. A figure that is not known yet has no series; docs/monitoring.md lists them all."""

from collections import Counter
from collections.abc import Callable, Container, Iterable, Iterator, Mapping
from dataclasses import asdict, dataclass
from datetime import UTC, date, datetime, time, tzinfo
from importlib.metadata import version
from typing import get_args

from prometheus_client import CollectorRegistry, Metric, ProcessCollector
from prometheus_client.core import CounterMetricFamily, GaugeMetricFamily, InfoMetricFamily
from prometheus_client.registry import Collector

from shopbid.config.models import Config
from shopbid.contracts.mip import MIP_VERDICTS
from shopbid.errors import (
    CredentialsError,
    InputError,
    PlatformError,
    ShopbidError,
    StoreError,
    StrategyError,
)
from shopbid.runs import PUSH_OUTCOMES, HoldKind, Run, Status, Totals
from shopbid.service.reloading import ConfigWatcher
from shopbid.service.snapshot import Snapshot
from shopbid.service.timetable import Timetable

# A strategy chooses its own reasons, and could have one for each product.
MAX_REASONS = 20
_MAX_REASON_LENGTH = 60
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
    last_cycle: Run | None
    """Also one that could not be recorded."""
    watcher: ConfigWatcher
    timetable: Timetable
    next_cycle: datetime
    busy: bool
    healthy: bool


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
        yield from _runs(snapshot, state.last_cycle)
        if snapshot.last_read:
            yield from _reports(snapshot.last_read, state.timetable.zone)
        if snapshot.last_planned:
            yield from _plan(snapshot.last_planned)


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
    yield _gauge("healthy", "0 when /healthz asks for a restart.", state.healthy)
    yield _gauge("cycle_running", "1 while the daemon works on a cycle.", state.busy)
    yield _gauge("next_cycle_timestamp_seconds", "When the next cycle is due.", state.next_cycle.timestamp())
    yield _gauge("store_readable", "0 while the run log cannot be read.", state.snapshot.readable)
    yield _gauge("config_last_reload_successful", "0 if the file was refused.", watcher.last_reload_ok)
    yield _gauge("config_last_reload_success_timestamp_seconds", "When it was loaded.", watcher.loaded_at)
    yield _gauge("config_restart_required", "1 if an edit needs a restart.", bool(watcher.needs_restart))


def _runs(snapshot: Snapshot, last: Run | None) -> Iterator[Metric]:
    success = snapshot.last_success
    yield _gauge(
        "last_success_timestamp_seconds",
        "When the last successful cycle ended; 0 if none has.",
        (success and success.finished_at) or 0,
    )
    if snapshot.readable or snapshot.run_counts:
        yield _counter(
            "runs", "Runs of every kind, by how they ended.", "status", _ENDINGS, snapshot.run_counts
        )
        yield _counter(
            "bid_changes",
            "Bid changes of all runs, by outcome.",
            "outcome",
            PUSH_OUTCOMES,
            snapshot.change_counts,
        )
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


def _reports(run: Run, zone: tzinfo) -> Iterator[Metric]:
    if run.account.newest_report:
        yield _gauge(
            "newest_report_timestamp_seconds",
            "The start of the newest report's day.",
            _start(run.account.newest_report, zone),
        )
    yield from _totals("last_day", "on the newest reported day", run.account.last_day)
    yield from _totals(
        "usual_day", "a day over the 14 before it, with late conversions", run.account.usual_day
    )
    yield _gauge("edited_bids", "Bids that a person edited, which are left alone.", run.account.edit_count)


def _plan(run: Run) -> Iterator[Metric]:
    yield _by("stage_duration_seconds", "How long each stage took.", "stage", run.stage_seconds)
    products = GaugeMetricFamily(
        "shopbid_products", "Products by the first MIP condition that they fail.", labels=["class", "verdict"]
    )
    for verdict in MIP_VERDICTS:
        products.add_metric(["mip" if verdict == "mip" else "fip", verdict], run.plan.by_mip.get(verdict, 0))
    yield products
    yield _by(
        "products_by_reason", "Products by the reason for their bid.", "reason", _bounded(run.plan.by_reason)
    )
    yield _flags(
        "plan_held", "1 for each hold on the plan.", "kind", HoldKind, [hold.kind for hold in run.plan.holds]
    )
    yield _gauge("bids_planned", "Bid changes in the plan.", run.push.planned)
    outcomes = {outcome: getattr(run.push, outcome) for outcome in PUSH_OUTCOMES}
    yield _by("bids_pushed", "The plan's bid changes by outcome.", "outcome", outcomes)
    yield _by("bids_limited", "Bids that each limit moved.", "limit", run.plan.by_limit)
    backlog = run.plan.by_limit.get("max_changes", 0) + run.push.deferred
    yield _gauge("bids_backlog", "Bid changes that wait for quota.", backlog)
    yield _by(
        "constraint_multiplier", "What one more unit of it would earn.", "constraint", run.plan.multipliers
    )
    yield _gauge("tracking_breaks", "Recent breaks in conversion tracking.", len(run.plan.tracking_breaks))
    yield from _totals("forecast", "expected on the plan's day", run.plan.forecast)
    yield from _known(
        "managed_spend_ratio", "The share of spend under control.", run.plan.managed_spend_share
    )
    if run.plan.lift:
        yield from _known(
            "holdout_lift", "Profit a day beyond what the holdout predicts.", run.plan.lift.estimate
        )
        yield from _known("holdout_lift_low", "The lower end of its 95% interval.", run.plan.lift.low)
        yield from _known("holdout_lift_high", "The upper end of its 95% interval.", run.plan.lift.high)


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
    family = GaugeMetricFamily(f"shopbid_{name}", text, labels=[label])
    for key, value in values.items():
        family.add_metric([key], value)
    return family


def _flags(name: str, text: str, label: str, known: Iterable[str], raised: Container[str]) -> Metric:
    return _by(name, text, label, {str(key): key in raised for key in known})


def _counter(name: str, text: str, label: str, known: Iterable[str], counts: Counter[str]) -> Metric:
    family = CounterMetricFamily(f"shopbid_{name}", text, labels=[label])
    for key in known:
        family.add_metric([str(key)], counts[key])
    return family
