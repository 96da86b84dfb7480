"""Estimate rivals' bids and the reserves from the order of the ads and the price paid (Mirza, section 6).

Click-through weights are hidden, so everything is measured as the own bid that would tie with it. Per query,
each rival and both reserves have a distribution over a ladder of such bids.
"""

import numpy as np

from shopbid.contracts.arrays import Floats, Ints, ratio
from shopbid_simulation.tac import rules
from shopbid_simulation.tac.population import systematic_draws
from shopbid_simulation.tac.rules import ADVERTISERS, QUERIES, SLOTS, Briefing, Report
from shopbid_simulation.tac.setting import draw_within

LADDER = np.geomspace(0.1, 6, 100)

_RIVALS = slice(0, ADVERTISERS - 1)
_OWN, _RESERVE, _PROMOTED_RESERVE = range(ADVERTISERS - 1, ADVERTISERS + 2)
_QUERY = np.arange(QUERIES)
_SCENARIOS = 64
# Before any evidence, a rival bids about this share of what a plain click is worth.
_PRIOR_SHARE = 0.3
_PRIOR_SPREAD = 0.35
# How a bid moves in a day: the chance of each kind of move, and its deviation in logarithms.
_MOVES = ((0.93, 0.018), (0.067, 0.05), (0.003, 0.3))
# No observation rules anything out for good, since spend limits can blur the order and the price.
_DOUBT = 1e-6


def _normalised(mass: Floats) -> Floats:
    return mass / mass.sum(axis=-1, keepdims=True)


def _around(bids: Floats, spread: float) -> Floats:
    return _normalised(np.exp(-0.5 * (np.log(LADDER / bids[..., None]) / spread) ** 2))


def _exactly(bids: Floats) -> Floats:
    rung = np.abs(np.log(LADDER / np.fmax(bids, LADDER[0])[:, None])).argmin(axis=1)
    return np.eye(len(LADDER))[rung]


def below(mass: Floats) -> Floats:
    """Per rung, the mass on lower ones. A tie counts half."""
    return np.cumsum(mass, axis=-1) - mass / 2


def _above(mass: Floats) -> Floats:
    return below(mass[..., ::-1])[..., ::-1]


_DAILY_MOVE = np.sum([chance * _around(LADDER, spread) for chance, spread in _MOVES], axis=0)


class RivalModel:
    def __init__(self, briefing: Briefing, random: np.random.Generator) -> None:
        self._promoted_slots, self._random = briefing.promoted_slots, random
        self._beliefs: Floats = np.ones((QUERIES, _PROMOTED_RESERVE + 1, len(LADDER)))
        usual_bids = _PRIOR_SHARE * rules.UNIT_PROFIT * rules.BASE_CONVERSION
        self._beliefs[:, _RIVALS] = _around(usual_bids, _PRIOR_SPREAD)[:, None]
        weight = draw_within(rules.AD_EFFECT_RANGE, _SCENARIOS, random) ** briefing.squashing
        reserve = draw_within(rules.RESERVE_RANGE, _SCENARIOS, random)
        promoted_reserve = reserve + random.uniform(0, rules.PROMOTED_RESERVE_SPREAD, reserve.shape)
        for node, scores in ((_RESERVE, reserve), (_PROMOTED_RESERVE, promoted_reserve)):
            self._beliefs[:, node] = _around(scores / weight, 0.1).mean(axis=0)

    def observe(self, bids: Floats, report: Report) -> None:
        beliefs = self._beliefs
        beliefs[:, _RIVALS] = beliefs[:, _RIVALS] @ _DAILY_MOVE
        beliefs[:, _OWN] = _exactly(bids)
        beliefs += _DOUBT / len(LADDER)
        price = _exactly(ratio(report.cost, report.clicks))
        order, ranked = self._ranking(report, price)
        self._learn_from_price(report, price, order)
        in_order = _QUERY[:, None], order
        beliefs[in_order] = _given_order(beliefs[in_order], ranked)
        self._beliefs = _normalised(beliefs)

    def thresholds(self, days_ahead: int) -> Ints:
        """Scenarios of the rung to beat for each place, which is also its price: queries by scenarios by places.

        Place 0 is the promoted slot, and places 1 to 5 are the ordinary ones.
        """
        beliefs = self._beliefs.copy()
        for _ in range(days_ahead):
            beliefs[:, _RIVALS] = beliefs[:, _RIVALS] @ _DAILY_MOVE
        rungs = self._random.permuted(systematic_draws(beliefs, _SCENARIOS, self._random), axis=-1)
        rungs = rungs.swapaxes(1, 2)
        best_rivals = -np.sort(-rungs[..., _RIVALS], axis=-1)[..., :SLOTS]
        ordinary = np.maximum(best_rivals, rungs[..., _RESERVE, None])
        promoted = np.maximum(ordinary[..., 0], rungs[..., _PROMOTED_RESERVE])
        return np.dstack([promoted if self._promoted_slots else ordinary[..., 0], ordinary])

    def _ranking(self, report: Report, price: Floats) -> tuple[Ints, Ints]:
        """Rivals, own bid and reserve from high to low, and for how many of them the order is known."""
        position = np.column_stack([report.positions, np.full(QUERIES, np.nan)])
        position[report.advertisers_seen < SLOTS, _RESERVE] = SLOTS + 1
        # The last ad is priced by someone unseen: take whoever is most likely to be there.
        beliefs = self._beliefs[:, :_PROMOTED_RESERVE]
        at_price = np.einsum("qnr,qr->qn", beliefs / below(beliefs), price)
        last = (report.position == SLOTS) & (report.clicks > 0)
        position[last, np.where(np.isnan(position), at_price, -1).argmax(axis=1)[last]] = SLOTS + 1
        return np.argsort(position, axis=1), np.isfinite(position).sum(axis=1)

    def _learn_from_price(self, report: Report, price: Floats, order: Ints) -> None:
        """The price is the next bid down or, for a promoted ad, the promoted reserve if that is higher."""
        beliefs, promoted = self._beliefs, report.promoted_impressions > 0
        next_down = order[_QUERY, np.minimum((order == _OWN).argmax(axis=1) + 1, _RESERVE)]
        rival, reserve = beliefs[_QUERY, next_down], beliefs[:, _PROMOTED_RESERVE]

        def given_other(other: Floats) -> Floats:
            at_price, under = (np.sum(mass * price, axis=1, keepdims=True) for mass in (other, below(other)))
            return price * under + _above(price) * at_price

        paid = report.clicks > 0
        rival_evidence = np.where(promoted[:, None], given_other(reserve), price)
        beliefs[paid, next_down[paid]] = _normalised(rival * rival_evidence)[paid]
        reserve *= np.where((paid & promoted)[:, None], given_other(rival), 1)
        reserve *= np.where(((report.position == 1) & ~promoted)[:, None], below(beliefs[:, _OWN]), 1)


def _given_order(beliefs: Floats, ranked: Ints) -> Floats:
    """Condition on the first `ranked` bids falling in order and the rest lying lower, by a pass each way."""
    unranked = (np.arange(beliefs.shape[1]) >= ranked[:, None])[..., None]
    lower = np.where(unranked, below(beliefs), 1)
    all_lower = lower.prod(axis=1)
    from_above, from_below = np.ones((2, *beliefs.shape))
    for place in range(1, ranked.max()):
        from_above[:, place] = _above(beliefs[:, place - 1] * from_above[:, place - 1])
    for place in reversed(range(ranked.max())):
        after = min(place + 1, beliefs.shape[1] - 1)
        chained = below(beliefs[:, after] * from_below[:, after])
        from_below[:, place] = np.where((place >= ranked - 1)[:, None], all_lower, chained)
    last = (beliefs * from_above)[_QUERY, ranked - 1] * all_lower
    return beliefs * np.where(unranked, _above(last[:, None] / lower), from_above * from_below)
