"""`shopbid check`."""

from typing import Annotated

import typer

from shopbid.contracts.commands import (
    DEFAULT_CONFIG,
    ConfigOption,
    DateOption,
    JsonOption,
    print_json,
    working,
)
from shopbid.errors import EXIT_BAD_INPUT


def check(
    config: ConfigOption = DEFAULT_CONFIG,
    day: DateOption = None,
    as_json: JsonOption = False,
    send_test: Annotated[
        bool, typer.Option("--send-test", help="Send a test message to each receiver.")
    ] = False,
) -> None:
    """Check the config, credentials, data, campaigns, economics and receivers of messages."""
    from shopbid.config.loader import load_config
    from shopbid.contracts.adapter import Finding
    from shopbid.cycle.check import check_account
    from shopbid.cycle.preview import previewing
    from shopbid.notify.check import check_receivers

    config_file, findings = load_config(config), list[Finding]()
    try:
        with working("Checking"):
            findings.extend(check_receivers(config_file, send_test=send_test))
            with previewing(config_file) as (store, platform):
                findings.extend(check_account(config_file, store, platform, platform.today(day)))
    finally:
        # What was found before a fault often explains it.
        if as_json:
            print_json([vars(finding) for finding in findings])
        else:
            for finding in findings:
                print(f"{finding.level:8}{finding.text}".replace("\n", "\n" + " " * 8))
    raise typer.Exit(EXIT_BAD_INPUT if any(finding.level == "error" for finding in findings) else 0)
