"""The disk that the store takes for a million products."""

from datetime import date, timedelta
from pathlib import Path
from tempfile import TemporaryDirectory

from benchmarks._tools import markdown_table
from shopbid.cycle.run import run_cycle
from shopbid_simulation.rehearsal import live_mock_config

PRODUCTS, DAYS, HISTORY_DAYS = 1_000_000, 10, 30
_FIRST_DAY = date(2027, 1, 1)
_PARTS = {"bids": "The ledger", "reports": "Reports", "shopbid.db": "The journal and the runs"}


def size_mb(path: Path) -> float:
    return sum(each.stat().st_size for each in (path, *path.rglob("*")) if each.is_file()) / 1e6


def section() -> str:
    with TemporaryDirectory() as folder:
        config_file = live_mock_config(Path(folder), {"products": PRODUCTS, "history_days": HISTORY_DAYS})
        state, sizes, changed = config_file.config.state_dir, [], []
        for offset in range(DAYS + 1):
            run = run_cycle(config_file, _FIRST_DAY + timedelta(offset))
            assert run.succeeded, run.error
            sizes.append({name: size_mb(state / name) for name in (*_PARTS, "plans")})
            changed.append(run.push.applied)
        margins_mb = size_mb(state / "margins" / f"{_FIRST_DAY}.parquet")
    daily = {name: (sizes[-1][name] - sizes[0][name]) / DAYS for name in sizes[0]}
    kept_days = config_file.config.keep_plans_days
    rows = [(label, daily[name], 365) for name, label in _PARTS.items()]
    rows += [("Margins, if some changed every day", margins_mb, 365), ("Plans", daily["plans"], kept_days)]
    table = markdown_table(
        ["Part", "MB a day", "Days kept", "GB after a year"],
        ([label, f"{mb:.1f}", str(days), f"{mb * days / 1000:.2f}"] for label, mb, days in rows),
    )
    first_year, later = (sum(mb * days for _, mb, days in part) / 1000 for part in (rows, rows[:-1]))
    return f"""## The store for a million products

`pooled` bids live for a mock shop of {PRODUCTS:,} products, with the default retention. The growth over {DAYS} daily
cycles after the first, which changed {sum(changed[1:]) / DAYS:,.0f} bids each, is carried forward to a year.

{table}

The store takes **{first_year:.1f} GB after the first year**, and {later:.1f} GB more in each later one. The mock
reports only products with clicks; rows that have only impressions make the reports larger.
"""
