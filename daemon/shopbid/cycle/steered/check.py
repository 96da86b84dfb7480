"""What `shopbid check` says of each campaign's target, and of tiers."""

from collections.abc import Iterator
from typing import Any

import numpy as np
import pandas as pd
import yaml

from shopbid.contracts.adapter import BiddingMode, Finding
from shopbid.contracts.arrays import Ints
from shopbid.contracts.columns import CUSTOM_LABEL_COLUMNS
from shopbid.contracts.reasons import Reason
from shopbid.contracts.record import Products
from shopbid.contracts.tier_advice import TierAdvice
from shopbid.contracts.tiers import Tiers, label_code
from shopbid.planning.steering.inputs import SteeringInputs
from shopbid.planning.steering.plan import SteeringPlan
from shopbid.planning.steering.tiers import tier_rows
from shopbid.run_wording import campaign_sentence, tier_sentence
from shopbid.runs import SteeringSummary

_NAMED = 5
# What is given as `blocked`, with the remedy.
_REMEDIES = {
    Reason.NOT_STEERED: "add it to the adapter's target_campaigns to let shopbid set its target",
    Reason.NO_TARGET: "give it a target ROAS in Google Ads, since shopbid never changes a bidding strategy",
    Reason.PORTFOLIO: "its target is a portfolio's, so give it a strategy of its own",
    Reason.GROUP_TARGETS: "its ad groups have targets of their own, so clear those",
}


def campaign_findings(
    summary: SteeringSummary, inputs: SteeringInputs | None, digits: int
) -> Iterator[Finding]:
    blocked = (
        {} if inputs is None else dict(zip(inputs.campaigns["key"], inputs.campaigns["blocked"], strict=True))
    )
    for campaign in summary.active_campaigns:
        text, why = campaign_sentence(campaign, digits), blocked.pop(campaign.key, None)
        if why in _REMEDIES:
            text += f"\nIt is not steered: {_REMEDIES[why]}."
        elif why is not None:
            text += f"\nshopbid steers its target ({campaign.reason})."
        yield Finding("warning" if why in _REMEDIES and why != Reason.NOT_STEERED else "ok", text)


def unknown_bidding(campaigns: pd.DataFrame) -> Iterator[Finding]:
    """`campaigns` are the bid side's rows of a plan."""
    unknown = campaigns[(campaigns["mode"] == BiddingMode.UNKNOWN) & (campaigns["cost"] > 0)]
    if names := [repr(name) for name in unknown["campaign"][unknown["key"] != ""]]:
        yield Finding(
            "warning",
            f"Nothing says how {', '.join(names[:_NAMED])}{' and others' * (len(names) > _NAMED)} "
            f"{'bid' if len(names) > 1 else 'bids'}, so shopbid plans manual bids there.\n"
            "To steer one that is Performance Max or has a target ROAS, add it to the adapter's target_campaigns.\n"
            "With files, also put a campaign report with Day, Campaign, Bid strategy type, Cost and Target ROAS "
            "among the reports.",
        )


def tier_state(
    tiers: Tiers, inputs: SteeringInputs, plan: SteeringPlan, label_codes: Ints
) -> Iterator[Finding]:
    rows = plan.campaigns.iloc[tier_rows(inputs.campaigns, tiers)]
    labelled = np.isin(label_codes, list(map(label_code, tiers.campaigns))).sum()
    yield Finding(
        "ok",
        f"Tiers by {tiers.label}: {labelled:,} items have a label, "
        f"and {plan.products['moves'].sum():,} would move today."
        + "".join(
            f"\n{row['campaign']} has {row['items']:,} items and {row['conversions']:,.0f} conversions in 30 days."
            for row in rows.to_dict("records")
        ),
    )
    if len(unsteered := rows[~rows["steered"] & (rows["reason"] != Reason.EDITED)]):
        yield Finding(
            "warning",
            f"No item moves until shopbid steers every tier, also {', '.join(unsteered['campaign'])}.",
        )
    for reason, count in pd.Series(inputs.items.blocked, dtype="str").value_counts().items():
        if reason:
            yield Finding(
                "ok" if reason == Reason.EDITED else "warning",
                f"{count:,} items stay where they are ({reason}).",
            )


def tier_proposal(
    advice: TierAdvice, campaigns: pd.DataFrame, products: Products, digits: int
) -> Iterator[Finding]:
    """`campaigns` are those whose items would be shared out."""
    yield Finding("ok", tier_sentence(advice, digits))
    if advice.count < 2 or not advice.gain > 0:
        return
    first = campaigns.loc[campaigns["cost"].idxmax()]
    name = first["campaign"] or "Your campaign"
    names = [name, *(f"{name[:90]} tier {number}" for number in range(2, advice.count + 1))]
    table = products.table
    free = [label for label in CUSTOM_LABEL_COLUMNS if label not in table or (table[label] == "").all()]
    label, others = (free or CUSTOM_LABEL_COLUMNS)[-1], ", ".join(map(repr, names[1:]))
    steps = [
        *(
            []
            if free
            else [f"Empty {label} in your feed, since tiers need a custom label that nothing else uses."]
        ),
        *(
            []
            if first["mode"] == BiddingMode.TARGET_ROAS
            else [f"In Google Ads, make sure that {name!r} bids by a target ROAS of its own."]
        ),
        f"In Google Ads, copy {name!r} with its target and budget, "
        f"and name the {'copies' if advice.count > 2 else 'copy'} {others}.",
        f"In each copy, subdivide the listing groups by {label}. Include only the value that is the copy's own "
        "name, and exclude everything else.",
        f"In {name!r}, subdivide by {label} too. Exclude {others}, and include everything else.",
        *(
            [
                f"Only the items of {name!r} take part, so move those of your other automated campaigns into it."
            ]
            if (campaigns["cost"] > 0).sum() > 1
            else []
        ),
        "Add this to the config, keeping the adapter's other options:\n"
        + _yaml({"adapter": {"target_campaigns": names}, "tiers": {"label": label, "campaigns": [*names]}}),
        "Set `mode: live` and run a cycle. In Merchant Center, add the labels.tsv that it writes as a supplemental "
        "source that is fetched daily, or let the adapter's merchant_center option send the labels.",
        "Run `shopbid check` again.",
    ]
    if not first["campaign"]:
        steps[0] += f" Below, {name!r} stands for its name."
    yield Finding(
        "ok", "To set tiers up:" + "".join(f"\n{n}. {step}" for n, step in enumerate(steps, start=1))
    )


def _yaml(settings: dict[str, Any]) -> str:
    text = yaml.safe_dump(settings, default_flow_style=None, sort_keys=False, allow_unicode=True, width=1000)
    return "\n".join(f"     {line}" for line in text.splitlines())
