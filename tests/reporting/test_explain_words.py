"""`explain` finds an item by its title, and says only what bears on the bid."""

import numpy as np
import pandas as pd

from shopbid.contracts.strategy import Proposal


def test_finds_an_item_by_its_title(stage, cli, explain):
    titles = ["Red Tent (2.0)", "Red tent pegs", "Blue tents, 17 kg"]
    stage.catalog = stage.catalog.assign(title=titles)
    stage.run()
    for typed, item_id in {"red  TENT (2.0)": "A-1", "pegs red": "0017", "blu": "17", "0017": "0017"}.items():
        assert explain(typed).startswith(f"{item_id}: ")
    assert explain("blue", "tents").startswith("17: ")
    code, printed = cli("explain", "tent")
    assert (code, printed.splitlines()[1:]) == (2, [f"  A-1: {titles[0]}", f"  0017: {titles[1]}"])
    assert "by id or by title" in cli("explain", ".*")[1]


def test_an_item_in_two_placements_is_one_match(stage, explain):
    stage.catalog = pd.DataFrame(
        {"item_id": "A-1", "placement": ["NL", "BE"], "price": 50.0, "title": "Stove"}
    )
    stage.configure(limits={"max_unmatched_spend": None})
    stage.run()
    assert explain("stove") == explain("A-1")


def test_a_bestseller_with_a_falling_slope_is_not_called_few_information(stage, explain):
    cpc = np.random.default_rng(0).uniform(0.1, 0.5, len(stage.reports))
    clicks = np.round(100 * cpc**-0.16)
    stage.reports = stage.reports.assign(
        clicks=clicks, cost=cpc * clicks, conversions=9.0, conversion_value=450.0
    )
    figures = {"own_evidence": np.full(3, 0.99), "elasticity": np.full(3, 1.1)}
    stage.target = Proposal(np.full(3, 0.33), "best-bid", figures=figures)
    stage.run()
    plain, detailed = explain("A-1"), explain("A-1", "--fit")
    assert ("1.1% more clicks" in plain, "slope" in plain) == (True, False)
    assert all(words in detailed for words in ("-0.16", "no effect on the bid", "is not the click curve"))
    assert "few-information" not in plain + detailed
