"""`shopbid demo` and `shopbid simulate`. Their work is imported only when they run."""

import os
from functools import partial
from pathlib import Path
from typing import Annotated

import typer

from shopbid.contracts.commands import DateOption, JsonOption, print_json
from shopbid.errors import InputError

_CHART_SUFFIXES = (".png", ".svg", ".pdf")


def demo(
    days: Annotated[int, typer.Option(min=1, max=365, help="How many days to play.")] = 30,
    products: Annotated[
        int, typer.Option(min=1, max=1_000_000, help="Products in each kind of campaign.")
    ] = 1500,
    strategy: Annotated[str | None, typer.Option(help="A strategy other than the default one.")] = None,
    seed: Annotated[int, typer.Option(min=0, max=2**32, help="Draws another shop.")] = 0,
    report: Annotated[Path, typer.Option(dir_okay=False, help="Where the HTML report goes.")] = Path(
        "shopbid-demo.html"
    ),
    as_json: JsonOption = False,
) -> None:
    """Run the real daily cycle over a simulated shop, and compare with its old bids and target."""
    from shopbid_simulation.demo import print_demo, run_demo

    outcome = run_demo(days=days, products=products, strategy=strategy, seed=seed, report=report)
    (print_json if as_json else print_demo)(outcome)


def simulate(
    market: Annotated[
        str,
        typer.Option(
            "--market",
            "-m",
            help="thesis, replay (of your own history; needs -c), tac, or a mock shop: standard, "
            "realistic, low-value, high-value, no-history, power-law, s-shaped, falling-rate, seasonal, "
            "rival, high-rate, yen. "
            "With automated campaigns: pmax, and variants such as pmax-small and pmax-budget. "
            "Settings follow a colon: standard:products=5000.",
        ),
    ] = "standard",
    strategies: Annotated[
        list[str] | None,
        typer.Option(
            "--strategy",
            "-s",
            help="Repeatable. An installed strategy, or a baseline: value-rule, profit-rule, roas-script, flat, "
            "old-bids, told-curves, oracle. Settings follow a colon: ucb1:variant=original. "
            "For pmax: targets, left-alone, labelizer, best-target, margin-bands, told.",
        ),
    ] = None,
    days: Annotated[
        int | None, typer.Option(min=1, max=1100, help="The length of a run: 60, or less in a short replay.")
    ] = None,
    runs: Annotated[int, typer.Option(min=1, max=100_000, help="Runs per strategy.")] = 5,
    seed: Annotated[int, typer.Option(min=0, max=2**32, help="The first run's seed.")] = 0,
    limits: Annotated[
        str, typer.Option(help="'none' lifts every limit; max_step=null,max_changes=300 changes some.")
    ] = "",
    config: Annotated[
        Path | None,
        typer.Option("--config", "-c", help="Take limits, lag and strategy options from this config."),
    ] = None,
    day: DateOption = None,
    chart: Annotated[
        Path | None, typer.Option(dir_okay=False, help="Save regret charts as .png, .svg or .pdf.")
    ] = None,
    jobs: Annotated[
        int | None, typer.Option(min=1, help="Processes to use; one per core by default.")
    ] = None,
    as_json: JsonOption = False,
) -> None:
    """Compare strategies on a simulated market."""
    if market == "tac":
        if strategies or limits or config or chart or day or days not in (None, 60):
            raise InputError(
                "a tac game has its own agents and 60 days; give only --runs, --seed, --jobs, --json"
            )
        from shopbid_simulation.tac.tournament import simulate_tac

        simulate_tac(runs=runs, seed=seed, workers=jobs, as_json=as_json)
        return
    if chart and chart.suffix.lower() not in _CHART_SUFFIXES:
        raise InputError(f"{chart} is no chart format; end its name in {', '.join(_CHART_SUFFIXES)}")

    # Runs already fill the cores. This must precede the import of NumPy.
    os.environ.setdefault("OMP_NUM_THREADS", "1")
    from shopbid.config.loader import load_config
    from shopbid_adapters.mock.kinds import AUTOMATED_KINDS
    from shopbid_simulation.comparison import compare
    from shopbid_simulation.markets.named import DEFAULT_DAYS
    from shopbid_simulation.request import requested_bidders, requested_market, requested_policy
    from shopbid_simulation.steering.comparison import MANAGERS, compare_steering
    from shopbid_simulation.summary import print_summary, summarise

    config_file = load_config(config) if config else None
    chosen = requested_market(market, config_file, days, day)
    days = days or chosen.days or DEFAULT_DAYS
    if chosen.name in AUTOMATED_KINDS:
        play = partial(compare_steering, chosen, list(dict.fromkeys(strategies or MANAGERS)))
    else:
        play = partial(compare, chosen, requested_bidders(chosen, strategies or (), config_file))
    policy = requested_policy(chosen, config_file, limits)
    scores = play(days=days, runs=runs, seed=seed, policy=policy, jobs=jobs or os.cpu_count() or 1)
    (print_json if as_json else print_summary)(summarise(chosen, scores, seed))
    if chart:
        from shopbid_simulation.charts import save_regret_chart

        save_regret_chart(
            scores, f"Simulated regret on {chosen.name}: mean of {runs} runs, with 95% bands", chart
        )
