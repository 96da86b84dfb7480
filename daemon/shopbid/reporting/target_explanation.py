"""Why a campaign has its target, and which target would earn most, in plain words."""

from collections.abc import Iterator, Mapping
from typing import Any

from shopbid.contracts.money import MICROS
from shopbid.contracts.notices import Notice, NoticeKind
from shopbid.levers import TARGET
from shopbid.reporting import steering_wording, wording
from shopbid.reporting.evidence import Evidence
from shopbid.reporting.explanation import Explanation, Sections
from shopbid.reporting.lever_record import PastValue
from shopbid.reporting.steering_wording import roas
from shopbid.reporting.target_moves import TargetMove


class TargetExplanation(Explanation):
    lever, noun, value_name = TARGET, "target", "target_roas"

    def __init__(
        self, evidence: Evidence, notices: Mapping[Notice, list[PastValue]], move: TargetMove | None
    ) -> None:
        super().__init__(evidence)
        self._notices, self._move = notices, move

    def facts(self) -> dict[str, Any]:
        facts = super().facts()
        notices = [
            vars(notice)
            | {"since": past.since, "value": past.micros / MICROS, "set_by": past.set_by.name.lower()}
            for notice, history in self._notices.items()
            for past in history
        ]
        return {"key": facts.pop("campaign"), "campaign": facts.pop("title"), **facts, "notices": notices}

    def _reasoning(self) -> Sections:
        return {
            "The target": list(self._outcome()),
            "The last four weeks": list(self._results()),
            "The best target": list(self._best()),
        }

    def _value_words(self, value: float) -> str:
        return roas(value, "none")

    def _record(self) -> Sections:
        lines = [_notice_line(notice, past) for notice, history in self._notices.items() for past in history]
        return super()._record() | {"Notices to the platform": lines}

    def _outcome(self) -> Iterator[str]:
        plan = self._plan
        before, after = (roas(plan[name], "no target") for name in ("current_target_roas", "target_roas"))
        if self._evidence.push != "unchanged":
            yield f"Planned: from {before} to {after}. {self._fate()}"
        else:
            yield (f"It stays at {after}." if self._figure("target_roas") else "It gets no target.")
        yield f"Why: {steering_wording.target_reason(plan)}."
        if plan["limited_by"]:
            yield f"It was bound by {steering_wording.limit_words(plan['limited_by'])}."
        if (move := self._move) and self._evidence.push != "unchanged":
            yield move.why
        elif move:
            yield f"On {move.day} it went from {roas(move.before)} to {roas(move.after)}. {move.why}"

    def _results(self) -> Iterator[str]:
        plan = self._plan
        if not self._figure("cost"):
            yield "No cost is reported for it."
            return
        conversions = wording.counted(round(self._figure("conversions") or 0), "conversion")
        yield f"It has {wording.counted(plan['items'], 'item')}, and about {conversions} a month."
        yield f"It cost {self._money(plan['cost'])} a day, at a ROAS of {roas(plan['roas'])}."
        if other_cost := round(self._figure("other_cost") or 0, self._digits):
            yield f"Of that cost, {self._money(other_cost)} went to ads that showed no product."
        if (profit := self._figure("profit")) is not None:
            yield f"After ads it {'earned' if profit >= 0 else 'lost'} {self._money(abs(profit))} a day."

    def _best(self) -> Iterator[str]:
        plan = self._plan
        break_even, elasticity, best = map(
            self._figure, ("break_even_roas", "elasticity", "best_target_roas")
        )
        if break_even:
            yield f"Given its items' margins, it breaks even at a ROAS of {roas(break_even)}."
        if not (best and break_even and elasticity):
            yield "No best target is known: that takes reported sales, with margins that leave a profit."
            return
        yield (
            f"Its elasticity is put at {elasticity:.2f}: 1% more cost brings {elasticity:.2f}% more value. So the last "
            f"of its spend returns only {elasticity:.0%} of its average ROAS, and it is that last part that must "
            "break even."
        )
        # Of the figures as printed, so that a reader's own sum agrees.
        quotient = round(break_even, 2) / (round(elasticity, 2) or elasticity)
        yield f"Profit peaks at break-even / elasticity: {roas(break_even)} / {elasticity:.2f} = {roas(quotient)}."
        yield (
            "The elasticity is uncertain and changes with spend, and a campaign may miss its target. Allowing for "
            f"that, the best target is {roas(best)}, with a 90% range of {roas(plan['best_target_low'])} to "
            f"{roas(plan['best_target_high'])}."
        )
        if (gain := self._figure("gain")) is None:
            return
        if round(gain, self._digits) <= 0:
            yield "It is already so near the best that no gain is expected."
        else:
            yield (
                f"It would earn about {self._money(gain)} a day more there, with a 90% range of "
                f"{self._money(plan['gain_low'])} to {self._money(plan['gain_high'])}."
            )


def _notice_line(notice: Notice, past: PastValue) -> str:
    if notice.kind == NoticeKind.EXCLUSION:
        name, effect = "Data exclusion", "the conversions are wrong"
    else:
        name, effect = "Seasonality adjustment", f"conversion rate {past.micros / MICROS - 1:+.0%}"
    return (
        f"{past.since}  {name}, {notice.first_day} to {notice.last_day}: "
        f"{effect if past.micros else 'removed'} ({wording.SETTERS[past.set_by]})"
    )
