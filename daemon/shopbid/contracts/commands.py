"""Options and output that commands share, those of plugins included."""

import json
import sys
from collections.abc import Iterable, Iterator, Sequence
from contextlib import contextmanager, nullcontext, suppress
from datetime import date
from pathlib import Path
from typing import Annotated, Any

import typer

from shopbid.contracts.terminal import is_terminal, plain_output, spelled_out

DEFAULT_CONFIG = Path("shopbid.yaml")
ConfigOption = Annotated[
    Path, typer.Option("--config", "-c", envvar="SHOPBID_CONFIG", help="The config file.")
]
JsonOption = Annotated[bool, typer.Option("--json", help="Print JSON instead of text.")]
YesOption = Annotated[bool, typer.Option("--yes", "-y", help="Go ahead without asking.")]


def _iso_date(text: str) -> date:
    with suppress(ValueError):
        if 2000 <= (day := date.fromisoformat(text)).year < 2200:
            return day
    raise typer.BadParameter(f"write {text!r} as year-month-day, like 2026-03-04")


DateOption = Annotated[
    date | None,
    typer.Option("--date", parser=_iso_date, metavar="DAY", help="Act as on this day, not today."),
]


def json_text(value: Any, indent: int | None = None) -> str:
    """NaN and infinity, which JSON lacks, become null."""
    return json.dumps(
        json.loads(json.dumps(value, default=str), parse_constant=lambda _: None), indent=indent
    )


def print_json(value: Any) -> None:
    print(json_text(value, indent=2))


def print_table(headers: Sequence[str], rows: Iterable[Sequence[Any]], *, text_columns: int = 1) -> None:
    """The first `text_columns` align left, the rest right. Cells are plain text, never markup."""
    from rich import box
    from rich.console import Console
    from rich.table import Table
    from rich.text import Text

    table = Table(box=box.SIMPLE_HEAD, pad_edge=False)
    for index, header in enumerate(headers):
        table.add_column(Text(header), justify="left" if index < text_columns else "right", overflow="fold")
    for row in rows:
        # Spelled out here already, so that the columns are as wide as what is shown.
        table.add_row(*(Text(spelled_out(str(cell))) for cell in row))
    Console(width=None if is_terminal(sys.__stdout__) else 200, color_system=None).print(table)


def with_progress[Item](items: Iterable[Item], description: str, total: int | None = None) -> Iterator[Item]:
    """A progress bar on standard error, where that is a terminal."""
    from rich.console import Console
    from rich.progress import Progress

    progress = Progress(
        console=Console(file=sys.__stderr__), transient=True, disable=not is_terminal(sys.__stderr__)
    )
    with progress, plain_output():
        yield from progress.track(items, total, description=description)


def confirmed(question: str, yes: bool) -> bool:
    """Without an answer, as in a script that lacks --yes, the command stays a preview."""
    try:
        agreed = yes or typer.confirm(question)
    except typer.Abort:
        agreed = False
    if not agreed:
        print("\nNothing was changed. Add --yes to go ahead.")
    return agreed


def money(amount: float | None, digits: int = 2) -> str:
    return "-" if amount is None or amount != amount else f"{amount:z,.{digits}f}"


@contextmanager
def working(description: str) -> Iterator[None]:
    """A spinner on standard error, where that is a terminal."""
    from rich.console import Console

    spinner = Console(file=sys.__stderr__).status(description)
    with spinner if is_terminal(sys.__stderr__) else nullcontext(), plain_output():
        yield
