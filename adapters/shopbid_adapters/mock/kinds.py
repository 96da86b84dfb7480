"""The kinds of mock shop. Each departs from the standard one in one respect."""

from dataclasses import dataclass, replace
from typing import Annotated

from pydantic import AfterValidator, Field

from shopbid.config.fields import Section
from shopbid.contracts.spelling import suggest
from shopbid_adapters.mock.shop import Dynamics
from shopbid_adapters.mock.truth import Curve

_LIVELY = Dynamics(
    weekdays=(1.12, 1.06, 1.02, 0.98, 0.88, 0.84, 1.10),
    day_spread=0.08,
    burst_spread=0.3,
    order_spread=0.45,
    late_share=0.4,
    old_bid_spread=0.05,
)


@dataclass(frozen=True)
class Kind:
    summary: str
    median_price: float = 50.0
    margin: float = 0.25
    conversion_rate: float = 0.027
    """Over all clicks, at the merchant's own bids."""
    competition: float = 1.0
    """The going price, as a multiple of what a click on such a product usually earns."""
    curve: Curve = "saturating"
    steepness: float = 1.2
    rate_decay: float = 0.0
    history_days: int = 90
    currency: str = "EUR"
    dynamics: Dynamics = _LIVELY


KINDS = {
    "standard": Kind("a long-tail shop with the shape of the thesis's data"),
    "low-value": Kind("a click earns about 0.09, against keen rivals", median_price=13, competition=1.4),
    "high-value": Kind("a click earns about 2, against mild rivals", median_price=300, competition=0.6),
    "no-history": Kind("the shop has never advertised", history_days=0),
    "power-law": Kind("clicks never saturate", curve="power-law", steepness=0.8),
    "s-shaped": Kind(
        "clicks start suddenly and soon saturate", curve="s-shaped", steepness=3, competition=0.6
    ),
    "falling-rate": Kind("higher bids win clicks that convert less", rate_decay=0.8),
    "seasonal": Kind(
        "traffic and conversion rates swing by 35% over 120 days",
        dynamics=replace(_LIVELY, season_swing=0.35),
    ),
    "rival": Kind(
        "a rival resets each category's prices monthly", dynamics=replace(_LIVELY, rival_spread=0.5)
    ),
    "high-rate": Kind(
        "half of all clicks convert, and an order is worth about 1",
        median_price=1,
        margin=0.6,
        conversion_rate=0.5,
    ),
    "yen": Kind("prices and bids are whole yen", median_price=7500, currency="JPY"),
}


def _known_kind(name: str) -> str:
    if name not in KINDS:
        raise ValueError(f"is no kind of mock shop; {suggest(name, KINDS)}")
    return name


class ShopOptions(Section):
    kind: Annotated[str, AfterValidator(_known_kind)] = Field(
        "standard", description=f"One of {', '.join(KINDS)}."
    )
    products: int = Field(14_003, ge=1, le=5_000_000, description="The size of the catalogue.")
    history_days: int | None = Field(
        None,
        ge=0,
        le=1100,
        description="Days of reports from before the first cycle; 90 for all kinds but no-history.",
        examples=[330],
    )
    old_bid_factor: float = Field(
        1, ge=0, le=100, description="Multiplies the shop's own bids: 0.2 is far too low, 5 far too high."
    )
