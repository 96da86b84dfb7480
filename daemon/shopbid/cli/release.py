"""`shopbid release`."""

from shopbid.cli.conclusion import conclude
from shopbid.contracts.commands import (
    DEFAULT_CONFIG,
    ConfigOption,
    YesOption,
    confirmed,
    print_table,
)


def release(config: ConfigOption = DEFAULT_CONFIG, yes: YesOption = False) -> None:
    """Undo shopbid's Google Ads splits and bids, and pause bidding."""
    from shopbid.config.loader import load_config
    from shopbid.cycle import operator_runs
    from shopbid.cycle.preview import previewing

    config_file = load_config(config)
    # The lock is let go before the question, which may stay unanswered.
    with previewing(config_file) as (_, platform):
        steps = operator_runs.releasing(platform).release_preview()
    if steps.empty:
        print("Nothing to release: no product group has a split or a bid of shopbid's.")
        return
    print_table(list(steps), steps.itertuples(index=False))
    if confirmed("Make these changes and pause bidding?", yes):
        run = operator_runs.release(config_file)
        print("Bidding is paused until you run `shopbid resume`.")
        conclude(run)
