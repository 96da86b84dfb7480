"""`shopbid explain`."""

from typing import Annotated

import typer

from shopbid.contracts.commands import (
    DEFAULT_CONFIG,
    ConfigOption,
    DateOption,
    JsonOption,
    print_json,
)
from shopbid.errors import InputError


def explain(
    words: Annotated[
        list[str] | None,
        typer.Argument(metavar="[ITEM]", help="The item id, or words of its title, in any case."),
    ] = None,
    config: ConfigOption = DEFAULT_CONFIG,
    campaign: Annotated[
        str | None, typer.Option(metavar="NAME", help="Explain a campaign instead, by its name or id.")
    ] = None,
    placement: Annotated[
        str | None, typer.Option(help="One ad group; by default each of the item's.")
    ] = None,
    day: DateOption = None,
    days: Annotated[
        int | None,
        typer.Option(min=1, max=10_000, help="How far back the history goes; 14 for bids, otherwise 90."),
    ] = None,
    fit: Annotated[bool, typer.Option("--fit", help="Also fit its click curve with statsmodels.")] = False,
    as_json: JsonOption = False,
) -> None:
    """Say why an item has its bid and tier, or a campaign its target, today or on a past day."""
    from shopbid.config.loader import load_config
    from shopbid.reporting.answers import explain_campaign, explain_item
    from shopbid.reporting.evidence import Inquiry
    from shopbid.reporting.finding import find_plan
    from shopbid.store.store import read_store

    item = " ".join(words) if words else None
    if (item is None) == (campaign is None):
        raise InputError(
            "name one thing to explain: `shopbid explain ITEM` or `shopbid explain --campaign NAME`"
        )
    if campaign is not None and (fit or placement is not None):
        raise InputError("--fit and --placement go with an item, not with --campaign")
    settings = load_config(config, check_plugins=False).config
    with read_store(settings.state_dir) as store:
        inquiry = Inquiry(store, find_plan(store, day), day, days)
        if item is None:
            answer = explain_campaign(inquiry, campaign or "")
        else:
            answer = explain_item(inquiry, settings, item, placement, fit=fit)
    if as_json:
        print_json(answer.records)
    else:
        print("\n\n".join(answer.texts))
