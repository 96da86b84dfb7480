"""Put products into buckets: by the tree, by a catalogue column, or all into one."""

from dataclasses import fields, replace
from datetime import date, timedelta

import numpy as np

from shopbid.contracts.arrays import Ints
from shopbid.contracts.columns import CATEGORY_COLUMNS
from shopbid.contracts.record import Products, Record, ReportRows
from shopbid.errors import InputError
from shopbid_strategies.thesis.ctree import Node, Predictors, fit_tree

# The thesis's eleven months. They stay within the default history until the next refit.
_TRAINING_DAYS = 330
_NOMINAL_PREDICTORS = ("product_type_1", "brand", *CATEGORY_COLUMNS)


def assign_buckets(record: Record, source: str, min_bucket: int, refit_days: int) -> Ints:
    products = record.products
    if source == "all" or not len(products):
        return np.zeros(len(products), dtype=np.intp)
    if source == "tree":
        tree = reward_tree(record, last_refit(record.today, refit_days), min_bucket)
        return tree.leaves_of(predictors(products))
    if source not in products.table:
        raise InputError(
            f"strategy.buckets is {source}, a column that the catalogue lacks; add it, or choose tree or all"
        )
    return products.levels(source)[0]


def last_refit(today: date, refit_days: int) -> date:
    """Refits fall on the same dates in every shop, and on Mondays if they are whole weeks apart."""
    return today - timedelta(days=(today.toordinal() - 1) % refit_days)


def predictors(products: Products) -> Predictors:
    nominal = {name: products.levels(name)[0] for name in _NOMINAL_PREDICTORS if name in products.table}
    return {"price": products.price, **nominal}


def reward_tree(record: Record, fitted_on: date, min_bucket: int) -> Node:
    """The tree of the log reward per click, trained on the FIPs with a conversion before that date.

    The reward itself is so skewed that the tree's chi-squared tests would take rare brands' luck for signal.
    """
    history, products = record.history, record.products
    stop = history.day_index(fitted_on)
    span = slice(history.rows_from(stop - _TRAINING_DAYS).start, history.rows_from(stop).start)
    rows = ReportRows(**{field.name: getattr(history.rows, field.name)[span] for field in fields(ReportRows)})
    mip = record.mip.recheck(replace(history, rows=rows))
    training = ~mip.is_mip & (mip.conversions > 0) & (products.regular_sale_profit > 0)
    return fit_tree(
        {name: values[training] for name, values in predictors(products).items()},
        np.log((mip.rate * products.regular_sale_profit)[training]),
        min_bucket=min_bucket,
    )
