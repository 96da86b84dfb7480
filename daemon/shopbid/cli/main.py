"""The `shopbid` command."""

import atexit
import gc
import os
import sys
from importlib import import_module
from importlib.metadata import version
from typing import Annotated, Any

import typer
from typer.core import TyperGroup

from shopbid.config.mistakes import mistake
from shopbid.contracts.terminal import make_output_plain
from shopbid.errors import EXIT_FAILED, ShopbidError, cause_of
from shopbid.plugins import installed

_OBJECTS_BETWEEN_COLLECTIONS = 200_000
_COMMANDS = (
    *("init", "check", "show", "plan", "run", "status", "explain", "report"),
    *("approve", "rollback", "resume", "release", "backup"),
)
# These answer from the store alone and log nothing, so they skip the import of the logger.
_QUICK_COMMANDS = ("status", "explain", "report", "resume")


class _Commands(TyperGroup):
    def invoke(self, ctx: Any) -> Any:
        """A bad option gets the same words as a bad setting."""
        try:
            return super().invoke(ctx)
        except typer.BadParameter as error:
            from pydantic import ValidationError

            if isinstance(error.__cause__, ValidationError):
                error.message = mistake(error.__cause__.errors()[0])
            raise


def _print_version(wanted: bool) -> None:
    if wanted:
        print(f"shopbid {version('shopbid')}")
        raise typer.Exit


def _start(
    context: typer.Context,
    _: Annotated[
        bool, typer.Option("--version", callback=_print_version, is_eager=True, help="Print the version.")
    ] = False,
) -> None:
    """Set the Google Shopping bids that maximise profit. Try `shopbid demo` first."""
    if context.invoked_subcommand not in _QUICK_COMMANDS:
        from shopbid.logs import configure_logging

        configure_logging("info" if context.invoked_subcommand == "run" else "warning")


def build_app() -> typer.Typer:
    app = typer.Typer(
        cls=_Commands,
        callback=_start,
        no_args_is_help=True,
        add_completion=False,
        pretty_exceptions_enable=False,
        rich_markup_mode=None,
    )
    for name in _COMMANDS:
        app.command()(getattr(import_module(f"shopbid.cli.{name}"), name))
    for name, point in installed("commands").items():
        try:
            app.command(name)(point.load())
        except Exception as error:
            # One broken plugin must not stop the daemon from starting.
            print(f"warning: the command {name!r} cannot be loaded: {cause_of(error)}", file=sys.stderr)
    return app


def main() -> None:
    # The libraries' modules are no garbage. Searching them for it, also at exit, took a fifth of a small shop's cycle.
    gc.set_threshold(_OBJECTS_BETWEEN_COLLECTIONS)
    atexit.register(gc.freeze)
    # So that Arrow and NumPy reuse what the other has freed.
    os.environ.setdefault("ARROW_DEFAULT_MEMORY_POOL", "system")
    make_output_plain()
    try:
        build_app()(prog_name="shopbid")
    except ShopbidError as error:
        print(f"error: {error}", file=sys.stderr)
        sys.exit(error.exit_code)
    except Exception as error:
        if os.environ.get("SHOPBID_LOG_LEVEL", "").lower() == "debug":
            raise
        print(f"error: {cause_of(error)}; SHOPBID_LOG_LEVEL=debug shows the details", file=sys.stderr)
        sys.exit(EXIT_FAILED)
