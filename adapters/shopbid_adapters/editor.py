"""Google Ads Editor files: read the product groups of an export, and write an import that sets their bids."""

from collections.abc import Iterable
from pathlib import Path

import numpy as np
import pandas as pd

from shopbid.contracts.files import replacing
from shopbid.contracts.money import to_micros
from shopbid.contracts.spreadsheets import amounts
from shopbid.errors import InputError
from shopbid_adapters.tables.headers import Layout
from shopbid_adapters.tables.numbers import read_numbers
from shopbid_adapters.tables.reading import read_table
from shopbid_adapters.tables.table import Table

_EXPORT = Layout(
    names={
        "campaign": ("Campaign",),
        "ad_group": ("Ad Group",),
        "product_group": ("Product Group",),
        "kind": ("Product Group Type",),
        "bid": ("Max CPC",),
        "asset_group": ("Asset Group",),
        "bid_strategy": ("Bid Strategy Type",),
        "campaign_status": ("Campaign Status",),
        "ad_group_status": ("Ad Group Status",),
        "status": ("Status",),
    },
    required=("campaign", "ad_group", "product_group", "bid"),
    remedy="in Google Ads Editor, export the Shopping campaigns whole, with English headers",
)
_STATUSES = ("campaign_status", "ad_group_status", "status")
_ITEM = r"""(?i)/\s*item[ _]?id\s*=\s*(?:'(.+?)'|"(.+?)")\s*(?:/\s*$|/\s*[\w ()]+=|$)"""
_EVERYTHING_ELSE = r"\*\s*(?:/[^='\"]+=\s*\*\s*)*"


def read_export(path: Path, currency: str | None) -> pd.DataFrame:
    """A row per leaf of each product-group tree, and one without a path per campaign that has no tree.

    `item_id` is "" for a group that is not one item's. `own` is False where the leaf has its ad group's bid.
    """
    table = read_table(path, _EXPORT)
    table = table.where(table.filled("campaign"))
    keys = pd.DataFrame({name: table.texts(name) for name in ("campaign", "ad_group", "product_group")})
    in_tree = table.filled("product_group") & table.filled("ad_group") & ~table.filled("asset_group")
    no_amount = table.matches("bid", r"excluded|auto.*|\[\]")
    bid_micros = np.zeros(len(table), dtype=np.int64)
    bids = read_numbers(table.where(~no_amount), {"bid": "money"}, currency).values["bid"]
    bid_micros[~no_amount] = to_micros(bids)
    table.refuse_rows("bid", bid_micros < 0, "and a bid cannot be negative; export the file again")

    ad_group = keys.groupby(["campaign", "ad_group"]).ngroup()
    default_micros = pd.Series(np.where(in_tree, 0, bid_micros)).groupby(ad_group).transform("max")
    manual = ~table.filled("bid_strategy") | table.matches("bid_strategy", ".*(?:manual|enhanced).*")
    automated = keys["campaign"].isin(keys["campaign"][~manual])
    excluded = table.matches("kind", "excluded") | table.matches("bid", "excluded")
    spellings = keys["product_group"].str.extract(_ITEM)
    groups = keys.assign(
        item_id=spellings[0].fillna(spellings[1]).fillna("").str.replace(r"\\(['/])", r"\1", regex=True),
        everything_else=keys["product_group"].str.fullmatch(_EVERYTHING_ELSE),
        bid_micros=np.where(excluded, 0, np.where(bid_micros > 0, bid_micros, default_micros)),
        default_micros=default_micros,
        own=bid_micros > 0,
        paused=_has_status(table, keys, "paused|ended"),
        blocked=pd.Series(
            np.select([excluded, automated], ["excluded", "automated-bidding"], ""), dtype="str"
        ),
    )
    divided = table.matches("kind", "subdivi.*") | table.matches("product_group", ".*/")
    is_leaf = in_tree & ~divided & ~_has_status(table, keys, "removed|deleted")
    leaves = groups[is_leaf].drop_duplicates()
    if leaves.empty:
        raise InputError(f"{path} has no product groups of a Shopping campaign; {_EXPORT.remedy}")
    repeated = np.zeros(len(table), dtype=bool)
    repeated[leaves.index[leaves.duplicated(list(keys))]] = True
    table.refuse_rows(
        "product_group", repeated, "which an earlier row gives another bid; export the file again"
    )
    others = groups[~groups["campaign"].isin(leaves["campaign"])].drop_duplicates("campaign")
    others = others.assign(ad_group="", product_group="", item_id="", everything_else=False)
    return pd.concat([leaves, others], ignore_index=True)


def _has_status(table: Table, keys: pd.DataFrame, pattern: str) -> pd.Series:
    """A campaign's or ad group's status holds for all that is in it, on whichever row it stands."""
    of_campaign, of_ad_group, own = (table.matches(field, pattern) for field in _STATUSES)
    ad_group = keys.groupby(["campaign", "ad_group"]).ngroup()
    return keys["campaign"].isin(keys["campaign"][of_campaign]) | ad_group.isin(ad_group[of_ad_group]) | own


def group_path(steps: Iterable[tuple[str, str | None]]) -> str:
    """The path through these dimensions and values, where None is "everything else"."""
    parts = (f"{dimension}=*" if value is None else f"{dimension}='{value}'" for dimension, value in steps)
    return " / ".join(["*", *parts])


def import_file(groups: pd.DataFrame) -> bytes:
    """UTF-16 with tabs, as Editor exports. It takes `campaign`, `ad_group`, `product_group` and `bid_micros`."""
    rows = pd.DataFrame(
        {
            # Editor finds a group by these exact names, so none may be altered. An id stands inside its path.
            "Campaign": groups["campaign"],
            "Ad Group": groups["ad_group"],
            "Product Group": groups["product_group"],
            "Product Group Type": "Biddable",
            "Max CPC": amounts(groups["bid_micros"]).where(groups["bid_micros"] > 0, "[]"),
        }
    )
    return rows.to_csv(sep="\t", index=False, lineterminator="\r\n").encode("utf-16")


def write_import(path: Path, groups: pd.DataFrame) -> None:
    """A `bid_micros` of 0 erases the group's own bid."""
    with replacing(path) as scratch:
        scratch.write_bytes(import_file(groups))
