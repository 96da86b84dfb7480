"""What the reader of each page is taken to have. A scene fills a folder, and yields a `Scene`."""

import shutil
from collections.abc import Callable
from contextlib import contextmanager
from dataclasses import dataclass
from datetime import timedelta
from functools import cache
from pathlib import Path
from tempfile import TemporaryDirectory

import pandas as pd
import yaml

from shopbid.config.loader import load_config
from shopbid.cycle.preview import previewing
from shopbid.cycle.run import run_cycle
from shopbid.runs import Status
from tests.files.trees import exported
from tests.google_ads.fake.driver import OPENING, ShopDriver
from tests.google_ads.fake.server import FakeGoogleAds
from tests.google_ads.fake.steered_driver import SteeredDriver
from tests.service.harness import Site

TODAY = OPENING
_DOWNLOADED = {
    "date": "Day",
    "item_id": "Item ID",
    "clicks": "Clicks",
    "cost": "Cost",
    "conversions": "Conversions",
    "conversion_value": "Conv. value",
}


@dataclass
class Scene:
    prelude: str = ""
    """Shell code that comes before each example."""
    account: Callable[[], object] | None = None
    """For a guide: gives the settings in force, which going live must change and the last example restore."""


def _write_config(folder, **settings):
    (folder / "shopbid.yaml").write_text(yaml.safe_dump(settings))
    return load_config(folder / "shopbid.yaml")


@contextmanager
def running_shop(folder):
    shutil.copytree(_running_shop().name, folder, dirs_exist_ok=True)
    yield Scene()


@cache
def _running_shop():
    """Both kinds of campaign, after two live days."""
    scratch = TemporaryDirectory()
    shop = {"name": "mock", "kind": "mixed", "products": 200, "history_days": 30}
    config = _write_config(
        Path(scratch.name),
        mode="live",
        seed=1,
        adapter=shop | {"target_campaigns": list("ABC")},
        tiers={"label": "custom_label_4", "campaigns": list("ABC")},
        limits={"max_bid": 2},
    )
    for days_ago in (2, 1):
        assert run_cycle(config, TODAY - timedelta(days_ago)).status == Status.DONE
    return scratch


@contextmanager
def new_shop(folder):
    _write_config(folder, adapter={"name": "mock", "products": 200, "history_days": 60})
    yield Scene()


@contextmanager
def downloads(folder):
    """A product report, a feed and an Editor export, and no config."""
    config = _write_config(folder, adapter={"name": "mock", "products": 99, "history_days": 30})
    with previewing(config) as (_, platform):
        catalog = platform.adapter.catalog(TODAY)
        rows = platform.adapter.reports(TODAY - timedelta(30), TODAY - timedelta(1)).rows
    config.path.unlink()
    (folder / "reports").mkdir()
    report = rows[list(_DOWNLOADED)].rename(columns=_DOWNLOADED).round({"Cost": 2, "Conv. value": 2})
    report.assign(**{"Campaign": "Shop", "Ad group": "All"}).to_csv(
        folder / "reports/products.csv", index=False
    )
    feed = catalog[["item_id", "title", "brand"]].rename(columns={"item_id": "id"})
    feed.assign(price=catalog["price"].map("{:.2f} EUR".format)).to_csv(
        folder / "feed.tsv", sep="\t", index=False
    )
    (folder / "editor-export.csv").write_bytes(exported({("Shop", "All"): {(): 20}}))

    def bids_other_than_the_first():
        path = folder / "out/bids.csv"
        return set(pd.read_csv(path)["bid"]) - {0.2} if path.exists() else set()

    yield Scene(account=bids_other_than_the_first)


@contextmanager
def configured_downloads(folder):
    with downloads(folder):
        adapter = {"name": "file", "reports": "reports", "catalog": "feed.tsv"}
        _write_config(folder, adapter=adapter, economics={"margin": 0.25})
        yield Scene()


@contextmanager
def _google_ads(folder):
    with FakeGoogleAds() as fake:
        (folder / "google-ads.yaml").write_text(yaml.safe_dump(fake.credentials()))
        yield fake


@contextmanager
def manual_account(folder):
    with _google_ads(folder) as fake:
        ShopDriver(fake, products=99)
        yield Scene(account=fake.account.bids)


@contextmanager
def automated_account(folder):
    with _google_ads(folder) as fake:
        SteeredDriver(fake, products=99, manual_products=0)
        yield Scene(account=fake.account.targets)


@contextmanager
def daemon(folder):
    """It listens on a free port, to which the examples' own is turned. `curl` reaches nothing else."""
    with Site(folder).daemon() as running:
        curl = f'{shutil.which("curl")} --fail --silent --noproxy "*" "127.0.0.1:{running.port}${{1#*:9464}}"'
        yield Scene(f"curl() {{ [[ $# = 1 && $1 = 127.0.0.1:9464/* ]] && {curl}; }}\n")
