"""What `shopbid check` says about a Google Ads account."""

from collections.abc import Iterator, Mapping, Sequence
from datetime import date

import pandas as pd

from shopbid.contracts.adapter import Finding
from shopbid.contracts.reasons import Reason
from shopbid_adapters.google_ads.api import Api
from shopbid_adapters.google_ads.campaigns import AdGroup, Campaign
from shopbid_adapters.google_ads.modifiers import Modifiers
from shopbid_adapters.google_ads.reports import (
    RECENT_DAYS,
    read_budget_limited,
    read_performance_max_items,
    read_recent_spend,
    recent_days,
)

_BLOCKED_ADVICE = {
    Reason.NO_OWN_LEAF: "share their group's bid; list their campaign under adapter.split_campaigns",
    Reason.NO_ROOM: "stay on their group's bid: the tree is full or too deep there, or refuses their id",
    Reason.SEVERAL_GROUPS: "get no bid, because their languages or channels fall in different groups",
    Reason.UNKNOWN_GROUP: "get no bid, because their group is split by an attribute unknown to shopbid",
}


def campaign_findings(campaigns: Sequence[Campaign], configured: Sequence[str]) -> Iterator[Finding]:
    for campaign in campaigns:
        listed, label = campaign.is_among(configured), f"campaign {campaign.id} {campaign.name!r}"
        if campaign.status == "REMOVED" and not listed:
            continue
        scope = "in adapter.campaigns" if listed else "not in adapter.campaigns"
        if campaign.obstacle:
            yield Finding(
                "warning" if listed else "ok", f"{label} ({scope}) takes no bids: {campaign.obstacle}"
            )
        elif listed and not campaign.running:
            yield Finding("warning", f"{label} ({scope}) takes bids, but is not running")
        else:
            yield Finding("ok", f"{label} ({scope}) takes bids")


def conversion_findings(actions: pd.DataFrame | None) -> Iterator[Finding]:
    if actions is None:
        yield Finding("warning", "the conversion actions could not be read")
        return
    if actions.empty:
        yield Finding("warning", "the account counts no conversion action; make purchases a primary action")
    for action in actions.itertuples():
        text = (
            f"conversion action {action.name!r} ({action.category.lower()}, {action.window_days} days) counts"
        )
        if action.category == "PURCHASE":
            yield Finding("ok", text)
        else:
            yield Finding("warning", f"{text} as a sale; make it secondary unless it is one")
    if (actions["category"] == "PURCHASE").sum() > 1:
        yield Finding("warning", "several purchase actions count; make sure that no order is counted twice")


def product_findings(products: pd.DataFrame) -> Iterator[Finding]:
    counts = products["blocked"].value_counts()
    yield Finding("ok", f"{counts.get('', 0):,} of {len(products):,} products can take a bid of their own")
    for reason, advice in _BLOCKED_ADVICE.items():
        if count := counts.get(reason, 0):
            yield Finding("warning", f"{count:,} products {advice}")


def modifier_findings(modifiers: Modifiers, groups: Mapping[int, AdGroup]) -> Iterator[Finding]:
    if not modifiers.complete:
        yield Finding(
            "warning", "some bid modifiers could not be read, so a click may cost over limits.max_bid"
        )
    largest = pd.Series(modifiers.largest, dtype=float)
    for name, factor in (
        largest[largest > 1].groupby(lambda group_id: groups[group_id].campaign.name).max().items()
    ):
        yield Finding(
            "warning",
            f"the modifiers of campaign {name!r} multiply a bid by up to {factor:.3g}; "
            "its bids stay that far below limits.max_bid",
        )


def traffic_findings(api: Api, campaigns: Sequence[Campaign], today: date) -> Iterator[Finding]:
    names = {str(campaign.id): campaign.name for campaign in campaigns}
    limited = pd.Series([names[each] for _, each in read_budget_limited(api, campaigns, *recent_days(today))])
    for name, days in limited.value_counts().items():
        yield Finding("warning", f"campaign {name!r} was limited by budget on {days} of {RECENT_DAYS} days")

    shown = read_performance_max_items(api, today)
    spend = read_recent_spend(api, [campaign.id for campaign in campaigns], today) if shown else None
    if shown is None or (shown and spend is None):
        yield Finding("warning", "the overlap with Performance Max could not be read")
        return
    share = 0.0
    if spend is not None and spend["cost_micros"].any():
        overlap = spend["item_id"].astype("str").str.lower().isin(shown)
        share = spend["cost_micros"][overlap].sum() / spend["cost_micros"].sum()
    text = f"{share:.0%} of {RECENT_DAYS} days' spend is on products that Performance Max advertises too"
    yield (
        Finding("warning", f"{text}; a lower bid may only move their clicks there")
        if share
        else Finding("ok", text)
    )
