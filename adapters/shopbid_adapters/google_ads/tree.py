"""An ad group's tree of listing groups, which the web interface calls product groups."""

import sys
from collections import defaultdict
from collections.abc import Collection, Iterable, Sequence
from dataclasses import dataclass, field
from itertools import chain
from typing import Any, NamedTuple

from shopbid_adapters.google_ads.api import Api, one_of
from shopbid_adapters.google_ads.dimensions import CASE_VALUE_FIELDS, ITEM_ID, read_case_value
from shopbid_adapters.google_ads.version import message_class

MAX_SPLITS_DEEP = 6
# A tenth under Google's 20,000, which leaves people room for their own edits.
MAX_NODES = 18_000
TRACKING_FIELDS = (
    "tracking_url_template",
    "url_custom_parameters",
    "final_url_suffix",
    "final_urls",
    "final_mobile_urls",
)

NodePath = tuple[tuple[str, str | None], ...]

_FIELDS = (
    "resource_name",
    "status",
    "negative",
    "cpc_bid_micros",
    "effective_cpc_bid_micros",
    "listing_group.type",
    "listing_group.parent_ad_group_criterion",
    *(f"listing_group.case_value.{name}" for name in CASE_VALUE_FIELDS),
    *TRACKING_FIELDS,
)
_AD_GROUPS_PER_QUERY = 1000
_Criterion = message_class("resources", "ad_group_criterion", "AdGroupCriterion")
_UNIT = message_class("enums", "listing_group_type", "ListingGroupTypeEnum").UNIT
_PAUSED = message_class("enums", "ad_group_criterion_status", "AdGroupCriterionStatusEnum").PAUSED


class Entry(NamedTuple):
    """One row of the query. A protobuf row would keep its whole batch in memory."""

    name: str
    parent_name: str
    is_leaf: bool
    switched_off: bool
    bid_micros: int
    dimension: str | None
    value: str | None
    serialized: bytes

    @classmethod
    def of(cls, criterion: Any) -> Entry:
        group = criterion.listing_group
        return cls(
            criterion.resource_name,
            sys.intern(group.parent_ad_group_criterion),
            group.type_ == _UNIT,
            criterion.negative or criterion.status == _PAUSED,
            # A leaf without a bid of its own uses the ad group's.
            criterion.cpc_bid_micros or criterion.effective_cpc_bid_micros,
            *read_case_value(group.case_value),
            criterion.SerializeToString(),
        )

    def criterion(self) -> Any:
        return _Criterion.FromString(self.serialized)


@dataclass(eq=False, slots=True)
class Node:
    entry: Entry
    parent: Node | None
    path: NodePath
    """The dimension and value of each step from the root. Unlike an id, it outlasts a node's re-creation."""
    excluded: bool
    """Excluded or paused, itself or further up."""
    holds_one_item: bool
    split_by: str | None = None
    """The dimension of its children; None for a leaf, or if the dimension is unknown."""
    children: dict[str | None, Node] = field(default_factory=dict)
    """By value, with "everything else" under None."""

    @property
    def is_leaf(self) -> bool:
        return self.entry.is_leaf

    @property
    def bid_micros(self) -> int:
        return self.entry.bid_micros if self.is_leaf and not self.excluded else 0

    @property
    def takes_item_siblings(self) -> bool:
        return self.path[-1:] == ((ITEM_ID, None),)

    @property
    def can_be_split(self) -> bool:
        return len(self.path) < MAX_SPLITS_DEEP and all(dimension != ITEM_ID for dimension, _ in self.path)

    def tracking(self) -> Any:
        """A criterion with only this node's tracking settings."""
        fields = self.entry.criterion().ListFields()
        return _Criterion(**{each.name: value for each, value in fields if each.name in TRACKING_FIELDS})


class Tree:
    def __init__(self, ad_group_id: int, entries: Sequence[Entry]) -> None:
        self.ad_group_id, self.entries = ad_group_id, entries
        by_parent = defaultdict(list)
        for entry in entries:
            by_parent[entry.parent_name].append(entry)
        self.nodes = [Node(root, None, (), root.switched_off, False) for root in by_parent[""][:1]]
        """Parents before their children, so the root is first. Empty in an ad group without products."""
        for node in self.nodes:
            if node.entry.name in by_parent:
                self.nodes.extend(_adopt(node, by_parent[node.entry.name]))


def read_trees(api: Api, ad_group_ids: Collection[int]) -> dict[int, Tree]:
    entries: dict[int, list[Entry]] = {ad_group_id: [] for ad_group_id in ad_group_ids}
    ids = list(entries)
    for start in range(0, len(ids), _AD_GROUPS_PER_QUERY):
        batches = api.search(
            "ad_group_criterion",
            ["ad_group.id", *(f"ad_group_criterion.{name}" for name in _FIELDS)],
            f"{one_of('ad_group.id', ids[start : start + _AD_GROUPS_PER_QUERY])} "
            "AND ad_group_criterion.type = 'LISTING_GROUP' AND ad_group_criterion.status != 'REMOVED' "
            "AND ad_group.status != 'REMOVED' AND campaign.status != 'REMOVED'",
            lambda batch: [(row.ad_group.id, Entry.of(row.ad_group_criterion)) for row in batch.results],
        )
        for ad_group_id, entry in chain.from_iterable(batches):
            entries[ad_group_id].append(entry)
    return {ad_group_id: Tree(ad_group_id, found) for ad_group_id, found in entries.items()}


def _adopt(node: Node, entries: Sequence[Entry]) -> Iterable[Node]:
    # A lone "everything else" is what remains of a split by item id once its items are gone.
    unnamed = ITEM_ID if len(entries) == 1 else None
    node.split_by = next((entry.dimension for entry in entries if entry.dimension), unnamed)
    if node.split_by is None:
        return ()
    for entry in entries:
        node.children[entry.value] = Node(
            entry,
            parent=node,
            path=(*node.path, (node.split_by, entry.value)),
            excluded=node.excluded or entry.switched_off,
            holds_one_item=node.holds_one_item or (node.split_by == ITEM_ID and entry.value is not None),
        )
    return node.children.values()
