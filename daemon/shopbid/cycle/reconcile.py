"""Work out what the store should hold, from what it holds and what was fetched. Nothing is written."""

from collections.abc import Callable, Mapping
from dataclasses import dataclass, field, replace
from datetime import date

import numpy as np
import pandas as pd

from shopbid.config.models import Config
from shopbid.contracts.arrays import Floats, Ints
from shopbid.contracts.money import MICROS
from shopbid.contracts.record import Products
from shopbid.contracts.threads import alongside
from shopbid.cycle.connect import Platform
from shopbid.cycle.fetch import Fetched
from shopbid.cycle.reconcile_levers import LeverState, reconcile_lever
from shopbid.cycle.reconcile_reports import Pull, reconcile_reports
from shopbid.cycle.reconcile_simulations import reconcile_simulations
from shopbid.levers import BID, Lever
from shopbid.planning.moves import LastLook, find_heirs
from shopbid.planning.products import build_products
from shopbid.runs import Hold
from shopbid.store.parquet import Columns
from shopbid.store.store import Store


@dataclass(frozen=True, eq=False)
class Reconciled:
    """Of one side."""

    today: date
    platform: Platform
    products: Products
    numbers: Ints
    """Each catalogue product's number in the store."""
    campaigns: pd.DataFrame | None
    pull: Pull
    levers: dict[Lever, LeverState]
    approved: frozenset[Hold]
    bid_simulations: dict[date, Columns] = field(default_factory=dict, kw_only=True)
    """All the points of each day that the platform has news of."""

    @property
    def bids(self) -> LeverState:
        return self.levers[BID]


def reconcile(
    store: Store,
    config: Config,
    fetched: Fetched,
    approved: frozenset[Hold],
    gained_elsewhere: Callable[[], Mapping[date, float]],
) -> Reconciled:
    today, platform = fetched.today, fetched.platform
    registry = store.bids.registry()
    # Asking that builds the registry's index.
    products = alongside(lambda: build_products(fetched.catalog, config), lambda: registry.identity.is_unique)
    numbers = registry.numbers_of_list(products.table, products.identity)
    pull = reconcile_reports(
        store, fetched, registry.numbers(fetched.reports.rows), approved, gained_elsewhere
    )
    levers = {BID: reconcile_lever(store, platform, BID, fetched.live[BID], today, known=(registry, numbers))}
    page = levers[BID].page
    note_moves(levers[BID], products, numbers)
    page.eligible[:], page.price[:] = False, np.nan
    page.eligible[numbers], page.price[numbers] = products.eligible, products.price
    products = _with_modifiers(products, levers[BID].live.modifier[numbers], platform.unit_micros)
    simulations = reconcile_simulations(store.bid_simulations, fetched, registry)
    return Reconciled(
        today,
        platform,
        products,
        numbers,
        fetched.campaigns,
        pull,
        levers,
        approved,
        bid_simulations=simulations,
    )


def note_moves(bids: LeverState, products: Products, numbers: Ints) -> None:
    """A move must not lift a safeguard: an edit, the day's step and a price in doubt go with the item."""
    page = bids.page
    last = LastLook(page.moved_to, page.eligible | ~np.isnan(page.price), page.micros)
    heirs = find_heirs(products, numbers, bids.registry, bids.live.blocked[numbers], last)
    former = np.flatnonzero((heirs >= 0) & (last.heir < 0))
    former = former[~last.listed[heirs[former]]]
    new = former[np.isnan(page.accepted_profit[heirs[former]])]
    page.accepted_profit[heirs[new]] = page.accepted_profit[new]
    carried = former[(page.micros[former] > 0) & (page.micros[former] == page.micros[heirs[former]])]
    for column in (page.set_by, page.set_on, page.start_micros):
        column[heirs[carried]] = column[carried]
    page.carried_over[carried] = True
    # One that moved earlier stays carried over only if its heir is, in turn.
    onward = np.flatnonzero((last.heir >= 0) & (heirs != last.heir))
    page.carried_over[onward] &= page.carried_over[last.heir[onward]] & (heirs[onward] >= 0)
    page.moved_to[:] = heirs


def _with_modifiers(products: Products, modifier: Floats, unit_micros: int) -> Products:
    """The platform multiplies the bid, and the cap is on what a click may cost."""
    lowest = np.minimum(products.max_bid, unit_micros / MICROS)
    return replace(products, max_bid=np.maximum(products.max_bid / np.fmax(modifier, 1), lowest))
