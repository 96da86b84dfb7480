import numpy as np
import pandas as pd
import pytest
from numpy.testing import assert_allclose

from shopbid import recommend
from shopbid.contracts.signals import CENSORED_SHARE
from tests.core.scripted import ITEMS, day, steady_reports

CATALOG = pd.DataFrame({"item_id": ITEMS, "price": 50.0})
CONFIG = {"economics": {"margin": 0.25}, "strategy": "scripted"}
NAN = np.nan


def recommended(stage, reports, catalog=CATALOG, config=None, **frames):
    recommend(reports, catalog, today=day(0), config=CONFIG | (config or {}), **frames)
    return stage.records[-1].history


def cycled(stage, reports, offset=0):
    stage.reports, stage.first_report = reports, reports["date"].min().date()
    assert stage.run(offset).status == "live"
    return stage.records[-1].history


both_ways = pytest.mark.parametrize("history_of", [recommended])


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
