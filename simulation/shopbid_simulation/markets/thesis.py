"""Thirty products calibrated to bucket 20 of Veurink's thesis, whose own data is private."""

from datetime import date
from functools import cache
from importlib.resources import files

import numpy as np
import pandas as pd
from pydantic import Field

from shopbid.config.fields import Section, Share
from shopbid.contracts.arrays import Floats
from shopbid_adapters.mock.shop import Shop
from shopbid_adapters.mock.truth import Truth


class ThesisOptions(Section):
    margin: Share = Field(
        0.25, ge=0.04, description="Conversion rates are scaled so that each reward per click stays the same."
    )


def thesis_shop(options: ThesisOptions, seed: int, opening: date) -> Shop:
    """Poisson clicks with mean exp(alpha) * bid ** beta, each costing the bid. Nothing is late or varies."""
    table = _bucket_20()

    def column(name: str) -> Floats:
        return table[name].to_numpy()

    ones = np.ones(len(table))
    truth = Truth(
        curve="power-law",
        demand=np.exp(column("alpha")),
        going_price=ones,
        steepness=column("beta"),
        cpc_share=ones,
        cpc_decay=0 * ones,
        base_rate=column("conversion_rate") * column("margin") / options.margin,
        rate_decay=0,
        order_value=column("price"),
        margin=options.margin * ones,
    )
    catalog = table[["item_id", "price"]].assign(margin=options.margin)
    return Shop(catalog, truth, np.nan * ones, opening, seed)


@cache
def _bucket_20() -> pd.DataFrame:
    with files("shopbid_simulation.markets").joinpath("thesis-bucket-20.csv").open() as file:
        return pd.read_csv(file)
