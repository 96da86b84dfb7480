"""The table of campaigns that `plan` and `status` print."""

from shopbid.contracts.commands import money, print_table
from shopbid.run_wording import counted, percent
from shopbid.runs import SteeringSummary


def print_campaigns(summary: SteeringSummary, digits: int) -> None:
    if not (campaigns := summary.active_campaigns):
        return
    print_table(
        ["Campaign", "Reason", "Target", "Next", "Best", "Break-even", "Cost", "Profit", "Gain", "90% range"],
        (
            [
                each.name or "All products",
                each.reason,
                *map(
                    percent,
                    (each.current_target_roas, each.target_roas, each.best_target_roas, each.break_even_roas),
                ),
                *(money(amount, digits) for amount in (each.cost, each.profit, each.gain)),
                "-"
                if each.gain is None
                else f"{money(each.gain_low, digits)} to {money(each.gain_high, digits)}",
            ]
            for each in campaigns
        ),
        text_columns=2,
    )
    print(
        "Cost and profit are a day's mean over four weeks. The gain is what the best target ROAS would add a day."
    )
    if any(not each.current_target_roas and each.best_target_roas for each in campaigns):
        print(
            "For a campaign without a target, such as one with manual bids, Best is what to set if Google were to bid."
        )
    print("`shopbid explain --campaign NAME` gives the reasons in words.")
    if summary.moves:
        print(f"The plan moves {counted({'item': summary.moves})} to another tier.")
