"""Plain words for the short names that plans and the ledger hold."""

from collections.abc import Callable, Iterable

from shopbid.contracts.reasons import Reason
from shopbid.outlook import Point, WhatIf
from shopbid.runs import HoldKind
from shopbid.store.ledger import Setter

_STRATEGY_REASONS = {
    "best-bid": "near the bid at which one more click costs what it earns",
    "probe": "near the best bid, shifted to learn how clicks respond",
    # Only in stored plans.
    "revival": "no click for weeks, so a higher bid gets a turn",
    "seeking-traffic": "the shop has too few clicks to learn from, so bids climb until they come",
    "model": "the most profitable point on the product's own click curve",
    "fip": "too little data of its own for the model, so the bid stays",
    "ucb1": "the most promising of a fixed set of bids, going by what each has earned",
    "ucb1-untried": "one of a fixed set of bids that has not had its turn yet",
}

HOLDS: dict[str, str] = {
    HoldKind.REPORTS_MISSING: "there are no reports to go on",
    HoldKind.REPORTS_STALE: "the newest report is too old",
    HoldKind.REPORTS_PARTIAL: "the reports look incomplete",
    HoldKind.CATALOG_MISMATCH: "much of the spend is on items that the catalogue lacks",
    HoldKind.SALES_MISSING: "the reports hold too few sales to believe",
    HoldKind.SALES_REPEATED: "orders seem to be counted twice",
    HoldKind.VALUE_MISMATCH: "the conversion values do not fit the prices",
    HoldKind.TRACKING_BREAK: "conversion tracking looks broken",
    HoldKind.PROFIT_JUMP: "prices or margins have jumped and wait for approval",
}

# The core's and the adapters' own, which come before whatever the strategy asks.
OVERRULING_REASONS: dict[str, str] = {
    Reason.UNPROFITABLE: "a sale earns nothing, so it goes to the lowest bid",
    Reason.NO_MARGIN: "it has no margin or cost of goods, so the bid stays",
    Reason.NO_PRICE: "it has no price, so the bid stays",
    Reason.PRICE_IN_DOUBT: "its price or margin looks wrong, so the bid waits for approval",
    Reason.NOT_ELIGIBLE: "out of stock, disapproved or paused, so the bid stays",
    **{kind: f"{cause}, so the bid stays" for kind, cause in HOLDS.items()},
    HoldKind.REPORTS_PARTIAL: "the reports hold only rows with a sale, so the bid stays",
    Reason.PINNED: "an override in your config fixes the bid",
    Reason.HOLDOUT: "in the holdout, which shopbid leaves alone to measure the lift against",
    Reason.EXCLUDED: "you excluded it, so shopbid leaves it alone",
    Reason.EDITED: "a person edited the bid lately, so shopbid leaves it alone for now",
    Reason.NOT_MANUAL_CPC: "its campaign does not use manual bids",
    Reason.NO_OWN_LEAF: "it has no product group of its own, and shopbid may not make one",
    Reason.NO_ROOM: "it shares a product group's bid, and cannot be given a group of its own",
    Reason.SEVERAL_GROUPS: "its variants fall in several product groups, so no one bid covers it",
    Reason.UNKNOWN_GROUP: "its product group is divided in a way that shopbid cannot follow",
    Reason.OLD_EXPORT: "its group would need a split, and the Editor export is over a week old",
    Reason.UNUSABLE_NAME: "a spreadsheet would run the name of its campaign or ad group, so rename that",
}

LIMITS = {
    "daily_budget": "the daily budget",
    "monthly_budget": "the monthly budget",
    "campaign_budgets": "the budget that your config gives its campaign",
    "platform_budget": "its campaign's budget in Google Ads",
    "min_roas": "the ROAS floor",
    "boost": "the boost in your config",
    "capacity": "the shop's capacity for orders",
    "tracking_break": "the bound on the general level of bids while a break in tracking may be real",
    "min_bid": "the lowest bid allowed",
    "max_bid": "the highest bid allowed",
    "bids_in_force": "the limit on the step from the bid that the reports show in force",
    "max_step": "the limit on one day's step",
    "approval": "the wait for approval of a price or margin that looks wrong",
    "max_changes": "the limit on changes a day",
    "campaign_budget": "the ban on spending more in a campaign that runs out of budget",
    "max_spend_rise": "the limit on how fast the shop's spend may rise",
}

MIP_VERDICTS = {
    "mip": "enough data of its own",
    "rate-uncertain": "too few sales to know its conversion rate",
    "slope-not-positive": "dearer clicks did not come with more clicks",
    "slope-not-significant": "no clear link yet between the price of a click and their number",
}

FIGURES = {
    "elasticity": "Click curve: paying 1% more brings about {value:.1f}% more clicks.",
    "cpc_share": "A click is taken to cost {value:.0%} of the bid.",
    "cpc_to_bid": "A click is taken to cost {value:.0%} of the bid.",
    "best_bid": "Profit is highest at a bid of {money}, before any shift for learning.",
    "optimal_cpc": "Profit is highest when a click costs {money}.",
    "bucket": "It is in bucket {value:.0f}, whose products learn together.",
    "arm": "Of the fixed set of bids, {money} was chosen.",
    "arm_days": "Days on which that bid was tried: {value:.0f}.",
    "arm_daily_profit": "Its mean profit a day: {money}.",
    "arm_bonus": "Its bonus for being little tried: {money}.",
}

# Of today's spend. Points of the what-if curve that are nearer than this would look like one row given twice.
_SAME_POINT_SHARE = 0.005

SETTERS = {
    Setter.FOUND: "found in the account",
    Setter.SHOPBID: "shopbid",
    Setter.PERSON: "a person",
    Setter.ROLLBACK: "a rollback or release",
}


def reason_words(reason: str) -> str:
    """A plugin's own reason stands as it is."""
    return (_STRATEGY_REASONS | OVERRULING_REASONS).get(reason, reason)


def limit_words(limit: str) -> str:
    return " and ".join(LIMITS.get(part, part) for part in limit.split("_and_"))


def figure_words(name: str, value: float, money: str) -> str:
    return FIGURES[name].format(value=value, money=money) if name in FIGURES else f"{name}: {value:.4g}"


def what_if_rows(what_if: WhatIf) -> list[tuple[str, Point]]:
    """Each point with its label, in order of spend."""
    today, peak = what_if.today, what_if.peak

    def adds_to_today(point: Point) -> bool:
        return max(abs(point.cost - today.cost), point.profit - today.profit) > _SAME_POINT_SHARE * today.cost

    rows = (
        [("Today", today), ("Most profit", peak)]
        if adds_to_today(peak)
        else [("Today, at most profit", today)]
    )
    for point in (each for each in what_if.curve if each != peak and adds_to_today(each)):
        change = round(point.cost / today.cost - 1, 2) if today.cost else 0
        side = "more" if change > 0 else "less"
        rows.append((f"{abs(change):.0%} {side} spend" if change else "The same spend, better used", point))
    return sorted(rows, key=lambda row: row[1].cost)


def signed(amount: float, *beside: float, digits: int = 2) -> str:
    """An estimate needs no decimals if it, or a figure beside it, is 10 or more."""
    return f"{amount:+z,.{0 if max(map(abs, (amount, *beside))) >= 10 else digits}f}"


def capitalised(words: str) -> str:
    return words[:1].upper() + words[1:]


def as_sentences(clauses: Iterable[str]) -> str:
    return " ".join(f"{capitalised(clause)}." for clause in clauses if clause)


def from_to(before: float, after: float, spell: Callable[[float, int], str], digits: int) -> str:
    """With one more digit where both would look alike."""
    digits += spell(before, digits) == spell(after, digits)
    return f"from {spell(before, digits)} to {spell(after, digits)}"


def counted(count: float, noun: str) -> str:
    """Platforms share a conversion among several clicks, so a count may have a fraction."""
    number = f"{count:,.1f}".removesuffix(".0")
    return f"{number} {noun}{'' if number == '1' else 's'}"
