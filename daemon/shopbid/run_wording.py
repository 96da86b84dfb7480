"""What a run did, in words."""

from shopbid.runs import Lift, Run, Status


def run_summary(run: Run) -> str:
    """One sentence on what happened."""
    holds, push = [hold.message for hold in run.plan.holds], run.push
    if run.status == Status.FAILED:
        return run.error
    if run.status == Status.HELD:
        return f"held, so no bid changed: {'; '.join(holds)}"
    if run.repeated:
        return "; ".join(["nothing new since this run, so no bid changed", *holds])
    if run.status == Status.PAUSED:
        return "reports collected; bidding is paused"
    if run.status == Status.DRY_RUN:
        outcome = f"{push.planned:,} bids would change; nothing was pushed"
    else:
        others = {"rejected": push.rejected, "deferred": push.deferred, "unconfirmed": push.unconfirmed}
        counts = [f"{count:,} {name}" for name, count in others.items() if count]
        outcome = ", ".join([f"{push.applied:,} bids changed", *counts])
    return "; ".join([outcome, *holds, *run.plan.notes, *push.notes])


def lift_verdict(lift: Lift) -> str:
    if lift.low is None or lift.high is None or lift.low <= 0 <= lift.high:
        return "too early to tell"
    return "shopbid earns more" if lift.low > 0 else "shopbid earns less"


def lift_sentence(lift: Lift, currency: str | None) -> str:
    if lift.estimate is None:
        return (
            f"It is too early to tell the profit lift: the holdout began on {lift.since}, "
            "and needs more days or more traffic."
        )
    amount = f"{lift.estimate:+,.2f} {currency or ''}".strip()
    return (
        f"Profit lift against the holdout since {lift.since}: {amount} a day "
        f"(95% interval {lift.low:+,.2f} to {lift.high:+,.2f}): {lift_verdict(lift)}."
    )
