from dataclasses import replace
from datetime import UTC, date, datetime

import pytest
from prometheus_client import generate_latest

from shopbid.runs import Lift, PushCounts, PushSummary, Run, RunKind, Status, SteeringSummary
from shopbid.service.metrics import MAX_CAMPAIGNS, MAX_REASONS, DaemonState, build_registry
from shopbid.service.reloading import ConfigWatcher
from shopbid.service.snapshot import SnapshotReader
from shopbid.service.worker import Worker
from shopbid.store.access import writing
from tests.service.full_run import CORE, full_run, record
from tests.service.harness import Site, samples


@pytest.fixture
def site(tmp_path):
    return Site(tmp_path, adapter="mock", account={"timezone": "Asia/Tokyo"})


@pytest.fixture
def scrape(site):
    watcher, reader = ConfigWatcher(site.config), SnapshotReader(site.state)
    worker = Worker(watcher, reader, stopping=bool)

    def state():
        snapshot = reader.read()
        timetable = worker.timetable(snapshot)
        return DaemonState(snapshot, snapshot, watcher, timetable, datetime.now(UTC), False, 0)

    registry = build_registry(state)
    return lambda: samples(generate_latest(registry).decode())


FIGURES = {
    "last_success_timestamp_seconds": 1010,
    "newest_report_timestamp_seconds": datetime.fromisoformat("2027-06-09T00:00+09:00").timestamp(),
    "api_end_timestamp_seconds": datetime.fromisoformat("2028-01-01T00:00Z").timestamp(),
    "stage_duration_seconds:plan": 3,
    "products:mip:mip": 5,
    "products:fip:rate-uncertain": 95,
    "products:fip:slope-not-positive": 0,
    "products_by_reason:best-bid": 100,
    "plan_held:profit-jump": 1,
    "plan_held:reports-stale": 0,
    "bids_planned": 50,
    "bids_pushed:applied": 44,
    "bids_pushed:rejected": 2,
    "bids_limited:max_step": 30,
    "bids_backlog": 11,
    "constraint_multiplier:daily_budget": 0.4,
    "last_day_clicks": 300,
    "last_day_cost": 90,
    "usual_day_conversions": 9,
    "forecast_profit": 60,
    "edited_bids": 2,
    "tracking_breaks": 1,
    "managed_spend_ratio": 0.8,
    "holdout_lift": 12,
    "holdout_lift_low": 3,
    "holdout_lift_high": 21,
    "steered_last_day_cost": 700,
    "steered_usual_day_profit": 90,
    "steering_planned:tier": 30,
    "steering_planned:notice": 0,
    "steering_pushed:target:rejected": 1,
    "steering_edited:target": 1,
    "campaigns_by_reason:portfolio": 1,
    "campaign_steered:Core:71": 1,
    "campaign_steered:Shared:72": 0,
    "campaign_current_target_roas:Core:71": 4,
    "campaign_best_target_roas:Core:71": 5.5,
    "campaign_profit:Core:71": -30,
    "tier_gain": 18,
}


def test_before_any_run_nothing_is_made_up(scrape):
    metrics = scrape()
    assert metrics["last_success_timestamp_seconds"] == metrics["runs_total:failed"] == 0
    assert metrics.keys() & FIGURES.keys() == {"last_success_timestamp_seconds"}


def test_later_failures_rollbacks_and_unfinished_runs_blank_nothing(site, scrape):
    day = date(2027, 6, 11)
    record(
        site.state,
        full_run(),
        Run(day, 2000, status=Status.FAILED, error_kind="platform"),
        Run(day, 3000, RunKind.ROLLBACK, status=Status.DONE, finished_at=3001, push=PushSummary(applied=44)),
        full_run(status=Status.RUNNING, applied=0),
    )
    metrics = scrape()
    assert {name: metrics[name] for name in FIGURES} == FIGURES
    assert metrics["last_cycle_status:failed"] == metrics["last_cycle_error:platform"] == 1
    assert (metrics["bid_changes_total:applied"], metrics["runs_total:done"]) == (88, 2)
    assert metrics["steering_changes_total:tier:applied"] == 20
    assert "campaign_profit:Shared:72" not in metrics


def test_campaigns_are_bounded_with_the_steered_first_and_stay_text(site, scrape):
    odd = replace(CORE, name='a "quoted"\nname\\', cost=0)
    namesakes = [replace(CORE, key=str(number), steered=False, cost=number) for number in range(100, 600)]
    record(site.state, full_run(steering=SteeringSummary((*namesakes, odd))))
    metrics = scrape()
    series = {name for name in metrics if name.startswith("campaign_cost:")}
    assert len(series) == MAX_CAMPAIGNS
    assert {f"campaign_cost:{odd.name}:71", "campaign_cost:Core:599"} <= series
    assert metrics["campaigns_by_reason:best-target"] == 501


def test_an_account_without_bids_has_its_spend_watched_and_no_forecast(site, scrape):
    record(site.state, full_run(by_reason={}, by_lever={"target": PushCounts(1, applied=1)}))
    metrics = scrape()
    assert metrics["last_day_cost"] > metrics["bids_planned"] == metrics["bid_changes_total:applied"] == 0
    assert not {"forecast_cost", "managed_spend_ratio"} & metrics.keys()


def test_an_approval_by_another_process_shows_in_the_next_scrape(site, scrape):
    record(site.state, full_run(status=Status.HELD))
    assert (scrape()["plan_held:profit-jump"], scrape()["last_success_timestamp_seconds"]) == (1, 0)
    record(site.state, full_run(holds=()))
    assert (scrape()["plan_held:profit-jump"], scrape()["last_success_timestamp_seconds"]) == (0, 1010)


def test_a_lift_that_is_too_early_to_tell_has_no_series(site, scrape):
    record(site.state, full_run(lift=Lift(date(2027, 6, 1), 9)))
    assert "holdout_lift" not in scrape()


def test_reasons_are_bounded_and_stay_text(site, scrape):
    odd = 'a "quoted"\nreason\\'
    reasons = {odd: 9000, "x" * 5000: 8000} | {f"item-{number}": 1 for number in range(500)}
    record(site.state, full_run(by_reason=reasons))
    series = {name: value for name, value in scrape().items() if name.startswith("products_by_reason:")}
    assert len(series) == MAX_REASONS + 1
    assert sum(series.values()) == sum(reasons.values())
    assert series[f"products_by_reason:{odd}"] == 9000
    assert max(map(len, series)) < 100


def test_a_damaged_entry_leaves_the_last_known_values(site, scrape):
    record(site.state, full_run())
    assert scrape()["store_readable"] == 1
    with writing(site.state) as database:
        database.query("UPDATE runs SET plan = '[]'")
    metrics = scrape()
    assert metrics["store_readable"] == 0
    assert {name: metrics[name] for name in FIGURES} == FIGURES
