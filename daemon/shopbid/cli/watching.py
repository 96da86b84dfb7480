"""`shopbid status`: answers from the run log alone, also while a cycle runs."""

from typing import Annotated

import typer

from shopbid.contracts.commands import (
    DEFAULT_CONFIG,
    ConfigOption,
    JsonOption,
    money,
    print_json,
    print_table,
)
from shopbid.runs import Run


def status(
    config: ConfigOption = DEFAULT_CONFIG,
    as_json: JsonOption = False,
    runs: Annotated[int, typer.Option(min=1, help="How many runs to list.")] = 10,
) -> None:
    """Show recent runs, holds, people's edits and the profit lift."""
    from shopbid.config.loader import load_config
    from shopbid.store.runs import open_run_log, run_codec

    settings = load_config(config, check_plugins=False).config
    with open_run_log(settings.state_dir) as log:
        recent, paused_because, last = log.recent(runs), log.paused_because, log.last_cycle()
    if as_json:
        listed = [{**run_codec().dump_python(run, mode="json"), "summary": run.summary} for run in recent]
        print_json({"mode": settings.mode, "paused_because": paused_because, "runs": listed})
        return
    print(f"Mode: {settings.mode}")
    if paused_because:
        print(f"Bidding is paused by the {paused_because}; `shopbid resume` lifts that.")
    if not recent:
        print("No runs yet; `shopbid run --once` makes the first.")
        return
    print_table(
        ["Run", "Day", "Kind", "Status", "Planned", "Changed", "Not changed"],
        (
            [run.id, run.day, run.kind, run.status]
            + [
                f"{count:,}"
                for count in (run.planned, run.applied, run.rejected + run.deferred + run.unconfirmed)
            ]
            for run in recent
        ),
        text_columns=4,
    )
    if last:
        _print_details(last)


def _print_details(run: Run) -> None:
    print(f"Run {run.id}: {run.summary}")
    if day := run.last_day:
        print(
            f"Newest report, {run.newest_report}: {day.clicks:,.0f} clicks, {day.conversions:,.1f} conversions so far, "
            f"cost {money(day.cost)}, profit {money(day.profit)} {run.currency or ''}"
        )
    for found in run.past_breaks:
        print(f"Left out of the estimates: {found}")
    if run.lift:
        print(run.lift.sentence(run.currency))
    if run.edits:
        print(f"\n{run.edit_count:,} bids that people edited are left alone:")
        print_table(
            ["Item", "Placement", "Bid", "Until"],
            ([edit.item_id, edit.placement, money(edit.bid), edit.expires] for edit in run.edits),
            text_columns=2,
        )
