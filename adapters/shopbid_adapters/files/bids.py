"""bids.csv: every bid in force. Without an Editor export, it stands for the platform."""

import io
from contextlib import suppress
from hashlib import sha256
from pathlib import Path

import numpy as np
import pandas as pd
import pyarrow as pa
import pyarrow.compute as pc
import pyarrow.parquet as pq

from shopbid.contracts.files import exists, write_if_changed
from shopbid.contracts.keys import as_text, identities
from shopbid.contracts.money import to_micros
from shopbid.contracts.spreadsheets import amounts, unguarded, write_csv
from shopbid_adapters.tables.containers import read_contents
from shopbid_adapters.tables.headers import Layout
from shopbid_adapters.tables.ids import FragileIds, item_rows, read_ids
from shopbid_adapters.tables.margin_sheet import ID_HEADERS
from shopbid_adapters.tables.numbers import read_numbers
from shopbid_adapters.tables.reading import parse_table
from shopbid_adapters.tables.table import Table

BID_COLUMNS = ["item_id", "placement", "bid_micros"]

_BIDS = Layout(
    names={"item_id": ID_HEADERS, "placement": ("placement",), "bid": ("bid", "Max CPC")},
    required=("item_id", "bid"),
    remedy="give the file the headers item_id and bid, or remove it to start without known bids",
)


class BidsFile:
    """A push reads it again in case of an edit. Only contents that shopbid did not write are parsed, and once."""

    def __init__(self, path: Path, copy_path: Path) -> None:
        self._path, self._copy_path, self._digest = path, copy_path, b""
        self._bids = pd.DataFrame()

    def read(self, currency: str | None, catalog_ids: pd.Series) -> pd.DataFrame:
        """`BID_COLUMNS` and each product's `identity`. A bid that a person has blanked is 0."""
        if not exists(self._path):
            no_text, no_numbers = pd.Series(dtype="str"), np.zeros(0, np.int64)
            return pd.DataFrame(
                {"item_id": no_text, "placement": no_text, "bid_micros": no_numbers, "identity": no_numbers}
            )
        kind, data = read_contents(self._path)
        if (digest := sha256(data).digest()) != self._digest:
            if (written := self._copy(digest)) is not None:
                return written
            table = item_rows(parse_table(self._path, kind, data, [_BIDS]), catalog_ids)
            self._bids, self._digest = _checked_bids(table, currency, catalog_ids), digest
        return self._bids

    def write(self, bids: pd.DataFrame) -> None:
        """With their `identity`."""
        written, data = write_bids(self._path, bids)
        # It has checksums, so it need not be flushed.
        with suppress(OSError):
            self._copy_path.parent.mkdir(parents=True, exist_ok=True)
            table = pa.Table.from_pandas(written, preserve_index=False)
            table = table.replace_schema_metadata({"of": sha256(data).hexdigest()})
            pq.write_table(
                table,
                self._copy_path,
                compression="none",
                use_dictionary=False,
                write_statistics=False,
                write_page_checksum=True,
            )

    def _copy(self, digest: bytes) -> pd.DataFrame | None:
        with (
            suppress(OSError, pa.ArrowException, UnicodeDecodeError),
            pq.ParquetFile(self._copy_path, page_checksum_verification=True) as file,
        ):
            if (file.schema_arrow.metadata or {}).get(b"of") == digest.hex().encode():
                return file.read(use_threads=False).to_pandas(use_threads=False)
        return None


def _checked_bids(table: Table, currency: str | None, catalog_ids: pd.Series) -> pd.DataFrame:
    ids = read_ids(table)
    FragileIds(catalog_ids).check(table.path, ids.cells, ids.has_typed_cells)
    bid = read_numbers(table, {"bid": "money"}, currency).values["bid"]
    table.refuse_rows("bid", (bid < 0) | (bid > 1e9), "which is no possible bid; correct the cell")
    bids = pd.DataFrame(
        {
            "item_id": ids.spread(ids.cells),
            "placement": table["placement"].spread(unguarded(table["placement"].cells)),
            "bid_micros": to_micros(bid),
        }
    )
    bids["identity"] = identities(bids)
    if not (repeated := bids["identity"].duplicated()).any():
        return bids
    kept = ~bids.duplicated(["identity", "bid_micros"])
    conflicting = (kept & repeated).to_numpy()
    table.refuse_rows("item_id", conflicting, "which an earlier row gives another bid; keep one row")
    return bids[kept].reset_index(drop=True)


def overlaid(bids: pd.DataFrame, changes: pd.DataFrame) -> pd.DataFrame:
    changed = changes.reindex(columns=BID_COLUMNS).assign(
        item_id=as_text(changes["item_id"]),
        placement=lambda frame: as_text(frame["placement"]),
        identity=identities(changes),
    )
    untouched = ~bids["identity"].isin(changed["identity"])
    return pd.concat([bids.loc[untouched, changed.columns], changed], ignore_index=True)


def write_bids(path: Path, bids: pd.DataFrame) -> tuple[pd.DataFrame, bytes]:
    """The rows as they were written, and the file's contents."""
    bids = bids[bids["bid_micros"] > 0]
    # Arrow is quick to sort rows that are nearly in order already.
    keys = {name: bids[name] for name in ("item_id", "placement")}
    bids = bids.take(pc.sort_indices(pa.table(keys), [(name, "ascending") for name in keys]).to_numpy())
    # Few bids differ, and a category's texts are checked only once each.
    place, distinct = pd.factorize(bids["bid_micros"])
    texts = pd.Categorical.from_codes(place, pd.Index(amounts(pd.Series(distinct))))
    rows = pd.DataFrame({"item_id": bids["item_id"], "bid": texts})
    if (bids["placement"] != "").any():
        rows["placement"] = bids["placement"]
    text = io.StringIO()
    write_csv(rows, text)
    # Excel takes a file without a byte-order mark for the system's code page, and would garble such ids.
    data = text.getvalue().encode("ascii" if text.getvalue().isascii() else "utf-8-sig")
    write_if_changed(path, data)
    return bids, data
