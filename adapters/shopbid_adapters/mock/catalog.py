"""The names and groups of a mock shop's products."""

from typing import NamedTuple

import numpy as np
import pandas as pd

from shopbid.contracts.arrays import Floats, Ints
from shopbid_adapters.mock.dice import Dice

# Veurink's data has 414 brands among 14,003 products.
_PRODUCTS_PER_BRAND = 14_003 / 414
_MOST_BRANDS = 5000
_CATEGORIES = {
    "Skating": ("Inline skates", "Roller skates", "Skate wheels", "Ice skates"),
    "Scooters": ("Stunt scooters", "Kick scooters", "Scooter parts"),
    "Boards": ("Skateboards", "Longboards", "Snowboards", "Decks"),
    "Shoes": ("Sneakers", "Hiking boots", "Sandals"),
    "Clothing": ("Jackets", "Shirts", "Caps", "Gloves"),
    "Protection": ("Helmets", "Knee pads", "Goggles"),
    "Camping": ("Tents", "Sleeping bags", "Stoves", "Lamps"),
    "Bags": ("Backpacks", "Duffels", "Board bags"),
    "Electronics": ("Headphones", "Action cameras", "Speakers"),
}
_TYPES = [name for names in _CATEGORIES.values() for name in names]
_CATEGORY_OF_TYPE = np.repeat(np.arange(len(_CATEGORIES)), [len(names) for names in _CATEGORIES.values()])


class Groups(NamedTuple):
    category: Ints
    product_type: Ints
    brand: Ints


def draw_groups(dice: Dice) -> Groups:
    product_type = dice.uneven_choice(len(_TYPES), skew=0.7)
    brands = int(np.clip(round(dice.count / _PRODUCTS_PER_BRAND), 3, _MOST_BRANDS))
    return Groups(_CATEGORY_OF_TYPE[product_type], product_type, dice.uneven_choice(brands, skew=0.9))


def item_ids(count: int) -> pd.Categorical:
    numbers = pd.Series(np.arange(1, count + 1)).astype("str").str.zfill(len(str(count)))
    return pd.Categorical.from_codes(np.arange(count), "sku-" + numbers)


def catalog(groups: Groups, price: Floats, margin: Floats) -> pd.DataFrame:
    brands = [f"Brand {number}" for number in range(1, groups.brand.max() + 2)]
    titles = [f"{brand} {name.lower()}" for brand in brands for name in _TYPES]
    return pd.DataFrame(
        {
            "item_id": item_ids(len(price)),
            "title": pd.Categorical.from_codes(
                groups.brand.astype(int) * len(_TYPES) + groups.product_type, titles
            ),
            "brand": pd.Categorical.from_codes(groups.brand, brands),
            "category_1": pd.Categorical.from_codes(groups.category, list(_CATEGORIES)),
            "product_type_1": pd.Categorical.from_codes(groups.product_type, _TYPES),
            "price": price,
            "margin": margin,
        }
    )
