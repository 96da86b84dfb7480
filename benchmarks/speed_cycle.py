"""The daily cycle beside that of an earlier commit, on the same shops."""

import os
import shutil
import subprocess
import sys
import time
from datetime import date, timedelta
from pathlib import Path
from tempfile import TemporaryDirectory
from typing import NamedTuple

from benchmarks._tools import markdown_table

COMMIT = "5769653"
REPEATS = {1_000: 7, 1_000_000: 3}
DAYS = 90
ROOT = Path(__file__).parent.parent
_GROW = """
import sys
from benchmarks._grown_shop import TODAY, Path, grow
grow(Path.cwd(), *map(int, sys.argv[1:]))
print(TODAY)
"""


class Cost(NamedTuple):
    seconds: float
    cpu_seconds: float
    peak_gib: float


def _python(code: Path, folder: Path, *arguments: object) -> tuple[Cost, str]:
    """Runs with that folder's packages, which keep their compiled form, as installed ones do."""
    environment = {name: value for name, value in os.environ.items() if name != "PYTHONDONTWRITEBYTECODE"}
    packages = ("", "daemon", "adapters", "strategies", "simulation")
    environment["PYTHONPATH"] = os.pathsep.join(str(code / name) for name in packages)
    command, started = [sys.executable, *map(str, arguments)], time.perf_counter()
    with subprocess.Popen(command, cwd=folder, env=environment, stdout=subprocess.PIPE, text=True) as child:
        assert child.stdout
        output, (_, status, usage) = child.stdout.read(), os.wait4(child.pid, 0)
    if status:
        raise RuntimeError(f"{command} failed with {code}: {output}")
    return Cost(
        time.perf_counter() - started, usage.ru_utime + usage.ru_stime, usage.ru_maxrss / 2**20
    ), output


def _add_report(reports: Path, day: date) -> None:
    """A day like the same weekday before it."""
    earlier = str(day - timedelta(weeks=1))
    with (reports / "all.csv").open() as rows, (reports / "new.csv").open("w") as new:
        new.write(next(rows))
        new.writelines(row.replace(earlier, str(day), 1) for row in rows if row.startswith(earlier))


def measure(folder: Path, codes: list[Path], products: int, repeats: int) -> list[Cost]:
    """The first of the codes makes the shop, since a later one can open its store."""
    today = date.fromisoformat(_python(codes[0], folder, "-c", _GROW, products, DAYS)[1].split()[-1])
    cycle, shops = ("-m", "shopbid", "run", "--once", "--date"), {}
    for place, code in enumerate(codes):
        shops[code] = shop = shutil.copytree(folder / "file", folder / str(place))
        _python(code, shop, *cycle, today)
        _add_report(shop / "reports", today)
        for name in ("state", "out"):
            (shop / name).rename(shop / f"{name}-before")
    costs: dict[Path, list[Cost]] = {code: [] for code in codes}
    for code, shop in [*shops.items()] * repeats:
        for name in ("state", "out"):
            shutil.rmtree(shop / name, ignore_errors=True)
            shutil.copytree(shop / f"{name}-before", shop / name)
        costs[code].append(_python(code, shop, *cycle, today + timedelta(1))[0])
    return [
        Cost(*map(min, zip(*each, strict=True)))._replace(peak_gib=max(run.peak_gib for run in each))
        for each in costs.values()
    ]


def section() -> str:
    rows = []
    with TemporaryDirectory() as earlier:
        archive = subprocess.run(["git", "archive", COMMIT], cwd=ROOT, capture_output=True, check=True).stdout
        subprocess.run(["tar", "-x", "-C", earlier], input=archive, check=True)
        for products, repeats in REPEATS.items():
            with TemporaryDirectory() as folder:
                costs = measure(Path(folder), [Path(earlier), ROOT], products, repeats)
            rows += [
                [f"{products:,}", name, f"{before:.2f}", f"{now:.2f}", f"{now / before:.2f}"]
                for name, before, now in zip(("Seconds", "CPU seconds", "Peak GiB"), *costs, strict=True)
            ]
    return f"""## The daily cycle beside commit {COMMIT}

`shopbid run --once` with the `file` adapter, start-up included, on a day that brings one new report. The shops have
{DAYS} days of reports and recorded bids, and each version has run the day before. The versions take turns, and each
time is the best of {REPEATS[1_000]} runs for the small shop, and of {REPEATS[1_000_000]} for the large one.
Peak memory is the highest.

{markdown_table(["Products", "", f"Commit {COMMIT}", "Now", "Ratio"], rows)}"""
