from dataclasses import replace

import numpy as np
import pandas as pd
import pytest
from hypothesis import given, settings
from hypothesis import strategies as st
from scipy.stats import ttest_ind

from benchmarks.holdout import trials
from shopbid.config.loader import load_config
from shopbid.planning.products import build_products
from shopbid.run_wording import lift_sentence
from shopbid.runs import AccountSummary, Lift
from shopbid.stats.lift import INFORMATIVE_MARGIN, ItemTotals, days_until_informative, profit_lift
from tests.core.scripted import day, steady_reports

ITEMS = [f"item-{number}" for number in range(200)]


def drawn_totals(generator, size):
    clicks = generator.poisson(size)
    conversions = generator.binomial(clicks, 0.05)
    return ItemTotals(clicks * 1.0, clicks * 0.2, conversions * 1.0, conversions * 9.0)


def test_without_earlier_data_on_alike_items_it_is_welchs_interval():
    since, holdout = drawn_totals(np.random.default_rng(0), np.full(4000, 100)), np.arange(4000) < 1000
    profit = since.income - since.cost
    welch = ttest_ind(profit[~holdout], profit[holdout], equal_var=False).confidence_interval()
    lift = profit_lift(ItemTotals(*np.zeros((4, 4000))), since, holdout)
    assert lift[1:] == pytest.approx(3000 * np.array(welch), rel=1e-4)


@settings(derandomize=True, deadline=None, max_examples=30)
@given(st.integers(0, 2**32), st.floats(0.01, 1000))
def test_the_lift_follows_the_currency_and_ignores_the_order(seed, rate):
    generator = np.random.default_rng(seed)
    size, holdout = generator.lognormal(2, 2, 500), generator.random(500) < 0.3
    periods, order = [drawn_totals(generator, size) for _ in range(2)], generator.permutation(500)
    changed = [ItemTotals(*(np.array(each) * [[1], [rate], [1], [rate]])[:, order]) for each in periods]
    lift = profit_lift(*periods, holdout)
    assert lift.low < lift.estimate < lift.high
    assert profit_lift(*changed, holdout[order]) == pytest.approx(rate * np.array(lift))


def test_the_interval_covers_the_truth_in_the_mock_shop_and_beats_welchs():
    drawn = [row for seed in range(24) for row in trials({"products": 1500}, 0.3, 14, seed, (28,), 1)]
    drawn = pd.DataFrame(drawn)
    assert (drawn.eval("abs(error) <= margin").groupby(drawn["lifted"]).mean() >= 0.85).all()
    assert drawn["margin"].median() < drawn["welch_margin"].median()


def test_without_earlier_data_a_long_tail_is_covered_about_95_times_in_100():
    generator, nothing = np.random.default_rng(0), ItemTotals(*np.zeros((4, 2000)))
    covered = []
    for _ in range(1000):
        since = drawn_totals(generator, generator.lognormal(2, 2, 2000))
        lift = profit_lift(nothing, since, generator.random(2000) < 0.1)
        covered.append(lift.low <= 0 <= lift.high)
    assert 0.92 <= np.mean(covered) <= 0.98


def test_too_few_items_or_sales_give_no_interval():
    generator = np.random.default_rng(0)
    busy, quiet = (drawn_totals(generator, np.full(200, size)) for size in (100, 1))
    assert profit_lift(busy, busy, np.arange(200) < 19) is None
    assert profit_lift(quiet, quiet, np.arange(200) < 50) is None


@pytest.mark.parametrize(
    ("ends", "words"),
    [((), "too early"), ((5, -1, 11), "too early"), ((5, 1, 9), "earns more"), ((-5, -9, -1), "earns less")],
)
def test_the_sentence_claims_only_what_the_interval_shows(ends, words):
    assert words in lift_sentence(Lift(day(0), 9, *ends), AccountSummary("EUR"))


def configure(stage, share, **settings):
    stage.configure(holdout={"share": share}, limits={"max_changes": 1}, **settings)


@pytest.fixture
def managed(stage):
    """The items outside a holdout of 20%. From day 0, each costs 1 less a day."""
    stage.catalog, stage.bids = pd.DataFrame({"item_id": ITEMS, "price": 50.0}), dict.fromkeys(ITEMS, 0.30)
    stage.account = replace(stage.account, lag_curve=(1.0,), restatement_days=30)
    stage.reports = reports = steady_reports(day(-20), day(40), ITEMS)
    configure(stage, 0.2)
    items = stage.catalog["item_id"][~build_products(stage.catalog, load_config(stage.path).config).holdout]
    reports.loc[reports["item_id"].isin(items) & (reports["date"] >= pd.Timestamp(day(0))), "cost"] -= 1
    return items


def test_a_cycle_measures_the_lift(stage, managed, cli):
    assert stage.run(0).plan.lift is None
    assert stage.run(6).plan.lift == Lift(day(0), 6)
    lift = stage.run(10).plan.lift
    assert (lift.since, lift.days, lift.estimate) == (day(0), 10, pytest.approx(len(managed)))
    assert f"+{len(managed)}.00 EUR a day" in cli("status")[1]


def test_earlier_differences_are_allowed_for_even_once_they_leave_the_history(stage, managed):
    stage.reports.loc[~stage.reports["item_id"].isin(managed), ["cost", "conversion_value"]] *= 2
    configure(stage, 0.2, history_days=20)
    _, within, beyond = (stage.run(offset).plan.lift for offset in (0, 7, 40))
    assert within.estimate == pytest.approx(len(managed), rel=0.02)
    assert (beyond.days, beyond.estimate) == (20, pytest.approx(within.estimate))


def test_a_larger_holdout_is_not_adjusted_for_days_that_had_the_lift(stage, managed):
    stage.run(0)
    configure(stage, 0.21)
    stage.run(20)
    assert stage.run(30).plan.lift.estimate > 0.85 * len(managed)


def test_days_with_broken_tracking_are_left_out(stage, managed):
    stage.reports.loc[stage.reports["date"] >= pd.Timestamp(day(8)), ["conversions", "conversion_value"]] = 0
    stage.run(0)
    assert stage.run(10).plan.lift.days == 8


def test_another_share_starts_again_once_it_is_pushed(stage):
    def since(offset, share, **settings):
        configure(stage, share, **settings)
        lift = stage.run(offset).plan.lift
        return lift and lift.since

    stage.target = lambda record: record.bids + 0.02
    assert [since(0, 0.02), since(1, 0.03, mode="dry-run"), since(2, 0.02)] == [None, None, day(0)]
    assert [since(3, 0.03), since(4, 0.03)] == [None, day(3)]
    assert [since(5, 0), since(6, 0.03), since(7, 0.03)] == [None, None, day(6)]


def test_copies_of_an_item_are_one_observation(stage):
    def lift_with(placements):
        copies = pd.DataFrame({"placement": placements})
        stage.catalog = pd.DataFrame({"item_id": ITEMS, "price": 50.0}).merge(copies, how="cross")
        stage.reports = reports.assign(**reports.iloc[:, 2:] / len(placements)).merge(copies, how="cross")
        configure(stage, 0.2, state_dir=f"state-{len(placements)}")
        stage.run(0)
        return stage.run(9).plan.lift

    reports = steady_reports(day(-20), day(9), ITEMS)
    reports["cost"] = np.random.default_rng(0).uniform(1, 9, len(reports))
    assert vars(lift_with(["NL", "BE", "DE"])) == pytest.approx(vars(lift_with(["NL"])))


def test_no_figure_is_given_while_the_margin_is_wide(stage, managed):
    stage.reports["cost"] *= np.random.default_rng(0).exponential(10, len(stage.reports))
    stage.run(0)
    run = stage.run(10)
    assert run.plan.lift == Lift(day(0), 10)
    assert any("a holdout of 20%" in note for note in run.plan.notes)


def test_the_wait_is_told_before_the_holdout_starts_and_not_once_there_is_a_figure(stage, managed, cli):
    assert "a holdout of 20% is unlikely ever" in cli("check", "--date", str(day(0)))[1]
    stage.reports[["clicks", "cost", "conversions", "conversion_value"]] *= 3
    assert any("a holdout of 20% needs roughly" in note for note in stage.run(0).plan.notes)
    assert not any("holdout" in note for note in stage.run(10).plan.notes)


def test_the_margin_is_about_as_foretold_on_the_day_foretold():
    generator = np.random.default_rng(0)
    size, holdout = generator.lognormal(-1, 1, 5000), generator.random(5000) < 0.3
    earlier = drawn_totals(generator, 60 * size)
    days = days_until_informative(earlier, 60, 0.3)
    soon, then = (drawn_totals(generator, share * days * size) for share in (0.25, 1))
    assert profit_lift(earlier, soon, holdout, INFORMATIVE_MARGIN) is None
    assert profit_lift(earlier, then, holdout, INFORMATIVE_MARGIN)
