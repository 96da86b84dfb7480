"""Markets by name. A market makes one shop per seed."""

from collections.abc import Callable
from dataclasses import dataclass
from datetime import date
from functools import partial
from typing import Any

from shopbid.contracts.spelling import suggest
from shopbid.errors import InputError
from shopbid_adapters.mock.generator import generate_shop
from shopbid_adapters.mock.kinds import KINDS, ShopOptions
from shopbid_adapters.mock.shop import Shop
from shopbid_simulation.markets.thesis import ThesisOptions, thesis_shop
from shopbid_simulation.settings import validated

OPENING = date(2026, 3, 2)
MARKET_NAMES = ("thesis", *KINDS)
_PRODUCTS = 1500


@dataclass(frozen=True)
class Market:
    name: str
    assumptions: str
    shop: Callable[[int], Shop]
    """From a seed. It must be picklable, to reach other processes."""


def named_market(name: str, /, **options: Any) -> Market:
    if name == "thesis":
        return Market(
            name,
            "30 products calibrated to bucket 20 of Veurink's thesis; each click costs the bid",
            partial(thesis_shop, validated(ThesisOptions, options, name), opening=OPENING),
        )
    if name not in KINDS:
        raise InputError(f"{name!r} is no market; {suggest(name, (*MARKET_NAMES, 'fitted', 'tac'))}")
    shop_options = validated(ShopOptions, {"products": _PRODUCTS, "kind": name, **options}, name)
    return Market(
        name,
        f"{shop_options.products:,} products, drawn anew for each run; {KINDS[shop_options.kind].summary}",
        partial(generate_shop, shop_options, opening=OPENING),
    )
