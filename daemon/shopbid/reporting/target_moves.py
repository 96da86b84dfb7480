"""Each campaign's last change of target, and what changed to cause it, for the report and `explain`.

A target is a product of three factors: break-even, the best target's margin over that, and whatever keeps the target
off the best one. The reason names those that changed most in the move's direction since the plan that set it before.
"""

from collections.abc import Callable, Collection, Mapping, Sequence
from dataclasses import dataclass
from datetime import date, timedelta
from functools import cache
from math import log, nan
from typing import Any

from shopbid.levers import TARGET
from shopbid.outlook import GoalState, Outlook
from shopbid.reporting.move_reasons import strongest_causes
from shopbid.reporting.steering_wording import limit_words, roas, target_reason
from shopbid.reporting.wording import as_sentences, from_to
from shopbid.runs import Run
from shopbid.store.store import Store

Row = Mapping[str, Any]

_LONGEST_LOOK_BACK = timedelta(days=90)
_LIMITS_ON_THE_WAY = ("max_target_step", "target_days", "learning", "max_spend_rise")
# Targets are rounded, so one that is this near the best one is not held off it.
_NEAR_BEST = 0.005


@dataclass(frozen=True)
class TargetMove:
    day: date
    before: float
    after: float
    why: str


def last_target_moves(
    store: Store, newest: Run, runs: Sequence[Run], keys: Collection[str]
) -> dict[str, TargetMove]:
    """By campaign: the move that this run plans, or else the one of shopbid's that set the target in force."""
    pushed = [
        run
        for run in runs
        if run.id < newest.id
        and run.push.of(TARGET.name).applied
        and newest.day - run.day <= _LONGEST_LOOK_BACK
    ]

    @cache
    def plan_of(run_id: int) -> dict[str, Any]:
        rows: list[Any] = store.steering.read_campaigns(run_id).to_dict("records")
        return {row["key"]: row for row in rows}

    def setter(key: str, later: Run) -> Run | None:
        """The run that set the target that a later one found."""
        earlier = (run for run in pushed if run.id < later.id and _moves(plan_of(run.id).get(key)))
        run = next(earlier, None)
        found = plan_of(later.id)[key]["current_target_roas"]
        return run if run and roas(plan_of(run.id)[key]["target_roas"]) == roas(found) else None

    moves = {}
    for key in plan_of(newest.id).keys() & keys:
        plan = plan_of(newest.id)[key]
        if run := (
            newest if _moves(plan) else setter(key, newest) if plan["current_target_roas"] > 0 else None
        ):
            move = _Move(now := plan_of(run.id)[key], run.plan.outlook)
            before = setter(key, run)
            causes = move.causes(before.day, plan_of(before.id)[key]) if before else move.standing()
            moves[key] = TargetMove(
                run.day, now["current_target_roas"], now["target_roas"], as_sentences(causes)
            )
    return moves


def _moves(plan: Row | None) -> bool:
    return bool(plan and abs(plan["target_roas"] - plan["current_target_roas"]) > 0)


def _is_whole(plan: Row) -> bool:
    return all(plan[name] > 0 for name in ("break_even_roas", "best_target_roas"))


@dataclass(frozen=True)
class _Move:
    now: Row
    outlook: Outlook

    def standing(self) -> list[str]:
        """Where no earlier plan explains the target in force."""
        now = self.now
        if now["limited_by"] == "tracking_break" or not _is_whole(now):
            return [
                f"it moves because of {limit_words(now['limited_by'])}"
                if now["limited_by"]
                else target_reason(now)
            ]
        if forced := self._forced():
            return [forced]
        best = (
            f"its items break even at a ROAS of {roas(now['break_even_roas'])}, "
            f"and profit is highest at a target of {roas(now['best_target_roas'])}"
        )
        return [best, self._trial()] if self._past_best else [best]

    def causes(self, since: date, then: Row) -> list[str]:
        now, day = self.now, f"{since.day} {since:%B}"
        if (
            now["limited_by"] == "tracking_break"
            or not (_is_whole(now) and _is_whole(then))
            or self._forced()
        ):
            return self.standing()
        causes: list[tuple[float, Callable[[], str]]] = [
            (self._push(then["best_target_roas"], now["best_target_roas"]), lambda: self._best(then, day)),
            (self._push(then["target_roas"], then["best_target_roas"]), lambda: self._released(then, day)),
            (self._push(now["best_target_roas"], now["target_roas"]), self._trial),
        ]
        return strongest_causes(causes if self._past_best else causes[:2]) or self.standing()

    @property
    def _up(self) -> bool:
        return bool(self.now["target_roas"] > self.now["current_target_roas"])

    def _push(self, before: float, after: float) -> float:
        """How far a figure went in the direction of the move, as a logarithm."""
        return log(after / before) * (1 if self._up else -1) if before > 0 and after > 0 else 0

    def _best(self, then: Row, day: str) -> str:
        now = self.now

        def push(name: str) -> float:
            return self._push(then.get(name, nan), now.get(name, nan))

        def change(name: str, factor: float = 1, digits: int = 0) -> str:
            return from_to(
                factor * then[name], factor * now[name], lambda value, digits: f"{value:.{digits}%}", digits
            )

        effect = f"{'raised' if self._up else 'lowered'} its best target {change('best_target_roas')}"
        if push("break_even_roas") >= push("best_target_roas") / 2:
            items = (
                ""
                if now["items"] == then["items"]
                else f", with {now['items']:,} items in place of {then['items']:,}"
            )
            return (
                f"what it sells has a {'lower' if self._up else 'higher'} margin than on {day}{items}: "
                f"break-even went {change('break_even_roas')}, which {effect}"
            )
        if -push("elasticity") >= push("best_target_roas") / 2:
            return (
                f"its sales seem to respond {'less' if self._up else 'more'} to spend than on {day}: the gain in sales "
                f"from 10% more spend went {change('elasticity', 0.1, 1)}, which {effect}"
            )
        return f"its results since {day} have {effect}"

    def _released(self, then: Row, day: str) -> str:
        """Why the target before was off the best one."""
        best, limit = roas(self.now["best_target_roas"]), then["limited_by"]
        if limit in _LIMITS_ON_THE_WAY:
            return f"it goes on toward its best target of {best}, after {limit_words(limit)} held it back on {day}"
        if limit:
            return f"since {day}, {limit_words(limit)} lets it come nearer its best target of {best}"
        if then["reason"] == "probe":
            return f"the trial target of {day} is over, and profit is highest at {best}"
        return ""

    @property
    def _past_best(self) -> bool:
        return self._push(self.now["best_target_roas"], self.now["target_roas"]) > _NEAR_BEST

    @property
    def _place(self) -> str:
        return f"{'above' if self._up else 'below'} its best target of {roas(self.now['best_target_roas'])}"

    def _forced(self) -> str:
        """A goal or a bound that takes the target past the best one decides it alone."""
        limit, campaign = self.now["limited_by"], ("", self.now["key"], self.now["campaign"])
        limits = [limit]
        if limit in _LIMITS_ON_THE_WAY:
            # A plan names only the last limit, so this one may hide a goal. Goals only ever raise a target.
            goals = (goal for goal in self.outlook.goals if goal.state != GoalState.SLACK and self._up)
            limits = [goal.name for goal in goals if goal.campaign in campaign]
        words = " and ".join(dict.fromkeys(map(limit_words, limits)))
        return f"it goes {self._place} because of {words}" if words and self._past_best else ""

    def _trial(self) -> str:
        if self.now["reason"] == "probe":
            return f"to learn how sales respond, it tries a target {self._place}"
        return f"it goes {self._place} because of {limit_words('boost')}" if self.outlook.boost_cost else ""
