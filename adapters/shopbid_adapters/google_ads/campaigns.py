"""The account's campaigns and ad groups, and which of them the config puts in scope."""

from collections.abc import Sequence
from dataclasses import dataclass

import pandas as pd

from shopbid.contracts.adapter import BiddingMode, CampaignStatus
from shopbid.contracts.money import from_micros
from shopbid.contracts.spelling import suggest
from shopbid.errors import InputError
from shopbid_adapters.google_ads.api import EVERYTHING, Api, one_of
from shopbid_adapters.google_ads.options import GoogleAdsOptions

_MANUAL_STRATEGIES = ("MANUAL_CPC", "ENHANCED_CPC")
_STRATEGY_NAMES = {"TARGET_ROAS": "target ROAS", "TARGET_SPEND": "maximise clicks"}
_BUDGET_SIGNS = ("BUDGET_CONSTRAINED", "LIMITED_BY_BUDGET")
# A campaign has at most one of these. Unlike `bidding_strategy`, the accessible ones include a manager's.
_TARGET_FIELDS = [
    f"{owner}.{scheme}.target_roas"
    for owner in ("campaign", "accessible_bidding_strategy")
    for scheme in ("target_roas", "maximize_conversion_value")
]


@dataclass(frozen=True)
class Campaign:
    id: int
    name: str
    status: str
    serving_status: str
    channel: str
    strategy: str
    budget_constrained: bool
    budget_micros: int
    target_roas: float
    """0 where there is none."""
    portfolio: bool
    learning: bool
    merchant_id: int
    feed_label: str
    """Empty where the campaign takes all of the merchant's feeds."""

    def __str__(self) -> str:
        return f"campaign {self.id} {self.name!r}"

    @property
    def mode(self) -> BiddingMode:
        if self.strategy in _MANUAL_STRATEGIES:
            return BiddingMode.MANUAL
        if self.strategy == "TARGET_ROAS" or (
            self.strategy == "MAXIMIZE_CONVERSION_VALUE" and self.target_roas
        ):
            return BiddingMode.TARGET_ROAS
        known = self.strategy not in ("UNSPECIFIED", "UNKNOWN", "INVALID")
        return BiddingMode.AUTOMATED if known else BiddingMode.UNKNOWN

    @property
    def running(self) -> bool:
        return self.status == "ENABLED" and self.serving_status not in (
            "NONE",
            "ENDED",
            "PENDING",
            "SUSPENDED",
        )

    @property
    def is_performance_max(self) -> bool:
        return self.channel == "PERFORMANCE_MAX"

    @property
    def has_feed(self) -> bool:
        return self.channel == "SHOPPING" or (self.is_performance_max and bool(self.merchant_id))

    @property
    def advertises_products(self) -> bool:
        return self.has_feed and self.status != "REMOVED"

    @property
    def has_product_groups(self) -> bool:
        return self.channel == "SHOPPING" and self.status != "REMOVED"

    @property
    def obstacle(self) -> str | None:
        """Why the campaign takes no bids."""
        if self.status == "REMOVED":
            return "it was removed"
        if self.is_performance_max:
            return "Performance Max bids by itself" if self.has_feed else "it has no product feed"
        if self.channel != "SHOPPING":
            return "it is no Shopping campaign"
        if self.strategy not in _MANUAL_STRATEGIES:
            strategy = _STRATEGY_NAMES.get(self.strategy, self.strategy.lower().replace("_", " "))
            return f"it bids by {strategy}, not manual CPC"
        return None

    def is_among(self, entries: Sequence[str]) -> bool:
        # A removed campaign's name can be used again.
        return str(self.id) in entries or (self.name in entries and self.status != "REMOVED")


@dataclass(frozen=True)
class AdGroup:
    id: int
    name: str
    campaign: Campaign
    running: bool
    may_split: bool

    @property
    def manual(self) -> bool:
        return self.campaign.obstacle is None

    def __str__(self) -> str:
        return f"{self.campaign.name} > {self.name}"


@dataclass(frozen=True)
class Sides:
    """No campaign is on both."""

    bidding: list[Campaign]
    steered: list[Campaign]
    targeted: list[Campaign]
    """Those of `steered` that are in `target_campaigns`."""
    reported: list[Campaign]
    """`steered`, and the removed campaigns, whose past still tells of their items."""

    @property
    def active(self) -> list[Campaign]:
        return [each for each in self.steered if each.running or each in self.targeted]


def read_campaigns(api: Api) -> list[Campaign]:
    columns = {
        "id": "campaign.id",
        "name": "campaign.name",
        "status": "campaign.status",
        "serving_status": "campaign.serving_status",
        "channel": "campaign.advertising_channel_type",
        "strategy": "campaign.bidding_strategy_type",
        "reasons": "campaign.primary_status_reasons",
        "budget_micros": "campaign_budget.amount_micros",
        "bidding_status": "campaign.bidding_strategy_system_status",
        "portfolio": "campaign.bidding_strategy",
        "merchant_id": "campaign.shopping_setting.merchant_id",
        "feed_label": "campaign.shopping_setting.feed_label",
        **{field: field for field in _TARGET_FIELDS},
    }
    rows = api.table("campaign", columns, EVERYTHING)
    signs = [
        {status, *reasons}
        for status, reasons in zip(rows.pop("bidding_status"), rows.pop("reasons"), strict=True)
    ]
    rows["budget_constrained"] = [not each.isdisjoint(_BUDGET_SIGNS) for each in signs]
    rows["learning"] = [any("LEARNING" in sign for sign in each) for each in signs]
    rows["portfolio"] = rows["portfolio"] != ""
    rows["target_roas"] = rows[_TARGET_FIELDS].max(axis="columns")
    return [Campaign(**row) for row in rows.drop(columns=_TARGET_FIELDS).to_dict("records")]


def campaign_table(campaigns: Sequence[Campaign]) -> pd.DataFrame:
    """Those that advertise products, as `ListsCampaigns` gives them."""
    listed = [each for each in campaigns if each.advertises_products]
    texts = [
        (
            each.name,
            str(each.id),
            each.mode,
            CampaignStatus.RUNNING if each.running else CampaignStatus.PAUSED,
        )
        for each in listed
    ]
    table = pd.DataFrame(texts, columns=["campaign", "campaign_id", "mode", "status"], dtype="str")
    targets = pd.Series([each.target_roas for each in listed], dtype=float)
    return table.assign(
        target_roas=targets.where((targets > 0) & (table["mode"] == BiddingMode.TARGET_ROAS)),
        daily_budget=from_micros([each.budget_micros for each in listed]),
        learning=pd.Series([each.learning for each in listed], dtype=bool),
        feed_label=pd.Series([each.feed_label for each in listed], dtype="str"),
    )


def divide(campaigns: Sequence[Campaign], options: GoogleAdsOptions) -> Sides:
    listed = [each for each in campaigns if each.is_among(options.campaigns) and each.has_product_groups]
    # A listed campaign that takes no bids leaves only when asked: its sales inform the others' bids, and
    # should it return to manual CPC, the record must show that no bid was in force meanwhile.
    bidding = [each for each in listed if not (each.obstacle and each.is_among(options.target_campaigns))]
    reported = [each for each in campaigns if each.has_feed and each not in bidding]
    steered = [each for each in reported if each.advertises_products]
    targeted = [each for each in steered if each.is_among(options.target_campaigns)]
    return Sides(bidding, steered, targeted, reported)


def check_entries(campaigns: Sequence[Campaign], key: str, entries: Sequence[str]) -> None:
    known = [text for campaign in campaigns for text in (str(campaign.id), campaign.name)]
    for entry in entries:
        if entry not in known:
            raise InputError(f"adapter.{key}: the account has no campaign {entry!r}; {suggest(entry, known)}")
    if entries and not any(each.is_among(entries) and each.advertises_products for each in campaigns):
        raise InputError(
            f"adapter.{key} names no campaign that advertises products; "
            "name one of those that `shopbid check` lists, or none"
        )


def read_ad_groups(api: Api, campaigns: Sequence[Campaign], options: GoogleAdsOptions) -> dict[int, AdGroup]:
    if not campaigns:
        return {}
    by_id = {campaign.id: campaign for campaign in campaigns}
    rows = api.table(
        "ad_group",
        {
            "id": "ad_group.id",
            "name": "ad_group.name",
            "status": "ad_group.status",
            "campaign": "campaign.id",
        },
        f"{one_of('campaign.id', by_id)} AND ad_group.status != 'REMOVED'",
    )
    return {
        row.id: AdGroup(
            row.id,
            row.name,
            by_id[row.campaign],
            running=row.status == "ENABLED" and by_id[row.campaign].running,
            may_split=by_id[row.campaign].is_among(options.split_campaigns),
        )
        for row in rows.sort_values("id").itertuples()
    }
