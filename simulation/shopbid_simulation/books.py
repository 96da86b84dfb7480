"""What the daemon's store would know of a simulated shop, kept in memory and extended day by day."""

from bisect import bisect_left
from collections.abc import Iterable, Sequence
from datetime import date, timedelta

import numpy as np

from shopbid.config.models import Policy
from shopbid.contracts.arrays import Bools, Floats, Ints
from shopbid.contracts.columns import SHARE_COLUMNS
from shopbid.contracts.record import History, Products
from shopbid.contracts.signals import SIGNAL_DAYS, SIMULATION_DAYS
from shopbid.errors import InputError
from shopbid.planning.earnings import regular_shares, with_earnings
from shopbid.planning.history import Rows, assemble_history
from shopbid.planning.inputs import BUDGET_DAYS
from shopbid.planning.signals import with_simulations, with_visibility
from shopbid.stats.lag import learn_lag_curve, maturity
from shopbid_adapters.mock.shop import Shop, Traffic
from shopbid_adapters.mock.signals import bid_simulations, visibility

_MOST_PRODUCT_DAYS = 200_000_000
_WEEK_DAYS = 7
# As in the daemon.
_LATELY_DAYS, _LAG_LEARNED_FROM_DAYS = 2, 180


class Books:
    def __init__(
        self,
        shop: Shop,
        days: int,
        past: Iterable[Traffic] | None = None,
        stated_lag: Sequence[float] | None = None,
    ) -> None:
        """Opens with the shop's past, whose bids, prices and stock nobody recorded."""
        self._shop, self._days, self._stated_lag = shop, 0, stated_lag
        shape = (shop.history_days + days, len(shop))
        if shape[0] * shape[1] > _MOST_PRODUCT_DAYS:
            raise InputError(
                f"{shape[1]:,} products over {shape[0]:,} days, history included, is more than "
                f"{_MOST_PRODUCT_DAYS:,} product-days; simulate fewer of either"
            )
        self._bids = np.full(shape, np.nan, dtype=np.float32)
        self._ordinary = np.ones(shape, dtype=bool)
        self._limited = np.zeros(shape, dtype=bool)
        self._pulled_ages = np.arange(1, shop.longest_lag_days + 3)
        self._visibility = _Table(
            day=np.int32, product=np.int32, impressions=float, **dict.fromkeys(SHARE_COLUMNS, float)
        )
        self._simulations = _Table(day=np.int32, product=np.int32, bid=float, clicks=float, cost=float)
        self._rows = _Table(
            day=np.int32, product=np.int32, price=np.float32, share=np.float32, clicks=float, cost=float
        )
        self._orders = _Table(row=int, value=float, shown_on=int)
        self._totals_by_age = np.zeros((shape[0], len(self._pulled_ages)))
        if past is None:
            for day in map(shop.date_of, range(-shop.history_days, 0)):
                bids = shop.old_bids_on(day)
                self._append(shop.play(day, bids), np.nan, bids)
        for traffic in past or ():
            self._append(traffic, np.nan)

    def record(self, traffic: Traffic, bids: Floats | None = None, shares: Floats | None = None) -> None:
        """`shares` is the part of each product's price that was profit on that day."""
        # Like the daemon, distrust a day if the product is out of stock on that morning or the next.
        shop, index = self._shop, self._days - self._shop.history_days
        self._ordinary[self._days] = shop.in_stock(shop.date_of(index)) & shop.in_stock(
            shop.date_of(index + 1)
        )
        self._bids[self._days] = np.nan if bids is None else bids
        self._append(
            traffic,
            self._prices(index)[traffic.product],
            bids,
            np.nan if shares is None else shares[traffic.product],
        )

    def rows(self, most_days: int) -> tuple[date, Rows, Floats]:
        """The first day, the rows and each day's maturity, without the orders that are still on their way."""
        orders, today = self._orders, self._days
        first = max(today - most_days, 0)
        rows = self._rows.since(first, first)
        window = slice(self._rows.length - len(rows["day"]), None)
        shown = orders["shown_on"] <= today
        for name, weights in (("conversions", shown), ("conversion_value", shown * orders["value"])):
            rows[name] = np.bincount(orders["row"], weights, self._rows.length)[window].astype(
                float, copy=False
            )
        first_day = self._shop.opening + timedelta(days=first - self._shop.history_days)
        lag_curve = self._stated_lag or self._learned_lag()
        return first_day, rows, maturity(np.arange(today - first, 0, -1), lag_curve)

    def history(self, most_days: int) -> History:
        """As of this morning."""
        first_day, rows, matured = self.rows(most_days)
        days = slice(self._days - len(matured), self._days)
        history = assemble_history(
            first_day,
            rows["day"],
            rows["product"],
            rows,
            covered=np.ones(len(matured), dtype=bool),
            bids=self._bids[days],
            ordinary=self._ordinary[days] & ~self._limited[days],
            maturity=matured,
            price=rows["price"],
            first_price=self._prices(max(days.start - self._shop.history_days, 0)),
        )
        if not self._shop.signals:
            return history
        seen = self._visibility.since(self._days - SIGNAL_DAYS, days.start)
        # The platform has no shares for yesterday yet.
        seen |= {name: np.where(seen["day"] < history.days - 1, seen[name], np.nan) for name in SHARE_COLUMNS}
        simulated = self._simulations.since(self._days - SIMULATION_DAYS, days.start)
        return with_simulations(with_visibility(history, seen), simulated)

    def earned_history(self, products: Products, policy: Policy) -> History:
        """With each day's earnings at that day's margins. Before the opening there were no discounts."""
        history = self.history(policy.history_days)
        recorded = self._rows["share"][self._rows.length - len(history.rows.day) :]
        shares = np.where(np.isnan(recorded), regular_shares(products)[history.rows.product], recorded)
        return with_earnings(history, products, policy.economics, shares)

    def limited_lately(self) -> Bools:
        return self._limited[max(self._days - _LATELY_DAYS, 0) : self._days].any(axis=0)

    def ran_out(self, most_days: int) -> Bools | None:
        days = self._limited[max(self._days - min(most_days, BUDGET_DAYS), 0) : self._days]
        return days if days.any() else None

    def earlier_bids(self, most_days: int) -> Floats:
        """Those that stood when the history's first recorded day began."""
        before = self._days - most_days - 1
        return self._bids[before].astype(float) if before >= self._shop.history_days else self._shop.old_bids

    def _prices(self, day_index: int) -> Floats:
        return self._shop.catalog_on(self._shop.date_of(day_index))["price"].to_numpy(dtype=np.float32)

    def _note_platform(self, traffic: Traffic, bids: Floats) -> None:
        """What the platform tells about the day, beyond its traffic."""
        shop, day = self._shop, self._days
        index = day - shop.history_days
        today = shop.date_of(index)
        self._limited[day] = shop.budget_limited(today, bids)
        if shop.signals and index >= -SIGNAL_DAYS:
            seen = visibility(shop, today, bids, traffic)
            self._visibility.append(len(seen["product"]), day=day, **seen)
        # As the mock adapter has them: once a week, and none from before the opening but the latest.
        if (
            shop.signals
            and today.isoweekday() == _WEEK_DAYS
            and index >= -_WEEK_DAYS
            and day >= _WEEK_DAYS - 1
        ):
            points = bid_simulations(shop, today, bids)
            self._simulations.append(len(points["product"]), day=day, **points)

    def _append(
        self,
        traffic: Traffic,
        price: Floats | float,
        bids: Floats | None = None,
        share: Floats | float = np.nan,
    ) -> None:
        day, lag = self._days, traffic.order_lag_days
        if bids is not None:
            self._note_platform(traffic, bids)
        self._orders.append(
            len(lag),
            row=self._rows.length + traffic.order_row,
            value=traffic.order_value,
            shown_on=day + 1 + lag,
        )
        self._rows.append(
            len(traffic.product),
            day=day,
            product=traffic.product,
            price=price,
            share=share,
            clicks=traffic.clicks,
            cost=traffic.cost,
        )
        self._totals_by_age[day] = np.searchsorted(np.sort(lag), self._pulled_ages)
        self._days += 1

    def _learned_lag(self) -> Sequence[float]:
        """Learned as the daemon learns it, from how the days were restated in each morning's pull."""
        if not self._shop.dynamics.late_share:
            return (1.0,)
        day, opening = (
            np.arange(max(self._days - _LAG_LEARNED_FROM_DAYS, 0), self._days),
            self._shop.history_days,
        )
        first_age = np.maximum(opening - day, 1)[:, None]
        ages = first_age + self._pulled_ages - 1
        pulled = (day[:, None] + ages <= self._days) & (ages <= np.maximum(first_age, self._pulled_ages[-1]))
        day, ages = day[np.nonzero(pulled)[0]], ages[pulled]
        totals = self._totals_by_age[day, np.minimum(ages, self._pulled_ages[-1]) - 1]
        return learn_lag_curve(
            day,
            ages,
            totals,
            np.bincount(self._rows["day"], self._rows["clicks"], self._days).astype(float)[day],
        )


class _Table:
    """Columns that grow at the end, with room doubled as needed."""

    def __init__(self, **types: type) -> None:
        self.length = 0
        self._columns: dict[str, np.ndarray] = {name: np.empty(0, dtype) for name, dtype in types.items()}

    def __getitem__(self, name: str) -> np.ndarray:
        return self._columns[name][: self.length]

    def since(self, day: int, first_day: int) -> Rows:
        """The rows from that day on, with their days counted from `first_day`, and none from before it."""
        window = slice(bisect_left(self["day"], max(day, first_day)), None)
        rows = {name: self[name][window] for name in self._columns}
        return rows | {"day": rows["day"] - np.int32(first_day)}

    def append(self, count: int, **values: Floats | Ints | float) -> None:
        end = self.length + count
        for name, column in self._columns.items():
            if end > len(column):
                column = self._columns[name] = np.pad(column, (0, end))
            column[self.length : end] = values[name]
        self.length = end
