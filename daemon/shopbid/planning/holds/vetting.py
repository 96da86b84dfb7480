"""Put every doubt together: the record that a strategy may see, and what waits."""

from collections.abc import Mapping
from dataclasses import dataclass, field, replace
from datetime import date

import numpy as np

from shopbid.config.models import Policy
from shopbid.contracts.arrays import Floats
from shopbid.contracts.money import MICROS, from_micros
from shopbid.contracts.record import History, Products, Record
from shopbid.planning.carts import CartData, with_carts
from shopbid.planning.discounts import with_discounts
from shopbid.planning.earnings import by_prices, with_earnings
from shopbid.planning.holds.levels import LevelBound, Spending
from shopbid.planning.holds.prices import PriceDoubt, check_prices
from shopbid.planning.holds.reports import data_holds, without_filtered_days
from shopbid.planning.holds.tracking import Tracking, TrackingBreak, check_tracking
from shopbid.planning.holds.uploads import Uploads, check_uploads
from shopbid.planning.inputs import Memory, PlanInputs
from shopbid.planning.special_days import promotion_uplift, without_special_days
from shopbid.runs import Hold, HoldKind
from shopbid.stats.mip import check_mip

# An approval of these changes what is believed from then on.
LASTING_KINDS = frozenset(
    {
        HoldKind.SALES_MISSING,
        HoldKind.SALES_REPEATED,
        HoldKind.VALUE_MISMATCH,
        HoldKind.TRACKING_BREAK,
        HoldKind.BIDS_NOT_IN_FORCE,
    }
)


@dataclass(frozen=True, eq=False)
class Vetted:
    record: Record
    holds: tuple[Hold, ...]
    lifted: frozenset[HoldKind]
    """What would be held, had the operator not approved it."""
    breaks: tuple[TrackingBreak, ...]
    faulty_spans: tuple[tuple[date, date], ...]
    """The first and last day of each fault in tracking, past or present."""
    worthless: Hold | None
    """Why nothing can be said of what a click is worth."""
    prices: PriceDoubt
    confirmed_bids: Floats
    """What the reports show to be in force, where the ledger says otherwise or nothing; NaN elsewhere."""
    level_bounds: list[LevelBound]
    carts: CartData | None = None
    campaign_factors: Mapping[str, float] = field(default_factory=dict)
    """Those for `Memory` that are sound today."""

    @property
    def held(self) -> bool:
        return any(hold.whole_plan for hold in self.holds)


def vet(inputs: PlanInputs, policy: Policy) -> Vetted:
    vetted, memory = _vet(inputs, policy), inputs.memory
    if lasting := vetted.lifted & LASTING_KINDS:
        memory = replace(memory, accepted=memory.accepted | {(kind, inputs.today) for kind in lasting})
        again = _vet(replace(inputs, memory=memory), policy)
        return replace(again, lifted=vetted.lifted)
    return vetted


def _vet(inputs: PlanInputs, policy: Policy) -> Vetted:
    prices = check_prices(inputs, policy.limits)
    holds = [*data_holds(inputs, policy.limits), prices.hold]
    if prices.hold in inputs.approved:
        prices = PriceDoubt(*np.zeros((2, len(inputs.products)), dtype=bool))
    products = _without_doubtful_prices(inputs.products, prices)

    history, filtered = without_filtered_days(without_special_days(inputs.history, inputs.products, policy))
    tracking, discount_uplift = _tracking(history, products, policy, inputs.memory)
    # While every price is in doubt, values are bound to disagree with them.
    fault = tracking.fault
    if fault and fault.kind == HoldKind.VALUE_MISMATCH and prices.waiting.all():
        fault = None
    holds += [None if inputs.refused_pull else filtered, fault]
    holds += [found.hold for found in tracking.breaks if found.ongoing]

    bids = from_micros(inputs.live_micros if inputs.start_micros is None else inputs.start_micros)
    uploads = _uploads(inputs, tracking.history, products, bids)
    history, uplift = uploads.history, promotion_uplift(inputs.products, policy, inputs.today)
    history, products, carts = with_carts(history, products, policy.economics)
    record = Record(
        today=inputs.today,
        products=products,
        history=history,
        bids=bids,
        first_bids=uploads.opening,
        mip=check_mip(history, policy.mip),
        uplift=uplift,
        discount_uplift=np.where(uplift > 1, 1, discount_uplift),
        billable_unit=inputs.billable_unit_micros / MICROS,
        max_step=policy.limits.max_step,
        seed=policy.seed,
    )
    found = [hold for hold in (*holds, uploads.hold) if hold]
    standing = tuple(hold for hold in found if hold not in inputs.approved)
    return Vetted(
        record=record,
        holds=standing,
        lifted=frozenset({hold.kind for hold in found} - {hold.kind for hold in standing}),
        breaks=tracking.breaks,
        faulty_spans=tracking.faulty_spans,
        worthless=tracking.fault or (None if history.rows.trusted.any() else filtered),
        prices=prices,
        confirmed_bids=uploads.confirmed,
        level_bounds=_level_bounds(record, tracking.breaks, inputs.offline),
        carts=carts,
    )


def _without_doubtful_prices(products: Products, prices: PriceDoubt) -> Products:
    """An unknown price teaches nothing, so one bad product cannot move the others."""
    if prices.waiting.all() or not prices.waiting.any():
        return products
    price, regular_price = np.where(prices.waiting, np.nan, [products.price, products.regular_price])
    return replace(products, price=price, regular_price=regular_price)


def _tracking(
    history: History, products: Products, policy: Policy, memory: Memory
) -> tuple[Tracking, Floats]:
    """Discounts explain some shifts, and are then learned again from the days that are left."""
    history, discount_uplift = with_discounts(history, products)
    tracking = check_tracking(history, products, policy, memory)
    if tracking.history is not history:
        history, discount_uplift = with_discounts(tracking.history, products)
    if tracking.fault and tracking.fault.kind == HoldKind.VALUE_MISMATCH:
        # Bids stay, but the figures beside them should not be absurd.
        history = with_earnings(history, products, by_prices(policy.economics))
    return replace(tracking, history=history), discount_uplift


def _uploads(inputs: PlanInputs, history: History, products: Products, bids: Floats) -> Uploads:
    earlier_bids = inputs.earlier_bids
    if earlier_bids is None:
        earlier_bids = history.bids[0].astype(float) if history.days else bids
    if not inputs.offline:
        return Uploads(history, earlier_bids, np.full(len(bids), np.nan))
    approved_on = [day for kind, day in inputs.memory.accepted if kind == HoldKind.BIDS_NOT_IN_FORCE]
    approved_until = max((history.day_index(day) - 1 for day in approved_on), default=-1)
    return check_uploads(history, bids, earlier_bids, products.price, approved_until)


def _level_bounds(record: Record, breaks: tuple[TrackingBreak, ...], offline: bool) -> list[LevelBound]:
    undecided = [found for found in breaks if found.may_be_real]
    if not undecided and not offline:
        return []
    spending = Spending(record.history, record.products, record.first_bids)
    return [*map(spending.in_doubt, undecided), *(spending.budgets() if offline else ())]
