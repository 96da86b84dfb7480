"""The file adapter under the real commands."""

import json

import pytest
from typer.testing import CliRunner

from shopbid.cli.main import build_app
from shopbid.config.loader import load_config
from shopbid.cycle.preview import preview_inputs, previewing
from shopbid.cycle.run import run_cycle
from shopbid.runs import Status
from tests.files.shop import HEADER, TODAY, sample
from tests.files.test_bids import export, table


def configured(shop, **options):
    shop.write("reports/report.csv", sample("report-web.csv"))
    config = {
        "mode": "live",
        "adapter": {"name": "file", "reports": "reports", "catalog": "feed", **options},
        "economics": {"margin": 0.25, "vat_rate": 0.21},
        "limits": {"max_bid": 2},
    }
    return shop.write("shopbid.yaml", json.dumps(config))


def command(config, *words):
    result = CliRunner().invoke(build_app(), [*words, "-c", str(config)], catch_exceptions=False)
    assert result.exit_code == 0
    return result.stdout


@pytest.mark.parametrize("options", [{}, {"editor_export": "export.csv"}])
def test_a_download_and_a_feed_give_bids_and_a_second_run_changes_nothing(shop, options):
    shop.write("export.csv", export({"shopify_nl_730_41": "1.50", "17": "1.50"}))
    config = configured(shop, **options)
    command(config, "run", "--once", "--date", "2026-03-04")
    bids = {item: float(bid) for item, bid, *_ in table(shop, "bids.csv")[1:]}
    assert 0 < bids["shopify_NL_730_41"] < 1.5
    before = shop.snapshot("out") | shop.snapshot("state/adapter")
    command(config, "run", "--once", "--date", "2026-03-04")
    assert shop.snapshot("out") | shop.snapshot("state/adapter") == before


def test_show_keeps_a_title_from_becoming_a_formula(shop):
    shop.write("feed", sample("feed.tsv").replace("Ramp", "=1+1").replace("Rolo", "@Rolo"))
    shown = command(configured(shop), "show", "catalog")
    assert ",'=1+1," in shown
    assert ",'@Rolo" in shown


def test_a_poor_match_holds_the_plan(shop):
    shop.write("feed", sample("feed.tsv").replace("shopify_NL_730_41", "SKU-1"))
    assert run_cycle(load_config(configured(shop)), TODAY).status == Status.HELD
    assert not (shop.folder / "out").exists()


def test_a_bid_that_was_never_uploaded_is_struck_from_the_record(shop):
    shop.write("export.csv", export({"shopify_nl_730_41": "1.50"}), "2026-03-01")
    config = load_config(configured(shop, editor_export="export.csv"))
    assert run_cycle(config, TODAY).push.applied == 1

    def bid_on_that_day():
        with previewing(config) as (store, platform):
            inputs = preview_inputs(store, config.config, platform, TODAY.replace(day=5))
        return inputs.history.bids[inputs.history.day_index(TODAY), 0]

    assert bid_on_that_day() < 1.5
    shop.write("export.csv", export({"shopify_nl_730_41": "1.50"}), "2026-03-05")
    assert bid_on_that_day() == 1.5
    assert run_cycle(config, TODAY.replace(day=5)).push.applied == 1


@pytest.mark.parametrize("cell", ["", "0"])
def test_a_bid_that_a_person_takes_out_stays_out_for_a_week(shop, cell):
    config = load_config(configured(shop))
    # Clicks are so cheap that bids climb on every run, and each run writes the file.
    rows = [
        f"2026-03-{day:02},{item},100,10,1.00,1,50.00\n" for day in range(1, 12) for item in ("17", "0017")
    ]
    shop.write("reports/report.csv", HEADER + "".join(rows))
    shop.write("feed", "id,price\n17,50\n0017,50\n")

    def items_with_bids_on(day):
        assert run_cycle(config, TODAY.replace(day=day)).push.applied
        return {item for item, _ in table(shop, "bids.csv")[1:]}

    assert items_with_bids_on(4) == {"17", "0017"}
    bids = dict(table(shop, "bids.csv")) | {"17": cell}
    shop.write("out/bids.csv", "".join(f"{item},{bid}\n" for item, bid in bids.items()))
    assert [items_with_bids_on(day) for day in (5, 6, 11, 12)] == [{"0017"}] * 3 + [{"17", "0017"}]
