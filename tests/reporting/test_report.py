import json
import os
import re
import shutil
import subprocess
from dataclasses import replace
from html import unescape

import numpy as np
import pandas as pd
import pyarrow as pa
import pytest

from shopbid.store.parquet import save_table
from shopbid.store.store import write_store
from tests.core.scripted import day, steady_reports

TITLE = "<script>document.title = 'ran'</script><img src=x>"
CAMPAIGN = f"Sale {TITLE}"
SMALL_SCREEN_HEIGHT = 640

# Frames the report at two widths, and notes what each shows and fetches.
PROBE = """<body><iframe src="report.html" width="1200"></iframe><iframe src="report.html" width="360"></iframe><script>
onload = () => document.body.textContent = JSON.stringify([...document.querySelectorAll("iframe")].map(frame => ({
  text: frame.contentDocument.body.innerText,
  answersEnd: frame.contentDocument.querySelector(".answers").getBoundingClientRect().bottom,
  scripts: frame.contentDocument.scripts.length,
  overflow: frame.contentDocument.documentElement.scrollWidth - frame.contentDocument.documentElement.clientWidth,
  pictures: [...frame.contentDocument.images].map(image => image.naturalWidth),
  fetched: frame.contentWindow.performance.getEntriesByType("resource").map(entry => entry.name),
})));
</script>"""


@pytest.fixture
def losing(stage):
    """Item 17 never sells, and every conversion is reported at once."""
    stage.account = replace(stage.account, lag_curve=(1.0,))
    stage.catalog = stage.catalog.assign(title=["Shoe", "x" * 200, TITLE])
    stage.reports.loc[stage.reports["item_id"] == "17", ["conversions", "conversion_value"]] = 0
    return stage


def test_a_single_dry_run_gives_a_report(losing, report):
    losing.configure(mode="dry-run")
    losing.run()
    text = report()
    for words in (
        "In 20 reported days",
        "Ad spend 240",
        "3 bids would change; nothing was pushed",
        "0.30 → 0.39",
        "Bound by the limit on one day's step",
        "None was pushed",
        f"{TITLE} 17 80.00 0 -80.00",
        "1 FIP: too few sales",
        "shopbid has changed nothing, because this is a dry run",
        "starts on the day after the first live run",
    ):
        assert words in text
    assert "simulated" not in text


def test_profit_is_margin_less_spend(losing, report):
    losing.last_report, losing.read_on = day(-1), {day(-ago): day(40) for ago in range(1, 21)}
    # Read this long after, no conversion can be late.
    losing.run(40)
    assert f"earned {20 * (2 * 12.5 - 3 * 4):.0f} EUR profit after ads" in report()


def test_only_pushed_plans_are_compared_with_outcomes(stage, report):
    forecasts = [stage.run(offset).plan.forecast.cost for offset in (0, 1)]
    stage.configure(mode="dry-run")
    stage.run(2)
    stage.run(3)
    assert f"Ad spend Expected {sum(forecasts):.0f} in all; the outcome was 24 " in report()


def test_the_mock_shop_is_called_simulated_and_its_holdout_is_shown(stage, report, monkeypatch):
    # Ten days of so small a shop are not informative.
    monkeypatch.setattr("shopbid.cycle.holdout.INFORMATIVE_MARGIN", 100)
    stage.configure(adapter={"name": "mock", "products": 2000}, strategy="pooled", holdout={"share": 0.3})
    lift = [stage.run(offset).plan.lift for offset in (0, 9, 10)][-1]
    text = report()
    assert "This shop is simulated" in text
    assert f"95% interval from {lift.low:.2f} to {lift.high:.2f}" in text
    assert "Lift a day and its interval" in text


@pytest.mark.parametrize(
    ("changes", "words"),
    [
        ({"last_report": day(-99)}, "No reports have been read yet"),
        ({"last_report": day(-20)}, "In 1 reported day,"),
        ({"reports": steady_reports(day(-20), day(0), clicks=0, cost=0, conversions=0)}, "earned 0 EUR"),
        ({"catalog": pd.DataFrame({"item_id": ["other"], "price": [None]})}, "no longer in the catalogue"),
        ({"catalog": pd.DataFrame({"item_id": [], "price": []})}, "0 products"),
    ],
)
def test_thin_records_give_a_report(stage, report, changes, words):
    vars(stage).update(changes)
    stage.run()
    text = report()
    assert words in text
    assert not re.search(r"\bnan\b", text)


def test_paused_runs_give_a_report_without_a_plan(losing, report):
    losing.configure(mode="paused")
    losing.run()
    text = report()
    assert "bidding is paused" in text
    assert "80.00 0 -80.00" in text
    assert "The plan of" not in text


def test_mistakes_get_a_remedy(stage, cli):
    code, text = cli("report")
    assert (code, "`shopbid run --once` makes the first" in text) == (2, True)
    stage.run()
    for output, words in ((".", "is a folder"), ("shopbid.yaml/report.html", "cannot be written")):
        code, text = cli("report", "-o", output)
        assert (code, words in text) == (2, True)


def test_in_a_browser_it_fits_fetches_nothing_and_shows_markup_as_text(mixed_shop, report, tmp_path):
    chromium = shutil.which("chromium")
    if not chromium:
        assert os.environ.get("SHOPBID_REQUIRE_TOOLS") != "1", "chromium is not installed"
        pytest.skip("needs chromium")
    with write_store(mixed_shop) as store:
        campaigns = store.steering.read_campaigns(2)
        store.steering.save_campaigns(
            2, campaigns.replace({"campaign": {"A": CAMPAIGN, "Manual": "x" * 200}})
        )
        catalog = store.plans.read_catalog()
        catalog["title"] = np.resize([TITLE, "x" * 200], len(catalog))
        catalog["brand"] = catalog["title"]
        save_table(mixed_shop / "catalog.parquet", pa.Table.from_pandas(catalog))
    report()
    (tmp_path / "probe.html").write_text(PROBE)
    command = [
        *(chromium, "--headless", "--disable-gpu", "--disable-quic", "--no-first-run", "--disable-sync"),
        *("--disable-background-networking", "--disable-component-update", "--allow-file-access-from-files"),
        *("--host-resolver-rules=MAP * ~NOTFOUND", f"--user-data-dir={tmp_path / 'profile'}"),
        *(["--no-sandbox"] if os.geteuid() == 0 else []),
        *("--dump-dom", (tmp_path / "probe.html").as_uri()),
    ]
    page = subprocess.run(command, capture_output=True, text=True, check=True, timeout=180).stdout
    desktop, phone = json.loads(unescape(re.search("<body>(.*)</body>", page, re.DOTALL)[1]))
    for shown in (desktop, phone):
        assert TITLE in shown["text"]
        assert shown["text"].count(CAMPAIGN) >= 2
        assert (shown["scripts"], shown["overflow"], shown["fetched"]) == (0, 0, [])
        assert len(shown["pictures"]) == 8
        assert all(shown["pictures"])
        assert shown["answersEnd"] <= SMALL_SCREEN_HEIGHT
    addresses = re.findall(
        r'(?:src=|href=|url\()"?(.{5})', (tmp_path / "report.html").read_text().replace("src=x", "")
    )
    assert set(addresses) == {"data:"}
