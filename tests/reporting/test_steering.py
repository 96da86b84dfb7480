"""`explain` and the report on the mock shop's automated campaigns."""

import json
import re
from dataclasses import replace

import pytest

from shopbid.config.loader import load_config
from shopbid.contracts.reasons import Reason
from shopbid.planning.steering.limits import LIMITS
from shopbid.reporting import campaign_figures, steering_wording, wording
from shopbid.reporting.results import read_results
from shopbid.runs import Hold, HoldKind, SteeringSummary
from shopbid.store.retention import prune_plans
from shopbid.store.store import read_store, write_store
from tests.core.scripted import day
from tests.reporting.conftest import run_mock_shop


def planned(state_dir, run_id):
    """The campaigns by name, and the items by id."""
    with read_store(state_dir) as store:
        ids = store.steered.product_ledger.registry().keys["item_id"]
        items = store.steering.read_items(run_id)
        return store.steering.read_campaigns(run_id).set_index("campaign"), items.set_index(
            items["product"].map(ids)
        )


def test_a_campaign_is_explained_from_its_margins_to_its_step(mixed_shop, explain, facts):
    plan = planned(mixed_shop, 1)[0].loc["A"]
    before, after = plan["current_target_roas"], plan["target_roas"]
    text = explain("--campaign", "a", "--date", day(0))
    chain = [
        f"Planned: from {before:.0%} to {after:.0%}. It was pushed.",
        f"It cost {plan['cost']:.2f} a day",
        f"{plan['other_cost']:.2f} went to ads that showed no product",
        f"{abs(plan['profit']):.2f} a day",
        f"break-even / elasticity: {plan['break_even_roas']:.0%} / {plan['elasticity']:.2f}",
        f"the best target is {plan['best_target_roas']:.0%}, with a 90% range of {plan['best_target_low']:.0%}",
        f"about {plan['gain']:.2f} a day more",
        f"{day(0)} {after:.0%} shopbid {day(0)} {before:.0%} found in the account",
        f"Seasonality adjustment, {day(5)} to {day(6)}: conversion rate +50% (shopbid)",
    ]
    places = [text.index(link) for link in chain]
    assert places == sorted(places)

    today = facts("--campaign", plan["key"])
    assert (today["campaign"], today["push"], today["plan"]["target_roas"]) == ("A", "unchanged", after)
    assert [each["target_roas"] for each in today["history"]] == [after, before]
    assert [(each["kind"], each["value"]) for each in today["notices"]] == [("seasonality", 1.5)]
    assert "It gets no target" in explain("--campaign", "Manual")


def test_an_item_without_a_bid_has_its_tier_explained(mixed_shop, explain, facts):
    items = planned(mixed_shop, 1)[1]
    item_id, plan = next(items[items["moves"] & (items["campaign"] != "A")].iterrows())
    text = explain(item_id.upper(), "--date", day(0))
    assert re.search(rf'Planned: from "A" \(target \d+%\) to "{plan["campaign"]}" .*It was pushed', text)
    assert f"{plan['profit_share']:.1%} is profit" in text
    assert f"at a target of {plan['best_target_roas']:.0%}" in text
    assert "The bid" not in text
    record = facts(item_id, "--fit")
    assert (record["item_id"], record["plan"]) == (item_id, {})
    history = [(each["label"], each["set_by"]) for each in record["tier"]["history"]]
    assert history == [(plan["campaign"], "shopbid"), ("", "found")]


def test_a_campaign_that_older_files_have_by_name_is_one_campaign(mixed_shop, cli, report):
    spend = re.search(r"Ad spend \S+", report())[0]
    with write_store(mixed_shop) as store:
        plan = store.steering.read_campaigns(2)
        old, run = plan["key"][0], store.runs.last_planned()
        store.steering.save_campaigns(2, plan.replace({"key": {old: "907"}}))
        campaigns = (replace(run.plan.steering.campaigns[0], key="907", name=old),)
        store.runs.save(replace(run, plan=replace(run.plan, steering=SteeringSummary(campaigns))))
        store.database.query("UPDATE campaign_days SET id = '907' WHERE id = ?", old)
    assert spend in report()
    (record,) = json.loads(cli("explain", "--campaign", "907", "--json")[1])
    assert [each["set_by"] for each in record["history"]] == ["shopbid", "found"]


def test_a_deleted_plan_leaves_the_histories(mixed_shop, explain):
    item_id = planned(mixed_shop, 1)[1].index[0]
    with write_store(mixed_shop) as store:
        prune_plans(store, 1)
    for subject in ([item_id], ["--campaign", "A"]):
        assert re.search("has been deleted.* found in the account", explain(*subject, "--date", day(0)))


def test_mistakes_get_a_remedy(mixed_shop, cli):
    item_id = planned(mixed_shop, 1)[1].index[0]
    for arguments, remedy in (
        (["manual"], "run `shopbid explain --campaign manual`"),
        (["--campaign", "manuel"], "did you mean 'Manual'?"),
        (["--campaign", "(.*"], "lists the campaigns"),
        ([f"{item_id}x"], f"did you mean {item_id!r}"),
        ([item_id, "--placement", "NL"], "only in automated campaigns"),
        ([], "name one thing"),
        (["--campaign", "A", "--fit"], "go with an item"),
    ):
        code, text = cli("explain", *arguments)
        assert (code, remedy in text) == (2, True), text


def test_unknown_reasons_and_figures_print(mixed_shop, explain):
    with write_store(mixed_shop) as store:
        plan = store.steering.read_campaigns(2)
        unknown = dict.fromkeys(plan.select_dtypes(float).columns.drop("cost"), float("nan"))
        store.steering.save_campaigns(2, plan.assign(**unknown, reason="moon-phase", limited_by="tide"))
    text = explain("--campaign", "A")
    assert "Why: moon-phase. It was bound by tide." in text
    assert "No best target is known" in text
    assert "nan" not in text


def test_every_limit_obstacle_and_hold_has_words(mixed_shop):
    campaigns, items = planned(mixed_shop, 1)
    stops = {kind for kind in HoldKind if Hold(kind, "").whole_plan} | {Reason.PORTFOLIO, Reason.EDITED}
    assert stops | set(campaigns["reason"]) <= set(steering_wording.TARGET_REASONS)
    assert stops | set(items["reason"]) <= set(steering_wording.TIER_REASONS)
    assert {*LIMITS, "tracking_break"} == set(steering_wording.LIMITS)


def test_the_report_of_both_sides_adds_up_to_its_campaigns(mixed_shop, report):
    campaigns, items = planned(mixed_shop, 2)
    text = report()
    profit, cost = (
        float(re.search(f"{name} (\\S+)", text)[1].replace(",", "")) for name in ("ads earned", "Ad spend")
    )
    assert cost == pytest.approx(28 * campaigns["cost"].sum(), abs=1)
    assert profit == pytest.approx(28 * campaigns["profit"].sum(), abs=0.03 * cost)
    assert (
        f"{wording.capitalised(steering_wording.tier_reason('best-tier'))} {(items['reason'] == 'best-tier').sum()} "
        in text
    )
    for words in ("Manual It has no known target ROAS", "Targets against realised ROAS", "Largest bid moves"):
        assert words in text
    assert not re.search(r"\bnan\b", text)


def test_the_chart_has_the_targets_in_force_and_the_weeks_roas(mixed_shop):
    plan = planned(mixed_shop, 1)[0].loc["A"]
    with read_store(mixed_shop) as store:
        run, config = store.runs.last_planned(), load_config(mixed_shop.parent / "shopbid.yaml").config
        results = read_results(store, config, run, day(1), 28, steered=True)
        courses = campaign_figures.courses(store, run, results.steered.campaign_days)
        week = store.campaigns.days().query("key == @plan.key")[:7]
    course = courses[plan["key"]]
    assert course["target"][-3:].tolist() == [plan["current_target_roas"], *[plan["target_roas"]] * 2]
    realised = week["conversion_value"].sum() / week["cost"].sum()
    assert course["realised"].iloc[6] == pytest.approx(realised, rel=0.01)


def test_an_account_without_bids_gets_no_sections_on_them(tmp_path, report, explain):
    run_mock_shop(tmp_path, [0], kind="pmax")
    text = report()
    assert all(
        words in text for words in ("80 products", "would change; nothing was pushed", "has enough for")
    )
    assert not re.search(r"\b(bids|holdout|MIP|nan)\b", text)
    assert "This was a dry run, so nothing was pushed" in explain("--campaign", "A")
