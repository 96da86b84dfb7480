"""Real advertisers' clicks and orders, from the folder that `REAL_SHOPS` names, as shops to replay."""

import os
from dataclasses import replace
from functools import cache
from pathlib import Path

import numpy as np
import pandas as pd

from benchmarks._merchant import MARGIN, Merchant
from shopbid.contracts.columns import TEXT_COLUMNS
from shopbid_adapters.mock.shop import Traffic
from shopbid_simulation.markets.replay import ClickLog, replay_shop

BIDDING_DAYS = 42
CREDIT = """The real advertisers' clicks and orders are from the Criteo Sponsored Search Conversion Log,
by Criteo AI Lab (Tallis and Yadav, "Reacting to Variations in Product Demand", 2018, arXiv:1806.08211;
CC BY-NC-SA 4.0). The data is not part of shopbid: `REAL_SHOPS` names its folder, with
`reports.parquet`, `orders.parquet` and `catalog.parquet`."""


def data_folder():
    return Path(folder) if (folder := os.environ.get("REAL_SHOPS")) else None


def shop_numbers(folder):
    """Those at even places are for tuning, and the others for reporting."""
    return sorted(
        pd.read_parquet(Path(folder) / "catalog.parquet", columns=["shop"])["shop"].unique().tolist()
    )


@cache
def click_log(folder, number):
    catalog, reports, orders = (
        pd.read_parquet(Path(folder) / f"{name}.parquet", filters=[("shop", "==", number)])
        for name in ("catalog", "reports", "orders")
    )
    # The log's ids and their order may tell when a product is first clicked, and `price_sales` that it will sell.
    catalog = catalog.sample(frac=1, random_state=number, ignore_index=True)
    codes = catalog[catalog.columns.intersection(TEXT_COLUMNS)]
    listed = (
        codes.astype("str")
        .where(codes != 0, "")
        .assign(
            item_id="p" + catalog.index.astype("str"),
            price=catalog["price"].fillna(catalog["price"].median()),
            margin=MARGIN,
        )
    )
    first = pd.Timestamp(reports["date"].min())
    for rows in (reports, orders):
        rows["day"] = (pd.to_datetime(rows["date"]) - first).dt.days
        rows["product"] = pd.Index(catalog["item_id"]).get_indexer(rows["item_id"])
    reports = reports.sort_values(["day", "product"], ignore_index=True)
    orders = reports[["day", "product"]].reset_index(names="row").merge(orders)
    traffic = Traffic(
        reports["product"].to_numpy(),
        reports["clicks"].to_numpy(),
        np.zeros(len(reports)),
        orders["row"].to_numpy(),
        orders["value"].to_numpy(),
        orders["lag_days"].to_numpy(dtype=int),
    )
    days = int(reports["day"].max()) + 1
    return ClickLog.of(
        listed, first.date(), traffic, reports["day"].to_numpy(), range(days - BIDDING_DAYS, days)
    )


def real_shop(folder, number, seed=0, second_price_share=None, signals=None):
    """To be played for `BIDDING_DAYS`. `signals` is a `SignalQuality`. No two shops share their draws."""
    shop = replay_shop(click_log(folder, number), seed * 1000 + number, second_price_share)
    return replace(shop, signals=signals)


class RealMerchant(Merchant):
    max_bid = 10_000

    def __init__(self, data, folder, number, mishap):
        shop = real_shop(data, number)
        self.history_days = shop.history_days
        catalog = shop.catalog.assign(product_type_1=shop.catalog["category_3"])
        super().__init__(folder, number, mishap, replace(shop, catalog=catalog))
