"""What `shopbid plan` prints."""

from typing import Any

import pandas as pd

from shopbid.cli.campaign_table import print_campaigns
from shopbid.cli.outlook_table import print_outlook
from shopbid.cli.plan_files import bid_rows, forecast_totals, tier_rows
from shopbid.contracts.commands import money, print_table
from shopbid.contracts.money import currency_digits
from shopbid.cycle.account_plan import AccountPlan
from shopbid.cycle.summary import steering_summary

_TITLE_LENGTH = 40
_UNITS = {"daily_budget": "unit of daily budget", "capacity": "conversion of capacity"}


def print_plan(whole: AccountPlan, strategy: str, notes: list[str], rows: int) -> None:
    look = whole.look
    currency, with_strategy = (
        look.reconciled.platform.account.currency,
        f" with {strategy}" * look.has_bid_side,
    )
    digits = currency_digits(currency)
    print(f"Plan for {look.inputs.today}{with_strategy}{f', in {currency}' if currency else ''}")
    if look.has_bid_side:
        _print_bids(whole, rows, digits)
    _print_steering(whole, rows, digits)
    print_outlook(whole.outlook, digits)
    for found in (found for found in whole.breaks if not found.ongoing):
        print(f"Left out of the estimates: {found}.")
    for hold in whole.holds:
        print(f"Held: {hold.message}.")
    for note in notes:
        print(f"Note: {note}.")


def _print_bids(whole: AccountPlan, rows: int, digits: int) -> None:
    made, frame = whole.bids, bid_rows(whole)
    _print_products(
        frame.iloc[made.changed[:rows]] if len(made.changed) else frame.nlargest(rows, "priority"),
        {"placement": "Placement", "reason": "Reason", "limited_by": "Limit"},
        {"current_bid": "Current", "target_bid": "Target bid", "bid": "Next"},
        digits,
    )
    listed = "the most valuable are above" if len(made.changed) else "the most valuable products are above"
    print(
        f"{len(made.changed):,} of {len(frame):,} bids change; {f'{listed}, and ' * bool(rows)}--csv has all."
    )
    reasons = frame["reason"].value_counts()
    print("Reasons: " + ", ".join(f"{reason} {count:,}" for reason, count in reasons.items()))
    print("`shopbid explain ITEM` gives a stored plan's reasons in words.")
    totals = forecast_totals(made)
    print_table(
        [
            "A day of these bids" if whole.steering else "Forecast for a day",
            "Now",
            "At the next bids",
            "At the target bids",
        ],
        (
            [label, *(money(total[name], digits) for total in totals.values())]
            for name, label in (("cost", "Spend"), ("profit", "Profit"))
        ),
    )
    for name in (name for name in _UNITS if name in made.multipliers):
        print(f"One more {_UNITS[name]} would earn {money(made.multipliers[name])}.")


def _print_steering(whole: AccountPlan, rows: int, digits: int) -> None:
    print_campaigns(steering_summary(whole), digits)
    if not (plan := whole.steering):
        return
    moved = tier_rows(whole)[plan.products["moves"]].nlargest(rows, "gain")
    _print_products(moved, {"current_campaign": "From", "campaign": "To"}, {"gain": "Gain a day"}, digits)
    names = plan.campaigns.set_index("key")["campaign"]
    for key, notice, micros in plan.notices.itertuples(index=False):
        print(f"Notice to {'give' if micros else 'remove'} in {names[key]!r}: {notice}.")


def _print_products(rows: pd.DataFrame, texts: dict[str, str], amounts: dict[str, str], digits: int) -> None:
    """`texts` and `amounts` give headers by column. A text column that is blank throughout is left out."""
    if rows.empty:
        return
    named = {"item_id": "Item", "title": "Title"} | texts
    shown = {name: header for name, header in named.items() if (rows[name] != "").any()}
    records: list[Any] = rows.assign(title=rows["title"].map(_shortened)).to_dict("records")
    print_table(
        [*shown.values(), *amounts.values()],
        (
            [*(row[name] for name in shown), *(money(row[name], digits) for name in amounts)]
            for row in records
        ),
        text_columns=len(shown),
    )


def _shortened(title: str) -> str:
    title = " ".join(title.split())
    return title if len(title) <= _TITLE_LENGTH else f"{title[: _TITLE_LENGTH - 3]}..."
