"""The four UCB1 bandits of the thesis (section 2.5): adjusted or original, per product or per bucket."""

from functools import cached_property
from typing import Annotated, Literal

import numpy as np
from pydantic import AfterValidator, Field

from shopbid.config.fields import Money, Section
from shopbid.contracts.arrays import Bools, Floats, Ints, ratio
from shopbid.contracts.columns import TEXT_COLUMNS
from shopbid.contracts.record import Record
from shopbid.contracts.spelling import suggest
from shopbid.contracts.strategy import Proposal
from shopbid_strategies.thesis.arms import Arms, Plays, ladder, next_rung, on_unit
from shopbid_strategies.thesis.buckets import assign_buckets
from shopbid_strategies.thesis.estimates import cpc_to_bid, daily_clicks, printed_rate, shrunk_rate
from shopbid_strategies.thesis.model import change_worth
from shopbid_strategies.thesis.players import Buckets, Individuals, Players

# The default arms cost between these shares of the reward per click.
_LOWEST_SHARE = 0.3
_HIGHEST_SHARE = 0.7
# The square root of the default exploration parameter, as a share of the daily reward.
_EXPLORATION_SHARE = 0.1
# Below this, the term follows the clicks' Poisson noise, so that one lucky click does not settle the choice.
_NOISY_DAILY_CLICKS = 5
# What a day on an untried arm teaches, as a share of the daily reward. It only ranks changes.
_LESSON_SHARE = 0.05
_QUIET_DAILY_CLICKS = 0.01
_BUCKET_SOURCES = ("tree", "all", *TEXT_COLUMNS)


def _known_source(name: str) -> str:
    if name not in _BUCKET_SOURCES:
        raise ValueError(f"must be tree, all or a catalogue column; {suggest(name, _BUCKET_SOURCES)}")
    return name


class Ucb1Options(Section):
    arms: Annotated[tuple[Money, ...], Field(min_length=1, max_length=50)] | None = Field(
        None,
        description="The bids to choose from, first tried in this order. By default scaled per product.",
        examples=[[0.05, 0.1, 0.15, 0.2, 0.25]],
    )
    exploration: float | None = Field(
        None,
        ge=0,
        description="UCB1's exploration parameter. By default it is scaled to each product's daily reward.",
        examples=[0.3],
    )
    variant: Literal["adjusted", "original"] = Field(
        "adjusted", description="adjusted shares one conversion rate among the arms; original does not."
    )
    pooling: Literal["individual", "bucket"] = Field(
        "individual", description="Whether each product learns its own bid, or each bucket learns one."
    )
    buckets: Annotated[str, AfterValidator(_known_source)] = Field(
        "tree", description="With bucket pooling: tree, all for one bucket, or a catalogue column."
    )
    min_bucket: int = Field(5, ge=1, description="The fewest training products in a bucket of the tree.")
    refit_days: int = Field(28, ge=1, description="The days between two fits of the tree.")

    @property
    def as_printed(self) -> bool:
        return self.arms is not None and self.exploration is not None


class Ucb1Strategy:
    Options = Ucb1Options

    def __init__(self, options: Ucb1Options) -> None:
        self._options = options

    def propose(self, record: Record, left_out: Bools | None = None) -> Proposal:
        """`left_out` marks products that get their bids elsewhere, and so do not play their bucket's arm."""
        options, products = self._options, record.products
        if options.pooling == "individual":
            return _Round(record, options, Individuals()).proposal({})
        playing = products.eligible & (products.sale_profit > 0) & np.isnan(products.pinned_bid)
        playing &= ~(products.excluded | products.holdout | (False if left_out is None else left_out))
        bucket = assign_buckets(record, options.buckets, options.min_bucket, options.refit_days)
        return _Round(record, options, Buckets(bucket, playing)).proposal({"bucket": bucket.astype(float)})


class _Round:
    """One day's choice. Arrays are per player, and matrices are slots by players."""

    def __init__(self, record: Record, options: Ucb1Options, players: Players) -> None:
        self.record, self.options, self.players = record, options, players
        self.mean = players.mean
        self.sale_profit = np.fmax(record.products.sale_profit, 0)
        self.rate = (printed_rate if options.as_printed else shrunk_rate)(record, players)
        self.uplift = self.mean(record.uplift)
        self.listed_reward = self.rate * self.mean(self.sale_profit) * self.uplift
        self.paid_share = cpc_to_bid(record.history)
        self.arms = self._arms()
        self.bids, self.usable = self.arms.slots()
        self.plays = Plays(record.history, players.spread(np.where(self.usable, self.bids, np.nan)))
        self.days = self.mean(self.plays.days())
        self.clicks = self.mean(self.plays.sum(record.history.rows.clicks))

    def _arms(self) -> Arms:
        products, unit = self.record.products, self.record.billable_unit
        min_bid, max_bid = self.mean(products.min_bid), self.mean(products.max_bid)
        if self.options.arms is not None:
            return Arms.between(np.unique(on_unit(self.options.arms, unit)), min_bid, max_bid)
        break_even = ratio(self.listed_reward, self.mean(self.paid_share), 0)
        highest = np.clip(np.minimum(_HIGHEST_SHARE * break_even, self.listed_reward), min_bid, max_bid)
        return Arms.between(ladder(unit), np.maximum(_LOWEST_SHARE * break_even, min_bid), highest)

    @cached_property
    def reward(self) -> Floats:
        """Per click. A bucket's sale earns the mean of its sales on the arms, once there is one."""
        if isinstance(self.players, Individuals) or not self.options.as_printed:
            return self.listed_reward
        rows = self.record.history.rows
        sales = self.plays.sum(rows.conversions * rows.trusted).sum(axis=0)
        earned = ratio(self.mean(sales * self.sale_profit), self.mean(sales), self.mean(self.sale_profit))
        return self.rate * earned * self.uplift

    def _daily_profits(self) -> Floats:
        """Per arm: equation 2.5 if adjusted, and the mean of the profits that it brought if original."""
        history = self.record.history
        rows = history.rows
        if self.options.variant == "adjusted":
            income = self.clicks * self.reward
        else:
            # Conversions that cannot be seen, or not yet, are filled in at the estimated rate.
            seen = rows.trusted * (1 if self.options.as_printed else history.maturity[rows.day])
            unseen = rows.clicks * (1 - seen) * self.players.spread(self.rate)[rows.product]
            sales = self.plays.sum(rows.conversions * rows.trusted + unseen)
            income = self.mean(sales * self.sale_profit) * self.uplift
        pays_the_arm = self.options.as_printed and self.options.variant == "adjusted"
        cost = self.clicks * self.bids if pays_the_arm else self.mean(self.plays.sum(rows.cost))
        return ratio(income - cost, self.days, 0)

    def _first_untried(self, untried: Bools) -> Ints:
        """Given arms go in their order. Rungs go by nearness to the bid, or else to the middle."""
        if self.options.arms is not None:
            _, place = np.unique(on_unit(self.options.arms, self.record.billable_unit), return_index=True)
            turn = place[np.searchsorted(self.arms.rungs, self.bids)]
        else:
            current = self.mean(self.record.bids)
            start = np.where(current > 0, current, (self.bids[0] + self.bids[-1]) / 2)
            turn = np.abs(np.log(self.bids / start))
        return np.where(untried, turn, np.inf).argmin(axis=0)

    def _exploration(self, rounds: Floats) -> Floats | float:
        if self.options.exploration is not None:
            return self.options.exploration
        clicks = self.clicks.sum(axis=0) / rounds
        return (_EXPLORATION_SHARE * self.reward) ** 2 * clicks * (clicks + _NOISY_DAILY_CLICKS)

    def _best(self, bounds: Floats) -> Ints:
        """Rungs tie when none has had a click, and then the highest has the best chance of one."""
        bounds = np.where(self.usable, bounds, -np.inf)
        if self.options.arms is None:
            return len(bounds) - 1 - bounds[::-1].argmax(axis=0)
        return bounds.argmax(axis=0)

    def proposal(self, figures: dict[str, Floats]) -> Proposal:
        record, spread = self.record, self.players.spread
        rounds = np.maximum(self.days.sum(axis=0), 1)
        profit = self._daily_profits()
        bonus = np.sqrt(ratio(self._exploration(rounds) * np.log(rounds), self.days, 0))
        untried = self.usable & (self.days == 0)
        trying = untried.any(axis=0)
        slot = np.where(trying, self._first_untried(untried), self._best(profit + bonus))

        def chosen(matrix: Floats) -> Floats:
            return spread(matrix[slot, np.arange(len(slot))])

        target, reward = chosen(self.bids), spread(self.reward)
        if self.options.arms is None:
            if record.max_step is not None:
                lowest, highest = spread(self.bids[0]), spread(self.bids[-1])
                target = next_rung(target, record.bids, lowest, highest, self.arms.rungs, record.max_step)
            # A bucket's bid may be more than a click on its cheapest products earns.
            target = np.minimum(target, spread(self.rate) * self.sale_profit * record.uplift)
        gain = change_worth(record.bids, target, reward / self.paid_share, 1.0) * self.paid_share
        lesson = _LESSON_SHARE * reward / np.sqrt(1 + chosen(self.days))
        return Proposal(
            target=target,
            reason=np.array(["ucb1", "ucb1-untried"], dtype=object)[
                spread(trying.astype(float)).astype(np.intp)
            ],
            figures={
                "conversion_rate": spread(self.rate),
                "reward_per_click": reward,
                "cpc_to_bid": self.paid_share,
                "arm": chosen(self.bids),
                "arm_days": chosen(self.days),
                "arm_daily_profit": chosen(profit),
                "arm_bonus": chosen(bonus),
                **figures,
            },
            priority=(gain + lesson) * (daily_clicks(record.history) + _QUIET_DAILY_CLICKS),
        )
