"""A whole game: the days in order, and the reports that reach each advertiser two days before they can act."""

from collections.abc import Callable, Sequence
from dataclasses import dataclass
from typing import Any, Protocol

import numpy as np

from shopbid.contracts.arrays import Bools, Floats, Ints, ratio
from shopbid_simulation.tac import rules, users
from shopbid_simulation.tac.auction import NOBODY
from shopbid_simulation.tac.rules import ADVERTISERS, DAYS, PRODUCTS, QUERIES, Bids, Briefing, Report
from shopbid_simulation.tac.setting import Setting
from shopbid_simulation.tac.trading import Trade, TradingDay, Visits, draw_visits

REPORT_DELAY_DAYS = 2


class Agent(Protocol):
    def read(self, report: Report) -> None:
        """Reports come in order of day. The one on day d comes before the bids for day d + 2."""

    def bid(self, day: int) -> Bids: ...


Entrant = Callable[[Briefing, np.random.Generator], Agent]


@dataclass(frozen=True, eq=False)
class GameLog:
    """The truth about a finished game, for scoring and study. No agent sees it."""

    setting: Setting
    agents: Sequence[Agent]
    bids: Floats
    """Days by advertisers by queries."""
    reports: Sequence[Sequence[Report]]
    """Days by advertisers."""
    searches: Ints
    """Days by queries."""
    populations: Ints
    """At the start of each day, and after the last."""

    def daily(self, field: str) -> Floats:
        """A field of the reports, as days by advertisers by queries."""
        return np.array([[getattr(report, field) for report in day] for day in self.reports])

    def total(self, field: str) -> Floats:
        return self.daily(field).sum(axis=(0, 2))

    @property
    def scores(self) -> Floats:
        return self.total("revenue") - self.total("cost")


def play(entrants: Sequence[Entrant], setting: Setting, seed: Any) -> GameLog:
    """Games with the same seed share their bursts, whoever plays."""
    for_bursts, random, *for_agents = np.random.default_rng(seed).spawn(2 + ADVERTISERS)
    agents = [
        enter(briefing, own)
        for enter, briefing, own in zip(entrants, setting.briefings, for_agents, strict=True)
    ]
    bursts = draw_bursts(for_bursts) & setting.bursts
    population = users.nobody_searching()
    for burst in bursts[: users.VIRTUAL_DAYS]:
        population = users.next_day(population, 0, burst, random.binomial)

    sales: list[Floats | Ints] = list(np.array([briefing.opening_sales for briefing in setting.briefings]).T)
    reports: list[list[Report]] = []
    amounts, searches, populations = [], [], [population]
    for day, burst in enumerate(bursts[users.VIRTUAL_DAYS :]):
        if day >= REPORT_DELAY_DAYS:
            for agent, report in zip(agents, reports[day - REPORT_DELAY_DAYS], strict=True):
                agent.read(report)
        bids = [agent.bid(day) for agent in agents]
        visits = draw_visits(population, setting.continuation, random)
        trading = TradingDay(setting, bids, np.sum(sales[1 - rules.WINDOW_DAYS :], axis=0), visits)
        trade = trading.trade()
        reports.append(_reports(day, setting, visits, trade, trading.ads, random))
        sales.append(np.bincount(trade.advertiser[trade.sold], minlength=ADVERTISERS))
        population = users.next_day(population, _buyers(visits, trade), burst, random.binomial)
        amounts.append([own.amounts for own in bids])
        searches.append(np.bincount(visits.query, minlength=QUERIES))
        populations.append(population)
    return GameLog(setting, agents, np.array(amounts), reports, np.array(searches), np.array(populations))


def draw_bursts(random: np.random.Generator) -> Bools:
    """Days, the virtual ones first, by products."""
    calm_days, bursts = np.full(PRODUCTS, users.BURST_MEMORY_DAYS), []
    for draw in random.random((users.VIRTUAL_DAYS + DAYS, PRODUCTS)):
        bursts.append(draw < users.burst_chance(calm_days))
        calm_days = users.calm_days_after(calm_days, bursts[-1])
    return np.array(bursts)


def _buyers(visits: Visits, trade: Trade) -> Ints:
    search = trade.search[trade.sold]
    cell = (visits.state[search] - users.F0) * PRODUCTS + visits.product[search]
    return np.bincount(cell, minlength=3 * PRODUCTS).reshape(3, PRODUCTS)


def _reports(
    day: int, setting: Setting, visits: Visits, trade: Trade, ads: Floats, random: np.random.Generator
) -> list[Report]:
    def summed(cell: Ints, values: Any) -> Floats:
        return np.bincount(cell, values, ADVERTISERS * QUERIES).reshape(ADVERTISERS, QUERIES).astype(float)

    page, slot = np.nonzero(trade.pages.advertiser != NOBODY)
    shown = trade.pages.advertiser[page, slot] * QUERIES + trade.page_query[page]
    views = np.bincount(trade.page, minlength=len(trade.page_query))
    sampled = _sample_of_pages(views, trade.page_query, random)[page]
    impressions = summed(shown, views[page])
    sampled_position = ratio(summed(shown, sampled * (slot + 1)), summed(shown, sampled))

    clicked = trade.advertiser * QUERIES + visits.query[trade.search]
    revenue = np.array([own.revenue for own in setting.briefings])[
        trade.advertiser, visits.product[trade.search]
    ]
    columns = {
        "impressions": impressions,
        "promoted_impressions": summed(shown, views[page] * trade.pages.promoted[page, slot]),
        "clicks": summed(clicked, None),
        "cost": summed(clicked, trade.price),
        "conversions": summed(clicked, trade.sold),
        "revenue": summed(clicked, trade.sold * revenue),
        "position": ratio(summed(shown, views[page] * (slot + 1)), impressions),
    }
    return [
        Report(
            day,
            **{name: values[advertiser] for name, values in columns.items()},
            rival_positions=sampled_position[rivals].T,
            rival_ads=ads[:, rivals].astype(int),
        )
        for advertiser, rivals in enumerate(~np.eye(ADVERTISERS, dtype=bool))
    ]


def _sample_of_pages(views: Ints, page_query: Ints, random: np.random.Generator) -> Ints:
    """How often each distinct page is among its query's sample."""
    sampled = np.minimum(views, rules.SAMPLED_PAGES)
    for query in np.flatnonzero(np.bincount(page_query) > 1):
        own = page_query == query
        sampled[own] = random.multivariate_hypergeometric(
            views[own], min(int(views[own].sum()), rules.SAMPLED_PAGES)
        )
    return sampled
