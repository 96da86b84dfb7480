"""The `shopbid tree` command."""

from shopbid.contracts.commands import DEFAULT_CONFIG, ConfigOption, DateOption, JsonOption, print_json


def tree(config: ConfigOption = DEFAULT_CONFIG, day: DateOption = None, as_json: JsonOption = False) -> None:
    """Show which product attributes predict the reward per click, as a tree of buckets."""
    from shopbid.config.loader import load_config
    from shopbid.cycle.reading import stored_situation
    from shopbid.cycle.session import open_session
    from shopbid.planning.holds.vetting import vet
    from shopbid.plugins import plugin_options
    from shopbid_strategies.thesis.tree_report import describe_tree, print_tree
    from shopbid_strategies.thesis.ucb1 import Ucb1Options

    with open_session(load_config(config)) as session:
        record = vet(stored_situation(session, day), session.config).record
    options = plugin_options("strategies", session.config.strategy, session.config_file.folder)
    description = describe_tree(record, options if isinstance(options, Ucb1Options) else Ucb1Options())
    (print_json if as_json else print_tree)(description)
