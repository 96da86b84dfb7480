"""The file adapter."""

from collections.abc import Iterator, Sequence
from datetime import date
from functools import cached_property

import pandas as pd

from shopbid.contracts.adapter import Account, AdapterContext, Finding, PushBatch, Reports
from shopbid.contracts.reasons import Reason
from shopbid_adapters.files.bid_lever import BidLever
from shopbid_adapters.files.checks import catalog_findings, report_findings
from shopbid_adapters.files.feeds import stale_notes
from shopbid_adapters.files.options import FileOptions
from shopbid_adapters.files.sources import Sources
from shopbid_adapters.files.steering_checks import (
    campaign_findings,
    guess_notes,
    split_findings,
    tier_faults,
    tier_findings,
)
from shopbid_adapters.files.target_lever import TargetLever
from shopbid_adapters.merchant_center.labels import Labels

# A download of any age may be dropped in at any time.
_RESTATEMENT_DAYS = 36_500


class FileAdapter:
    """Reads downloaded reports and a feed, and writes bids, targets and labels to files."""

    Options = FileOptions

    def __init__(self, options: FileOptions, context: AdapterContext) -> None:
        self._options, self._context = options, context
        self._sources = Sources(options, context)
        self._bids = BidLever(options, context.state_dir, self._sources)
        self._targets = TargetLever(options, context.state_dir, self._sources)

    def account(self) -> Account:
        return Account("file", self._sources.currency(), restatement_days=_RESTATEMENT_DAYS, offline=True)

    def catalog(self, today: date) -> pd.DataFrame:
        return self._sources.catalog(today) if self._sources.takes_bids else _no_rows("item_id", "price")

    def reports(self, first: date, last: date) -> Reports:
        return self._sources.reports(first, last)

    def live_bids(self, today: date) -> pd.DataFrame:
        return self._bids.live(today) if self._sources.takes_bids else _no_rows("item_id", "bid_micros")

    def push(self, today: date, changes: pd.DataFrame, *, urgent: bool = False) -> Iterator[PushBatch]:
        return self._bids.push(today, changes)

    def campaigns(self, today: date) -> pd.DataFrame:
        return self._sources.listed_campaigns()

    def items(self, today: date) -> pd.DataFrame:
        if self._sources.campaigns.steered.empty:
            return _no_rows("item_id", "price")
        return self._sources.feed(today).drop(columns="placement", errors="ignore")

    def item_reports(self, first: date, last: date) -> Reports:
        return self._sources.item_reports(first, last)

    def campaign_days(self, first: date, last: date) -> pd.DataFrame:
        return self._sources.campaigns.steered_days(first, last)

    def simulations(self, today: date) -> pd.DataFrame:
        return _no_rows("campaign", "target_roas", "cost", "conversion_value")

    def live_targets(self, today: date) -> pd.DataFrame:
        return self._targets.live()

    def push_targets(
        self, today: date, changes: pd.DataFrame, *, urgent: bool = False
    ) -> Iterator[PushBatch]:
        return self._targets.push(today, changes, urgent)

    def live_tiers(self, today: date) -> pd.DataFrame:
        if (tiers := self._context.tiers) is None:
            return _no_rows("item_id", "tier_micros")
        live = self._labels.live(self._sources.offers(tiers.label))
        if tier_faults(tiers, self._sources.campaigns):
            live["blocked"] = live["blocked"].replace("", Reason.TIERS_NOT_READY)
        return live

    def push_tiers(self, today: date, changes: pd.DataFrame, *, urgent: bool = False) -> Iterator[PushBatch]:
        assert self._context.tiers
        return self._labels.push(
            changes, self._sources.offers(self._context.tiers.label), today, urgent=urgent
        )

    def publish(self, today: date) -> None:
        """A newer export, or a kill during the last push, leaves the output out of date."""
        self._bids.publish(today)
        self._targets.publish()

    def notes(self, today: date) -> Sequence[str]:
        changed_at = {feed.file.path: feed.file.first_modified for feed in self._sources.feeds}
        return [*stale_notes(changed_at, today), *guess_notes(self._sources.campaigns)]

    def findings(self, today: date) -> Sequence[Finding]:
        sources = self._sources
        found = [*report_findings(self._options.reports, sources.shares), *catalog_findings(sources)]
        found += [*self._bids.findings(today), *campaign_findings(sources), *self._targets.findings()]
        found += split_findings(self._options.split_campaigns, sources.campaigns)
        if tiers := self._context.tiers:
            self.live_tiers(today)
            found += [*tier_findings(tiers, sources.campaigns), *self._labels.findings()]
        return found

    @cached_property
    def _labels(self) -> Labels:
        options, context = self._options, self._context
        assert context.tiers
        return Labels(
            context.tiers, options.output, options.merchant_center, context.state_dir, context.read_only
        )


def _no_rows(key: str, *numbers: str) -> pd.DataFrame:
    return pd.DataFrame({key: pd.Series(dtype="str"), **dict.fromkeys(numbers, pd.Series(dtype="int64"))})
