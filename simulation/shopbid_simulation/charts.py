"""Regret charts, like figures 3.4 and 3.5 of the thesis."""

from collections.abc import Mapping
from itertools import cycle
from pathlib import Path

import numpy as np
from matplotlib.figure import Figure
from matplotlib.ticker import MaxNLocator

from shopbid.errors import InputError
from shopbid_simulation.comparison import Score, confidence_margin

# Okabe and Ito's colours, which colour-blind readers can tell apart.
_COLOURS = ("#0072B2", "#D55E00", "#009E73", "#CC79A7", "#E69F00", "#56B4E9", "#000000")


def save_regret_chart(scores: Mapping[str, Score], title: str, path: Path) -> None:
    """Where the best profit is unknown, regret is counted against the leader."""
    leader = max((score.result for score in scores.values()), key=lambda result: result.profit.sum())
    against_leader = np.isnan(leader.best_profit).any()
    measure = "gap to the leader" if against_leader else "regret"
    figure = Figure(figsize=(11, 4.6), layout="constrained")
    daily, cumulative = figure.subplots(1, 2)
    styles = cycle((colour, dashes) for dashes in ("-", "--", ":") for colour in _COLOURS)
    for (label, score), (colour, dashes) in zip(scores.items(), styles, strict=False):
        regret = leader.profit - score.result.profit if against_leader else score.result.regret
        days = np.arange(1, regret.shape[1] + 1)
        for axes, per_run in ((daily, regret), (cumulative, regret.cumsum(axis=1))):
            mean, margin = per_run.mean(axis=0), np.nan_to_num(confidence_margin(per_run))
            axes.plot(days, mean, dashes, color=colour, label=label.replace("$", r"\$"))
            axes.fill_between(days, mean - margin, mean + margin, color=colour, alpha=0.15, linewidth=0)
    for axes, name in ((daily, f"Daily {measure}"), (cumulative, f"Cumulative {measure}")):
        # Scaled to the means: a few runs give bands that would flatten every line.
        means = np.concatenate([line.get_ydata() for line in axes.lines])
        axes.set(
            xlabel="Day",
            ylabel=name,
            xmargin=0,
            ylim=(1.15 * means.min(initial=0), 1.15 * means.max(initial=0) or 1),
        )
        axes.xaxis.set_major_locator(MaxNLocator(integer=True, steps=[1, 2, 5, 10]))
        axes.spines[["top", "right"]].set_visible(False)
        axes.grid(axis="y", alpha=0.3)
    figure.suptitle(title)
    figure.legend(*daily.get_legend_handles_labels(), loc="outside lower center", ncols=4, frameon=False)
    try:
        path.parent.mkdir(parents=True, exist_ok=True)
        figure.savefig(path, dpi=110)
    except OSError as error:
        raise InputError(f"{path} cannot be written: {error.strerror}; name another file") from None
