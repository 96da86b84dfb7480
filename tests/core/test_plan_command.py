"""What `plan` prints and writes."""

import csv
import json

import pytest

from shopbid.cli.outlook_table import outlook_facts, print_outlook
from shopbid.outlook import Goal, GoalState, Outlook, Point, WhatIf
from tests.core.scripted import day
from tests.core.test_steering import side

__all__ = ["side"]

TITLES = ['=HYPERLINK("x")', 'Café "2,5",\nlong', "\t@SUM(A1)"]


def sheet(folder, name):
    with (folder / f"plan-{name}.csv").open(encoding="utf-8-sig", newline="") as file:
        return list(csv.DictReader(file))


def test_the_files_hold_the_whole_plan_and_titles_stay_text(stage, side, cli, tmp_path):
    stage.catalog, side.items = stage.catalog.assign(title=TITLES), side.items.assign(title=TITLES)
    code, printed = cli("plan", "--date", day(0), "--csv", "sheets", "--rows", 1, "--json")
    plan, folder = json.loads(printed), tmp_path / "sheets"
    assert code == 0
    assert [row["title"] for row in plan["products"]] == [row["title"] for row in plan["items"]]
    for name, key, column, rows in (
        ("bids", "item_id", "bid", plan["products"]),
        ("targets", "key", "target_roas", plan["campaigns"]),
        ("tiers", "item_id", "campaign", plan["items"]),
    ):
        written = {row[key]: row[column] for row in sheet(folder, name)}
        assert written == {row[key]: str(row[column] or "") for row in rows}
    for name in ("bids", "tiers"):
        assert {row["title"] for row in sheet(folder, name)} == {f"'{TITLES[0]}", TITLES[1], "'@SUM(A1)"}
    assert sheet(folder, "tiers")[0]["moves"] == "True"
    assert (folder / "plan-bids.csv").read_bytes().startswith(b"\xef\xbb\xbf")
    assert cli("plan", "--date", day(0))[1].count(TITLES[0]) == 2, "in the bids and in the moves"


def test_a_folder_that_cannot_be_written_is_named(stage, cli):
    code, printed = cli("plan", "--date", day(0), "--csv", "shopbid.yaml")
    assert (code, "name another folder with --csv" in printed) == (2, True)


@pytest.mark.parametrize(
    ("key", "text"), [("min_roas", "1200%"), ("daily_budget", "10"), ("monthly_budget", "300")]
)
def test_a_previewed_goal_plans_as_the_configs_would(stage, cli, key, text):
    def plan(*options):
        facts = json.loads(cli("plan", "--date", day(0), "--json", *options)[1])
        return facts["products"], facts["outlook"]

    option = f"--{key.replace('_', '-')}"
    free, previewed = plan(), plan(option, text)
    assert [goal["name"] for goal in previewed[1]["goals"]] == [key]
    stage.configure({key: text})
    assert plan() == previewed != free == plan(option, "null")


@pytest.mark.parametrize(
    ("option", "text", "words"),
    [
        ("--min-roas", "500", "write 5 or 500%"),
        ("--monthly-budget", "6,000", "a plain number"),
        ("--monthly-budget", "nan", "a finite number"),
        ("--daily-budget", "0", "greater than 0"),
        ("--daily-budget", "", "a plain number"),
    ],
)
def test_a_bad_goal_is_refused_by_its_option(stage, cli, option, text, words):
    code, printed = cli("plan", option, text)
    assert (code, printed.startswith(f"error: {option}: "), words in printed) == (2, True, True)


def test_the_outlook_marks_today_the_peak_and_extrapolation(capsys):
    curve = Point(50, 400, 50, extrapolated=True), Point(100, 600, 50), Point(120, 660, 45)
    outlook = Outlook(
        goals=(Goal("min_roas", GoalState.BINDS, 5, 5, "The ROAS floor binds."),),
        what_if=WhatIf(today=Point(100, 550, 37.5), peak=Point(70, 500, 55), curve=curve),
        boost_cost=3.2,
    )
    print_outlook(outlook, 2)
    lines = [" ".join(line.split()) for line in capsys.readouterr().out.splitlines()]
    expected = [
        "50% less spend 50.00 400.00 800% 50.00 extrapolated",
        "Most profit 70.00 500.00 714% 55.00",
        "Today 100.00 550.00 550% 37.50",
        "20% more spend 120.00 660.00 550% 45.00",
        "Goal: The ROAS floor binds.",
        "The boosts give up 3.20 of profit a day.",
    ]
    assert [line for line in lines if line in expected] == expected
    assert [point["roas"] for point in outlook_facts(outlook)["what_if"]["curve"]] == [8, 6, 5.5]
