"""The adapter around the mock shop. It stores only the opening day and the bids; the rest is redrawn."""

import json
from bisect import bisect_right
from collections.abc import Iterator
from datetime import date, timedelta
from pathlib import Path
from typing import Any

import numpy as np
import pandas as pd

from shopbid.contracts.adapter import Account, AdapterContext, PushBatch, PushStatus, Reports
from shopbid.contracts.arrays import Floats, Ints
from shopbid.contracts.columns import METRIC_COLUMNS
from shopbid.contracts.files import exists, replacing
from shopbid.contracts.keys import identities, positions
from shopbid.contracts.money import from_micros, to_micros
from shopbid_adapters.mock.generator import generate_shop
from shopbid_adapters.mock.kinds import KINDS, ShopOptions
from shopbid_adapters.mock.shop import LONGEST_LAG_DAYS, Shop

_IMPRESSIONS_PER_CLICK = 60


class MockAdapter:
    """A simulated shop, for trying shopbid without an account."""

    Options = ShopOptions

    def __init__(self, options: ShopOptions, context: AdapterContext) -> None:
        self._options, self._context = options, context
        self._shop: Shop | None = None

    def account(self) -> Account:
        return Account(
            identity=f"mock:{self._options.kind}:{self._options.products}",
            currency=KINDS[self._options.kind].currency,
            restatement_days=LONGEST_LAG_DAYS + 1,
        )

    def shop(self, today: date) -> Shop:
        """The shop opens on the first day that anyone asks for, and keeps that day's seed."""
        if self._shop is None:
            path = self._context.state_dir / "shop.json"
            facts: dict[str, Any] = {"opening": today.isoformat(), "seed": self._context.seed}
            if exists(path):
                facts = json.loads(path.read_text())
            elif not self._context.read_only:
                with replacing(path) as scratch:
                    scratch.write_text(json.dumps(facts))
            self._shop = generate_shop(self._options, facts["seed"], date.fromisoformat(facts["opening"]))
        return self._shop

    def catalog(self, today: date) -> pd.DataFrame:
        shop = self.shop(today)
        return shop.catalog.assign(in_stock=shop.in_stock(today))

    def reports(self, first: date, last: date) -> Reports:
        """As pulled on the morning after `last`. Only products with clicks have a row."""
        today = last + timedelta(days=1)
        shop = self.shop(today)
        launch = min(shop.opening, today) - timedelta(days=shop.history_days)
        # A shop that has never advertised still reports on yesterday: no traffic.
        first = max(first, launch if shop.history_days else launch - timedelta(days=1))
        covered = [first + timedelta(days=offset) for offset in range((today - first).days)]
        played = [day for day in covered if day >= launch]
        parts: dict[str, list[np.ndarray]] = {name: [np.empty(0)] for name in METRIC_COLUMNS}
        products = [np.empty(0, dtype=np.int32)]
        for day in played:
            traffic = shop.play(day, self.bids_on(day, today))
            metrics = (
                traffic.clicks * _IMPRESSIONS_PER_CLICK,
                traffic.clicks,
                traffic.cost,
                *traffic.conversions((today - day).days),
            )
            products.append(traffic.product.astype(np.int32))
            for name, values in zip(METRIC_COLUMNS, metrics, strict=True):
                parts[name].append(values.round(6))
        columns = {
            "date": np.repeat(np.array(played, "datetime64[s]"), [len(rows) for rows in products[1:]]),
            "item_id": shop.catalog["item_id"].array.take(np.concatenate(products)),
            **{name: np.concatenate(parts.pop(name)) for name in METRIC_COLUMNS},
        }
        return Reports(pd.DataFrame(columns, copy=False), covered)

    def live_bids(self, today: date) -> pd.DataFrame:
        return self.shop(today).catalog[["item_id"]].assign(bid_micros=self._live_micros(today))

    def push(self, today: date, changes: pd.DataFrame, *, urgent: bool = False) -> Iterator[PushBatch]:
        live = self._live_micros(today)
        product = positions(changes, identities(self.shop(today).catalog))
        known = product >= 0
        applied = known & (live[product] == changes["expected_micros"].to_numpy())
        if applied.any():
            live[product[applied]] = changes["bid_micros"].to_numpy()[applied]
            # Bids cannot reach back past newer ones, whatever date the cycle acts on.
            with (
                replacing(self._bids_path(max([today, *self._push_days()]))) as scratch,
                scratch.open("wb") as file,
            ):
                np.save(file, live)
        for rows, status, note in (
            (applied, PushStatus.APPLIED, ""),
            (known & ~applied, PushStatus.DEFERRED, "the live bid is not the expected one"),
            (~known, PushStatus.REJECTED, "the shop has no such product"),
        ):
            if rows.any():
                yield PushBatch(np.flatnonzero(rows), status, note)

    def bids_on(self, day: date, today: date) -> Floats:
        """The bids that a day is played at: the last ones pushed by then, else the shop's own."""
        pushed = self._push_days()
        if earlier := bisect_right(pushed, day):
            return from_micros(np.load(self._bids_path(pushed[earlier - 1])))
        return self.shop(today).old_bids_on(day)

    def _live_micros(self, today: date) -> Ints:
        return to_micros(self.bids_on(date.max, today))

    def _push_days(self) -> list[date]:
        return sorted(date.fromisoformat(path.stem) for path in self._context.state_dir.glob("bids/*.npy"))

    def _bids_path(self, day: date) -> Path:
        return self._context.state_dir / "bids" / f"{day}.npy"
