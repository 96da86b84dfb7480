"""A plan as tables that name products by their titles, and those as CSV files."""

from pathlib import Path

import pandas as pd

from shopbid.contracts.files import replacing
from shopbid.contracts.record import Products
from shopbid.contracts.spreadsheets import write_csv
from shopbid.cycle.account_plan import AccountPlan
from shopbid.errors import InputError, cause_of
from shopbid.planning.plan import Plan

_BID_COLUMNS = [
    *(
        "item_id",
        "title",
        "campaign",
        "placement",
        "current_bid",
        "bid",
        "target_bid",
        "reason",
        "limited_by",
    ),
    *("price", "sale_profit", "cost_now", "forecast_cost", "profit_now", "forecast_profit"),
]
_TARGET_COLUMNS = [
    *("campaign", "key", "steered", "current_target_roas", "target_roas", "best_target_roas"),
    *("break_even_roas", "reason", "limited_by", "cost", "roas", "profit", "gain", "gain_low", "gain_high"),
]
_TIER_COLUMNS = ["item_id", "title", "current_campaign", "campaign", "moves", "reason", "cost", "gain"]
_DECIMALS = 4


def bid_rows(whole: AccountPlan) -> pd.DataFrame:
    products = whole.bids.record.products
    return whole.bids.frame.assign(title=_texts(products, "title"), campaign=_texts(products, "campaign"))


def tier_rows(whole: AccountPlan) -> pd.DataFrame:
    if not whole.steering:
        return pd.DataFrame()
    return whole.steering.products.assign(title=_texts(whole.steering.vetted.record.products, "title"))


def forecast_totals(made: Plan) -> dict[str, dict[str, float]]:
    columns = {"now": "{}_now", "next": "forecast_{}", "target": "{}_at_target"}
    return {
        when: {name: float(made.frame[column.format(name)].sum()) for name in ("cost", "profit")}
        for when, column in columns.items()
    }


def write_plan_files(whole: AccountPlan, folder: Path) -> list[Path]:
    """All three, so that none is left from an earlier plan. Their names are unlike those of an adapter's files."""
    tables = {
        folder / "plan-bids.csv": _ordered(bid_rows(whole), _BID_COLUMNS, by=["priority"]),
        folder / "plan-targets.csv": whole.campaigns.reindex(columns=_TARGET_COLUMNS),
        folder / "plan-tiers.csv": _ordered(tier_rows(whole), _TIER_COLUMNS, by=["moves", "gain"]),
    }
    for path, table in tables.items():
        try:
            # Without the byte order mark, Excel garbles every accent in the titles.
            with replacing(path) as scratch, scratch.open("w", encoding="utf-8-sig", newline="") as file:
                write_csv(table.round(_DECIMALS), file)
        except OSError as error:
            raise InputError(
                f"{path} cannot be written ({cause_of(error)}); name another folder with --csv"
            ) from None
    return list(tables)


def _texts(products: Products, column: str) -> pd.Series | str:
    return products.table.get(column, "")


def _ordered(rows: pd.DataFrame, columns: list[str], by: list[str]) -> pd.DataFrame:
    ordered = rows.sort_values(by, ascending=False, kind="stable") if len(rows) else rows
    return ordered.reindex(columns=columns)
