"""Play managers in one automated shop. All meet the same past, the same events and the same random numbers."""

from collections.abc import Callable, Iterator
from copy import copy
from dataclasses import dataclass
from functools import cached_property

import numpy as np
import pandas as pd

from shopbid.contracts.arrays import Floats, Ints
from shopbid_adapters.mock.auto_bidder import AutoBidder, Delivery, Notices
from shopbid_adapters.mock.automated_shop import AutomatedShop
from shopbid_adapters.mock.shop import Traffic
from shopbid_adapters.mock.truth import Truth
from shopbid_simulation.engine import Result

# The best bids follow the season so slowly that they need not be found daily.
_BEST_BID_DAYS = 4


class Events:
    """What befalls the shop: nothing, unless a subclass says so. Days count from the opening."""

    def market(self, market: Truth, day: int) -> Truth:
        """As it really is. The platform does not foresee a change."""
        return market

    def reported(self, traffic: Traffic, day: int) -> Traffic:
        """What the tag makes of a day's orders."""
        return traffic

    def tracked(self, day: int) -> float:
        """The factor that this puts on the reported value, on average."""
        return 1.0

    def catalog(self, catalog: pd.DataFrame, day: int) -> pd.DataFrame:
        return catalog

    def applies_changes(self, day: int) -> bool:
        return True


@dataclass(frozen=True, eq=False)
class Decision:
    """None leaves a lever as it is."""

    targets: Floats | None = None
    labelled: Ints | None = None
    notices: Notices = ()
    """All that are in force."""
    held: bool = False


Manager = Callable[[int, Delivery | None], Decision]
"""Called each morning with the day's number and yesterday's delivery, which is None on day 0."""


@dataclass(frozen=True, eq=False)
class SteeredResult(Result):
    """`cost` and `conversions` include the ads that show no product, and `clicks` does not."""

    moved_cost: Floats
    """The day's cost of the items that arrived in another campaign on it, at their bids of the day before."""


class Trial:
    def __init__(
        self, automated: AutomatedShop, days: int, events: Events | None = None, served_by: Ints | None = None
    ) -> None:
        """`served_by` is each item's campaign until the opening, if not the first."""
        self.automated, self.days, self.events = automated, days, events or Events()
        shop = automated.shop
        past = range(-shop.history_days, 0)
        self._bidder = AutoBidder(
            automated, shop.date_of(past.start), None, served_by, self.events.tracked(past.start)
        )
        self.served_by = self._bidder.served_by
        self.past = [self._step(self._bidder, day, self._market(day), Decision()) for day in past]

    @cached_property
    def markets(self) -> list[Truth]:
        return [self._market(day) for day in range(self.days)]

    def play(self, manager: Manager) -> SteeredResult:
        """Profit is expected rather than drawn, and includes what moves cost."""
        totals = []
        before: Delivery | None = None
        for day, (decision, delivery) in enumerate(self.day_by_day(manager)):
            moved_cost = 0.0
            if before and (moved := before.served_by != delivery.served_by).any():
                moved_cost = float(self.automated.figures(before.market, before.bids).cost[moved].sum())
            cost, _, profit, conversions = (each.sum() for each in delivery.expected)
            clicks = delivery.market.clicks(delivery.bids).sum()
            totals.append(
                (profit, self._best_profit[day], clicks, cost, conversions, decision.held, moved_cost)
            )
            before = delivery
        return SteeredResult(*np.array(totals).T)

    def day_by_day(self, manager: Manager) -> Iterator[tuple[Decision, Delivery]]:
        bidder = copy(self._bidder)
        delivery: Delivery | None = None
        for day, market in enumerate(self.markets):
            decision = manager(day, delivery)
            delivery = self._step(bidder, day, market, decision)
            yield decision, delivery

    @cached_property
    def _best_profit(self) -> list[float]:
        bids = [self.automated.best_bids(market) for market in self.markets[::_BEST_BID_DAYS]]
        return [
            float(self.automated.figures(market, bids[day // _BEST_BID_DAYS]).profit.sum())
            for day, market in enumerate(self.markets)
        ]

    def _market(self, day: int) -> Truth:
        shop = self.automated.shop
        return self.events.market(shop.truth(shop.date_of(day)), day)

    def _step(self, bidder: AutoBidder, day: int, market: Truth, decision: Decision) -> Delivery:
        return bidder.step(
            decision.targets,
            labelled=decision.labelled,
            notices=decision.notices,
            market=market,
            tracked=self.events.tracked(day),
        )
