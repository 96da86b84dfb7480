"""Every command, `recommend` and each strategy, from a small shop to a million products."""

import json
import subprocess
import sys
import time
from collections.abc import Callable
from concurrent.futures import ProcessPoolExecutor
from datetime import timedelta
from multiprocessing import get_context
from os import wait4, waitstatus_to_exitcode
from pathlib import Path
from tempfile import TemporaryDirectory
from typing import Any

from benchmarks._tools import best_seconds, markdown_table

SHOPS = ((1_000, 90), (14_003, 330), (100_000, 90), (1_000_000, 90))
STRATEGIES = ("pooled", "thesis", "ucb1", "model")
DAILY = "Daily cycle, `file`"
_TIERS = ["A", "B", "C"]


def _start(folder: Path, *arguments: object) -> subprocess.Popen[bytes]:
    command = [sys.executable, "-m", "shopbid", *map(str, arguments)]
    return subprocess.Popen(command, cwd=folder, stdin=subprocess.DEVNULL, stdout=subprocess.DEVNULL)


def _timed(folder: Path, *arguments: object, refusal: int = 0) -> tuple[float, float]:
    """Seconds, start-up included, and peak GiB."""
    started = time.perf_counter()
    _, status, usage = wait4(_start(folder, *arguments).pid, 0)
    if (code := waitstatus_to_exitcode(status)) not in (0, refusal):
        raise RuntimeError(f"shopbid {arguments} exited with {code}")
    return time.perf_counter() - started, usage.ru_maxrss / 2**20


def _apart(work: Callable[..., Any], *arguments: object) -> Any:
    """In another process, since a child's peak memory starts at its parent's."""
    with ProcessPoolExecutor(1, get_context("spawn")) as pool:
        return pool.submit(work, *arguments).result()


def _prepare(folder: Path, products: int, days: int) -> Any:
    from benchmarks._grown_shop import TODAY, grow, write_config

    grow(folder, products, days)
    steered = {"name": "mock", "kind": "pmax", "products": products, "target_campaigns": _TIERS}
    write_config(folder / "steered", steered, tiers={"label": "custom_label_4", "campaigns": _TIERS})
    return TODAY


def _recommend_seconds(folder: Path, today: Any, repeats: int) -> dict[str, tuple[float, None]]:
    import pandas as pd

    from shopbid import recommend

    frames = [pd.read_parquet(folder / f"{name}.parquet") for name in ("reports", "catalog", "bids")]
    return {
        f"`recommend`, `{name}`": (
            best_seconds(
                lambda name=name: recommend(*frames, today=today, config={"strategy": {"name": name}}),
                repeats,
            ),
            None,
        )
        for name in STRATEGIES
    }


def measure(folder: Path, products: int, days: int) -> dict[str, tuple[float, float | None]]:
    today = _apart(_prepare, folder, products, days)
    (mock, files, steered), tomorrow = (
        (folder / name for name in ("mock", "file", "steered")),
        today + timedelta(1),
    )
    title = (files / "feed.csv").read_text().rsplit("\n", 2)[1].split(",")[1].strip('"')
    item = (files / "out" / "bids.csv").read_text().rsplit("\n", 2)[1].split(",")[0].strip('"')
    results: dict[str, tuple[float, float | None]] = {}
    for label, place, arguments in (
        ("First cycle, `file`", files, ["run", "--once", "--date", today]),
        (DAILY, files, ["run", "--once", "--date", tomorrow]),
        ("First cycle, `mock`", mock, ["run", "--once", "--date", today]),
        ("Daily cycle, `mock`", mock, ["run", "--once", "--date", tomorrow]),
        ("`plan`", files, ["plan", "--date", tomorrow]),
        ("`plan --csv`", files, ["plan", "--date", tomorrow, "--csv", folder / "plan"]),
        ("`check`", files, ["check", "--date", tomorrow]),
        ("`show reports`", files, ["show", "reports"]),
        ("`show catalog`", files, ["show", "catalog"]),
        ("`tree`", files, ["tree", "--date", tomorrow]),
        ("`report`", files, ["report"]),
        ("`backup`", files, ["backup", folder / "backup"]),
        ("`rollback`", files, ["rollback", "--yes"]),
        ("`resume`", files, ["resume"]),
        ("First cycle, tiers", steered, ["run", "--once", "--date", today]),
        ("Daily cycle, tiers", steered, ["run", "--once", "--date", tomorrow]),
        ("`report`, tiers", steered, ["report"]),
        ("`explain --campaign`, tiers", steered, ["explain", "--campaign", _TIERS[0]]),
        ("`release`, tiers", steered, ["release", "--yes"]),
    ):
        results[label] = _timed(place, *arguments)
    # Products that share the title are listed, with the exit code of bad input.
    results["`explain` by title"] = _timed(files, "explain", title, refusal=2)
    quick = {"`--help`": ["--help"], "`status`": ["status"], "`explain`": ["explain", item]}
    results |= {label: min(_timed(mock, *arguments) for _ in range(3)) for label, arguments in quick.items()}
    for label in ("`status`", "`explain`"):
        tomorrow += timedelta(1)
        cycle = _start(mock, "run", "--once", "--date", tomorrow)
        during = [_timed(mock, *quick[label])]
        while cycle.poll() is None:
            during.append(_timed(mock, *quick[label]))
        results[f"{label} during a cycle, median"] = sorted(during)[len(during) // 2]
    return results | _apart(_recommend_seconds, folder, today, 1 if products > 200_000 else 2)


def section() -> str:
    results = {}
    for shop in SHOPS:
        with TemporaryDirectory() as folder:
            results[shop] = measure(Path(folder), *shop)
        print(shop, json.dumps(results[shop]), file=sys.stderr)
    largest, tenth = results[1_000_000, 90], results[100_000, 90]
    headers = [f"{products:,} × {days}" for products, days in SHOPS]  # noqa: RUF001
    rows = [
        [
            label,
            *(f"{result[label][0]:.2f}" for result in results.values()),
            f"{seconds / tenth[label][0]:.1f}",
            f"{peak:.1f}" if peak else "",
        ]
        for label, (seconds, peak) in largest.items()
    ]
    return f"""## Speed of the commands

Seconds on mock shops of so many products and days, all with recorded bids, with `pooled` and the default limits.
Each command is a new process, so start-up is included. A first cycle stores the whole history; `mock` also has to
simulate its shop, and `file` reads one CSV of all days. `approve` is a daily cycle. The rows with tiers are for a mock
Performance Max shop with three tiers and its usual history, whose cycles and `release` include its
simulation. The last two columns are for a million products: the time over that for 100,000, and the peak memory.

{markdown_table(["", *headers, "Tenfold", "GiB"], rows)}"""
