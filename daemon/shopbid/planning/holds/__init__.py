"""What may be wrong with the inputs, and what is left to learn from. docs/holds.md has the reasoning."""
