"""The products that a campaign may advertise. An item has one offer per language, feed and channel."""

from collections.abc import Mapping

import numpy as np
import pandas as pd

from shopbid.contracts.arrays import Ints
from shopbid.contracts.columns import CATEGORY_COLUMNS
from shopbid.contracts.money import from_micros
from shopbid_adapters.google_ads.api import Api
from shopbid_adapters.google_ads.dimensions import DIMENSIONS, ITEM_ID

_COLUMNS = {
    **{name: dimension.product_field for name, dimension in DIMENSIONS.items()},
    "title": "title",
    "price_micros": "price_micros",
    "currency": "currency_code",
    "availability": "availability",
    "status": "status",
    "campaign": "campaign",
}


class Offers:
    def __init__(self, table: pd.DataFrame, rates: Mapping[str, float]) -> None:
        rate = table["currency"].astype("str").map(rates).to_numpy(dtype=float)
        self.currencies_without_rate = set(table["currency"][np.isnan(rate)].unique()) - {""}
        table = table.assign(
            price=from_micros(table["price_micros"]) * rate,
            in_stock=table["availability"] != "OUT_OF_STOCK",
            eligible=table["status"] != "NOT_ELIGIBLE",
            **{column: table[column].map(_category_id).astype("category") for column in CATEGORY_COLUMNS},
        )
        # An item's offers share one bid, and the first stands for all: the cheapest of those on sale.
        order = np.lexsort((table["price"], ~(table["in_stock"] & table["eligible"])))
        self.table = table.iloc[order].reset_index(drop=True)
        self.unreadable = {
            column
            for column in CATEGORY_COLUMNS
            if not all(text.isdecimal() for text in table[column].cat.categories if text)
        }
        """Categories that did not come as ids, and so cannot be compared with a tree's."""
        self._coded: dict[str, tuple[Ints, dict[str, int]]] = {}

    def coded(self, dimension: str) -> tuple[Ints, dict[str, int]]:
        """A code for each offer's value, and the code of each value in lower case."""
        if dimension not in self._coded:
            column = self.table[dimension].cat
            code_of: dict[str, int] = {}
            folded = [
                code_of.setdefault(text.strip().lower(), len(code_of)) for text in column.categories.tolist()
            ]
            self._coded[dimension] = np.array(folded, dtype=np.int32)[column.codes.to_numpy()], code_of
        return self._coded[dimension]

    @property
    def items(self) -> Ints:
        return self.coded(ITEM_ID)[0]

    def item_codes(self, item_ids: list[str]) -> Ints:
        """-1 for an item without an offer."""
        code_of = self.coded(ITEM_ID)[1]
        return np.array([code_of.get(text.strip().lower(), -1) for text in item_ids], dtype=np.int32)


def read_offers(api: Api, campaign_id: int, rates: Mapping[str, float]) -> Offers:
    table = api.table(
        "shopping_product",
        {name: f"shopping_product.{field}" for name, field in _COLUMNS.items()},
        f"shopping_product.campaign = 'customers/{api.customer_id}/campaigns/{campaign_id}'",
    )
    return Offers(table, rates)


def _category_id(resource_name: str) -> str:
    """Trees hold the 166 of productCategoryConstants/LEVEL1~166."""
    return resource_name.rpartition("~")[2]
