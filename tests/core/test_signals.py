from dataclasses import replace

import numpy as np
import pandas as pd
import pytest
from numpy.testing import assert_allclose
from structlog.testing import capture_logs

from shopbid import read_record, recommend, recommend_targets
from shopbid.api import targets
from shopbid.contracts.signals import CENSORED_SHARE
from tests.core.scripted import ITEMS, ScriptedAdapter, day, steady_reports

CATALOG = pd.DataFrame({"item_id": ITEMS, "price": 50.0})
CONFIG = {"economics": {"margin": 0.25}, "strategy": "scripted"}
NAN = np.nan


def recommended(stage, reports, catalog=CATALOG, config=None, **frames):
    recommend(reports, catalog, today=day(0), config=CONFIG | (config or {}), **frames)
    return stage.records[-1].history


def cycled(stage, reports, offset=0):
    stage.reports, stage.first_report = reports, reports["date"].min().date()
    assert stage.run(offset).status == "done"
    return stage.records[-1].history


both_ways = pytest.mark.parametrize("history_of", [recommended, cycled])


def rows(*figures):
    frame = pd.DataFrame(
        figures, columns=["date", "item_id", "impressions", "clicks", "impression_share", "click_share"]
    )
    dates = pd.to_datetime(frame["date"].map(day))
    return frame.assign(date=dates, cost=0.2 * frame["clicks"], conversions=0.0, conversion_value=0.0)


def points(offset, item="a-1", clicks=(10, 30), **columns):
    return pd.DataFrame(
        {"date": day(offset), "item_id": item, "bid": [0.2, 0.4], "clicks": clicks, "cost": [1, 9], **columns}
    )


@both_ways
def test_shares_of_repeated_rows_are_combined_by_their_totals(stage, history_of):
    reports = rows(
        (-3, "a-1", 100, 10, 0.5, 0.25),
        (-3, "A-1", 300, 2, 0.3, 1),
        (-2, "a-1", 50, 0, CENSORED_SHARE, CENSORED_SHARE),
        (-2, "a-1", 70, 0, CENSORED_SHARE, CENSORED_SHARE),
        (-1, "a-1", 900, 1, NAN, NAN),
        (-1, "a-1", 10, 9, 0.8, 0.6),
    )
    seen = history_of(stage, reports.assign(campaign=list("xyxxxy"))).visibility
    assert seen.products.tolist() == [0]
    assert seen.impressions[:, 0].tolist() == [400, 120, 910]
    assert_allclose(seen.impression_share[:, 0], [400 / 1200, CENSORED_SHARE, NAN], rtol=1e-6)
    assert_allclose(seen.click_share[:, 0], [12 / 42, CENSORED_SHARE, 0.6], rtol=1e-6)
    assert seen.click_share[1, 0] == np.float32(CENSORED_SHARE)


@both_ways
def test_a_missing_row_is_no_impression_only_where_rows_without_clicks_are_listed(stage, history_of):
    reports = rows(
        (-3, "a-1", 90, 3, NAN, NAN),
        (-3, "0017", 40, 0, NAN, NAN),
        (-2, "0017", 60, 1, NAN, NAN),
        (-1, "17", 0, 2, NAN, NAN),
        (-1, "a-1", 5, 0, NAN, NAN),
    )
    assert_allclose(
        history_of(stage, reports).visibility.impressions, [[90, 40, 0], [NAN, 60, NAN], [5, 0, NAN]]
    )


@pytest.mark.filterwarnings("error")
@pytest.mark.parametrize("odd", ["< 10%", None, -3, np.inf, 1e300, [1], day(0), pd.NA])
def test_odd_signals_count_as_unknown(stage, odd):
    reports = steady_reports(day(-2), day(-1), ["a-1"]).assign(impressions=[odd, 7], click_share=[odd, "0.5"])
    simulations = pd.concat([points(-1), points(-2, clicks=[odd, odd]), points(-1, "gone")])
    history = recommended(stage, reports.assign(impression_share=45), simulations=simulations)
    assert_allclose(history.visibility.impressions[:, 0], [NAN, 7])
    assert_allclose(history.visibility.click_share[:, 0], [NAN, 0.5])
    assert np.isnan(history.visibility.impression_share).all()
    assert history.simulations.clicks.tolist() == [10, 30]


def test_recommend_takes_each_past_simulation_once_and_needs_no_signal(stage):
    reports = steady_reports(day(-40), day(-1)).drop(columns="impressions")
    given = [
        points(-1)[::-1],
        points(-1),
        points(-3, "17"),
        points(0),
        points(-35),
        points(-2).assign(date="?"),
    ]
    given.append(points(-3, "17", bid=[0.1, 0.3], placement="other"))
    history = recommended(stage, reports, simulations=pd.concat(given))
    assert not len(history.visibility.products)
    found = history.simulations
    assert (found.product.tolist(), found.day.tolist()) == ([0, 0, 2, 2], [39, 39, 37, 37])
    assert found.bid[:2].tolist() == [0.2, 0.4]
    with pytest.raises(ValueError, match="simulations lacks the column 'cost'"):
        recommended(stage, reports, simulations=points(-1).drop(columns="cost"))


def test_recommend_follows_a_moved_product_and_keeps_its_parent(stage):
    reports = rows((-2, "a-1", 80, 4, 0.4, NAN), (-1, "a-1", 90, 5, 0.6, NAN)).assign(
        placement=["old", "new"]
    )
    catalog = CATALOG.assign(placement="new", item_group_id=[7, 7, None])
    history = recommended(stage, reports, catalog, simulations=points(-2, placement="old"))
    assert_allclose(history.visibility.impression_share[:, 0], [0.4, 0.6])
    assert history.simulations.product.tolist() == [0, 0]
    assert stage.records[-1].products.table["item_group_id"].tolist() == ["7", "7", ""]


@pytest.mark.parametrize("curve", [["30%", 0.6, "90 %"], np.cumsum([0.3, 0.3, 0.3, 0.1 + 1e-15])])
def test_recommend_takes_the_configured_lag(stage, curve):
    history = recommended(
        stage, steady_reports(day(-5), day(-1)), config={"account": {"conversion_lag": curve}}
    )
    assert_allclose(history.maturity, [1, 1, 0.9, 0.6, 0.3])


@pytest.mark.parametrize(
    ("curve", "message"),
    [
        ([], "start with a share above 0"),
        ([0, 1], "start with a share above 0"),
        ([0.7, 0.2, 0.1], "falls from 0.7 to 0.2 on day 2"),
        ([70, 100], "write 0.7 or 70%"),
        (0.7, "list"),
    ],
)
def test_a_wrong_lag_names_its_remedy(stage, curve, message):
    with pytest.raises(ValueError, match=f"account.conversion_lag.*{message}"):
        recommended(stage, pd.DataFrame(), config={"account": {"conversion_lag": curve}})


def test_the_configured_lag_goes_before_the_adapters_and_serves_targets(stage, monkeypatch):
    account = {"conversion_lag": [0.5, 0.8]}
    stage.account = replace(stage.account, lag_curve=(0.1, 0.2, 0.3))
    stage.configure(account=account)
    assert_allclose(read_record(stage.path, day(0))[0].history.maturity[-3:], [1, 0.8, 0.5])

    plan = targets.make_steering_plan
    monkeypatch.setattr(
        targets,
        "make_steering_plan",
        lambda inputs, *rest: stage.records.append(inputs.items) or plan(inputs, *rest),
    )
    recommend_targets(
        steady_reports(day(-3), day(-1)).assign(campaign="A"),
        CATALOG.assign(campaign="A"),
        pd.DataFrame({"date": [day(-3)], "campaign": "A", "target_roas": 4}),
        today=day(0),
        config={"economics": {"margin": 0.25}, "account": account},
    )
    assert_allclose(stage.records[-1].history.maturity, [1, 0.8, 0.5])


@pytest.fixture
def simulate(stage, monkeypatch):
    """Takes a function from the day to the adapter's simulations."""

    def install(simulations):
        methods = {"bid_simulations": lambda _, today: simulations(today)}
        monkeypatch.setattr(
            "tests.core.scripted.ScriptedAdapter", type("Simulating", (ScriptedAdapter,), methods)
        )

    return install


def test_signals_are_stored_previewed_and_counted(stage, simulate, cli):
    stage.reports["click_share"] = np.where(stage.reports["date"] < pd.Timestamp(day(-15)), NAN, 0.4)
    simulate(lambda _: pd.concat([points(-1), points(-1, "17"), points(-1, "gone"), points(0), points(-40)]))
    stage.run(0)
    simulate(lambda _: pd.concat([points(0), points(-1, "17", clicks=(11, 31))]))
    folder = stage.folder / "state" / "bid-simulations"
    previewed = read_record(stage.path, day(1))[0].history
    assert [path.stem for path in folder.iterdir()] == [str(day(-1))]
    stage.run(1)
    assert stage.pulls[-1][0] > day(-10)
    for history in (previewed, stage.records[-1].history):
        assert_allclose(history.visibility.click_share[:, 1], [NAN] * 5 + [0.4] * 16)
        assert (history.visibility.impressions == 400).all()
        assert history.simulations.day.tolist() == [19, 19, 20, 20, 19, 19]
        assert history.simulations.clicks.tolist() == [10, 30, 10, 30, 11, 31]
    said = " ".join(cli("check", "--date", day(1))[1].split())
    assert "impressions for 3, impression share for none, click share for 3, bid simulations for 2." in said

    simulate(lambda _: pd.concat([points(ago) for ago in range(1, 28)]))
    stage.run(28)
    assert sorted(path.stem for path in folder.iterdir()) == [str(day(each)) for each in range(28)]


def test_signals_follow_a_product_to_its_new_placement(stage, simulate):
    reports = steady_reports(day(-20), day(5)).assign(impression_share=0.3, placement="old")
    reports.loc[reports["date"] >= pd.Timestamp(day(0)), ["impression_share", "placement"]] = 0.6, "new"
    for offset, placement in ((0, "old"), (1, "new")):
        stage.catalog = CATALOG.assign(placement=placement)
        stage.bids = {(item, placement): 0.3 for item in ITEMS}
        simulate(lambda _, given=points(offset - 1, placement=placement): given)  # noqa: B008
        history = cycled(stage, reports, offset)
    assert_allclose(history.visibility.impression_share[:, 0], [0.3] * 20 + [0.6])
    assert (history.simulations.product.tolist(), history.simulations.day.tolist()) == (
        [0] * 4,
        [19, 19, 20, 20],
    )


@pytest.mark.parametrize(
    "simulations", [lambda _: 1 / 0, lambda _: None, lambda _: points(-1, clicks=["many", "more"])]
)
def test_a_broken_signal_is_logged_once_and_left_out(stage, simulate, simulations):
    simulate(simulations)
    reports = stage.reports.assign(click_share="< 10%", search_impression_share=0.5)
    with capture_logs() as logs:
        history = cycled(stage, reports)
    assert [log["signal"] for log in logs if "signal" in log] == ["click_share", "bid_simulations"]
    assert (history.visibility.impressions == 400).all()
    assert np.isnan(history.visibility.click_share).all()
    assert not len(history.simulations.bid)


def test_a_damaged_file_of_simulations_costs_only_its_day(stage, simulate):
    simulate(lambda _: pd.concat([points(-2), points(-1)]))
    stage.run(0)
    simulate(lambda _: pd.DataFrame())
    (stage.folder / "state" / "bid-simulations" / f"{day(-1)}.parquet").write_bytes(b"damaged")
    assert cycled(stage, stage.reports, 1).simulations.day.tolist() == [18, 18]


@both_ways
def test_a_simulation_whose_clicks_fall_as_the_bid_rises_is_left_out(stage, simulate, history_of):
    given = pd.concat([points(-2, clicks=(30, 10)), points(-1, clicks=(5, 5)), points(-1, "17", (1, 2))])
    simulate(lambda _: given)
    frames = {"simulations": given} if history_of is recommended else {}
    history = history_of(stage, steady_reports(day(-20), day(-1)), **frames)
    assert history.simulations.clicks.tolist() == [5, 5, 1, 2]


@pytest.mark.filterwarnings("ignore:overflow encountered in cast")
@pytest.mark.parametrize("huge", [2.0**64, 1e300])
def test_absurd_signals_do_not_fail_a_cycle(stage, simulate, huge):
    stage.configure(strategy="pooled")
    stage.reports["impressions"] = np.where(stage.reports.index == 30, huge, 400)
    simulate(lambda _: points(-1, clicks=(10, huge)))
    assert stage.run(0).status == "done"
    history = read_record(stage.path, day(0))[0].history
    assert np.nanmax(history.visibility.impressions) == 400
    assert history.simulations.clicks.tolist() == [10]
