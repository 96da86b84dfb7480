"""`recommend_targets`."""

from collections.abc import Mapping
from datetime import date, timedelta
from typing import Any

import numpy as np
import pandas as pd

from shopbid.api.frames import as_day, checked, checked_catalog, days_ago, traffic, with_unlisted_spend
from shopbid.config.loader import parse_policy
from shopbid.contracts.arrays import Ints, ratio
from shopbid.contracts.columns import KEY_COLUMNS
from shopbid.contracts.keys import as_text, campaign_keys, positions
from shopbid.contracts.money import default_billable_unit_micros
from shopbid.contracts.reasons import Reason
from shopbid.errors import InputError
from shopbid.planning.history import LEARNED_COLUMNS
from shopbid.planning.inputs import PlanInputs
from shopbid.planning.products import build_products
from shopbid.planning.steering.inputs import SteeringInputs, item_history
from shopbid.planning.steering.plan import SteeringPlan
from shopbid.planning.steering.planner import make_steering_plan
from shopbid.plugins import build_steerer
from shopbid.stats.lag import maturity_read_once

# A ratio this high, and this many times the ROAS in the reports, is a percentage.
_PERCENTAGE, _TIMES_ROAS = 100, 20


def recommend_targets(
    reports: pd.DataFrame,
    catalog: pd.DataFrame,
    targets: pd.DataFrame,
    *,
    today: date | str,
    config: Mapping[str, Any] | None = None,
) -> SteeringPlan:
    """A plan whose `campaigns` has each next `target_roas`, and whose `products` has each item's `campaign`.

    `reports` and `catalog` are as for `recommend`, each with a `campaign` column. `targets` has date, campaign and
    target_roas, and optionally daily_budget; a row holds until that campaign's next one. Every campaign in it is
    steered. Bad input raises `InputError`, a `ValueError`.
    """
    policy, day = parse_policy(config or {}), as_day(today, "today")
    reports = checked(reports, "reports", ("date", "item_id", "campaign"), LEARNED_COLUMNS)
    catalog = checked_catalog(catalog, policy, ("item_id", "campaign"))
    products = build_products(catalog.drop(columns=[KEY_COLUMNS[1], "campaign_id"], errors="ignore"), policy)
    settings = _settings(targets, reports, day)
    campaigns = settings.groupby("key", sort=False)[["target_roas"]].last().reset_index()
    keys = pd.Index(campaigns["key"])

    age, item = days_ago(reports, "reports", day), positions(reports[["item_id"]], products.identity)
    campaign = _rows_among(reports, keys)
    past = age[age > 0]
    ages = np.arange(min(int(past.max(initial=0)), policy.history_days), 0, -1)
    rows = traffic(
        reports, age, np.where((item < 0) | (campaign < 0), -1, item * len(keys) + campaign), len(ages)
    )
    rows["product"], row_campaign = np.divmod(rows["product"], max(len(keys), 1))
    history = item_history(
        day - timedelta(days=len(ages)),
        rows,
        products,
        policy.economics,
        covered=ages >= past.min(initial=len(ages)),
        maturity=maturity_read_once(
            ages, rows["day"], rows["conversions"], rows["clicks"], policy.account.conversion_lag
        ),
    )
    served_by = _rows_among(products.table, keys)
    elsewhere = (served_by < 0) & (products.table["campaign"] != "").to_numpy()
    items = PlanInputs(
        day,
        products,
        history,
        np.zeros(len(products), dtype=np.int64),
        default_billable_unit_micros(policy.account.currency),
        blocked=np.where(elsewhere, Reason.NOT_STEERED, "").astype(object) if elsewhere.any() else None,
    )
    items = with_unlisted_spend(items, policy, age, reports["cost"].to_numpy() * (campaign >= 0))
    campaigns = campaigns.assign(campaign=keys, blocked="", mode="target-roas")
    if "feed_label" in catalog:
        labels = as_text(catalog["feed_label"]).groupby(_rows_among(catalog, keys))
        campaigns["feed_label"] = labels.first().where(labels.nunique() == 1)
    inputs = SteeringInputs(items, campaigns, settings, row_campaign, served_by)
    plan = make_steering_plan(inputs, policy, build_steerer())
    for column in ("current_campaign", "campaign"):
        plan.products[column] = (
            plan.products[column].astype("str").mask(elsewhere, products.table["campaign"])
        )
    return plan


def _settings(targets: pd.DataFrame, reports: pd.DataFrame, today: date) -> pd.DataFrame:
    """Up to today, the oldest first."""
    targets = checked(targets, "targets", ("date", "campaign"), ("target_roas",), optional=("daily_budget",))
    target, roas = targets["target_roas"], ratio(reports["conversion_value"].sum(), reports["cost"].sum(), 0)
    if len(wrong := targets[~(target > 0) | (target >= max(_PERCENTAGE, _TIMES_ROAS * float(roas)))]):
        raise InputError(
            f"targets.target_roas holds {wrong['target_roas'].iloc[0]:g} for {wrong['campaign'].iloc[0]!r}; "
            "give a ratio, such as 4.2 for 420%"
        )
    age = days_ago(targets, "targets", today)
    dates = pd.Timestamp(today) - pd.to_timedelta(age, unit="D")
    settings = targets.filter(["target_roas", "daily_budget"]).assign(
        date=dates, key=as_text(targets["campaign"])
    )
    return settings[age >= 0].sort_values("date", kind="stable", ignore_index=True)


def _rows_among(frame: pd.DataFrame, keys: pd.Index) -> Ints:
    row, names = campaign_keys(frame[["campaign"]])
    return keys.get_indexer(names)[row]
