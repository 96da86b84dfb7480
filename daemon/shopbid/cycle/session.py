"""One account's adapter and store, opened for a cycle or a command."""

from collections.abc import Iterator
from contextlib import ExitStack, contextmanager
from dataclasses import dataclass, replace
from datetime import date, datetime
from functools import cached_property
from zoneinfo import ZoneInfo

import pandas as pd

from shopbid.config.loader import ConfigFile
from shopbid.config.models import Config
from shopbid.contracts.adapter import Account, Adapter, AdapterContext
from shopbid.contracts.money import default_billable_unit_micros
from shopbid.contracts.strategy import Strategy
from shopbid.errors import InputError
from shopbid.plugins import build_strategy, load_plugin, plugin_options, with_margin_sheet
from shopbid.store.database import has_record, locked
from shopbid.store.record import Store, open_store

# Longer than a `plan` or a `backup` of the largest shop holds it.
LOCK_WAIT_SECONDS = 120


@dataclass
class Session:
    config_file: ConfigFile
    store: Store
    writable: bool

    @property
    def config(self) -> Config:
        return self.config_file.config

    @cached_property
    def adapter(self) -> Adapter:
        config = self.config
        context = AdapterContext(
            state_dir=config.state_dir / "adapter",
            currency=config.account.currency,
            timezone=config.account.timezone,
            seed=config.seed,
            read_only=not self.writable,
        )
        options = plugin_options("adapters", config.adapter, self.config_file.folder)
        return load_plugin("adapters", config.adapter.name)(options, context)

    @cached_property
    def strategy(self) -> Strategy:
        return build_strategy(self.config.strategy, self.config_file.folder)

    @cached_property
    def account(self) -> Account:
        """The adapter's facts, completed from the config and checked against the store's."""
        account, settings = self.adapter.account(), self.config.account
        if account.currency and settings.currency and account.currency != settings.currency:
            raise InputError(
                f"{self.config_file.path}: account.currency is {settings.currency}, but the account's is "
                f"{account.currency}; correct it, and check that the bid limits are in {account.currency}"
            )
        currency = account.currency or settings.currency
        account = replace(account, currency=currency, timezone=account.timezone or settings.timezone or "UTC")
        for name in ("identity", "currency"):
            stored, found = self.store.database.fact(name), getattr(account, name)
            if stored and found and stored != found:
                raise InputError(
                    f"{self.config.state_dir} belongs to another account ({stored}, not {found}); "
                    "give each account its own state_dir"
                )
        return account

    @property
    def billable_unit_micros(self) -> int:
        return self.account.billable_unit_micros or default_billable_unit_micros(self.account.currency)

    def today(self, named_day: date | None = None) -> date:
        # Asked even for a named day: an adapter expects `account` to be its first call.
        zone = ZoneInfo(str(self.account.timezone))
        return named_day or datetime.now(zone).date()

    def catalog(self, today: date) -> pd.DataFrame:
        catalog, sheet = self.adapter.catalog(today), self.config.economics.sheet
        return with_margin_sheet(catalog, sheet, self.account.currency) if sheet else catalog

    def claim(self, today: date, *, dated: bool) -> None:
        """Bind the state to this account, and make sure that time runs forward in it."""
        store = self.store
        for later in (store.runs.last_pushed(), store.runs.last_success() if dated else None):
            if later and later.day > today:
                remedy = "use `shopbid plan --date` to look back" if dated else "check this machine's clock"
                raise InputError(
                    f"{self.config.state_dir} already records {later.day}, after {today}; {remedy}"
                )
        # A mistyped date, or a clock that ran ahead, left only observations, which will be made again.
        store.ledger.forget_after(today)
        for name in ("identity", "currency", "timezone"):
            if value := getattr(self.account, name):
                store.database.set_fact(name, value)


@contextmanager
def open_session(config_file: ConfigFile, *, writable: bool = False) -> Iterator[Session]:
    """Holds the state's lock. Without `writable` nothing is stored, and no state folder is made."""
    state_dir = config_file.config.state_dir
    with ExitStack() as stack:
        if writable or has_record(state_dir):
            stack.enter_context(locked(state_dir, LOCK_WAIT_SECONDS))
        store = stack.enter_context(open_store(state_dir, writable=writable))
        if writable:
            store.runs.mark_interrupted()
        yield Session(config_file, store, writable)
