"""Find adapters, strategies and commands through entry points. The built-in ones register the same way."""

from functools import cache
from importlib.metadata import EntryPoint, entry_points
from pathlib import Path
from typing import TYPE_CHECKING, Any, Literal

from shopbid.contracts.spelling import suggest
from shopbid.errors import InputError, StrategyError, cause_of

if TYPE_CHECKING:
    import pandas as pd

    from shopbid.config.fields import Section
    from shopbid.config.models import PluginChoice
    from shopbid.contracts.steering import Steerer
    from shopbid.contracts.strategy import Strategy

Group = Literal["adapters", "strategies", "commands", "overlays", "steerers"]


@cache
def installed(group: Group) -> dict[str, EntryPoint]:
    return {point.name: point for point in sorted(entry_points(group=f"shopbid.{group}"))}


def load_plugin(group: Group, name: str) -> Any:
    points = installed(group)
    if name not in points:
        raise InputError(f"{name!r} is none of the installed {group}; {suggest(name, points)}")
    try:
        plugin = points[name].load()
        plugin.Options  # noqa: B018
    except Exception as error:
        raise InputError(
            f"the plugin {name!r} cannot be loaded ({cause_of(error)}); mend or reinstall it"
        ) from error
    return plugin


def plugin_options(group: Group, choice: PluginChoice, folder: Path = Path()) -> Section:
    model: type[Section] = load_plugin(group, choice.name).Options
    return model.model_validate(choice.model_extra, context={"folder": folder})


def build_strategy(choice: PluginChoice, folder: Path = Path()) -> Strategy:
    plugin, options = load_plugin("strategies", choice.name), plugin_options("strategies", choice, folder)
    try:
        return plugin(options)
    except Exception as error:
        raise StrategyError(f"the strategy failed to start: {cause_of(error)}; no bid was changed") from error


def build_steerer() -> Steerer:
    return installed("steerers")["targets"].load()


def with_margin_sheet(catalog: pd.DataFrame, sheet: Path | None, currency: str | None) -> pd.DataFrame:
    """Reading merchants' files is the adapters' work, so the core finds that reader as it finds them."""
    return installed("overlays")["margin-sheet"].load()(catalog, sheet, currency) if sheet else catalog
