"""Turn the arguments of `shopbid simulate` into a market, bidders and a policy."""

from collections.abc import Sequence
from datetime import date

from shopbid.config.loader import ConfigFile
from shopbid.config.models import AccountSettings, Limits, Policy
from shopbid.errors import InputError
from shopbid.plugins import plugin_options
from shopbid_adapters.mock.kinds import AUTOMATED_KINDS
from shopbid_simulation.bidders import Bidder, named_bidder
from shopbid_simulation.engine import NO_LIMITS
from shopbid_simulation.markets.named import Market, automated_market, named_market
from shopbid_simulation.markets.own_history import ReplayOptions, replay_policy, stored_market
from shopbid_simulation.settings import parse_choice, parse_settings, validated

_DEFAULT_BIDDERS = ("pooled", "thesis", "profit-rule", "roas-script", "flat")
_REPLAY_BIDDERS = ("pooled", "thesis", "value-rule", "old-bids")


def requested_market(text: str, config_file: ConfigFile | None, days: int | None, day: date | None) -> Market:
    name, settings = parse_choice(text)
    if name == "fitted":
        raise InputError("the fitted market is gone; replay your own history with --market replay -c FILE")
    if day and name != "replay":
        raise InputError("--date says where the history of --market replay ends; leave it out")
    if name in AUTOMATED_KINDS:
        return automated_market(name, **settings)
    if name != "replay":
        return named_market(name, **settings)
    if config_file is None:
        raise InputError("a replay reads your history through your config; write --market replay -c FILE")
    return stored_market(config_file, validated(ReplayOptions, settings, name), days, day)


def requested_bidders(market: Market, texts: Sequence[str], config_file: ConfigFile | None) -> list[Bidder]:
    """The config's strategy brings its options, wherever it is named without any."""
    choice = config_file.config.strategy if config_file else None
    bidders, defaults = [], _REPLAY_BIDDERS if market.name == "replay" else _DEFAULT_BIDDERS
    for text in dict.fromkeys(texts or [*([choice.name] if choice else []), *defaults]):
        if config_file and choice and text == choice.name:
            options = plugin_options("strategies", choice, config_file.folder)
            bidders.append(Bidder.of_plugin(text, text, options))
        else:
            name, settings = parse_choice(text)
            bidders.append(named_bidder(name, text, **settings))
    return bidders


def requested_policy(market: Market, config_file: ConfigFile | None, limits: str) -> Policy:
    policy = Policy()
    if config_file and market.name == "replay":
        policy = replay_policy(config_file.config)
    elif config_file:
        # The other sections speak of the merchant's own products and dates.
        shared = ("limits", "mip", "history_days")
        account = AccountSettings(conversion_lag=config_file.config.account.conversion_lag)
        policy = Policy(account=account, **{name: getattr(config_file.config, name) for name in shared})
    if limits == "none":
        return policy.model_copy(update={"limits": NO_LIMITS})
    settings = policy.limits.model_dump() | parse_settings(limits)
    return policy.model_copy(update={"limits": validated(Limits, settings, "--limits")})
