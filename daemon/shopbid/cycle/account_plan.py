"""Both sides' plans, and what follows from them together. A hold or a fault of one side leaves the other alone."""

from dataclasses import dataclass, replace
from functools import cached_property

import numpy as np
import pandas as pd

from shopbid.config.loader import ConfigFile
from shopbid.config.models import Config
from shopbid.contracts.adapter import BiddingMode
from shopbid.contracts.reasons import Reason
from shopbid.contracts.steering import Steerer, TierAdvice
from shopbid.contracts.tiers import Tiers
from shopbid.cycle.endings import explained
from shopbid.cycle.look import Look, apart_from_bids
from shopbid.cycle.memory import release_freed_memory
from shopbid.cycle.plan import planned_changes
from shopbid.cycle.steered.changes import steering_changes
from shopbid.cycle.steered.roster import Roster
from shopbid.levers import Changes
from shopbid.outlook import Outlook
from shopbid.planning.carts import CartData
from shopbid.planning.goals.meeting import meet_goals, meet_goals_blindly
from shopbid.planning.goals.what_if import what_if
from shopbid.planning.holds.tracking import TrackingBreak
from shopbid.planning.holds.vetting import Vetted, vet
from shopbid.planning.limits.goals import BidSide
from shopbid.planning.plan import Plan
from shopbid.planning.planner import draft_plan, finish_plan
from shopbid.planning.steering.inputs import SteeringInputs
from shopbid.planning.steering.plan import SteeringPlan
from shopbid.planning.steering.planner import advise, make_steering_plan
from shopbid.planning.steering.tiers import tier_rows
from shopbid.plugins import build_steerer, build_strategy
from shopbid.runs import Hold

STEERED_SIDE = "the automated campaigns"


@dataclass(frozen=True, eq=False)
class Advice:
    """What is read of a `SteeringPlan` that changes nothing."""

    campaigns: pd.DataFrame
    tier_advice: TierAdvice
    vetted: Vetted


@dataclass(frozen=True, eq=False)
class AccountPlan:
    look: Look
    bids: Plan
    steering: SteeringPlan | None
    steering_changes: list[Changes]
    advice: Advice | None
    """For the bid side's campaigns."""
    steering_failure: Exception | None
    advice_failure: Exception | None
    tiers_obstacle: str
    """Why no item can change tier, although the config has tiers; else ""."""
    outlook: Outlook

    @property
    def steered_holds(self) -> tuple[Hold, ...]:
        holds = self.steering.holds if self.steering else ()
        return tuple(
            replace(hold, message=f"in {STEERED_SIDE}, {hold.message}", steered=True) for hold in holds
        )

    @property
    def holds(self) -> tuple[Hold, ...]:
        """Advice waits for nothing, so its holds are only notes."""
        return self.bids.holds + (self.steered_holds if self.look.steers else ())

    @property
    def breaks(self) -> tuple[TrackingBreak, ...]:
        steered = self.steering.vetted.breaks if self.steering and self.look.steers else ()
        return tuple(dict.fromkeys(self.bids.breaks + steered))

    @property
    def cart_data(self) -> list[CartData]:
        """Of each side that has any."""
        found = (self.bids.vetted.carts, self.steering.vetted.carts if self.steering else None)
        return [each for each in found if each]

    @property
    def bids_go_on(self) -> bool:
        return self.look.has_bid_side and not self.bids.held

    @property
    def steering_goes_on(self) -> bool:
        return self.look.steers and self.steering is not None and not self.steering.held

    @property
    def held(self) -> bool:
        return any(hold.whole_plan for hold in self.holds) and not (self.bids_go_on or self.steering_goes_on)

    @property
    def failure(self) -> Exception | None:
        """What fails the run, once the bids are pushed. Advice may fail, unless it is all there is."""
        return self.steering_failure if self.look.steers or not self.look.has_bid_side else None

    @cached_property
    def changes(self) -> list[Changes]:
        """Of the sides that go on. If the whole plan is held, those that wait."""
        bids = self.bids_go_on or (self.held and self.look.has_bid_side)
        steering = (self.steering_goes_on or self.held) if self.look.steers else not self.look.has_bid_side
        return [
            *(planned_changes(self.bids, self.look.reconciled) if bids else ()),
            *(self.steering_changes if steering else ()),
        ]

    @property
    def notes(self) -> list[str]:
        notes = list(self.steering.notes) if self.steering else []
        if self.look.steers and not (self.steering or self.steering_failure):
            notes.append("nothing is steered, since the adapter finds no item in an automated campaign")
        if self.tiers_obstacle:
            notes.append(f"no item can change tier ({self.tiers_obstacle}); `shopbid check` says why")
        if not self.look.steers:
            notes += [f"the advice is in doubt: {hold.message}" for hold in self.steered_holds]
            if self.steering_failure and not self.failure:
                notes.append(f"there is no advice for {STEERED_SIDE}: {explained(self.steering_failure)}")
        if self.advice_failure:
            notes.append(f"the advice is incomplete: {explained(self.advice_failure)}")
        return notes

    @cached_property
    def campaigns(self) -> pd.DataFrame:
        """The steered side's rows, then the bid side's. A removed campaign only tells of its items."""
        parts = [self.advice.campaigns] if self.advice else []
        if self.steering and (side := self.look.steered):
            parts.insert(0, self.steering.campaigns[~side.inputs.campaigns["removed"]])
        parts = list(filter(len, parts))
        return pd.concat(parts, ignore_index=True) if parts else pd.DataFrame()


def plan_account(
    config_file: ConfigFile, look: Look, *, advise_tiers: bool = False, best_targets: bool = True
) -> AccountPlan:
    """`advise_tiers` asks what tiers would gain on the bid side, where that is all there is and it may be automated.

    Without `best_targets`, that side's campaigns get only their reported figures.
    """
    config = config_file.config
    # The advice comes first, while the bids' plan takes no memory yet.
    advice, advice_failures = None, list[Exception]()
    with apart_from_bids(advice_failures):
        if len(look.inputs.history.rows.day):
            steerer, tiers = build_steerer() if best_targets else None, advise_tiers and may_want_tiers(look)
            advice = _as_listed(_advice(config, look, steerer, tiers=tiers), look)
    release_freed_memory()
    draft = draft_plan(look.inputs, look.vetted, config, build_strategy(config.strategy, config_file.folder))
    release_freed_memory()
    bid_side = BidSide(draft, stays=draft.vetted.held and look.steered is not None)
    steering, changes, failures = None, [], [look.failure] if look.failure else []
    obstacle = ""
    with apart_from_bids(failures):
        if side := look.steered:
            plan = make_steering_plan(side.inputs, config, build_steerer(), [bid_side])
            steering, changes = plan, steering_changes(plan, side.inputs, side.reconciled)
            obstacle = _tiers_obstacle(config.tiers, side.inputs, plan) if config.tiers else ""
    if failures and not steering:
        met = meet_goals_blindly(bid_side, config.limits, other_is_steered=look.steers)
    else:
        met = steering.met if steering else meet_goals([bid_side], config.limits)
    bids = finish_plan(draft, met)
    if not look.has_bid_side:
        bids = replace(bids, vetted=replace(bids.vetted, holds=()))
    plans, curve = [each for each in (bids, steering) if each], None
    with apart_from_bids(advice_failures):
        if not (failures or any(each.vetted.worthless for each in plans)):
            curve = what_if([bid_side, steering.side] if steering else [bid_side])
    boost_costs = [each.boost_cost for each in plans if each.boost_cost is not None]
    outlook = Outlook(met.goals, curve, sum(boost_costs) if boost_costs else None)
    release_freed_memory()
    first, first_of_advice = (next(iter(each), None) for each in (failures, advice_failures))
    return AccountPlan(look, bids, steering, changes, advice, first, first_of_advice, obstacle, outlook)


def may_want_tiers(look: Look) -> bool:
    """Whether the account has only a bid side, and is not known to bid by hand in all of it."""
    listed = look.reconciled.campaigns
    by_hand = listed is not None and len(listed) > 0 and (listed["mode"] == BiddingMode.MANUAL).all()
    return not (look.steered or look.failure or by_hand)


def _advice(config: Config, look: Look, steerer: Steerer | None, *, tiers: bool) -> SteeringPlan:
    if (reported := look.reported_campaigns) is None:
        return advise(look.inputs, look.vetted, config, steerer, tiers=tiers)
    inputs, by_campaign = reported.inputs or look.inputs, (reported.campaigns, reported.row_campaign)
    vetted = vet(inputs, config) if reported.inputs else look.vetted
    return advise(inputs, vetted, config, steerer, tiers=tiers, reported=by_campaign)


def _tiers_obstacle(tiers: Tiers, inputs: SteeringInputs, plan: SteeringPlan) -> str:
    """One that lasts until somebody mends it, so not a person's edit of a target."""
    for reason in (Reason.LABEL_IN_USE, Reason.TIERS_NOT_READY):
        if np.mean(np.asarray(inputs.items.blocked) == reason) > 0.5:
            return str(reason)
    blocked = inputs.campaigns["blocked"].iloc[tier_rows(inputs.campaigns, tiers)]
    return "" if blocked.isin(["", Reason.EDITED]).all() else str(Reason.TIERS_NOT_READY)


def _as_listed(advice: SteeringPlan, look: Look) -> Advice:
    """The bid side's inputs hold neither its campaigns' modes nor their targets."""
    if (listed := look.reconciled.campaigns) is None:
        return Advice(advice.campaigns, advice.tier_advice, look.vetted)
    campaigns, roster = advice.campaigns, Roster(listed)
    listed = roster.keyed(listed).drop_duplicates("key").set_index("key")
    listed = listed.reindex(index=campaigns["key"].map(roster.key), columns=["mode", "target_roas"])
    target = listed["target_roas"].to_numpy(float)
    mode = listed["mode"].astype("str").fillna(str(BiddingMode.UNKNOWN)).array
    campaigns = campaigns.assign(mode=mode, current_target_roas=target, target_roas=target)
    return Advice(campaigns, advice.tier_advice, look.vetted)
