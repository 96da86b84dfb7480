from datetime import timedelta

import numpy as np
import pytest
from numpy.testing import assert_allclose
from structlog.testing import capture_logs

from shopbid import read_record
from shopbid_adapters.google_ads import signals
from tests.google_ads.driving import CENT, TODAY, connect, cycle
from tests.google_ads.fake import wire
from tests.google_ads.fake.account import OTHER, leaf, product, split

YESTERDAY, EARLIER = TODAY - timedelta(1), TODAY - timedelta(2)
QUOTED = "it's \\ 27\""
ITEMS = ["Tent", "shopify_US_11_1", "shopify_US_11_2", QUOTED]
NAN = np.nan


@pytest.fixture
def account(fake):
    """The tent has its own group, and the second variant has no clicks."""
    account = fake.account
    tree = split("item_id", {"tent": leaf(40 * CENT), OTHER: leaf(20 * CENT)})
    account.add_campaign("Shop", [product(item) for item in ITEMS], tree)
    for day, clicks in ((EARLIER, (9, 0, 0, 4)), (YESTERDAY, (8, 2, 0, 4))):
        account.traffic[day] = [
            (101, 201, item, 100, count, count * 10 * CENT, 0, 0)
            for item, count in zip(ITEMS, clicks, strict=True)
        ]
    account.shares = {
        EARLIER: [(101, 201, "Tent", 0.5, 0.25), (101, 201, ITEMS[1], 0.0999, None)],
        YESTERDAY: [(101, 201, QUOTED, None, 0.75)],
    }
    group = account.ad_groups[201]
    group.simulations = {
        group.find("tent").id: (
            EARLIER,
            [(60 * CENT, 70, 2100 * CENT), (30 * CENT, 0, 0), (CENT, None, None)],
        ),
        group.find(OTHER).id: (YESTERDAY, [(20 * CENT, 5, 50 * CENT)]),
        999: (YESTERDAY, [(CENT, 1, CENT)]),
    }
    return account


def test_the_signals_reach_a_strategy_and_outlast_googles_memory(fake, account, tmp_path):
    config = fake.write_config(tmp_path, mode="dry-run")
    assert cycle(config, TODAY).status == "dry-run"
    account.ad_groups[201].simulations.clear()
    record = read_record(config, TODAY)[0]
    table, seen, points = record.products.table, record.history.visibility, record.history.simulations
    assert table["item_id"][seen.products].tolist() == ["Tent", ITEMS[1], QUOTED]
    assert (seen.impressions[-2:] == 100).all()
    assert_allclose(seen.impression_share[-2:], [[0.5, 0.0999, NAN], [NAN] * 3])
    assert_allclose(seen.click_share[-2:], [[0.25, NAN, NAN], [NAN, NAN, 0.75]])
    assert table["item_id"][points.product].tolist() == ["Tent", "Tent", ITEMS[1], QUOTED]
    assert list(map(record.history.date_of, points.day)) == [EARLIER, EARLIER, YESTERDAY, YESTERDAY]
    assert_allclose(
        [points.bid, points.clicks, points.cost], [[0.3, 0.6, 0.2, 0.2], [0, 70, 5, 5], [0, 21, 0.5, 0.5]]
    )
    assert table["item_group_id"].tolist() == ["", "11", "11", ""]


def test_a_large_account_is_asked_only_about_its_most_clicked(fake, account, tmp_path, monkeypatch):
    monkeypatch.setattr(signals, "MOST_PRODUCTS", 2)
    adapter = connect(fake, tmp_path)
    assert set(adapter.bid_simulations(TODAY)["item_id"]) == {"Tent", QUOTED}
    rows = adapter.reports(EARLIER, YESTERDAY).rows.dropna(
        subset=["impression_share", "click_share"], how="all"
    )
    assert rows["item_id"].tolist() == ["tent", QUOTED]
    assert not fake.queries[-1].accepts({"segments.product_item_id": ITEMS[1].lower()})


def test_refused_signals_fail_no_cycle(fake, account, tmp_path):
    def refuse(query):
        if query.resource == "ad_group_criterion_simulation":
            raise wire.quota_exhausted()

    account.shares_by_item, fake.before_search = False, refuse
    with capture_logs() as logs:
        assert cycle(fake.write_config(tmp_path, mode="dry-run"), TODAY).status == "dry-run"
    assert [log["signal"] for log in logs if "signal" in log] == ["shares", "bid_simulations"]


def test_an_account_without_signals_gives_none_quietly(fake, account, tmp_path):
    account.shares, account.ad_groups[201].simulations = {}, {}
    adapter = connect(fake, tmp_path)
    with capture_logs() as logs:
        assert "click_share" not in adapter.reports(EARLIER, YESTERDAY).rows
        assert adapter.bid_simulations(TODAY).empty
        account.traffic.clear()
        assert connect(fake, tmp_path).bid_simulations(TODAY).empty
    assert not logs
