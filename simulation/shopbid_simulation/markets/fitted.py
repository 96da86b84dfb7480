"""A market fitted to the merchant's own history, as the thesis fits one to its much-information products."""

from dataclasses import replace
from datetime import date
from functools import partial

import numpy as np

from shopbid.config.loader import ConfigFile
from shopbid.config.models import Economics, Policy
from shopbid.contracts.arrays import ratio
from shopbid.contracts.record import Record
from shopbid.cycle.preview import preview_inputs, previewing
from shopbid.errors import InputError
from shopbid.planning.holds.vetting import vet
from shopbid_adapters.mock.shop import Shop
from shopbid_adapters.mock.truth import Truth
from shopbid_simulation.markets.named import Market


def stored_market(config_file: ConfigFile, day: date | None = None) -> Market:
    with previewing(config_file) as (store, platform):
        record = vet(preview_inputs(store, config_file.config, platform, day), config_file.config).record
        return fitted_market(record, platform.account.currency)


def fitted_market(record: Record, currency: str | None) -> Market:
    products, history, mip, rows = record.products, record.history, record.mip, record.history.rows
    fitted = mip.is_mip & (products.regular_sale_profit > 0) & (products.price > 0)
    if not fitted.any():
        raise InputError(
            f"none of the {len(products):,} products has enough data to fit a market to; supply a longer "
            "history, loosen the config's `mip` thresholds, or simulate a mock market"
        )
    cost = history.per_product(rows.cost)
    usual_cpc = ratio(cost, history.per_product(rows.clicks))[fitted]
    known = np.isfinite(history.row_bids)
    paid, bid = (
        history.per_product(np.where(known, x, 0)) for x in (rows.cost, rows.clicks * history.row_bids)
    )
    cpc_share = np.clip(ratio(paid, bid, ratio(paid.sum(), bid.sum(), 1)), 0.1, 1)[fitted]
    price = products.price[fitted]
    truth = Truth(
        curve="power-law",
        demand=np.exp(mip.intercept[fitted]),
        going_price=1 / cpc_share,
        steepness=mip.slope[fitted],
        cpc_share=cpc_share,
        cpc_decay=np.zeros(len(price)),
        base_rate=mip.rate[fitted],
        rate_decay=0,
        order_value=price,
        margin=np.minimum(products.regular_sale_profit[fitted] / price, 1),
    )
    catalog = products.table[fitted].reset_index(drop=True).assign(price=price, margin=truth.margin)
    # Without a recorded share the simulated CPC is the bid, so the CPC paid is the bid that matches the past.
    old_bids = usual_cpc / cpc_share
    shop = Shop(catalog, truth, old_bids, record.today, 0, int(history.covered.sum()), currency)
    shop = replace(shop, old_bids=shop.on_unit(old_bids))

    highest_cpc = np.zeros(len(products))
    np.maximum.at(highest_cpc, rows.product, ratio(rows.cost, rows.clicks, 0))
    beyond = (truth.cpc(truth.best_bids()) > highest_cpc[fitted]).sum()
    assumptions = (
        f"the {fitted.sum():,} of your {len(products):,} products that have enough data of their own, with "
        f"{cost[fitted].sum() / cost.sum():.0%} of your spend. It takes their fitted conversion rates and "
        "click curves as true and unchanging, each order as one item reported at once, and the bids that "
        "match your average CPCs as the old bids. The curves never saturate, and for "
        f"{beyond:,} products the best CPC is above any that you have paid. "
        "They have the form that `thesis` and `model` assume, which favours those two. "
        "Its profit is no forecast of yours"
    )
    return Market("fitted", assumptions, partial(_with_seed, shop))


def fitted_policy(policy: Policy) -> Policy:
    """The merchant's policy, without the economics that the fitted catalogue already includes."""
    overrides = tuple(rule.model_copy(update={"margin": None}) for rule in policy.overrides)
    return policy.model_copy(
        update={"economics": Economics(), "overrides": overrides, "ignore": (), "promotions": ()}
    )


def _with_seed(shop: Shop, seed: int) -> Shop:
    return replace(shop, seed=seed)
