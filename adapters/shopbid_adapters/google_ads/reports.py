"""Daily product reports, budget-limited days and what Google knows about late conversions."""

from collections.abc import Sequence
from datetime import date, timedelta

import numpy as np
import pandas as pd

from shopbid.contracts.adapter import Reports
from shopbid.contracts.money import MICROS
from shopbid_adapters.google_ads.api import Api, one_of
from shopbid_adapters.google_ads.campaigns import Campaign
from shopbid_adapters.google_ads.carts import with_carts

RECENT_DAYS = 30

KEY_FIELDS = {
    "date": "segments.date",
    "campaign_id": "campaign.id",
    "placement": "ad_group.id",
    "item_id": "segments.product_item_id",
}
_REPORT_FIELDS = KEY_FIELDS | {
    "impressions": "metrics.impressions",
    "clicks": "metrics.clicks",
    "cost": "metrics.cost_micros",
    "conversions": "metrics.conversions",
    "conversion_value": "metrics.conversions_value",
}
# A stream must end before its deadline, and one that breaks off is read again from its start.
_ROWS_PER_QUERY = 2_000_000
_LIMITING_LOST_SHARE = 0.05
_LAG_BUCKET_END_DAYS = {
    "LESS_THAN_ONE_DAY": 1,
    "ONE_TO_TWO_DAYS": 2,
    "TWO_TO_THREE_DAYS": 3,
    "THREE_TO_FOUR_DAYS": 4,
    "FOUR_TO_FIVE_DAYS": 5,
    "FIVE_TO_SIX_DAYS": 6,
    "SIX_TO_SEVEN_DAYS": 7,
    "SEVEN_TO_EIGHT_DAYS": 8,
    "EIGHT_TO_NINE_DAYS": 9,
    "NINE_TO_TEN_DAYS": 10,
    "TEN_TO_ELEVEN_DAYS": 11,
    "ELEVEN_TO_TWELVE_DAYS": 12,
    "TWELVE_TO_THIRTEEN_DAYS": 13,
    "THIRTEEN_TO_FOURTEEN_DAYS": 14,
    "FOURTEEN_TO_TWENTY_ONE_DAYS": 21,
    "TWENTY_ONE_TO_THIRTY_DAYS": 30,
    "THIRTY_TO_FORTY_FIVE_DAYS": 45,
    "FORTY_FIVE_TO_SIXTY_DAYS": 60,
    "SIXTY_TO_NINETY_DAYS": 90,
}
_LAG_SAMPLE_DAYS = 180
_FEWEST_LAG_CONVERSIONS = 100


def read_reports(
    api: Api, campaigns: Sequence[Campaign], first: date, last: date, offer_count: int, *, by_ad_group: bool
) -> Reports:
    """Asking for the ad group would drop the rows of Performance Max. Without campaigns no day is covered."""
    days = [first + timedelta(offset) for offset in range((last - first).days + 1) if campaigns]
    scope = one_of("campaign.id", [campaign.id for campaign in campaigns])
    length = max(_ROWS_PER_QUERY // max(offer_count, 1), 1)
    periods = [days[start : start + length] for start in range(0, len(days), length)]
    rows = api.table(
        "shopping_performance_view",
        {name: field for name, field in _REPORT_FIELDS.items() if by_ad_group or name != "placement"},
        *(f"{scope} AND {between(period[0], period[-1])}" for period in periods),
    )
    keys = {name: field for name, field in KEY_FIELDS.items() if name in rows}
    rows = with_carts(api, rows, keys, f"{scope} AND {between(first, last)}")
    rows = with_report_keys(rows).assign(cost=rows["cost"] / MICROS)
    return Reports(rows, days, read_budget_limited(api, campaigns, first, last))


def with_report_keys(rows: pd.DataFrame) -> pd.DataFrame:
    """With dates for Google's text, and text for its ids."""
    dates = rows["date"].cat
    return rows.assign(
        date=pd.to_datetime(dates.categories).to_numpy()[dates.codes],
        **{
            name: rows[name].astype("category").cat.rename_categories(str)
            for name in ("campaign_id", "placement")
            if name in rows
        },
    )


def read_budget_limited(
    api: Api, campaigns: Sequence[Campaign], first: date, last: date
) -> set[tuple[date, str]]:
    """Each day with the campaign's id."""
    if not campaigns:
        return set()
    # Impression shares arrive after the morning's cycle, so the campaign's status speaks for the last day.
    limited = {(last, str(campaign.id)) for campaign in campaigns if campaign.budget_constrained}
    shares = api.optional_table(
        "campaign",
        {"date": "segments.date", "id": "campaign.id", "lost": "metrics.search_budget_lost_impression_share"},
        f"{one_of('campaign.id', [campaign.id for campaign in campaigns])} AND {between(first, last)}",
    )
    if shares is not None:
        losses = shares[shares["lost"] >= _LIMITING_LOST_SHARE]
        limited |= {(date.fromisoformat(row.date), str(row.id)) for row in losses.itertuples()}
    return limited


def read_recent_spend(api: Api, campaign_ids: Sequence[int], today: date) -> pd.DataFrame | None:
    """`cost_micros` by `campaign`, `ad_group` and `item_id`."""
    return api.optional_table(
        "shopping_performance_view",
        {
            "campaign": "campaign.id",
            "ad_group": "ad_group.id",
            "item_id": "segments.product_item_id",
            "cost_micros": "metrics.cost_micros",
        },
        f"{one_of('campaign.id', campaign_ids)} AND {between(*recent_days(today))}",
    )


def read_performance_max_items(api: Api, today: date) -> set[str] | None:
    """In lower case: the items that a Performance Max campaign showed lately."""
    shown = api.optional_table(
        "shopping_performance_view",
        {
            "channel": "campaign.advertising_channel_type",
            "item_id": "segments.product_item_id",
            "impressions": "metrics.impressions",
        },
        f"campaign.advertising_channel_type = 'PERFORMANCE_MAX' AND {between(*recent_days(today))}",
    )
    return None if shown is None else set(shown["item_id"].astype("str").str.lower())


def read_lag_curve(
    api: Api, campaign_ids: Sequence[int], today: date, window_days: int
) -> list[float] | None:
    """From clicks old enough to have all their conversions. None where those are too few to tell."""
    last = today - timedelta(window_days)
    buckets = api.optional_table(
        "campaign",
        {
            "id": "campaign.id",
            "bucket": "segments.conversion_lag_bucket",
            "conversions": "metrics.conversions",
        },
        f"{one_of('campaign.id', campaign_ids)} AND {between(last - timedelta(_LAG_SAMPLE_DAYS), last)}",
    )
    if buckets is None:
        return None
    totals = buckets.groupby("bucket")["conversions"].sum()
    arrived = np.cumsum([max(totals.get(bucket, 0), 0) for bucket in _LAG_BUCKET_END_DAYS])
    if arrived[-1] < _FEWEST_LAG_CONVERSIONS or not arrived[0]:
        return None
    ages = np.arange(1, window_days + 1)
    return np.interp(ages, list(_LAG_BUCKET_END_DAYS.values()), arrived / arrived[-1]).tolist()


def recent_days(today: date) -> tuple[date, date]:
    return today - timedelta(RECENT_DAYS), today - timedelta(1)


def between(first: date, last: date) -> str:
    return f"segments.date BETWEEN '{first}' AND '{last}'"
