"""Conditions of shopbid itself: whether it runs, and whether its cycles succeed."""

from collections.abc import Iterator
from datetime import UTC, datetime

from shopbid.conditions.condition import FAILURE, Condition, Name, Situation, sentence
from shopbid.conditions.plans import hold_problem
from shopbid.errors import CredentialsError, InputError, PlatformError, StoreError
from shopbid.runs import Run, Status

_HOUR_SECONDS = 3600
_NO_SUCCESS_HOURS = 50
# A new daemon gets a day to reach its first scheduled time.
_FIRST_SUCCESS_HOURS = 26
_FORGOTTEN_PAUSE_HOURS = 48
_API_WARNING_DAYS = 90

_ADS_GO_ON = "Until then the ads run on the bids and targets in force."
_REMEDIES = {
    InputError.kind: "Correct the file or setting, and test it with `shopbid check`.",
    PlatformError.kind: "An outage of Google Ads passes by itself. If this lasts, run `shopbid check`.",
    StoreError.kind: "Check the state folder's free space and owner, or restore a backup if it is damaged.",
}
_BUG_REMEDY = "This is a bug in shopbid or a plugin. Keep the log, and upgrade or choose another strategy."


def operation_conditions(situation: Situation) -> Iterator[Condition]:
    if situation.store_error:
        yield Condition(
            Name.STORE_UNREADABLE,
            "The state folder cannot be read",
            sentence(situation.store_error),
            f"{_REMEDIES[StoreError.kind]} {_ADS_GO_ON}",
            urgent=True,
            problem=FAILURE,
        )
    if (last := situation.last_cycle) and last.status == Status.FAILED:
        yield from _failure(last)
    yield from _no_success(situation)
    yield from _neglect(situation)
    yield from _api_end(situation)


def _failure(run: Run) -> Iterator[Condition]:
    remedy = _REMEDIES.get(run.error_kind, _BUG_REMEDY)
    if run.error_kind == CredentialsError.kind:
        remedy = "Replace the token or key, run `shopbid check`, and restart the daemon if you run one."
        yield Condition(
            Name.CREDENTIALS_DEAD,
            "The ad platform refuses the credentials",
            sentence(run.error),
            f"{remedy} {_ADS_GO_ON}",
            urgent=True,
            problem=FAILURE,
        )
    yield Condition(
        Name.CYCLE_FAILING,
        "The daily cycle failed",
        sentence(run.error),
        f"{remedy} {_ADS_GO_ON}",
        subject=run.error_kind,
        problem=FAILURE,
    )


def _no_success(situation: Situation) -> Iterator[Condition]:
    if success := situation.last_success:
        since, patience_hours = success.finished_at or success.started_at, _NO_SUCCESS_HOURS
    else:
        since, patience_hours = situation.daemon_since or situation.now, _FIRST_SUCCESS_HOURS
    if (hours := (situation.now - since) / _HOUR_SECONDS) <= patience_hours:
        return
    last, problem = situation.last_cycle, ""
    if situation.store_error or (last and last.status == Status.FAILED):
        problem = FAILURE
    elif last and last.status == Status.HELD and last.plan.holds:
        problem = hold_problem(last.plan.holds[0])
    yield Condition(
        Name.NO_SUCCESS,
        "Bids and targets are going stale",
        f"No cycle has succeeded for {hours:,.0f} hours.",
        "Check that the daemon or the daily `shopbid run --once` runs, and that the machine's clock is right.",
        urgent=True,
        problem=problem,
    )


def _neglect(situation: Situation) -> Iterator[Condition]:
    """What waits for the operator to finish."""
    if situation.config_error:
        effect = (
            "The daemon goes on with the old settings, but could not start again."
            if situation.daemon_since
            else "Until then no cycle can run."
        )
        yield Condition(
            Name.RELOAD_FAILED,
            "The config does not load",
            sentence(situation.config_error),
            f"Correct the file, and test it with `shopbid check`. {effect}",
        )
    if situation.needs_restart:
        yield Condition(
            Name.RESTART_REQUIRED,
            "An edit to the config waits for a restart",
            f"The daemon reads {' and '.join(situation.needs_restart)} only when it starts.",
            "Restart the daemon, or undo the edit.",
        )
    if situation.trouble:
        yield Condition(
            Name.UNHEALTHY,
            "The daemon is not working",
            sentence(situation.trouble),
            "Start the daemon again. If it hangs, SIGKILL is safe: the next cycle reads back what was in flight.",
            urgent=True,
        )
    paused_hours = (situation.now - (situation.paused_since or situation.now)) / _HOUR_SECONDS
    if paused_hours > _FORGOTTEN_PAUSE_HOURS and not situation.paused_by_config:
        yield Condition(
            Name.STILL_PAUSED,
            "Bidding is still paused",
            f"A rollback or a release paused bidding {paused_hours // 24:,.0f} days ago.",
            "Run `shopbid resume`, or set `mode: paused` if the pause is meant to last.",
        )


def _api_end(situation: Situation) -> Iterator[Condition]:
    runs = situation.last_cycle, situation.last_read
    end = next((run.account.api_end for run in runs if run and run.account.api_end), None)
    if end and (end - datetime.fromtimestamp(situation.now, UTC).date()).days < _API_WARNING_DAYS:
        yield Condition(
            Name.API_ENDING,
            "shopbid needs an upgrade",
            f"The version of the ad platform's API that it uses ends on {end}, and then every cycle fails.",
            "Upgrade shopbid, and restart it.",
        )
