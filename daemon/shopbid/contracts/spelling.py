"""Help with mistyped names."""

from collections.abc import Iterable
from difflib import get_close_matches


def suggest(name: str, known: Iterable[str]) -> str:
    choices = list(known)
    nearest = get_close_matches(name.lower().replace(" ", "_"), choices, n=1)
    return f"did you mean {nearest[0]!r}?" if nearest else f"choose from {', '.join(choices) or 'nothing'}"
