"""Markets by name. A market makes one shop per seed."""

from collections.abc import Callable
from dataclasses import dataclass
from datetime import date
from functools import partial
from typing import Any

from shopbid.contracts.spelling import suggest
from shopbid.errors import InputError
from shopbid_adapters.mock.automated_generator import generate_automated_shop
from shopbid_adapters.mock.automated_shop import AutomatedShop
from shopbid_adapters.mock.generator import generate_shop
from shopbid_adapters.mock.kinds import AUTOMATED_KINDS, KINDS, ShopOptions
from shopbid_adapters.mock.shop import Shop
from shopbid_simulation.markets.thesis import ThesisOptions, thesis_shop
from shopbid_simulation.settings import validated

OPENING = date(2026, 3, 2)
DEFAULT_DAYS = 60
MARKET_NAMES = ("thesis", *KINDS)
_PRODUCTS, _AUTOMATED_PRODUCTS = 1500, 3000


@dataclass(frozen=True)
class Market[Drawn]:
    name: str
    assumptions: str
    shop: Callable[[int], Drawn]
    """From a seed. It must be picklable, to reach other processes."""
    days: int | None = None
    """How long it lasts, if it ends."""


def named_market(name: str, /, **options: Any) -> Market[Shop]:
    if name == "thesis":
        return Market(
            name,
            "30 products calibrated to bucket 20 of Veurink's thesis; each click costs the bid",
            partial(thesis_shop, validated(ThesisOptions, options, name), opening=OPENING),
        )
    if name not in KINDS:
        known = (*MARKET_NAMES, *AUTOMATED_KINDS, "replay", "tac")
        raise InputError(f"{name!r} is no market; {suggest(name, known)}")
    return _mock_market(name, KINDS[name].summary, generate_shop, {"products": _PRODUCTS, **options})


def automated_market(name: str, /, **options: Any) -> Market[AutomatedShop]:
    """Of a kind in `AUTOMATED_KINDS`."""
    options = {"products": _AUTOMATED_PRODUCTS, **options}
    return _mock_market(name, AUTOMATED_KINDS[name].summary, generate_automated_shop, options)


def _mock_market[Drawn](
    name: str, summary: str, generate: Callable[..., Drawn], settings: dict[str, Any]
) -> Market[Drawn]:
    options = validated(ShopOptions, settings | {"kind": name}, name)
    assumptions = f"{options.products:,} products, drawn anew for each run; {summary}"
    return Market(name, assumptions, partial(generate, options, opening=OPENING))
