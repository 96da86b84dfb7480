"""The adapter around the mock shop. It stores the opening day and what is pushed; the rest is redrawn."""

from collections.abc import Iterator
from dataclasses import replace
from datetime import date, timedelta

import pandas as pd

from shopbid.contracts.adapter import Account, AdapterContext, PushBatch, Reports
from shopbid.contracts.arrays import Floats, Ints
from shopbid.contracts.keys import identities, positions
from shopbid.contracts.money import from_micros, to_micros
from shopbid.contracts.schemas import BID_SIMULATIONS
from shopbid_adapters.mock.automated_campaigns import MANUAL_CAMPAIGN, AutomatedCampaigns
from shopbid_adapters.mock.generator import generate_shop
from shopbid_adapters.mock.kinds import AUTOMATED_KINDS, KINDS, ShopOptions
from shopbid_adapters.mock.realistic_shop import LONGEST_REALISTIC_LAG_DAYS
from shopbid_adapters.mock.reports import day_rows, launch_day, no_reports, product_reports
from shopbid_adapters.mock.shop import LONGEST_LAG_DAYS, Shop
from shopbid_adapters.mock.signals import Columns, bid_simulations, visibility
from shopbid_adapters.mock.state import Pushed, seed_and_opening


class MockAdapter(AutomatedCampaigns):
    """A simulated shop, for trying shopbid without an account."""

    Options = ShopOptions

    def __init__(self, options: ShopOptions, context: AdapterContext) -> None:
        super().__init__(options, context)
        automated = AUTOMATED_KINDS.get(options.kind)
        self._kind = KINDS["standard" if automated else options.kind]
        self._takes_bids = not automated or automated.with_manual
        self._campaign = {"campaign": MANUAL_CAMPAIGN} if automated else {}
        self._bids = Pushed(context.state_dir / "bids", "bid_micros")
        self._shop: Shop | None = None

    def account(self) -> Account:
        options = self._options
        return Account(
            identity=":".join(["mock", options.kind, str(options.products), *options.automated_campaigns]),
            currency=self._kind.currency,
            restatement_days=(LONGEST_REALISTIC_LAG_DAYS if self._kind.realistic else LONGEST_LAG_DAYS) + 1,
        )

    def shop(self, today: date) -> Shop:
        """The products that take bids."""
        if self._shop is None:
            self._shop = generate_shop(self._options, *seed_and_opening(self._context, today), self._kind)
        return self._shop

    def catalog(self, today: date) -> pd.DataFrame:
        if not self._takes_bids:
            return pd.DataFrame(columns=["item_id", "price"])
        shop = self.shop(today)
        return shop.catalog_on(today).assign(in_stock=shop.in_stock(today), **self._campaign)

    def reports(self, first: date, last: date) -> Reports:
        """As pulled on the morning after `last`. Without signals, only products with clicks have a row."""
        if not self._takes_bids:
            return no_reports()
        today = last + timedelta(days=1)
        shop = self.shop(today)
        limited: list[tuple[date, str]] = []

        def played(day: date) -> tuple[date, Columns]:
            bids = self.bids_on(day, today)
            traffic = shop.play(day, bids)
            if (short := shop.budget_limited(day, bids)).any():
                limited.extend((day, campaign) for campaign in shop.catalog["campaign"][short].unique())
            seen = visibility(shop, day, bids, traffic) if shop.signals else None
            return day, day_rows(traffic, (today - day).days, seen)

        days = pd.date_range(max(first, launch_day(shop, today)), last).date
        reports = product_reports(shop, first, today, map(played, days), **self._campaign)
        return replace(reports, budget_limited=tuple(limited))

    def bid_simulations(self, today: date) -> pd.DataFrame:
        """For the week that ended on the last Sunday, if the shop advertised throughout."""
        sunday = today - timedelta(days=today.isoweekday())
        if not self._takes_bids or (sunday - launch_day(shop := self.shop(today), today)).days < 6:
            return pd.DataFrame(columns=list(BID_SIMULATIONS.required))
        points = bid_simulations(shop, sunday, self.bids_on(sunday, today))
        item_id = shop.catalog["item_id"].array.take(points.pop("product"))
        return pd.DataFrame({"item_id": item_id, **points}).assign(date=pd.Timestamp(sunday))

    def live_bids(self, today: date) -> pd.DataFrame:
        if not self._takes_bids:
            return pd.DataFrame(columns=["item_id", "bid_micros"])
        return self.shop(today).catalog[["item_id"]].assign(bid_micros=self._live_micros(today))

    def push(self, today: date, changes: pd.DataFrame, *, urgent: bool = False) -> Iterator[PushBatch]:
        product = positions(changes, identities(self.shop(today).catalog))
        yield from self._bids.push(
            today, changes, self._live_micros(today), product, "the shop has no such product"
        )

    def bids_on(self, day: date, today: date) -> Floats:
        """The bids that a day is played at: the last ones pushed by then, else the shop's own."""
        pushed = self._bids.on(day)
        return self.shop(today).old_bids_on(day) if pushed is None else from_micros(pushed)

    def _live_micros(self, today: date) -> Ints:
        return to_micros(self.bids_on(date.max, today))
