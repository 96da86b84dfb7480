"""`shopbid report`."""

from pathlib import Path
from typing import Annotated

import typer

from shopbid.contracts.commands import (
    DEFAULT_CONFIG,
    ConfigOption,
    working,
)


def report(
    config: ConfigOption = DEFAULT_CONFIG,
    output: Annotated[Path, typer.Option("--output", "-o", help="The file to write.")] = Path(
        "shopbid-report.html"
    ),
    days: Annotated[int, typer.Option(min=1, max=366, help="How many reported days the results cover.")] = 28,
) -> None:
    """Write a self-contained HTML report."""
    from shopbid.config.loader import load_config
    from shopbid.reporting.html import write_report

    with working("Writing the report"):
        write_report(load_config(config, check_plugins=False), output, days)
    print(f"Wrote {output}. Open it in a browser.")
