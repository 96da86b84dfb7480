"""The bids that wait for the merchant to upload them, and what a newer Editor export says became of them.

One file of pushes is the truth. bids.csv and the import file are made from it again in every cycle, so a
kill between the writes loses nothing.
"""

import time
from datetime import date
from pathlib import Path

import numpy as np
import pandas as pd
import pyarrow as pa

from shopbid.contracts.files import exists
from shopbid.contracts.keys import identities, positions
from shopbid.errors import StoreError
from shopbid_adapters.files.cache import Parsed, write_if_changed
from shopbid_adapters.files.placements import Placements

_PUSHES = {
    "identity": "int64",
    "bid_micros": "int64",
    "exported_micros": "int64",
    "day": "datetime64[s]",
    "pushed_at": "float64",
    "export": "str",
}


class Uploads:
    """Each push of a product in order, with the export that was current then and the bid that it showed."""

    def __init__(self, path: Path, export: Parsed, placements: Placements) -> None:
        groups = placements.groups
        self.placements, self._path, self._groups = placements, path, groups
        # An export made after nothing was uploaded has the same contents as the last, and only a new time.
        self._export = f"{export.digest}@{export.modified}"
        self._exported_micros = np.where(groups["own"], groups["bid_micros"], 0)
        pushes = self._load()
        pushes = pushes.assign(row=pd.Index(groups["identity"]).get_indexer(pushes["identity"]))
        self._pushes = self._settled(pushes[pushes["row"] >= 0], export.modified)

    def _load(self) -> pd.DataFrame:
        if not exists(self._path):
            return pd.DataFrame({name: pd.Series(dtype=kind) for name, kind in _PUSHES.items()})
        try:
            return pd.read_parquet(self._path).astype(_PUSHES)
        except pa.ArrowInvalid:
            raise StoreError(
                f"{self._path} is damaged; make a new Editor export, then remove that file"
            ) from None

    def _settled(self, pushes: pd.DataFrame, exported_at: float) -> pd.DataFrame:
        """Without the pushes that the export shows, or that a person's edit has overtaken."""
        shown = pd.Series(self._exported_micros[pushes["row"]], index=pushes.index)
        made_later = (pushes["pushed_at"] > exported_at) & (
            pushes["day"] > pd.Timestamp(exported_at, unit="s")
        )
        pushes = pushes.assign(waiting=(pushes["export"] == self._export) | made_later)
        # The bid shown, and every push before it, did reach the platform or no longer matters.
        shows = (~pushes["waiting"] & (pushes["bid_micros"] == shown))[::-1]
        seen = shows.groupby(pushes["row"]).cummax()[::-1]
        edited = (shown != pushes["exported_micros"]) & ~seen.groupby(pushes["row"]).transform("any")
        return pushes.assign(exported_micros=shown)[~seen & ~(edited & ~pushes["waiting"])]

    @property
    def started(self) -> bool:
        return exists(self._path) or not self._pushes.empty

    def waiting(self) -> pd.DataFrame:
        """The groups whose last pushed bid no export has had the chance to show, with that bid."""
        last = self._pushes[self._pushes["waiting"]].drop_duplicates("row", keep="last").sort_values("row")
        return self._groups.iloc[last["row"]].assign(bid_micros=last["bid_micros"].to_numpy())

    def live_bids(self) -> pd.DataFrame:
        live, waiting = self._groups.copy(), self.waiting()
        own = waiting["bid_micros"] > 0
        live.loc[waiting.index, "bid_micros"] = waiting["bid_micros"].where(own, waiting["default_micros"])
        live.loc[waiting.index, "own"] = own
        missed = self._pushes[~self._pushes["row"].isin(waiting.index)]
        return live.assign(unchanged_since=missed.groupby("row")["day"].min().reindex(live.index))

    def add(self, changes: pd.DataFrame, today: date) -> None:
        row = positions(changes, self._groups["identity"].to_numpy())
        added = pd.DataFrame(
            {
                "identity": identities(changes),
                "bid_micros": changes["bid_micros"].to_numpy(),
                "exported_micros": self._exported_micros[row],
                "day": pd.Timestamp(today),
                "pushed_at": time.time(),
                "export": self._export,
                "row": row,
                "waiting": True,
            }
        )
        # The core has recorded by now which of these products' earlier pushes were missed.
        kept = self._pushes["waiting"] | ~self._pushes["row"].isin(row)
        self._pushes = pd.concat([self._pushes[kept], added.astype(_PUSHES)], ignore_index=True)

    def save(self) -> None:
        write_if_changed(self._path, self._pushes[list(_PUSHES)].to_parquet(index=False))
