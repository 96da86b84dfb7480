"""Read the platform's bids from what clicks cost: its prediction for each item, times a level for each campaign."""

from dataclasses import dataclass

import numpy as np

from shopbid.contracts.arrays import Bools, Floats, Ints, followed, ratio, sums_by
from shopbid.contracts.late_orders import value_maturity
from shopbid.contracts.steering import SteeringRecord

_WINDOW_DAYS = 182
_SETTLING_DAYS = 3
_ROUNDS = 4
_DEAREST = 1.5
_UNTARGETED_DAYS = 56


@dataclass(frozen=True, eq=False)
class Levels:
    """Of the history's last rows. Matrices are all its days by campaigns."""

    rows: slice
    cell: Ints
    """Each row's place in a flattened matrix."""
    targets: Floats
    """A campaign without a target counts as having had its recent ROAS as one."""
    target: Floats
    """Today's, likewise."""
    settled_targets: Floats
    """As far as a usual platform has followed them."""
    spent: Floats
    tiers_in_use: Bools
    """Per day: whether more than one tier spent anything."""
    item_cost: Floats
    predicted: Floats
    """Each item's value per click, as the platform's bids imply it on a usual day."""
    dearness: Floats
    """Its log, less the mean over spend; 0 for an item without clicks."""
    day_factor: Floats
    """How those predictions moved together."""
    log_level: Floats
    """Of cost over predicted value."""

    def tier_means(self, record: SteeringRecord, item_values: Floats) -> Floats:
        """Per campaign: the mean over a tier's items by spend, less that of all tiers; 0 for any other."""
        tier = record.campaigns.tier
        spend, total = (
            sums_by(record.item_campaign + 1, each, len(tier) + 1)[1:] * tier
            for each in (self.item_cost, self.item_cost * item_values)
        )
        return ratio(total - spend * ratio(total.sum(), spend.sum(), 0), spend, 0)

    def by_cell(self, row_values: Floats, rows: Ints | slice = slice(None)) -> Floats:
        return sums_by(self.cell[rows], row_values, self.targets.size).reshape(self.targets.shape)


def fit_levels(record: SteeringRecord) -> Levels:
    history, shape = record.history, record.campaigns.targets.shape
    span = history.rows_from(history.days - _WINDOW_DAYS)
    day, item, clicks, cost = (
        getattr(history.rows, name)[span] for name in ("day", "product", "clicks", "cost")
    )
    cell = day.astype(np.intp) * shape[1] + record.row_campaign[span]

    def by_cell(values: Floats) -> Floats:
        return sums_by(cell, values, shape[0] * shape[1]).reshape(shape)

    spent, trusted = by_cell(cost), history.rows.trusted[span]
    earned, paid = by_cell(history.rows.reported_value[span] * trusted), by_cell(cost * trusted)
    earned, paid = (
        each[-_UNTARGETED_DAYS:].sum(axis=0)
        for each in (earned, paid * value_maturity(history.maturity)[:, None])
    )
    achieved = np.where(earned * paid > 0, ratio(earned, paid), 1)
    targets = np.where(record.campaigns.targets > 0, record.campaigns.targets, achieved)
    settled = np.exp(followed(np.log(targets), _SETTLING_DAYS))

    count, price = len(record.products), 1 / settled
    item_cost = sums_by(item, cost, count)
    for _ in range(_ROUNDS):
        predicted = ratio(item_cost, sums_by(item, clicks * price.ravel()[cell], count), 0)
        volume = by_cell(clicks * predicted[item])
        price = np.where(spent * volume > 0, ratio(spent, volume), 1 / settled)
    day_factor = ratio((price * volume * settled).sum(axis=1), volume.sum(axis=1), 1)
    log_level = np.log(np.where(spent * volume > 0, price / day_factor[:, None], price))
    target = np.where(record.campaigns.target > 0, record.campaigns.target, achieved)
    dearness = np.log(np.where(predicted > 0, predicted, 1))
    dearness = np.clip(dearness - np.average(dearness, weights=item_cost), -_DEAREST, _DEAREST) * (
        predicted > 0
    )
    return Levels(
        span,
        cell,
        targets,
        target,
        settled,
        spent,
        (spent[:, record.campaigns.tier] > 0).sum(axis=1) > 1,
        item_cost,
        predicted,
        dearness,
        day_factor,
        log_level,
    )
