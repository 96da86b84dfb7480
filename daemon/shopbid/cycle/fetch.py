"""Ask the adapter for the bid side, and check it against the schemas."""

from dataclasses import dataclass, field, replace
from datetime import date, timedelta
from hashlib import sha256

import pandas as pd

from shopbid.config.models import Config
from shopbid.contracts.adapter import ListsCampaigns, Reports
from shopbid.contracts.keys import as_text
from shopbid.contracts.schemas import BID_SIMULATIONS, CAMPAIGNS, CATALOG, REPORTS, Schema
from shopbid.contracts.signals import SimulatesBids, optional_signal
from shopbid.cycle.connect import Platform
from shopbid.errors import PlatformError
from shopbid.levers import BID, Lever
from shopbid.plugins import with_margin_sheet
from shopbid.store.sides import SideStore
from shopbid.store.store import Store


@dataclass(frozen=True)
class Request:
    """Which reports are asked for. They end with yesterday."""

    first_day: date
    whole_history: bool
    source: str
    """A digest of the adapter's options."""
    restatement_days: int


@dataclass(frozen=True, eq=False)
class Fetched:
    today: date
    platform: Platform
    catalog: pd.DataFrame
    campaigns: pd.DataFrame | None
    request: Request
    reports: Reports
    live: dict[Lever, pd.DataFrame]
    bid_simulations: pd.DataFrame | None = field(default=None, kw_only=True)


def fetch(store: Store, config: Config, platform: Platform, today: date) -> Fetched:
    adapter, request = platform.adapter, report_request(store, config, platform, today)
    fetched = Fetched(
        today=today,
        platform=platform,
        catalog=fetch_catalog(config, platform, today),
        campaigns=CAMPAIGNS.checked(adapter.campaigns(today))
        if isinstance(adapter, ListsCampaigns)
        else None,
        request=request,
        reports=fetch_reports(platform, request.first_day, today),
        bid_simulations=_fetch_bid_simulations(platform, today),
        # After the slow reads, so that the bids are as fresh as they can be.
        live={BID: BID.read(adapter, today)},
    )
    if len(bids := fetched.live[BID]) and "placement" not in bids and _has_placements(fetched.catalog):
        raise PlatformError(
            "the adapter's catalog has placements and its live_bids has none; mend or update the adapter"
        )
    return fetched


def _fetch_bid_simulations(platform: Platform, today: date) -> pd.DataFrame | None:
    with optional_signal("bid_simulations"):
        if isinstance(platform.adapter, SimulatesBids) and len(
            points := platform.adapter.bid_simulations(today)
        ):
            return BID_SIMULATIONS.checked(points)
    return None


def _has_placements(frame: pd.DataFrame) -> bool:
    return "placement" in frame and bool((as_text(frame["placement"]) != "").any())


def fetch_catalog(config: Config, platform: Platform, today: date) -> pd.DataFrame:
    catalog = CATALOG.checked(platform.adapter.catalog(today))
    return with_margin_sheet(catalog, config.economics.sheet, platform.account.currency)


def fetch_reports(platform: Platform, first_day: date, today: date) -> Reports:
    return checked_reports(platform.adapter.reports(first_day, today - timedelta(days=1)), REPORTS)


def checked_reports(reports: Reports, schema: Schema) -> Reports:
    limited = [(pd.Timestamp(day).date(), str(campaign)) for day, campaign in reports.budget_limited]
    return replace(reports, rows=schema.checked(reports.rows), budget_limited=limited)


def report_request(side: SideStore, config: Config, platform: Platform, today: date) -> Request:
    state, source = side.state(), sha256(config.adapter.model_dump_json().encode()).hexdigest()
    restated = min(platform.account.restatement_days, config.history_days)
    first_day = oldest = today - timedelta(days=config.history_days)
    stored_days = [day for day in side.reports.days() if day < today]
    # Other adapter options may bring other campaigns, and a longer history other days.
    if stored_days and state.report_source == source and (state.pulled_since or today) <= oldest:
        first_day = max(oldest, stored_days[-1] + timedelta(days=1 - restated))
    return Request(first_day, first_day == oldest, source, restated)
