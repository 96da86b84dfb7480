"""Stored reports with what they earned, for the days that a plan's history does not hold."""

from collections.abc import Iterator, Sequence
from datetime import date

import numpy as np

from shopbid.config.models import Economics
from shopbid.contracts.arrays import Floats
from shopbid.planning.earnings import revenue
from shopbid.store.margins import shop_terms
from shopbid.store.parquet import Columns
from shopbid.store.sides import SideStore


def stored_earnings(
    store: SideStore, days: Sequence[date], price: Floats, share: Floats, economics: Economics
) -> Iterator[Columns]:
    """Each day's rows, with `revenue` and `gross_profit`. `share` serves where no margin was recorded.

    Both arrays are by product number, and their last place serves any later number.
    """
    margins, count = store.margins, len(price)
    correction = margins.corrections(count)
    terms = {
        name: margins.term(name, days, np.full(count, plain)) for name, plain in shop_terms(economics).items()
    }
    for day, days_share in zip(days, margins.shares(days, share), strict=True):
        rows = store.reports.read(day)
        product = rows["product"] = np.minimum(rows["product"], count - 1)
        own = {name: next(daily)[product] for name, daily in terms.items()}
        orders, order_cost, row_share = rows["conversions"], own.pop("order_cost"), days_share[product]
        sales = revenue(rows["conversion_value"], orders * price[product], row_share, economics, **own)
        gross_profit = sales * (row_share + correction[product]) - orders * order_cost
        yield rows | {"revenue": sales, "gross_profit": gross_profit}
