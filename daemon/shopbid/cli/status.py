"""`shopbid status`."""

from dataclasses import asdict, replace
from pathlib import Path
from textwrap import indent
from typing import TYPE_CHECKING, Annotated, Any

import typer

from shopbid.cli.campaign_table import print_campaigns
from shopbid.conditions import Situation, problems
from shopbid.contracts.commands import (
    DEFAULT_CONFIG,
    ConfigOption,
    JsonOption,
    money,
    print_json,
    print_table,
)
from shopbid.errors import InputError
from shopbid.run_wording import counted, gain_sentence, lift_sentence, run_summary
from shopbid.runs import AccountSummary, PushSummary, Run

if TYPE_CHECKING:
    from shopbid.config.models import Config


def status(
    config: ConfigOption = DEFAULT_CONFIG,
    as_json: JsonOption = False,
    runs: Annotated[int, typer.Option(min=1, help="How many runs to list.")] = 10,
) -> None:
    """Show what needs attention, the newest results, the estimated gain and the recent runs."""
    from shopbid.store.access import reading
    from shopbid.store.runs import RunLog
    from shopbid.store.situation import read_situation

    settings, state_dir, config_error = _readable_part(config)
    with reading(state_dir) as database:
        recent, paused_because = RunLog(database).recent(runs), database.state().paused_because
        situation = replace(read_situation(database, settings), config_error=config_error)
    mode, found = settings and settings.mode, problems(situation)
    if as_json:
        facts = {"mode": mode, "paused_because": paused_because, "conditions": list(map(asdict, found))}
        print_json(facts | {"runs": list(map(_flat, recent))})
        return
    print(f"Mode: {mode or f'unknown, since the config does not load; the store is taken to be {state_dir}'}")
    if paused_because:
        print(f"Bidding is paused by the {paused_because}; `shopbid resume` lifts that.")
    for condition in found:
        print(f"\n{'Urgent' if condition.urgent else 'Needs attention'}: {condition.title}")
        print(indent(f"{condition.cause}\n{condition.remedy}", "  "))
    if not recent:
        print("No runs yet; `shopbid run --once` makes the first.")
        return
    if not found:
        print("Nothing needs attention.")
    _print_results(situation)
    _print_runs(recent)
    if situation.last_cycle:
        _print_details(situation.last_cycle)


def _readable_part(config: Path) -> tuple[Config | None, Path, str]:
    """The settings if they load, the state folder, and otherwise why they do not."""
    from shopbid.config.loader import load_config, state_dir_despite_mistakes

    try:
        settings = load_config(config, check_plugins=False).config
    except InputError as error:
        return None, state_dir_despite_mistakes(config.absolute()), str(error)
    return settings, settings.state_dir, ""


def _print_results(situation: Situation) -> None:
    """From the last runs that got so far, so that a failure blanks nothing."""
    if read := situation.last_read:
        _print_days(read.account)
    if planned := situation.last_planned:
        plan, account = planned.plan, planned.account
        no_gain = "The gain is estimated once shopbid has changed something and a report shows the result."
        print(gain_sentence(plan.gain, account) if plan.gain else no_gain)
        if plan.lift:
            print(lift_sentence(plan.lift, account))


def _print_days(account: AccountSummary) -> None:
    if not (whole := account.whole):
        print(f"Newest report: {account.newest_report}.")
        return
    days = {
        f"Newest report, {whole.newest_report}": whole.last_day,
        "Mean of the two weeks before": whole.usual_day,
    }
    print_table(
        [
            f"Whole account{f', in {account.currency}' if account.currency else ''}",
            "Clicks",
            "Conversions",
            "Cost",
            "Profit",
        ],
        (
            [
                label,
                f"{day.clicks:,.0f}",
                f"{day.conversions:,.1f}",
            ]
            + [money(amount, account.currency_digits) for amount in (day.cost, day.profit)]
            for label, day in days.items()
            if day
        ),
    )
    print(
        "Conversions and profit include those that are still expected; "
        f"the newest report shows {whole.reported_conversions:,.1f} conversions so far."
    )


def _print_runs(recent: list[Run]) -> None:
    print_table(
        ["Run", "Day", "Kind", "Status", "Planned", "Changed", "Rejected or pending"],
        (
            [run.id, run.day, run.kind, run.status]
            + [f"{count:,}" for count in (run.push.planned, run.push.applied, _not_changed(run.push))]
            for run in recent
        ),
        text_columns=4,
    )


def _not_changed(push: PushSummary) -> int:
    return push.rejected + push.deferred + push.unconfirmed


def _flat(run: Run) -> dict[str, Any]:
    facts = asdict(run)
    account, plan, push = (facts.pop(part) for part in ("account", "plan", "push"))
    for internal in ("currency_digits", "lag_curve", "delays_conversions"):
        for side in filter(None, (account, account["steered"])):
            del side[internal]
    more = {
        "plan_digest": plan.pop("digest"),
        "notes": plan["notes"] + push["notes"],
        "summary": run_summary(run),
    }
    return facts | account | plan | push | more


def _print_details(run: Run) -> None:
    print(f"Run {run.id}: {run_summary(run)}")
    for found in run.plan.past_breaks:
        print(f"Left out of the estimates: {found}")
    digits = run.account.currency_digits
    print_campaigns(run.plan.steering, digits)
    if run.account.other_edits:
        print(f"Left alone, because people edited them: {counted(run.account.other_edits)}.")
    if run.account.edits:
        print(f"\nLeft alone, because people edited them: {counted({'bid': run.account.edit_count})}.")
        print_table(
            ["Item", "Placement", "Bid", "Until"],
            (
                [edit.item_id, edit.placement, money(edit.bid, digits), edit.expires]
                for edit in run.account.edits
            ),
            text_columns=2,
        )
