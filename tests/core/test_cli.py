import json
import os
import re
import subprocess
import sys
import tomllib
from pathlib import Path

import pytest

from tests.core.scripted import day


def test_from_init_to_a_dry_run(cli, tmp_path):
    assert cli("init", "--adapter", "mock", "--margin", "25%")[0] == 0
    assert cli("init")[0] == 2
    config = tmp_path / "shopbid.yaml"
    config.write_text(config.read_text().replace("# products: 14003", "products: 300"))
    code, printed = cli("check")
    assert (code, "break-even ROAS" in printed) == (0, True)
    assert "At the target bids" in cli("plan")[1]
    assert not (tmp_path / "state").exists()
    assert "nothing was pushed" in cli("run", "--once")[1]
    assert "dry-run" in cli("status")[1]


def test_check_works_the_economics_through(stage, cli):
    code, printed = cli("check", "--date", day(0))
    assert code == 0
    assert "60.0 orders, revenue 3,000.00, ad cost 240.00" in printed
    assert "break-even ROAS is 400%. The actual ROAS was 1250%, for a profit of 510.00" in printed
    assert "sells for 50.00, and a sale earns 12.50" in printed


def test_check_notices_a_rule_that_matches_nothing(stage, cli):
    stage.configure(overrides=[{"match": {"item_id": "017"}, "excluded": True}])
    assert "overrides[0] matches no product" in cli("check", "--date", day(0))[1]


def test_plan_previews_the_cycle_and_stores_nothing(stage, cli):
    stage.run()
    files = sorted(stage.folder.rglob("*.parquet"))
    preview = json.loads(cli("plan", "--json", "--date", day(1))[1])
    assert (len(stage.pushed), sorted(stage.folder.rglob("*.parquet"))) == (3, files)
    stage.run(1)
    assert {row["item_id"]: row["bid"] for row in preview["products"]} == stage.bids


def test_plan_can_look_back(stage, cli):
    for offset in range(3):
        stage.run(offset)
    product = json.loads(cli("plan", "--json", "--date", day(1))[1])["products"][0]
    assert (product["current_bid"], product["bid"], product["reason"]) == (0.39, 0.5, "scripted")


def test_show_prints_what_the_adapter_reads(stage, cli):
    assert cli("show", "reports", "--date", day(-19))[1].splitlines()[:2] == [
        "date,item_id,impressions,clicks,cost,conversions,conversion_value",
        f"{day(-20)},0017,400,20,4,1,50",
    ]
    assert json.loads(cli("show", "catalog", "--json")[1])[1] == {"item_id": "0017", "price": 50.0}


@pytest.mark.parametrize(
    ("arguments", "message"),
    [
        (["plan", "-c", "nowhere.yaml"], "shopbid init"),
        (["run", "--once", "--date", "3/2/26"], "year-month-day"),
        (["run", "--date", "2026-03-02"], "--once"),
        (["init", "-c", "new.yaml", "--adapter", "google"], "google-ads"),
    ],
)
def test_a_mistake_exits_with_2_and_a_remedy(stage, cli, arguments, message):
    code, printed = cli(*arguments)
    assert (code, message in printed) == (2, True)


def test_help_and_status_import_nothing_heavy(stage):
    for arguments in (["--help"], ["status", "-c", stage.path]):
        command = [sys.executable, "-X", "importtime", "-m", "shopbid", *arguments]
        imports = subprocess.run(command, capture_output=True, text=True, check=True).stderr
        assert "typer" in imports
        assert not re.search(r"\| +(numpy|pandas|pyarrow|google\.ads)$", imports, re.MULTILINE)


def test_the_strategy_in_the_docs_is_found_and_run(tmp_path):
    page = (Path(__file__).parents[2] / "docs" / "plugins.md").read_text()
    code, project, config = (
        re.search(f"```{kind}\n(.*?)```", page, re.DOTALL)[1] for kind in ("python", "toml", "yaml")
    )
    points = tomllib.loads(project)["project"]["entry-points"]["shopbid.strategies"]
    (tmp_path / "price_share.py").write_text(code)
    package = tmp_path / "price_share-1.0.dist-info"
    package.mkdir()
    (package / "METADATA").write_text("Name: price-share\nVersion: 1.0\n")
    (package / "entry_points.txt").write_text(
        "[shopbid.strategies]\n" + "\n".join(map(" = ".join, points.items()))
    )
    (tmp_path / "shopbid.yaml").write_text(f"{config}adapter: {{name: mock, products: 50}}\n")
    printed = subprocess.check_output(
        [sys.executable, "-m", "shopbid", "plan", "--json"],
        cwd=tmp_path,
        env=os.environ | {"PYTHONPATH": str(tmp_path)},
    )
    product = json.loads(printed)["products"][0]
    assert product["strategy_bid"] == pytest.approx(0.005 * product["price"])


def test_the_adapter_in_the_docs_pushes_and_rolls_back(stage, cli, tmp_path):
    page = (Path(__file__).parents[2] / "docs" / "adapters.md").read_text()
    (tmp_path / "site" / "plain.py").write_text(re.search("```python\n(.*?)```", page, re.DOTALL)[1])
    points = tmp_path / "site" / "scripted-1.0.dist-info" / "entry_points.txt"
    points.write_text(points.read_text().replace("adapters]", "adapters]\nplain = plain:PlainAdapter"))
    stage.configure(adapter={"name": "plain", "folder": "."})
    stage.catalog.to_csv("catalog.csv", index=False)
    stage.reports.to_csv("reports.csv", index=False)
    (bids := tmp_path / "bids.json").write_text(json.dumps(dict.fromkeys(stage.bids, 300_000)))
    assert (stage.run().push.applied, set(json.loads(bids.read_text()).values())) == (3, {390_000})
    assert (cli("rollback", "--yes")[0], set(json.loads(bids.read_text()).values())) == (0, {300_000})
