"""Cart data and feed labels, through the real client."""

from datetime import timedelta

import pytest

from shopbid.contracts.columns import CART_COLUMNS
from tests.google_ads.driving import CENT, TODAY, connect, steer
from tests.google_ads.fake.account import leaf, product

YESTERDAY = TODAY - timedelta(1)


@pytest.fixture
def account(fake):
    account = fake.account
    for label in ("NL", "DE"):
        account.add_campaign(label, [product("Tent")], leaf(20 * CENT), feed_label=label)
    account.add_campaign(
        "Max",
        [product("Peg")],
        leaf(None),
        channel="PERFORMANCE_MAX",
        strategy="MAXIMIZE_CONVERSION_VALUE",
        target_roas=4,
        feed_label="BE",
    )
    places = [(101, 201, "Tent"), (102, 202, "Tent"), (103, None, "Peg")]
    account.traffic[YESTERDAY] = [(*place, 100, 9, 90 * CENT, 1, 80) for place in places]
    account.carts[YESTERDAY] = [(*place, 7500 * CENT, 4000 * CENT, -250 * CENT) for place in places[1:]]
    return account


def test_both_sides_have_cart_data_and_feed_labels(fake, account, tmp_path):
    adapter = connect(fake, tmp_path, campaigns=["NL", "DE"], split_campaigns=[])
    rows = adapter.reports(YESTERDAY, YESTERDAY).rows
    assert rows[list(CART_COLUMNS)].to_numpy().tolist() == [[0, 0, 0], [75, 40, -2.5]]
    assert adapter.catalog(TODAY)["feed_label"].tolist() == ["NL", "DE"]
    adapter = steer(fake, tmp_path, "Max")
    rows = adapter.item_reports(YESTERDAY, YESTERDAY).rows.query("item_id == 'peg'")
    assert rows[list(CART_COLUMNS)].to_numpy().tolist() == [[75, 40, -2.5]]
    assert adapter.items(TODAY).set_index("item_id")["feed_label"]["Peg"] == "BE"
    assert adapter.campaigns(TODAY)["feed_label"].tolist() == ["NL", "DE", "BE"]


def test_refused_cart_data_costs_no_report(fake, account, tmp_path):
    account.refuses_carts = True
    adapter = connect(fake, tmp_path, campaigns=["NL", "DE"], split_campaigns=[])
    rows = adapter.reports(YESTERDAY, YESTERDAY).rows
    assert rows["conversion_value"].tolist() == [80, 80]
    assert "cart_gross_profit" not in rows
