"""One product's click curve, fitted afresh by statsmodels with its full inference."""

import warnings
from dataclasses import dataclass
from datetime import date, timedelta

import numpy as np
import pandas as pd

from shopbid.stats.truncated_poisson import fit_truncated_poisson
from shopbid.store.parquet import as_columns, read_products
from shopbid.store.store import Store


@dataclass(frozen=True)
class ClickFit:
    days: int
    slope: float
    low: float
    high: float
    """The 95% interval."""
    p_value: float


def fit_clicks(store: Store, number: int, today: date, history_days: int) -> ClickFit | None:
    """The thesis's zero-truncated Poisson model, on every stored day with a paid click. None if it has no maximum."""
    from statsmodels.discrete.truncated_model import TruncatedLFPoisson

    days = [day for day in store.reports.days() if today - timedelta(history_days) <= day < today]
    by_campaign = (as_columns(read_products(store.reports.path(day), [number])) for day in days)
    found = [(rows["clicks"].sum(), rows["cost"].sum()) for rows in by_campaign]
    rows = pd.DataFrame(found, columns=["clicks", "cost"], dtype=float).query("clicks >= 1 and cost > 0")
    clicks, log_cpc = rows["clicks"].to_numpy(), np.log(rows["cost"] / rows["clicks"]).to_numpy()
    # statsmodels would run off to infinity where no maximum exists, which the batched fit can tell.
    start = fit_truncated_poisson(np.zeros(len(rows), dtype=np.intp), log_cpc, clicks, 1)
    if np.isnan(start.slope[0]):
        return None
    model = TruncatedLFPoisson(clicks, np.column_stack([np.ones(len(rows)), log_cpc]))
    with warnings.catch_warnings(action="ignore"):
        fit = model.fit([start.intercept[0], start.slope[0]], method="newton", disp=False)
    low, high = fit.conf_int()[1]
    return ClickFit(len(rows), float(fit.params[1]), float(low), float(high), float(fit.pvalues[1]))
