"""Which day's bids each day's traffic answers to: a beam search over the days on which bids were uploaded."""

import numpy as np

from shopbid.contracts.arrays import Floats, Ints, ratio
from shopbid.contracts.record import History

_WATCHED_PRODUCTS = 100
_HALF_LIFE_DAYS = 14
_BEAM_WIDTH, _BEAM_LOG_ODDS, _PLAUSIBLE_LOG_ODDS = 6, 20, 3
# Days with and without an upload that are imagined before the first, and what a day of either kind still counts.
_IMAGINED_DAYS, _HABIT_DECAY = np.array([4, 0.1]), 0.95
# Below a half, so that a shop whose traffic tells nothing is taken to upload.
_MOST_SKIP_CHANCE = 0.45
_LONG_SPELL_DAYS, _LONG_SPELL_LOG_ODDS = 4, 2
_CLICK_ELASTICITY, _FEWEST_DAILY_CLICKS = 1.2, 2
# Demand has trends of its own, so one day's clicks partly repeat what the last day's said.
_SIGNAL_WEIGHTS = np.array([1, 0.5])
# Products differ in how strongly they answer to a bid, and one that outbids every rival does not at all.
_STRENGTHS, _STRENGTH_ODDS = np.array([0, 0.5, 1, 2.5]), np.array([0.25, 0.25, 0.4, 0.1])
_SATURATION, _TAIL_FREEDOM = 1.4, 6
# For the CPC and for clicks: the clicks that show as much as the whole shop's day strays, and two products' noise.
_DAY_EFFECT_CLICKS, _SQUARES_GUESS = np.array([[15], [30]]), np.array([[0.2], [3]])
# Without a bound, a move of all bids together would pass for the whole shop's day.
_LARGEST_DAY_EFFECT = np.array([[0.05], [0.3]])


def source_days(history: History, opening_bids: Floats, approved_until: int) -> tuple[Ints, Ints]:
    """For each day, the day whose recorded bids were in force: most likely, and at the earliest that is plausible.

    `opening_bids` stand in for unrecorded ones.
    """
    watched = history.busiest(_WATCHED_PRODUCTS)
    log_bids = np.log(np.where(history.bids[:, watched] > 0, history.bids[:, watched], opening_bids[watched]))
    counted = history.ordinary[:, watched] & ~np.isnan(log_bids)
    log_bids = np.nan_to_num(log_bids)
    clicks, cost = (history.table(each, watched) for each in (history.rows.clicks, history.rows.cost))
    paid = counted & (clicks > 0) & (cost > 0)
    # Two signals a day and product: the log of the CPC, and the root of the clicks, whose noise is even.
    signals = np.stack([np.log(ratio(cost, clicks * paid, 1)), np.sqrt(clicks + 0.375)], axis=1)
    weights = np.stack([clicks * paid, counted], axis=1)

    beam = _Beam(history.days, len(watched))
    for day in range(history.days):
        if day > max(approved_until, 0) and (log_bids[beam.paths[:, day - 1]] != log_bids[day]).any():
            beam.branch(day)
            beam.weigh(signals[day], weights[day], log_bids[beam.paths[:, day], None])
        beam.remember(signals[day], weights[day], log_bids[beam.paths[:, day], None])
    # One day's word is not enough to end a long spell without uploads.
    long_behind = (beam.paths[:, -1:] < history.days - _LONG_SPELL_DAYS).any(axis=1)
    likeliest = beam.paths[np.argmax(beam.scores + _LONG_SPELL_LOG_ODDS * long_behind)]
    return likeliest, beam.paths[beam.scores > beam.scores.max() - _PLAUSIBLE_LOG_ODDS].min(axis=0)


class _Beam:
    """Paths that each give every day a source day. Path 0 always uploads, so that a mistake can be outgrown."""

    def __init__(self, days: int, products: int) -> None:
        self.paths, self.scores = np.arange(days)[None], np.zeros(1)
        # Per path: its days with and without an upload, and the weighted sums of its past log bids.
        self._habits, self._past_bids = np.zeros((1, 2)), np.zeros((1, 2, products))
        self._past_weight, self._past_signal = np.zeros((2, 2, products))

    def branch(self, day: int) -> None:
        """Every path may skip this day's upload, and path 0 and the likeliest may make it."""
        days = self._habits + _IMAGINED_DAYS
        skip_chance = np.minimum(days[:, 1] / days.sum(axis=1), _MOST_SKIP_CHANCE)
        chances = np.log([1 - skip_chance, skip_chance]).T
        parent = np.array([0, np.argmax(self.scores + chances[:, 0]), *range(len(self.paths))])
        skipped = (np.arange(len(parent)) > 1).astype(int)
        self._keep(parent)
        self.scores += chances[parent, skipped]
        self._habits = _HABIT_DECAY * self._habits + np.eye(2)[skipped]
        self.paths[2:, day] = self.paths[2:, day - 1]

    def weigh(self, signals: Floats, weights: Floats, log_bids: Floats) -> None:
        """Score the paths by one day's traffic, and drop the unlikely ones."""
        past_weight = self._past_weight
        usual, usual_bids = ratio(self._past_signal, past_weight, 1), ratio(self._past_bids, past_weight, 0)
        log_paid_share = np.minimum(usual[0] - usual_bids[np.argmax(self.scores), 0], 0)
        known = ratio(weights * past_weight, weights + past_weight, 0)
        self.scores += _fits(signals, usual, known, log_paid_share, log_bids - usual_bids)
        best = 1 + np.argsort(-self.scores[1:])[:_BEAM_WIDTH]
        likely = (self.scores[best] > self.scores.max() - _BEAM_LOG_ODDS) & (self._habits[best, 1] > 0)
        self._keep(np.append(0, best[likely]))

    def remember(self, signals: Floats, weights: Floats, log_bids: Floats) -> None:
        # The guessed response is off by more the further a bid has moved, so its distant past fades sooner.
        moved = (log_bids - ratio(self._past_bids, self._past_weight, 0))[np.argmax(self.scores)]
        decay = 0.5 ** (1 / _HALF_LIFE_DAYS) / (1 + moved**2)
        self._past_weight = decay * self._past_weight + weights
        self._past_signal = decay * self._past_signal + weights * signals
        self._past_bids = decay * self._past_bids + weights * log_bids

    def _keep(self, kept: Ints) -> None:
        self.paths, self.scores = self.paths[kept], self.scores[kept]
        self._habits, self._past_bids = self._habits[kept], self._past_bids[kept]


def _fits(signals: Floats, usual: Floats, known: Floats, log_paid_share: Floats, moves: Floats) -> Floats:
    """One day's log likelihood under each path's moves of the log bids, which are paths by signals by products."""
    change = np.stack([signals[0] - usual[0], 2 * (signals[1] / usual[1] - 1)])
    precision = known * [np.ones_like(usual[1]), usual[1] ** 2 * (usual[1] ** 2 > _FEWEST_DAILY_CLICKS)]
    # No product is so steady that it should outvote the rest.
    precision /= 1 + precision / 10
    # The further the price lies below the bid, the less either signal follows it.
    response = moves * np.exp(_SATURATION * log_paid_share) * np.array([[1], [_CLICK_ELASTICITY]])
    errors = change - _STRENGTHS[:, None, None, None] * response

    def total(values: Floats) -> Floats:
        return (precision * values).sum(axis=-1, keepdims=True)

    day_effects = total(errors[:-1]) / (total(np.ones(1)) + _DAY_EFFECT_CLICKS)
    squares = total(errors[:-1] ** 2) - day_effects * total(errors[:-1])
    day_effect = np.take_along_axis(day_effects, squares.argmin(axis=0)[None], axis=0)
    day_effect = np.clip(day_effect, -_LARGEST_DAY_EFFECT, _LARGEST_DAY_EFFECT)
    variance = (squares.min(axis=(0, 1)) + _SQUARES_GUESS) / ((precision > 0).sum(axis=1, keepdims=True) + 2)
    surprise = 1 + precision * (errors - day_effect) ** 2 / (_TAIL_FREEDOM * variance)
    likelihood = np.tensordot(_STRENGTH_ODDS, surprise ** (-(_TAIL_FREEDOM + 1) / 2), axes=1)
    fits = np.log(likelihood).sum(axis=2) - (day_effect[0] ** 2 * _DAY_EFFECT_CLICKS / variance)[..., 0] / 2
    return fits @ _SIGNAL_WEIGHTS
