"""The one function that makes a plan, for the daemon, `plan`, `simulate` and `recommend` alike."""

import numpy as np

from shopbid.config.models import Limits, Policy
from shopbid.contracts.arrays import Bools, Floats, Texts
from shopbid.contracts.money import MICROS
from shopbid.contracts.strategy import Proposal, Strategy
from shopbid.errors import InputError
from shopbid.planning.constraints import constrain
from shopbid.planning.forecast import ShopForecast
from shopbid.planning.holds.levels import LevelBound
from shopbid.planning.holds.prices import PriceDoubt
from shopbid.planning.holds.vetting import vet
from shopbid.planning.inputs import PlanInputs
from shopbid.planning.limits import (
    Raises,
    days_unchanged,
    most_valuable,
    round_down,
    round_up,
    spend_ceiling,
    stepped,
)
from shopbid.planning.plan import Plan
from shopbid.planning.proposals import checked_proposal
from shopbid.planning.special_days import just_promoted
from shopbid.runs import Hold

_PRIORITY_DOUBLES_AFTER_DAYS = 10


def make_plan(inputs: PlanInputs, policy: Policy, strategy: Strategy) -> Plan:
    vetted = vet(inputs, policy)
    record = vetted.record
    proposal = checked_proposal(strategy, record)
    forecast = ShopForecast(record, proposal.forecast)
    limits, products = policy.limits, record.products

    draft = _Draft(inputs, proposal, forecast, vetted.worthless)
    for bound in vetted.level_bounds:
        draft.keep_level(bound)
    multipliers = draft.meet_constraints(limits)
    draft.keep_in_range()
    target = draft.bids / MICROS
    if limits.max_step is not None:
        cut_freely = just_promoted(products, policy, inputs.today)
        if not np.isnan(vetted.confirmed_bids).all():
            draft.step("bids_in_force", np.rint(vetted.confirmed_bids * MICROS), limits.max_step, cut_freely)
        draft.step("max_step", draft.start, limits.max_step, cut_freely)
    if vetted.prices.hold:
        draft.wait_for_approval(vetted.prices)
    # The strategy's priorities are for its own targets, and would starve the cuts that a constraint asks for.
    priority = draft.priority(None if multipliers else proposal.priority, target)
    # Before the spend limits, which must not count on cuts that the quota leaves out.
    draft.fit_quota(priority, limits.max_changes, inputs.changes_allowed)
    if inputs.budget_limited is not None and inputs.budget_limited.any():
        draft.spare_limited_campaigns(inputs.budget_limited)
    if limits.max_spend_rise is not None:
        draft.limit_spend(limits.max_spend_rise)
    if limits.max_step is not None:
        draft.step_from_first_bids(limits.max_step)
    return Plan(
        record=record,
        forecast=forecast,
        price=inputs.products.price,
        live_micros=inputs.live_micros,
        strategy_bid=np.where(np.asarray(proposal.keep), np.nan, proposal.target),
        target=target,
        bid_micros=np.nan_to_num(draft.bids).astype(np.int64),
        reason=draft.reason,
        figures=proposal.figures,
        priority=priority,
        moves=draft.moves,
        managed=~draft.untouchable,
        waiting=vetted.prices.waiting,
        from_estimate=draft.steered & np.isnan(record.bids) & ~np.isnan(vetted.confirmed_bids),
        holds=vetted.holds,
        lifted=vetted.lifted,
        breaks=vetted.breaks,
        faulty_spans=vetted.faulty_spans,
        level_bounds=vetted.level_bounds,
        multipliers=multipliers,
    )


class _Draft:
    """The bids on their way through the limits, in micros with NaN for none, and what each limit did."""

    def __init__(
        self, inputs: PlanInputs, proposal: Proposal, forecast: ShopForecast, worthless: Hold | None
    ) -> None:
        self.record, self.forecast, self.unit = forecast.record, forecast, inputs.billable_unit_micros
        products = self.record.products
        self.start = np.rint(self.record.bids * MICROS)
        self.live = np.where(inputs.live_micros > 0, inputs.live_micros, np.nan)
        self.highest = round_down(products.max_bid * MICROS, self.unit)
        if (self.highest < self.unit).any():
            raise InputError(f"a max_bid is below the lowest possible bid, {self.unit / MICROS:g}; raise it")
        self.lowest = np.clip(round_up(products.min_bid * MICROS, self.unit), self.unit, self.highest)
        self.moves: dict[str, Floats] = {}

        self.reason: Texts = np.asarray(proposal.reason).copy()
        blocked = np.zeros(len(products), dtype=bool) if inputs.blocked is None else inputs.blocked != ""
        self.untouchable = blocked | products.excluded | products.holdout
        self.pinned = ~np.isnan(products.pinned_bid) & ~self.untouchable
        unprofitable = products.sale_profit <= 0
        in_doubt = ~np.isnan(self.start) & (worthless is not None)
        for rows, reason in (
            (in_doubt, worthless and str(worthless.kind)),
            (unprofitable, "unprofitable"),
            (np.isnan(products.sale_profit), "no-margin"),
            (np.isnan(products.price), "price-in-doubt"),
            (np.isnan(inputs.products.price), "no-price"),
            (~products.eligible, "not-eligible"),
            (self.pinned, "pinned"),
            (products.holdout, "holdout"),
            (products.excluded, "excluded"),
        ):
            self.reason[rows] = reason
        if inputs.blocked is not None:
            self.reason[blocked] = inputs.blocked[blocked]

        kept = ((np.asarray(proposal.keep) | in_doubt) & ~unprofitable) | ~products.eligible
        self.steered = ~(kept | self.untouchable | self.pinned)
        wanted = np.where(self.pinned, products.pinned_bid, np.where(unprofitable, 0, proposal.target))
        # A kept bid that an earlier cycle of today gave a product stays, since a bid cannot be withdrawn.
        self.unchanged = np.where(self.untouchable | np.isnan(self.start), self.live, self.start)
        self.bids = np.where(self.steered | self.pinned, self._on_unit(wanted), self.unchanged)
        self.raises = Raises(forecast, self.start, self.unit, self.untouchable | self.pinned, self.lowest)

    def _on_unit(self, bids: Floats) -> Floats:
        return np.maximum(np.rint(bids * MICROS / self.unit), 1) * self.unit

    def _move(self, limit: str, bids: Floats) -> None:
        bids = np.where(self.untouchable | np.isnan(bids), self.live, bids)
        moved = np.nan_to_num(bids) != np.nan_to_num(self.bids)
        if moved.any():
            self.moves[limit] = np.where(moved, np.nan_to_num(bids) / MICROS, self.moves.get(limit, np.nan))
        self.bids = bids

    def meet_constraints(self, limits: Limits) -> dict[str, float]:
        if limits.daily_budget is None and limits.capacity is None:
            return {}
        free = self.steered & (self.record.products.sale_profit > 0)

        def settle(targets: Floats) -> Floats:
            micros = np.where(free, self._on_unit(targets), self.bids)
            return np.where(self.untouchable, micros, np.clip(micros, self.lowest, self.highest)) / MICROS

        targets, multipliers = constrain(self.bids / MICROS, settle, self.forecast, limits)
        if multipliers:
            self._move("_and_".join(multipliers), np.rint(settle(targets) * MICROS))
        return multipliers

    def keep_in_range(self) -> None:
        self._move("min_bid", np.maximum(self.bids, self.lowest))
        self._move("max_bid", np.minimum(self.bids, self.highest))

    def keep_level(self, bound: LevelBound) -> None:
        scaled = self._on_unit(bound.applied_to(self.bids / MICROS))
        free = bound.members & self.steered & (self.record.products.sale_profit > 0)
        self._move(bound.limit, np.where(free, scaled, self.bids))

    def step(self, limit: str, origin: Floats, max_step: float, cut_freely: Bools) -> None:
        walked = np.minimum(stepped(self.bids, origin, max_step, self.unit, cut_freely), self.highest)
        self._move(limit, np.where(self.pinned | np.isnan(self.bids), self.bids, walked))

    def step_from_first_bids(self, max_step: float) -> None:
        """A first bid from an earlier cycle of today may be corrected downward freely, but upward by a step."""
        first = np.isnan(self.start) & ~np.isnan(self.live) & ~self.pinned
        if first.any():
            self._move(
                "max_step",
                np.where(first, stepped(self.bids, self.live, max_step, self.unit, first), self.bids),
            )

    def wait_for_approval(self, prices: PriceDoubt) -> None:
        # A first bid rests on the suspect profit alone, so it waits too.
        waited = np.minimum(np.where(prices.fallen, self.highest, self.bids), self.unchanged)
        self._move("approval", np.where(prices.waiting & ~self.pinned, waited, self.bids))

    def priority(self, worth: Floats | None, target: Floats) -> Floats:
        """What a change is worth; a pin or a cut to a cap is the operator's order, and goes first."""
        if worth is None:
            gap = np.nan_to_num(np.abs(target - self.record.bids), nan=0.0)
            gap = np.where(np.isnan(self.start), np.nan_to_num(target), gap)
            worth = gap * (self.forecast.recent.clicks + 0.01)
        ordered = ~self.untouchable & (self.pinned | (self.live > self.highest))
        return np.maximum(worth, 0) + ordered * (1 + 100 * worth.max(initial=0))

    def fit_quota(self, priority: Floats, max_changes: int | None, changes_allowed: int | None) -> None:
        # A bid that an earlier cycle of today changed has its place in `max_changes` already.
        placed = ~np.isnan(self.live) & (self.live != self.start)
        free_places = None if max_changes is None else max_changes - int(placed.sum())
        for counted, allowed in ((~placed, free_places), (True, changes_allowed)):
            changed = counted & (np.nan_to_num(self.bids) != np.nan_to_num(self.live))
            if allowed is not None and changed.sum() > allowed:
                wait_days = days_unchanged(self.record.history, self.record.bids)
                urgency = (priority + 1e-12) * (1 + wait_days / _PRIORITY_DOUBLES_AFTER_DAYS)
                left_out = changed & ~most_valuable(changed, urgency, allowed)
                self._move("max_changes", np.where(left_out, self.live, self.bids))

    def spare_limited_campaigns(self, limited: Bools) -> None:
        campaign = np.where(limited, self.record.products.levels("campaign")[0] + 1, 0)
        ceilings = self.raises.spend(
            np.where(np.isnan(self.start), self.raises.unraised(self.bids), self.start), campaign
        )
        ceilings[0] = np.inf
        self._move("campaign_budget", self.raises.scaled_back(self.bids, campaign, ceilings))

    def limit_spend(self, max_rise: float) -> None:
        ceiling = spend_ceiling(self.record, self.forecast, max_rise)
        if ceiling is not None and len(self.bids):
            whole_shop = np.zeros(len(self.bids), dtype=np.intp)
            self._move("max_spend_rise", self.raises.scaled_back(self.bids, whole_shop, np.array([ceiling])))
