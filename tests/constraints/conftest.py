from datetime import timedelta

import numpy as np
import pandas as pd
import pytest

import shopbid.api.bids
from shopbid import recommend
from shopbid.contracts.strategy import Outcome
from shopbid.planning.planner import make_plan
from tests.constraints.curves import MARGIN, TODAY


@pytest.fixture
def plan(monkeypatch):
    """Plans through `recommend`, after days at the given bids with exactly the expected traffic."""

    def planned(
        truth,
        limits,
        *,
        strategy=None,
        past=None,
        traffic=lambda day: 1,
        today=TODAY,
        lag_curve=(1.0,),
        catalog=(),
        **config,
    ):
        items = [f"item-{index}" for index in range(len(truth.prices))]
        past = past or [truth.best_bids(truth.sale_profit).round(2)] * 28
        days = [today - timedelta(days=ago) for ago in range(len(past), 0, -1)]
        outcomes = [np.array(truth.at(bids)) * traffic(day) for day, bids in zip(days, past, strict=True)]
        rows = pd.DataFrame(np.hstack(outcomes).T, columns=Outcome._fields).assign(
            date=np.repeat(days, len(items)), item_id=items * len(days), bid=np.concatenate(past)
        )
        arrived = np.pad(lag_curve, (0, len(days) - len(lag_curve)), constant_values=1)[::-1]
        rows["conversions"] *= np.repeat(arrived, len(items))
        rows["conversion_value"] = rows["conversions"] * np.tile(truth.prices, len(days))
        plans = []

        def make_and_keep_plan(inputs, policy, _):
            plans.append(make_plan(inputs, policy, strategy or truth))
            return plans[0]

        monkeypatch.setattr(shopbid.api.bids, "make_plan", make_and_keep_plan)
        config = {"economics": {"margin": MARGIN}, "limits": limits, **config}
        config["account"] = {"conversion_lag": list(map(float, lag_curve)), **config.get("account", {})}
        recommend(
            rows,
            pd.DataFrame({"item_id": items, "price": truth.prices, **dict(catalog)}),
            rows,
            today=today,
            config=config,
        )
        return plans[0]

    return planned
