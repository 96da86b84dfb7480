from datetime import timedelta
from itertools import pairwise
from types import SimpleNamespace

import numpy as np
import pytest

from benchmarks.unattended import STARTS
from shopbid.runs import Status
from shopbid_adapters.mock.shop import Shop
from shopbid_simulation.markets.named import OPENING
from shopbid_simulation.rehearsal import live_mock_config, rehearse
from tests.seeds import seed


def play_without_luck(shop, day, bids):
    """Expected traffic. This shop sells about 20 items in all, and their luck would decide profit and alarms."""
    truth = shop.truth(day)
    product = np.flatnonzero(truth.at(bids).clicks)
    clicks, cost, orders = (each[product] for each in truth.at(bids))

    def conversions(age_days):
        shown = orders * (1 - shop.dynamics.late_share * 0.5 ** ((age_days - 1) / 2.5))
        return shown, shown * truth.order_value[product]

    return SimpleNamespace(product=product, clicks=clicks, cost=cost, conversions=conversions)


@pytest.mark.parametrize("start", STARTS)
def test_the_daemon_finds_its_way_without_a_hold_or_an_alarm(tmp_path, monkeypatch, start):
    monkeypatch.setattr(Shop, "play", play_without_luck)
    options = {"products": 300, "history_days": 0 if "No" in start else 20, **STARTS[start]}
    # The spend limit waits for proof that sales pay, which can take so small a shop longer than these days.
    limits = {"max_bid": 5, "max_spend_rise": None}
    days = list(rehearse(live_mock_config(tmp_path, options, limits=limits, seed=seed()), OPENING, 12))
    shop = days[0].shop

    for day, (old, new) in zip(days, pairwise([shop.old_bids, *(day.bids for day in days)]), strict=True):
        run = day.run
        assert (run.status, run.error, run.plan.holds, run.plan.tracking_breaks) == (Status.DONE, "", (), ())
        assert run.account.newest_report == run.day - timedelta(1)
        assert run.push.planned == run.push.applied == (~np.isclose(old, new, equal_nan=True)).sum()
        # A step is 30% or a cent, except down to the cap.
        assert not ((np.abs(new - old) > np.maximum(0.3 * old, 0.01) + 1e-9) & (new != 5)).any()
        assert np.nanmax(new) <= 5

    last = days[-1].run.day
    profit, best = (shop.truth(last).profit(bids).sum() for bids in (days[-1].bids, shop.best_bids(last)))
    # At an elasticity of 1, k times the best bid earns 2k - k² of the best: half allows k from 0.3 to 1.7.
    assert profit > best / 2
