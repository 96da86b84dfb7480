"""Place the catalogue's items, and the reports' rows, in the ad groups of an Editor export."""

from collections.abc import Mapping
from pathlib import Path

import numpy as np
import pandas as pd

from shopbid.contracts.keys import identities
from shopbid.contracts.reasons import Reason
from shopbid.errors import InputError
from shopbid_adapters.editor.export import TRACKING_HEADERS
from shopbid_adapters.editor.imports import has_formula
from shopbid_adapters.files.feeds import stacked
from shopbid_adapters.files.membership import among
from shopbid_adapters.files.splits import NO_BID_TO_PLACE


class Placements:
    """An item is a product in each ad group that gives it a product group of its own, or may be split to.

    Its traffic from anywhere else goes to a product without a placement, which takes no bid.
    """

    def __init__(self, export: pd.DataFrame, products: pd.DataFrame) -> None:
        """`products` is what `with_shared_items` makes of the export."""
        self._export = export[~export["divided"]]
        groups = products[products["item_id"] != ""]
        runs = has_formula(groups.filter(["campaign", "ad_group", *TRACKING_HEADERS]))
        groups["blocked"] = groups["blocked"].mask(runs & (groups["blocked"] == ""), Reason.UNUSABLE_NAME)
        groups = groups.assign(placement=groups["campaign"] + " > " + groups["ad_group"])
        groups = groups.assign(item=groups["item_id"].str.lower(), identity=identities(groups))
        groups = groups.assign(serving=~groups["paused"] & ~groups["blocked"].isin(NO_BID_TO_PLACE))
        # Which of several groups serves an item depends on attributes that only Google evaluates.
        rivals = groups["serving"].groupby(groups["identity"]).transform("sum") > 1
        groups = groups.assign(blocked=groups["blocked"].mask(rivals, Reason.SEVERAL_GROUPS))
        groups = groups.sort_values("serving", ascending=False, kind="stable").drop_duplicates("identity")
        self.groups = groups.sort_index().reset_index(drop=True)
        """A row per product."""

    @property
    def paths(self) -> pd.Series:
        return self._export["product_group"]

    def of_catalog(
        self, catalog: pd.DataFrame, labelled: Mapping[str, pd.DataFrame], unplaced_items: pd.Series
    ) -> pd.DataFrame:
        """A campaign sells at the prices of the feed with its label, if there is one."""
        places = self.groups[["item", "placement", "campaign", "paused"]].assign(
            campaign_label=self.groups["feed_label"]
        )
        label = self.groups["feed_label"].where(self.groups["feed_label"].isin(labelled), "")
        placed = stacked(
            [
                feed.drop(columns="placement", errors="ignore")
                .assign(item=feed["item_id"].str.lower())
                .merge(places[label == own], on="item")
                for own, feed in {"": catalog, **labelled}.items()
            ]
        )
        items = catalog["item_id"].str.lower()
        elsewhere = ~among(items, placed["item"]) | among(items, unplaced_items.str.lower())
        placed["eligible"] &= ~placed["paused"]
        if (stated := placed.pop("campaign_label")).str.len().any():
            placed["feed_label"] = stated.where(stated != "", placed.get("feed_label", ""))
        unplaced = catalog.assign(placement="", campaign="", eligible=catalog.get("eligible", True))[
            elsewhere
        ]
        return pd.concat([placed.drop(columns=["item", "paused"]), unplaced], ignore_index=True)

    def inherited_micros(self) -> int:
        """The bid of the items without a group, if the export leaves them only one place to be."""
        rest = self._export[(self._export["item_id"] == "") & (self._export["product_group"] != "")]
        rest = rest[~rest["paused"] & (rest["blocked"] != Reason.EXCLUDED)]
        return int(rest["bid_micros"].iloc[0]) if len(rest) == 1 and rest["everything_else"].all() else 0

    def of_rows(self, path: Path, rows: pd.DataFrame) -> pd.Categorical:
        """Each report row's placement, from as much of its campaign and ad group as the report names."""
        named = [name for name in ("campaign", "ad_group") if name in rows]
        row = rows.groupby(["item_id", *named], sort=False).ngroup().to_numpy()
        sources = rows.iloc[np.unique(row, return_index=True)[1]].reset_index(drop=True)
        keys = pd.DataFrame({name: sources[name].astype("str").str.lower() for name in ("item_id", *named)})
        places = self.groups.assign(**{name: self.groups[name].str.lower() for name in keys})
        # A paused or excluded group has the traffic only if no other can.
        places = places[places["serving"] | ~places.groupby(list(keys))["serving"].transform("any")]
        places = places[places["serving"] | ~places.duplicated(list(keys))]
        found = keys.reset_index().merge(places, on=list(keys), how="left")
        if (several := found[found.duplicated("index", keep=False)]).size:
            first = several[several["index"] == several["index"].iloc[0]]
            raise InputError(
                f"{path} does not say which ad group's traffic each row is, and the Editor export has "
                f"{first['item_id'].iloc[0]!r} in both {' and '.join(map(repr, first['placement'][:2]))}; "
                "download the report again with the Campaign and Ad group columns"
            )
        placement = found["placement"].fillna("")
        if "campaign" in keys:
            # Perhaps renamed since: such spend must count as unmatched, or the product would seem to have none.
            unknown = ~self._in_export(keys[named]) & among(keys["item_id"], self.groups["item"])
            names = sources["campaign"].astype("str")
            if "ad_group" in keys:
                names += " > " + sources["ad_group"].astype("str")
            placement = placement.mask(unknown, names)
        return pd.Categorical(placement).take(row)

    def _in_export(self, names: pd.DataFrame) -> pd.Series:
        known = pd.DataFrame({name: self._export[name].str.lower() for name in names})
        without_tree = known.loc[self._export["product_group"] == "", "campaign"]
        listed = pd.MultiIndex.from_frame(names).isin(pd.MultiIndex.from_frame(known))
        return names["campaign"].isin(without_tree) | listed
