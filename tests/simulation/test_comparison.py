import numpy as np
import pytest
from scipy import stats

from shopbid_simulation.bidders import named_bidder
from shopbid_simulation.comparison import compare, estimate, estimate_share
from shopbid_simulation.markets.named import named_market


def test_the_interval_is_students():
    values = np.array([3.0, 9, 4, 7])
    mean, margin = estimate(values)
    assert (mean - margin, mean + margin) == pytest.approx(stats.ttest_1samp(values, 0).confidence_interval())


def test_the_interval_of_a_share_covers_the_truth():
    generator = np.random.default_rng(0)
    whole = generator.lognormal(0, 0.3, (1000, 20))
    shares = map(estimate_share, whole * generator.normal(0.8, 0.05, whole.shape), whole, strict=True)
    assert 0.92 < np.mean([abs(share - 0.8) < margin for share, margin in shares]) < 0.97


def test_results_depend_on_the_seed_and_not_on_rivals_or_processes():
    def profit(names, **options):
        scores = compare(named_market("thesis"), [named_bidder(name) for name in names], days=6, **options)
        return scores["pooled"].result.profit

    alone = profit(["pooled"], runs=2)
    assert (alone[0] != alone[1]).any()
    np.testing.assert_array_equal(profit(["flat", "pooled"], runs=2, jobs=2), alone)
    np.testing.assert_array_equal(profit(["pooled"], runs=1, seed=1)[0], alone[1])


def test_the_profit_rule_is_tuned_in_hindsight():
    fixed = [named_bidder("profit-rule", f"share {share}", share=share) for share in (0.35, 0.45, 0.55, 0.85)]
    scores = compare(named_market("thesis"), [named_bidder("profit-rule"), *fixed], days=8, runs=1)
    tuned = scores.pop("profit-rule")
    assert tuned.tuning == max(scores, key=lambda label: scores[label].result.profit.sum())
    assert tuned.result.profit.sum() == scores[tuned.tuning].result.profit.sum()
