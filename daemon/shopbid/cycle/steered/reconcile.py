"""Work out what the store should hold of the steered side. Nothing is written."""

from dataclasses import dataclass

import numpy as np
import pandas as pd

from shopbid.config.models import Config
from shopbid.contracts.arrays import Bools, Ints
from shopbid.cycle.fetch import Fetched
from shopbid.cycle.reconcile import Reconciled
from shopbid.cycle.reconcile_levers import reconcile_lever
from shopbid.cycle.reconcile_reports import clicks_gained, reconcile_reports
from shopbid.cycle.steered.fetch import FetchedSteered
from shopbid.cycle.steered.roster import Roster
from shopbid.levers import TARGET, TIER
from shopbid.planning.products import build_products
from shopbid.runs import Hold
from shopbid.store.campaigns import DAY_FIGURES
from shopbid.store.store import Store


@dataclass(frozen=True, eq=False)
class ReconciledSteered(Reconciled):
    """Its products are items, with the tier ledger's numbers."""

    roster: Roster
    served_by: Ints
    """Each item's campaign; -1 for several, or an unknown one."""
    campaign_days: pd.DataFrame
    simulations: pd.DataFrame


def reconcile_steered(
    store: Store, config: Config, fetched: FetchedSteered, bid_side: Fetched, approved: frozenset[Hold]
) -> ReconciledSteered:
    today, platform, items = fetched.today, fetched.platform, fetched.catalog
    registry = store.steered.product_ledger.registry()
    item = registry.numbers_of_list(items)
    serving = np.asarray(items.get("eligible", np.ones(len(items))), dtype=bool)
    # The first of an item's rows stands for it, and a paused campaign must not hide one that runs.
    products = build_products(items.iloc[np.argsort(~serving, kind="stable")], config)
    numbers, reported = registry.numbers_of_list(products.table), registry.numbers(fetched.reports.rows)
    pull = reconcile_reports(
        store, fetched, reported, approved, lambda: clicks_gained(store, bid_side), steered=True
    )
    levers = {
        lever: reconcile_lever(
            store, platform, lever, frame, today, known=(registry, numbers[:0]) if lever == TIER else None
        )
        for lever, frame in fetched.live.items()
    }
    listed = pd.DataFrame() if fetched.campaigns is None else fetched.campaigns
    roster = Roster(listed, items, fetched.campaign_days, store.campaigns.names())
    roster.enrol(fetched.live.get(TARGET, pd.DataFrame()))
    days = _campaign_days(roster, fetched)
    return ReconciledSteered(
        today=today,
        platform=platform,
        products=products,
        numbers=numbers,
        campaigns=roster.keyed(listed),
        pull=pull,
        levers=levers,
        approved=approved,
        roster=roster,
        served_by=_sole_campaigns(item, roster.enrol(items), serving, len(registry))[numbers],
        campaign_days=days[:0] if pull.hold else days,
        simulations=roster.keyed(fetched.simulations)[["key", "target_roas", "cost", "conversion_value"]],
    )


def _sole_campaigns(item: Ints, campaign: Ints, serving: Bools, count: int) -> Ints:
    """By item number. A campaign that does not serve the item counts only if none does."""
    counted = serving | (np.bincount(item, serving, count) == 0)[item]
    lowest, highest = np.full(count, np.iinfo(np.int32).max), np.full(count, -1)
    np.minimum.at(lowest, item[counted], campaign[counted])
    np.maximum.at(highest, item[counted], campaign[counted])
    return np.where(lowest == highest, lowest, -1)


def _campaign_days(roster: Roster, fetched: FetchedSteered) -> pd.DataFrame:
    """A row for each day and campaign that was asked for."""
    rows = roster.keyed(fetched.campaign_days).reindex(columns=["date", "key", *DAY_FIGURES])
    rows["date"] = rows["date"].dt.normalize().astype("datetime64[s]")
    asked = rows["date"].between(pd.Timestamp(fetched.request.first_day), pd.Timestamp(fetched.today), "left")
    rows = rows[asked].astype(dict.fromkeys(DAY_FIGURES, float)).replace([np.inf, -np.inf], np.nan)
    settings = ["target_roas", "daily_budget"]
    rows[settings] = rows[settings].where(rows[settings] > 0)
    grouped = rows.groupby(["date", "key"])
    return grouped[["cost", "conversion_value"]].sum(min_count=1).join(grouped[settings].last()).reset_index()
