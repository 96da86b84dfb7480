"""The number by which the store names a product, or another lever's subject: its row in a list that only grows."""

from functools import cached_property

import numpy as np
import pandas as pd

from shopbid.contracts.arrays import Ints
from shopbid.contracts.keys import identities, spellings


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
        identity = pd.Index(identities(keys, list(keys)))
        number = self.identity.get_indexer(identity)
        new = (number < 0) & ~identity.duplicated()
        if new.any():
            self.identity = self.identity.append(identity[new])
            self.keys = pd.concat([self.keys, keys[new]], ignore_index=True)
            number = self.identity.get_indexer(identity)
        return number.astype(np.int32)[row]
