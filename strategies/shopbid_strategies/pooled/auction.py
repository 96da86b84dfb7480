"""What each bid buys: clicks a day, and their cost."""

from dataclasses import dataclass, replace
from functools import cached_property

import numpy as np
from scipy.special import expit

from shopbid.contracts.arrays import Floats, Ints, ratio
from shopbid.contracts.record import Record
from shopbid_strategies.pooled.curves import CurveGuess, Curves, fit_curves
from shopbid_strategies.pooled.purchases import Purchases
from shopbid_strategies.pooled.traffic import daily_clicks

# Only the busiest products have enough clicks to show curves of their own.
_PANEL_CLICKS, _PANEL_CLICKS_A_DAY = 5, 1 / 14
_PANEL_PRODUCTS = 20_000
# A steeper curve has more profit at stake, so a doubtful elasticity is taken this many deviations higher.
_OPTIMISM = 0.3
# Where the CPC follows the bid as closely as this, it says little about the rivals.
_LEAST_SLACK = 0.1
_SECOND_PRICE_LOG_ODDS = -0.5
# The log of one more click's cost over the bid, as a mean and a variance: at second prices, and elsewhere.
_SECOND_PRICE_MARKUP, _OTHER_MARKUP = (0, 0.05**2), (0.3, 0.3**2)
# Slopes on the logs of the reference bid, the usual reward, the share of the bid that is paid, and the clicks.
_CLICK_GUESS = CurveGuess(
    elasticity=1.05,
    slopes=(-0.25, 0.25, 1, 0),
    sds=(0.3, 0.15, 0.12, 1, 0.03),
    spread=0.42,
    saturation=0.6,
    least_noise=1,
)
_CPC_GUESS = CurveGuess(
    elasticity=1,
    slopes=(0, 0, 1, 0),
    sds=(0.3, 0.15, 0.1, 1.5, 0.05),
    spread=0.1,
    saturation=0,
    least_noise=1e-3,
)


@dataclass(frozen=True)
class Auction:
    reference_bid: Floats
    """Around which each product's curves are drawn: its mean bid of the last weeks."""
    unrecorded_bid: Floats
    """What the bid must have been before the first recorded one; NaN if no click tells."""
    clicks: Floats
    cpc: Floats
    """These two are at the reference bid."""
    click_curves: Curves
    cpc_curves: Curves

    def clicks_at(self, bids: Floats) -> Floats:
        return self.clicks * self.click_curves.growth(np.log(bids / self.reference_bid))

    def cpc_at(self, bids: Floats) -> Floats:
        cpc = self.cpc * self.cpc_curves.growth(np.log(bids / self.reference_bid))
        return np.minimum(cpc, bids * np.maximum(self.cpc / self.reference_bid, 1))

    def elasticity_at(self, bids: Floats) -> Floats:
        distance = np.clip(np.log(bids / self.reference_bid), -1, 1)
        return self.click_curves.elasticity * np.exp(-self.click_curves.saturation * distance)

    def bid_for(self, reward_per_click: Floats, reward_elasticity: float) -> Floats:
        """The bid at which one more click costs this much."""
        marginal_cost, steepness = self._marginal_cost
        reward = np.maximum(reward_per_click, 0)
        marginal_reward = reward * np.maximum(1 + reward_elasticity / self.click_curves.elasticity, 0.4)
        gap = marginal_reward / marginal_cost
        bids = self.reference_bid * gap ** (1 / (steepness - reward_elasticity))
        # Even at today's discount on the bid, the average click must not cost more than it earns.
        return np.minimum(bids, reward / np.clip(self.cpc / self.reference_bid, 0.5, 1))

    @cached_property
    def _marginal_cost(self) -> tuple[Floats, Floats]:
        """The cost of one more click at the reference bid, and its elasticity."""
        clicks, cpc = self.click_curves, self.cpc_curves
        markup = cpc.elasticity / (clicks.elasticity + _OPTIMISM * np.sqrt(clicks.variance))
        steepness = cpc.elasticity + (clicks.saturation - cpc.saturation) * markup / (1 + markup)
        over_bid = self.cpc * (1 + markup) / self.reference_bid
        otherwise = 1 - self._chance_of_second_price(over_bid, markup)
        return self.reference_bid * over_bid**otherwise, 1 + otherwise * np.clip(steepness - 1, 0, 1)

    def _chance_of_second_price(self, over_bid: Floats, markup: Floats) -> float:
        """In a true second-price auction one more click costs exactly the bid, whatever the curves."""
        spend = self.clicks * self.cpc
        weights = spend / np.maximum(spend.sum(), 1e-12)
        mean, sensitivity = weights @ np.log(over_bid), weights @ (markup / (1 + markup))
        doubt = sensitivity**2 * (self.click_curves.shop_variance + self.cpc_curves.shop_variance)
        second_price, other = (
            -((mean - centre) ** 2 / (variance + doubt) + np.log(variance + doubt)) / 2
            for centre, variance in (_SECOND_PRICE_MARKUP, _OTHER_MARKUP)
        )
        return float(expit(_SECOND_PRICE_LOG_ODDS + second_price - other))


def fit_auction(record: Record, log_price: Floats, usual_reward: Floats) -> Auction:
    """`usual_reward` is what a click on such a product earns, which tells what its rivals are likely to bid."""
    bought, usual_reward = Purchases(record), np.fmax(usual_reward, 2 * record.billable_unit)
    recent_bid = bought.recent_bid()
    reference = np.where(recent_bid > 0, recent_bid, usual_reward / 2)
    paid_share = bought.paid_share(log_price, reference)
    unrecorded_bid = bought.unrecorded_cpc / paid_share
    reference = np.where(np.isnan(recent_bid) & (unrecorded_bid > 0), unrecorded_bid, reference)
    usual_cpc = paid_share * reference

    busy, weights = _busiest(bought.clicks, bought.days), np.sqrt(bought.clicks) + 1e-6

    def design(bid: Floats, share: Floats) -> Floats:
        traits = np.log([bid, usual_reward, share, 1 + bought.clicks])
        return np.vstack([np.ones(len(bid)), _within_panel(traits, busy, bought.clicks[busy])])

    # The further prices lie below the bids, the less they follow them.
    discount = max(1 - float(ratio(weights @ paid_share, weights.sum(), 1)), 0)
    guess = replace(_CPC_GUESS, elasticity=1 - 0.6 * discount, saturation=discount)
    cpc_curves = fit_curves(
        bought.cpc_panel(busy, reference, usual_cpc), design(reference, paid_share), guess
    )
    buying_bid = np.where(bought.buying_bid > 0, bought.buying_bid, reference)
    cpc = paid_share * buying_bid / cpc_curves.growth(np.log(buying_bid / reference))

    # Before the first recorded bid, the price of a click tells what the bid must have been.
    dearer = np.where(unrecorded_bid > 0, bought.unrecorded_cpc / cpc, 1)
    stand_in = reference * dearer ** (1 / np.clip(cpc_curves.elasticity, 0.5, 1))
    latest = cpc_curves.levels[-1]
    cpc[busy] = np.where(latest > 0, usual_cpc[busy] * latest, cpc[busy])

    # Bidding against rivals who are 10% keener is like bidding 10% less.
    rivals, panel = _past_rivals(cpc_curves, busy), bought.click_panel(busy, reference, stand_in)
    panel, standing = replace(panel, distance=panel.distance - rivals), reference.copy()
    standing[busy] *= np.exp(rivals.mean(axis=0))
    # A shop that pays much for what its clicks earn is probably far up its curves.
    overpaid = ratio(weights @ np.log(2 * usual_cpc / usual_reward), weights.sum(), 0)
    guess = replace(
        _CLICK_GUESS, elasticity=_CLICK_GUESS.elasticity * float(np.exp(-0.4 * np.clip(overpaid, -2, 2)))
    )
    click_curves = fit_curves(panel, design(standing, cpc / reference), guess)
    clicks = daily_clicks(record.history, click_curves, reference, stand_in, log_price)
    unrecorded_bid = np.where(unrecorded_bid > 0, stand_in, np.nan)
    return Auction(reference, unrecorded_bid, clicks, cpc, click_curves, cpc_curves)


def _past_rivals(cpc: Curves, panel: Ints) -> Floats:
    """Per day: the log of the rivals' bids over today's. The part of the CPC that is not the bid's is theirs."""
    levels = np.log(np.maximum(cpc.levels, 1e-6))
    slack = np.maximum(1 - cpc.elasticity[panel], 0).astype(np.float32)
    return np.clip((levels - levels[-1]) * slack / (slack**2 + _LEAST_SLACK**2), -1.5, 1.5)


def _busiest(clicks: Floats, days: int) -> Ints:
    busy = np.flatnonzero(clicks >= max(_PANEL_CLICKS, _PANEL_CLICKS_A_DAY * days))
    return np.sort(busy[np.argsort(-clicks[busy], kind="stable")[:_PANEL_PRODUCTS]])


def _within_panel(traits: Floats, panel: Ints, clicks: Floats) -> Floats:
    """Traits centred on the panel and held to its range, beyond which nothing was learned."""
    if not len(panel):
        return np.zeros_like(traits)
    known = traits[:, panel]
    centre = np.average(known, axis=1, weights=np.sqrt(clicks))
    return np.clip(traits, known.min(axis=1)[:, None], known.max(axis=1)[:, None]) - centre[:, None]
