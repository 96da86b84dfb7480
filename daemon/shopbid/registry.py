"""The number by which the store names a product, or another lever's subject: its row in a list that only grows."""

from functools import cached_property

import numpy as np
import pandas as pd

from shopbid.contracts.arrays import Ints
from shopbid.contracts.keys import as_text, identities, spellings


class Registry:
    def __init__(self, keys: pd.DataFrame) -> None:
        self.keys = keys

    @cached_property
    def identity(self) -> pd.Index:
        return pd.Index(identities(self.keys, list(self.keys)))

    def __len__(self) -> int:
        return len(self.keys)

    def numbers(self, frame: pd.DataFrame) -> Ints:
        """Each row's subject; one not seen before gets the next number."""
        row, keys = spellings(frame, list(self.keys))
        return self.numbers_of_list(keys)[row]

    def numbers_of_list(self, frame: pd.DataFrame, identity: Ints | None = None) -> Ints:
        """The same, but quicker where few rows repeat a subject, and more so if their `identities` are known."""
        wanted = pd.Index(identities(frame, list(self.keys)) if identity is None else identity)
        number = self.identity.get_indexer(wanted)
        if (number < 0).any():
            new = (number < 0) & ~wanted.duplicated()
            keys = frame.reindex(columns=self.keys.columns, fill_value="").apply(as_text)
            self.identity = self.identity.append(wanted[new])
            self.keys = pd.concat([self.keys, keys[new]], ignore_index=True)
            number = self.identity.get_indexer(wanted)
        return number.astype(np.int32)
