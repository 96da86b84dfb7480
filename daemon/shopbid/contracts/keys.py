"""Match products across frames: by item id without regard to case, within a placement."""

from collections.abc import Sequence

import numpy as np
import pandas as pd

from shopbid.contracts.arrays import Bools, Floats, Ints
from shopbid.contracts.columns import CAMPAIGN_COLUMNS, KEY_COLUMNS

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


def _placements(frame: pd.DataFrame, keys: Sequence[str]) -> pd.Series:
    return frame[keys[1]] if len(keys) > 1 and keys[1] in frame else pd.Series([""])


def _placement_term(frame: pd.DataFrame, keys: Sequence[str] = KEY_COLUMNS) -> Ints:
    return text_hashes(_placements(frame, keys)) * 31


def identities(frame: pd.DataFrame, keys: Sequence[str] = KEY_COLUMNS) -> Ints:
    """One 64-bit number per row, the same for rows that name the same product."""
    # Searching the ids for repeats costs as much as hashing them all. `spellings` is for frames with many.
    return _hashes(as_text(frame[keys[0]])) + _placement_term(frame, keys)


def item_identities(identity: Ints, frame: pd.DataFrame) -> Ints:
    """The same for items, from the identities of the frame's products, which saves hashing the ids again."""
    return identity - _placement_term(frame)


def one_row_each(identity: Ints, price: Floats, can_be_sold: Bools) -> Ints:
    """Rows that name the same product share one bid, so the cheapest that can be sold stands for all."""
    by_price = np.lexsort((price, ~can_be_sold))
    return np.sort(by_price[~pd.Index(identity[by_price]).duplicated()])


def spellings(frame: pd.DataFrame, keys: Sequence[str] = KEY_COLUMNS) -> tuple[Ints, pd.DataFrame]:
    """The distinct pairs of `item_id` and `placement` in a long frame, and each row's place among them."""
    row, ids = _coded(frame[keys[0]])
    place, placements = _coded(_placements(frame, keys))
    if len(placements) <= 1:
        return row, pd.DataFrame({keys[0]: ids, **dict.fromkeys(keys[1:], "".join(placements))})
    row, pairs = pd.factorize(row.astype(np.int64) * len(placements) + place)
    item, place = np.divmod(pairs, len(placements))
    return row, pd.DataFrame({keys[0]: ids.array[item], keys[1]: placements.array[place]})


def campaign_keys(frame: pd.DataFrame) -> tuple[Ints, pd.Series]:
    """Each row's place among the distinct campaigns: their ids, their names where they have none, or ""."""
    (name, names), (code, ids) = (_coded(frame.get(column, pd.Series([""]))) for column in CAMPAIGN_COLUMNS)
    merged, distinct = pd.factorize(pd.concat([names, ids]))
    by_name, by_id = np.split(merged.astype(np.min_scalar_type(-len(merged))), [len(names)])
    row = np.where((ids != "").to_numpy()[code], by_id[code], by_name[name])
    return np.broadcast_to(row, len(frame)), pd.Series(distinct)


def campaign_hashes(frame: pd.DataFrame) -> Ints:
    row, campaigns = campaign_keys(frame)
    return text_hashes(campaigns)[row]


def positions(frame: pd.DataFrame, among: Ints) -> Ints:
    """Where each row's product stands among distinct identities, or -1."""
    row, keys = spellings(frame)
    return pd.Index(among).get_indexer(identities(keys)).astype(np.int32)[row]
