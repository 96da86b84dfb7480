"""The daily clicks and CPC of the items that each campaign holds today, wherever they were served then."""

from dataclasses import dataclass

import numpy as np

from shopbid.contracts.arrays import Bools, Floats, Ints, followed, ratio, sums_by
from shopbid.contracts.steering import SteeringRecord
from shopbid_strategies.targets.levels import Levels

_WINDOW_DAYS = 140
_MOST_CAMPAIGNS = 20
# Beyond this many clicks a day, an item's own ups and downs outweigh chance.
_BUSY_CLICKS = 15
_STEADY_CLICKS, _GAP_DAYS, _INTERRUPTED_WEIGHT = 8, 3, 0.15
_FEWEST_CLICKS = 2
_NEWCOMER_DAYS = 8
_LEFT_OUT_SHARE, LEFT_OUT_VARIANCE = 0.2, 1e4
_LEAST_VARIANCE = 0.015**2
_GUESS_DAYS, _SHOP_VARIANCE_GUESS, _DISPERSION_GUESS = 5, 0.07**2, 1.5


@dataclass(frozen=True, eq=False)
class Series:
    """Logarithms, as the busiest campaigns by days."""

    campaigns: Ints
    clicks: Floats
    cpc: Floats
    """Like for like, so that a shift between cheap and dear items is no change."""
    target: Floats
    """Over the platform's mean error in that campaign, which the campaign's bids make up for."""
    newcomers: Floats
    """The share of the clicks that is of items which moved lately."""
    dearness: Floats
    """The clicks' mean, in standard deviations."""
    dearness_sd: Floats
    """Per campaign."""
    own_variance: Floats
    shop_variance: float
    """Both of a day's clicks."""


def daily_series(record: SteeringRecord, levels: Levels, errors: Floats) -> Series:
    history, span, count = record.history, levels.rows, len(record.campaigns)
    day, item, clicks, cost = (
        getattr(history.rows, name)[span] for name in ("day", "product", "clicks", "cost")
    )
    days = min(history.days, _WINDOW_DAYS)
    weight = _weights(item, day, clicks, len(record.products))[item]
    own = record.row_campaign[span]
    if record.campaigns.tier.any():
        tier = np.append(record.campaigns.tier, False)
        own = np.where(tier[own] & tier[record.item_campaign][item], record.item_campaign[item], own)
    cell = own.astype(np.intp) * history.days + day

    def daily(values: Floats) -> Floats:
        return sums_by(cell, values, count * history.days).reshape(count, -1)[:, -days:]

    click_size = weight * levels.predicted[item]
    size = click_size * clicks
    volume, spent, squares = daily(size), daily(weight * cost), daily(size * click_size)
    unusual = ~history.rows.trusted[span] | record.campaigns.limited.ravel()[levels.cell]
    used = (volume * spent > 0) & (daily(size * unusual) <= _LEFT_OUT_SHARE * volume)
    mean_error = np.outer(levels.tiers_in_use, levels.tier_means(record, np.log(errors)))
    target = ratio(daily(size * (np.log(levels.targets) - mean_error).ravel()[levels.cell]), volume, 0)
    home = ratio(daily(size * (own == record.row_campaign[span])), volume, 0)
    dearness, spread = (daily(size * levels.dearness[item] ** power) for power in (1, 2))
    mean, square = (ratio(each.sum(axis=1), volume.sum(axis=1), 0)[:, None] for each in (dearness, spread))
    dearness_sd = np.sqrt(np.maximum(square - mean**2, 1e-4))
    dearness = (ratio(dearness, volume, mean) - mean) / dearness_sd

    usual = ratio(_around(volume, used) ** 2, _around(squares, used), 0)
    used &= usual > _FEWEST_CLICKS
    busiest = np.argsort(-(spent * used).sum(axis=1), kind="stable")[:_MOST_CAMPAIGNS]
    busiest = busiest[used[busiest].any(axis=1)]
    usual, used = usual[busiest], used[busiest]
    # A day that is left out repeats its neighbour, which keeps the targets' path whole.
    nearest = np.maximum.accumulate(np.where(used, np.arange(days), used.argmax(axis=1)[:, None]), axis=1)
    volume, spent, target, home, dearness = (
        np.take_along_axis(each[busiest], nearest, axis=1) for each in (volume, spent, target, home, dearness)
    )
    chance = ratio(1, usual, 0)
    dispersion, shop_variance = _scatter(np.log(volume), chance, used)
    variance = np.where(used, dispersion * chance + _LEAST_VARIANCE, LEFT_OUT_VARIANCE)
    newcomers = home - followed(home.T, _NEWCOMER_DAYS).T
    return Series(
        busiest,
        np.log(volume),
        np.log(spent / volume),
        target,
        newcomers,
        dearness,
        dearness_sd[busiest],
        variance,
        shop_variance,
    )


def _weights(item: Ints, day: Ints, clicks: Floats, count: int) -> Floats:
    """Per item. A busy one that came, went or ran out of stock would pass for an answer to the target."""
    days, active_days = np.count_nonzero(np.bincount(day)), np.bincount(item, minlength=count)
    total = sums_by(item, clicks, count)
    interrupted = (total > _STEADY_CLICKS * active_days) & (days - active_days > _GAP_DAYS)
    return np.where(interrupted, _INTERRUPTED_WEIGHT, 1) / (1 + total / days / _BUSY_CLICKS)


def _around(values: Floats, used: Bools) -> Floats:
    """The mean of the week around each day."""
    near = np.abs(np.subtract.outer(*[np.arange(values.shape[1])] * 2)) <= 3
    return ratio((values * used) @ near, (used * 1.0) @ near, 0)


def _scatter(clicks: Floats, chance: Floats, used: Bools) -> tuple[float, float]:
    """How many times chance a campaign's days scatter, and the variance that all share."""
    change, both = np.diff(clicks) / np.sqrt(2), used[:, 1:] * used[:, :-1]
    weekday = np.arange(change.shape[1]) % 7 == np.arange(7)[:, None]
    weight = both * ratio(1, chance[:, 1:] + 0.05**2, 0)
    change -= ratio(weekday @ (weight * change).sum(axis=0), weekday @ weight.sum(axis=0), 0) @ weekday
    # What two campaigns have in common is the shop's; for a lone campaign, that is a guess.
    pairs = (weight.sum(axis=0) ** 2 - (weight**2).sum(axis=0)).sum()
    common = ((weight * change).sum(axis=0) ** 2 - ((weight * change) ** 2).sum(axis=0)).sum()
    guess_pairs = _GUESS_DAYS * pairs / max(change.shape[1], 1) + 1e-9
    shop_variance = (common + guess_pairs * _SHOP_VARIANCE_GUESS) / (pairs + guess_pairs)
    most = ((weight * (change**2 - chance[:, 1:])).sum() + _GUESS_DAYS) / (
        weight.sum() + _GUESS_DAYS / _SHOP_VARIANCE_GUESS
    )
    shop_variance = max(min(shop_variance, most), _LEAST_VARIANCE)
    beyond = (weight * (change**2 - shop_variance)).sum() + _GUESS_DAYS * _DISPERSION_GUESS
    return max(float(beyond / ((weight * chance[:, 1:]).sum() + _GUESS_DAYS)), 1), float(shop_variance)
