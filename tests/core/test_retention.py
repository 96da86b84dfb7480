import json

from tests.core.scripted import ITEMS, day


def plans(stage):
    return sorted(int(path.stem) for path in (stage.folder / "state" / "plans").iterdir())


def test_old_plans_go_and_all_else_stays(stage, cli):
    stage.configure(keep_plans_days=2)
    for offset in range(5):
        stage.run(offset)
    assert plans(stage) == [4, 5]

    code, printed = cli("explain", "17", "--date", day(2))
    assert (code, "plan has been deleted" in printed, f"{day(2)}      0.65" in printed) == (0, True, True)
    assert json.loads(cli("explain", "17", "--date", day(2), "--json")[1])[0]["push"] == "pruned"
    assert "from 0.65 to 0.84" in cli("explain", "17", "--date", day(3))[1]
    assert stage.records[-1].history.covered.sum() == 24
    assert cli("rollback", 1, "--yes")[0] == 0
    assert stage.bids == dict.fromkeys(ITEMS, 0.3)


def test_days_without_a_plan_do_not_count_and_a_days_plans_stay_together(stage):
    stage.configure(keep_plans_days=2)
    stage.run()
    stage.target = 0.1
    stage.run()
    stage.run(25)
    assert plans(stage) == [1, 2, 3]
    (stray := stage.folder / "state" / "plans" / "000001 (copy).parquet").touch()
    assert stage.run(26).succeeded
    stray.unlink()
    assert plans(stage) == [3, 4]


def test_null_keeps_every_plan_and_a_lost_one_is_not_called_pruned(stage, cli):
    stage.configure(keep_plans_days=None)
    for offset in range(3):
        stage.run(offset)
    assert plans(stage) == [1, 2, 3]
    (stage.folder / "state" / "plans" / "000001.parquet").unlink()
    code, printed = cli("explain", "17", "--date", day(0))
    assert (code, "cannot be read" in printed) == (1, True)
