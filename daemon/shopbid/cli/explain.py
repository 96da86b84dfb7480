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


def explain(
    item_id: Annotated[str, typer.Argument(metavar="ITEM", help="The item id, in any case.")],
    config: ConfigOption = DEFAULT_CONFIG,
    placement: Annotated[
        str | None, typer.Option(help="One ad group; by default each of the item's.")
    ] = None,
    day: DateOption = None,
    days: Annotated[int, typer.Option(min=1, max=10_000, help="How far back the bid history goes.")] = 14,
    fit: Annotated[bool, typer.Option("--fit", help="Also fit its click curve with statsmodels.")] = False,
    as_json: JsonOption = False,
) -> None:
    """Say why a product has its bid, today or on a past day."""
    from shopbid.config.loader import load_config
    from shopbid.reporting.click_fit import fit_clicks
    from shopbid.reporting.evidence import gather_evidence
    from shopbid.reporting.explanation import Explanation, as_text, fit_words
    from shopbid.store.store import read_store

    settings = load_config(config, check_plugins=False).config
    records, texts = [], []
    with read_store(settings.state_dir) as store:
        for evidence in gather_evidence(store, item_id, placement, day, days):
            explanation = Explanation(evidence, settings.mip)
            facts, sections = explanation.facts(), explanation.sections()
            if fit:
                fitted = fit_clicks(store, evidence.number, evidence.run.day, settings.history_days)
                facts["click_fit"] = fitted and vars(fitted)
                sections["Its own click curve, fitted by statsmodels"] = fit_words(fitted)
            records.append(facts | {"explanation": sections})
            texts.append(as_text(explanation.heading(), sections))
    if as_json:
        print_json(records)
    else:
        print("\n\n".join(texts))
