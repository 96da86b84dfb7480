"""The mishaps, each in several sizes. Days count from shopbid's first."""

from dataclasses import replace
from functools import partial

import numpy as np

from benchmarks._merchant import ALWAYS, MARGIN, PRODUCTS, Mishap

ONSET = 7
FOR_GOOD = range(ONSET, ALWAYS.stop)
_LONGEST_LAG_DAYS = 29


def lasting(days, start=ONSET):
    return range(start, start + days)


def _dice(day):
    return np.random.default_rng([day - ALWAYS.start, 2])


def _orders(traffic, chosen):
    names = ("order_row", "order_value", "order_lag_days")
    return replace(traffic, **{name: getattr(traffic, name)[chosen] for name in names})


def counted(times, days):
    """Each order is reported this many times on average."""

    def tracked(traffic, day):
        count = len(traffic.order_row)
        return _orders(traffic, np.repeat(np.arange(count), (times + _dice(day).random(count)).astype(int)))

    return Mishap(days, tracked=tracked)


def other_actions(per_order, value, days):
    """Clicks also bring conversions that are no orders. With a value of None, each is worth an order."""

    def tracked(traffic, day):
        dice, orders = _dice(day), len(traffic.order_row)
        clicks = np.repeat(np.arange(len(traffic.clicks)), traffic.clicks.astype(int))
        rows = dice.choice(clicks, dice.poisson(per_order * orders))
        values = dice.choice(traffic.order_value, len(rows)) if value is None else np.full(len(rows), value)
        return replace(
            traffic,
            order_row=np.append(traffic.order_row, rows),
            order_value=np.append(traffic.order_value, values),
            order_lag_days=np.append(traffic.order_lag_days, np.zeros(len(rows), int)),
        )

    return Mishap(days, tracked=tracked)


def valued(factor, days, plus=0, **shop):
    return Mishap(
        days,
        tracked=lambda traffic, _: replace(traffic, order_value=factor * traffic.order_value + plus),
        shop=shop,
    )


def mispriced(share, price, days):
    def feed(rows, _):
        wrong = np.arange(PRODUCTS) < share * PRODUCTS
        return rows.assign(price=np.where(wrong, price(rows["price"]), rows["price"]))

    return Mishap(days, feed=feed)


def filtered(days, **settings):
    return Mishap(days, download=lambda rows, _: rows[rows["Conversions"] > 0], **settings)


def cut(share, days, **settings):
    def download(rows, _):
        return rows.sort_values("Item ID", kind="stable")[: int(share * len(rows))]

    return Mishap(days, download=download, **settings)


def late_orders(median_days, only_yesterday):
    def tracked(traffic, day):
        lags = _dice(day).exponential(median_days / np.log(2), len(traffic.order_row))
        return replace(traffic, order_lag_days=np.minimum(lags, _LONGEST_LAG_DAYS).astype(int))

    def download(rows, day):
        return rows[rows["Day"] == rows["Day"].max()] if day and only_yesterday else rows

    return Mishap(tracked=tracked, download=download)


def with_late_orders(median_days, make, *arguments):
    mishap, late = make(*arguments), late_orders(median_days, only_yesterday=False)
    return replace(mishap, usual_orders=late.tracked)


def uploaded_every(days):
    return Mishap(uploads=lambda day: day % days == days - 1)


def rate_times(factor, days):
    return Mishap(days, truth=lambda truth, _: replace(truth, base_rate=factor * truth.base_rate))


def _reduced(truth, chosen, discount, uplift):
    share = 1 - discount * chosen
    return replace(
        truth,
        base_rate=truth.base_rate * np.where(chosen, uplift, 1),
        order_value=truth.order_value * share,
        margin=(truth.margin - 1 + share) / share,
    )


def sale(discount, uplift, days, chosen=lambda day: True, **shop):
    return Mishap(
        days,
        truth=lambda truth, day: _reduced(truth, chosen(day), discount, uplift),
        feed=lambda rows, day: rows.assign(
            sale_price=np.where(chosen(day), ((1 - discount) * rows["price"]).round(2), np.nan)
        ),
        shop=shop,
    )


def margin_typed(margin, days):
    return Mishap(days, config=lambda settings, _: settings | {"economics": {"margin": margin}})


def feed_cut(share, days):
    return Mishap(days, feed=lambda rows, _: rows[: int(share * len(rows))])


def stale(days):
    def download(rows, day):
        return rows[rows["Day"].rank(method="dense", ascending=False) > day - days.start + 1]

    return Mishap(days, download=download)


def christmas(peak_day):
    """Five weeks of rising rates and traffic with a Black Friday among them, then three slack weeks."""

    def truth(market, day):
        to_go = peak_day - day
        factor = np.interp(to_go, [-22, -21, -1, 0, 35], [1, 0.8, 0.8, 2.2, 1]) * (
            1.5 if 21 < to_go <= 25 else 1
        )
        return replace(market, base_rate=factor * market.base_rate, demand=factor**0.5 * market.demand)

    return Mishap(truth=truth)


def _on_sale_this_week(day):
    return np.random.default_rng([day // 7 + 100, 3]).random(PRODUCTS) < 0.2


# Partial functions, so that a name is enough to build one in another process.
MISHAPS = {
    "The tag is dead, then mended": {
        "5 days": partial(counted, 0, lasting(5)),
        "18 days": partial(counted, 0, lasting(18)),
    },
    "Tracking was never installed": {
        "for good": partial(counted, 0, ALWAYS),
        "until day 14": partial(counted, 0, range(ALWAYS.start, 14)),
    },
    "Page views or add-to-carts count as conversions": {
        "16 of value 1 per order, always": partial(other_actions, 16, 1, ALWAYS),
        "16 of value 1, from day 7": partial(other_actions, 16, 1, FOR_GOOD),
        "16 of value 1 for 18 days, median lag 8 days": partial(
            with_late_orders, 8, other_actions, 16, 1, lasting(18)
        ),
        "1 of value 0, always": partial(other_actions, 1, 0, ALWAYS),
        "4 of value 0, until day 14": partial(other_actions, 4, 0, range(ALWAYS.start, 14)),
    },
    "The tag sends profit as the value": {
        "margin 25%, always": partial(valued, MARGIN, ALWAYS),
        "margin 50%, always": partial(valued, 0.5, ALWAYS, margin=0.5),
        "margin 25%, from day 7": partial(valued, MARGIN, FOR_GOOD),
    },
    "Orders are truly many times the clicked price": {
        "12 times": partial(Mishap, shop={"basket": 12}),
        "40 times": partial(Mishap, shop={"basket": 40}),
    },
    "The feed lists prices as 0.01": {
        "a tenth, always": partial(mispriced, 0.1, lambda _: 0.01, ALWAYS),
        "a third, for 14 days": partial(mispriced, 1 / 3, lambda _: 0.01, lasting(14)),
    },
    "A download is filtered on conversions, or cut between rows": {
        "filtered for 14 days": partial(filtered, lasting(14)),
        "filtered for good, files kept": partial(filtered, FOR_GOOD, keeps_downloads=True),
        "filtered until day 7, 150 clicks a day": partial(filtered, range(ONSET), shop={"clicks_a_day": 150}),
        "cut to 60% for 3 days, files kept": partial(cut, 0.6, lasting(3), keeps_downloads=True),
    },
    "Each download holds only yesterday": {
        "median lag 12 days": partial(late_orders, 12, True),
        "median lag 3 days": partial(late_orders, 3, True),
    },
    "bids.csv is seldom uploaded": {
        "every 3 days": partial(uploaded_every, 3),
        "weekly": partial(uploaded_every, 7),
        "every 21 days": partial(uploaded_every, 21),
    },
    "The campaign's budget runs out every day": {
        "70% of the old spend, to the cent": partial(
            Mishap, budget_share=0.7, exact_budget=True, shop={"bid_level": 0.8}
        ),
        "90%, on average, from day 0": partial(
            Mishap, range(ALWAYS.stop), budget_share=0.9, shop={"bid_level": 0.8}
        ),
    },
    "Five weeks at a higher conversion rate end": {
        "2.5 times, on day 14": partial(rate_times, 2.5, lasting(35, -21)),
        "2.5 times, on day 0": partial(rate_times, 2.5, lasting(35, -35)),
        "1.6 times, on day 14": partial(rate_times, 1.6, lasting(35, -21)),
    },
    "Everything is on sale for eight days, unannounced": {
        "20% off at margin 40%, rate 2.5 times": partial(sale, 0.2, 2.5, lasting(8), margin=0.4),
        "20% off at margin 25%, rate 1.8 times": partial(sale, 0.2, 1.8, lasting(8)),
    },
    "The tag fires twice": {
        "from day 7": partial(counted, 2, FOR_GOOD),
        "always": partial(counted, 2, ALWAYS),
        "for half the orders, for 18 days": partial(counted, 1.5, lasting(18)),
    },
    "A consent banner hides orders": {
        "40%, from day 7": partial(counted, 0.6, FOR_GOOD),
        "70%, for 18 days": partial(counted, 0.3, lasting(18)),
    },
    "The conversion rate truly falls": {
        "by a quarter, from day 7": partial(rate_times, 0.75, FOR_GOOD),
        "by 40%, from day 7": partial(rate_times, 0.6, FOR_GOOD),
    },
    "Values come in other units": {
        "cents, always": partial(valued, 100, ALWAYS),
        "a currency of an eleventh, always": partial(valued, 11, ALWAYS),
        "cents, for 18 days": partial(valued, 100, lasting(18)),
    },
    "The tag sends a fixed value": {
        "1, always": partial(valued, 0, ALWAYS, plus=1),
        "0, from day 7": partial(valued, 0, FOR_GOOD),
    },
    "Add-to-carts count with an order's value": {
        "3 per order, from day 7": partial(other_actions, 3, None, FOR_GOOD),
        "8 per order, for 18 days": partial(other_actions, 8, None, lasting(18)),
    },
    "A tag that was wrong for long is mended": {
        "it lost 80%, until day -14": partial(counted, 0.2, range(ALWAYS.start, -14)),
        "it lost 80%, until day -3": partial(counted, 0.2, range(ALWAYS.start, -3)),
        "it counted 4 times as many, until day -14": partial(
            other_actions, 3, None, range(ALWAYS.start, -14)
        ),
    },
    "The feed's prices are in cents": {
        "all, for 14 days": partial(mispriced, 1, lambda price: 100 * price, lasting(14)),
        "a tenth, from day 7": partial(mispriced, 0.1, lambda price: 100 * price, FOR_GOOD),
    },
    "The margin is mistyped": {
        "2.5%, for 14 days": partial(margin_typed, 0.025, lasting(14)),
        "2.5%, always": partial(margin_typed, 0.025, ALWAYS),
    },
    "Orders come late, and downloads are whole": {
        "median lag 12 days": partial(late_orders, 12, False),
        "median lag 5 days": partial(late_orders, 5, False),
    },
    "The feed or the downloads stop short": {
        "half the feed, for 14 days": partial(feed_cut, 0.5, lasting(14)),
        "no new day, for 14 days": partial(stale, lasting(14)),
    },
    "Nobody wrote the present bids into bids.csv": {
        "uploaded daily": partial(Mishap, knows_bids=False),
        "uploaded weekly": lambda: replace(uploaded_every(7), knows_bids=False),
    },
}

UNDISTURBED = {
    "600 clicks a day": Mishap,
    "Christmas": partial(christmas, 200),
    "A fifth of the products 15% off, anew each week": partial(sale, 0.15, 1.6, ALWAYS, _on_sale_this_week),
    "8 clicks a day": partial(Mishap, shop={"clicks_a_day": 8}),
}
