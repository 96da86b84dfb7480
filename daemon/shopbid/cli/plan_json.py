"""`shopbid plan --json`."""

from dataclasses import asdict

import pandas as pd

from shopbid.cli.outlook_table import outlook_facts
from shopbid.cli.plan_files import bid_rows, forecast_totals, tier_rows
from shopbid.contracts.commands import json_text
from shopbid.cycle.account_plan import AccountPlan


def print_plan_json(whole: AccountPlan, notes: list[str]) -> None:
    made, steering = whole.bids, whole.steering
    summary = {
        "date": made.record.today,
        "changes": len(made.changed),
        "other_changes": {each.lever.name: len(each) for each in whole.steering_changes},
        "holds": [
            {"kind": hold.kind, "message": hold.message, "steered": hold.steered} for hold in whole.holds
        ],
        "notes": notes,
        "tracking_breaks": [str(found) for found in whole.breaks],
        "multipliers": dict(made.multipliers),
        "forecast": forecast_totals(made),
        "outlook": outlook_facts(whole.outlook),
        "tier_advice": steering and asdict(steering.tier_advice),
    }
    frames = {
        "campaigns": whole.campaigns,
        "notices": steering.notices if steering else pd.DataFrame(),
        "items": tier_rows(whole),
        "products": bid_rows(whole),
    }
    print(json_text(summary)[:-1], end="")
    # The rows go out in pieces: a million of them would not fit in memory as Python objects.
    for name, frame in frames.items():
        print(f', "{name}": [', end="")
        for first in range(0, len(frame), 50_000):
            records = frame[first : first + 50_000].to_json(orient="records", double_precision=6)
            print("," * bool(first), records[1:-1], sep="", end="")
        print("]", end="")
    print("}")
