"""The chain from data to bid, in plain words."""

from collections.abc import Iterator
from math import isnan

from shopbid.config.models import MipThresholds
from shopbid.contracts.commands import money
from shopbid.levers import BID
from shopbid.reporting import wording
from shopbid.reporting.click_fit import ClickFit
from shopbid.reporting.evidence import Evidence
from shopbid.reporting.explanation import Explanation, Sections
from shopbid.reporting.wording import capitalised, counted, limit_words, reason_words

_LAST_CORE_COLUMN = "profit_at_target"
_WORDED_FIGURES = (
    *("conversion_rate", "conversion_rate_low", "conversion_rate_high"),
    *("own_evidence", "basket_factor", "reward_per_click"),
)
_SLOPE_IS_NOT_THE_CURVE = (
    "That slope is not the click curve below. The price of a click also rises when rivals bid more and take "
    "clicks away, which can push the slope below 0. The curve rests on changes of the bid itself, and on "
    "similar products."
)


class BidExplanation(Explanation):
    lever, noun, value_name = BID, "bid", "bid"

    def __init__(
        self, evidence: Evidence, thresholds: MipThresholds, *, detailed: bool = False, why_moved: str = ""
    ) -> None:
        super().__init__(evidence)
        self._thresholds, self._why_moved = thresholds, why_moved
        # A strategy that weighs each product's own evidence has no use for a verdict of yes or no.
        self._pools = "own_evidence" in self._plan
        self._shows_mip = detailed or not self._pools

    def _reasoning(self) -> Sections:
        return {
            "The bid": list(self._outcome()),
            "What a click is worth": list(self._worth()),
            "Enough data for a curve of its own?": list(self._mip_conditions()) if self._shows_mip else [],
            "From the strategy to the bid": list(self._steps()),
            "Forecast for a day": list(self._forecast()),
        }

    def _absence(self) -> str:
        return "It was not in that day's catalogue."

    def _money(self, amount: float) -> str:
        return "no bid" if isnan(amount) else super()._money(amount)

    def _value_words(self, value: float) -> str:
        return self._money(value)

    def _outcome(self) -> Iterator[str]:
        before, after = self._money(self._plan["current_bid"]), self._money(self._plan["bid"])
        if self._evidence.push == "unchanged":
            yield (
                "It has no known bid, and gets none."
                if self._figure("bid") is None
                else f"It stays at {after}."
            )
        else:
            yield f"Planned: from {before} to {after}. {self._fate()}"
        reason = reason_words(self._plan["reason"])
        yield f"Why: {reason}."
        if self._why_moved not in ("", f"{capitalised(reason)}."):
            yield self._why_moved

    def _worth(self) -> Iterator[str]:
        plan = self._plan
        yield f"It had {counted(plan['clicks'], 'click')} and {counted(plan['conversions'], 'sale')} to learn from."
        if (rate := self._figure("conversion_rate")) is not None:
            low, high = self._figure("conversion_rate_low"), self._figure("conversion_rate_high")
            interval = "" if low is None or high is None else f", probably between {low:.2%} and {high:.2%}"
            yield f"Its conversion rate is put at {rate:.2%}{interval}."
        if (own := self._figure("own_evidence")) is not None:
            yield f"That rests {own:.0%} on its own clicks, and for the rest on similar products."
        if self._figure("sale_profit") is None:
            yield "What a sale earns is unknown, for lack of a price or a margin."
            return
        yield f"It sells for {self._money(plan['price'])}, and a sale earns {self._money(plan['sale_profit'])}."
        if order_cost := self._figure("order_cost"):
            yield f"That is after {self._money(order_cost)} for shipping and payment, paid once an order."
        if cart_share := self._figure("cart_share"):
            yield f"It includes {cart_share:+.1%} of the price for what its buyers really take, by the cart data."
        if (reward := self._figure("reward_per_click")) is not None:
            basket = self._figure("basket_factor")
            orders = "" if basket is None else f"Orders come to {basket:.0%} of the price. "
            yield f"{orders}So a click is worth {money(reward, self._digits + 1)}."

    def _mip_conditions(self) -> Iterator[str]:
        plan, needed, verdict = self._plan, self._thresholds, self._plan["mip"]
        if self._pools:
            yield f"The strategy {self._run.plan.strategy} does not use this test, so it has no effect on the bid."
        if verdict == "mip":
            yield "Yes: it is a much-information product (MIP), which meets all three conditions."
        elif verdict == "rate-uncertain":
            yield f"No, it is a few-information product (FIP): {wording.MIP_VERDICTS[verdict]}."
        else:
            yield (
                "It has sales enough, but its own days do not show how its clicks respond to their price: "
                f"{wording.MIP_VERDICTS[verdict]}."
            )
        yield (
            f"1. {'Not met' if verdict == 'rate-uncertain' else 'Met'}: its own conversion rate, "
            f"{plan['mip_rate']:.2%}, has an interval of {plan['mip_rate_low']:.2%} to {plan['mip_rate_high']:.2%}, "
            f"which must lie within {needed.lower_factor * plan['mip_rate']:.2%} to "
            f"{needed.upper_factor * plan['mip_rate']:.2%}."
        )
        if verdict == "rate-uncertain":
            yield "Conditions 2 and 3, on its click curve, are checked only once the first is met."
        elif self._figure("mip_slope") is None:
            yield "2 and 3. Not met: its clicks and their prices vary too little to fit a click curve."
        else:
            yield (
                f"2. {'Not met' if verdict == 'slope-not-positive' else 'Met'}: the slope of its clicks on "
                f"their price, {plan['mip_slope']:.2f}, must be above 0."
            )
            if verdict != "slope-not-positive":
                yield (
                    f"3. {'Met' if verdict == 'mip' else 'Not met'}: that slope's p-value, "
                    f"{plan['mip_p_value']:.2g}, must be below {needed.significance:g}."
                )
            if self._pools:
                yield _SLOPE_IS_NOT_THE_CURVE

    def _steps(self) -> Iterator[str]:
        plan, strategy = self._plan, self._run.plan.strategy
        names = list(plan)
        limits = [name for name in names if name.startswith("after_") and self._figure(name) is not None]
        for name in names[names.index(_LAST_CORE_COLUMN) + 1 :]:
            value = self._figure(name)
            if value is not None and name not in (*_WORDED_FIGURES, *limits):
                yield wording.figure_words(name, value, money(value, self._digits + 1))
        if self._figure("strategy_bid") is None:
            yield f"The strategy {strategy} asked for no change."
        elif plan["reason"] in wording.OVERRULING_REASONS:
            yield f"The strategy {strategy} would have asked for {self._money(plan['strategy_bid'])}."
        else:
            yield f"The strategy {strategy} asked for {self._money(plan['strategy_bid'])}."
        for name in limits:
            result = f"made that {self._money(plan[name])}" if plan[name] else "left it without a bid"
            yield f"{capitalised(limit_words(name.removeprefix('after_')))} {result}."
        if not limits:
            yield "No limit moved it."
        elif self._figure("target_bid") is not None and plan["target_bid"] != plan["bid"]:
            yield f"It is heading for {self._money(plan['target_bid'])}."

    def _forecast(self) -> Iterator[str]:
        plan = self._plan
        yield f"{plan['forecast_clicks']:,.2f} clicks and {plan['forecast_conversions']:,.3f} sales."
        for label, name in (("Spend", "cost"), ("Profit", "profit")):
            planned, before = self._money(plan[f"forecast_{name}"]), self._money(plan[f"{name}_now"])
            changed = self._evidence.push != "unchanged"
            yield f"{label} {planned}{f', against {before} at the bid before' if changed else ''}."


def fit_words(fit: ClickFit | None) -> list[str]:
    if fit is None:
        return ["Its clicks and their prices vary too little to fit a curve."]
    return [
        f"Over {counted(fit.days, 'day')} with clicks, the slope is {fit.slope:.2f}, with a 95% interval of "
        f"{fit.low:.2f} to {fit.high:.2f} and a p-value of {fit.p_value:.2g}.",
        "This counts every stored day, also those that the plan left out.",
    ]
