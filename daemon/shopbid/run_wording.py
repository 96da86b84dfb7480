"""What a run did, in words."""

from collections.abc import Mapping

from shopbid.contracts.tier_advice import TierAdvice
from shopbid.runs import AccountSummary, CampaignSummary, Gain, Lift, PushSummary, Run, Status

_NOUNS = {"tier": "label"}


def counted(by_lever: Mapping[str, int]) -> str:
    """Like "3 bids, 1 target and 20 labels". If all counts are 0, it names the first lever."""
    shown = {lever: count for lever, count in by_lever.items() if count} or {next(iter(by_lever), "bid"): 0}
    *others, last = (
        f"{count:,} {_NOUNS.get(lever, lever)}{'s' * (count != 1)}" for lever, count in shown.items()
    )
    return f"{', '.join(others)} and {last}" if others else last


def _changes(push: PushSummary, outcome: str) -> str:
    return counted({lever: getattr(push.of(lever), outcome) for lever in push.by_lever or ["bid"]})


def run_summary(run: Run) -> str:
    """One sentence on what happened."""
    holds, push = [hold.message for hold in run.plan.holds], run.push
    unchanged = "no bid changed" if set(push.by_lever) <= {"bid"} else "nothing changed"
    if run.status == Status.FAILED:
        return run.error
    if run.status == Status.HELD:
        return f"held, so {unchanged}: {'; '.join(holds)}"
    if run.repeated:
        return "; ".join([f"nothing new since this run, so {unchanged}", *holds])
    if run.status == Status.PAUSED:
        return "reports collected; bidding is paused"
    if run.status == Status.DRY_RUN:
        outcome = f"{_changes(push, 'planned')} would change; nothing was pushed"
    else:
        others = {"rejected": push.rejected, "deferred": push.deferred, "unconfirmed": push.unconfirmed}
        counts = [f"{count:,} {name}" for name, count in others.items() if count]
        outcome = ", ".join([f"{_changes(push, 'applied')} changed", *counts])
    return "; ".join([outcome, *holds, *run.plan.notes, *push.notes])


def percent(roas: float | None) -> str:
    return "-" if roas is None else f"{roas:.0%}"


def campaign_sentence(campaign: CampaignSummary, digits: int) -> str:
    name = f"Campaign {campaign.name!r}" if campaign.name else "The account"
    if not campaign.cost:
        return f"{name} has spent nothing in the last four weeks."
    profit = campaign.profit or 0
    text = (
        f"{name} makes a {'loss' if profit < 0 else 'profit'} of {abs(profit):,.{digits}f} a day "
        f"on {campaign.cost:,.{digits}f} of ads"
    )
    if campaign.break_even_roas:
        text += f", and breaks even at a ROAS of {percent(campaign.break_even_roas)}"
    if campaign.best_target_roas is None or campaign.gain is None:
        return f"{text}.\nIts reports do not tell its best target yet."
    best, now = map(percent, (campaign.best_target_roas, campaign.current_target_roas))
    if campaign.current_target_roas:
        text += f".\nIts best target is {best} (now {now})"
    else:
        text += f".\nIt has no known target ROAS. If Google bid by one, the best would be {best}"
    if round(campaign.gain, digits) <= 0:
        return f"{text}, which would add nothing."
    return f"{text}, which would add {_gain(campaign, digits)}."


def tier_sentence(advice: TierAdvice, digits: int) -> str:
    text = f"Tiers: {advice.conversions:,.0f} conversions in 30 days are"
    if advice.count < 2:
        return f"{text} too few, or the items too alike, for more than one tier."
    return f"{text} enough for {advice.count} tiers, which would add {_gain(advice, digits)} to the best single target."


def _gain(of: CampaignSummary | TierAdvice, digits: int) -> str:
    gain, low, high = (f"{amount or 0:z,.{digits}f}" for amount in (of.gain, of.gain_low, of.gain_high))
    return f"{gain} a day (90% range {low} to {high})"


def _span(account: AccountSummary, low: float | None, high: float | None) -> str:
    return " to ".join(f"{end:+z,.{account.currency_digits}f}" for end in (low, high))


def gain_sentence(gain: Gain, account: AccountSummary) -> str:
    doubt = ", so it may be nothing" * (gain.low <= 0 <= gain.high)
    return (
        f"Estimated gain over your own bids and targets since {gain.since}: "
        f"{account.amount(gain.estimate, '+')} a day (90% range {_span(account, gain.low, gain.high)}){doubt}."
    )


def lift_verdict(lift: Lift) -> str:
    if lift.low is None or lift.high is None or lift.low <= 0 <= lift.high:
        return "too early to tell"
    return "shopbid earns more" if lift.low > 0 else "shopbid earns less"


def lift_sentence(lift: Lift, account: AccountSummary) -> str:
    if lift.estimate is None:
        return (
            f"It is too early to tell the profit lift: the holdout began on {lift.since}, "
            "and needs more days or more traffic."
        )
    return (
        f"Profit lift against the holdout since {lift.since}: {account.amount(lift.estimate, '+')} a day "
        f"(95% interval {_span(account, lift.low, lift.high)}): {lift_verdict(lift)}."
    )
