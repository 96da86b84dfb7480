"""The number by which every other file names a product: its row in one list that only grows."""

from functools import cached_property

import numpy as np
import pandas as pd
import pyarrow as pa

from shopbid.contracts.arrays import Ints
from shopbid.contracts.columns import KEY_COLUMNS
from shopbid.contracts.files import exists
from shopbid.contracts.keys import identities, spellings
from shopbid.errors import StoreError
from shopbid.store.database import RESTORE, Database
from shopbid.store.parquet import read_table, save_table


class Registry:
    def __init__(self, database: Database) -> None:
        self._database = database
        self._path = database.path.with_name("products.parquet")
        # Counted before the list is read, since a running cycle may lengthen both.
        self._saved_count = int(database.fact("product_count") or 0)

    @cached_property
    def keys(self) -> pd.DataFrame:
        """`item_id` and `placement`, indexed by number."""
        keys = pd.DataFrame(columns=KEY_COLUMNS, dtype="str")
        if exists(self._path):
            keys = read_table(self._path).to_pandas()
        if len(keys) < self._saved_count:
            raise StoreError(f"{self._path} lacks products that the record names; {RESTORE}")
        return keys

    @cached_property
    def _known(self) -> pd.Index:
        return pd.Index(identities(self.keys))

    def __len__(self) -> int:
        return len(self.keys)

    def numbers(self, frame: pd.DataFrame) -> Ints:
        """Each row's product; one not seen before gets the next number."""
        row, keys = spellings(frame)
        identity = pd.Index(identities(keys))
        number = self._known.get_indexer(identity)
        new = (number < 0) & ~identity.duplicated()
        if new.any():
            self._known = self._known.append(identity[new])
            self.keys = pd.concat([self.keys, keys[new]], ignore_index=True)
            number = self._known.get_indexer(identity)
        return number.astype(np.int32)[row]

    def save(self) -> None:
        """Before any file that uses a new number."""
        if len(self) > self._saved_count:
            save_table(self._path, pa.Table.from_pandas(self.keys, preserve_index=False))
            self._saved_count = len(self)
            self._database.set_fact("product_count", len(self))
