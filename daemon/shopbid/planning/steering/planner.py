"""The one function that plans targets, tiers and notices, for the daemon, previews, simulations and the API."""

from collections.abc import Iterator, Mapping, Sequence
from dataclasses import replace

import numpy as np
import pandas as pd

from shopbid.config.models import Policy
from shopbid.contracts.adapter import BiddingMode
from shopbid.contracts.arrays import Bools, Ints, Texts
from shopbid.contracts.keys import campaign_keys
from shopbid.contracts.reasons import Reason
from shopbid.contracts.record import History
from shopbid.contracts.steering import Steerer, SteeringRecord, Targets, TierAdvice, Tiering
from shopbid.contracts.tiers import DEFAULT_MIN_CONVERSIONS, label_code
from shopbid.planning.boosts import boost_factors
from shopbid.planning.goals.meeting import Met, meet_goals
from shopbid.planning.goals.sides import Side
from shopbid.planning.holds.vetting import Vetted, vet
from shopbid.planning.inputs import PlanInputs
from shopbid.planning.steering.campaign_terms import with_campaign_terms
from shopbid.planning.steering.goals import TargetSide, boost_cost, with_goals
from shopbid.planning.steering.inputs import SteeringInputs
from shopbid.planning.steering.lately import Lately, campaigns_lately
from shopbid.planning.steering.limits import Bounds, days_since_steps, limited_targets
from shopbid.planning.steering.moves import late_moves, limited_moves
from shopbid.planning.steering.notices import notice_changes
from shopbid.planning.steering.plan import SteeringPlan
from shopbid.planning.steering.reasons import disturbed, why_items_stay, why_targets_stay
from shopbid.planning.steering.record import build_campaigns, reported_economics
from shopbid.planning.steering.tiers import places, tier_rows
from shopbid.runs import HoldKind

_FEWEST_CLICKS, _RECENT_DAYS, _WEEK_DAYS = 30, 28, 7
_ADVICE = ("best_target_roas", "best_target_low", "best_target_high", "gain", "gain_low", "gain_high")


def make_steering_plan(
    inputs: SteeringInputs, policy: Policy, steerer: Steerer, beside: Sequence[Side] = ()
) -> SteeringPlan:
    """`beside` is the rest of the account, which shares the goals."""
    # The platform bids on every item, so none is spared the check of its price.
    items = replace(inputs.items, live_micros=np.ones_like(inputs.items.live_micros))
    inputs, vetted = with_campaign_terms(inputs, vet(items, policy), policy)
    return _plan(inputs, vetted, policy, steerer, beside, advise_tiers=True)


def advise(
    inputs: PlanInputs,
    vetted: Vetted,
    policy: Policy,
    steerer: Steerer | None,
    *,
    tiers: bool = False,
    reported: tuple[pd.DataFrame, Ints] | None = None,
) -> SteeringPlan:
    """The same figures for the campaigns that take bids. Nothing in it is a change.

    `reported` has the campaigns' `key` and `campaign`, and each history row's, where the products name none.
    """
    table = inputs.products.table
    row, keys = campaign_keys(table)
    used, first, place = np.unique(row, return_index=True, return_inverse=True)
    names = table["campaign"].to_numpy()[first] if "campaign" in table else ""
    campaigns = pd.DataFrame({"key": keys.to_numpy()[used], "campaign": names})
    campaigns, row_campaign = reported or (campaigns, place[inputs.history.rows.product])
    steering = SteeringInputs(
        items=inputs,
        campaigns=campaigns.assign(target_roas=np.nan, blocked=str(Reason.NOT_STEERED)),
        days=pd.DataFrame(),
        row_campaign=row_campaign,
        served_by=np.full(len(place), -1) if reported else place,
    )
    plan = _plan(
        steering, vetted, policy.model_copy(update={"tiers": None}), steerer, None, advise_tiers=tiers
    )
    return replace(plan, holds=())


def _plan(
    inputs: SteeringInputs,
    vetted: Vetted,
    policy: Policy,
    steerer: Steerer | None,
    beside: Sequence[Side] | None,
    *,
    advise_tiers: bool,
) -> SteeringPlan:
    """With None `beside`, goals and boosts are left to another plan."""
    tiers, is_tier = tier_rows(inputs.campaigns, policy.tiers), np.zeros(len(inputs.campaigns), dtype=bool)
    is_tier[tiers] = True
    served, place = places(inputs, tiers, policy.tiers)
    if (late := late_moves(inputs, place, is_tier)) and late not in inputs.items.approved:
        vetted, place = replace(vetted, holds=(*vetted.holds, late)), served
    kept = why_targets_stay(inputs, vetted)
    reason = why_items_stay(inputs, vetted, np.isin(place, tiers), kept[tiers])
    products, history = vetted.record.products, vetted.record.history
    record = SteeringRecord(
        inputs.items.today,
        products,
        history,
        build_campaigns(inputs, is_tier),
        inputs.row_campaign,
        place,
        reason == "",
        *reported_economics(history, products, policy.economics),
        min_conversions=policy.tiers.min_conversions if policy.tiers else DEFAULT_MIN_CONVERSIONS,
        max_step=policy.limits.max_target_step,
        boost=None if beside is None else boost_factors(products, policy, inputs.items.today),
    )
    steering = steerer(record) if steerer and _has_evidence(history) else _NoSteering(record)
    tiering = steering.tiering()
    moves, waits = limited_moves(inputs, record, tiering)
    after = np.where(moves, tiering.campaign, place)
    proposed, lately = steering.targets(after), campaigns_lately(inputs, record)
    kept = np.where((kept == "") & np.isnan(proposed.wanted), "no-traffic", kept)
    bounds = _bounds(inputs, vetted, record, policy, proposed, kept, lately)
    side = TargetSide(inputs, record, policy, bounds, lately, held=bool(np.isin(kept, list(HoldKind)).any()))
    met = Met() if beside is None else meet_goals([*beside, side], policy.limits)
    campaigns = _campaigns(inputs, with_goals(bounds, met), lately, kept, after)
    if vetted.worthless:
        campaigns[list(_ADVICE)] = np.nan

    reason[record.movable] = "best-tier"
    reason[record.movable & (tiering.gain > 0)] = "target-not-ready"
    reason[moves] = "better-tier"
    for limit, waiting in waits.items():
        reason[waiting] = limit
    codes = np.zeros(len(kept), dtype=np.int64)
    codes[tiers] = [label_code(label) for label in policy.tiers.written_labels] if policy.tiers else []
    name_code, names = pd.factorize(pd.Series([*inputs.campaigns["campaign"], ""], dtype="str").fillna(""))
    items = products.table[["item_id"]].assign(
        current_campaign=pd.Categorical.from_codes(name_code[served], names),
        campaign=pd.Categorical.from_codes(name_code[after], names),
        moves=moves,
        label_code=np.where(moves, np.append(codes, 0)[after], 0),
        reason=pd.Categorical(reason).rename_categories(str),
        profit_share=record.profit_share,
        platform_error=tiering.platform_error,
        best_target_roas=tiering.best_target,
        cost=tiering.cost,
        gain=tiering.gain,
    )
    told = inputs.campaigns[~np.isin(inputs.setting("blocked", ""), [Reason.NOT_STEERED, Reason.NO_TARGET])]
    return SteeringPlan(
        campaigns=campaigns,
        products=items,
        notices=notice_changes(inputs.notices, told, vetted, policy),
        holds=vetted.holds,
        notes=tuple(_notes(campaigns, record, waits)),
        tier_advice=steering.tier_advice() if advise_tiers and not vetted.worthless else TierAdvice(),
        vetted=vetted,
        side=side,
        met=met,
        boost_cost=None if record.boost is None else boost_cost(bounds, after, tiering.cost, record.boost),
    )


def _has_evidence(history: History) -> bool:
    rows, recent = history.rows, history.rows_from(history.days - _RECENT_DAYS)
    paid = (rows.cost[recent] * rows.clicks[recent]).any()
    return bool(paid and rows.clicks.sum() >= _FEWEST_CLICKS and rows.reported_value.any())


class _NoSteering:
    def __init__(self, record: SteeringRecord) -> None:
        self._record = record

    def tiering(self) -> Tiering:
        place = self._record.item_campaign
        unknown = np.full(len(place), np.nan)
        return Tiering(place, unknown, place < -1, unknown, unknown, unknown)

    def targets(self, item_campaign: Ints) -> Targets:
        return Targets._make(np.full((len(Targets._fields), len(self._record.campaigns)), np.nan))

    def tier_advice(self) -> TierAdvice:
        return TierAdvice()


def _bounds(
    inputs: SteeringInputs,
    vetted: Vetted,
    record: SteeringRecord,
    policy: Policy,
    proposed: Targets,
    kept: Texts,
    lately: Lately,
) -> Bounds:
    inflated = disturbed(inputs, [found for found in vetted.breaks if found.factor > 1])
    (last, before), wait = days_since_steps(inputs), policy.limits.target_days
    return Bounds(
        record.today,
        policy.limits,
        record.campaigns,
        proposed,
        kept == "",
        inflated & (kept == HoldKind.TRACKING_BREAK),
        inputs.setting("learning", False).astype(bool),
        last,
        lately.weekly_cost,
        trimmed_lately=bool(((last < wait) & (before - last < wait)).any()),
    )


def _campaigns(
    inputs: SteeringInputs, bounds: Bounds, lately: Lately, kept: Texts, place: Ints
) -> pd.DataFrame:
    proposed, live = bounds.proposed, inputs.setting("target_roas")
    targets, limited_by = limited_targets(bounds)
    advice = (
        proposed.best,
        proposed.best_low,
        proposed.best_high,
        proposed.gain,
        proposed.gain_low,
        proposed.gain_high,
    )
    columns = {
        "key": inputs.campaigns["key"].array,
        "campaign": inputs.campaigns["campaign"].array,
        "mode": inputs.setting("mode", str(BiddingMode.UNKNOWN)),
        "steered": bounds.campaigns.steered,
        "items": np.bincount(place + 1, minlength=len(kept) + 1)[1:],
        "current_target_roas": live,
        # A second plan on one day must not take back the first one's step for want of cause.
        "target_roas": np.where(targets == inputs.start_target, live, targets),
        "reason": np.where(kept == "", np.where(proposed.probing == 1, "probe", "best-target"), kept),
        "limited_by": limited_by,
        "break_even_roas": np.where(np.isfinite(proposed.break_even), proposed.break_even, np.nan),
        **dict(zip(_ADVICE, advice, strict=True)),
        "elasticity": proposed.elasticity,
    }
    return pd.DataFrame(columns | lately.figures)


def _notes(campaigns: pd.DataFrame, record: SteeringRecord, waits: Mapping[str, Bools]) -> Iterator[str]:
    too_high = campaigns["best_target_high"] < campaigns["current_target_roas"]
    for name in campaigns["campaign"][too_high & record.campaigns.limited[-_WEEK_DAYS:].any(axis=0)]:
        yield f"campaign {name!r} would earn more with a higher budget"
    if count := np.sum(waits.get("campaign_budget", 0)):
        yield f"{count:,} items wait to move, because their new tier's budget has no room for them"
