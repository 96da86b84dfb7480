"""The adapter as the core sees it. The client library is imported on first use, not to read a config."""

from collections.abc import Iterator, Sequence
from datetime import date
from functools import cached_property
from typing import TYPE_CHECKING

import pandas as pd

from shopbid.contracts.adapter import Account, AdapterContext, Finding, PushBatch, Reports
from shopbid.contracts.columns import ATTRIBUTE_COLUMNS, CAMPAIGN_COLUMNS, KEY_COLUMNS
from shopbid.errors import PlatformError
from shopbid_adapters.google_ads.options import GoogleAdsOptions

if TYPE_CHECKING:
    from shopbid_adapters.google_ads.account import AccountView
    from shopbid_adapters.google_ads.api import Api

QUOTA_LOG_NAME = "operations.sqlite"

_CATALOG_COLUMNS = [
    *KEY_COLUMNS,
    *CAMPAIGN_COLUMNS,
    "title",
    "price",
    "in_stock",
    "eligible",
    *ATTRIBUTE_COLUMNS,
]
_LIVE_BID_COLUMNS = [*KEY_COLUMNS, "bid_micros", "own", "blocked"]
_REFUSALS_SHOWN = 3


class GoogleAdsAdapter:
    """Standard Shopping campaigns under manual CPC, through the Google Ads API."""

    Options = GoogleAdsOptions

    def __init__(self, options: GoogleAdsOptions, context: AdapterContext) -> None:
        self._options, self._context = options, context
        self._view: AccountView | None = None

    def account(self) -> Account:
        return self.view.facts()

    def catalog(self, today: date) -> pd.DataFrame:
        return self.view.products(today)[_CATALOG_COLUMNS]

    def reports(self, first: date, last: date) -> Reports:
        return self.view.reports(first, last)

    def live_bids(self, today: date) -> pd.DataFrame:
        by_placement = {str(group_id): factor for group_id, factor in self.view.modifiers.largest.items()}
        bids = self.view.products(today)[_LIVE_BID_COLUMNS]
        return bids.assign(modifier=bids["placement"].map(by_placement).astype(float))

    def push(self, today: date, changes: pd.DataFrame, *, urgent: bool = False) -> Iterator[PushBatch]:
        view, self._view = self.view, None
        return view.push(today, changes, urgent)

    def campaigns(self, today: date) -> pd.DataFrame:
        return self.view.campaign_table()

    def release_preview(self) -> pd.DataFrame:
        return self.view.release_table()

    def release(self) -> None:
        view, self._view = self.view, None
        if refusals := view.release().run():
            raise PlatformError(f"some groups were not released: {'; '.join(refusals[:_REFUSALS_SHOWN])}")

    def findings(self, today: date) -> Sequence[Finding]:
        return list(self.view.findings(today))

    @property
    def view(self) -> AccountView:
        from shopbid_adapters.google_ads.account import AccountView

        if self._view is None:
            self._view = AccountView(self._api, self._options, self._context.state_dir)
        return self._view

    @cached_property
    def _api(self) -> Api:
        from shopbid_adapters.google_ads.api import Api
        from shopbid_adapters.google_ads.quota_log import QuotaLog

        # Google counts the queries of a command that stores nothing, so an existing quota log does too.
        quota_log = QuotaLog(
            self._context.state_dir / QUOTA_LOG_NAME,
            self._options.daily_operations,
            may_create=not self._context.read_only,
        )
        return Api(self._options, quota_log)
