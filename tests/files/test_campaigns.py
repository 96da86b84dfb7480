"""The campaigns of the reports and of an Editor export."""

import pytest

from tests.files.shop import HEADER, TODAY

COLUMNS = "Campaign|Ad Group|Product Group|Max CPC"
LEAF = "Shop|All|*|0.40"


def campaigns(shop, *rows):
    shop.write("export.csv", "\n".join([*rows, ""]).replace("|", "\t").encode("utf-16"))
    return shop.adapter("EUR", editor_export="export.csv").campaigns(TODAY).set_index("campaign").fillna(-1)


def test_report_rows_keep_the_campaign_of_the_files_that_name_it(shop):
    assert not {"campaign", "campaign_id"} & set(shop.reports(HEADER + "2026-03-01,a,9,1,0.50,0,0\n").rows)
    shop.write("reports/named.csv", f"Campaign,{HEADER}Shop,2026-03-02,a,9,2,0.50,0,0\n")
    assert "campaign_id" not in shop.reports().rows
    shop.write("reports/both.csv", f"Campaign,Campaign ID,{HEADER}BE,17,2026-03-03,a,9,3,0.50,0,0\n")
    rows = shop.reports().rows.sort_values("date")[["campaign", "campaign_id"]]
    assert rows.to_numpy().tolist() == [["", ""], ["Shop", ""], ["BE", "17"]]
    assert (rows.dtypes == "category").all()


def test_without_an_export_there_are_no_campaigns(shop):
    assert shop.adapter().campaigns(TODAY).to_dict("list") == {"campaign": [], "mode": [], "status": []}


def test_the_export_gives_each_campaigns_settings(shop):
    rows = (
        f"{COLUMNS}|Campaign ID|Campaign Type|Bid Strategy Type|Budget|Budget type|Target ROAS|Campaign Status",
        "Shop||||11|Shopping|Manual CPC|12.50|Daily|300%|Enabled",
        f"{LEAF}|||||||Enabled",
        "Smart|All||||||||900.00%|Paused",
        "Smart||||12|Shopping|Target ROAS|1,200.00|Daily|450.00%|Paused",
        "PMax||||13|Performance Max|Maximize conversion value|30|Daily|600%|Enabled",
        "Open||||1.4E+10|Performance Max|Maximize conversion value|900|Campaign total|0.00%|Enabled",
        "Words||||15|Search|Manual CPC|5|Daily||Enabled",
        "Gone||||16|Shopping|Manual CPC|5|Daily||Removed",
    )
    found = campaigns(shop, *rows)[["campaign_id", "mode", "status", "target_roas", "daily_budget"]]
    assert found.T.to_dict("list") == {
        "Shop": ["11", "manual", "running", -1, 12.5],
        "Smart": ["12", "target-roas", "paused", 4.5, 1200],
        "PMax": ["13", "target-roas", "running", 6, 30],
        "Open": ["", "automated", "running", -1, -1],
    }


def test_an_export_without_settings_still_names_its_campaigns(shop):
    assert campaigns(shop, COLUMNS, LEAF).to_dict("index") == {
        "Shop": {"mode": "unknown", "status": "running", "target_roas": -1, "daily_budget": -1}
    }


def test_a_campaign_that_is_spelled_in_two_ways_is_listed_once(shop):
    assert list(campaigns(shop, COLUMNS, LEAF, "SHOP|||").index) == ["Shop"]
    assert list(campaigns(shop, f"{COLUMNS}|Campaign ID", f"{LEAF}|11", "Store||||11").index) == ["Shop"]


@pytest.mark.parametrize(
    ("budget", "target"),
    [("shared", "high%"), ("-5", "-5%"), ("USD 5", "400"), ("1.000", "1.000%"), ("[]", "[]")],
)
def test_a_setting_that_is_not_understood_is_unknown_and_spoils_no_other(shop, budget, target):
    found = campaigns(
        shop,
        f"{COLUMNS}|Bid Strategy Type|Budget|Target ROAS|Budget",
        f"{LEAF}||||",
        f"Bad||||Target ROAS|{budget}|{target}|",
        "Good||||Target ROAS|7,50|412,5 %|",
    )
    assert found.loc[["Bad", "Good"], ["daily_budget", "target_roas"]].to_numpy().tolist() == [
        [-1, -1],
        [7.5, 4.125],
    ]
