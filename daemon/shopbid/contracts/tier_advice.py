"""Apart from the steerer's other types, so that `status` can read a run without loading NumPy."""

from dataclasses import dataclass


@dataclass(frozen=True)
class TierAdvice:
    """What tiers would add to the best target in each campaign as it is, per day."""

    conversions: float = 0
    """In 30 days."""
    count: int = 1
    """The fewest tiers that bring most of the gain that those are enough for; 1 for none."""
    gain: float = 0
    gain_low: float = 0
    gain_high: float = 0
