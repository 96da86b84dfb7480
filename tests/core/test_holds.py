import pandas as pd

from shopbid.cli.conclusion import exit_code
from shopbid.runs import Status
from tests.core.scripted import day


def kinds(run):
    return [hold.kind for hold in run.plan.holds]


def test_stale_reports_hold_the_plan_until_they_are_back(stage):
    stage.last_report = day(-4)
    run = stage.run()
    assert (run.status, exit_code(run), kinds(run), stage.pushed) == (Status.HELD, 3, ["reports-stale"], [])
    stage.last_report = day(-1)
    assert stage.run().push.applied == 3


def test_a_report_that_is_suddenly_empty_holds_the_plan(stage):
    stage.reports = stage.reports[stage.reports["date"] < pd.Timestamp(day(-1))]
    assert kinds(stage.run()) == ["reports-missing"]


def test_approving_old_reports_lasts_the_day(stage, cli):
    stage.last_report = day(-4)
    stage.run()
    assert cli("approve")[0] == 0
    assert stage.bids["17"] == 0.39
    assert stage.run().status == Status.DONE
    assert stage.run(1).status == Status.HELD


def test_an_approved_loss_of_catalogue_stays_approved_but_a_further_one_holds(stage, cli):
    stage.run()
    stage.catalog = stage.catalog[:2]
    assert kinds(stage.run(1)) == ["catalog-mismatch"]
    cli("approve")
    assert stage.run(2).status == Status.DONE
    stage.catalog = stage.catalog[:1]
    assert stage.run(3).status == Status.HELD


def test_after_a_shop_wide_jump_in_profit_raises_wait_and_cuts_go_ahead(stage, cli):
    stage.target = 0.3
    stage.run()
    stage.configure(economics={"margin": 0.35})
    stage.target = [1.0, 0.1, 0.3]
    for offset, cut in ((1, 0.21), (2, 0.15)):
        assert exit_code(stage.run(offset)) == 3
        assert list(stage.bids.values()) == [0.3, cut, 0.3]
    assert cli("approve")[0] == 0
    assert list(stage.bids.values()) == [0.39, 0.15, 0.3]
    stage.configure(economics={"margin": 0.9})
    assert kinds(stage.run(2)) == ["profit-jump"]


def test_a_threefold_price_stops_only_that_products_raise(stage):
    stage.run()
    stage.catalog.loc[2, "price"] = 150.0
    assert kinds(stage.run(1)) == ["profit-jump"]
    assert list(stage.bids.values()) == [0.5, 0.5, 0.39]
    stage.catalog.loc[2, "price"] = 50.0
    assert stage.run(2).plan.holds == ()


def test_a_sale_and_its_end_are_no_jump(stage):
    stage.catalog["regular_price"] = 50.0
    for offset, price in enumerate([50.0, 40.0, 50.0]):
        stage.catalog["price"] = price
        assert stage.run(offset).plan.holds == ()


def test_there_is_nothing_to_approve_without_a_hold(stage, cli):
    stage.run()
    assert cli("approve") == (0, "No plan is held, so there is nothing to approve.\n")


def test_an_approval_covers_only_the_hold_that_was_shown(stage, cli):
    stage.run()
    stage.catalog.loc[2, "price"] = 200.0
    stage.run(1)
    stage.catalog["price"] = 500.0
    assert cli("approve")[0] == 3
    assert list(stage.bids.values()) == [0.39] * 3, "the day's raises now wait too"


def test_costs_that_wipe_out_the_shops_profit_are_a_jump(stage, cli):
    stage.run()
    stage.configure(economics={"margin": 0})
    assert kinds(stage.run(1)) == ["profit-jump"]
    cli("approve")
    assert stage.run(2).plan.holds == ()


def test_clicks_that_stop_because_of_low_bids_do_not_hold_the_raises_back(stage):
    stage.reports = stage.reports[stage.reports["date"] < pd.Timestamp(day(1))]
    stage.run()
    stage.configure({"max_bid": 0.02})
    stage.run(1)
    stage.configure()
    assert (stage.run(2).plan.holds, stage.bids["17"]) == ((), 0.03)


def test_a_held_run_on_a_mistyped_date_locks_nothing_out(stage):
    stage.last_report = day(0)
    stage.run()
    assert stage.run(400).status == Status.HELD
    assert (stage.run(1).status, stage.bids["17"]) == (Status.DONE, 0.5)
