"""The commands that change bids or the state."""

import sys
from pathlib import Path
from typing import TYPE_CHECKING, Annotated

import typer

from shopbid.contracts.commands import (
    DEFAULT_CONFIG,
    ConfigOption,
    DateOption,
    JsonOption,
    YesOption,
    confirmed,
    money,
    print_json,
    print_table,
    working,
)
from shopbid.errors import InputError
from shopbid.runs import Hold, Run, Status

if TYPE_CHECKING:
    from shopbid.config.loader import ConfigFile
    from shopbid.cycle.rollback import Rollback

_PREVIEW_ROWS = 20


def run(
    config: ConfigOption = DEFAULT_CONFIG,
    once: Annotated[bool, typer.Option("--once", help="Run one cycle and exit.")] = False,
    day: DateOption = None,
) -> None:
    """Run the daemon, or one daily cycle."""
    from shopbid.config.loader import load_config

    if once:
        _run_one_cycle(load_config(config), day)
    elif day:
        raise InputError("--date goes with --once; the daemon follows the clock")
    else:
        from shopbid.service.daemon import serve

        serve(config)


def approve(config: ConfigOption = DEFAULT_CONFIG, day: DateOption = None) -> None:
    """Lift the last run's hold, and plan again from the live bids."""
    from shopbid.config.loader import load_config
    from shopbid.store.runs import open_run_log

    config_file = load_config(config)
    with open_run_log(config_file.config.state_dir) as runs:
        last = runs.last_planned()
    if last is None or not last.holds:
        print("No plan is held, so there is nothing to approve.")
        return
    for hold in last.holds:
        print(f"Approving: {hold.message.partition(';')[0]}")
    _run_one_cycle(config_file, day or last.day_for_follow_ups, frozenset(last.holds))


def rollback(
    run_id: Annotated[
        int | None,
        typer.Argument(
            metavar="[RUN]", min=1, max=10**9, help="From `status`; by default the last that pushed."
        ),
    ] = None,
    config: ConfigOption = DEFAULT_CONFIG,
    yes: YesOption = False,
    day: DateOption = None,
    as_json: JsonOption = False,
) -> None:
    """Restore the bids from before a run, and pause bidding."""
    from shopbid.config.loader import load_config
    from shopbid.cycle.outside import operator_day
    from shopbid.cycle.rollback import apply_rollback, prepare_rollback
    from shopbid.cycle.session import open_session

    config_file = load_config(config)
    if not yes:
        # In a session of its own, so that an unanswered question cannot keep the daemon locked out.
        with open_session(config_file) as session:
            preview = prepare_rollback(session, run_id, operator_day(session, day))
        _print_rollback(preview, as_json)
        if as_json or not confirmed("Restore these bids and pause bidding?", yes):
            return
        run_id = preview.before_run.id
    with open_session(config_file, writable=True) as session:
        today = operator_day(session, day)
        session.claim(today, dated=day is not None)
        prepared = prepare_rollback(session, run_id, today)
        if yes:
            _print_rollback(prepared, as_json)
        result = apply_rollback(session, prepared)
    print("Bidding is paused until you run `shopbid resume`.", file=sys.stderr)
    conclude(result, quiet=as_json)


def resume(config: ConfigOption = DEFAULT_CONFIG) -> None:
    """Let bidding go on after a rollback or a release."""
    from shopbid.config.loader import load_config
    from shopbid.store.runs import open_run_log

    settings = load_config(config, check_plugins=False).config
    with open_run_log(settings.state_dir) as runs:
        because = runs.paused_because
        runs.pause(None)
    print(
        f"Lifted the pause from the {because}." if because else "No rollback or release had paused bidding."
    )
    if settings.mode != "live":
        print(
            f"The config says `mode: {settings.mode}`, so bids stay as they are until you set `mode: live`."
        )


def backup(
    destination: Annotated[Path, typer.Argument(help="A folder that does not exist yet.")],
    config: ConfigOption = DEFAULT_CONFIG,
) -> None:
    """Make a consistent copy of the state; the daemon may keep running."""
    from shopbid.config.loader import load_config
    from shopbid.store.backup import back_up

    settings = load_config(config, check_plugins=False).config
    state_dir = settings.state_dir
    with working("Copying the state"):
        back_up(state_dir, destination, settings.limits)
    print(f"Copied {state_dir} to {destination}. To restore, stop shopbid and put the copy in its place.")


def conclude(result: Run, *, quiet: bool = False) -> None:
    """Say how a run ended, and exit with its code."""
    if result.status == Status.FAILED:
        print(f"error: {result.summary}", file=sys.stderr)
    elif not quiet:
        print(f"Run {result.id}, {result.day}: {result.summary}")
    for found in result.past_breaks:
        print(f"warning: {found}; those days are left out", file=sys.stderr)
    raise typer.Exit(result.exit_code)


def _run_one_cycle(config_file: ConfigFile, day: DateOption, approved: frozenset[Hold] = frozenset()) -> None:
    import signal
    from threading import Event

    from shopbid.cycle.run import run_cycle

    stop = Event()
    signal.signal(signal.SIGTERM, lambda *_: stop.set())
    with working("Running the cycle"):
        result = run_cycle(config_file, day, approved=approved, should_stop=stop.is_set)
    conclude(result)


def _print_rollback(prepared: Rollback, as_json: bool) -> None:
    from shopbid.contracts.money import from_micros

    changes = prepared.changes
    rows = changes[["item_id", "placement"]].assign(
        bid=from_micros(changes["expected_micros"]),
        restored_bid=from_micros(changes["bid_micros"]),
        recent_spend=changes["spend"],
        estimated=changes["estimated"],
    )
    before = prepared.before_run
    if as_json:
        print_json(
            {"before_run": before.id, "left_alone": prepared.left_alone, "changes": rows.to_dict("records")}
        )
        return
    print(f"{len(rows):,} bids go back to what they were before run {before.id} of {before.day}.")
    print_table(
        ["Item", "Placement", "Now", "Restored", "Spend, 14 days"],
        ([*row[:2], *map(money, row[2:5])] for row in rows.head(_PREVIEW_ROWS).itertuples(index=False)),
        text_columns=2,
    )
    if estimated := rows["estimated"].sum():
        print(
            f"{estimated:,} of them are estimates from the cost per click, because shopbid never saw the real bids. "
            "If you have those, write them over the estimates before you upload."
        )
    if prepared.left_alone:
        print(f"{prepared.left_alone:,} more were changed by someone else since, and stay as they are.")
