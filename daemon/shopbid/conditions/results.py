"""Conditions of what the reports show: their age, the spend and the profit."""

from collections.abc import Iterator
from math import sqrt

from shopbid.conditions.condition import Condition, Name, Situation
from shopbid.runs import AccountSummary, HoldKind, Run, Totals

OF_RESULTS = frozenset({Name.REPORTS_STALE, Name.SPEND_SPIKE, Name.SPEND_COLLAPSE, Name.SUSTAINED_LOSS})

_USUAL_DAYS = 14
_STALE_DAYS = 3
_SPIKE_FACTOR, _COLLAPSE_FACTOR = 2.5, 0.25
# With fewer clicks a day, such a factor or a loss is chance.
_SPEND_CLICKS, _LOSS_CLICKS = 30, 10
_CAMPAIGN_LOSS_SHARE = 0.1
_DOUBTS = (HoldKind.SALES_MISSING, HoldKind.SALES_REPEATED, HoldKind.VALUE_MISMATCH, HoldKind.TRACKING_BREAK)


def result_conditions(situation: Situation) -> Iterator[Condition]:
    planned = situation.last_planned
    if run := situation.last_read:
        steers = bool(planned and any(each.steered for each in planned.plan.steering.campaigns))
        for subject, side, ads in _sides(run):
            # Old reports hold nothing up where shopbid only gives advice.
            if steers or not subject:
                yield from _stale(run, side, subject, situation.max_report_age_days or 0)
            yield from _spend(run.account, side, subject, ads)
            if not tracking_in_doubt(situation, steered=side is run.account.steered):
                yield from _loss(run.account, side, subject, ads)
    if planned and not (situation.paused or tracking_in_doubt(situation, steered=True)):
        yield from _losing_campaigns(planned)


def tracking_in_doubt(situation: Situation, *, steered: bool) -> bool:
    """Whether a loss may be the tag's, and not the shop's."""
    if not (run := situation.last_planned):
        return False
    held = any(hold.kind in _DOUBTS and hold.steered == steered for hold in run.plan.approvable)
    return held or (run.day - situation.tracking_faulty_until[steered]).days <= _USUAL_DAYS + 1


def newest_cost(run: Run, subject: str) -> float | None:
    return next(
        (side.last_day.cost for name, side, _ in _sides(run) if name == subject and side.last_day), None
    )


def _sides(run: Run) -> Iterator[tuple[str, AccountSummary, str]]:
    """The subject, the figures and their name. An account without bids has the same figures twice."""
    account = run.account
    if account.steered and not _same(account, account.steered):
        yield "", account, "the campaigns that take bids"
        yield "steered", account.steered, "the automated campaigns"
    else:
        yield "", account.steered or account, "the ads"


def _same(one: AccountSummary, other: AccountSummary) -> bool:
    return (one.last_day, one.usual_day) == (other.last_day, other.usual_day)


def _stale(run: Run, side: AccountSummary, subject: str, allowed_days: int) -> Iterator[Condition]:
    if side.newest_report and (age := (run.day - side.newest_report).days) >= max(_STALE_DAYS, allowed_days):
        yield Condition(
            Name.REPORTS_STALE,
            "The reports are out of date",
            f"The newest report is of {side.newest_report}, {age} days before the last cycle.",
            "Check whatever downloads the reports. Past `limits.max_report_age_days`, the plan is held.",
            subject=subject,
            problem=str(HoldKind.REPORTS_STALE),
        )


def _spend(account: AccountSummary, side: AccountSummary, subject: str, ads: str) -> Iterator[Condition]:
    if not (last := side.last_day):
        return
    usual, whose, factor = side.usual_day, "a usual day", _SPIKE_FACTOR
    if not (usual and usual.cost > 0):
        # A side that has only just begun to spend adds all of that to what the other costs.
        other = account if subject else account.steered
        usual = other.usual_day if other else None
        whose, factor = "a usual day of the whole account", _SPIKE_FACTOR - 1
    if not (usual and usual.cost > 0):
        return
    cause = (
        f"On {side.newest_report} {ads} cost {account.amount(last.cost)}, "
        f"and {whose} costs {account.amount(usual.cost)}."
    )
    most, least = factor * usual.cost, _COLLAPSE_FACTOR * usual.cost
    if last.cost > most and last.clicks >= _SPEND_CLICKS:
        remedy = (
            "Look for a sale, a new campaign, a lowered target or a raised budget. If the largest moves in "
            "`shopbid report` are the cause, run `shopbid rollback` and set `limits.daily_budget`."
        )
        yield Condition(Name.SPEND_SPIKE, "Spend has jumped", cause, remedy, subject, urgent=True, bound=most)
    if usual is side.usual_day and last.cost < least and usual.clicks >= _SPEND_CLICKS:
        remedy = (
            "Check billing, the campaigns' status, and disapprovals in Merchant Center. "
            "If bids fell, `shopbid check` shows the margins behind them."
        )
        yield Condition(
            Name.SPEND_COLLAPSE, "Spend has collapsed", cause, remedy, subject, urgent=True, bound=least
        )


def _loss(account: AccountSummary, side: AccountSummary, subject: str, ads: str) -> Iterator[Condition]:
    if (usual := side.usual_day) and usual.clicks >= _LOSS_CLICKS and _loses_beyond_chance(usual):
        yield Condition(
            Name.SUSTAINED_LOSS,
            "The ads are losing money",
            f"Over two weeks {ads} lost {account.amount(-usual.profit)} a day on a spend of "
            f"{account.amount(usual.cost)}, with an allowance for late conversions.",
            "Compare the margins and orders in `shopbid check` with your books, and find the loss-makers in "
            "`shopbid report`. Look for pinned bids, a `min_bid`, a boost or a target below break-even. "
            "Before shopbid is live, the loss is that of your own settings.",
            subject,
            urgent=True,
        )


def _loses_beyond_chance(day: Totals) -> bool:
    """Whether the orders fall short of breaking even by more than a standard deviation."""
    orders, earned = day.conversions * _USUAL_DAYS, day.profit + day.cost
    if day.profit >= 0 or earned <= 0:
        return day.profit < 0
    needed = orders * day.cost / earned
    return needed - orders >= sqrt(needed)


def _losing_campaigns(run: Run) -> Iterator[Condition]:
    losing = [
        each
        for each in run.plan.steering.campaigns
        if each.steered and (each.profit or 0) < -_CAMPAIGN_LOSS_SHARE * (each.cost or 0)
    ]
    for campaign in sorted(losing, key=lambda each: each.profit or 0):
        yield Condition(
            Name.CAMPAIGN_LOSING,
            "A campaign is losing money",
            f"Over four weeks {campaign.name!r} lost {run.account.amount(-(campaign.profit or 0))} "
            f"a day on a spend of {run.account.amount(campaign.cost or 0)}.",
            "Soon after you go live this is the old target's loss, and each step reduces it. If it lasts, "
            "check the margins; `shopbid explain --campaign` says what holds the target back.",
            subject=campaign.name,
        )
