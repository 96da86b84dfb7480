import numpy as np
import pytest

from shopbid.config.models import Limits, PluginChoice, Policy
from shopbid.cycle.preview import read_record
from shopbid.errors import InputError
from shopbid.plugins import build_strategy
from shopbid_simulation.baselines import FlatBid, OldBids, Oracle
from shopbid_simulation.engine import NO_LIMITS, TrackingFault, simulate
from shopbid_simulation.markets.named import OPENING, named_market
from shopbid_simulation.rehearsal import live_mock_config, rehearse


def played(shop, strategy, days, policy=None, **options):
    seen = []
    simulate(shop, strategy, days, policy, on_day=seen.append, **options)
    return seen


@pytest.mark.parametrize(
    ("name", "kind"), [("pooled", "standard"), ("thesis", "standard"), ("pooled", "realistic")]
)
def test_the_engine_bids_as_the_daemon_does(tmp_path, name, kind):
    options = {"kind": kind, "products": 200, "history_days": 30}
    config_file = live_mock_config(tmp_path, options, strategy=name, seed=3)
    by_daemon = list(rehearse(config_file, OPENING, 5))
    shop = by_daemon[0].shop
    by_engine = played(shop, build_strategy(PluginChoice(name=name)), 5, config_file.config)
    assert (by_engine[-1].bids != shop.old_bids).mean() > 0.5
    np.testing.assert_array_equal([day.bids for day in by_engine], [day.bids for day in by_daemon])

    stored, played_last = read_record(config_file.path, shop.date_of(4))[0], by_engine[-1].plan.record
    for part in ("visibility", "simulations") if shop.signals else ():
        for column, values in vars(getattr(played_last.history, part)).items():
            np.testing.assert_allclose(
                getattr(getattr(stored.history, part), column), values, 1e-5, err_msg=column
            )


def test_limits_apply_unless_lifted():
    shop = named_market("standard", products=100).shop(0)
    in_stock = shop.in_stock(OPENING)
    assert (played(shop, FlatBid(3), 1)[0].bids <= shop.old_bids * 1.3 + 1e-9).all()
    assert (played(shop, FlatBid(3), 1, Policy(limits=NO_LIMITS))[0].bids[in_stock] == 3).all()


def test_a_held_plan_changes_no_bid():
    class StopsAllTraffic(FlatBid):
        def propose(self, record):
            return FlatBid(0.01 if record.history.days == 14 else 2).propose(record)

    shop = named_market("s-shaped", products=300, history_days=14, old_bid_factor=3).shop(0)
    first, second = played(shop, StopsAllTraffic(0), 2, Policy(limits=Limits(max_step=None)))
    assert second.plan.held
    assert len(second.plan.changed)
    np.testing.assert_array_equal(second.bids, first.bids)


def test_the_oracle_has_next_to_no_regret():
    shop = named_market("seasonal", products=200).shop(0)
    result = simulate(shop, Oracle(shop), 5, Policy(limits=NO_LIMITS))
    assert (result.regret > 0).all()
    assert result.regret.sum() < 0.002 * result.best_profit.sum()


def test_the_history_shows_what_has_arrived_within_its_window():
    shop = named_market("high-rate", products=500).shop(0)
    days = played(shop, OldBids(), 18, Policy(history_days=14))
    history = days[-1].plan.record.history
    assert history.first_day == shop.date_of(3)
    arrived = [day.traffic.conversions(17 - day.index)[0] for day in days[3:-1]]
    np.testing.assert_array_equal(history.rows.conversions, np.concatenate(arrived))
    assert history.maturity[-1] == pytest.approx(0.6, abs=0.06)


@pytest.mark.parametrize("factor", [0, 0.6, 2])
def test_a_tracking_fault_distorts_its_days_only(factor):
    shop = named_market("high-rate", products=14_003, history_days=0).shop(0)
    days = played(shop, OldBids(), 4, faults=[TrackingFault(first_day=1, days=1, factor=factor)])
    history = days[-1].plan.record.history
    real = [day.traffic.conversions(3 - day.index)[0].sum() for day in days[:3]]
    assert history.per_day(history.rows.conversions) / real == pytest.approx([1, factor, 1], abs=0.05)


def test_a_run_too_large_for_memory_is_refused():
    with pytest.raises(InputError, match="simulate fewer"):
        simulate(named_market("standard", products=1000).shop(0), OldBids(), 1_000_000)
