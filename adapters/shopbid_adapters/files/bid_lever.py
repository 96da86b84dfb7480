"""Live bids and their pushes: through bids.csv alone, or through an Editor export and import."""

from collections.abc import Iterator
from datetime import date
from pathlib import Path

import numpy as np
import pandas as pd

from shopbid.contracts.adapter import Finding, PushBatch, PushStatus
from shopbid.contracts.keys import identities
from shopbid.contracts.reasons import Reason
from shopbid_adapters.editor.imports import bid_rows, write_import
from shopbid_adapters.files.bids import BidsFile, overlaid, write_bids
from shopbid_adapters.files.cache import Parsed
from shopbid_adapters.files.checks import editor_findings
from shopbid_adapters.files.membership import among
from shopbid_adapters.files.options import FileOptions
from shopbid_adapters.files.placements import Placements
from shopbid_adapters.files.pushing import outcomes, writing
from shopbid_adapters.files.sources import Sources
from shopbid_adapters.files.splits import fits, subdivided
from shopbid_adapters.files.uploads import Uploads

_LIVE_COLUMNS = ["item_id", "placement", "bid_micros", "own", "blocked", "unchanged_since", "ours"]
# A split repeats its group's bid and serves its products, which would undo what a person has changed since.
_MOST_EXPORT_AGE_DAYS = 7


class _Exported(Uploads):
    def __init__(self, path: Path, export: Parsed, placements: Placements, today: date) -> None:
        self._too_old = (today - date.fromtimestamp(export.modified)).days > _MOST_EXPORT_AGE_DAYS
        self.placements, groups = placements, placements.groups
        shown = {"micros": groups["bid_micros"].where(groups["own"], 0), "export": export.version}
        super().__init__(path, "bid_micros", groups[["identity"]].assign(**shown, at=export.modified))

    def waiting_groups(self) -> pd.DataFrame:
        waiting = self.waiting()
        groups = self.placements.groups.iloc[waiting.index].assign(bid_micros=waiting.to_numpy())
        # A row in the import would switch a group on again that was excluded after the push.
        return groups[groups["blocked"] == ""]

    def live_groups(self) -> pd.DataFrame:
        live, waiting = self.placements.groups.copy(), self.waiting_groups()
        own = waiting["bid_micros"] > 0
        live.loc[waiting.index, "bid_micros"] = waiting["bid_micros"].where(own, waiting["default_micros"])
        live.loc[waiting.index, "own"] = own
        if self._too_old:
            leaf = ["placement", "parent"]
            begun = pd.MultiIndex.from_frame(live[leaf]).isin(pd.MultiIndex.from_frame(waiting[leaf]))
            live.loc[live["needs_split"] & ~begun & (live["blocked"] == ""), "blocked"] = Reason.OLD_EXPORT
        return live.assign(unchanged_since=self.unchanged_since(), ours=self.ours)


class BidLever:
    def __init__(self, options: FileOptions, state_dir: Path, sources: Sources) -> None:
        self._options, self._pushes_path, self._sources = options, state_dir / "pushes.parquet", sources
        self._file = BidsFile(options.bids_path, state_dir / "cache" / "bids.parquet")

    def live(self, today: date) -> pd.DataFrame:
        uploads = self._uploads(today)
        return (
            self._listed_bids().drop(columns="identity") if uploads is None else self._exported_bids(uploads)
        )

    def publish(self, today: date) -> None:
        if (uploads := self._uploads(today)) and uploads.started:
            self._publish(uploads)

    def push(self, today: date, changes: pd.DataFrame) -> Iterator[PushBatch]:
        uploads = self._uploads(today)
        live = self._listed_bids() if uploads is None else uploads.live_groups()
        row = pd.Index(live["identity"]).get_indexer(identities(changes))
        # The extra last element stands for a product that is not listed.
        refused = np.append(live["blocked"] != "", uploads is not None)[row]
        stale = np.append(live["bid_micros"], 0)[row] != changes["expected_micros"].to_numpy()
        applied, full = ~refused & ~stale, np.zeros(len(changes), dtype=bool)
        if uploads is None:
            with writing(self._options.output):
                self._file.write(overlaid(live, changes[applied]))
        else:
            full[applied] = ~fits(uploads.waiting_groups(), live.iloc[row[applied]])
            applied &= ~full
            uploads.add(row[applied], changes["bid_micros"].to_numpy()[applied], today)
            self._publish(uploads)
        refusal = "the item has no product group that takes a bid; `shopbid check` says why"
        to_import = self._options.import_path if uploads else None
        yield from outcomes("bid", applied, refused, stale, refusal, to_import)
        if full.any():
            note = f"{full.sum():,} products stay on their group's bid: the ad group is full"
            yield PushBatch(np.flatnonzero(full), PushStatus.DEFERRED, note)

    def findings(self, today: date) -> Iterator[Finding]:
        if uploads := self._uploads(today):
            yield from editor_findings(
                self._exported_bids(uploads), len(uploads.waiting_groups()), self._options.import_path
            )

    def _listed_bids(self) -> pd.DataFrame:
        bids = self._file.read(self._sources.currency(), self._sources.catalog_ids)
        automated = self._sources.automated_products()
        unlisted = automated[~automated["identity"].isin(bids["identity"])].assign(bid_micros=0)
        bids = pd.concat([bids, unlisted], ignore_index=True)
        taken = bids["identity"].isin(automated["identity"]).to_numpy()
        return bids.assign(blocked=pd.array(["", Reason.NOT_MANUAL_CPC], dtype="str").take(taken.astype(int)))

    def _uploads(self, today: date) -> _Exported | None:
        export, placements = self._sources.export_file, self._sources.placements
        return _Exported(self._pushes_path, export, placements, today) if export and placements else None

    def _exported_bids(self, uploads: _Exported) -> pd.DataFrame:
        """In the feed's spelling, followed by every item's product without a placement."""
        ids, live = self._sources.catalog_ids, uploads.live_groups()
        spelling = ids.set_axis(ids.str.lower())
        spelling = spelling[~spelling.index.str.strip().duplicated()]
        live["item_id"] = live["item"].map(spelling).fillna(live["item_id"]).astype("str")
        unplaced = pd.DataFrame(
            {
                "item_id": spelling.array,
                "placement": "",
                "own": False,
                "ours": False,
                "blocked": Reason.NO_OWN_LEAF,
            }
        )
        unplaced["bid_micros"] = np.where(
            among(spelling.index, live["item"]), 0, uploads.placements.inherited_micros()
        )
        return pd.concat([live[_LIVE_COLUMNS], unplaced], ignore_index=True)

    def _publish(self, uploads: _Exported) -> None:
        uploads.save()
        with writing(self._options.output):
            groups = subdivided(uploads.waiting_groups(), uploads.placements.paths)
            write_import(self._options.import_path, bid_rows(groups))
            write_bids(self._options.bids_path, self._exported_bids(uploads))
