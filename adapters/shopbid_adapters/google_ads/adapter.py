"""The adapter as the core sees it. The client library is imported on first use, not to read a config."""

from collections.abc import Iterator, Sequence
from datetime import date
from functools import cached_property
from typing import TYPE_CHECKING

import numpy as np
import pandas as pd
import pyarrow as pa
import pyarrow.compute as pc

from shopbid.contracts.adapter import Account, AdapterContext, Finding, PushBatch, PushStatus, Reports
from shopbid.contracts.columns import ATTRIBUTE_COLUMNS, CAMPAIGN_COLUMNS, ECONOMIC_COLUMNS, KEY_COLUMNS
from shopbid.errors import PlatformError
from shopbid_adapters.google_ads.options import GoogleAdsOptions

if TYPE_CHECKING:
    from shopbid_adapters.google_ads.account import AccountView
    from shopbid_adapters.google_ads.api import Api
    from shopbid_adapters.google_ads.steered.side import SteeredSide
    from shopbid_adapters.google_ads.steered.tiers import TierLever

QUOTA_LOG_NAME = "operations.sqlite"

_CATALOG_COLUMNS = [
    *KEY_COLUMNS,
    *CAMPAIGN_COLUMNS,
    "title",
    "feed_label",
    *ECONOMIC_COLUMNS,
    "in_stock",
    "eligible",
    *ATTRIBUTE_COLUMNS,
]
_LIVE_BID_COLUMNS = [*KEY_COLUMNS, "bid_micros", "own", "blocked"]
_REFUSALS_SHOWN = 3
_SHOPIFY_VARIANT = r"(?i)^shopify_[a-z]{2}_(?P<product>[0-9]+)_[0-9]+$"


class GoogleAdsAdapter:
    """Bids under manual CPC and steers target-ROAS campaigns, through the Google Ads API."""

    Options = GoogleAdsOptions

    def __init__(self, options: GoogleAdsOptions, context: AdapterContext) -> None:
        self._options, self._context = options, context
        self._view: AccountView | None = None

    def account(self) -> Account:
        return self.view.facts()

    def catalog(self, today: date) -> pd.DataFrame:
        return self._priced(self.view.products(today), today)

    def reports(self, first: date, last: date) -> Reports:
        return self.view.reports(first, last)

    def bid_simulations(self, today: date) -> pd.DataFrame:
        return self.view.bid_simulations(today)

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
        return list(self.view.findings(today, lambda: self._tiers.findings() if self._tiers else ()))

    def notes(self, today: date) -> Sequence[str]:
        from shopbid_adapters.files.feeds import stale_notes

        feeds = (path for path in self._options.catalog.values() if path.exists())
        return list(stale_notes({path: path.stat().st_mtime for path in feeds}, today))

    def items(self, today: date) -> pd.DataFrame:
        return self._priced(self._steered.items(), today)

    def item_reports(self, first: date, last: date) -> Reports:
        return self._steered.reports(first, last)

    def campaign_days(self, first: date, last: date) -> pd.DataFrame:
        return self._steered.campaign_days(first, last)

    def simulations(self, today: date) -> pd.DataFrame:
        return self._steered.simulations()

    def live_targets(self, today: date) -> pd.DataFrame:
        return self._steered.live_targets()

    def push_targets(
        self, today: date, changes: pd.DataFrame, *, urgent: bool = False
    ) -> Iterator[PushBatch]:
        return self._steered.push_targets(changes)

    def live_notices(self, today: date) -> pd.DataFrame:
        return self._steered.live_notices()

    def push_notices(
        self, today: date, changes: pd.DataFrame, *, urgent: bool = False
    ) -> Iterator[PushBatch]:
        return self._steered.push_notices(today, changes)

    def live_tiers(self, today: date) -> pd.DataFrame:
        return self._tiers.live() if self._tiers else pd.DataFrame({"item_id": [], "tier_micros": []})

    def push_tiers(self, today: date, changes: pd.DataFrame, *, urgent: bool = False) -> Iterator[PushBatch]:
        if self._tiers:
            return self._tiers.push(today, changes, urgent)
        return iter([PushBatch(np.arange(len(changes)), PushStatus.DEFERRED, "the config has no tiers")])

    def _priced(self, offers: pd.DataFrame, today: date) -> pd.DataFrame:
        return _with_parents(self.view.prices.laid_over(offers, today).filter(_CATALOG_COLUMNS))

    @cached_property
    def _steered(self) -> SteeredSide:
        return self.view.steered_side()

    @cached_property
    def _tiers(self) -> TierLever | None:
        from shopbid_adapters.google_ads.steered.tiers import TierLever
        from shopbid_adapters.merchant_center.labels import Labels

        options, context = self._options, self._context
        if context.tiers is None:
            return None
        labels = Labels(
            context.tiers, options.output, options.merchant_center, context.state_dir, context.read_only
        )
        steered = self._steered
        return TierLever(context.tiers, labels, steered.sides, steered.listings, self.view.bid_listings())

    @property
    def view(self) -> AccountView:
        from shopbid_adapters.google_ads.account import AccountView

        if self._view is None:
            self._view = AccountView(self._api, self._options, self._context)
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


def _with_parents(products: pd.DataFrame) -> pd.DataFrame:
    """Google Ads does not tell an item's group, but the ids that Shopify's channel makes hold it."""
    codes, ids = pd.factorize(products["item_id"])
    parents = pc.extract_regex(pa.array(ids.astype("str"), pa.large_string()), _SHOPIFY_VARIANT)
    if parents.null_count == len(parents):
        return products
    return products.assign(item_group_id=pd.array(pc.struct_field(parents, "product").take(codes), "str"))
