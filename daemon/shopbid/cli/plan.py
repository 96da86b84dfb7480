"""`shopbid plan`."""

from pathlib import Path
from typing import Annotated, Any

import typer

from shopbid.contracts.commands import DEFAULT_CONFIG, ConfigOption, DateOption, JsonOption, working
from shopbid.errors import EXIT_HELD


def _goal_option(metavar: str, goal: str) -> Any:
    return typer.Option(metavar=metavar, help=f"Preview {goal}; null lifts the config's.")


def plan(
    config: ConfigOption = DEFAULT_CONFIG,
    day: DateOption = None,
    as_json: JsonOption = False,
    rows: Annotated[int, typer.Option(min=0, help="How many products the table lists.")] = 25,
    csv: Annotated[
        Path | None,
        typer.Option(metavar="FOLDER", help="Also write all bids, targets and tiers there, as CSV files."),
    ] = None,
    min_roas: Annotated[str | None, _goal_option("ROAS", "this lowest ROAS, like 500%")] = None,
    monthly_budget: Annotated[str | None, _goal_option("AMOUNT", "this budget for the month")] = None,
    daily_budget: Annotated[str | None, _goal_option("AMOUNT", "this budget for a day")] = None,
) -> None:
    """Print the next bids, targets and moves, and what more or less spend would bring; nothing is pushed."""
    from shopbid.cli.plan_files import write_plan_files
    from shopbid.cli.plan_json import print_plan_json
    from shopbid.cli.plan_text import print_plan
    from shopbid.config.loader import load_config, with_limits
    from shopbid.cycle.account_plan import plan_account
    from shopbid.cycle.endings import explained
    from shopbid.cycle.look import look_at_account
    from shopbid.cycle.preview import previewing
    from shopbid.cycle.summary import plan_notes

    goals = {"min_roas": min_roas, "monthly_budget": monthly_budget, "daily_budget": daily_budget}
    config_file = with_limits(load_config(config), goals)
    settings = config_file.config
    with working("Planning"):
        with previewing(config_file) as (store, platform):
            look = look_at_account(store, settings, platform, platform.today(day))
        made = plan_account(config_file, look)
    if made.failure and not look.has_bid_side:
        raise explained(made.failure)
    notes = plan_notes(settings, made)
    if previewed := " and ".join(f"`{key}: {text}`" for key, text in goals.items() if text is not None):
        notes.append(f"this is a preview; to keep it, put {previewed} under `limits` in the config")
    if csv is not None:
        notes.append(f"the whole plan is in {', '.join(map(str, write_plan_files(made, csv)))}")
    if as_json:
        print_plan_json(made, notes)
    else:
        print_plan(made, settings.strategy.name, notes, rows)
    if made.failure:
        raise explained(made.failure)
    raise typer.Exit(EXIT_HELD if made.holds else 0)
