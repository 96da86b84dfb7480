"""Conditions of the newest plan and its push. While bidding is paused, that plan is out of date."""

from collections.abc import Iterator

from shopbid.conditions.condition import FAILURE, Condition, Name, Situation, sentence
from shopbid.contracts.reasons import Reason
from shopbid.outlook import GoalState
from shopbid.runs import Hold, HoldKind, Run, Status

OF_PLANS = frozenset(
    {
        Name.PLAN_HELD,
        Name.MOVES_NOT_ARRIVING,
        Name.TRACKING_OUTAGE,
        Name.PUSHES_FAILING,
        Name.STEERING_PUSHES_FAILING,
        Name.TIERS_BLOCKED,
        Name.CAMPAIGN_BLOCKED,
        Name.CAMPAIGN_LOSING,
        Name.GOAL_OUT_OF_REACH,
        Name.CONTROL_FALLING,
    }
)
_LOST_CONTROL_SHARE = 0.2
_NAMED_CAMPAIGNS = 5

_HOLD_TITLES = {
    HoldKind.REPORTS_MISSING: "Reports are missing",
    HoldKind.REPORTS_STALE: "The reports are out of date",
    HoldKind.REPORTS_PARTIAL: "The reports are incomplete",
    HoldKind.CATALOG_MISMATCH: "The feed does not match the reports",
    HoldKind.SALES_MISSING: "Sales seem to be missing from the reports",
    HoldKind.SALES_REPEATED: "Orders seem to be counted twice",
    HoldKind.VALUE_MISMATCH: "Conversion values do not fit the prices",
    HoldKind.TRACKING_BREAK: "Conversion tracking looks broken",
    HoldKind.PROFIT_JUMP: "Prices or margins look wrong",
    HoldKind.BIDS_NOT_IN_FORCE: "The new bids have not been uploaded",
    HoldKind.MOVES_NOT_IN_FORCE: "Items have not arrived in their new tiers",
}
_PUSH_REMEDIES = {
    "bid": "If the same products fail every day, mend them in Google Ads or exclude them in `overrides`.",
    "tier": "Run `shopbid check`, which tests the label and the supplemental source.",
}
_TIER_OBSTACLES: dict[str, str] = {
    Reason.TIERS_NOT_READY: "A tier's campaign is paused or not steered, or its listing groups miss its label.",
    Reason.LABEL_IN_USE: "Something else has filled the custom label that the tiers need.",
}
_CAMPAIGN_OBSTACLES: dict[str, str] = {
    Reason.NO_TARGET: "without a target ROAS",
    Reason.PORTFOLIO: "whose target comes from a portfolio strategy",
    Reason.GROUP_TARGETS: "whose ad groups have targets of their own",
}


def plan_conditions(situation: Situation) -> Iterator[Condition]:
    if situation.paused or not (run := situation.last_planned):
        return
    yield from map(_held, run.plan.holds)
    yield from _tracking(run)
    yield from _pushes(run)
    yield from _obstacles(run)
    yield from _goals(run)
    share, best = run.plan.managed_spend_share, situation.best_managed_share
    if share is not None and best - share > _LOST_CONTROL_SHARE:
        yield Condition(
            Name.CONTROL_FALLING,
            "shopbid controls less of the spend",
            f"It may set the bids for {share:.0%} of the spend, down from {best:.0%} within two weeks.",
            "`shopbid plan` gives each product's reason. Look for edited bids, new products that share a "
            "group's bid, or a campaign that was switched to automatic bidding.",
            bound=best - _LOST_CONTROL_SHARE,
        )


def hold_problem(hold: Hold) -> str:
    """Both sides share a tag, a feed and the downloads, so a hold on each is one problem."""
    return str(hold.kind)


def _held(hold: Hold) -> Condition:
    cause, _, remedy = hold.message.rpartition("; ")
    if not cause:
        cause, remedy = hold.message, "mend the inputs, or run `shopbid approve` if all is as it should be"
    waiting = "the targets and tiers" if hold.steered else "the bids"
    effect = f" Until then {waiting} stay as they are." if hold.whole_plan else ""
    return Condition(
        Name.MOVES_NOT_ARRIVING if hold.kind == HoldKind.MOVES_NOT_IN_FORCE else Name.PLAN_HELD,
        _HOLD_TITLES.get(hold.kind, "The plan is held"),
        sentence(cause),
        sentence(remedy) + effect,
        subject=hold.kind,
        urgent=hold.kind == HoldKind.TRACKING_BREAK,
        problem=hold_problem(hold),
    )


def _tracking(run: Run) -> Iterator[Condition]:
    if breaks := run.plan.tracking_breaks:
        yield Condition(
            Name.TRACKING_OUTAGE,
            _HOLD_TITLES[HoldKind.TRACKING_BREAK],
            f"{sentence('; '.join(breaks))} Those days are left out of the estimates.",
            "Place a test order, and check that the tag fires once and with the right value. "
            "If it does, or has been repaired, this ends by itself.",
            urgent=True,
            problem=str(HoldKind.TRACKING_BREAK),
        )


def _pushes(run: Run) -> Iterator[Condition]:
    for lever in run.push.by_lever or ["bid"]:
        push = run.push.of(lever)
        for outcome, count in (("rejected", push.rejected), ("unconfirmed", push.unconfirmed)):
            if not count:
                continue
            yield Condition(
                Name.PUSHES_FAILING if lever == "bid" else Name.STEERING_PUSHES_FAILING,
                f"Not all {lever} changes went through",
                " ".join(
                    [
                        f"{count:,} of {push.planned:,} {lever} changes were {outcome}.",
                        *map(sentence, run.push.notes),
                    ]
                ),
                _PUSH_REMEDIES.get(lever, "Check that shopbid's login may edit the campaign."),
                subject=outcome if lever == "bid" else f"{lever} {outcome}",
                problem=FAILURE if run.status == Status.FAILED else f"pushes {lever}",
            )


def _obstacles(run: Run) -> Iterator[Condition]:
    steering = run.plan.steering
    if obstacle := steering.tiers_obstacle:
        yield Condition(
            Name.TIERS_BLOCKED,
            "No item can move between the tiers",
            _TIER_OBSTACLES.get(obstacle, sentence(obstacle)),
            "Run `shopbid check`, which names the campaign or the item and says what to change.",
            subject=obstacle,
        )
    # Only a campaign in target_campaigns has these reasons.
    for reason, which in _CAMPAIGN_OBSTACLES.items():
        if names := [repr(each.name) for each in steering.campaigns if each.reason == reason]:
            more = f" and {len(names) - _NAMED_CAMPAIGNS:,} more" * (len(names) > _NAMED_CAMPAIGNS)
            yield Condition(
                Name.CAMPAIGN_BLOCKED,
                "A campaign cannot be steered",
                f"shopbid does not change a campaign {which}: {', '.join(names[:_NAMED_CAMPAIGNS])}{more}.",
                "Give it a target of its own in Google Ads, or take it out of `target_campaigns`.",
                subject=reason,
            )


def _goals(run: Run) -> Iterator[Condition]:
    for goal in run.plan.outlook.goals:
        if goal.state == GoalState.OUT_OF_REACH:
            yield Condition(
                Name.GOAL_OUT_OF_REACH,
                "A goal cannot be met",
                sentence(goal.message),
                "See what can be reached with `shopbid plan`, and change the goal or what is in its way.",
                subject=f"{goal.name} {goal.campaign}".strip(),
            )
