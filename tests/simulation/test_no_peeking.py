"""Changing the data from day D onward must change no bid for day D or before."""

from dataclasses import replace

import numpy as np
import pandas as pd
import pytest

import shopbid
from shopbid.config.models import Policy
from shopbid.contracts.adapter import AdapterContext
from shopbid.contracts.strategy import Proposal
from shopbid.plugins import installed
from shopbid_adapters.mock.adapter import MockAdapter
from shopbid_adapters.mock.kinds import ShopOptions
from shopbid_adapters.mock.shop import Change
from shopbid_adapters.mock.signals import SIGNALS
from shopbid_simulation.bidders import named_bidder
from shopbid_simulation.engine import NO_LIMITS, simulate
from shopbid_simulation.markets.named import OPENING, named_market
from shopbid_simulation.markets.replay import ClickLog, replay_shop

D, DAYS = 4, 8
STRATEGIES = list(installed("strategies"))


def mock_pair():
    shop = named_market("standard", products=300, history_days=60).shop(0)
    shop = replace(shop, usual=replace(shop.usual, demand=shop.usual.demand * 10))
    altered = replace(
        shop, changes=(Change(D, conversion_factor=4, demand_factor=3, going_price_factor=0.5),)
    )
    return shop, altered


def replayed_pair():
    """From day D on, other products are clicked, some for the first time, and orders are larger."""
    shop = named_market("standard", products=300, history_days=20).shop(0)
    shop = replace(shop, usual=replace(shop.usual, demand=shop.usual.demand * 10))
    days = [shop.play(shop.date_of(day), shop.old_bids) for day in range(-20, DAYS)]
    other = [
        replace(day, product=299 - day.product, order_value=3 * day.order_value) for day in days[20 + D :]
    ]
    logs = (
        ClickLog(shop.catalog, OPENING, tuple(days[:20]), tuple(future))
        for future in (days[20:], days[20 : 20 + D] + other)
    )
    return [replace(replay_shop(log, 0), signals=SIGNALS["usual"]) for log in logs]


def days_with_other_bids(maker, pair=mock_pair):
    shop, altered = pair()

    def bids_in(shop):
        days = []
        simulate(shop, maker(shop, DAYS), DAYS, Policy(limits=NO_LIMITS), on_day=days.append)
        return np.array([day.bids for day in days])

    return np.flatnonzero((bids_in(shop) != bids_in(altered)).any(axis=1))


@pytest.mark.parametrize("name", [*STRATEGIES, "value-rule", "profit-rule", "roas-script"])
def test_a_strategy_reacts_only_after_the_change(name):
    days = days_with_other_bids(next(iter(named_bidder(name).variants.values())))
    assert all(days > D)
    # The built-in ones do react, which shows that the change can be seen at all.
    assert len(days) or name not in ("pooled", "thesis", "model", "ucb1", "profit-rule", "roas-script")


@pytest.mark.parametrize("name", ["pooled", "told-curves"])
def test_a_replay_tells_nothing_of_the_clicks_and_orders_to_come(name):
    assert days_with_other_bids(named_bidder(name).variants[""], replayed_pair)[0] == D + 1


@pytest.mark.parametrize("pair", [mock_pair, replayed_pair])
def test_a_strategy_that_reads_todays_clicks_is_caught(pair):
    class Cheat:
        def __init__(self, shop, days):
            self.shop = shop

        def propose(self, record):
            clicked = self.shop.play(record.today, self.shop.old_bids).product
            return Proposal(np.where(np.isin(np.arange(len(self.shop)), clicked), 0.3, 0.1), "cheat")

    assert days_with_other_bids(Cheat, pair)[0] == D


@pytest.mark.parametrize("name", STRATEGIES)
def test_recommend_does_not_look_at_reports_from_today_on(tmp_path, name):
    adapter = MockAdapter(ShopOptions(products=300), AdapterContext(tmp_path, None, None, 0))
    catalog = adapter.catalog(OPENING)
    reports = adapter.reports(OPENING.replace(month=1), OPENING.replace(day=20)).rows
    future = reports["date"] >= pd.Timestamp(OPENING)
    altered = reports.assign(
        conversions=reports["conversions"] + future, clicks=reports["clicks"] + 9 * future
    )
    plans = [
        shopbid.recommend(frame, catalog, today=OPENING, config={"strategy": name})
        for frame in (reports, altered, reports[~future])
    ]
    for plan in plans[1:]:
        pd.testing.assert_frame_equal(plan, plans[0])
