"""The `shopbid tree` command."""

from shopbid.contracts.commands import DEFAULT_CONFIG, ConfigOption, DateOption, JsonOption, print_json


def tree(config: ConfigOption = DEFAULT_CONFIG, day: DateOption = None, as_json: JsonOption = False) -> None:
    """Show which product attributes predict the reward per click, as a tree of buckets."""
    from shopbid import read_record
    from shopbid_strategies.thesis.tree_report import describe_tree, print_tree
    from shopbid_strategies.thesis.ucb1 import Ucb1Options

    record, options = read_record(config, day)
    description = describe_tree(record, options if isinstance(options, Ucb1Options) else Ucb1Options())
    (print_json if as_json else print_tree)(description)
