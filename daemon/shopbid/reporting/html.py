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
from shopbid.reporting import charts, overview, wording
from shopbid.run_wording import lift_sentence, lift_verdict, run_summary
from shopbid.runs import Run, RunKind
from shopbid.store.store import Store, read_store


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
        "counted": wording.counted,
        "summary": run_summary,
        "verdict": lift_verdict,
        "sentence": lift_sentence,
    }
    page = environment.get_template("report.html").render(contents, wording=wording)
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
    catalog = store.plans.read_catalog()
    state, keys = store.database.state(), store.bids.registry().keys
    results = overview.read_results(store, catalog, len(keys), read_run.day, config.economics)
    plan_run = store.runs.last_planned()
    plan = overview.read_plan(store, plan_run) if plan_run else None

    def named(rows: pd.DataFrame) -> list[Any]:
        return overview.with_names(rows, keys, catalog).to_dict("records")

    contents = {
        "config": config,
        "account": state.identity,
        "currency": read_run.account.currency,
        "product_count": len(catalog),
        "holdout_count": int(catalog["holdout"].sum()),
        "paused_because": state.paused_because,
        "last_run": store.runs.last_cycle() or read_run,
        "plan_run": plan_run,
        "loss_makers": named(overview.loss_makers(results.recent, plan)),
        **_over_time(results.daily, runs),
        **_holdout(runs),
    }
    if plan is not None:
        contents |= {
            "forecast": plan.filter(regex="cost|profit").sum(),
            "mip_shares": overview.mip_shares(plan, results.recent).to_dict("index"),
            "moves": named(overview.largest_moves(plan)),
        }
    return contents


def _over_time(daily: pd.DataFrame, runs: list[Run]) -> dict[str, Any]:
    first_push = min(
        (run.day for run in runs if run.kind == RunKind.CYCLE and run.push.applied), default=None
    )
    compared = overview.forecasts_beside_outcomes(runs, daily)
    return {
        "recent": daily[-overview.RECENT_DAYS :],
        "earlier": overview.earlier_period(daily),
        "trends": {
            name: charts.trend_chart(daily[name], first_push) for name in overview.MEASURES if len(daily)
        },
        "compared": compared,
        "forecasts": {
            name: charts.forecast_chart(compared[name], compared[f"forecast_{name}"])
            for name in overview.MEASURES
            if len(compared)
        },
    }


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
