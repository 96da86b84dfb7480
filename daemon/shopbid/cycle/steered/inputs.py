"""Gather what a steering plan is made from."""

from dataclasses import replace
from datetime import timedelta

import numpy as np
import pandas as pd

from shopbid.config.models import Config
from shopbid.contracts.adapter import BiddingMode, CampaignStatus
from shopbid.contracts.arrays import Ints
from shopbid.contracts.money import from_micros
from shopbid.contracts.reasons import Reason
from shopbid.cycle.history import history_by_campaign
from shopbid.cycle.plan import side_inputs
from shopbid.cycle.steered.days import campaign_days
from shopbid.cycle.steered.reconcile import ReconciledSteered
from shopbid.levers import NOTICE, TARGET, TIER
from shopbid.planning.steering.inputs import SteeringInputs
from shopbid.store.ledger import Setter
from shopbid.store.store import Store


def steering_inputs(store: Store, config: Config, reconciled: ReconciledSteered) -> SteeringInputs:
    side, numbers, tiers = store.steered, reconciled.numbers, reconciled.levers[TIER]
    history, row_campaign, unmatched_cost = history_by_campaign(
        side, config, reconciled, len(tiers.registry), reconciled.roster.enrol_coded
    )
    blocked = tiers.blocked(config.limits.edit_days, numbers)
    blocked[~tiers.live.listed[numbers]] = Reason.TIERS_NOT_READY if config.tiers else Reason.NOT_STEERED
    campaigns = _campaigns(config, reconciled)
    # Far enough back to show the last step, however short the history is.
    days_from = min(history.first_day, reconciled.today - timedelta(days=config.limits.target_days + 1))
    inputs = SteeringInputs(
        items=replace(side_inputs(side, reconciled, history, unmatched_cost), blocked=blocked),
        campaigns=campaigns,
        days=campaign_days(store, reconciled, days_from, campaigns["start_target_roas"].to_numpy()),
        row_campaign=row_campaign,
        served_by=reconciled.served_by,
        simulations=reconciled.simulations[reconciled.simulations["key"].isin(campaigns["key"])],
        notices=_notices(reconciled) if NOTICE in reconciled.levers else None,
    )
    # While labels may lead elsewhere than the config says, targets must go by where the items are served.
    if (tiers.live.blocked[tiers.live.listed] == Reason.TIERS_NOT_READY).all():
        return inputs
    codes, ages = tiers.page.start_micros[numbers], _label_ages(store, reconciled)[numbers]
    return replace(inputs, label_codes=codes, label_age_days=ages)


def _campaigns(config: Config, reconciled: ReconciledSteered) -> pd.DataFrame:
    roster, listed = reconciled.roster, pd.DataFrame(reconciled.campaigns)
    columns = ["mode", "status", "target_roas", "daily_budget", "learning", "feed_label"]
    frame = listed.drop_duplicates("key").set_index("key").reindex(index=roster.keys, columns=columns)
    # One that only the reports name has been removed.
    gone = ~np.isin(np.arange(len(frame)), reconciled.served_by) & bool(len(listed))
    target = frame["target_roas"].astype(float)
    frame = frame.assign(
        campaign=roster.names,
        mode=frame["mode"].astype("str").fillna(str(BiddingMode.UNKNOWN)),
        status=frame["status"]
        .astype("str")
        .where(frame["status"].notna(), np.where(gone, CampaignStatus.PAUSED, CampaignStatus.RUNNING)),
        daily_budget=frame["daily_budget"].astype(float),
        learning=frame["learning"].astype(float) > 0,
        target_roas=target.where(target > 0),
        start_target_roas=target.where(target > 0),
        blocked=str(Reason.NOT_STEERED),
        removed=gone & frame["status"].isna(),
    )
    if state := reconciled.levers.get(TARGET):
        live = np.flatnonzero(state.live.listed)
        keys = roster.keys_of(state.registry.keys["campaign"].iloc[live])
        frame.loc[keys, "target_roas"] = from_micros(state.page.micros[live])
        frame.loc[keys, "start_target_roas"] = from_micros(state.page.start_micros[live])
        frame.loc[keys, "blocked"] = state.blocked(config.limits.edit_days, live).astype(str)
    return frame.rename_axis("key").reset_index()


def _label_ages(store: Store, reconciled: ReconciledSteered) -> Ints:
    """At the start of today, by item number."""
    page = reconciled.levers[TIER].page
    set_by, set_on = page.set_by, page.set_on
    if (moved_today := page.micros != page.start_micros).any():
        before = store.ledger(TIER).latest(page.day - timedelta(days=1), len(set_by))
        set_by, set_on = np.where(moved_today, (before.set_by, before.set_on), (set_by, set_on))
    return np.where(set_by == Setter.SHOPBID, page.day.toordinal() - set_on, -1)


def _notices(reconciled: ReconciledSteered) -> pd.DataFrame:
    """One that a person changed or deleted is theirs for good, so a deleted one is listed too, with 0."""
    state = reconciled.levers[NOTICE]
    edited = (state.page.set_by == Setter.PERSON) & (state.live.blocked == "")
    frame = state.registry.keys[["notice"]].assign(
        key=reconciled.roster.keys_of(state.registry.keys["campaign"]),
        notice_micros=state.page.micros,
        blocked=np.where(edited, Reason.EDITED, state.live.blocked).astype(str),
    )
    known = ((state.page.micros > 0) | edited) & frame["key"].isin(reconciled.roster.keys)
    return frame[known].reset_index(drop=True)
