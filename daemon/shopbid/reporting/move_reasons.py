"""What changed to move a bid, in words, for the report and `explain`.

A bid is a product of five factors, each of which a stored plan shows: what a click is worth, the share of that
which it pays to bid, the shift for learning, the goals, and the limits on the way. The reason for a move names those
that changed most in its direction since the plan that set the bid before.
"""

from collections.abc import Callable, Iterable, Mapping
from dataclasses import dataclass
from datetime import date, timedelta
from functools import cached_property
from math import isfinite, log, nan
from typing import Any

import pandas as pd

from shopbid.contracts.commands import money
from shopbid.contracts.money import currency_digits
from shopbid.levers import BID
from shopbid.reporting.lever_record import histories, is_pruned
from shopbid.reporting.wording import (
    OVERRULING_REASONS,
    as_sentences,
    counted,
    from_to,
    limit_words,
    reason_words,
)
from shopbid.runs import Run
from shopbid.store.ledger import Setter
from shopbid.store.parquet import read_products
from shopbid.store.store import Store

Row = Mapping[str, Any]

_CHAIN = ("reward_per_click", "best_bid", "strategy_bid", "target_bid", "bid")
_LONGEST_LOOK_BACK = timedelta(days=60)
# A second cause is named if it is at least this share of the first.
_SECOND_CAUSE = 0.5
_NOTABLE_SHIFT = 0.1
_WIDTH_OF_90_PERCENT = 3.29
_LIMITS_ON_THE_WAY = ("max_step", "bids_in_force", "approval", "max_changes", "max_spend_rise")


def move_reasons(store: Store, run: Run, plans: Mapping[int, Row]) -> dict[int, str]:
    """For these rows of the run's plan, by product number, whose bids change."""
    digits, earlier = currency_digits(run.account.currency), _earlier_plans(store, run, plans)
    traffic = _traffic_since(store, {number: day for number, (day, _) in earlier.items()}, run.day)
    reasons = {}
    for number, plan in plans.items():
        if plan["reason"] in OVERRULING_REASONS or not _is_whole(plan):
            sentences = [reason_words(plan["reason"])]
        elif number in earlier:
            (since, then), (clicks, conversions) = earlier[number], traffic[number]
            sentences = _Move(plan, since, then, clicks, conversions, digits).causes()
        else:
            sentences = _standing(plan, digits)
        reasons[number] = as_sentences(sentences)
    return reasons


def strongest_causes(causes: Iterable[tuple[float, Callable[[], str]]]) -> list[str]:
    """The words for the one or two that pushed most."""
    ranked = sorted(causes, key=lambda cause: -cause[0])
    strong = [describe() for push, describe in ranked[:2] if push >= _SECOND_CAUSE * ranked[0][0]]
    return list(dict.fromkeys(filter(None, strong)))


def _is_whole(plan: Row) -> bool:
    """Other strategies than the default need not give its figures."""
    return all(plan.get(name, nan) > 0 for name in _CHAIN)


def _earlier_plans(store: Store, run: Run, plans: Mapping[int, Row]) -> dict[int, tuple[date, Row]]:
    """The day and the row of the plan that set each bid in force, where shopbid did and that plan is kept."""
    set_on: dict[date, list[int]] = {}
    for number, history in histories(store.ledger(BID), list(plans), run.day - timedelta(1), 1).items():
        if (
            history
            and history[0].set_by == Setter.SHOPBID
            and run.day - history[0].since <= _LONGEST_LOOK_BACK
        ):
            set_on.setdefault(history[0].since, []).append(number)
    found = {}
    for day, numbers in set_on.items():
        setter = store.runs.last_planned(day)
        if setter and setter.plan.by_reason and not is_pruned(store, setter):
            rows: list[Any] = store.plans.read_products(setter.id, numbers).to_dict("records")
            for row in rows:
                comparable = _is_whole(row) and row["reason"] not in OVERRULING_REASONS
                if comparable and row["bid"] == plans[row["product"]]["current_bid"]:
                    found[row["product"]] = setter.day, row
    return found


def _traffic_since(store: Store, since: Mapping[int, date], today: date) -> dict[int, list[float]]:
    """Each product's clicks and conversions from its day on."""
    sums = pd.DataFrame(0.0, list(since), ["clicks", "conversions"])
    for day in store.reports.days():
        if day < today and (numbers := [number for number, first in since.items() if first <= day]):
            rows = read_products(store.reports.path(day), numbers, ["product", *sums]).to_pandas()
            sums = sums.add(rows.groupby("product").sum(), fill_value=0)
    return {number: sums.loc[number].tolist() for number in since}


def _standing(plan: Row, digits: int) -> list[str]:
    """Where no earlier plan explains the bid in force."""
    worth, best = money(plan["reward_per_click"], digits), money(plan["best_bid"], digits)
    evidence = (
        f"with {counted(plan['conversions'], 'sale')} from {counted(plan['clicks'], 'click')}"
        if plan["clicks"]
        else "going by similar products"
    )
    sentences = [f"{evidence}, a click's worth is put at {worth}, and profit is highest at a bid of {best}"]
    sign = 1 if plan["bid"] > plan["current_bid"] else -1
    if pulling := [name for name, pull in _pulls_on_target(plan).items() if sign * pull > 0]:
        limits = " and ".join(map(limit_words, pulling))
        sentences.append(f"because of {limits}, it heads for {money(plan['target_bid'], digits)}")
    elif shift := _shift_for_learning(plan, digits):
        sentences.append(shift)
    elif sign * (plan["best_bid"] - plan["current_bid"]) <= 0:
        sentences.append(reason_words(plan["reason"]))
    return sentences


def _shift_for_learning(plan: Row, digits: int) -> str:
    """Why the strategy asks for much more or less than the best bid, if it does."""
    asked, best = plan["strategy_bid"], plan["best_bid"]
    if abs(asked - best) <= _NOTABLE_SHIFT * best + 10**-digits:
        return ""
    if plan["reason"] == "probe":
        return f"to learn how clicks respond, it heads for {money(asked, digits)}"
    if plan["reason"] == "best-bid" and asked > best:
        return f"while the shop has had few sales, it heads for {money(asked, digits)}, so as to learn sooner"
    return reason_words(plan["reason"])


def _limits(plan: Row) -> list[str]:
    return [
        name.removeprefix("after_") for name in plan if name.startswith("after_") and isfinite(plan[name])
    ]


def _pulls_on_target(plan: Row) -> dict[str, float]:
    """The logarithm of the factor by which each goal, boost or bound moved the target bid."""
    pulls, before = {}, plan["strategy_bid"]
    for name in _limits(plan):
        if name not in _LIMITS_ON_THE_WAY and (after := plan[f"after_{name}"]) > 0:
            pulls[name], before = log(after / before), after
    return pulls


@dataclass(frozen=True)
class _Move:
    now: Row
    since: date
    then: Row
    clicks: float
    conversions: float
    digits: int

    def causes(self) -> list[str]:
        levels = [self._push(name) for name in _CHAIN]
        pushes = [after - before for before, after in zip([0, *levels], levels, strict=False)]
        words = (self._worth, self._curve, self._learning, self._goals, self._way)
        return strongest_causes(zip(pushes, words, strict=True)) or _standing(self.now, self.digits)

    @cached_property
    def _up(self) -> bool:
        return bool(self.now["bid"] > self.then["bid"])

    @property
    def _day(self) -> str:
        return f"{self.since.day} {self.since:%B}"

    def _money(self, name: str) -> str:
        return money(self.now[name], self.digits)

    def _push(self, name: str) -> float:
        """How far this figure went in the direction of the move, as a logarithm."""
        before, after = self.then.get(name, nan), self.now.get(name, nan)
        return log(after / before) * (1 if self._up else -1) if before > 0 and after > 0 else 0

    def _from_to(
        self, name: str, spell: Callable[[float, int], str] = money, digits: int | None = None
    ) -> str:
        return from_to(self.then[name], self.now[name], spell, self.digits if digits is None else digits)

    def _worth(self) -> str:
        effect = f"{'raised' if self._up else 'lowered'} a click's worth {self._from_to('reward_per_click')}"
        match max(("conversion_rate", "sale_profit", "basket_factor"), key=self._push):
            case name if self._push(name) < self._push("reward_per_click") / 3:
                return f"since {self._day}, the plan has {effect}"
            case "sale_profit" if self.now["price"] != self.then["price"]:
                return f"its price went {self._from_to('price')}, which {effect}"
            case "sale_profit":
                return f"the profit on a sale went {self._from_to('sale_profit')}, which {effect}"
            case "basket_factor":
                return f"a {'higher' if self._up else 'lower'} estimate of its order value {effect}"
        if not self._own_traffic_explains_rate():
            rates = self._from_to("conversion_rate", lambda rate, digits: f"{rate:.{digits}%}", 1)
            return f"its expected conversion rate went {rates} since {self._day}, which {effect}"
        # The plans also see late conversions of earlier clicks.
        sales = max(self.conversions, self._learned("conversions"))
        if self._up:
            return f"{counted(sales, 'sale')} since {self._day} {effect}"
        outcome = f"only {counted(sales, 'sale')}" if sales else "no sale"
        return f"{counted(self.clicks, 'click')} with {outcome} since {self._day} {effect}"

    def _learned(self, name: str) -> float:
        """A plan leaves out days in doubt, so this may be less than the reports show."""
        return float(self.now[name] - self.then[name])

    def _own_traffic_explains_rate(self) -> bool:
        """At least half of its change. An estimate as sure as one from n sales moves 1/n for each surprise."""
        low, high = (self.then.get(f"conversion_rate_{end}", nan) for end in ("low", "high"))
        if not (low > 0 and (self._learned("conversions") > 0 if self._up else self.clicks > 0)):
            return False
        surprise = self._learned("conversions") - self._learned("clicks") * self.then["conversion_rate"]
        push = surprise * (log(high / low) / _WIDTH_OF_90_PERCENT) ** 2 * (1 if self._up else -1)
        return push >= self._push("conversion_rate") / 2

    def _curve(self) -> str:
        if self._push("elasticity") > max(-self._push("cpc_share"), 0):
            gains = self._from_to("elasticity", lambda value, digits: f"{10 * value:.{digits}f}%", 1)
            response = "more" if self._up else "less"
            return (
                f"clicks seem to respond {response} to the bid than on {self._day}: "
                f"what paying 10% more adds to them went {gains}"
            )
        if self._push("cpc_share") < 0:
            shares = self._from_to("cpc_share", lambda share, digits: f"{share:.{digits}%}", 0)
            return f"since {self._day}, the expected cost of a click went {shares} of the bid"
        return f"since {self._day}, the bid that earns most went {self._from_to('best_bid')}"

    def _learning(self) -> str:
        if self.now["reason"] == "seeking-traffic":
            return reason_words(self.now["reason"])
        best = self._money("best_bid")
        if self.now["reason"] == "probe":
            above = self.now["strategy_bid"] > self.now["best_bid"]
            trial = f"{self._money('strategy_bid')}, {'above' if above else 'below'} the best bid of {best}"
            nearer = "" if above == self._up else " now only"
            return f"to learn how clicks respond, it{nearer} heads for {trial}"
        if self.then["reason"] in ("probe", "seeking-traffic"):
            return f"the trial bid of {self._day} is over, and profit is highest at {best}"
        return _shift_for_learning(self.now, self.digits)

    def _goals(self) -> str:
        now, then = _pulls_on_target(self.now), _pulls_on_target(self.then)
        changes = {name: now.get(name, 0) - then.get(name, 0) for name in now | then}
        if not changes:
            return ""
        limit = (max if self._up else min)(changes, key=changes.__getitem__)
        if limit not in now:
            return f"it is no longer moved by {limit_words(limit)}"
        return f"{limit_words(limit)} moved its target bid {self._from_to('target_bid')}"

    def _way(self) -> str:
        if not (limits := [name for name in _limits(self.then) if name in _LIMITS_ON_THE_WAY]):
            return ""
        target = self._money("target_bid")
        progress = "reaches its target bid" if target == self._money("bid") else f"goes on toward {target}"
        return f"it {progress}, after {limit_words(limits[-1])} held it back on {self._day}"
