"""The config's sections. The sample configs and the JSON Schema are generated from these."""

from collections.abc import Mapping, Sequence
from datetime import time
from itertools import pairwise
from pathlib import Path
from typing import TYPE_CHECKING, Annotated, Any, Literal, Self, TypedDict

from pydantic import AfterValidator, BeforeValidator, ConfigDict, Field, model_validator

from shopbid.config.fields import (
    Boost,
    ClockTime,
    ConfigPath,
    Currency,
    Day,
    Money,
    Rise,
    Roas,
    Section,
    Share,
    TextList,
    TimeZone,
)
from shopbid.contracts.columns import TEXT_COLUMNS
from shopbid.contracts.spelling import suggest
from shopbid.contracts.tiers import Tiers


class PriceRange(Section):
    min: float | None = Field(None, ge=0, description="The lowest regular price that matches.")
    max: float | None = Field(None, ge=0, description="The highest.")

    @model_validator(mode="before")
    @classmethod
    def _is_a_range(cls, value: Any) -> Any:
        if not value or not isinstance(value, Mapping | cls):
            raise ValueError("write a range, like {min: 50, max: 200} or {max: 20}")
        return value

    @model_validator(mode="after")
    def _ordered(self) -> Self:
        if self.max is not None and (self.min or 0) > self.max:
            raise ValueError("min is above max; swap them")
        return self


_MATCHED = dict.fromkeys(TEXT_COLUMNS, TextList) | {"price": PriceRange}
if TYPE_CHECKING:
    Conditions = Mapping[str, Sequence[str] | PriceRange]
else:
    Conditions = TypedDict("Conditions", _MATCHED, total=False)


def _known_columns(match: Any) -> Any:
    for column in match if isinstance(match, Mapping) else ():
        if column not in _MATCHED:
            raise ValueError(f"{column!r} is no catalogue column; {suggest(str(column), _MATCHED)}")
    return match


def _rounded(value: Any) -> Any:
    """A running sum may end a hair above 1."""
    return round(value, 9) if isinstance(value, float) else value


def _cumulative(shares: tuple[float, ...]) -> tuple[float, ...]:
    if not shares or not shares[0]:
        raise ValueError("must start with a share above 0, like [0.7, 0.8, 0.9, 1]")
    for day, (earlier, later) in enumerate(pairwise(shares), start=2):
        if later < earlier:
            raise ValueError(
                f"falls from {earlier:g} to {later:g} on day {day}; "
                "give all that has arrived by each day, like [0.7, 0.8, 0.9, 1]"
            )
    return shares


LagCurve = Annotated[tuple[Annotated[Share, BeforeValidator(_rounded)], ...], AfterValidator(_cumulative)]
Match = Annotated[Conditions, BeforeValidator(_known_columns)]
_MATCH = "Catalogue columns and the values, one or a list, that a product must all have; `price` takes a min and a max."


class AccountSettings(Section):
    currency: Currency | None = Field(None, description="The account's currency.", examples=["EUR"])
    timezone: TimeZone | None = Field(
        None, description="The zone of the account's days; UTC if unknown.", examples=["Europe/Amsterdam"]
    )
    conversion_lag: LagCurve | None = Field(
        None,
        description="The share of a day's conversions shown after 1, 2, ... days, and all of them after that. "
        "It replaces the platform's curve and the learned one.",
        examples=[[0.7, 0.8, 0.9, 1]],
    )


class Schedule(Section):
    at: ClockTime = Field(time(5), description="When the daily cycle runs, in the account's time zone.")
    retry_minutes: float = Field(60, gt=0, description="The wait before a failed or stale day is retried.")


class PluginChoice(Section):
    """A plugin's name, with its own options beside it."""

    model_config = ConfigDict(extra="allow")
    name: str


class Economics(Section):
    margin: Share | None = Field(
        None,
        description="Profit as a share of the regular price net of VAT, for products without a margin or cost.",
        examples=[0.25],
    )
    vat_rate: Share | None = Field(
        None,
        description="VAT included in listed prices. Required once products have costs; 0 if there is none.",
        examples=[0.21],
    )
    return_rate: Share = Field(0, description="The share of sales that is returned and earns nothing.")
    order_cost: float = Field(
        0, ge=0, description="Shipping and payment, net of VAT: paid once for each order, returned or not."
    )
    incrementality: Share = Field(
        1, gt=0, description="The share of the attributed sales that would not have happened without the ads."
    )
    conversion_value: Literal["revenue", "net-revenue", "profit", "ignore"] | None = Field(
        None,
        description="What the tag sends: revenue as listed, net-revenue without VAT, profit, or a value to ignore. "
        "Without it, values count as revenue for as long as they agree with the prices.",
        examples=["revenue"],
    )
    sheet: ConfigPath | None = Field(
        None,
        description="A sheet of item_id with margin or cost_of_goods, laid over the catalogue.",
        examples=["margins.csv"],
    )
    cart_data: bool = Field(
        True, description="Whether the reports' cart data, where there is any, corrects the margins."
    )

    @property
    def kept_share(self) -> float:
        return (1 - self.return_rate) * self.incrementality


class Capacity(Section):
    conversions: float = Field(gt=0, description="The most conversions in the window.", examples=[450])
    days: int = Field(1, ge=1, description="The length of the window.", examples=[5])


class BidRange(Section):
    min_bid: Money | None = Field(None, description="The lowest bid.", examples=[0.02])
    max_bid: Money | None = Field(None, description="The highest bid.", examples=[2.0])

    @model_validator(mode="after")
    def _ordered(self) -> Self:
        if self.min_bid and self.max_bid and self.min_bid > self.max_bid:
            raise ValueError("min_bid is above max_bid; lower one or raise the other")
        return self


class Limits(BidRange):
    max_step: Annotated[Rise, Field(gt=0)] | None = Field(0.3, description="The most a bid moves in a day.")
    max_spend_rise: Rise | None = Field(
        0.5,
        description="How far raises may take forecast spend above the last 14 days' mean, or above recent spend "
        "that paid.",
    )
    max_changes: int | None = Field(
        None, ge=0, description="The most bids changed in a day.", examples=[2500]
    )
    daily_budget: Money | None = Field(None, description="Mean daily spend to stay within.", examples=[300])
    monthly_budget: Money | None = Field(
        None, description="The most that the account spends in a calendar month.", examples=[6000]
    )
    campaign_budgets: dict[str, Money] = Field(
        {}, description="Mean daily spend to stay within, by campaign name or id.", examples=[{"Brand": 50}]
    )
    min_roas: Roas | None = Field(
        None, description="The account's lowest conversion value over cost; 5 is 500%.", examples=["500%"]
    )
    capacity: Capacity | None = Field(None, description="The most orders that the shop can handle.")
    max_report_age_days: int | None = Field(
        3, ge=1, description="The plan is held when the newest report is older than this."
    )
    max_unmatched_spend: Share | None = Field(
        0.1, description="The plan is held when this share of recent spend is missing from the catalogue."
    )
    max_shop_profit_jump: Rise | None = Field(
        0.4, description="Bids wait for approval when profit per sale moves this much across the shop."
    )
    max_product_profit_factor: float | None = Field(
        3, gt=1, description="A product's bid waits when its profit per sale moves by this factor."
    )
    tracking_shift_days: int | None = Field(
        14,
        ge=1,
        description="How long suspect conversions are left out. Broken ones stay out until approved.",
    )
    edit_days: int = Field(
        7, ge=0, le=36_500, description="How long a bid, target or label that a person edited is left alone."
    )
    max_target_step: Annotated[Rise, Field(gt=0)] | None = Field(
        0.3, description="The most a target ROAS moves at once."
    )
    target_days: int = Field(7, ge=1, le=365, description="The fewest days between two steps of a target.")
    max_target_trim: Annotated[Share, Field(gt=0)] | None = Field(
        0.08, description="The most a target falls on a day between steps, while monthly_budget binds."
    )
    min_target_factor: float | None = Field(
        1, gt=0, description="No target is set below this multiple of the campaign's break-even ROAS."
    )


class MipThresholds(Section):
    confidence: float = Field(0.95, gt=0, lt=1, description="The level of the conversion rate's interval.")
    upper_factor: float = Field(2, gt=1, description="The interval must end below this times the rate.")
    lower_factor: float = Field(0.5, ge=0, lt=1, description="It must start above this times the rate.")
    significance: float = Field(0.05, gt=0, le=1, description="The click slope's p-value must be below this.")


class Override(BidRange):
    match: Match = Field(min_length=1, description=_MATCH, examples=[{"brand": "acme"}])
    margin: Share | None = Field(None, description="Replaces any other margin or cost.", examples=[0.4])
    vat_rate: Share | None = Field(None, description="Replaces economics.vat_rate.")
    return_rate: Share | None = Field(None, description="Replaces economics.return_rate.")
    order_cost: float | None = Field(None, ge=0, description="Replaces economics.order_cost.")
    incrementality: Share | None = Field(None, gt=0, description="Replaces economics.incrementality.")
    pinned_bid: Money | None = Field(None, description="Bid this at once, within the bid range.")
    excluded: bool | None = Field(None, description="Never change these products' bids.")
    boost: Boost | None = Field(
        None, description="Bid as if a sale earned this much more; below 0 for less.", examples=["20%"]
    )
    start: Day | None = Field(None, description="The boost's first day.")
    end: Day | None = Field(None, description="The boost's last day.")

    @model_validator(mode="after")
    def _dates_are_the_boosts(self) -> Self:
        settings = {name for name, value in self if value is not None} - {"match", "start", "end"}
        if (self.start or self.end) and settings != {"boost"}:
            raise ValueError("start and end only date a boost; give the boost a rule of its own")
        if self.start and self.end and self.end < self.start:
            raise ValueError("end is before start; swap them")
        return self


class Period(Section):
    start: Day = Field(description="The first day.", examples=["2026-11-27"])
    end: Day = Field(description="The last day.", examples=["2026-11-30"])
    match: Match = Field({}, description=f"{_MATCH} Empty for all products.")

    @model_validator(mode="after")
    def _ordered(self) -> Self:
        if self.end < self.start:
            raise ValueError("end is before start; swap them")
        return self


class Promotion(Period):
    uplift: Rise = Field(
        description="The expected rise in conversion rate: 0.5 is half more.", examples=[0.5]
    )


class Holdout(Section):
    share: Share = Field(
        0, le=0.5, description="The share of items that keep your own bids, to measure the lift against."
    )


class MetricsSettings(Section):
    host: str = Field("127.0.0.1", description="The address of /metrics and /healthz.")
    port: int = Field(9464, ge=0, le=65535, description="Their port.")


Weekday = Literal["monday", "tuesday", "wednesday", "thursday", "friday", "saturday", "sunday"]


class Notifications(Section):
    shop_name: str | None = Field(
        None, max_length=60, description="Stands in each message's subject.", examples=["Acme Outdoor"]
    )
    reminder_days: int | None = Field(
        3, ge=1, description="The days between reminders of a problem; null sends none."
    )
    weekly_summary: Weekday | None = Field(
        None, description="The day on which a summary is sent.", examples=["monday"]
    )

    @model_validator(mode="before")
    @classmethod
    def _unquoted(cls, value: Any) -> Any:
        """An error quotes a wrong value but not an unknown key's, and a URL here would be a secret."""
        return {"urls": value} if isinstance(value, str) and "://" in value else value


class Policy(Section):
    """The part of the config that decides a plan."""

    account: AccountSettings = Field(
        default_factory=AccountSettings, description="Needed only where the adapter does not know these."
    )
    strategy: PluginChoice = Field(
        default_factory=lambda: PluginChoice(name="pooled"), description="How target bids are chosen."
    )
    economics: Economics = Field(default_factory=Economics, description="What a sale earns.")
    limits: Limits = Field(default_factory=Limits, description="Bounds on every plan; null lifts one.")
    overrides: tuple[Override, ...] = Field((), description="Settings for some products; later rules win.")
    ignore: tuple[Period, ...] = Field((), description="Days to learn nothing from.")
    promotions: tuple[Promotion, ...] = Field((), description="Days on which more clicks will convert.")
    tiers: Tiers | None = Field(None, description="Target-ROAS campaigns between which items may move.")
    holdout: Holdout = Field(default_factory=Holdout, description="A control group.")
    mip: MipThresholds = Field(
        default_factory=MipThresholds, description="When a product has enough data of its own."
    )
    history_days: int = Field(365, ge=14, le=1100, description="How many past days a plan learns from.")
    seed: int = Field(0, ge=0, description="Fixes every random choice.")


class Config(Policy):
    mode: Literal["dry-run", "live", "paused"] = Field(
        "dry-run", description="dry-run stores plans, live also pushes them, paused only collects reports."
    )
    state_dir: ConfigPath = Field(
        Path("state"), description="The store's folder. Relative paths start at this file's folder."
    )
    keep_plans_days: int | None = Field(
        30, ge=1, description="How many days' plans are kept for `explain`; null keeps them all."
    )
    schedule: Schedule = Field(default_factory=Schedule, description="When the daemon works.")
    adapter: PluginChoice = Field(description="Where reports come from and bids go.")
    metrics: MetricsSettings = Field(default_factory=MetricsSettings, description="For Prometheus.")
    notifications: Notifications = Field(
        default_factory=Notifications, description="Messages to the receivers in SHOPBID_NOTIFY_URLS."
    )
