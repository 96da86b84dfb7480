from dataclasses import replace

import numpy as np
import pytest

from benchmarks.mock_shape import FACTS, SHOWN, mock_summary
from shopbid.config.models import Policy
from shopbid.planning.products import build_products
from tests.mock.test_shop import DAY, clicks_at, make_shop


@pytest.fixture(scope="module")
def shop():
    return make_shop(kind="realistic", products=1000)


def test_the_median_shop_looks_like_the_real_ones():
    facts, shown = mock_summary("realistic", range(7))
    aims = {key: aim for key, (*_, aim) in FACTS.items() if not np.isnan(aim)}
    assert facts[list(aims)].to_dict() == pytest.approx(aims, rel=0.3)
    np.testing.assert_allclose(list(shown.values()), list(SHOWN.values()), atol=0.08)


def test_a_day_does_not_depend_on_the_days_played_before(shop):
    late = shop.date_of(5000)
    fresh = clicks_at(replace(shop), shop.old_bids, late)
    for day in map(shop.date_of, (0, 4999, 5001)):
        clicks_at(shop, shop.old_bids, day)
    assert fresh.any()
    np.testing.assert_array_equal(clicks_at(shop, shop.old_bids, late), fresh)


def test_variants_share_a_title_a_price_and_most_of_their_conversion_rate(shop):
    catalog = shop.catalog_on(DAY).assign(rate=np.log(shop.usual.base_rate))
    parents = catalog.groupby("item_group_id")
    assert catalog["item_id"].is_unique
    assert parents.ngroups == catalog["title"].nunique() < 0.8 * len(shop)
    assert (parents[["title", "price", "campaign"]].nunique() == 1).all(axis=None)
    assert 0 < parents["rate"].var().mean() < catalog["rate"].var() / 4


def test_sales_raise_the_rate_and_cost_the_margin_that_the_catalogue_implies(shop):
    products, truth = build_products(shop.catalog_on(DAY), Policy()), shop.truth(DAY)
    on_sale, uplift = products.price < products.regular_price, truth.base_rate / shop.usual.base_rate
    assert 0.03 < on_sale.mean() < 0.15
    assert uplift[on_sale].mean() > 1.08 * uplift[~on_sale].mean()
    np.testing.assert_allclose(truth.margin, products.sale_profit / products.price)


def test_regular_prices_change_now_and_then(shop):
    now, soon, later = (shop.catalog_on(shop.date_of(day))["regular_price"] for day in (0, 1, 90))
    assert (soon != now).mean() < 0.05 < 0.9 < (later != now).mean()


def test_the_conversion_level_moves(shop):
    levels = [np.median(shop.truth(shop.date_of(day)).base_rate) for day in range(0, 600, 20)]
    assert 0.03 < np.log(levels).std() < 0.3


def test_budgets_cap_the_spend_of_high_bids(shop):
    bids, budgets = shop.old_bids * 8, shop.budgets
    assert shop.budget_limited(DAY, bids).all()
    assert not shop.budget_limited(DAY, shop.old_bids / 4).any()
    np.testing.assert_allclose(budgets.spend(shop.market(DAY, bids), bids), budgets.daily)
    assert shop.play(DAY, bids).cost.sum() == pytest.approx(budgets.daily.sum(), rel=0.35)


def test_no_other_level_of_bids_earns_more_within_a_tight_budget(shop):
    tight = replace(shop, budgets=replace(shop.budgets, daily=shop.budgets.daily / 5))
    others = [
        bids * factor
        for bids in (tight.best_bids(DAY), shop.best_bids(DAY))
        for factor in np.geomspace(0.3, 2, 30)
    ]
    best_other = max(tight.market(DAY, bids).profit(bids).sum() for bids in others)
    assert best_other <= tight.best_profit(DAY) * (1 + 1e-6) < shop.best_profit(DAY)


@pytest.mark.parametrize("options", [{"products": 1}, {"products": 2, "old_bid_factor": 0}])
def test_a_tiny_shop_plays_through_its_absences(options):
    shop = make_shop(kind="realistic", **options)
    days = list(map(shop.date_of, range(0, 700, 35)))
    assert not all(shop.in_stock(day)[0] for day in days)
    assert all(np.isfinite(shop.play(day, shop.old_bids).cost).all() for day in days)
    assert min(map(shop.best_profit, days)) == 0
