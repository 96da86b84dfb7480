import numpy as np
import pytest

from benchmarks.thesis_table import REFERENCE, method_score
from shopbid_simulation.markets.named import OPENING, named_market


@pytest.mark.parametrize("margin", [0.12, 0.25, 0.4])
def test_the_thesis_market_has_the_optimum_of_equation_2_4_at_any_margin(margin):
    shop = named_market("thesis", margin=margin).shop(0)
    truth, best = shop.truth(OPENING), shop.best_bids(OPENING)
    reward = truth.base_rate * shop.catalog["price"] * margin
    np.testing.assert_allclose(best, truth.steepness / (truth.steepness + 1) * reward, rtol=1e-5)
    assert truth.profit(best).sum() == pytest.approx(22.51, abs=0.01)


@pytest.mark.parametrize(
    ("pooling", "variant"), [method for method, (_, known) in REFERENCE.items() if known]
)
def test_printed_ucb1_follows_the_thesis_table(pooling, variant):
    regret = method_score(pooling, variant, days=20, runs=10).result.regret.cumsum(axis=1)[:, [9, 19]]
    expected = np.array(REFERENCE[pooling, variant][1][:2])
    allowed = np.maximum(0.03 * expected, 3 * regret.std(axis=0, ddof=1) / np.sqrt(10))
    assert (np.abs(regret.mean(axis=0) - expected) < allowed).all()
