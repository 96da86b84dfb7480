"""`shopbid plan`."""

from typing import TYPE_CHECKING, Annotated

import typer

from shopbid.contracts.commands import (
    DEFAULT_CONFIG,
    ConfigOption,
    DateOption,
    JsonOption,
    money,
    print_table,
    working,
)
from shopbid.errors import EXIT_HELD

if TYPE_CHECKING:
    from shopbid.planning.plan import Plan


def plan(
    config: ConfigOption = DEFAULT_CONFIG,
    day: DateOption = None,
    as_json: JsonOption = False,
    rows: Annotated[int, typer.Option(min=0, help="How many products the table lists.")] = 25,
) -> None:
    """Print current, target and next bids; nothing is pushed."""
    from shopbid.config.loader import load_config
    from shopbid.contracts.money import currency_digits
    from shopbid.cycle.preview import preview_inputs, previewing
    from shopbid.cycle.summary import plan_notes
    from shopbid.planning.planner import make_plan
    from shopbid.plugins import build_strategy

    config_file = load_config(config)
    settings = config_file.config
    with working("Planning"):
        with previewing(config_file) as (store, platform):
            inputs = preview_inputs(store, settings, platform, day)
        made = make_plan(inputs, settings, build_strategy(settings.strategy, config_file.folder))
    if as_json:
        _print_plan_json(made)
    else:
        currency = platform.account.currency
        print(
            f"Plan for {inputs.today} with {settings.strategy.name}{f', in {currency}' if currency else ''}"
        )
        _print_plan(made, rows, currency_digits(currency))
        for note in plan_notes(settings, inputs, made):
            print(f"Note: {note}.")
    raise typer.Exit(EXIT_HELD if made.holds else 0)


def _forecast_totals(made: Plan) -> dict[str, dict[str, float]]:
    columns = {"now": "{}_now", "next": "forecast_{}", "target": "{}_at_target"}
    return {
        when: {name: float(made.frame[column.format(name)].sum()) for name in ("cost", "profit")}
        for when, column in columns.items()
    }


def _print_plan_json(made: Plan) -> None:
    import json

    summary = {
        "date": made.record.today,
        "changes": len(made.changed),
        "holds": [{"kind": hold.kind, "message": hold.message} for hold in made.holds],
        "tracking_breaks": [str(found) for found in made.breaks],
        "multipliers": dict(made.multipliers),
        "forecast": _forecast_totals(made),
    }
    # The products go out in pieces: a million of them would not fit in memory as Python objects.
    print(json.dumps(summary, default=str)[:-1], end=', "products": [')
    for first in range(0, len(made.frame), 50_000):
        records = made.frame[first : first + 50_000].to_json(orient="records", double_precision=6)
        print("," * bool(first), records[1:-1], sep="", end="")
    print("]}")


def _print_plan(made: Plan, rows: int, digits: int) -> None:
    frame = made.frame
    listed = frame.nlargest(rows, "priority") if not len(made.changed) else frame.iloc[made.changed[:rows]]
    texts = {
        "item_id": "Item",
        "placement": "Placement",
        "reason": "Reason",
        "mip": "MIP check",
        "limited_by": "Limit",
    }
    if (frame["placement"] == "").all():
        del texts["placement"]
    print_table(
        [*texts.values(), "Current", "Target", "Next"],
        (
            [
                *(row[name] for name in texts),
                *(money(row[name], digits) for name in ("current_bid", "target_bid", "bid")),
            ]
            for row in listed.to_dict("records")
        ),
        text_columns=len(texts),
    )
    print(
        f"{len(made.changed):,} of {len(frame):,} bids change; the most valuable are above, and --json has all."
    )
    reasons = frame["reason"].value_counts()
    print("Reasons: " + ", ".join(f"{reason} {count:,}" for reason, count in reasons.items()))
    totals = _forecast_totals(made)
    print_table(
        ["Forecast for a day", "Now", "At the next bids", "At the targets"],
        (
            [label, *(money(total[name], digits) for total in totals.values())]
            for name, label in (("cost", "Spend"), ("profit", "Profit"))
        ),
    )
    units = {"daily_budget": "unit of daily budget", "capacity": "conversion of capacity"}
    for name, worth in made.multipliers.items():
        print(f"One more {units[name]} would earn {money(worth)}.")
    for found in (found for found in made.breaks if not found.ongoing):
        print(f"Left out of the estimates: {found}.")
    for hold in made.holds:
        print(f"Held: {hold.message}.")
