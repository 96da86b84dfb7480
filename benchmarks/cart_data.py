"""What cart data adds where baskets have other margins than the clicked product, and what it costs elsewhere."""

from dataclasses import dataclass
from datetime import date

import numpy as np
import pandas as pd

import shopbid
from benchmarks._tools import markdown_table

PRODUCTS, TYPES, DAYS, SEEDS = 300, 8, 90, range(300, 310)
_TODAY, _VAT, _PAID_SHARE = date(2027, 3, 1), 0.21, 0.7


@dataclass(frozen=True)
class Case:
    mixed: bool = True
    """Whether half of a basket is of the product type's accessories, which have a margin of their own."""
    with_cart: float = 1
    with_cost: float = 1
    net_prices: bool = False
    uncosted_is_profit: bool = False
    cost_factor: float = 1
    flat_cost: bool = False


CASES = {
    "Other margins": Case(),
    "Other margins; cart prices exclude VAT": Case(net_prices=True),
    "Other margins; 40% of orders have a cart, 70% of goods a cost": Case(with_cart=0.4, with_cost=0.7),
    "The same margins": Case(mixed=False),
    "The same; cart prices exclude VAT": Case(mixed=False, net_prices=True),
    "The same; 40% of orders have a cart, 70% of goods a cost": Case(False, with_cart=0.4, with_cost=0.7),
    "The same; 30% of goods count as all profit": Case(mixed=False, with_cost=0.7, uncosted_is_profit=True),
    "The same; costs are in another currency": Case(mixed=False, cost_factor=0.4),
    "The same; costs are 10% too low": Case(mixed=False, cost_factor=0.9),
    "The same; every cost is 65% of the price": Case(mixed=False, flat_cost=True),
}


class Shop:
    """Clicks grow in proportion to the bid, so profit is a parabola in it."""

    def __init__(self, case: Case, seed: int) -> None:
        self.case, self.random = case, np.random.default_rng(seed)
        random = self.random
        self.kind = np.arange(PRODUCTS) % TYPES
        self.price = random.lognormal(4, 0.5, PRODUCTS).round(2)
        self.margin = random.uniform(0.15, 0.45, TYPES)[self.kind] + random.normal(0, 0.02, PRODUCTS)
        accessories = random.uniform(0.05, 0.6, TYPES)[self.kind]
        self.extra_margin = accessories if case.mixed else self.margin
        self.rate, self.reach = random.lognormal(-3.7, 0.2, PRODUCTS), random.lognormal(1, 0.8, PRODUCTS)
        self.value = self.rate * 2 * self.price
        self.reward = self.value / (1 + _VAT) * (self.margin + self.extra_margin) / 2
        self.catalog = pd.DataFrame({"item_id": np.arange(PRODUCTS).astype(str), "price": self.price}).assign(
            margin=self.margin, product_type_1=self.kind.astype(str), campaign=self.kind.astype(str)
        )

    def profit(self, cpc: np.ndarray) -> float:
        return float(self.reach * cpc / self.value * 8 @ (self.reward - cpc))

    def reports(self, cpc: np.ndarray) -> pd.DataFrame:
        """`cpc` is days by products."""
        case, random = self.case, self.random
        clicks = random.poisson(self.reach * cpc / self.value * 8)
        orders = random.binomial(clicks, self.rate)
        cell = np.repeat(np.arange(orders.size), orders.ravel())
        product = cell % PRODUCTS
        # Each order has two lines: the clicked product, and whatever else was bought.
        extra = random.exponential(2, len(cell)) * (random.random(len(cell)) < 0.5)
        listed = self.price[product] * np.array([np.ones(len(cell)), extra])
        margin = np.array(
            [self.margin[product], self.extra_margin[product] + random.normal(0, 0.08, len(cell))]
        )
        cost = listed * 0.65 if case.flat_cost else listed / (1 + _VAT) * (1 - margin) * case.cost_factor
        revenue = listed / (1 + _VAT * case.net_prices) * (random.random(len(cell)) < case.with_cart)
        costed = np.array([random.random(PRODUCTS)[product], random.random(len(cell))]) < case.with_cost
        cost *= costed & (revenue > 0)
        lines = {
            "conversion_value": listed,
            "cart_revenue": revenue,
            "cart_cost_of_goods": cost,
            "cart_gross_profit": revenue * (costed | case.uncosted_is_profit) - cost,
        }
        return self._by_day(
            clicks=clicks,
            cost=clicks * cpc,
            conversions=orders,
            **{name: np.bincount(cell, each.sum(axis=0), orders.size) for name, each in lines.items()},
        )

    def _by_day(self, **figures: np.ndarray) -> pd.DataFrame:
        days = pd.date_range(end=_TODAY, periods=DAYS + 1)[:-1]
        keys = self.catalog[["item_id", "campaign"]].iloc[np.tile(np.arange(PRODUCTS), DAYS)]
        return keys.assign(
            date=days.repeat(PRODUCTS), **{name: each.ravel() for name, each in figures.items()}
        )

    def shares_of_best(self) -> list[float]:
        """Of bids without and with cart data, then the same of targets."""
        usual = self.value / (1 + _VAT) * self.margin / 2
        cpc = usual * self.random.lognormal(0, 0.25, (DAYS // 5, PRODUCTS)).repeat(5, axis=0)
        bids, reports = self._by_day(bid=cpc / _PAID_SHARE), self.reports(cpc)
        names = np.arange(TYPES).astype(str)
        target = np.bincount(self.kind, self.value) / np.bincount(self.kind, usual)
        targets = pd.DataFrame({"date": reports["date"].min(), "campaign": names, "target_roas": target})
        steered = self.reports(np.tile(self.value / target[self.kind], (DAYS, 1)))
        configs = [{"economics": {"vat_rate": _VAT, "cart_data": used}} for used in (False, True)]
        cpcs = [
            shopbid.recommend(reports, self.catalog, bids, today=_TODAY, config=config)["best_bid"]
            * _PAID_SHARE
            for config in configs
        ]
        for config in configs:
            plan = shopbid.recommend_targets(steered, self.catalog, targets, today=_TODAY, config=config)
            cpcs.append(self.value / plan.campaigns["best_target_roas"].to_numpy()[self.kind])
        return [self.profit(np.asarray(each)) / self.profit(self.reward / 2) for each in cpcs]


def section() -> str:
    rows = []
    for name, case in CASES.items():
        shares = 100 * np.array([Shop(case, seed).shares_of_best() for seed in SEEDS])
        row = [name]
        for without, with_carts in (shares.T[:2], shares.T[2:]):
            gain = with_carts - without
            row += [f"{without.mean():.1f}%", f"{gain.mean():+.1f} ({gain.min():+.1f})"]
        rows.append(row)
    table = markdown_table(["Baskets have", "Bids", "With cart data", "Targets", "With cart data"], rows)
    return f"""## Cart data

Each of {len(SEEDS)} simulated shops has {PRODUCTS} products of {TYPES} types, and {DAYS} days of reports. Half of
the orders hold just the clicked product, which makes half of the revenue. The table gives the simulated profit of one
plan's best bids or targets as a share of the best possible, and
the points that cart data adds, with the worst shop in brackets.

{table}
"""
