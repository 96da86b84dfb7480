"""Bids against optima that are known in closed form. A click earns 1.00 unless a test says otherwise."""

import numpy as np
import pytest

from tests.pooled.toy_shop import BUSY, ToyShop, last_days
from tests.seeds import Z, random


@pytest.mark.parametrize("elasticity", [0.4, 1, 2.5])
def test_first_price_bids_match_the_thesis_formula(elasticity):
    plan = ToyShop(elasticity=elasticity, clicks_at_half=BUSY).plan()
    assert list(plan.elasticity) == pytest.approx([elasticity] * 40, rel=0.01)
    assert plan.bid.mean() == pytest.approx(elasticity / (1 + elasticity), abs=0.01)


def test_a_noisy_shop_is_learned_as_well_as_its_counts_allow():
    shop = ToyShop(noisy=True)
    plan, week = shop.plan(), shop.reports.tail(7 * 40)
    # A Poisson regression's slope has a variance of one over the clicks times the variance of the log bids.
    error = 1 / np.sqrt(shop.reports.clicks.sum() * np.log(shop.bids).var())
    assert plan.elasticity.mean() == pytest.approx(1, abs=Z * error)
    # Levels may drift, so today's rest on no less than the last week's counts.
    assert plan.conversion_rate.mean() == pytest.approx(0.04, rel=Z / np.sqrt(week.conversions.sum()))
    # Against the same bids without noise, so that the priors' pull on the curve cancels.
    clicks, expected = (each.forecast().auction.clicks.sum() for each in (shop, ToyShop(bids=shop.bids)))
    assert clicks == pytest.approx(expected, rel=Z / np.sqrt(week.clicks.sum()))


def test_each_busy_product_gets_its_own_elasticity():
    elasticity = np.linspace(0.3, 2, 40)
    plan = ToyShop(elasticity=elasticity, clicks_at_half=BUSY).plan()
    assert list(plan.elasticity) == pytest.approx(list(elasticity), rel=1 / 16)


def test_second_price_bids_are_the_reward_per_click():
    elasticity = np.linspace(0.7, 2, 40)
    plan = ToyShop(elasticity=elasticity, paid_share=elasticity / (1 + elasticity)).plan()
    assert list(plan.bid) == pytest.approx([1] * 40, abs=0.01)


def test_a_saturating_curve_is_not_chased():
    def clicks(bids):
        return BUSY * bids**2 / (bids**2 + 0.3**2)

    bids, grid = ToyShop().bids, np.linspace(0.001, 1, 1000)
    plan = ToyShop(bids=bids, elasticity=0, clicks_at_half=clicks(bids)).plan()
    assert plan.bid.mean() == pytest.approx(grid[np.argmax(clicks(grid) * (1 - grid))], abs=0.01)


def test_clicks_that_convert_less_at_higher_bids_lower_the_bid():
    bids = ToyShop().bids
    # Uneven first bids would be read as the merchant's opinion of the rates, and take part of the effect.
    bids[0] = 0.5
    plan = ToyShop(bids=bids, rate=0.04 * (bids / 0.5) ** -0.4, clicks_at_half=BUSY).plan()
    # Profit is proportional to 0.5 ** 0.4 * bid ** 0.6 - bid ** 2.
    assert plan.bid.mean() == pytest.approx((0.3 * 0.5**0.4) ** (1 / 1.4), abs=0.01)


def test_a_rush_that_came_with_higher_bids_is_not_laid_to_them():
    bids = 0.5 * random().lognormal(0, 0.1, (84, 40)) * last_days(10, 1.5, 1)
    plan = ToyShop(bids=bids, clicks_at_half=BUSY * last_days(10, 3, 1)).plan()
    assert plan.elasticity.mean() == pytest.approx(1, rel=0.01)


def test_ignored_days_teach_nothing():
    shop, ignore = ToyShop(), [{"start": "2026-05-10", "end": "2026-05-16"}]
    before = shop.plan(ignore=ignore).bid
    shop.reports.loc[shop.reports.date.between("2026-05-10", "2026-05-16"), ["clicks", "conversions"]] *= 9
    assert list(shop.plan(ignore=ignore).bid) == list(before)


def test_history_without_bids_teaches_rates_and_traffic():
    shop = ToyShop(bids=0.5, clicks_at_half=BUSY)
    shop.bid_rows = None
    clicks, cost, conversions = shop.forecast().at(np.full(40, 0.5))
    assert [*clicks, *cost / 0.5, *conversions / 0.04] == pytest.approx([BUSY] * 120, rel=0.01)
    # Nothing shows the elasticity, so the guess stands: 0.82 at a bid of 0.60, fading at a rate of 0.9.
    bids, dilution = np.linspace(0.01, 1, 1000), shop.forecast().rate_elasticity
    clicks = np.exp(-0.82 / 0.9 * (bids / 0.6) ** -0.9)
    best = bids[np.argmax(clicks * ((bids / 0.5) ** dilution - bids))]
    assert list(shop.plan().bid) == pytest.approx([best] * 40, abs=0.01)


def moved_from_unrecorded_bids(days, gap=None):
    """A shop whose best bid is 2 / 3 / 0.9, and whose bids of 0.50 before the last days are not on record."""
    bids = last_days(days, np.geomspace(0.35, 0.7, 40), 0.5)
    shop = ToyShop(bids=bids, elasticity=2, paid_share=0.9, clicks_at_half=BUSY)
    shop.bid_rows = shop.bid_rows.tail(days * 40).assign(bid=lambda rows: rows.bid.mask(rows.date == gap))
    return shop


def test_the_move_away_from_unrecorded_bids_shows_the_elasticity():
    fitted, bids = moved_from_unrecorded_bids(10).forecast().auction, np.geomspace(0.35, 0.7, 40)
    # Two points say nothing of the curve beyond them, but it must pass through both.
    growth = fitted.clicks_at(bids) / fitted.clicks_at(fitted.prices.unrecorded_bid)
    assert list(growth) == pytest.approx(list((bids / 0.5) ** 2), rel=0.01)


def test_a_later_day_without_recorded_bids_does_not_stand_for_the_old_ones():
    whole, gapped = (moved_from_unrecorded_bids(40, gap) for gap in (None, "2026-05-28"))
    old_bids = [shop.forecast().auction.prices.unrecorded_bid for shop in (whole, gapped)]
    assert old_bids[1] == pytest.approx(old_bids[0], rel=0.01)
    assert list(gapped.plan().bid) == pytest.approx(list(whole.plan().bid), rel=0.02)


def test_a_new_rival_is_followed_within_weeks():
    shop = ToyShop(bids=0.5, clicks_at_half=BUSY * last_days(21, np.append(1 / 3, np.ones(39)), 1))
    # Four weeks count, each half as much as the next, so the one before the rival weighs 1 in 15.
    assert shop.forecast().auction.clicks[0] == pytest.approx(BUSY * (1 + 14 / 3) / 15, rel=0.01)


def test_a_spell_out_of_stock_in_old_reports_does_not_hide_the_elasticity():
    listed, elasticity = np.ones((84, 40)), np.tile([0.5, 1.8], 20)
    for product in range(40):
        listed[60 + product % 5 : 70 + product % 5, product] = 0
    shop = ToyShop(bids=last_days(10, 0.75, 0.5), elasticity=elasticity, clicks_at_half=30 * listed)
    shop.bid_rows = shop.bid_rows.tail(10 * 40)
    plan = shop.plan()
    assert plan.elasticity[::2].max() < plan.elasticity[1::2].min()


def test_prices_that_stay_at_a_reserve_are_known_for_second_prices():
    bids = ToyShop().bids.clip(0.41, 0.6)
    # Every click costs 0.40 whatever the bid, so bidding less than a click earns only loses clicks.
    plan = ToyShop(bids=bids, paid_share=0.4 / bids).plan()
    assert plan.bid.mean() > 0.9


def test_unrecorded_bids_of_long_ago_do_not_pass_for_worse_clicks_at_higher_bids():
    rate = random(2).gamma(3, 0.04 / 3, 300)
    old = ToyShop(products=300, days=330, rate=rate, clicks_at_half=1, bids=0.5, noisy=True)
    # Bids that follow each product's luck, as a bidder's do.
    sales = old.reports.conversions.to_numpy().reshape(330, 300).cumsum(axis=0)
    followed = 12.5 * (3 + sales - np.diff(sales, axis=0, prepend=0)) / (75 + np.arange(330)[:, None])
    old.bid_rows["bid"], old.reports["cost"] = followed.ravel(), followed.ravel() * old.reports.clicks
    old.bid_rows = old.bid_rows.tail(325 * 300)
    # The standard error of a Poisson regression's slope within products.
    error = 1 / np.sqrt(sales[-1] @ np.log(followed).var(axis=0))
    assert old.forecast().rate_elasticity > -Z * error


def test_bids_scale_with_the_currency():
    euros = ToyShop(price=np.geomspace(40, 400, 40), paid_share=0.8)
    yen = ToyShop(price=euros.price, paid_share=0.8)
    for frame, columns in (
        (yen.catalog, ["price"]),
        (yen.bid_rows, ["bid"]),
        (yen.reports, ["cost", "conversion_value"]),
    ):
        frame[columns] *= 100
    assert list(yen.plan(account={"currency": "JPY"}).bid) == pytest.approx(list(100 * euros.plan().bid))
