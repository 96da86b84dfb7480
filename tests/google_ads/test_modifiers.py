import pytest

from tests.google_ads.driving import CENT, TODAY, connect, live
from tests.google_ads.fake import wire
from tests.google_ads.fake.account import Modifier, leaf, product


def device(name, factor):
    return Modifier("DEVICE", factor, device=name)


@pytest.mark.parametrize(
    ("of_campaign", "of_group", "largest"),
    [
        ([], [], 1),
        ([device("MOBILE", 0.5), Modifier("LOCATION", 0.8), Modifier("LANGUAGE", None)], [], 1),
        ([device("MOBILE", 1.2), device("TABLET", 1.1)], [], 1.2),
        ([device("MOBILE", 1.5), Modifier("LOCATION", 2), Modifier("AD_SCHEDULE", 1.25)], [], 3.75),
        ([device("MOBILE", 0.5), Modifier("LOCATION", 2)], [], 2),
        ([Modifier("LOCATION", 2), Modifier("LOCATION", 1.5), Modifier("PROXIMITY", 3)], [], 3),
        ([Modifier("USER_LIST", 1.5)], [Modifier("USER_INTEREST", 2), device("MOBILE", 1.5)], 3),
        ([device("MOBILE", 3), device("TABLET", 1.25)], [device("MOBILE", 1.1)], 1.25),
        ([device("MOBILE", 3)], [device("MOBILE", None)], 3),
        ([device("MOBILE", 3)], [device("MOBILE", 0)], 1),
        ([device("MOBILE", None)], [device("MOBILE", 2)], 2),
        ([device("MOBILE", 0)], [device("MOBILE", 2)], 1),
        ([Modifier("LOCATION", 2, status="REMOVED")], [Modifier("USER_LIST", 2, status="REMOVED")], 1),
        ([Modifier("LOCATION", 2, negative=True)], [Modifier("USER_LIST", 2, negative=True)], 1),
    ],
)
def test_live_bids_carry_the_largest_factor(fake, tmp_path, of_campaign, of_group, largest):
    fake.account.add_campaign("Shop", [product("a")], leaf(CENT), modifiers=of_campaign)
    fake.account.ad_groups[201].modifiers = of_group
    assert live(connect(fake, tmp_path), "modifier") == {("201", "a"): largest}


@pytest.fixture
def three_groups(fake):
    account = fake.account
    raised = account.add_campaign("Raised", [product("a")], leaf(CENT), modifiers=[Modifier("LOCATION", 1.5)])
    account.add_ad_group(raised, leaf(CENT)).modifiers = [device("MOBILE", 2)]
    account.add_campaign("Plain", [product("a")], leaf(CENT))


def warnings_about_modifiers(adapter):
    return [
        each.text for each in adapter.findings(TODAY) if each.level == "warning" and "modifiers" in each.text
    ]


def test_each_ad_group_has_its_own_factor_from_three_queries(fake, tmp_path, three_groups):
    adapter = connect(fake, tmp_path)
    adapter.catalog(TODAY)
    before = fake.operations
    assert live(adapter, "modifier") == {("201", "a"): 1.5, ("202", "a"): 3, ("203", "a"): 1}
    assert adapter.live_bids(TODAY)["modifier"].dtype == float
    assert fake.operations - before == 3
    (warning,) = warnings_about_modifiers(adapter)
    assert "'Raised'" in warning and "up to 3;" in warning


def test_a_refused_query_leaves_the_other_modifiers_and_a_warning(fake, tmp_path, three_groups):
    def refuse(query):
        if query.resource == "ad_group_bid_modifier":
            raise wire.Refusal("query_error.UNRECOGNIZED_FIELD")

    fake.before_search = refuse
    adapter = connect(fake, tmp_path)
    assert live(adapter, "modifier") == {("201", "a"): 1.5, ("202", "a"): 1.5, ("203", "a"): 1}
    assert "could not be read" in warnings_about_modifiers(adapter)[0]


def test_a_campaign_without_ad_groups_has_no_modifiers(fake, tmp_path):
    fake.account.add_campaign("Shop", [product("a")])
    assert live(connect(fake, tmp_path), "modifier") == {}
