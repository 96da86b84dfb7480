"""One day's searches, clicks and sales.

The rules are sequential: each sale lowers the chance of the next, and each click may exhaust a spend limit.
Here all chance is drawn first, and the whole day is recomputed from the last pass's sales and spend until
nothing changes. A search depends only on earlier ones, so this ends, and at exactly the sequential result.
"""

from collections.abc import Sequence
from dataclasses import dataclass

import numpy as np

from shopbid.contracts.arrays import Bools, Floats, Ints
from shopbid_simulation.tac import rules
from shopbid_simulation.tac.auction import NOBODY, Pages, run_auctions
from shopbid_simulation.tac.rules import ADVERTISERS, QUERIES, SLOTS, Bids, with_odds
from shopbid_simulation.tac.setting import Setting
from shopbid_simulation.tac.users import BROWSING, draw_searches

_BIT = 1 << np.arange(ADVERTISERS)


@dataclass(frozen=True, eq=False)
class Visits:
    """A day's chance. The first three fields are per search, the rest per slot that is read if nobody buys."""

    state: Ints
    product: Ints
    query: Ints
    search: Ints
    slot: Ints
    click_draw: Floats
    sale_draw: Floats


@dataclass(frozen=True, eq=False)
class Trade:
    pages: Pages
    """The distinct result pages of the day."""
    page_query: Ints
    page: Ints
    """Per search. The remaining fields are per click, in order of time."""
    search: Ints
    advertiser: Ints
    price: Floats
    sold: Bools


def draw_visits(population: Ints, continuation: Floats, random: np.random.Generator) -> Visits:
    state, product, query = draw_searches(population, random)
    further = random.standard_exponential(len(query)) / -np.log(continuation)[query]
    depth = np.minimum(1 + further.astype(int), SLOTS)
    search = np.repeat(np.arange(len(query)), depth)
    slot = np.arange(len(search)) - (np.cumsum(depth) - depth)[search]
    return Visits(state, product, query, search, slot, *random.random((2, len(search))))


class TradingDay:
    def __init__(self, setting: Setting, bids: Sequence[Bids], earlier_sales: Floats, visits: Visits) -> None:
        """`earlier_sales` are each advertiser's on the other days of the capacity window."""
        self._setting, self._visits, self._earlier_sales = setting, visits, earlier_sales
        self._amounts, self.ads, self._query_limits = orders = np.empty((3, QUERIES, ADVERTISERS))
        for advertiser, own in enumerate(bids):
            for table, values in zip(orders, (own.amounts, own.ads, own.query_limits), strict=True):
                table[:, advertiser] = values
        self._day_limits = np.array([own.day_limit for own in bids])

    def trade(self) -> Trade:
        # Per search, one bit for each advertiser whose bid a spend limit has withdrawn.
        withdrawn = np.zeros(len(self._visits.query), dtype=int)
        while True:
            trade = self._trade(withdrawn)
            before, withdrawn = withdrawn, self._withdrawn(trade)
            if np.array_equal(before, withdrawn):
                return trade

    def _trade(self, withdrawn: Ints) -> Trade:
        setting, visits, public = self._setting, self._visits, self._setting.briefings[0]
        kind = withdrawn * QUERIES + visits.query
        occurs = np.bincount(kind, minlength=QUERIES) > 0
        page = (np.cumsum(occurs) - 1)[kind]
        absent, query = np.divmod(np.flatnonzero(occurs), QUERIES)
        pages = run_auctions(
            np.where(absent[:, None] & _BIT, 0, self._amounts[query]),
            setting.ad_effect[query] ** public.squashing,
            setting.reserve[query],
            setting.promoted_reserve[query],
            public.promoted_slots,
        )
        place = page[visits.search] * SLOTS + visits.slot
        chance = self._click_chances(pages, query).ravel()
        clicked = np.flatnonzero(
            visits.click_draw < chance[place * rules.PRODUCTS + visits.product[visits.search]]
        )
        search, place = visits.search[clicked], place[clicked]
        advertiser = pages.advertiser.ravel()[place]
        sold = self._sales(search, advertiser, visits.sale_draw[clicked])
        made = ~_after_a_sale(search, sold)
        price = pages.price.ravel()[place]
        return Trade(pages, query, page, search[made], advertiser[made], price[made], sold[made])

    def _click_chances(self, pages: Pages, query: Ints) -> Floats:
        """Pages by slots by the user's product."""
        cell = query[:, None], pages.advertiser
        ad = self.ads[cell][..., None]
        aimed = np.where(ad == np.arange(rules.PRODUCTS), 1, -1) * (ad != rules.GENERIC_AD)
        odds = (1 + rules.TARGETING_EFFECT) ** aimed * (1 + rules.PROMOTION_BONUS * pages.promoted[..., None])
        return with_odds((self._setting.ad_effect[cell] * (pages.advertiser != NOBODY))[..., None], odds)

    def _sales(self, search: Ints, advertiser: Ints, draw: Floats) -> Bools:
        visits, briefings = self._visits, self._setting.briefings
        odds = np.array([own.conversion_odds for own in briefings])[advertiser, visits.product[search]]
        # A click sells if the capacity discount is above this, so most clicks can be set aside at once.
        needed = with_odds(draw, 1 / odds) / rules.BASE_CONVERSION[visits.query[search]]
        possible = np.flatnonzero((needed < 1) & (visits.state[search] != BROWSING))
        buyer, seller, needed = search[possible], advertiser[possible], needed[possible]
        capacity = np.array([own.capacity for own in briefings])[seller]
        by_seller = _Groups(seller)
        sells = np.zeros(len(possible), dtype=bool)
        while True:
            window_sales = self._earlier_sales[seller] + by_seller.sum_before(sells)
            willing = needed < rules.capacity_discount(window_sales, capacity)
            before, sells = sells, willing & ~_after_a_sale(buyer, willing)
            if np.array_equal(before, sells):
                break
        sold = np.zeros(len(search), dtype=bool)
        sold[possible[sells]] = True
        return sold

    def _withdrawn(self, trade: Trade) -> Ints:
        """A bid is withdrawn once it is no less than what a limit has left."""
        query = self._visits.query
        withdrawn = np.zeros(len(query), dtype=int)
        limited = np.isfinite(self._query_limits).any(axis=0) | np.isfinite(self._day_limits)
        for advertiser in np.flatnonzero(limited):
            own = trade.advertiser == advertiser
            cost = np.bincount(trade.search[own], trade.price[own], len(query))
            left = np.minimum(
                self._query_limits[query, advertiser] - _Groups(query).sum_before(cost),
                self._day_limits[advertiser] - _total_before(cost)[:-1],
            )
            # The allowance keeps rounding in the sums from deciding a tie.
            withdrawn |= _BIT[advertiser] * (self._amounts[query, advertiser] >= left - 1e-9)
        return withdrawn


def _total_before(values: np.ndarray) -> np.ndarray:
    return np.concatenate(([0], np.cumsum(values)))


def _after_a_sale(search: Ints, sold: Bools) -> Bools:
    """Whether an earlier click of the same search sold, which ended the visit."""
    last_buyer = np.maximum.accumulate(np.concatenate(([-1], np.where(sold, search, -1))))
    return last_buyer[:-1] == search


class _Groups:
    def __init__(self, group: Ints) -> None:
        self._order = np.argsort(group.astype(np.int8), kind="stable")
        self._first = _total_before(np.bincount(group))[group[self._order]]

    def sum_before(self, values: np.ndarray) -> Floats:
        """For each element, the sum of the earlier ones in its group."""
        totals = _total_before(values[self._order])
        sums = np.empty(len(values))
        sums[self._order] = totals[:-1] - totals[self._first]
        return sums
