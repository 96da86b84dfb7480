"""What a daily total says of its own elasticity, where demand wanders by itself.

Each day is compared with the product's days just before it, and with what other products did on that day. So neither
a product's season nor the shop's is laid to the bid. Matrices are days by products, in float32.
"""

from typing import NamedTuple

import numpy as np

from shopbid.contracts.arrays import Bools, Floats

_WEEK_DAYS = 7
# A random walk's means over two weeks in a row differ by this many days' moves, in variance.
_DAYS_BETWEEN_WEEKS = 4.7
# The least that a product's level and the shop's are taken to wander, as shares of the guess.
_LEAST_WANDER, _LEAST_SHOP_WANDER = 0.01, 0.1
_WANDER_ROUNDS, _RARE = 3, 6
# What the shop's figure counts for in each product's own, in pairs of days or weeks.
_SHOP_PAIRS = 4
# Bids follow much of what moves demand, so evidence counts half where demand wanders this much.
_RESTLESS = 0.1
_DAY_NOISE = 0.1
_TINY = np.float32(1e-12)


# Guesses at how far counts wander, as demand does, and how far ratios between them do.
COUNT_WANDER, RATIO_WANDER = 0.05, 0.005


class Series(NamedTuple):
    totals: Floats
    exposure: Floats
    """0 on days that do not count."""
    distance: Floats
    """The log of the bid over the product's reference bid."""
    success: Floats
    """How well the product had sold by then. Bids follow that, but so does demand, whatever the bid."""
    least_noise: float
    """The lowest believable variance of a total, relative to its mean."""
    wander: float
    """A guess at the variance of the log of one week's level over the last."""


class Slopes(NamedTuple):
    """Per product, as a normal likelihood. Two unknowns confound it: the saturation, and the shop's own drift."""

    elasticity: Floats
    """At the reference bid."""
    information: Floats
    leaks: Floats
    """Two rows: how far each unknown moves each product's measured elasticity."""
    scores: Floats = np.zeros(2)
    informations: Floats = np.zeros(2)
    """These two are what the days say of the unknowns beyond that."""


def bend(distance: Floats, saturation: float) -> Floats:
    """The log of a total's growth per unit of elasticity, at this log distance from the reference bid."""
    return np.expm1(-saturation * np.clip(distance, -3, 3)) / -saturation


def measure(series: Series, elasticity: Floats, saturation: float) -> Slopes:
    """One step of Fisher scoring from this guess."""
    totals, distance, guess = series.totals, series.distance, elasticity.astype(np.float32)
    bent = bend(distance, saturation)
    due = series.exposure * np.exp(np.clip(guess * bent, -12, 8))
    shop_got, shop_due = _shop_totals(totals, due)
    due *= (shop_got + shop_got.mean() / 10 + _TINY) / (shop_due + shop_got.mean() / 10 + _TINY)
    noise, memory = _noise_and_memory(totals, due, series.least_noise, series.wander, _LEAST_WANDER)

    by_bend = guess * (distance * (1 - saturation * bent) - bent) / saturation
    weights = (due > 0) * np.sqrt(totals.sum(axis=0))
    causes = [bent, by_bend - _common_move(by_bend, weights), _common_move(bent, weights)]
    past_totals, past_due, *past = _faded_sums([totals, due, *(due * each for each in causes)], memory)
    residual, variance = (each / noise for each in _split(totals, past_totals, due, past_due))
    past_due += _TINY
    by_slope, *others = (now - before / past_due for now, before in zip(causes, past, strict=True))

    # What is left of each day's effect goes too, at the cost of what a bestseller adds to it.
    day_weight = variance.sum(axis=1, keepdims=True) + _DAY_NOISE**-2
    success = series.success - (variance * series.success).sum(axis=1, keepdims=True) / day_weight
    residual -= variance * (residual.sum(axis=1, keepdims=True) / day_weight)
    weighted = variance * success
    residual -= weighted * (_total(residual, success).sum() / (_total(weighted, success).sum() + 1)).astype(
        np.float32
    )
    variance *= 1 - variance / day_weight

    weighted = variance * by_slope
    information, score = _total(weighted, by_slope) + 1e-6, _total(residual, by_slope)
    leaks = np.array([_total(weighted, each) for each in others]) / information
    # The day effects took the shop's own response away, and what it was is the drift to expect.
    shop_score, shop_information = _shop_response(shop_got, shop_due, causes[-1], series.wander)
    return Slopes(
        elasticity + score / information,
        information,
        leaks,
        np.array([_total(residual, each).sum() for each in others]) - leaks @ score - [0, shop_score],
        np.array([_total(variance * each, each).sum() for each in others])
        - leaks**2 @ information
        + [0, shop_information],
    )


def _total(first: Floats, second: Floats) -> Floats:
    return np.einsum("dp,dp->p", first, second).astype(float)


def _split(first: Floats, second: Floats, first_due: Floats, second_due: Floats) -> tuple[Floats, Floats]:
    """How much more of two totals fell to the first than was due, and the binomial variance of that."""
    both_due = first_due + second_due + _TINY
    expected = (first + second) * first_due / both_due
    variance = expected * second_due / both_due
    return (first - expected) * (variance > 0), variance


def _shop_totals(totals: Floats, due: Floats) -> tuple[Floats, Floats]:
    """Columns of what each day brought and what was due. Busy products wander alone, so they count less."""
    total = totals.sum(axis=0)
    weight = 1 / np.sqrt(total + total.mean() + _TINY)
    return (totals @ weight)[:, None], (due @ (weight * total / (due.sum(axis=0) + _TINY)))[:, None]


def _shop_response(got: Floats, due: Floats, move: Floats, wander: float) -> tuple[float, float]:
    """The score and the information of the shop's totals on the move that all bids made together."""
    noise, memory = _noise_and_memory(got, due, 1e-6, wander, _LEAST_SHOP_WANDER)
    past_got, past_due, past_move = _faded_sums([got, due, due * move], memory)
    residual, variance = _split(got, past_got, due, past_due)
    move = move - past_move / (past_due + _TINY)
    return (_total(residual, move) / noise).item(), (_total(variance * move, move) / noise).item()


def _common_move(values: Floats, weights: Floats) -> Floats:
    """A column of how far all products have moved together, which cannot be told from the shop's own drift."""
    weights = np.minimum(weights[1:], weights[:-1])
    steps = np.einsum("dp,dp->d", np.diff(values, axis=0), weights) / (weights.sum(axis=1) + _TINY)
    return np.cumulative_sum(steps, include_initial=True)[:, None]


def _faded_sums(tables: list[Floats], memory: Floats) -> Floats:
    """For each day, the sum of the days before, each of which keeps this share of its weight a day."""
    sums = np.zeros((len(tables[0]), len(tables), *tables[0].shape[1:]), np.result_type(*tables))
    for place, table in enumerate(tables):
        sums[1:, place] = table[:-1]
    for day in range(1, len(sums)):
        sums[day] += sums[day - 1]
        sums[day] *= memory
    return sums.swapaxes(0, 1)


def _noise_and_memory(
    totals: Floats, due: Floats, least_noise: float, guess: float, least_share: float
) -> tuple[Floats, Floats]:
    """Neighbouring days show the noise, and neighbouring weeks how fast demand wanders."""
    residual, variance = _split(totals[1:], totals[:-1], due[1:], due[:-1])
    noise = np.maximum(_pooled(residual**2 / (variance + _TINY), variance > 0, 1), least_noise)

    days = len(totals) // _WEEK_DAYS * _WEEK_DAYS
    got, weekly_due = (
        each[len(each) - days :].reshape(-1, _WEEK_DAYS, each.shape[1]).sum(axis=1) for each in (totals, due)
    )
    residual, variance = _split(got[1:], got[:-1], weekly_due[1:], weekly_due[:-1])
    squares, wander = residual**2 / (variance + _TINY), np.full(len(noise), guess)
    for _ in range(_WANDER_ROUNDS):
        usual = noise + variance * wander
        # A rare jump, such as a spell out of stock, says little about the other weeks.
        excess = (np.minimum(squares, _RARE * usual) - noise) / (variance + _TINY)
        wander = np.maximum(_pooled(excess, (variance * wander / usual) ** 2, guess), least_share * guess)

    # The steady gain of a Kalman filter, at the traffic of the product's typical click.
    usual = _total(got, got) / (totals.sum(axis=0) + _TINY) / _WEEK_DAYS
    signal = wander / _DAYS_BETWEEN_WEEKS * usual / noise
    memory = 2 / (2 + signal + np.sqrt(signal**2 + 4 * signal))
    return (noise * (1 + np.median(wander) / _RESTLESS)).astype(np.float32), memory.astype(np.float32)


def _pooled(values: Floats, weights: Floats | Bools, guess: float) -> Floats:
    """Each product's weighted mean, shrunk toward the shop's."""
    sums, counts = (values * weights).sum(axis=0), weights.sum(axis=0)
    shop = (sums.sum() + guess / 10) / (counts.sum() + 1 / 10)
    return (sums + _SHOP_PAIRS * shop) / (counts + _SHOP_PAIRS)
