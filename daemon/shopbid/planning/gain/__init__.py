"""The estimated gain over the merchant's own bids, targets and tiers. docs/gain.md has the method."""
