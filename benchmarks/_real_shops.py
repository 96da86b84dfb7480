"""A real advertiser's clicks and orders behind a simulated auction, for the same merchant."""

from datetime import date, timedelta

import numpy as np
import pandas as pd
from scipy.special import ndtr

from benchmarks._merchant import MARGIN, Merchant
from shopbid_adapters.mock.shop import Traffic

HISTORY_DAYS, BIDDING_DAYS = 35, 42
_RIVAL_SPREAD = 0.8


def shop_numbers(folder):
    return sorted(pd.read_parquet(folder / "catalog.parquet", columns=["shop"])["shop"].unique().tolist())


class RealShop:
    """A bid wins each real click with some chance, at a price that is half to wholly the best rival's bid."""

    def __init__(self, folder, number):
        catalog, self.reports, self.orders = (
            pd.read_parquet(folder / f"{name}.parquet", filters=[("shop", "==", number)])
            for name in ("catalog", "reports", "orders")
        )
        first, items = pd.to_datetime(self.reports["date"]).min(), pd.Index(catalog["item_id"])
        for rows in (self.reports, self.orders):
            rows["day"] = (pd.to_datetime(rows["date"]) - first).dt.days - HISTORY_DAYS
            rows["product"] = items.get_indexer(rows["item_id"])
        self.catalog = catalog.assign(
            item_id="p" + catalog["item_id"].astype("str"),
            product_type_1=catalog["category_3"],
            margin=MARGIN,
        )
        dice, past = np.random.default_rng(number), self.reports[self.reports["day"] < 0]
        price = catalog["price"].fillna(catalog["price"].median()).to_numpy()
        scale = np.sqrt(price) / np.average(np.sqrt(price)[past["product"]], weights=past["clicks"])
        worth = MARGIN * past["conversion_value"].sum() / past["clicks"].sum() * scale
        self.rivals = 0.5 * worth * dice.lognormal(0, 0.4, len(price))
        self.old_bids = np.maximum(0.6 * worth * dice.lognormal(0, 0.25, len(price)), 0.01).round(2)
        self.second_price_share = dice.uniform(0.5, 1)

    def date_of(self, day):
        return date(2026, 3, 2) + timedelta(days=day)

    def in_stock(self, _):
        return True

    def auction(self, product, bids):
        """The chance of winning a click, and its mean price."""
        score = np.log(bids[product] / self.rivals[product]) / _RIVAL_SPREAD
        rival = (
            self.rivals[product] * np.exp(_RIVAL_SPREAD**2 / 2) * ndtr(score - _RIVAL_SPREAD) / ndtr(score)
        )
        return ndtr(score), bids[product] + self.second_price_share * (rival - bids[product])


class RealMerchant(Merchant):
    history_days, max_bid = HISTORY_DAYS, 10_000

    def __init__(self, data, folder, number, mishap):
        super().__init__(folder, number, mishap, RealShop(data, number))

    def _profit(self, day, bids):
        rows = self.shop.reports[self.shop.reports["day"] == day]
        chance, price = self.shop.auction(rows["product"].to_numpy(), bids)
        return chance @ (MARGIN * rows["conversion_value"] - price * rows["clicks"])

    def _sell(self, day):
        rows, orders = (each[each["day"] == day] for each in (self.shop.reports, self.shop.orders))
        product, offered = rows["product"].to_numpy(), rows["clicks"].to_numpy()
        dice, (chance, price) = (
            np.random.default_rng([self.seed, day + HISTORY_DAYS]),
            self.shop.auction(product, self.bids),
        )
        click_row = np.repeat(np.arange(len(rows)), offered)
        won = dice.random(len(click_row)) < chance[click_row]
        clicks = np.bincount(click_row, won, len(rows)).astype(int)
        # A row's orders came from its first clicks.
        order_row = pd.Index(product).get_indexer(orders["product"])
        kept = won[(offered.cumsum() - offered)[order_row] + orders.groupby("product").cumcount().to_numpy()]
        cost = clicks * price * dice.lognormal(0, 0.25 / np.sqrt(np.maximum(clicks, 1)))
        bought = clicks > 0
        self.traffic[day] = Traffic(
            product[bought],
            clicks[bought],
            np.minimum(cost, clicks * self.bids[product])[bought],
            (bought.cumsum() - 1)[order_row[kept]],
            orders["value"].to_numpy()[kept],
            orders["lag_days"].to_numpy()[kept],
        )
