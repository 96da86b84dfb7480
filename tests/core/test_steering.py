"""Targets, tiers and notices get the guarantees that bids have, and neither side disturbs the other."""

import json
from dataclasses import replace

import numpy as np
import pandas as pd
import pytest
import yaml

from shopbid.config.loader import load_config, parse_policy
from shopbid.contracts.adapter import PushStatus
from shopbid.contracts.tiers import label_code
from shopbid.cycle.look import look_at_account
from shopbid.cycle.preview import previewing
from shopbid.levers import NOTICE as NOTICES
from shopbid.levers import TARGET, TIER
from shopbid.runs import HoldKind, Status
from shopbid.store.backup import Pace, back_up
from shopbid.store.ledger import Setter
from shopbid.store.store import read_store
from tests.core.scripted import day
from tests.core.steered import NOTICE, PROMOTION, TIERS, Automated, ScriptedSteering, SteeredAdapter, placed


class Killed(BaseException):
    pass


@pytest.fixture
def side(stage, monkeypatch):
    monkeypatch.setattr("shopbid.cycle.account_plan.build_steerer", lambda: ScriptedSteering)
    stage.automated, stage.first_report = Automated(), day(-6)
    steer(stage)
    return stage.automated


def steer(stage, campaigns=("1", "2"), limits=None, **settings):
    settings = {"tiers": TIERS, "promotions": [PROMOTION]} | settings if campaigns else settings
    adapter = {"name": "steered", "target_campaigns": list(campaigns)}
    stage.configure({"max_target_step": 0.2} | (limits or {}), adapter=adapter, **settings)


def inputs(stage, offset):
    with previewing(config := load_config(stage.path)) as (store, platform):
        look = look_at_account(store, config.config, platform, day(offset))
    assert not look.failure
    return look.steered.inputs


def daily_targets(stage, offset, key="1"):
    days = inputs(stage, offset).days.dropna(subset="target_roas").query("key == @key")
    return dict(zip((days["date"] - pd.Timestamp(day(0))).dt.days, days["target_roas"], strict=True))


def page(stage, lever, offset):
    with read_store(stage.folder / "state") as store:
        return store.ledger(lever).latest(day(offset))


def test_one_run_pushes_every_lever_and_a_second_adds_no_step(stage, side, cli):
    run = stage.run()
    assert {name: counts.applied for name, counts in run.push.by_lever.items()} == {
        "bid": 3, "target": 2, "notice": 2, "tier": 1,
    }  # fmt: skip
    assert (pushed := side.settings()) == (
        {"1": 4.8, "2": 7.2},
        {"Tent-1": "South", "Tent-2": "", "Stove": "South"},
        {("1", NOTICE): 1_500_000, ("2", NOTICE): 1_500_000},
    )
    assert stage.run().repeated

    printed = cli("status")[1]
    assert "3 bids, 2 targets, 2 notices and 1 label changed" in printed
    assert "North best-target 400% 480% 900% 200%" in " ".join(printed.split())
    with read_store(stage.folder / "state") as store:
        assert store.steering.read_campaigns(run.id)["campaign"].tolist() == ["North", "South", ""]
        assert store.steering.read_items(run.id, [0])["campaign"].tolist() == ["South"]
        assert [store.runs.counts(name)[1]["applied"] for name in ("bid", "target")] == [3, 2]

    side.wanted_target = 2.5
    steer(stage, seed=1)
    assert (stage.run().push.planned, side.settings()) == (0, pushed)


def test_steps_are_spaced_by_the_day_of_the_push_whatever_mean_the_platform_reports(stage, side):
    steer(stage, tiers=None)
    stage.run()
    means = [4.0, 4.7, 4.79999, 4.79999, 4.79999, 4.79999, 4.79999, 4.79999]
    side.days = placed(pd.DataFrame({"date": pd.date_range(day(-1), day(6)), "target_roas": means}), "1")
    assert daily_targets(stage, 2) == {-1: 4.0, 0: 4.8, 1: 4.8, 2: 4.8}
    assert stage.run(6).push.of("target").applied == 0
    stage.run(7)
    assert side.targets == {"1": 5.76, "2": 8.64}
    # The second pull reaches back only as far as reports can change.
    assert side.pulls[0] == day(-365) and side.pulls[-1] == day(1)


def test_a_target_counts_from_the_day_on_which_a_person_uploaded_it(stage, side):
    stage.account = replace(stage.account, offline=True)
    stage.run()
    side.targets["1"], side.target_columns = 4.0, {"unchanged_since": [day(0), None]}
    assert daily_targets(stage, 2) == {-1: 4.0, 0: 4.0, 1: 4.0, 2: 4.0}

    side.targets["1"], side.target_columns = 4.8, {}
    side.days = placed(pd.DataFrame({"date": pd.date_range(day(0), day(2)), "target_roas": [4, 4, 4.5]}), "1")
    assert daily_targets(stage, 3) == {-1: 4.0, 0: 4.0, 1: 4.0, 2: 4.8, 3: 4.8}


def test_peoples_edits_outlast_cycles_and_a_rollback_restores_the_rest(stage, side, cli):
    side.wanted_tiers = {"Tent-1": 1, "Tent-2": 1}
    stage.run()
    side.targets["2"], side.labels["Tent-2"] = 3.0, ""
    del side.notices["2", NOTICE]
    assert stage.run(7).account.other_edits == {"target": 1, "tier": 1, "notice": 1}
    assert (side.targets, side.labels["Tent-2"]) == ({"1": 5.76, "2": 3.0}, "")

    code, printed = cli("rollback", 1, "--yes")
    assert code == 0
    for row in (
        "target North 576% 400%",
        "tier Tent-1 South no label",
        f"notice North: {NOTICE} factor 1.5 none",
    ):
        assert row in " ".join(printed.split())
    assert side.settings() == ({"1": 4.0, "2": 3.0}, Automated().labels, {})


def test_a_deleted_notice_is_never_made_again_and_release_keeps_the_last_own_target(stage, side, cli):
    steer(stage, limits={"edit_days": 0, "target_days": 1})
    stage.run()
    side.targets["2"] = 3.0
    del side.notices["2", NOTICE]
    stage.run(1)
    stage.run(2)
    assert (side.targets["2"], list(side.notices)) == (3.6, [("1", NOTICE)])

    assert cli("release", "--yes")[0] == 0
    # The stove's label was the merchant's own.
    assert side.settings() == ({"1": 4.0, "2": 3.0}, Automated().labels, {})
    assert "Nothing to release" in cli("release", "--yes")[1]
    assert stage.run(3).status == Status.PAUSED


def test_a_lever_that_cannot_be_read_does_not_stop_the_others_rollback(stage, side, cli):
    stage.run()
    side.broken = "live_tiers"
    code, printed = cli("rollback", "--yes")
    assert (code, side.targets, side.notices, set(stage.bids.values())) == (1, {"1": 4, "2": 6}, {}, {0.3})
    assert "live_tiers is down" in printed


@pytest.mark.parametrize("lever", [TARGET, NOTICES, TIER], ids=lambda lever: lever.name)
def test_a_change_that_a_kill_left_unanswered_is_ours(stage, side, lever):
    def kill(change):
        if hasattr(change, lever.column):
            raise Killed

    side.on_change = kill
    with pytest.raises(Killed):
        stage.run()
    assert page(stage, lever, 0).pending_micros[0] > 0
    side.on_change = None
    assert stage.run().status == Status.DONE
    assert (side.targets, len(side.notices), side.labels["Tent-1"]) == ({"1": 4.8, "2": 7.2}, 2, "South")
    assert page(stage, lever, 0).set_by[0] == Setter.SHOPBID


def test_after_a_restore_only_what_shopbid_could_have_done_is_its_own(stage, side):
    steer(stage, mode="dry-run")
    assert (stage.run().push.planned, side.settings()) == (8, Automated().settings())
    back_up(stage.folder / "state", stage.folder / "copy", Pace(0.3, 7, 0.2, 7))
    steer(stage, state_dir="copy")
    side.targets, side.labels["Tent-1"] = {"1": 4.8, "2": 7.5}, "South"
    found = inputs(stage, 3)
    assert found.campaigns["blocked"].tolist() == ["", "edited"]
    assert (found.items.blocked[0], found.label_codes[0]) == ("", label_code("South"))


def test_targets_that_are_all_refused_fail_the_run_although_bids_went_through(stage, side):
    side.on_change = lambda change: hasattr(change, "target_micros") and PushStatus.REJECTED
    run = stage.run()
    assert (run.status, run.push.of("bid").applied, run.push.of("target").rejected) == (Status.FAILED, 3, 2)


def test_a_hold_stops_its_own_side_and_approval_lifts_only_that(stage, side, cli):
    stage.last_report = side.last_report = day(-5)
    held = stage.run()
    assert (held.status, [hold.steered for hold in held.plan.holds]) == (Status.HELD, [False, True])

    run = stage.run(approved=frozenset(held.plan.holds[:1]))
    assert (run.status, run.push.applied, side.settings()) == (Status.PARTLY_HELD, 3, Automated().settings())
    assert cli("approve")[0] == 0
    assert side.targets == {"1": 4.8, "2": 7.2}

    side.last_report, bids = day(30), dict(stage.bids)
    run = stage.run(7)
    assert (run.status, run.push.of("target").applied, stage.bids) == (Status.PARTLY_HELD, 2, bids)


def test_a_fault_while_steering_fails_the_run_after_the_bids_went_out(stage, side):
    steer(stage, tiers=None)
    side.broken = "item_reports"
    run = stage.run()
    assert (run.status, run.push.applied) == (Status.FAILED, 3)
    assert "item_reports is down" in run.error


@pytest.mark.parametrize("fault", ["items", "live_targets", "steerer", "stale", "unreadable", "unwritable"])
def test_trouble_with_mere_advice_is_only_a_note(stage, side, fault):
    steer(stage, ())
    side.broken = fault
    side.last_report = day(-5 if fault == "stale" else 30)
    if path := {"unreadable": "items.parquet", "unwritable": "steered/campaign_plans"}.get(fault):
        (path := stage.folder / "state" / path).parent.mkdir(parents=True)
        path.write_text("junk")
    run = stage.run()
    assert (run.status, run.plan.holds, run.push.applied) == (Status.DONE, (), 3)
    assert "advice" in run.plan.notes[-1]
    assert len(run.plan.approvable) == (fault == "stale")


def test_an_account_with_one_side_runs_cleanly(stage, side, cli):
    items, side.items = side.items, side.items[:0]
    steer(stage, ())
    run = stage.run()
    assert (run.status, run.plan.notes, side.pulls) == (Status.DONE, (), [])

    side.items, stage.catalog, stage.bids, stage.reports = items, stage.catalog[:0], {}, stage.reports[:0]
    steer(stage, overrides=[{"match": {"item_id": "stove"}, "margin": 0.3}])
    run = stage.run(1)
    assert (run.status, run.plan.notes, run.account.newest_report) == (Status.DONE, (), day(0))
    assert side.pulls == [day(1 - 365)]
    code, printed = cli("check", "--date", day(1))
    assert (code, "warning" in printed, "Catalogue" in printed) == (0, False, False)
    assert "South has 2 items" in printed


def test_rows_that_change_sides_are_not_lost_but_a_cut_download_is_refused(stage, side):
    steer(stage, ())
    stage.run()
    moved = stage.reports["item_id"] == "17"
    side.reports = pd.concat([side.reports, placed(stage.reports[moved], "1")])
    side.items = pd.concat([side.items, placed(stage.catalog[2:], "1")])
    stage.reports = stage.reports[~moved]
    assert stage.run(1).plan.approvable == ()

    side.reports = side.reports[side.reports["item_id"] != "stove"]
    (hold,) = stage.run(2).plan.approvable
    assert (hold.kind, hold.steered) == (HoldKind.REPORTS_PARTIAL, True)
    assert inputs(stage, 2).items.history.rows.product.tolist().count(2) == 7


def test_an_item_is_one_product_with_its_days_margins_and_campaigns(stage, side):
    steer(stage, ())
    shared, paused = side.items[:1], side.items[1:2].assign(eligible=False)
    side.items = pd.concat([placed(paused, "2"), side.items, placed(shared, "2")])
    # As in a download, the reports have names and no ids.
    side.reports = pd.concat([side.reports, placed(side.reports[:1], "2")]).drop(columns="campaign_id")
    stage.run()
    steer(stage, (), economics={"margin": 0.2})
    stage.run(1)
    found = inputs(stage, 2)
    products, rows = found.items.products, found.items.history.rows
    assert dict(zip(products.table["item_id"], found.served_by, strict=True)) == {
        "Tent-1": -1,
        "Tent-2": 0,
        "Stove": 1,
    }
    assert (products.eligible.all(), found.campaigns["key"].tolist()) == (True, ["1", "2"])
    assert np.bincount(found.row_campaign).tolist() == [16, 9]
    assert rows.gross_profit[[0, -1]] == pytest.approx([12.5, 10])


def test_a_jump_in_an_items_profit_waits_for_approval(stage, side):
    stage.run()
    side.items.loc[0, "price"] = 500
    (hold,) = stage.run(1).plan.holds
    assert (hold.kind, hold.steered, "Tent-1" in hold.message) == (HoldKind.PROFIT_JUMP, True, True)


def test_an_adapter_that_only_reads_gets_advice_and_steps_that_make_a_valid_config(
    stage, side, cli, monkeypatch
):
    class Reader(SteeredAdapter):
        live_targets = live_tiers = live_notices = None

    monkeypatch.setattr("tests.core.steered.SteeredAdapter", Reader)
    side.items["custom_label_4"] = "sale"
    steer(stage, ())
    code, printed = cli("check", "--date", day(0))
    assert code == 0
    assert (
        "Its best target is 900% (now 400%), which would add 3.00 a day (90% range 1.00 to 5.00)" in printed
    )
    assert "enough for 3 tiers, which would add 7.00 a day" in printed
    settings = yaml.safe_load(printed.partition("other options:\n")[2].partition("\n        6.")[0])
    tiers = parse_policy({"tiers": settings["tiers"]}).tiers
    assert (tiers.label, list(tiers.campaigns)) == ("custom_label_3", settings["adapter"]["target_campaigns"])

    plan = json.loads(cli("plan", "--date", day(0), "--json")[1])
    assert [(row["campaign"], row["reason"], row["gain"]) for row in plan["campaigns"][:2]] == [
        ("North", "not-steered", 3),
        ("South", "not-steered", 3),
    ]
    assert f"{day(-1)},stove,South,2,400,20" in cli("show", "item-reports", "--date", day(0))[1]
    assert len(plan["items"]) == len(plan["products"]) == 3


@pytest.mark.parametrize(("shared", "costs"), [(False, [6, 3]), (True, [6, 6])])
def test_advice_for_bids_goes_by_the_reports_campaigns(stage, side, cli, shared, costs):
    stage.configure(mode="dry-run")
    rows, south = stage.reports.assign(cost=3.0), stage.reports["item_id"] == "17"
    again = rows[rows["item_id"] == rows["item_id"][~south].iloc[0]][: len(rows) * shared]
    stage.reports = pd.concat([placed(rows[~south], "1"), placed(pd.concat([rows[south], again]), "2")])
    campaigns = stage.run().plan.steering.campaigns
    assert [(each.name, each.cost) for each in campaigns] == list(zip(["North", "South"], costs, strict=True))
    assert "Nothing says how 'North', 'South' bid" in cli("check", "--date", day(0))[1]


def test_a_removed_campaign_gets_no_advice(stage, side):
    steer(stage, ())
    del side.targets["2"]
    side.items.loc[2, ["campaign_id", "campaign"]] = "1", "North"
    assert [each.name for each in stage.run().plan.steering.campaigns] == ["North", ""]


def test_only_bids_need_a_cap(stage, side, cli):
    steer(stage, limits={"max_bid": None})
    run = stage.run()
    assert (run.status, run.push.planned, side.settings()) == (Status.FAILED, 0, Automated().settings())
    assert "live needs limits.max_bid" in run.error
    assert "error   mode: live needs limits.max_bid" in cli("check", "--date", day(0))[1]

    stage.catalog, stage.bids, stage.reports = stage.catalog[:0], {}, stage.reports[:0]
    assert stage.run().push.of("target").applied == 2


@pytest.mark.parametrize("obstacle", ["tiers-not-ready", "label-in-use", "excluded"])
def test_blocked_tiers_are_reported_and_do_not_block_a_rollback(stage, side, cli, obstacle):
    assert not stage.run().plan.steering.tiers_obstacle
    side.tier_columns = {"blocked": obstacle}
    lasting = obstacle != "excluded"
    assert stage.run(1).plan.steering.tiers_obstacle == obstacle * lasting
    assert (f"no item can change tier ({obstacle})" in cli("status")[1]) == lasting
    # The adapter still serves the moved item from North, which counts if its label may lead nowhere.
    assert side.records[-1].item_campaign[0] == (obstacle != "tiers-not-ready")
    assert (cli("rollback", 1, "--yes")[0], side.labels) == (0, Automated().labels)
