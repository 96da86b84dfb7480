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
    if once:
        from shopbid.config.loader import load_config
        from shopbid.notify.commands import telling_bad_config

        with telling_bad_config(config):
            config_file = load_config(config)
        run_one_cycle(config_file, day)
    elif day:
        raise InputError("--date goes with --once; the daemon follows the clock")
    else:
        from shopbid.service.daemon import serve

        serve(config)


def run_one_cycle(config_file: ConfigFile, day: DateOption, approved: frozenset[Hold] = frozenset()) -> None:
    import signal
    from threading import Event

    from shopbid.cycle.run import run_cycle
    from shopbid.notify.commands import note_missed_news, tell_of_cycle

    stop = Event()
    signal.signal(signal.SIGTERM, lambda *_: stop.set())
    note_missed_news(config_file)
    with working("Running the cycle"):
        result = run_cycle(config_file, day, approved=approved, should_stop=stop.is_set)
    try:
        conclude(result)
    finally:
        tell_of_cycle(config_file, result)
