"""The past is learned and reported as it was."""

from datetime import UTC, datetime, time

import numpy as np
import pytest
import time_machine

from shopbid.config.loader import load_config
from shopbid.cycle.run import run_cycle
from shopbid.planning.holds.measures import Measure
from shopbid.planning.holds.shifts import Series
from shopbid.reporting.results import read_side
from shopbid.store.store import read_store
from tests.core.scripted import day


def daily_profit(stage, offset):
    with read_store(stage.folder / "state") as store:
        economics = load_config(stage.path).config.economics
        daily = read_side(store, day(offset), economics).daily
    return (daily["profit"] + daily["cost"]) / daily["conversions"]


def test_a_sale_counts_on_its_own_days_only(stage, cli):
    stage.catalog["regular_price"] = 50.0
    before = stage.run().account.usual_day.profit, cli("check", "--date", day(0))[1]
    stage.catalog["price"] = 40.0
    assert stage.run().account.usual_day.profit == before[0]
    break_even = next(line for line in before[1].splitlines() if "break-even" in line)
    assert break_even in cli("check", "--date", day(0))[1]
    stage.catalog["price"] = 50.0
    stage.run(2)
    stage.run(3)
    assert list(daily_profit(stage, 3)[-4:]) == pytest.approx([12.5, 50 * 2.5 / 40, 50 * 2.5 / 40, 12.5])


@pytest.mark.parametrize(("hour", "mean_bid"), [(5, 0.39), (15, 0.345), (21, 0.315)])
def test_a_late_push_counts_for_the_rest_of_its_day(stage, hour, mean_bid):
    for offset in (0, 1):
        with time_machine.travel(datetime.combine(day(offset), time(hour), UTC), tick=False):
            run_cycle(load_config(stage.path))
    assert stage.records[-1].history.bids[-1] == pytest.approx(mean_bid)


def test_a_bid_times_its_modifier_stays_within_the_cap(stage):
    stage.live_columns, stage.target = {"modifier": [1, 1.6, 8]}, 5
    stage.bids = dict.fromkeys(stage.bids, 1.9)
    stage.run()
    assert list(stage.bids.values()) == [2, 1.25, 0.25]


@pytest.mark.filterwarnings("error")
def test_a_huge_run_after_days_without_sales_is_compared_without_a_warning():
    sales = np.repeat([0, 1e7], 20)
    assert Series(Measure("rate", sales, sales, 1.4), np.ones(40)).first_shift(0, 14, 0) is None
