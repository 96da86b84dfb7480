"""What each bid buys: clicks a day, and their cost."""

from dataclasses import dataclass
from functools import cached_property

import numpy as np

from shopbid.contracts.arrays import Floats
from shopbid.contracts.record import Record
from shopbid.contracts.special import ndtr
from shopbid_strategies.pooled.curves import Curves, fit_curves
from shopbid_strategies.pooled.panel import Panel
from shopbid_strategies.pooled.prices import Prices, fit_prices
from shopbid_strategies.pooled.sources import sources
from shopbid_strategies.pooled.traffic import daily_clicks

# Of what a click on such a product earns.
_USUAL_BID_SHARE = 0.6
_RIVALS_INSIGHT = 0.25
# The weight of pure second prices, against that of each unit of the first-price share.
_SECOND_PRICE_WEIGHT = 0.15
_LEAST_SHARE_SD = 0.005
_LEAST_UNPAID_SHARE = 0.15
_NEWTON_STEPS = 2


@dataclass(frozen=True)
class Auction:
    prices: Prices
    curves: Curves
    clicks: Floats
    """At the reference bid."""

    @property
    def reference_bid(self) -> Floats:
        return self.prices.reference_bid

    def clicks_at(self, bids: Floats) -> Floats:
        return self.clicks * self.curves.growth(np.log(bids / self.reference_bid))

    def cpc_at(self, bids: Floats) -> Floats:
        return bids * self.prices.share_at(bids)

    def elasticity_at(self, bids: Floats) -> Floats:
        distance = np.clip(np.log(bids / self.reference_bid), -1, 1)
        return self.curves.elasticity * np.exp(-self.curves.saturation * distance)

    def bid_for(self, reward_per_click: Floats, reward_elasticity: float) -> Floats:
        """The bid at which one more click costs this much."""
        reward, saturation = np.maximum(reward_per_click, 0), self.curves.saturation
        marginal_reward = reward * np.maximum(1 + reward_elasticity / self.curves.elasticity, 0.4)
        goal = np.log(np.maximum(marginal_reward / self.reference_bid, 1e-9))
        distance, usual_markup = np.zeros(len(reward)), self.first_price_share / self.curves.elasticity
        for _ in range(_NEWTON_STEPS):
            markup = usual_markup * np.exp(saturation * np.clip(distance, -3, 3))
            excess = (1 - reward_elasticity) * distance + np.log1p(markup) - goal
            distance -= excess / (1 - reward_elasticity + saturation * markup / (1 + markup))
        return np.minimum(self.reference_bid * np.exp(distance), reward)

    @cached_property
    def first_price_share(self) -> Floats:
        """One more click costs the bid times 1 + this / elasticity: 0 at second prices, and 1 at first prices."""
        paid, curves = self.prices.paid_share, self.curves
        own = paid * self.prices.elasticity - curves.elasticity * (1 - paid)
        spend = self.clicks * paid * self.reference_bid + 1e-12
        spend /= spend.sum()
        variance = (
            (spend @ (curves.elasticity * (1 - paid))) ** 2 * curves.shop_variance
            + spend**2 @ ((1 - paid) ** 2 * curves.variance)
            + (spend @ (paid * (1 - paid))) ** 2 * self.prices.slack_variance
        )
        shop = _believed_share(float(spend @ own), float(np.sqrt(variance + _LEAST_SHARE_SD**2)))
        # The nearer the shop is to second prices, the more a product's own departure from it is only noise.
        return np.maximum(shop + min(2 * shop, 1) * (own - spend @ own), 0)


def _believed_share(mean: float, sd: float) -> float:
    """The mean of a normal estimate, given that the share is never negative and often exactly 0."""
    score = max(mean / sd, -5)
    above, density = ndtr(score), np.exp(-(score**2) / 2) / np.sqrt(2 * np.pi)
    return float(sd * (score * above + density) / (above + _SECOND_PRICE_WEIGHT * density / sd))


def fit_auction(record: Record, log_price: Floats, usual_reward: Floats) -> Auction:
    """`usual_reward` is what a click on such a product earns, which tells what its rivals are likely to bid."""
    panel, usual_bid = Panel(record.history), np.fmax(_USUAL_BID_SHARE * usual_reward, record.billable_unit)
    prices = fit_prices(record, panel, log_price, usual_bid)
    curves = fit_curves(
        list(sources(panel, prices)), panel.products, *_standing(panel, prices, usual_bid, log_price)
    )
    return Auction(prices, curves, daily_clicks(record.history, curves, prices, log_price))


def _standing(panel: Panel, prices: Prices, usual_bid: Floats, log_price: Floats) -> tuple[Floats, Floats]:
    """How each product's bid stands to its rivals', as the height and the traits that `fit_curves` takes."""
    # Rivals see the price, but little else of what makes this shop's product sell.
    appeal = np.log(usual_bid) - log_price / 2
    rival_bid = usual_bid * np.exp((_RIVALS_INSIGHT - 1) * (appeal - panel.mean(appeal)))
    height = np.clip(np.log(prices.reference_bid / rival_bid), -1.5, 1.5)
    # Where more of such a bid is paid, rivals are closer, and more clicks are left to win.
    paid = prices.share_at(rival_bid)
    closeness = paid / max(1 - panel.mean(paid), _LEAST_UNPAID_SHARE)
    return height, np.array([_within_panel(each, panel) for each in (height, closeness)])


def _within_panel(trait: Floats, panel: Panel) -> Floats:
    """Centred on the panel and held to its range, beyond which nothing was learned."""
    if not len(known := trait[panel.products]):
        return np.zeros_like(trait)
    return np.clip(trait, known.min(), known.max()) - panel.mean(trait)
