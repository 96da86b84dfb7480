"""The conditional inference tree of Hothorn, Hornik and Zeileis (2006), for a numeric response."""

from collections.abc import Iterator, Mapping
from dataclasses import dataclass, field
from typing import Any

import numpy as np
from numpy.typing import NDArray

from shopbid.contracts.arrays import Bools, Floats, Ints

Predictors = Mapping[str, NDArray[Any]]
"""Floats are numeric. Integers are the codes of a nominal predictor's levels."""

_MIN_SPLIT = 20
_MIN_SHARE = 0.01
_PREDICTORS_TRIED = 2


@dataclass(frozen=True)
class Split:
    predictor: str
    statistic: float
    p_value: float
    """Adjusted for the number of predictors."""
    threshold: float | None
    """Numeric values up to this go left. None for a nominal predictor."""
    levels: tuple[Ints, Ints] | None
    """The codes that went left in training, and those that went right."""
    others_go_left: bool
    """Missing numbers and unseen levels follow the larger side."""

    def goes_left(self, values: NDArray[Any]) -> Bools:
        if self.levels is None:
            return np.where(np.isnan(values), self.others_go_left, values <= self.threshold)
        left, right = self.levels
        return ~np.isin(values, right) if self.others_go_left else np.isin(values, left)


@dataclass
class Node:
    number: int
    """Counted depth first from 1, as R does."""
    depth: int
    size: int
    mean: float
    split: Split | None = None
    children: list[Node] = field(default_factory=list)

    def walk(self) -> Iterator[Node]:
        yield self
        for child in self.children:
            yield from child.walk()

    def leaves_of(self, predictors: Predictors) -> Ints:
        """The number of the leaf that each row falls in."""
        leaves = np.empty(len(next(iter(predictors.values()))), dtype=np.intp)
        pending = [(self, np.arange(len(leaves)))]
        while pending:
            node, rows = pending.pop()
            if node.split is None:
                leaves[rows] = node.number
            else:
                left = node.split.goes_left(predictors[node.split.predictor][rows])
                pending += zip(node.children, (rows[left], rows[~left]), strict=True)
        return leaves


def fit_tree(
    predictors: Predictors, response: Floats, *, min_bucket: int, significance: float = 0.05
) -> Node:
    """No training value may be NaN: give the missing values of a nominal predictor a level of their own."""
    nodes: list[Node] = []

    def grow(rows: Ints, depth: int) -> Node:
        node = Node(len(nodes) + 1, depth, len(rows), float(response[rows].mean()) if len(rows) else np.nan)
        nodes.append(node)
        if len(rows) >= _MIN_SPLIT and np.ptp(response[rows]) > 0:
            columns = {name: values[rows] for name, values in predictors.items()}
            node.split = _best_split(columns, response[rows] - node.mean, min_bucket, significance)
        if node.split is not None:
            left = node.split.goes_left(predictors[node.split.predictor][rows])
            node.children = [grow(rows[left], depth + 1), grow(rows[~left], depth + 1)]
        return node

    return grow(np.arange(len(response)), 1)


def _best_split(columns: Predictors, centred: Floats, min_bucket: int, significance: float) -> Split | None:
    from scipy.special import chdtrc

    statistics, freedom = np.array([_association(values, centred) for values in columns.values()]).T
    unadjusted = np.where(freedom > 0, chdtrc(np.maximum(freedom, 1), statistics), 1)
    p_values = 1 - (1 - unadjusted) ** len(columns)
    for index in np.lexsort((-statistics, p_values))[:_PREDICTORS_TRIED]:
        if p_values[index] >= significance:
            break
        name = list(columns)[index]
        if cut := _best_cut(columns[name], centred, min_bucket):
            return Split(name, float(statistics[index]), float(p_values[index]), *cut)
    return None


def _is_nominal(values: NDArray[Any]) -> bool:
    return values.dtype.kind != "f"


def _groups(values: NDArray[Any], centred: Floats) -> tuple[NDArray[Any], Ints, Floats]:
    """The distinct values in order, with the number of rows and the sum of the response at each."""
    distinct, group, sizes = np.unique(values, return_inverse=True, return_counts=True)
    return distinct, sizes, np.bincount(group, centred).astype(float)


def _association(values: NDArray[Any], centred: Floats) -> tuple[float, int]:
    """Strasser and Weber's quadratic statistic and its degrees of freedom.

    For one numeric response it is n - 1 times the share of variance explained, so no matrix is inverted.
    """
    if np.ptp(values) == 0:
        return 0.0, 0
    if _is_nominal(values):
        _, sizes, sums = _groups(values, centred)
        explained, freedom = (sums**2 / sizes).sum(), len(sizes) - 1
    else:
        deviations = values - values.mean()
        explained, freedom = (deviations @ centred) ** 2 / (deviations @ deviations), 1
    return (len(centred) - 1) * explained / (centred @ centred), freedom


def _best_cut(
    values: NDArray[Any], centred: Floats, min_bucket: int
) -> tuple[float | None, tuple[Ints, Ints] | None, bool] | None:
    """The last three fields of the split with the largest two-sample statistic, if any is allowed."""
    count = len(values)
    distinct, sizes, sums = _groups(values, centred)
    if _is_nominal(values):
        # Highest standardised mean first, as in R's party.
        order = np.argsort(-sums / np.sqrt(sizes * (count - sizes)), kind="stable")
        distinct, sizes, sums = distinct[order], sizes[order], sums[order]
    left_size, left_sum = np.cumsum(sizes)[:-1], np.cumsum(sums)[:-1]
    allowed = np.minimum(left_size, count - left_size) >= max(min_bucket, _MIN_SHARE * count + 1)
    if not allowed.any():
        return None
    last = int(np.argmax(np.where(allowed, left_sum**2 / (left_size * (count - left_size)), -1)))
    mostly_left = bool(2 * left_size[last] >= count)
    if _is_nominal(values):
        return None, (np.sort(distinct[: last + 1]), np.sort(distinct[last + 1 :])), mostly_left
    return float(distinct[last]), None, mostly_left
