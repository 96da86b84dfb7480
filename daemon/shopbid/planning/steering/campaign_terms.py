"""An item that several automated campaigns serve is one product, but may earn differently in each, as abroad."""

from dataclasses import replace
from typing import NamedTuple

import numpy as np
import pandas as pd

from shopbid.config.models import Economics, Override, Policy
from shopbid.contracts.arrays import Floats, Ints, ratio
from shopbid.contracts.columns import CAMPAIGN_COLUMNS
from shopbid.contracts.record import History, Products
from shopbid.planning.earnings import revenue, todays_shares
from shopbid.planning.holds.vetting import Vetted
from shopbid.planning.products import TERMS, with_rules
from shopbid.planning.steering.inputs import SteeringInputs
from shopbid.runs import Hold, HoldKind

_HALF_LIFE_DAYS = 30
# Where the rules leave less of the profit, any change would be a large factor on that little.
_LEAST_FACTOR = 0.25


class Placed(NamedTuple):
    """Each item in each campaign that has reported it."""

    products: Products
    of_row: Ints
    """For each of the history's rows."""
    factor: Floats
    """Per campaign: what its rules leave of the median item's profit."""


def placed_items(inputs: SteeringInputs, policy: Policy) -> Placed | None:
    """None unless some rule tells campaigns apart."""
    items, count = inputs.items.products, len(inputs.campaigns)
    if not any(map(_tells_campaigns_apart, policy.overrides)) or not len(inputs.row_campaign):
        return None
    of_row, pairs = pd.factorize(
        inputs.items.history.rows.product.astype(np.int64) * count + inputs.row_campaign
    )
    # Every item comes first as it is, to compare with.
    item, campaign = np.divmod(pairs, count)
    rows, table = np.append(np.arange(len(items)), item), items.table.iloc[item]
    label = inputs.setting("feed_label", "")[campaign]
    table = table.assign(
        campaign=inputs.setting("campaign", "")[campaign],
        campaign_id=inputs.setting("key", "")[campaign],
        feed_label=np.where(label != "", label, table.get("feed_label", "")),
    )
    arrays = {name: each[rows] for name, each in vars(items).items() if isinstance(each, np.ndarray)}
    table = pd.concat([items.table, table], ignore_index=True).fillna("")
    placed = with_rules(replace(items, table=table, _levels={}, **arrays), policy)
    more = placed.regular_sale_profit[len(items) :] - items.regular_sale_profit[item]
    more = pd.Series(ratio(more, items.regular_goods_profit[item])).groupby(campaign).median()
    return Placed(placed, of_row + len(items), 1 + more.reindex(range(count)).fillna(0).to_numpy())


def _tells_campaigns_apart(rule: Override) -> bool:
    has_terms = any(getattr(rule, name) is not None for name in TERMS)
    return "feed_label" in rule.match or (has_terms and any(name in rule.match for name in CAMPAIGN_COLUMNS))


def with_campaign_terms(
    inputs: SteeringInputs, vetted: Vetted, policy: Policy
) -> tuple[SteeringInputs, Vetted]:
    """With each row's gross profit by its campaign's rules, and each campaign's `profit_offset`."""
    placed = placed_items(inputs, policy)
    factor = placed.factor if placed else np.ones(len(inputs.campaigns))
    inputs, vetted = _holding_jumps(inputs, vetted, factor, policy.limits.max_shop_profit_jump)
    if placed is None:
        return inputs, vetted
    history, rows = vetted.record.history, vetted.record.history.rows
    as_placed, as_item = (
        _earned(history, placed.products, product, policy.economics)
        for product in (placed.of_row, rows.product)
    )
    more = np.nan_to_num(as_placed - as_item)
    weight = rows.trusted * 0.5 ** ((history.days - rows.day) / _HALF_LIFE_DAYS)
    added, value = (inputs.by_cell(weight * each).sum(axis=0) for each in (more, rows.reported_value))
    offset = ratio(added, value, 0)
    history = replace(history, rows=replace(rows, gross_profit=rows.gross_profit + more))
    return (
        replace(inputs, campaigns=inputs.campaigns.assign(profit_offset=offset)),
        replace(vetted, record=replace(vetted.record, history=history)),
    )


def _holding_jumps(
    inputs: SteeringInputs, vetted: Vetted, factor: Floats, limit: float | None
) -> tuple[SteeringInputs, Vetted]:
    """The items' own check cannot see a mistyped rule for one campaign. Such a campaign is `in_doubt`."""
    keys, known = inputs.setting("key", ""), inputs.items.memory.campaign_factors
    before = np.array([known.get(key, np.nan) for key in keys])
    change = (factor - before) / np.maximum(before, _LEAST_FACTOR)
    jumped = np.abs(change) > (np.inf if limit is None else max(limit - 1e-9, 1e-9))
    if jumped.any():
        names = inputs.setting("campaign", "")[jumped]
        moved = ", ".join(f"{each:+.0%} in {name}" for name, each in zip(names, change[jumped], strict=True))
        hold = Hold(
            HoldKind.PROFIT_JUMP,
            f"profit per sale moved by {moved}, so the target waits; check the overrides that match the campaign "
            "or its feed label, then run `shopbid approve`",
            repr([keys[jumped].tolist(), factor[jumped].round(1).tolist()]),
        )
        if hold in inputs.items.approved:
            jumped[:] = False
        else:
            vetted = replace(vetted, holds=(*vetted.holds, hold))
            inputs = replace(inputs, campaigns=inputs.campaigns.assign(in_doubt=jumped))
    sound = dict(zip(keys[~jumped], factor[~jumped].tolist(), strict=True))
    return inputs, replace(vetted, campaign_factors=sound)


def _earned(history: History, products: Products, product: Ints, economics: Economics) -> Floats:
    rows, share = history.rows, todays_shares(products)[product]
    terms = {"vat_rate": products.vat_rate[product], "kept_share": products.kept_share[product]}
    value = revenue(
        rows.reported_value, rows.conversions * products.price[product], share, economics, **terms
    )
    return value * share - rows.conversions * products.order_cost[product]
