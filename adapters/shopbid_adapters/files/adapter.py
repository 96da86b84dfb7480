"""The file adapter."""

from collections.abc import Iterator, Sequence
from contextlib import contextmanager
from datetime import date

import numpy as np
import pandas as pd

from shopbid.contracts.adapter import Account, AdapterContext, Finding, PushBatch, PushStatus, Reports
from shopbid.contracts.keys import identities, positions
from shopbid.contracts.reasons import Reason
from shopbid.errors import InputError
from shopbid_adapters.editor import import_file
from shopbid_adapters.files.bids import overlaid, read_bids, write_bids
from shopbid_adapters.files.cache import write_if_changed
from shopbid_adapters.files.checks import catalog_findings, editor_findings, report_findings
from shopbid_adapters.files.options import FileOptions
from shopbid_adapters.files.sources import Sources
from shopbid_adapters.files.uploads import Uploads

# A download of any age may be dropped in at any time.
_RESTATEMENT_DAYS = 36_500
_LIVE_COLUMNS = ["item_id", "placement", "bid_micros", "own", "blocked", "unchanged_since"]


class FileAdapter:
    """Reads downloaded reports and a feed, and writes the bids to files."""

    Options = FileOptions

    def __init__(self, options: FileOptions, context: AdapterContext) -> None:
        self._options, self._context = options, context
        self._sources = Sources(options, context)

    def account(self) -> Account:
        return Account("file", self._sources.currency(), restatement_days=_RESTATEMENT_DAYS, offline=True)

    def catalog(self, today: date) -> pd.DataFrame:
        return self._sources.catalog(today)

    def reports(self, first: date, last: date) -> Reports:
        return self._sources.reports(first, last)

    def live_bids(self, today: date) -> pd.DataFrame:
        uploads = self._uploads()
        return self._listed_bids() if uploads is None else self._exported_bids(uploads)

    def campaigns(self, today: date) -> pd.DataFrame:
        export = self._sources.export_file
        if export is None:
            return pd.DataFrame(columns=["campaign", "mode", "status"], dtype="str")
        return pd.DataFrame(export.facts["campaigns"])

    def publish(self, today: date) -> None:
        """A newer export, or a kill during the last push, leaves the output out of date."""
        if (uploads := self._uploads()) and uploads.started:
            self._publish(uploads)

    def push(self, today: date, changes: pd.DataFrame, *, urgent: bool = False) -> Iterator[PushBatch]:
        uploads = self._uploads()
        live = self._listed_bids().assign(blocked="") if uploads is None else uploads.live_bids()
        row = positions(changes, identities(live))
        # The extra last element stands for a product that is not listed.
        refused = np.append(live["blocked"] != "", uploads is not None)[row]
        stale = ~refused & (np.append(live["bid_micros"], 0)[row] != changes["expected_micros"].to_numpy())
        applied = ~refused & ~stale
        note = ""
        if uploads is None:
            with self._writing():
                write_bids(self._options.bids_path, overlaid(live, changes[applied]))
        else:
            uploads.add(changes[applied], today)
            self._publish(uploads)
            note = f"import {self._options.import_path} in Google Ads Editor and post the changes"
        for rows, status, remark in (
            (applied, PushStatus.APPLIED, note),
            (refused, PushStatus.REJECTED, "the Editor export has no biddable product group for the item"),
            (stale, PushStatus.DEFERRED, "the bid was edited meanwhile"),
        ):
            if rows.any():
                yield PushBatch(np.flatnonzero(rows), status, remark)

    def findings(self, today: date) -> Sequence[Finding]:
        sources = self._sources
        found = [*report_findings(self._options.reports, sources.shares), *catalog_findings(sources)]
        if uploads := self._uploads():
            found += editor_findings(
                self._exported_bids(uploads), len(uploads.waiting()), self._options.import_path
            )
        return found

    def _listed_bids(self) -> pd.DataFrame:
        return read_bids(self._options.bids_path, self._sources.currency(), self._sources.catalog_ids)

    def _uploads(self) -> Uploads | None:
        export, placements = self._sources.export_file, self._sources.placements
        if export is None or placements is None:
            return None
        return Uploads(self._context.state_dir / "pushes.parquet", export, placements)

    def _exported_bids(self, uploads: Uploads) -> pd.DataFrame:
        """In the feed's spelling, followed by every item's product without a placement."""
        ids, live = self._sources.catalog_ids, uploads.live_bids()
        spelling = ids.set_axis(ids.str.lower())
        spelling = spelling[~spelling.index.str.strip().duplicated()]
        live["item_id"] = live["item"].map(spelling).fillna(live["item_id"]).astype("str")
        unplaced = pd.DataFrame(
            {"item_id": spelling.array, "placement": "", "own": False, "blocked": Reason.NO_OWN_LEAF}
        )
        unplaced["bid_micros"] = np.where(
            spelling.index.isin(live["item"]), 0, uploads.placements.inherited_micros()
        )
        return pd.concat([live[_LIVE_COLUMNS], unplaced], ignore_index=True)

    def _publish(self, uploads: Uploads) -> None:
        uploads.save()
        with self._writing():
            write_if_changed(self._options.import_path, import_file(uploads.waiting()))
            write_bids(self._options.bids_path, self._exported_bids(uploads))

    @contextmanager
    def _writing(self) -> Iterator[None]:
        try:
            yield
        except OSError as error:
            raise InputError(
                f"cannot write to {self._options.output}: {error.strerror}; "
                "make the folder writable, or choose another as the adapter's output"
            ) from None
