"""Play the agents against the same rivals on the same seeds, and compare their scores."""

import os
from collections.abc import Sequence
from functools import partial

import numpy as np

from shopbid.contracts.arrays import Floats
from shopbid.contracts.commands import print_json, print_table, with_progress
from shopbid.errors import InputError
from shopbid_simulation.comparison import Estimate, estimate, estimate_share, mapped
from shopbid_simulation.tac.game import Entrant, GameLog, play
from shopbid_simulation.tac.improved import ImprovedAgent
from shopbid_simulation.tac.rule_based import Dummy, EqualProfit, FixedFraction
from shopbid_simulation.tac.rules import CAPACITIES, DAYS
from shopbid_simulation.tac.setting import draw_setting

AGENTS: dict[str, Entrant] = {
    "simple": EqualProfit,
    "improved": ImprovedAgent,
    "improved, no filter": partial(ImprovedAgent, particles=False),
    "improved, no rival model": partial(ImprovedAgent, rival_model=False),
    "improved, neither": partial(ImprovedAgent, particles=False, rival_model=False),
}
# The shares and overshoots lie around those that earn these bidders the most.
RIVALS: dict[str, Entrant] = {
    "dummy": Dummy,
    **{f"fraction {share}": partial(FixedFraction, share=share) for share in (0.29, 0.31, 0.33)},
    **{f"equal profit +{extra}": partial(EqualProfit, overshoot=extra) for extra in (30, 60, 90)},
}


def play_seat(agent: str, seed: int, game: int) -> GameLog:
    """The agent sits first. Capacities rotate, so that over eight games each seat has had them all."""
    round_number, turn = divmod(game, len(CAPACITIES))
    capacities = np.roll(np.random.default_rng([seed, round_number, 1]).permutation(CAPACITIES), turn)
    setting = draw_setting(np.random.default_rng([seed, game, 2]), capacities)
    return play([AGENTS[agent], *RIVALS.values()], setting, [seed, game])


def paired_scores(agents: Sequence[str], seed: int, game: int) -> Floats:
    """Agents by seats."""
    return np.array([play_seat(agent, seed, game).scores for agent in agents])


def gain(scores: Floats, baseline: Floats) -> Estimate:
    return estimate_share(scores - baseline, baseline)


def describe(value: Estimate, number_format: str = ",.0f") -> str:
    mean = format(value.mean, number_format)
    return mean if np.isnan(value.margin) else f"{mean} ± {value.margin:{number_format.lstrip('+')}}"


def simulate_tac(*, runs: int = 3, seed: int = 0, workers: int | None = None, as_json: bool = False) -> None:
    """Print how the simple and the improved agent score, and how their rivals do."""
    if runs < 1 or seed < 0:
        raise InputError("the number of runs must be at least 1, and the seed at least 0")
    agents = ("simple", "improved")
    games = mapped(partial(paired_scores, agents, seed), range(runs), workers or os.cpu_count() or 1)
    scores = np.array(list(with_progress(games, "Playing", runs))).transpose(1, 2, 0)
    improvement = gain(scores[1, 0], scores[0, 0])
    if as_json:
        results = [
            {
                "agent": agent,
                "score": estimate(own)._asdict(),
                "scores": own.tolist(),
                "rivals": {name: estimate(seat)._asdict() for name, seat in zip(RIVALS, rivals, strict=True)},
            }
            for agent, (own, *rivals) in zip(agents, scores, strict=True)
        ]
        heading = {"market": "tac", "runs": runs, "days": DAYS, "seed": seed}
        print_json({**heading, "results": results, "improved_over_simple": improvement._asdict()})
        return
    print(f"Simulated TAC Ad Auctions, {runs} x {DAYS} days: mean scores with 95% intervals")
    rows = [
        [name, *(describe(estimate(games)) for games in scores[:, seat])]
        for seat, name in enumerate(["the agent", *RIVALS])
    ]
    print_table(["Advertiser", *(f"With the {agent} agent" for agent in agents)], rows)
    print(f"The improved agent over the simple one: {describe(improvement, '+.1%')}")
