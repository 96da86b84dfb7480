from datetime import date, timedelta

import numpy as np
import pandas as pd
import pytest

from shopbid.config.models import Policy
from shopbid.contracts.money import to_micros
from shopbid.contracts.strategy import Proposal
from shopbid.planning.history import LEARNED_COLUMNS, assemble_history
from shopbid.planning.holds.vetting import vet
from shopbid.planning.inputs import PlanInputs
from shopbid.planning.products import build_products
from shopbid_simulation.baselines import FlatBid, ProfitRule, RoasScript, ToldTheCurves, ValueRule
from shopbid_simulation.engine import NO_LIMITS, simulate
from shopbid_simulation.markets.named import named_market

DAYS = 200


def targets(strategy, rows, categories="a"):
    """Rows are days ago, product, clicks, cost, conversions and revenue. Prices are 100 and bids 0.50."""
    count, today = len(categories), date(2026, 3, 2)
    catalog = pd.DataFrame(
        {"item_id": list("pqrs")[:count], "price": 100.0, "margin": 0.25, "category_1": list(categories)}
    )
    age, product, *metrics = np.array(sorted(rows, reverse=True), dtype=float).T
    history = assemble_history(
        today - timedelta(days=DAYS),
        (DAYS - age).astype(int),
        product.astype(int),
        dict(zip(LEARNED_COLUMNS, metrics, strict=True)),
        covered=np.ones(DAYS, dtype=bool),
        bids=np.full((DAYS, count), np.nan, dtype=np.float32),
        maturity=np.ones(DAYS),
    )
    inputs = PlanInputs(today, build_products(catalog, Policy()), history, to_micros([0.5] * count), 10_000)
    return strategy.propose(vet(inputs, Policy()).record).target


@pytest.mark.parametrize(
    ("rows", "bid"),
    [
        pytest.param(
            [(7, 0, 500, 90, 5, 600), (8, 0, 9000, 900, 5, 500)], 0.30, id="the shortest window wins"
        ),
        pytest.param([(7, 0, 100, 9, 4, 400), (100, 0, 400, 9, 1, 400)], 0.40, id="four orders are too few"),
        pytest.param([(1, 0, 10, 4, 5, 500)], 0.60, id="a raise is at most 0.10"),
        pytest.param([(1, 0, 9000, 900, 5, 500)], 0.05, id="the floor"),
        pytest.param([(1, 0, 100, 41, 0, 0)], 0.10, id="an imagined order lowers"),
        pytest.param([(1, 0, 100, 41, 4, 400)], 0.50, id="an imagined order never raises"),
        pytest.param([(1, 0, 100, 39, 0, 0)], 0.50, id="too little spend to judge"),
    ],
)
def test_the_roas_script(rows, bid):
    assert targets(RoasScript(), rows) == pytest.approx([bid])


def test_the_profit_rule_uses_the_category_under_100_clicks():
    rows = [
        (90, 0, 50_000, 1, 2000, 300_000),
        (91, 0, 9000, 1, 0, 0),
        (1, 1, 99, 1, 0, 0),
        (1, 2, 100, 1, 0, 0),
    ]
    expected = [0.5 * 0.25 * 300_000 / 50_000, 0.5 * 25 * 0.04, 0]
    assert targets(ProfitRule(0.5), rows, "aab") == pytest.approx(expected, rel=0.005)


def test_the_best_flat_bid_has_the_known_regret():
    shop = named_market("thesis").shop(0)
    flat = FlatBid.best(shop, 100)
    profits = {cents / 100: shop.usual.profit(np.full(30, cents / 100)).sum() for cents in range(1, 100)}
    assert flat.bid == max(profits, key=profits.get)
    assert 100 * simulate(shop, flat, 2).regret.mean() == pytest.approx(468, abs=1)


def test_told_the_curves_and_the_true_rewards_finds_the_best_bids():
    shop = named_market("falling-rate", products=200).shop(0)

    class TrueRewards:
        def propose(self, record):
            reward = shop.usual.conversion_rate(record.bids) * shop.usual.sale_profit
            return Proposal(record.bids, "true", figures={"reward_per_click": reward})

    result = simulate(shop, ToldTheCurves(shop, TrueRewards()), 2, Policy(limits=NO_LIMITS))
    assert result.profit == pytest.approx(result.best_profit, rel=0.002)


def test_the_value_rule_shrinks_toward_the_shops_value_per_click():
    rows = [(1, 0, 100, 9, 4, 400), (1, 1, 300, 9, 0, 0)]
    np.testing.assert_allclose(targets(ValueRule(0.8), rows, "aaa"), 0.8 * 0.25 * np.array([2.5, 0.25, 1]))
