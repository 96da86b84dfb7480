"""`shopbid run`."""

from typing import TYPE_CHECKING, Annotated

import typer

from shopbid.cli.conclusion import conclude
from shopbid.contracts.commands import (
    DEFAULT_CONFIG,
    ConfigOption,
    DateOption,
    working,
)
from shopbid.errors import InputError
from shopbid.runs import Hold

if TYPE_CHECKING:
    from shopbid.config.loader import ConfigFile


def run(
    config: ConfigOption = DEFAULT_CONFIG,
    once: Annotated[bool, typer.Option("--once", help="Run one cycle and exit.")] = False,
    day: DateOption = None,
) -> None:
    """Run the daemon, or one daily cycle."""
    from shopbid.config.loader import load_config

    if once:
        run_one_cycle(load_config(config), day)
    elif day:
        raise InputError("--date goes with --once; the daemon follows the clock")
    else:
        from shopbid.service.daemon import serve

        serve(config)


def run_one_cycle(config_file: ConfigFile, day: DateOption, approved: frozenset[Hold] = frozenset()) -> None:
    import signal
    from threading import Event

    from shopbid.cycle.run import run_cycle

    stop = Event()
    signal.signal(signal.SIGTERM, lambda *_: stop.set())
    with working("Running the cycle"):
        result = run_cycle(config_file, day, approved=approved, should_stop=stop.is_set)
    conclude(result)
