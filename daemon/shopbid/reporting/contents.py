"""All that the report's templates show, gathered from the store."""

from typing import Any

import pandas as pd

from shopbid.conditions import problems
from shopbid.conditions.results import tracking_in_doubt
from shopbid.config.models import Config
from shopbid.errors import InputError
from shopbid.outlook import Outlook
from shopbid.reporting import bid_figures, breakdowns, campaign_figures, charts
from shopbid.reporting.bid_figures import MEASURES
from shopbid.reporting.finding import campaign_names
from shopbid.reporting.results import CHARTED_DAYS, Results, Side, read_results
from shopbid.reporting.target_moves import last_target_moves
from shopbid.runs import Run, RunKind
from shopbid.store.situation import read_situation
from shopbid.store.store import Store

_LISTED_CAMPAIGNS, _CHARTED_CAMPAIGNS = 50, 9

Contents = dict[str, Any]


def report_contents(store: Store, config: Config, period_days: int) -> Contents:
    runs = store.runs.recent()
    read_run = next(
        (run for run in runs if run.kind == RunKind.CYCLE and (run.succeeded or run.plan.digest)), None
    )
    if read_run is None:
        raise InputError(
            f"{config.state_dir} holds no finished run yet; `shopbid run --once` makes the first"
        )
    plan_run, state = store.runs.last_planned(), store.database.state()
    # A day on which the automated campaigns could not be read must not take them out of the report.
    steered = any(run.account.steered for run in runs if (read_run.day - run.day).days < CHARTED_DAYS)
    results = read_results(store, config, plan_run, read_run.day, period_days, steered=steered)
    situation, outlook = read_situation(store.database, config), (plan_run or read_run).plan.outlook
    first_push = min(
        (run.day for run in runs if run.kind == RunKind.CYCLE and run.push.applied), default=None
    )
    contents = {
        "config": config,
        "account": state.identity,
        "currency": read_run.account.currency,
        "product_count": sum(len(side.catalog) for side in results.sides),
        "paused_because": state.paused_because,
        "last_run": store.runs.last_cycle() or read_run,
        "plan_run": plan_run,
        "results": results,
        "gain": (plan_run or read_run).plan.gain,
        "first_push": first_push,
        "problems": problems(situation),
        "sales_in_doubt": any(tracking_in_doubt(situation, steered=side) for side in (False, True)),
        "trends": {
            name: charts.trend_chart(results.daily[name][-max(CHARTED_DAYS, period_days) :], first_push)
            for name in MEASURES
            if results.daily.any(axis=None)
        },
        "late_sides": _late_sides(results),
        "campaigns": [],
        **_breakdowns(store, results, plan_run),
        **_outlook(outlook),
    }
    if results.bids:
        contents |= _bids(store, results.bids, runs, plan_run) | _holdout(runs)
    if plan_run and len(campaigns := store.steering.read_campaigns(plan_run.id)):
        contents |= _campaigns(store, campaigns, results.steered, plan_run, runs)
        contents |= _tiers(store, campaigns, results.steered, plan_run, config)
    return contents


def _late_sides(results: Results) -> dict[str, pd.Timestamp]:
    sides = {"the campaigns that take bids": results.bids, "the automated campaigns": results.steered}
    newest = {name: side.daily.index[-1] for name, side in sides.items() if side and len(side.daily)}
    return {name: day for name, day in newest.items() if day < results.period[-1]}


def _breakdowns(store: Store, results: Results, run: Run | None) -> Contents:
    names = campaign_names(store, run).drop_duplicates("campaign_id").set_index("campaign_id")["campaign"]
    return {
        "by_campaign": breakdowns.by_campaign(results, names.to_dict()),
        "by_brand": breakdowns.by_brand(results),
        "by_category": breakdowns.by_category(results),
        "winners": breakdowns.extremes(results, losing=False).to_dict("records"),
        "losers": breakdowns.extremes(results, losing=True).to_dict("records"),
    }


def _outlook(outlook: Outlook) -> Contents:
    return {"outlook": outlook, "what_if_chart": outlook.what_if and charts.what_if_chart(outlook.what_if)}


def _campaigns(
    store: Store, campaigns: pd.DataFrame, steered: Side | None, run: Run, runs: list[Run]
) -> Contents:
    ranked, pictures = campaign_figures.ranked(campaigns), []
    if steered:
        courses = campaign_figures.courses(store, run, steered.campaign_days)
        rows = ranked[ranked["key"].isin(courses)].drop_duplicates("key")[:_CHARTED_CAMPAIGNS]
        pictures = [
            (
                row["campaign"],
                charts.target_chart(courses[row["key"]], row["best_target_roas"], row["break_even_roas"]),
            )
            for row in rows.to_dict("records")
        ]
    return {
        "campaigns": ranked[:_LISTED_CAMPAIGNS].to_dict("records"),
        "target_moves": last_target_moves(store, run, runs, set(ranked["key"][:_LISTED_CAMPAIGNS])),
        "unlisted_campaigns": len(ranked[_LISTED_CAMPAIGNS:]),
        "target_charts": pictures,
    }


def _tiers(store: Store, campaigns: pd.DataFrame, steered: Side | None, run: Run, config: Config) -> Contents:
    if not (steered and config.tiers) or (items := store.steering.read_items(run.id)).empty:
        return {"tiers": []}
    return {
        "tiers": campaign_figures.tiers(items, campaigns, config.tiers.campaigns).to_dict("records"),
        "tier_reasons": items["reason"].value_counts().to_dict(),
        "tier_moves": steered.named(campaign_figures.largest_moves(items, campaigns)).to_dict("records"),
    }


def _bids(store: Store, bids: Side, runs: list[Run], run: Run | None) -> Contents:
    compared = bid_figures.forecasts_beside_outcomes(runs, bids.daily)
    contents: Contents = {
        "bid_plan": False,
        "holdout_count": int(bids.catalog["holdout"].sum()),
        "compared": compared,
        "forecasts": {
            name: charts.forecast_chart(compared[name], compared[f"forecast_{name}"])
            for name in MEASURES
            if len(compared)
        },
    }
    if not (run and run.plan.forecast):
        return contents
    plan = bid_figures.read_plan(store, run)
    return contents | {
        "bid_plan": True,
        "forecast": plan.filter(regex="cost|profit").sum(),
        "mip_shares": bid_figures.mip_shares(plan, bids.products).to_dict("index"),
        "moves": bids.named(bid_figures.largest_moves(store, run, runs)).to_dict("records"),
    }


def _holdout(runs: list[Run]) -> Contents:
    lift = next((run.plan.lift for run in runs if run.plan.digest), None)
    estimates = {
        pd.Timestamp(run.day): vars(run.plan.lift)
        for run in reversed(runs)
        if lift and run.plan.lift and run.plan.lift.since == lift.since and run.plan.lift.estimate is not None
    }
    chart = (
        charts.lift_chart(pd.DataFrame.from_dict(estimates, orient="index")) if len(estimates) > 1 else None
    )
    return {"lift": lift, "lift_chart": chart}
