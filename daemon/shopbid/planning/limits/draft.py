"""The bids on their way through the limits. They are in micros, as floats, with NaN for none."""

from collections.abc import Mapping
from dataclasses import dataclass, field, replace
from typing import Self

import numpy as np

from shopbid.config.models import Policy
from shopbid.contracts.arrays import Bools, Floats, Texts
from shopbid.contracts.money import MICROS
from shopbid.contracts.reasons import Reason
from shopbid.contracts.record import Record
from shopbid.contracts.strategy import Proposal
from shopbid.errors import InputError
from shopbid.levers import round_down, round_up
from shopbid.planning.forecast import ShopForecast
from shopbid.planning.holds.vetting import Vetted
from shopbid.planning.inputs import PlanInputs


@dataclass(frozen=True, eq=False)
class Draft:
    inputs: PlanInputs
    policy: Policy
    vetted: Vetted
    proposal: Proposal
    forecast: ShopForecast
    reason: Texts
    untouchable: Bools
    pinned: Bools
    steered: Bools
    """The products that follow the strategy's target."""
    start: Floats
    """The bids at the start of the day."""
    live: Floats
    unchanged: Floats
    lowest: Floats
    highest: Floats
    bids: Floats
    target: Floats
    """Where the bids are heading, in currency units."""
    priority: Floats | None
    moves: Mapping[str, Floats] = field(default_factory=dict)
    boost: Floats | None = None
    boost_cost: float | None = None

    @property
    def record(self) -> Record:
        return self.vetted.record

    @property
    def unit(self) -> int:
        return self.inputs.billable_unit_micros

    @property
    def scalable(self) -> Bools:
        return self.steered & (_order_profit(self.forecast) > 0)

    def in_range(self, bids: Floats) -> Floats:
        """In currency units, as the bid range will leave them."""
        return np.where(self.untouchable, bids, np.clip(bids, self.lowest, self.highest)) / MICROS

    def moved(self, limit: str, bids: Floats) -> Self:
        """With these bids, and a note of those that the limit moved."""
        bids = np.where(self.untouchable | np.isnan(bids), self.live, bids)
        moved, moves = np.nan_to_num(bids) != np.nan_to_num(self.bids), dict(self.moves)
        if moved.any():
            moves[limit] = np.where(moved, np.nan_to_num(bids) / MICROS, moves.get(limit, np.nan))
        return replace(self, bids=bids, moves=moves)


def _order_profit(forecast: ShopForecast) -> Floats:
    """A product that cannot bear the order cost alone is judged on the orders that the strategy expects."""
    products = forecast.record.products
    alone = (products.order_cost == 0) | np.isnan(products.sale_profit)
    return np.where(alone, products.sale_profit, forecast.sale_profit)


def on_unit(bids: Floats, unit: int) -> Floats:
    """From currency units to the nearest possible bid."""
    return np.maximum(np.rint(bids * MICROS / unit), 1) * unit


def first_draft(inputs: PlanInputs, policy: Policy, vetted: Vetted, proposal: Proposal) -> Draft:
    """The strategy's targets, wherever nothing overrules it."""
    products, unit = vetted.record.products, inputs.billable_unit_micros
    start = np.rint(vetted.record.bids * MICROS)
    live = np.where(inputs.live_micros > 0, inputs.live_micros, np.nan)
    highest = round_down(products.max_bid * MICROS, unit)
    if (highest < unit).any():
        raise InputError(f"a max_bid is below the lowest possible bid, {unit / MICROS:g}; raise it")

    blocked = np.zeros(len(products), dtype=bool) if inputs.blocked is None else inputs.blocked != ""
    untouchable = blocked | products.excluded | products.holdout
    pinned = ~np.isnan(products.pinned_bid) & ~untouchable
    forecast = ShopForecast(vetted.record, proposal.forecast)
    unprofitable = _order_profit(forecast) <= 0
    in_doubt = ~np.isnan(start) & (vetted.worthless is not None)
    reason = np.asarray(proposal.reason).copy()
    for rows, overruling in (
        (in_doubt, vetted.worthless and vetted.worthless.kind),
        (unprofitable, Reason.UNPROFITABLE),
        (np.isnan(products.sale_profit), Reason.NO_MARGIN),
        (np.isnan(products.price), Reason.PRICE_IN_DOUBT),
        (np.isnan(inputs.products.price), Reason.NO_PRICE),
        (~products.eligible, Reason.NOT_ELIGIBLE),
        (pinned, Reason.PINNED),
        (products.holdout, Reason.HOLDOUT),
        (products.excluded, Reason.EXCLUDED),
    ):
        reason[rows] = str(overruling)
    if inputs.blocked is not None:
        reason[blocked] = inputs.blocked[blocked]

    kept = ((np.asarray(proposal.keep) | in_doubt) & ~unprofitable) | ~products.eligible
    steered = ~(kept | untouchable | pinned)
    wanted = np.where(pinned, products.pinned_bid, np.where(unprofitable, 0, proposal.target))
    # A kept bid that an earlier cycle of today gave a product stays, since a bid cannot be withdrawn.
    unchanged = np.where(untouchable | np.isnan(start), live, start)
    bids = np.where(steered | pinned, on_unit(wanted, unit), unchanged)
    return Draft(
        inputs=inputs,
        policy=policy,
        vetted=vetted,
        proposal=proposal,
        forecast=forecast,
        reason=reason,
        untouchable=untouchable,
        pinned=pinned,
        steered=steered,
        start=start,
        live=live,
        unchanged=unchanged,
        lowest=np.clip(round_up(products.min_bid * MICROS, unit), unit, highest),
        highest=highest,
        bids=bids,
        target=bids / MICROS,
        priority=proposal.priority,
    )
