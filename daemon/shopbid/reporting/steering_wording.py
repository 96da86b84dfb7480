"""Plain words for the short names in a steering plan. One that has none stands as it is."""

from collections.abc import Mapping
from math import isfinite
from typing import Any

from shopbid.contracts.adapter import CampaignStatus
from shopbid.contracts.reasons import Reason
from shopbid.reporting import wording
from shopbid.run_wording import percent
from shopbid.runs import HoldKind

# Each keeps a campaign's target as it is, and with it the items of all tiers.
_OBSTACLES: dict[str, str] = {
    Reason.NOT_STEERED: "it is not in target_campaigns, so shopbid only gives advice",
    Reason.NO_TARGET: "it has no target ROAS, and shopbid never changes a bidding strategy",
    Reason.PORTFOLIO: "it takes its target from a portfolio strategy, which shopbid leaves alone",
    Reason.GROUP_TARGETS: "its ad groups have targets of their own, which override the campaign's",
    CampaignStatus.PAUSED: "the campaign is not running",
}

TARGET_REASONS = (
    _OBSTACLES
    | {kind: f"{cause}, so the target stays" for kind, cause in wording.HOLDS.items()}
    | {
        "best-target": "it heads for the target at which more spend earns just what it costs",
        "probe": "it heads for the best target, shifted a little to learn how sales respond",
        "no-traffic": "it has too few clicks or sales to go on, so the target stays",
        Reason.EDITED: "a person edited the target lately, so shopbid leaves it alone for now",
    }
)

TIER_REASONS = (
    {
        reason: f"no item moves while a tier cannot be steered ({words})"
        for reason, words in _OBSTACLES.items()
    }
    | {kind: f"{cause}, so no item moves" for kind, cause in wording.HOLDS.items()}
    | {
        "best-tier": "no other tier suits it better",
        "better-tier": "another tier suits it better, by enough to pay for the move",
        "target-not-ready": "another tier suits it better, once that tier's target has arrived",
        "moved-lately": "a move would pay, but it has moved lately and must settle first",
        "weekly-moves": "a move would pay, but only a small share of spend may change tier in a week",
        "campaign_budget": "a move would pay, but the other tier's budget has no room for it",
        "target-edited": "a person edited a tier's target lately, so no item moves for now",
        "no-tier": "its campaign is not among the config's tiers, so it is never moved",
        Reason.TIERS_NOT_READY: "no item moves until each label is served by exactly one campaign",
        Reason.LABEL_IN_USE: "something else fills its custom label, so shopbid leaves that alone",
        Reason.EDITED: "a person edited its label lately, so shopbid leaves it alone for now",
        Reason.NO_MARGIN: "it has no margin or cost of goods, so it stays",
        Reason.NO_PRICE: "it has no price, so it stays",
        Reason.PRICE_IN_DOUBT: "its price or margin looks wrong, so it waits for approval",
        Reason.HOLDOUT: "it is in the holdout, whose items shopbid never moves",
        Reason.EXCLUDED: wording.OVERRULING_REASONS[Reason.EXCLUDED],
        HoldKind.MOVES_NOT_IN_FORCE: "earlier moves have not arrived, so no item moves",
    }
)

LIMITS = {
    "campaign_budget": "the campaign's budget, which a lower target would only use up on dearer clicks",
    "min_target_factor": "the lowest target allowed, which follows break-even",
    "tracking_break": "a rise in conversions that may be a fault, which takes it back toward your own target",
    "max_target_step": "the limit on one step",
    "target_days": "the wait between two steps",
    "learning": "the wait while the platform's bidding is learning",
    "max_spend_rise": wording.LIMITS["max_spend_rise"],
}


def target_reason(campaign: Mapping[str, Any]) -> str:
    """Of a row of the plan."""
    reason = campaign["reason"]
    if reason == Reason.NOT_STEERED and not campaign["current_target_roas"] > 0:
        return (
            "it has no known target ROAS, so these figures only show what to set if Google were to bid by one"
        )
    stays = campaign["target_roas"] == campaign["current_target_roas"]
    if reason == "best-target" and stays and not campaign["limited_by"]:
        return "it is already so near its aim that a step would not pay"
    return TARGET_REASONS.get(reason, reason)


def tier_reason(reason: str) -> str:
    return TIER_REASONS.get(reason, reason)


def limit_words(limit: str) -> str:
    return LIMITS.get(limit) or wording.limit_words(limit)


def roas(ratio: float | None, unknown: str = "-") -> str:
    """As Google Ads shows it."""
    return percent(ratio) if ratio is not None and isfinite(ratio) else unknown
