"""The kinds of mock shop. All but the realistic one depart from the standard one in one respect."""

from dataclasses import dataclass, field, replace
from typing import Annotated, Literal, Self

from pydantic import AfterValidator, Field, model_validator

from shopbid.config.fields import Section, TextList
from shopbid.contracts.spelling import suggest
from shopbid_adapters.mock.automated_shop import Behaviour
from shopbid_adapters.mock.shop import Dynamics
from shopbid_adapters.mock.truth import Curve

_CAMPAIGN_NAMES = "ABCDE"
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
    daily_clicks: float = 0.22
    """Per product, at those bids. The default is that of Veurink's data."""
    competition: float = 1.0
    """The going price, as a multiple of what a click on such a product usually earns."""
    curve: Curve = "saturating"
    steepness: float = 1.2
    rate_decay: float = 0.0
    history_days: int = 90
    currency: str = "EUR"
    dynamics: Dynamics = _LIVELY
    realistic: bool = False
    """Whether the products become parents of variants, in a `RealisticShop`."""
    signals: str = "none"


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
    "realistic": Kind(
        "traffic, products, prices and orders vary as real advertisers' do, and budgets run out",
        conversion_rate=0.05,
        daily_clicks=0.12,
        dynamics=replace(_LIVELY, burst_spread=0.1),
        realistic=True,
        signals="usual",
    ),
}

_CONTESTED = replace(KINDS["standard"], competition=1.5, dynamics=replace(_LIVELY, season_swing=0.2))


@dataclass(frozen=True)
class AutomatedKind:
    """Each shop draws its own value between the two ends of a pair."""

    summary: str
    market: Kind = _CONTESTED
    steepness: tuple[float, float] = (0.9, 2.2)
    """In place of the market's. It decides how far above break-even the best target lies."""
    rivals_insight: float = 0.0
    """How far going prices follow each product's true value per click, from 0 to 1."""
    concentration: tuple[float, float] = (0.5, 1)
    """A power of each product's demand. At 1 the ten busiest products have half of the spend."""
    margins: tuple[float, float] = (0.12, 0.55)
    """Drawn for each category."""
    daily_conversions: tuple[float, float] = (13, 45)
    """At the merchant's target, however many products there are."""
    target: tuple[float, float] = (1.25, 3.2)
    """The merchant's, as a multiple of break-even."""
    target_of_best: float | None = None
    """In place of that, as a multiple of the best target."""
    budget_of_best: float = 8.0
    """Each campaign's budget, as a multiple of what the shop would spend at the best target."""
    campaigns: int = 3
    behaviour: Behaviour = field(default_factory=Behaviour)
    with_manual: bool = False
    """Whether the account also has a standard shop's products in a manual campaign."""


AUTOMATED_KINDS = {
    "pmax": AutomatedKind("the platform bids toward a target ROAS, and margins are 12 to 55% by category"),
    "mixed": AutomatedKind("the same, beside a manual campaign with other products", with_manual=True),
    "pmax-elastic": AutomatedKind(
        "the best target is about 1.3 times break-even",
        market=replace(_CONTESTED, competition=2.5),
        steepness=(3, 3),
        rivals_insight=0.8,
        target=(1.25, 2),
    ),
    "pmax-inelastic": AutomatedKind("the best target is about 3.5 times break-even", steepness=(0.52, 0.52)),
    "pmax-falling-rate": AutomatedKind(
        "higher bids win clicks that convert less", market=replace(_CONTESTED, rate_decay=0.5)
    ),
    "pmax-perfect": AutomatedKind(
        "the platform predicts every product's value perfectly", behaviour=Behaviour(error_spread=0)
    ),
    "pmax-erring": AutomatedKind(
        "the platform's predictions are twice as far off", behaviour=Behaviour(error_spread=0.8)
    ),
    "pmax-slow": AutomatedKind(
        "the platform closes a tenth of the gap to a target in a day", behaviour=Behaviour(settling=0.1)
    ),
    "pmax-costly-moves": AutomatedKind(
        "a moved product is badly predicted for three weeks, and loses 30% of its traffic meanwhile",
        behaviour=Behaviour(move_spread=0.6, move_days=21, move_loss=0.3),
    ),
    "pmax-close-margins": AutomatedKind("margins are 25 to 40%", margins=(0.25, 0.4)),
    "pmax-equal-margins": AutomatedKind("every margin is 30%", margins=(0.3, 0.3)),
    "pmax-small": AutomatedKind("20 conversions a month", daily_conversions=(2 / 3, 2 / 3)),
    "pmax-low-target": AutomatedKind("the merchant's target is half the best one", target_of_best=0.5),
    "pmax-high-target": AutomatedKind("the merchant's target is twice the best one", target_of_best=2),
    "pmax-right-target": AutomatedKind("the merchant's target is the best one", target_of_best=1),
    "pmax-budget": AutomatedKind(
        "one campaign, whose budget is 60% of what the best target would spend",
        target_of_best=0.75,
        budget_of_best=0.6,
        campaigns=1,
    ),
}


def _known_kind(name: str) -> str:
    if name not in (known := KINDS | AUTOMATED_KINDS):
        raise ValueError(f"is no kind of mock shop; {suggest(name, known)}")
    return name


class ShopOptions(Section):
    kind: Annotated[str, AfterValidator(_known_kind)] = Field(
        "standard",
        description=f"One of {', '.join(KINDS)}. With automated campaigns: {', '.join(AUTOMATED_KINDS)}.",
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
    signals: Literal["none", "usual", "wrong"] | None = Field(
        None,
        description="The platform's impressions, shares and bid simulations: none, usual or wrong. "
        "Only the realistic kind has them by default.",
        examples=["usual"],
    )
    campaigns: int | None = Field(
        None,
        ge=1,
        le=len(_CAMPAIGN_NAMES),
        description="How many automated campaigns such a kind has, named A, B and so on; 3 for most.",
        examples=[3],
    )
    target_campaigns: TextList = Field(
        (), description="Those whose target ROAS shopbid may set.", examples=[["A", "B", "C"]]
    )

    @property
    def automated_campaigns(self) -> tuple[str, ...]:
        kind = AUTOMATED_KINDS.get(self.kind)
        return tuple(_CAMPAIGN_NAMES[: self.campaigns or kind.campaigns]) if kind else ()

    @model_validator(mode="after")
    def _known_campaigns(self) -> Self:
        names = self.automated_campaigns
        if not names and (self.campaigns or self.target_campaigns):
            raise ValueError(f"the kind {self.kind} has no automated campaigns; choose pmax or mixed")
        if unknown := [name for name in self.target_campaigns if name not in names]:
            raise ValueError(f"target_campaigns has {unknown[0]!r}; the shop has {', '.join(names)}")
        return self

    @model_validator(mode="after")
    def _signals_need_bids(self) -> Self:
        kind = AUTOMATED_KINDS.get(self.kind)
        if kind and not kind.with_manual and self.signals not in (None, "none"):
            raise ValueError(f"the kind {self.kind} takes no bids, so it has no signals; choose mixed")
        return self
