"""The catalogue's feeds, of which a shop may have one for each country."""

from collections.abc import Iterator, Mapping, Sequence
from dataclasses import dataclass
from datetime import date
from pathlib import Path

import pandas as pd

from shopbid.contracts.columns import CATEGORY_COLUMNS, PRODUCT_TYPE_COLUMNS
from shopbid.contracts.keys import identities, one_row_each
from shopbid.errors import InputError
from shopbid_adapters.editor.trees import UNKNOWN_DIMENSION
from shopbid_adapters.files.cache import Parsed
from shopbid_adapters.files.catalog import priced_on
from shopbid_adapters.product_groups.attributes import Attributes
from shopbid_adapters.product_groups.dimensions import DIMENSIONS

_MONEY = ["price", "regular_price", "cost_of_goods"]
_STALE_DAYS = 21
_FIRST_LEVEL = {name: levels[0] for levels in (CATEGORY_COLUMNS, PRODUCT_TYPE_COLUMNS) for name in levels}


@dataclass(frozen=True, eq=False)
class Feed:
    label: str
    """Its feed label or country in lower case, or else its number, as in `#1`."""
    file: Parsed
    ids: pd.Series
    rate: float
    """What one unit of its currency is worth in the account's."""

    def on(self, today: date) -> pd.DataFrame:
        parsed = self.file.load().to_pandas().drop(columns="plugin_id", errors="ignore")
        products = priced_on(parsed, today).assign(item_id=self.ids)
        if not self.label.startswith("#"):
            products = products.assign(feed_label=self.label)
        return products if self.rate == 1 else products.assign(**products[_MONEY] * self.rate)

    def products(self) -> pd.DataFrame:
        return pd.DataFrame({"item_id": self.ids, "placement": self._texts("placement")})

    def labels(self, column: str) -> pd.DataFrame:
        return pd.DataFrame({"item_id": self.ids, "label": self._texts(column)})

    def _texts(self, column: str) -> pd.Series | str:
        table = self.file.load()
        return pd.Series(table[column], dtype="str") if column in table.column_names else ""


def exchange_rate(file: Parsed, currency: str | None, rates: Mapping[str, float]) -> float:
    own = file.facts["currency"]
    if own == currency:
        return 1
    if own and currency and own not in rates:
        raise InputError(f"{file.path} is in the currency {own}, not {currency}; add it to exchange_rates")
    return rates.get(own, 1)


def priced(feeds: Sequence[Feed], today: date) -> pd.DataFrame:
    if len(feeds) == 1:
        return feeds[0].on(today)
    offers = stacked([feed.on(today) for feed in feeds])
    can_be_sold = (offers["in_stock"] & offers["eligible"]).to_numpy(dtype=bool)
    kept = one_row_each(identities(offers), offers["price"].to_numpy(), can_be_sold)
    return offers.iloc[kept].reset_index(drop=True)


def stacked(catalogs: Sequence[pd.DataFrame]) -> pd.DataFrame:
    """One feed may have columns that another lacks."""
    whole = pd.concat(
        [each.assign(eligible=each.get("eligible", True)) for each in catalogs], ignore_index=True
    )
    return whole.fillna(dict.fromkeys(whole.select_dtypes("str"), ""))


def attributes(feeds: Sequence[Feed]) -> Attributes:
    """An attribute that a feed never fills may come from a rule or a supplemental feed, so it is unknown."""
    tables, unreadable = [], {UNKNOWN_DIMENSION}
    for feed in feeds:
        table = feed.file.load()
        table = table.select([name for name in DIMENSIONS if name in table.column_names])
        tables.append(texts := table.to_pandas().assign(item_id=feed.ids))
        filled = {name for name in texts if (texts[name] != "").any()}
        unreadable |= {name for name in DIMENSIONS if _FIRST_LEVEL.get(name, name) not in filled}
    readable = [name for name in DIMENSIONS if name not in unreadable]
    offers = pd.concat(tables, ignore_index=True).reindex(columns=readable).astype("str").fillna("")
    return Attributes(offers.astype("category"), unreadable)


def stale_notes(changed_at: Mapping[Path, float], today: date) -> Iterator[str]:
    for path, timestamp in changed_at.items():
        if (today - (since := date.fromtimestamp(timestamp))).days >= _STALE_DAYS:
            yield (
                f"{path.name} has not changed since {since}, so its prices and stock may be out of date; "
                "export it again, or repair what updates it"
            )
