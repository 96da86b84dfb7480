"""The merchant's files, each read at most once."""

from contextlib import suppress
from datetime import date
from functools import cached_property, partial
from pathlib import Path

import pandas as pd
import pyarrow as pa

from shopbid.contracts.adapter import AdapterContext, Reports
from shopbid.contracts.columns import CAMPAIGN_COLUMNS, METRIC_COLUMNS
from shopbid.errors import InputError
from shopbid_adapters.editor import read_export
from shopbid_adapters.files.cache import Cache, Facts, Parsed, Parser
from shopbid_adapters.files.catalog import parse_catalog, priced_on
from shopbid_adapters.files.folder import (
    EPOCH,
    Share,
    day_of,
    item_ids,
    joined,
    one_currency,
    report_paths,
    shares,
)
from shopbid_adapters.files.options import FileOptions
from shopbid_adapters.files.placements import Placements
from shopbid_adapters.files.report import parse_report
from shopbid_adapters.tables.ids import FragileIds


class Sources:
    def __init__(self, options: FileOptions, context: AdapterContext) -> None:
        self._options, self._context = options, context

    def _read(self, kind: str, paths: list[Path], parse: Parser, currency: str | None) -> list[Parsed]:
        context = self._context
        reading = self._options.model_dump(exclude={"reports", "catalog", "output", "editor_export"})
        settings = (reading, currency, context.timezone)
        return Cache(context.state_dir / "cache" / kind, parse, settings, context.read_only).read(paths)

    @cached_property
    def report_files(self) -> list[Parsed]:
        options, currency = self._options, self._context.currency
        others = [
            options.catalog,
            options.editor_export,
            options.output,
            options.bids_path,
            options.import_path,
        ]
        paths = report_paths(options.reports, [*filter(None, others), self._context.state_dir.parent])
        return self._read("reports", paths, lambda path: parse_report(path, options, currency), currency)

    @cached_property
    def catalog_file(self) -> Parsed:
        currency = self._context.currency or one_currency(self._readable_reports)
        parse = partial(
            parse_catalog, options=self._options, currency=currency, timezone=self._context.timezone
        )
        return self._read("catalog", [self._options.catalog], parse, currency)[0]

    @cached_property
    def export_file(self) -> Parsed | None:
        if (path := self._options.editor_export) is None:
            return None
        currency = self.currency()

        def parse(path: Path) -> tuple[pd.DataFrame, Facts]:
            groups, campaigns = read_export(path, currency)
            return groups, {"campaigns": campaigns.to_dict("list")}

        return self._read("editor", [path], parse, currency)[0]

    @cached_property
    def placements(self) -> Placements | None:
        return Placements(self.export_file.load().to_pandas()) if self.export_file else None

    @cached_property
    def shares(self) -> list[Share]:
        return shares(self.report_files, self._context.timezone)

    # What one kind of file needs of another is no reason to refuse it: the other's fault is raised when
    # that is asked for.

    @cached_property
    def _readable_reports(self) -> list[Parsed]:
        with suppress(InputError):
            return self.report_files
        return []

    @cached_property
    def _readable_catalog(self) -> list[Parsed]:
        with suppress(InputError):
            return [self.catalog_file]
        return []

    def currency(self) -> str | None:
        return self._context.currency or one_currency([*self._readable_reports, *self._readable_catalog])

    @cached_property
    def catalog_ids(self) -> pd.Series:
        if not self._readable_catalog:
            return pd.Series(dtype="str")
        table = self.catalog_file.load()
        ids = pd.Series(table["item_id"], dtype="str")
        if "plugin_id" not in table.column_names:
            return ids
        # WooCommerce shops advertise under their SKUs, or under the ids that Google's plugin makes.
        plugin_ids = pd.Series(table["plugin_id"], dtype="str")
        reported = pd.concat([ids[:0], *map(item_ids, self._readable_reports)]).str.lower()
        by_plugin = plugin_ids.isin(reported).sum() > ids.str.lower().isin(reported).sum()
        return plugin_ids if by_plugin else ids.mask(ids == "", plugin_ids)

    @cached_property
    def catalog_has_placements(self) -> bool:
        return any("placement" in file.load().column_names for file in self._readable_catalog)

    def catalog(self, today: date) -> pd.DataFrame:
        parsed = self.catalog_file.load().to_pandas().drop(columns="plugin_id", errors="ignore")
        catalog = priced_on(parsed, today).assign(item_id=self.catalog_ids)
        if self.placements is None:
            return catalog
        unplaced = self.catalog_ids[:0]
        if self._readable_reports:
            rows = self.reports(date.min, date.max).rows
            unplaced = pd.Series(rows.loc[rows["placement"] == "", "item_id"].unique(), dtype="str")
        return self.placements.of_catalog(catalog.drop(columns="placement", errors="ignore"), unplaced)

    def reports(self, first: date, last: date) -> Reports:
        span = range((first - EPOCH).days, (last - EPOCH).days + 1)
        used = [share for share in reversed(self.shares) if any(day in span for day in share.days_used)]
        if fragile := FragileIds(self.catalog_ids):
            for share in used:
                fragile.check(
                    share.file.path, item_ids(share.file), share.file.facts["ids_stored_as_numbers"]
                )
        keys = ["item_id", "placement"] if self.placements or self.catalog_has_placements else ["item_id"]
        files = self.report_files
        keys += [name for name in CAMPAIGN_COLUMNS if any(name in file.facts["campaigns"] for file in files)]
        parts = (self._placed(share.file.path, share.rows(span)) for share in used)
        rows = joined(parts, sum(share.file.facts["rows"] for share in used), keys)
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
                    f"{path} has no placement column, though {self._options.catalog} has; "
                    "add one, or name it under the adapter's `columns`"
                )
            return rows
        rows = rows.select([name for name in rows.column_names if name != "placement"])
        keys = rows.drop_columns(METRIC_COLUMNS).to_pandas()
        return rows.append_column("placement", pa.array(self.placements.of_rows(path, keys)))
