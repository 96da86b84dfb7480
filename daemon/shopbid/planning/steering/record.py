"""Turn the inputs into what the steerer sees."""

import numpy as np
import pandas as pd

from shopbid.config.models import Economics
from shopbid.contracts.arrays import Bools, Floats, ratio
from shopbid.contracts.record import History, Products
from shopbid.contracts.steering import Campaigns
from shopbid.planning.earnings import revenue, todays_shares
from shopbid.planning.order_costs import order_cost_shares
from shopbid.planning.steering.inputs import SteeringInputs

# A week that spends this much of its budgets was held back by them.
_BINDING_SHARE, _WEEK_DAYS = 0.95, 7
_SIMULATION_REACH = 0.3


def build_campaigns(inputs: SteeringInputs, tier: Bools) -> Campaigns:
    history, target = inputs.items.history, inputs.start_target
    past = slice(-1 - history.days, -1)
    targets = pd.DataFrame(inputs.daily("target_roas", lasting=True)).bfill().to_numpy()[past]
    cost, value = map(inputs.by_cell, (history.rows.cost, history.rows.reported_value))
    other_cost, other_value = (
        np.fmax(inputs.daily(name)[past] - own, 0) * history.covered[:, None]
        for name, own in (("cost", cost), ("conversion_value", value))
    )
    budgets, budget = inputs.daily("daily_budget", lasting=True), inputs.setting("daily_budget")
    used = np.where(history.covered[:, None], ratio(cost + other_cost, budgets[past]), np.nan)
    weekly = pd.DataFrame(used).rolling(_WEEK_DAYS, min_periods=3).mean().to_numpy()
    return Campaigns(
        target=target,
        steered=inputs.setting("blocked", "") == "",
        tier=tier,
        budget=np.where(budget > 0, budget, budgets[-1]),
        targets=np.where(targets > 0, targets, target) * np.where(target > 0, 1, np.nan),
        limited=(np.minimum(weekly, used) >= _BINDING_SHARE) | (inputs.daily("budget_limited")[past] > 0),
        other_cost=other_cost,
        other_value=other_value,
        simulated_elasticity=_simulated_elasticities(inputs, target),
        profit_offset=np.nan_to_num(inputs.setting("profit_offset")),
    )


def _simulated_elasticities(inputs: SteeringInputs, target: Floats) -> Floats:
    """From the points near each campaign's target."""
    elasticity, keys = np.full(len(target), np.nan), pd.Index(inputs.campaigns["key"])
    for key, points in inputs.simulations.groupby("key") if len(inputs.simulations) else ():
        figures = points[["target_roas", "cost", "conversion_value"]].to_numpy(float)
        roas, cost, value = np.log(figures[(figures > 0).all(axis=1)]).T
        if key in keys and target[row := keys.get_loc(key)] > 0 and len(set(cost)) > 1:
            nearness = 1 / (1 + ((roas - np.log(target[row])) / _SIMULATION_REACH) ** 2)
            elasticity[row] = np.polyfit(cost, value, 1, w=nearness)[0]
    return np.where((elasticity > 0) & (elasticity < 1), elasticity, np.nan)


def reported_economics(history: History, products: Products, economics: Economics) -> tuple[Floats, Floats]:
    """Per item: the profit on a unit of reported value, after order costs, and the value reported for one sale."""
    rows, known = history.rows, products.price > 0
    price = np.where(known, products.price, np.median(products.price[known]) if known.any() else 1)
    share = todays_shares(products)
    usual_value = float(ratio(rows.reported_value.sum(), rows.conversions.sum(), 0)) or 1.0
    terms = {"vat_rate": products.vat_rate, "kept_share": products.kept_share}
    per_unit = revenue(np.full(len(price), usual_value), price, share, economics, **terms) / usual_value
    return (share - order_cost_shares(history, products, price)) * per_unit, price / per_unit
