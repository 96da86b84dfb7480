import json
from importlib import import_module
from unittest.mock import patch

import pytest
from typer.testing import CliRunner

from shopbid.cli.main import build_app
from shopbid.errors import InputError
from shopbid_adapters.mock.kinds import KINDS
from shopbid_simulation.rehearsal import live_mock_config


@pytest.fixture(autouse=True)
def in_empty_folder(tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)


def shopbid(arguments):
    result = CliRunner().invoke(build_app(), arguments.split(), catch_exceptions=False)
    assert result.exit_code == 0, result.output
    return result.stdout


def simulated(arguments):
    return json.loads(shopbid(f"simulate --runs 1 --jobs 1 --json {arguments}"))


def test_the_demo_beats_the_old_bids_and_leaves_only_its_report(tmp_path):
    outcome = json.loads(shopbid("demo --days 8 --json"))
    assert outcome["old_profit"] < outcome["profit"] < outcome["best_profit"]
    assert outcome["steered"]["days"][0]["targets_changed"]
    assert sum(day["items_moved"] for day in outcome["steered"]["days"])
    assert [path.name for path in tmp_path.iterdir()] == ["shopbid-demo.html"]
    reported, true = outcome["account"]["reported"], outcome["account"]["true"]
    page = (tmp_path / "shopbid-demo.html").read_text()
    assert f">{reported['profit']:,.0f} <span>EUR profit after ads" in page
    assert reported["cost"] == pytest.approx(true["cost"], rel=0.1)


def test_the_demo_says_that_its_profit_is_simulated():
    assert "Simulated profit: EUR" in shopbid("demo --days 1 --products 20 --strategy thesis")


def test_simulate_prints_a_table_and_saves_a_chart(tmp_path):
    text = shopbid(
        "simulate -m thesis -s flat -s ucb1:arms=[0.1,0.2] --days 3 --runs 2 --jobs 1 --chart a/b.png"
    )
    assert "ucb1:arms=[0.1,0.2]" in text
    assert "14 ± 0" in text
    assert (tmp_path / "a/b.png").read_bytes().startswith(b"\x89PNG")


def test_json_ranks_the_strategies_and_has_no_interval_for_one_run():
    summary = simulated("-m thesis -s flat -s oracle --days 4")
    oracle, flat = summary["strategies"]
    assert (oracle["strategy"], flat["regret"]["margin"]) == ("oracle", None)
    assert flat["profit"]["mean"] + flat["cumulative_regret"][-1] == pytest.approx(4 * 22.51, abs=0.05)


def test_an_automated_market_compares_managers():
    summary = simulated("-m pmax-low-target:products=100,history_days=20 -s left-alone -s targets --days 3")
    assert [row["strategy"] for row in summary["strategies"]] == ["targets", "left-alone"]


def test_the_config_gives_options_and_limits_which_arguments_override(tmp_path):
    def spend(arguments):
        return simulated(f"-m thesis --days 1 {arguments}")["strategies"][0]["cost"]["mean"]

    strategy = {"name": "ucb1", "arms": [0.4, 0.5], "exploration": 0.3}
    live_mock_config(tmp_path, {}, strategy=strategy, limits={"max_bid": 0.1})
    assert spend("-s ucb1 -c shopbid.yaml --limits none") == spend("-s flat:bid=0.4")
    assert spend("-s flat:bid=0.4 -c shopbid.yaml") == spend("-s flat:bid=0.1")
    assert spend("-s flat:bid=0.4 -c shopbid.yaml --limits max_bid=0.2") == spend("-s flat:bid=0.2")


def test_a_replay_states_its_assumptions_and_stores_nothing(tmp_path):
    live_mock_config(tmp_path, {"products": 200, "kind": "high-rate"})
    summary = simulated("-m replay -c shopbid.yaml --date 2026-03-02 -s old-bids -s pooled --days 2")
    assert "Only the clicks that you really bought" in summary["assumptions"]
    assert summary["best_profit"]["mean"] is None
    assert all(row["profit"]["mean"] > 0 for row in summary["strategies"])
    assert not (tmp_path / "state").exists()


def test_a_replay_of_a_folder_of_reports_has_no_regret_to_print(tmp_path):
    rows = [f"2026-01-{day:02},{item},30,9,2,80" for day in range(1, 31) for item in "ab"]
    (tmp_path / "report.csv").write_text(
        "\n".join(["Day,Item ID,Clicks,Cost,Conversions,Conv. value", *rows])
    )
    (tmp_path / "feed.csv").write_text("id,price\na,40\nb,40\n")
    (tmp_path / "shopbid.yaml").write_text(
        "{adapter: {name: file, reports: report.csv, catalog: feed.csv}, economics: {margin: 0.3}}"
    )
    text = shopbid("simulate -m replay -c shopbid.yaml -s old-bids -s flat --runs 1 --jobs 1 --chart a.png")
    assert "inferred from those costs" in " ".join(text.split())
    assert "Behind leader" in text
    assert "Regret" not in text
    assert "nan" not in text
    assert (tmp_path / "a.png").exists()


def test_the_help_names_every_kind_of_shop():
    text = "".join(shopbid("simulate --help").split())
    assert [kind for kind in KINDS if kind not in text] == []


@pytest.mark.parametrize(
    ("arguments", "message"),
    [
        ("simulate -m thesys", "did you mean 'thesis'"),
        ("simulate -m thesis:margin=25", "write 0.25"),
        ("simulate -m yen:product=5", "did you mean 'products'"),
        ("simulate -m pmax-smal", "did you mean 'pmax-small'"),
        ("simulate -m pmax -s pooled", "cannot steer"),
        ("simulate -m yen:campaigns=2", "no automated campaigns"),
        ("simulate -m replay", "-c FILE"),
        ("simulate -m fitted", "--market replay -c FILE"),
        ("simulate -m tac -s pooled", "own agents"),
        ("simulate -s pool", "did you mean 'pooled'"),
        ("simulate -s ucb1:variant", "cannot read 'variant'"),
        ("simulate -s ucb1:arms=[1", "cannot read"),
        ("simulate -s oracle:x=1", "x is no setting"),
        ("simulate --limits max_step=0", "max_step '0' should be greater than 0"),
        ("simulate --chart regret.txt", "no chart format"),
        ("simulate --date 2026-01-01", "--market replay"),
        ("demo --strategy pool", "did you mean 'pooled'"),
    ],
)
def test_a_mistake_gets_its_remedy(arguments, message):
    with pytest.raises(InputError, match=message):
        shopbid(arguments)


@pytest.mark.parametrize(
    ("market", "module", "planner"),
    [
        ("standard:products=20 -s old-bids", "engine", "make_plan"),
        ("replay --date 2026-03-02 -s old-bids", "engine", "make_plan"),
        ("pmax:products=20,history_days=20 -s targets", "steering.planned", "make_steering_plan"),
    ],
)
def test_plans_go_by_the_configured_lag(tmp_path, market, module, planner):
    live_mock_config(tmp_path, {"products": 20}, account={"conversion_lag": [0.2, 0.5]})
    planning = import_module(f"shopbid_simulation.{module}")
    with patch.object(planning, planner, wraps=getattr(planning, planner)) as spy:
        simulated(f"-m {market} -c shopbid.yaml --days 1")
    inputs = spy.call_args.args[0]
    assert getattr(inputs, "items", inputs).history.maturity[-3:].tolist() == [1, 0.5, 0.2]
