"""The merchant's files, each read at most once."""

from contextlib import suppress
from datetime import date
from functools import cached_property, partial
from pathlib import Path

import pandas as pd
import pyarrow as pa

from shopbid.contracts.adapter import AdapterContext
from shopbid.errors import InputError
from shopbid_adapters.editor.export import read_export
from shopbid_adapters.files.cache import Cache, Facts, Parsed, Parser
from shopbid_adapters.files.campaign_report import parse_download
from shopbid_adapters.files.catalog import parse_catalog
from shopbid_adapters.files.contents import item_ids
from shopbid_adapters.files.feeds import Feed, exchange_rate, priced
from shopbid_adapters.files.folder import (
    Share,
    one_currency,
    report_paths,
    shares,
)
from shopbid_adapters.files.membership import among
from shopbid_adapters.files.options import FileOptions
from shopbid_adapters.merchant_center.labels import FEED_NAME

_NOT_FOR_READING = {
    "reports",
    "catalog",
    "output",
    "editor_export",
    "split_campaigns",
    "target_campaigns",
    "merchant_center",
    "exchange_rates",
}


class Readings:
    def __init__(self, options: FileOptions, context: AdapterContext) -> None:
        self._options, self._context = options, context

    def _read(self, kind: str, paths: list[Path], parse: Parser, *settings: str | None) -> list[Parsed]:
        context = self._context
        reading = (self._options.model_dump(exclude=_NOT_FOR_READING), *settings, context.timezone)
        return Cache(context.state_dir / "cache" / kind, parse, reading, context.read_only).read(paths)

    @cached_property
    def downloads(self) -> list[Parsed]:
        """The product reports and the campaign reports."""
        options, currency = self._options, self._context.currency
        others = [
            *options.catalog.values(),
            options.editor_export,
            options.output,
            options.bids_path,
            options.import_path,
            options.targets_path,
            options.output / FEED_NAME,
        ]
        paths = report_paths(options.reports, [*filter(None, others), self._context.state_dir.parent])
        return self._read("reports", paths, lambda path: parse_download(path, options, currency), currency)

    @cached_property
    def report_files(self) -> list[Parsed]:
        return [file for file in self.downloads if "by_campaign" not in file.facts]

    @cached_property
    def _account_currency(self) -> str | None:
        return self._context.currency or one_currency(self._readable_downloads)

    @cached_property
    def _catalog_files(self) -> list[Parsed]:
        options = self._options
        currency = None if options.exchange_rates else self._account_currency
        parse = partial(parse_catalog, options=options, currency=currency, timezone=self._context.timezone)
        return self._read("catalog", list(options.catalog.values()), parse, currency)

    @cached_property
    def feeds(self) -> list[Feed]:
        rates = self._options.exchange_rates
        return [
            Feed(label.lower(), file, self._ids(file), exchange_rate(file, self._account_currency, rates))
            for label, file in zip(self._options.catalog, self._catalog_files, strict=True)
        ]

    @cached_property
    def export_file(self) -> Parsed | None:
        if (path := self._options.editor_export) is None:
            return None
        currency, label = self.currency(), self._context.tiers.label if self._context.tiers else ""

        def parse(path: Path) -> tuple[pd.DataFrame, Facts]:
            groups, campaigns = read_export(path, currency, label)
            with_groups = groups.loc[groups["product_group"] != "", "campaign"].unique()
            labelled = groups[groups["feed_label"] != ""].drop_duplicates("campaign")
            return groups, {
                "settings": campaigns.to_dict("list"),
                "with_groups": list(with_groups),
                "feed_labels": dict(zip(labelled["campaign"], labelled["feed_label"], strict=True)),
            }

        return self._read("editor", [path], parse, currency, label)[0]

    @cached_property
    def shares(self) -> list[Share]:
        return shares(self.report_files, self._context.timezone)

    # What one kind of file needs of another is no reason to refuse it: the other's fault is raised when
    # that is asked for.

    @cached_property
    def _readable_downloads(self) -> list[Parsed]:
        with suppress(InputError):
            return self.downloads
        return []

    @cached_property
    def _readable_reports(self) -> list[Parsed]:
        return self.report_files if self._readable_downloads else []

    @cached_property
    def _readable_catalog(self) -> list[Parsed]:
        with suppress(InputError):
            return self._catalog_files
        return []

    def currency(self) -> str | None:
        rates = self._options.exchange_rates
        return self._account_currency or one_currency(
            [file for file in self._readable_catalog if file.facts["currency"] not in rates]
        )

    @cached_property
    def catalog_ids(self) -> pd.Series:
        with suppress(InputError):
            return pd.concat([feed.ids for feed in self.feeds], ignore_index=True)
        return pd.Series(dtype="str")

    def _ids(self, file: Parsed) -> pd.Series:
        table = file.load()
        # A copy, or the whole mapped file would stay in memory for as long as the ids do.
        ids = pd.Series(pa.concat_arrays(table["item_id"].chunks), dtype="str")
        if "plugin_id" not in table.column_names:
            return ids
        # WooCommerce shops advertise under their SKUs, or under the ids that Google's plugin makes.
        plugin_ids = pd.Series(table["plugin_id"], dtype="str")
        reported = pd.concat([ids[:0], *map(item_ids, self._readable_reports)]).str.lower()
        by_plugin = among(plugin_ids, reported).sum() > among(ids.str.lower(), reported).sum()
        return plugin_ids if by_plugin else ids.mask(ids == "", plugin_ids)

    @cached_property
    def catalog_has_placements(self) -> bool:
        return any("placement" in file.load().column_names for file in self._readable_catalog)

    def feed(self, today: date) -> pd.DataFrame:
        return priced(self.feeds, today)

    def offers(self, label: str) -> pd.DataFrame:
        return pd.concat([feed.labels(label) for feed in self.feeds], ignore_index=True)
