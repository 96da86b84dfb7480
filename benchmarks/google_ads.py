"""Simulated days through the real Google Ads client and the fake server."""

import logging
import tempfile
from pathlib import Path

import structlog

from benchmarks._tools import markdown_table
from shopbid.config.loader import load_config
from shopbid.cycle.rollback import roll_back
from tests.google_ads.driving import cycle, stored_bids
from tests.google_ads.fake import wire
from tests.google_ads.fake.driver import ShopDriver
from tests.google_ads.fake.server import FakeGoogleAds, on_call, raising

_LAST_DAYS = 7


def _run(products: int, days: int, seed: int) -> list[str]:
    with FakeGoogleAds() as fake, tempfile.TemporaryDirectory() as folder:
        shop = ShopDriver(fake, products, seed=seed)
        config, first_bids = shop.write_config(Path(folder)), shop.bids()
        agreed, applied, profits = 0, 0, []
        for day in range(days):
            if day:
                shop.play_day()
            fake.after_mutate = on_call(1, raising(wire.unavailable()))
            fake.before_mutate = on_call(3, raising(wire.concurrent_modification()))
            run = cycle(config, shop.today)
            applied += run.push.applied
            agreed += run.succeeded and stored_bids(config, shop.today) == fake.account.bids()
            profits.append([shop.expected_profit(bids) for bids in (first_bids, shop.bids())])
        undone = roll_back(load_config(config), None, shop.today, show=lambda *_: None).push
        before, after = (sum(column) / _LAST_DAYS for column in zip(*profits[-_LAST_DAYS:], strict=True))
        return [
            f"{products:,}",
            str(days),
            f"{before:,.2f}",
            f"{after:,.2f}",
            f"{agreed} of {days}",
            f"{applied / days:,.0f}",
            f"{undone.applied:,} of {undone.planned:,}",
            f"{fake.busiest_day:,}",
        ]


def section() -> str:
    structlog.configure(wrapper_class=structlog.make_filtering_bound_logger(logging.ERROR))
    table = markdown_table(
        [
            "Products",
            "Days",
            "Profit a day at the first bid",
            "With shopbid",
            "Days on which store and server agree",
            "Bids changed a day",
            "Rolled back through the API",
            "Most operations in 24 hours",
        ],
        [_run(1000, 30, seed=1), _run(14_003, _LAST_DAYS, seed=2)],
    )
    return f"""## Google Ads: days through the real client

The mock shop stands behind the fake Google Ads server; nothing here has run against Google's own servers.
Each shop starts as one "All products" group at the median of the mock merchant's bids, with 30 days of
reports. The strategy, the limits and the budget of 2,880 operations are the defaults, and `max_bid` is 5.
Every day the answer to the first request is lost, and the third meets a concurrent modification. The last
day's push is rolled back at once, and what the reserve cannot cover goes to an Editor file. The server counts
operations, failed ones included, without refusing any. Profit is simulated: the expected profit in euros over
the last {_LAST_DAYS} days, in one run per row.

{table}"""
