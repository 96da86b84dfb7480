import pytest

from benchmarks.unattended import STARTS, unattended
from tests.seeds import seed


@pytest.mark.parametrize("start", STARTS)
def test_the_daemon_finds_its_way_without_a_hold_or_an_alarm(start):
    days = unattended(
        {"products": 300, "history_days": 0 if "No" in start else 20, **STARTS[start]}, days=12, seed=seed()
    )
    assert not days[:, :3].any()
    shortfall = 1 - days[:, 3] / days[:, 4]
    assert shortfall[-1] < shortfall[0] - 0.1 or shortfall[-1] < 0.3
