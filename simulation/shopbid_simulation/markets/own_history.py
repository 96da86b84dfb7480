"""The merchant's own history as a market to replay."""

from dataclasses import replace
from datetime import date
from functools import partial

import numpy as np
from pydantic import Field

from shopbid.config.fields import Section
from shopbid.config.loader import ConfigFile
from shopbid.config.models import Economics, Override, Policy
from shopbid.contracts.arrays import Floats, Ints, ratio
from shopbid.contracts.record import History, Record
from shopbid.cycle.look import look_at_account
from shopbid.cycle.preview import previewing
from shopbid.errors import InputError
from shopbid.planning.order_costs import order_cost_shares
from shopbid_adapters.mock.shop import Shop, Traffic
from shopbid_simulation.markets.named import DEFAULT_DAYS, Market
from shopbid_simulation.markets.replay import LONGEST_LAG_DAYS, ClickLog, RealPrices, replay_shop

_FEWEST_PAST_DAYS = 14
_LEAST_MATURITY = 0.9
# The shop's price over its bids counts for this many of a product's own clicks.
_USUAL_CLICKS = 5
_LEAST_PAID_SHARE = 0.05


class ReplayOptions(Section):
    second_price_share: float | None = Field(
        None, ge=0, le=1, description="0 charges the bid, and 1 the best rival's bid."
    )


def stored_market(
    config_file: ConfigFile, options: ReplayOptions, days: int | None, today: date | None
) -> Market[Shop]:
    with previewing(config_file) as (store, platform):
        look = look_at_account(store, config_file.config, platform, platform.today(today))
        inputs, record = look.inputs, look.vetted.record
        if inputs.earlier_bids is not None:
            # Without those that were only guessed from the cost per click.
            record = replace(record, first_bids=inputs.earlier_bids)
        return replay_market(record, platform.account.currency, options, days)


def replay_market(
    record: Record, currency: str | None, options: ReplayOptions, days: int | None = None
) -> Market[Shop]:
    """Bids on the last `days` of the history; by default on half of it, up to `DEFAULT_DAYS`."""
    products, history, rows = record.products, record.history, record.history.rows
    margin = ratio(products.regular_goods_profit, products.regular_price)
    margin -= order_cost_shares(history, products, np.nan_to_num(products.regular_price, nan=1))
    priced = ~np.isnan(margin)
    sound = rows.trusted & priced[rows.product] & (rows.clicks >= 1)
    usable = history.covered & (history.maturity >= _LEAST_MATURITY)
    usable &= 2 * history.per_day(rows.clicks * rows.trusted) >= history.per_day(rows.clicks)
    calendar = np.flatnonzero(usable)
    bid_on = _days_to_bid_on(len(calendar), days)
    used = np.flatnonzero(sound & usable[rows.day])
    past = used[rows.day[used] < calendar[bid_on.start]]
    if not rows.cost[past].any():
        raise InputError(
            f"no product with a price and a margin had a paid click before {history.date_of(calendar[bid_on.start])}, "
            "where the replay would begin; give fewer --days, or see what `shopbid check` says of the reports"
        )

    catalog = products.table.assign(price=products.regular_price, margin=margin)[priced].reset_index(
        drop=True
    )
    traffic = _traffic(history, used, (priced.cumsum() - 1)[rows.product[used]])
    first_day = history.date_of(calendar[bid_on.start] - bid_on.start)
    log = ClickLog.of(catalog, first_day, traffic, np.searchsorted(calendar, rows.day[used]), bid_on)
    bids = history.bids[calendar[bid_on.start - 1]]
    bids = np.where(bids > 0, bids, record.first_bids)
    real = RealPrices(bids[priced], _paid_shares(history, past, bids)[priced])
    if options.second_price_share is not None or np.isnan(real.paid_share).all():
        real = RealPrices(*np.full((2, len(catalog)), np.nan))

    shop = partial(
        replay_shop, replace(log, currency=currency), second_price_share=options.second_price_share, real=real
    )
    first, last = (history.date_of(calendar[index]) for index in (bid_on.start, -1))
    left_out = np.flatnonzero(history.covered)[-1] + 1 - len(calendar)
    assumptions = (
        f"your own clicks and orders on {len(bid_on)} days from {first} to {last}, after {bid_on.start} days to "
        f"learn from, for {priced.sum():,} of your {len(products):,} products. Left out are "
        f"{left_out} days that are unreported, distrusted or still waiting for orders. "
        + _auction_assumptions(shop(0), real)
    )
    return Market("replay", assumptions, shop, len(bid_on))


def replay_policy(policy: Policy) -> Policy:
    """The merchant's policy, without the economics and special days that the replay has already applied."""
    applied = dict.fromkeys(Override.model_fields.keys() & Economics.model_fields.keys())
    overrides = tuple(rule.model_copy(update=applied) for rule in policy.overrides)
    economics = Economics(conversion_value="revenue")
    return policy.model_copy(
        update={"economics": economics, "overrides": overrides, "ignore": (), "promotions": ()}
    )


def _days_to_bid_on(usable_days: int, days: int | None) -> range:
    most = usable_days - _FEWEST_PAST_DAYS
    if most < (days or 1):
        remedy = (
            f"give --days {most} or fewer"
            if most > 0
            else "supply a longer history, or give --date if the reports are old"
        )
        raise InputError(
            f"the history has {usable_days} sound days whose orders have arrived, and a replay first learns from "
            f"{_FEWEST_PAST_DAYS}; {remedy}"
        )
    return range(usable_days - (days or min(DEFAULT_DAYS, usable_days // 2, most)), usable_days)


def _traffic(history: History, used: Ints, product: Ints) -> Traffic:
    """Reports have no single orders, so each row's value is split evenly, and lags follow the account's curve."""
    rows = history.rows
    value = rows.conversion_value[used].astype(float)
    orders = np.maximum(np.rint(rows.conversions[used]), value > 0).astype(int)
    order_row = np.repeat(np.arange(len(used)), orders)
    lag_curve = np.maximum.accumulate(history.maturity[::-1][:LONGEST_LAG_DAYS])
    lags = np.searchsorted(lag_curve, np.random.default_rng(0).random(len(order_row)))
    clicks = np.rint(rows.clicks[used]).astype(int)
    return Traffic(product, clicks, rows.cost[used], order_row, value[order_row] / orders[order_row], lags)


def _paid_shares(history: History, past: Ints, old_bids: Floats) -> Floats:
    """Each product's cost over what it bid for those clicks; all NaN if no bid is known."""
    rows = history.rows
    bids = np.where(history.row_bids > 0, history.row_bids, old_bids[rows.product])
    known = np.zeros(len(bids), dtype=bool)
    known[past] = bids[past] > 0
    clicks, paid = (
        history.per_product(np.where(known, values, 0)) for values in (rows.clicks, ratio(rows.cost, bids))
    )
    usual = ratio(paid.sum(), clicks.sum())
    return np.clip((paid + _USUAL_CLICKS * usual) / (clicks + _USUAL_CLICKS), _LEAST_PAID_SHARE, 1)


def _auction_assumptions(shop: Shop, real: RealPrices) -> str:
    won = shop.usual.clicks(shop.old_bids).sum() / shop.usual.demand.sum()
    old_bids = (
        "The old bids are inferred from those costs"
        if np.isnan(real.paid_share).all()
        else "The old bids are your own where they are known"
    )
    return (
        f"The auction is simulated, with rivals drawn anew for each run so that the old bids pay about your real "
        f"costs per click. {old_bids}. Only the clicks that you really bought are on offer, and the old bids are "
        f"taken to win about {won:.0%} of them. So amounts are smaller than yours, no raise finds new traffic, and "
        "dearer clicks convert like cheaper ones. The intervals cover the draws of the auction, and not the luck "
        "in your orders. This ranks strategies, and is no forecast of your profit"
    )
