"""The search for the days on which bids were uploaded, on traffic whose bids are known."""

from datetime import date

import numpy as np
import pytest

from shopbid.planning.history import assemble_history
from shopbid.planning.holds.responses import source_days

DAYS, PRODUCTS, CALM_DAYS = 60, 20, 20


def history_of(seed, upload_chance, clicks_a_day):
    """First prices, and written bids that wander once the calm days are over. Also the true source days."""
    dice, day = np.random.default_rng(seed), np.arange(DAYS)
    moves = dice.normal(0, 0.15, (DAYS, PRODUCTS)) * (day >= CALM_DAYS)[:, None]
    bids = 0.4 * np.exp(moves.cumsum(axis=0))
    source = np.maximum.accumulate(day * ((dice.random(DAYS) < upload_chance) | (day < CALM_DAYS)))
    clicks = dice.poisson(clicks_a_day * bids[source] / 0.4).astype(float)
    cost = 0.9 * bids[source] * clicks * dice.lognormal(0, 0.2 / np.sqrt(np.maximum(clicks, 1)))
    rows = np.nonzero(clicks)
    metrics = {"clicks": clicks[rows], "cost": cost[rows]}
    metrics |= dict.fromkeys(("conversions", "conversion_value"), np.zeros(len(rows[0])))
    known = {"covered": np.ones(DAYS, bool), "bids": bids, "maturity": np.ones(DAYS)}
    return assemble_history(date(2026, 1, 1), *rows, metrics, **known), source


@pytest.mark.parametrize("clicks_a_day", [0.05, 1, 5, 30])
def test_a_source_day_is_never_in_the_future_or_before_the_last_one(clicks_a_day):
    for seed in range(12):
        history, _ = history_of(seed, 0.3, clicks_a_day)
        likeliest, earliest = source_days(history, history.bids[0], -1)
        assert (earliest <= likeliest).all()
        assert (likeliest <= np.arange(DAYS)).all()
        assert (np.diff(likeliest) >= 0).all()


@pytest.mark.parametrize("upload_chance", [0, 0.3, 1])
def test_a_busy_shops_uploads_are_found(upload_chance):
    history, source = history_of(0, upload_chance, 30)
    assert np.mean(source_days(history, history.bids[0], -1)[0] == source) >= 0.95
