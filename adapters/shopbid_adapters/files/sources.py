"""What the merchant's files say together: which campaigns take bids, and each side's products and reports."""

from collections.abc import Callable, Sequence
from dataclasses import replace
from datetime import date
from functools import cache, cached_property
from pathlib import Path

import pandas as pd
import pyarrow as pa
import pyarrow.compute as pc

from shopbid.contracts.adapter import Reports
from shopbid.contracts.arrays import Bools
from shopbid.contracts.columns import CAMPAIGN_COLUMNS, KEY_COLUMNS, SHARE_COLUMNS
from shopbid.contracts.files import exists
from shopbid.contracts.keys import identities
from shopbid.contracts.reasons import Reason
from shopbid.errors import InputError
from shopbid_adapters.editor.export import NO_GROUPS
from shopbid_adapters.files.campaigns import Campaigns
from shopbid_adapters.files.contents import item_ids
from shopbid_adapters.files.feeds import attributes
from shopbid_adapters.files.folder import (
    EPOCH,
    Share,
    day_of,
    joined,
    row_keys,
)
from shopbid_adapters.files.membership import among
from shopbid_adapters.files.placements import Placements
from shopbid_adapters.files.readings import Readings
from shopbid_adapters.files.serving import REMEMBERED_DAYS, serving_campaigns
from shopbid_adapters.files.splits import with_shared_items
from shopbid_adapters.product_groups.attributes import Attributes
from shopbid_adapters.tables.ids import FragileIds

# A campaign without traffic for this long no longer makes a shop one that takes bids.
_RECENT_DAYS = 30


class Sources(Readings):
    @cached_property
    def placements(self) -> Placements | None:
        if self.export_file is None or not self.takes_bids:
            return None
        if not self.export_file.facts["with_groups"]:
            raise InputError(f"{self.export_file.path} {NO_GROUPS}")
        export, campaigns = self.export_file.load().to_pandas(), self.campaigns
        steered = export["campaign"].isin(campaigns.steered["campaign"]) & (export["blocked"] == "")
        export["blocked"] = export["blocked"].mask(steered, Reason.NOT_MANUAL_CPC)
        may_split = campaigns.are_among(export["campaign"], self._options.split_campaigns)

        @cache
        def offers_of(label: str) -> Attributes:
            return attributes([feed for feed in self.feeds if feed.label == label] or self.feeds)

        return Placements(export, with_shared_items(export, may_split, offers_of, self._automated_items))

    @cached_property
    def _declared(self) -> Campaigns:
        """With only those on the steered side that the config or a file puts there."""
        context = self._context
        named = [*self._options.target_campaigns, *(context.tiers.campaigns if context.tiers else ())]
        return Campaigns.of(self._readable_downloads, self.export_file, named, context.timezone)

    @cached_property
    def campaigns(self) -> Campaigns:
        return self._declared if self.takes_bids else self._declared.without_bid_side()

    def listed_campaigns(self) -> pd.DataFrame:
        """With the feed labels that the Editor export gives them."""
        listed, labels = self.campaigns.listed(), self.export_file and self.export_file.facts["feed_labels"]
        return listed.assign(feed_label=listed["campaign"].map(labels).astype("str")) if labels else listed

    @cached_property
    def takes_bids(self) -> bool:
        """False for a shop that has only steered campaigns."""
        campaigns = self._declared
        if campaigns.steered.empty:
            return True
        if self.export_file:
            return not campaigns.is_steered(campaigns.find(self.export_file.facts["with_groups"])).all()
        if campaigns.any_manual or not self._readable_reports:
            return campaigns.any_manual or exists(self._options.bids_path)
        span = self._last_days(_RECENT_DAYS)
        for share in self._used(span):
            if not share.file.facts["campaigns"]:
                if exists(self._options.bids_path):
                    return True
            elif len(
                campaigns.bid_rows(share.rows(span).filter(pc.field("day") >= span.start), named_only=True)
            ):
                return True
        return False

    @cached_property
    def _serving(self) -> pd.Series | None:
        """As `serving_campaigns` gives it. None unless the reports have several campaigns to tell apart."""
        if len(self.campaigns.of_products) < 2 or not self._readable_reports:
            return None
        span = self._last_days(REMEMBERED_DAYS)
        used = [share for share in self._used(span) if share.file.facts["campaigns"]]
        parts = (self.campaigns.keyed_rows(share.rows(span)) for share in used)
        rows = joined(parts, sum(share.file.facts["rows"] for share in used), ["item_id", "campaign"], ())
        return serving_campaigns(rows, self.campaigns)

    def _automated_items(self, item_ids: pd.Series) -> Bools:
        """Whether only campaigns in which Google bids serve each."""
        serving = self._serving if len(item_ids) and not self.campaigns.steered.empty else None
        return among(item_ids.str.lower(), item_ids[:0] if serving is None else serving.index[serving == ""])

    def automated_products(self) -> pd.DataFrame:
        """The `item_id`, `placement` and `identity` of the catalogue's products that no campaign with bids serves."""
        if self.campaigns.steered.empty or not self._readable_catalog:
            return pd.DataFrame(columns=list(KEY_COLUMNS), dtype="str").assign(identity=0)
        products = pd.concat([feed.products() for feed in self.feeds], ignore_index=True)
        products = products[self._automated_items(products["item_id"])]
        return products.assign(identity=identities(products)).drop_duplicates("identity")

    def _with_campaigns(self, catalog: pd.DataFrame) -> pd.DataFrame:
        """An item without traffic can only be placed in a shop that has just one campaign with bids."""
        names = self.campaigns.of_products.query("not steered")["campaign"]
        if names.empty or self.catalog_has_placements:
            return catalog
        sole = names.iloc[0] if len(names) == 1 else ""
        if self._serving is None:
            return catalog.assign(campaign=sole)
        return catalog.assign(
            campaign=self._serving.reindex(catalog["item_id"].str.lower()).fillna(sole).array
        )

    def catalog(self, today: date) -> pd.DataFrame:
        catalog = self.feed(today)
        if self.placements is None:
            return self._with_campaigns(catalog)
        unplaced = self.catalog_ids[:0]
        if self._readable_reports:
            rows = self.reports(date.min, date.max).rows
            unplaced = pd.Series(rows.loc[rows["placement"] == "", "item_id"].unique(), dtype="str")
        in_use = set(self.placements.groups["feed_label"].unique()) if len(self.feeds) > 1 else set()
        labelled = {feed.label: feed.on(today) for feed in self.feeds if feed.label in in_use}
        return self.placements.of_catalog(catalog, labelled, unplaced)

    def reports(self, first: date, last: date) -> Reports:
        span = _span(first, last)
        keys = ["item_id", "placement"] if self.placements or self.catalog_has_placements else ["item_id"]
        files = self.report_files
        keys += [name for name in CAMPAIGN_COLUMNS if any(name in file.facts["campaigns"] for file in files)]
        used = self._used(span) if self.takes_bids else []
        signals = [
            name for name in SHARE_COLUMNS if any(name in each.file.facts["share_columns"] for each in used)
        ]
        reports = self._joined(
            used, span, keys, lambda path, rows: self._placed(path, self.campaigns.bid_rows(rows)), signals
        )
        return replace(reports, budget_limited=self.campaigns.budget_limited(first, last, steered=False))

    def item_reports(self, first: date, last: date) -> Reports:
        span, campaigns = _span(first, last), self.campaigns
        # Rows that name no campaign can only be placed in a shop that has just one.
        sole = not self.takes_bids and len(campaigns.steered) == 1
        found = self._used(span)
        used = [share for share in found if sole or share.file.facts["campaigns"]]
        if found and not used and not self.takes_bids:
            raise InputError(
                f"{found[-1].file.path} does not say which campaign each row is of; "
                "download the report again with the Campaign column"
            )
        keys = ["item_id", *CAMPAIGN_COLUMNS]
        reports = self._joined(used, span, keys, lambda _, rows: campaigns.steered_rows(rows, sole))
        return replace(reports, budget_limited=campaigns.budget_limited(first, last, steered=True))

    def _last_days(self, count: int) -> range:
        last = max((day for share in self.shares for day in share.days), default=0)
        return range(last - count + 1, last + 1)

    def _used(self, span: range) -> list[Share]:
        return [share for share in reversed(self.shares) if any(day in span for day in share.days_used)]

    def _joined(
        self,
        used: list[Share],
        span: range,
        keys: list[str],
        chosen: Callable[[Path, pa.Table], pa.Table],
        share_columns: Sequence[str] = (),
    ) -> Reports:
        if fragile := FragileIds(self.catalog_ids):
            for share in used:
                fragile.check(
                    share.file.path, item_ids(share.file), share.file.facts["ids_stored_as_numbers"]
                )
        parts = (chosen(share.file.path, share.rows(span)) for share in used)
        carts = sorted({name for share in used for name in share.file.facts["cart_columns"]})
        rows = joined(parts, sum(share.file.facts["rows"] for share in used), keys, [*share_columns, *carts])
        covered = sorted({day_of(day) for share in used for day in share.days if day in span})
        # The oldest file comes last, so it speaks for a day that several share.
        read_on = {
            day_of(day): day_of(share.downloaded_on(span.stop))
            for share in reversed(used)
            for day in share.days_used
        }
        return Reports(rows, covered, read_on=read_on)

    def _placed(self, path: Path, rows: pa.Table) -> pa.Table:
        if self.placements is None:
            if self.catalog_has_placements and "placement" not in rows.column_names:
                raise InputError(
                    f"{path} has no placement column, though the catalogue has; "
                    "add one, or name it under the adapter's `columns`"
                )
            return rows
        rows = rows.select([name for name in rows.column_names if name != "placement"])
        return rows.append_column("placement", pa.array(self.placements.of_rows(path, row_keys(rows))))


def _span(first: date, last: date) -> range:
    return range((first - EPOCH).days, (last - EPOCH).days + 1)
