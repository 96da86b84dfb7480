"""The account's campaigns and ad groups, and which of them the config puts in scope."""

from collections.abc import Sequence
from dataclasses import dataclass

from shopbid.contracts.spelling import suggest
from shopbid.errors import InputError
from shopbid_adapters.google_ads.api import EVERYTHING, Api, one_of
from shopbid_adapters.google_ads.options import GoogleAdsOptions

_MANUAL_STRATEGIES = ("MANUAL_CPC", "ENHANCED_CPC")
_STRATEGY_NAMES = {"TARGET_ROAS": "target ROAS", "TARGET_SPEND": "maximise clicks"}


@dataclass(frozen=True)
class Campaign:
    id: int
    name: str
    status: str
    serving_status: str
    channel: str
    strategy: str
    budget_constrained: bool

    @property
    def running(self) -> bool:
        return self.status == "ENABLED" and self.serving_status not in (
            "NONE",
            "ENDED",
            "PENDING",
            "SUSPENDED",
        )

    @property
    def has_product_groups(self) -> bool:
        return self.channel == "SHOPPING" and self.status != "REMOVED"

    @property
    def obstacle(self) -> str | None:
        """Why the campaign takes no bids."""
        if self.status == "REMOVED":
            return "it was removed"
        if self.channel == "PERFORMANCE_MAX":
            return "Performance Max has no product bids"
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

    def __str__(self) -> str:
        return f"{self.campaign.name} > {self.name}"


def read_campaigns(api: Api) -> list[Campaign]:
    columns = {
        "id": "campaign.id",
        "name": "campaign.name",
        "status": "campaign.status",
        "serving_status": "campaign.serving_status",
        "channel": "campaign.advertising_channel_type",
        "strategy": "campaign.bidding_strategy_type",
        "reasons": "campaign.primary_status_reasons",
    }
    rows = api.table("campaign", columns, EVERYTHING)
    rows["budget_constrained"] = ["BUDGET_CONSTRAINED" in reasons for reasons in rows.pop("reasons")]
    return [Campaign(**row) for row in rows.to_dict("records")]


def in_scope(campaigns: Sequence[Campaign], options: GoogleAdsOptions) -> list[Campaign]:
    """The configured campaigns that have product groups, whatever their bidding strategy."""
    known = [text for campaign in campaigns for text in (str(campaign.id), campaign.name)]
    for entry in options.campaigns:
        if entry not in known:
            raise InputError(
                f"adapter.campaigns: the account has no campaign {entry!r}; {suggest(entry, known)}"
            )
    chosen = [each for each in campaigns if each.is_among(options.campaigns) and each.has_product_groups]
    if not chosen:
        raise InputError(
            "adapter.campaigns names no standard Shopping campaign; add one of those that `shopbid check` lists"
        )
    return chosen


def read_ad_groups(api: Api, campaigns: Sequence[Campaign], options: GoogleAdsOptions) -> dict[int, AdGroup]:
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
