"""Match products across frames: by item id without regard to case, within a placement."""

import numpy as np
import pandas as pd

from shopbid.contracts.arrays import Ints

# Hashing needs Python strings. Few at a time stay in the cache, and reuse their memory.
_HASH_BLOCK = 10_000


def as_text(column: pd.Series) -> pd.Series:
    # pandas turns a column of whole numbers into floats when one is missing, and 1.0 must still match 1.
    if pd.api.types.is_float_dtype(column) and (column.dropna() % 1 == 0).all():
        column = column.astype("Int64")
    return column.astype("str").fillna("").str.strip()


def _coded(column: pd.Series) -> tuple[Ints, pd.Series]:
    if isinstance(column.dtype, pd.CategoricalDtype) and not column.hasnans:
        codes, texts = column.cat.codes.to_numpy(), column.cat.categories
    else:
        codes, texts = pd.factorize(column, use_na_sentinel=False)
    return codes, as_text(pd.Series(texts))


def _hashes(texts: pd.Series) -> Ints:
    lowered, hashes = texts.str.lower().array, np.empty(len(texts), dtype=np.uint64)
    for start in range(0, len(texts), _HASH_BLOCK):
        block = slice(start, start + _HASH_BLOCK)
        hashes[block] = pd.util.hash_array(lowered[block].to_numpy(dtype=object), categorize=False)
    return hashes.view(np.int64)


def text_hashes(column: pd.Series) -> Ints:
    codes, texts = _coded(column)
    return _hashes(texts)[codes]


def _with_placement(item_hashes: Ints, frame: pd.DataFrame) -> Ints:
    placement = frame["placement"] if "placement" in frame else pd.Series([""])
    return item_hashes + text_hashes(placement) * 31


def identities(frame: pd.DataFrame) -> Ints:
    """One 64-bit number per row, the same for rows that name the same product."""
    return _with_placement(text_hashes(frame["item_id"]), frame)


def spellings(frame: pd.DataFrame) -> tuple[Ints, pd.DataFrame]:
    """The distinct pairs of `item_id` and `placement` in a long frame, and each row's place among them."""
    item, item_ids = _coded(frame["item_id"])
    place, placements = _coded(frame["placement"] if "placement" in frame else pd.Series([""]))
    if len(placements) <= 1:
        return item, pd.DataFrame({"item_id": item_ids, "placement": "".join(placements)})
    row, pairs = pd.factorize(item.astype(np.int64) * len(placements) + place)
    item, place = np.divmod(pairs, len(placements))
    return row, pd.DataFrame({"item_id": item_ids.array[item], "placement": placements.array[place]})


def positions(frame: pd.DataFrame, among: Ints) -> Ints:
    """Where each row's product stands among distinct identities, or -1."""
    row, keys = spellings(frame)
    # Not `identities`, which would search these distinct keys for repeats again.
    identity = _with_placement(_hashes(keys["item_id"]), keys)
    return pd.Index(among).get_indexer(identity).astype(np.int32)[row]
