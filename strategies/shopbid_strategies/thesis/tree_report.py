"""The tree as the thesis shows it: figure 3.2's print, and table 3.1's splits per predictor and depth."""

from collections import Counter
from collections.abc import Iterator
from typing import Any

import numpy as np

from shopbid.contracts.commands import print_table
from shopbid.contracts.record import Products, Record
from shopbid_strategies.thesis.buckets import last_refit, predictors, reward_tree
from shopbid_strategies.thesis.ctree import Node
from shopbid_strategies.thesis.ucb1 import Ucb1Options

_LEVELS_SHOWN = 6


def describe_tree(record: Record, options: Ucb1Options) -> dict[str, Any]:
    """The tree that sets the bids if there is one, and otherwise one fitted to all days before today."""
    in_use = options.pooling == "bucket" and options.buckets == "tree"
    fitted_on = last_refit(record.today, options.refit_days) if in_use else record.today
    root, columns = reward_tree(record, fitted_on, options.min_bucket), predictors(record.products)
    splits = Counter((node.split.predictor, node.depth) for node in root.walk() if node.split)
    depths = range(1, max(node.depth for node in root.walk()))
    return {
        "fitted_on": fitted_on,
        "in_use": in_use,
        "buckets": splits.total() + 1,
        "splits_by_depth": {name: [splits[name, depth] for depth in depths] for name in columns},
        "tree": _describe(root, record.products, Counter(root.leaves_of(columns).tolist())),
    }


def _describe(node: Node, products: Products, leaf_sizes: Counter[int]) -> dict[str, Any]:
    description: dict[str, Any] = {
        "node": node.number,
        "training_products": node.size,
        "products": sum(leaf_sizes[below.number] for below in node.walk()),
        "reward_per_click": float(np.exp(node.mean)),
    }
    if (split := node.split) is None:
        return description
    description |= {"predictor": split.predictor, "statistic": split.statistic, "p_value": split.p_value}
    if split.levels is None:
        description["threshold"] = split.threshold
    else:
        names = products.levels(split.predictor)[1]
        description["left_levels"], description["right_levels"] = (list(names[side]) for side in split.levels)
    left, right = (_describe(child, products, leaf_sizes) for child in node.children)
    return description | {
        "others_go": "left" if split.others_go_left else "right",
        "left": left,
        "right": right,
    }


def print_tree(description: dict[str, Any]) -> None:
    root, fitted_on = description["tree"], description["fitted_on"]
    if not root["training_products"]:
        print(f"No FIP has a conversion before {fitted_on}, so all products are in one bucket.")
        return
    print(f"Reward per click of {root['training_products']:,} FIPs with a conversion before {fitted_on}.")
    print("A * marks a bucket. Its geometric mean runs high, since products without a sale are left out.\n")
    print("\n".join(_lines(root, "all products", "")))
    if description["buckets"] == 1:
        print("\nNo attribute predicts the reward per click, so all products are in one bucket.")
        return
    splits = description["splits_by_depth"]
    depths = [f"Depth {depth + 1}" for depth in range(len(splits["price"]))]
    print_table(["Splits on", *depths], ([name, *counts] for name, counts in splits.items()))


def _lines(node: dict[str, Any], condition: str, indent: str) -> Iterator[str]:
    if "predictor" not in node:
        reward = np.format_float_positional(node["reward_per_click"], 3, fractional=False, trim="-")
        yield (
            f"{indent}{node['node']})* {condition}: {reward} a click; "
            f"{node['training_products']:,} FIPs of {node['products']:,} products"
        )
        return
    p_value = "< 0.001" if node["p_value"] < 0.001 else f"= {node['p_value']:.3f}"
    yield f"{indent}{node['node']}) {condition}; split on {node['predictor']}, p {p_value}"
    for side in ("left", "right"):
        yield from _lines(node[side], _condition(node, side), indent + "  ")


def _condition(node: dict[str, Any], side: str) -> str:
    if "threshold" in node:
        return f"{node['predictor']} {'<=' if side == 'left' else '>'} {node['threshold']:.12g}"
    levels = node[f"{side}_levels"]
    shown = [repr(level) if level else "(none)" for level in levels[:_LEVELS_SHOWN]]
    if len(levels) > _LEVELS_SHOWN:
        shown.append(f"{len(levels) - _LEVELS_SHOWN} more")
    return f"{node['predictor']} in {{{', '.join(shown)}}}"
