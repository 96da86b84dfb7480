"""What `status` says of the whole account, and that it answers whatever the config holds."""

import json
import re
from dataclasses import replace

import pandas as pd
import pytest

from shopbid.runs import Gain
from shopbid.store.access import writing
from shopbid.store.runs import RunLog
from tests.core.scripted import day
from tests.core.test_steering import side, steer

__all__ = ["side"]


def test_a_young_day_of_the_whole_account_shows_what_it_will_earn(stage, side, cli):
    steer(stage, account={"conversion_lag": [0.25, 1]})
    for reports in (stage.reports, side.reports):
        reports.loc[reports["date"] == pd.Timestamp(day(-1)), ["conversions", "conversion_value"]] *= 0.25
    # One campaign also spends 5 a day on ads that show no product, and sell nothing.
    side.days = pd.DataFrame({"date": pd.date_range(day(-6), day(-1)), "campaign_id": "2", "cost": 9.0})
    run = stage.run()
    assert run.account.last_day.profit < 0
    # Six products each sell one a day that earns 12.50, and cost 4.
    text = " ".join(cli("status")[1].split())
    assert (
        f"Newest report, {day(-1)} 120 6.0 29.00 46.00 Mean of the two weeks before 120 6.0 29.00 46.00"
        in text
    )
    assert "shows 1.5 conversions so far" in text


def test_a_spike_in_ads_without_a_product_is_told_where_shopbid_only_advises(stage, side, cli):
    steer(stage, campaigns=())
    side.days = pd.DataFrame({"date": [pd.Timestamp(day(-1))], "campaign_id": "2", "cost": 90.0})
    stage.run()
    assert "Urgent: Spend has jumped" in cli("status")[1]


def test_yen_have_no_decimals(stage, cli):
    stage.account = replace(stage.account, currency="JPY")
    stage.run()
    assert re.findall(r"\d\.\d\d\b", cli("status")[1]) == []


def test_it_starts_with_what_needs_attention_and_gives_the_gain(stage, cli):
    stage.last_report = day(-9)
    run = stage.run()
    with writing(stage.folder / "state") as database:
        RunLog(database).save(replace(run, plan=replace(run.plan, gain=Gain(day(-5), 5, 12.5, -1, 30))))
    printed = cli("status")[1]
    assert printed.splitlines()[2] == "Needs attention: The reports are out of date"
    assert "Estimated gain" in printed
    assert "+12.50 EUR a day (90% range -1.00 to +30.00)" in printed
    assert [each["problem"] for each in json.loads(cli("status", "--json")[1])["conditions"]] == [
        "reports-stale"
    ]


@pytest.mark.parametrize("typo", ["limts: {max_bid: 2}\n", "seed: many\n", "\tseed: 1\n", "a: [\n"])
def test_a_typo_in_the_config_is_reported_beside_the_runs(stage, cli, typo):
    stage.configure(state_dir="else where")
    stage.run()
    stage.path.write_text(typo + stage.path.read_text())
    code, printed = cli("status")
    assert (code, "3 bids changed" in printed, "shopbid.yaml, line" in printed) == (0, True, True)
    facts = json.loads(cli("status", "--json")[1])
    assert (facts["mode"], len(facts["runs"]), facts["conditions"][0]["name"]) == (None, 1, "reload-failed")


def test_a_missing_config_is_still_an_error(cli):
    assert cli("status", "-c", "nowhere.yaml")[0] == 2
