"""What a day earned beyond its products' reported sales, for the run's summary and the report alike.

The frames have a row for each reported day, in order. A day's allowance rests on that day and the two weeks before it,
so it does not depend on the period that is shown.
"""

import pandas as pd

from shopbid.contracts.arrays import Floats, ratio

USUAL_DAYS = 14


def late_sales(sales: pd.DataFrame, clicks: pd.Series, maturity: Floats) -> pd.DataFrame:
    """What is still to be reported, at the recent rate per click, since a young day's own few sales say little."""
    seen_clicks = clicks * maturity
    return _lately(sales).mul(ratio(clicks - seen_clicks, _lately(seen_clicks), 0), axis="index")


def share_of_value(amounts: pd.Series, reported_value: pd.Series) -> Floats:
    """The products' recent profit or revenue per unit of reported value, which serves for sales without a product."""
    return ratio(_lately(amounts), _lately(reported_value), ratio(amounts.sum(), reported_value.sum(), 0))


def _lately[Days: (pd.DataFrame, pd.Series)](days: Days) -> Days:
    return days.rolling(USUAL_DAYS + 1, min_periods=1).sum()
