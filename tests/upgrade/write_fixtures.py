"""Write the archives in `format_1/` with commit 5769653, the release of store format 1.

    git worktree add ../released 5769653
    cp -r tests/upgrade ../released/tests/
    cd ../released && make .venv/ready-dev PYTHON=python3.11
    .venv/bin/python -m tests.upgrade.write_fixtures

Then copy `tests/upgrade/format_1/` back. Nothing is changed after that commit wrote it, except that the
scratch folder's name is overwritten in place, in run messages and the file adapter's cache.
"""

import json
import sqlite3
import subprocess
import sys
import tarfile
import tempfile
from contextlib import closing, nullcontext
from datetime import UTC, datetime, time
from pathlib import Path

import time_machine

from tests.upgrade.archives import FACTS, archive_path
from tests.upgrade.shops import OPENING, SHOPS, leaf_path, product_key

_KILLED_BEFORE_THE_BIDS_ARE_WRITTEN = """
import os, sys, time_machine
from shopbid.cli.main import main
time_machine.travel(float(sys.argv.pop())).start()
sys.addaudithook(lambda event, args: event == "os.rename" and str(args[1]).endswith("bids.csv") and os._exit(9))
main()
"""


class Story:
    def __init__(self, shop, name):
        self.shop, self.name = shop, name
        self.bids_before, self.edits, self.trees = {}, {}, None

    def morning(self):
        return datetime.combine(self.shop.today, time(4), UTC).timestamp() + 60 * len(self.bids_before)

    def run(self, *words, exits=(0,)):
        """A command that makes a run: by the clock as the daemon does, unless gRPC needs the true time."""
        self.bids_before[len(self.bids_before) + 1] = self.shop.bids()
        dated = self.name == "google-ads"
        with nullcontext() if dated else time_machine.travel(self.morning()):
            self.shop.run(*words, *(["--date", self.shop.today] if dated else []), exits=exits)

    def cycle(self, exits=(0,)):
        self.run("run", "--once", exits=exits)

    def killed_cycle(self):
        self.bids_before[len(self.bids_before) + 1] = self.shop.bids()
        words = ["run", "--once", "-c", str(self.shop.config), str(self.morning())]
        child = subprocess.run([sys.executable, "-c", _KILLED_BEFORE_THE_BIDS_ARE_WRITTEN, *words])
        assert child.returncode == 9

    def failed_cycle(self):
        if self.name == "google-ads":
            self.shop.fake.token_alive = False
            self.cycle(exits=(1, 2))
            self.shop.fake.token_alive = True
            return
        broken = self.shop.folder / ("margins.csv" if self.name == "mock" else "reports/broken.csv")
        broken.write_text("item_id,margin\nsku-0001,plenty\n")
        if self.name == "mock":
            self.shop.configure(economics={"sheet": broken.name})
        self.cycle(exits=(1, 2))
        broken.unlink()
        if self.name == "mock":
            self.shop.configure(economics={})

    def edit(self):
        """A person overrules a bid that shopbid set."""
        bids, first = self.shop.bids(), self.bids_before[1]
        changed = [key for key, bid in bids.items() if bid != first.get(key, bid)]
        if self.trees:
            # In a group of their own, so that `release` need keep no split for it.
            changed = [key for key in changed if leaf_path(key) in self.trees]
        key = changed[0]
        self.shop.edit(key, 770_000)
        self.edits[key] = 770_000

    def tell(self):
        shop, name = self.shop, self.name
        shop.open(60 if name == "mock" else 30, history_days=14)
        self.trees = shop.trees() if name == "google-ads" else None
        shop.configure(mode="dry-run", holdout={"share": 0.2})
        self.cycle()
        shop.configure(mode="live")
        if name == "google-ads":
            shop.fake.refused_items = {"sku-0003"}
        self.cycle()
        shop.play()

        if name == "google-ads":
            shop.fake.refused_items = set()
        self.failed_cycle()
        self.cycle()
        shop.play(**({"post": False} if name == "editor" else {}))

        if name == "file":
            self.killed_cycle()
        self.cycle()
        shop.play()

        self.edit()
        self.cycle()
        self.run("rollback", "--yes")
        shop.play()

        self.cycle()
        shop.run("resume")
        shop.play()

        shop.reprice(1.6)
        self.cycle(exits=(3,))
        self.run("approve")
        shop.play()

        if name == "file":
            feed = shop.folder / "feed.csv"
            feed.write_text("".join(feed.read_text().splitlines(keepends=True)[:15]))
            self.cycle(exits=(3,))
            shop.reprice(1)
        self.cycle()
        # Without a newer export, only the state knows the last bids.
        shop.play(**({"export": False} if name == "editor" else {}))
        shop.facts["released"] = self.printed()

    def printed(self):
        shop = self.shop
        status = shop.json("status", "--runs", 100)
        assert len(status["runs"]) == len(self.bids_before)
        products = shop.json("plan", "--date", shop.today)["products"]
        items = {row["reason"]: row["item_id"] for row in products}
        items = {*items.values(), *(row["item_id"] for row in products if product_key(row) in self.edits)}
        days = sorted({run["day"] for run in status["runs"]})
        return {
            "status": status,
            "explain": {
                item: {day: shop.json("explain", item, "--date", day) for day in days}
                for item in sorted(items | {products[3]["item_id"]})
            },
            "rollback": {
                run["id"]: shop.json("rollback", run["id"], "--date", shop.today) for run in status["runs"]
            },
            "bids_before": self.bids_before,
            "bids": shop.bids(),
            "edits": self.edits,
            "first_trees": self.trees,
            "next_plan": products,
        }


def _anonymous(member):
    return member.replace(uid=0, gid=0, uname="", gname="", deep=False)


def write(name, folder):
    with SHOPS[name](folder) as shop:
        Story(shop, name).tell()
    (folder / FACTS).write_text(json.dumps(shop.facts))
    # Of the same length, so that binary files stay valid.
    scratch, neutral = bytes(folder), b"/shop".ljust(len(bytes(folder)), b"_")
    files = sorted(path for path in folder.rglob("*") if path.is_file())
    for path in files:
        if scratch in (contents := path.read_bytes()):
            path.write_bytes(contents.replace(scratch, neutral))
    archive_path(name).parent.mkdir(exist_ok=True)
    with tarfile.open(archive_path(name), "w:xz") as archive:
        for path in files:
            archive.add(path, path.relative_to(folder), filter=_anonymous)
    with closing(sqlite3.connect(folder / "state/shopbid.db")) as database:
        assert database.execute("PRAGMA user_version").fetchone() == (1,)
        assert folder.name not in "".join(database.iterdump())
    print(f"{name}: {(shop.today - OPENING).days} days, {archive_path(name).stat().st_size:,} bytes")


if __name__ == "__main__":
    for each in sys.argv[1:] or SHOPS:
        with tempfile.TemporaryDirectory() as scratch_folder:
            write(each, Path(scratch_folder).resolve())
