"""How far a simulated platform's signals are from the truth."""

from dataclasses import dataclass


@dataclass(frozen=True)
class SignalQuality:
    """A spread is a standard deviation of logarithms. Google publishes none of these, so they are guesses."""

    impression_spread: float = 0.25
    """Of a product's impressions for the same demand and bid: once from day to day, and once from week to week."""
    share_bias_spread: float = 0.2
    """Of the lasting errors in a share: the shop's, and each product's."""
    share_spread: float = 0.15
    """Of a share's further error on one day."""
    fewest_impressions: int = 30
    """In a day, for the shares to be reported."""
    exaggeration: float = 0.15
    """The logarithm of how far simulations overstate the response to a bid, in the median shop."""
    response_spread: float = 0.25
    """Of the errors in that response: the shop's, each product's, and each week's."""
    fewest_weekly_clicks: int = 15
    """For a product to have a simulation."""
    other_steepness: float = 1.0
    """Shares and simulations follow a curve that is this many times as steep, or in half of the shops as flat."""
    other_rivals_spread: float = 0.0
    """Of that curve's going prices around the true ones: the shop's, and each product's."""


SIGNALS: dict[str, SignalQuality | None] = {
    "none": None,
    "usual": SignalQuality(),
    "wrong": SignalQuality(other_steepness=2.5, other_rivals_spread=0.5),
}
