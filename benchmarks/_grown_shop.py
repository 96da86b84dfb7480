"""A mock shop that shopbid has bid on for months, behind the mock adapter and as a merchant's files."""

import shutil
from datetime import date, timedelta
from pathlib import Path

import numpy as np
import pandas as pd
import pyarrow as pa
import pyarrow.csv
import yaml

from shopbid.config.loader import load_config
from shopbid.contracts.money import to_micros
from shopbid.cycle.connect import connect
from shopbid.store.ledger import Page, Setter
from shopbid.store.store import write_store

TODAY = date(2026, 10, 1)
_REPORT_HEADERS = ["Day", "Item ID", "Impr.", "Clicks", "Cost", "Conversions", "Conv. value"]


def write_config(
    folder: Path, adapter: dict[str, object], strategy: str = "pooled", **sections: object
) -> Path:
    config = {
        "mode": "live",
        "account": {"currency": "EUR"},
        "adapter": adapter,
        "strategy": {"name": strategy},
        "economics": {"margin": 0.25},
        "limits": {"max_bid": 5},
        "holdout": {"share": 0.1},
    }
    folder.mkdir(exist_ok=True)
    (folder / "shopbid.yaml").write_text(yaml.safe_dump(config | sections))
    return folder / "shopbid.yaml"


def grow(folder: Path, products: int, days: int) -> None:
    """Fills `mock/`, `file/` and the frames for `recommend`. Every bid changes once a week, and is recorded."""
    config = load_config(
        write_config(folder / "mock", {"name": "mock", "products": products, "history_days": 0})
    )
    opening, generator, bid_rows = TODAY - timedelta(days), np.random.default_rng(0), []
    with write_store(config.config.state_dir) as store:
        adapter, ledger = connect(config, store.database.state()).adapter, store.bids
        shop = adapter.shop(opening)
        keys = shop.catalog[["item_id"]]
        (registry := ledger.registry()).numbers(keys)
        ledger.save_registry(registry)
        live = to_micros(shop.old_bids)
        for day in (opening + timedelta(offset) for offset in range(days)):
            if (day - opening).days % 7:
                shutil.copy(ledger.path(day - timedelta(1)), ledger.path(day))
                continue
            bids = shop.on_unit(shop.old_bids * generator.lognormal(0, 0.15, products))
            list(adapter.push(day, keys.assign(bid_micros=to_micros(bids), expected_micros=live)))
            live, page = to_micros(bids), Page(day).grown(products)
            page.set(np.arange(products), live, Setter.SHOPBID)
            page.eligible[:], page.price[:] = shop.in_stock(day), shop.catalog["price"]
            ledger.save([page])
            bid_rows.append(keys.assign(date=pd.Timestamp(day), bid=bids))
        reports, catalog = adapter.reports(opening, TODAY - timedelta(1)).rows, adapter.catalog(TODAY)
    for name, frame in (("reports", reports), ("catalog", catalog), ("bids", pd.concat(bid_rows))):
        frame.to_parquet(folder / f"{name}.parquet")
    _as_files(folder, reports, catalog, bid_rows[-1])


def _as_files(folder: Path, reports: pd.DataFrame, catalog: pd.DataFrame, bids: pd.DataFrame) -> None:
    files = folder / "file"
    write_config(files, {"name": "file", "reports": "reports", "catalog": "feed.csv", "output": "out"})
    shutil.copytree(folder / "mock" / "state", files / "state", ignore=shutil.ignore_patterns("adapter"))
    rows = reports.astype({"date": "date32[pyarrow]"}).round(2).set_axis(_REPORT_HEADERS, axis=1)
    feed = catalog[["item_id", "title", "price", "brand", "product_type_1", "category_1"]].set_axis(
        ["id", "title", "price", "brand", "product_type", "google_product_category"], axis=1
    )
    for name, frame in (
        ("reports/all.csv", rows),
        ("feed.csv", feed),
        ("out/bids.csv", bids[["item_id", "bid"]]),
    ):
        (files / name).parent.mkdir(exist_ok=True)
        pyarrow.csv.write_csv(pa.Table.from_pandas(frame, preserve_index=False), files / name)
