"""What `plan` prints of the goals, of other levels of spend and of the boosts."""

from dataclasses import asdict
from typing import Any

from shopbid.contracts.commands import money, print_table
from shopbid.outlook import Outlook, Point, WhatIf
from shopbid.reporting.wording import what_if_rows
from shopbid.run_wording import percent


def print_outlook(outlook: Outlook, digits: int) -> None:
    if outlook.what_if:
        _print_what_if(outlook.what_if, digits)
    else:
        print("There is too little to go on yet to say what more or less spend would bring.")
    for goal in outlook.goals:
        print(f"Goal: {goal.message.removesuffix('.')}.")
    if outlook.boost_cost is not None:
        print(f"The boosts give up {money(outlook.boost_cost, digits)} of profit a day.")


def outlook_facts(outlook: Outlook) -> dict[str, Any]:
    facts = asdict(outlook)
    if what_if := outlook.what_if:
        facts["what_if"] = {
            "today": _point_facts(what_if.today),
            "peak": _point_facts(what_if.peak),
            "curve": list(map(_point_facts, what_if.curve)),
        }
    return facts


def _point_facts(point: Point) -> dict[str, Any]:
    return asdict(point) | {"roas": point.roas}


def _print_what_if(what_if: WhatIf, digits: int) -> None:
    rows = what_if_rows(what_if)
    print_table(
        ["What if", "Spend", "Revenue", "ROAS", "Profit", ""],
        (
            [
                label,
                *(money(amount, digits) for amount in (point.cost, point.revenue)),
                percent(point.roas if point.cost else None),
                money(point.profit, digits),
                "extrapolated" * point.extrapolated,
            ]
            for label, point in rows
        ),
    )
    print("Each row is a mean day of the whole account, once bids and targets have settled.")
    print("Today has the bids and targets in force, and the others make the best use of their spend.")
    if any(point.extrapolated for _, point in rows):
        print("The account has never spent at an extrapolated level, so such a row is less certain.")
