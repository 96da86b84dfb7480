"""Impression share and click share, as reports write them. A cell that is no share is unknown, never an error."""

import numpy as np

from shopbid.contracts.arrays import Floats
from shopbid.contracts.signals import CENSORED_SHARE
from shopbid_adapters.tables.headers import fold
from shopbid_adapters.tables.table import Table

# No share needs a thousands mark, so either mark is a decimal one.
_SHARE = r"^'?([<>]?)([0-9]*\.?[0-9]+(?:[eE]-?[0-9]{1,2})?)(%?)$"


def read_share(table: Table, field: str) -> Floats:
    """Per distinct cell, from 0 to 1; NaN where unknown."""
    texts = table[field].cells.str.normalize("NFKC").str.replace(" ", "").str.replace(",", ".")
    bound, number, sign = (part for _, part in texts.str.extract(_SHARE).items())
    value, bare = number.to_numpy(float, na_value=np.nan), (sign == "").to_numpy()
    in_percent = (
        table.unit(field) == "%"
        or fold(table.name(field)).endswith("percent")
        or (value[bare] > 1).sum() > ((value[bare] > 0) & (value[bare] <= 1)).sum()
    )
    value = np.where(~bare | in_percent, value / 100, value)
    value = np.select(
        [bound == "", (bound == "<") & np.isclose(value, 0.1), (bound == ">") & np.isclose(value, 0.9)],
        [value, CENSORED_SHARE, 0.95],
        np.nan,
    )
    return np.where((value > 0) & (value <= 1), value, np.nan)
