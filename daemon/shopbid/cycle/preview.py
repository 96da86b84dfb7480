"""The cycle's steps up to a plan, without the commits."""

from collections.abc import Iterator
from contextlib import contextmanager, nullcontext
from datetime import date
from pathlib import Path

from shopbid.config.fields import Section
from shopbid.config.loader import ConfigFile, load_config
from shopbid.config.models import Config
from shopbid.contracts.record import Record
from shopbid.cycle.connect import Platform, connect
from shopbid.cycle.look import look_at_account
from shopbid.planning.inputs import PlanInputs
from shopbid.plugins import plugin_options
from shopbid.store.backup import has_store
from shopbid.store.locks import cycle_lock
from shopbid.store.store import Store, read_store


@contextmanager
def previewing(config_file: ConfigFile) -> Iterator[tuple[Store, Platform]]:
    """Waits for a cycle in progress. No state folder is made."""
    state_dir = config_file.config.state_dir
    with cycle_lock(state_dir) if has_store(state_dir) else nullcontext(), read_store(state_dir) as store:
        yield store, connect(config_file, store.database.state(), read_only=True)


def preview_inputs(store: Store, config: Config, platform: Platform, day: date | None) -> PlanInputs:
    """The bid side's."""
    return look_at_account(store, config, platform, platform.today(day)).inputs


def read_record(config: Path | str, day: date | None = None) -> tuple[Record, Section]:
    """What that config's strategy would be given today: the record, and its options. Nothing is stored."""
    config_file = load_config(Path(config))
    with previewing(config_file) as (store, platform):
        record = look_at_account(store, config_file.config, platform, platform.today(day)).vetted.record
    return record, plugin_options("strategies", config_file.config.strategy, config_file.folder)
