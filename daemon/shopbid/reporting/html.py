"""The report: one HTML file that needs nothing else."""

from functools import partial
from pathlib import Path
from typing import Any

import pandas as pd
from jinja2 import Environment, PackageLoader, StrictUndefined

from shopbid.config.loader import ConfigFile
from shopbid.config.models import Config
from shopbid.contracts.commands import money
from shopbid.contracts.files import replacing
from shopbid.contracts.money import currency_digits
from shopbid.errors import InputError
from shopbid.reporting import campaign_figures, charts, overview, steering_wording, wording
from shopbid.reporting.overview import Side
from shopbid.run_wording import lift_sentence, lift_verdict, run_summary
from shopbid.runs import Run, RunKind
from shopbid.store.store import Store, read_store

_LISTED_CAMPAIGNS, _CHARTED_CAMPAIGNS = 50, 9


def write_report(config_file: ConfigFile, path: Path) -> None:
    """Needs no lock and no adapter, so it works while a cycle runs."""
    if path.is_dir():
        raise InputError(f"{path} is a folder; name a file, such as {path / 'report.html'}")
    with read_store(config_file.config.state_dir) as store:
        contents = _contents(store, config_file.config)
    environment = Environment(
        loader=PackageLoader("shopbid.reporting"),
        autoescape=True,
        undefined=StrictUndefined,
        trim_blocks=True,
        lstrip_blocks=True,
    )
    environment.filters |= {
        "money": partial(money, digits=currency_digits(contents["currency"])),
        "whole": partial(money, digits=0),
        "day": lambda day: f"{day.day} {day:%B %Y}",
        "capitalised": wording.capitalised,
        "roas": steering_wording.roas,
        "counted": wording.counted,
        "summary": run_summary,
        "verdict": lift_verdict,
        "sentence": lift_sentence,
    }
    page = environment.get_template("report.html").render(
        contents, wording=wording, steering_wording=steering_wording
    )
    try:
        with replacing(path) as scratch:
            scratch.write_text(page, encoding="utf-8")
    except OSError as error:
        raise InputError(f"{path} cannot be written: {error.strerror}; name another file") from None


def _contents(store: Store, config: Config) -> dict[str, Any]:
    runs = store.runs.recent()
    read_run = next(
        (run for run in runs if run.kind == RunKind.CYCLE and (run.succeeded or run.plan.digest)), None
    )
    if read_run is None:
        raise InputError(
            f"{config.state_dir} holds no finished run yet; `shopbid run --once` makes the first"
        )
    plan_run, state = store.runs.last_planned(), store.database.state()
    lag_curve = config.account.conversion_lag
    read = partial(overview.read_side, today=read_run.day, economics=config.economics, lag_curve=lag_curve)
    # A day on which the automated campaigns could not be read must not take them out of the report.
    lately = [run for run in runs if (read_run.day - run.day).days < overview.RECENT_DAYS]
    steered = read(store.steered) if any(run.account.steered for run in lately) else None
    bids = None if steered and store.plans.read_catalog().empty else read(store)
    dailies, totals = {}, None
    if bids:
        dailies["the campaigns that take bids"] = bids.daily
    if steered and len(steered.daily):
        totals = campaign_figures.read_totals(store, plan_run, steered.daily.index, read_run.day, lag_curve)
        dailies["the automated campaigns"] = campaign_figures.with_other_ads(steered.daily, totals)
    contents = {
        "config": config,
        "account": state.identity,
        "currency": read_run.account.currency,
        "product_count": sum(len(side.catalog) for side in (bids, steered) if side),
        "paused_because": state.paused_because,
        "last_run": store.runs.last_cycle() or read_run,
        "plan_run": plan_run,
        "has_bids": bool(bids),
        "has_steered": bool(steered),
        "campaigns": [],
        **_over_time({side: daily for side, daily in dailies.items() if len(daily)}, runs),
    }
    if bids:
        contents |= _bids(store, bids, runs, plan_run) | _holdout(runs)
    if plan_run and len(campaigns := store.steering.read_campaigns(plan_run.id)):
        contents |= _campaigns(store, campaigns, totals, plan_run)
        contents |= _tiers(store, campaigns, steered, plan_run, config)
    return contents


def _over_time(dailies: dict[str, pd.DataFrame], runs: list[Run]) -> dict[str, Any]:
    if not dailies:
        return {"trends": {}}
    daily = pd.concat(dailies.values()).groupby(level=0).sum()[-overview.CHARTED_DAYS :]
    first_push = min(
        (run.day for run in runs if run.kind == RunKind.CYCLE and run.push.applied), default=None
    )
    return {
        "recent": daily[-overview.RECENT_DAYS :],
        "earlier": overview.earlier_period(daily),
        "late_sides": {
            side: own.index[-1] for side, own in dailies.items() if own.index[-1] < daily.index[-1]
        },
        "trends": {name: charts.trend_chart(daily[name], first_push) for name in overview.MEASURES},
    }


def _campaigns(
    store: Store, campaigns: pd.DataFrame, totals: pd.DataFrame | None, run: Run
) -> dict[str, Any]:
    ranked, pictures = campaign_figures.ranked(campaigns), []
    if totals is not None:
        courses = campaign_figures.courses(store, run, totals)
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
        "unlisted_campaigns": len(ranked[_LISTED_CAMPAIGNS:]),
        "target_charts": pictures,
    }


def _tiers(
    store: Store, campaigns: pd.DataFrame, steered: Side | None, run: Run, config: Config
) -> dict[str, Any]:
    if not (steered and config.tiers) or (items := store.steering.read_items(run.id)).empty:
        return {"tiers": []}
    return {
        "tiers": campaign_figures.tiers(items, campaigns, config.tiers.campaigns).to_dict("records"),
        "tier_reasons": items["reason"].value_counts().to_dict(),
        "tier_moves": steered.named(campaign_figures.largest_moves(items)),
    }


def _bids(store: Store, bids: Side, runs: list[Run], plan_run: Run | None) -> dict[str, Any]:
    plan = overview.read_plan(store, plan_run) if plan_run and plan_run.plan.forecast else None
    compared = overview.forecasts_beside_outcomes(runs, bids.daily)
    contents = {
        "bid_plan": plan is not None,
        "bid_days": len(bids.daily[-overview.RECENT_DAYS :]),
        "holdout_count": int(bids.catalog["holdout"].sum()),
        "loss_makers": bids.named(overview.loss_makers(bids.recent, plan)),
        "compared": compared,
        "forecasts": {
            name: charts.forecast_chart(compared[name], compared[f"forecast_{name}"])
            for name in overview.MEASURES
            if len(compared)
        },
    }
    if plan is not None:
        contents |= {
            "forecast": plan.filter(regex="cost|profit").sum(),
            "mip_shares": overview.mip_shares(plan, bids.recent).to_dict("index"),
            "moves": bids.named(overview.largest_moves(plan)),
        }
    return contents


def _holdout(runs: list[Run]) -> dict[str, Any]:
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
