"""What the fake account holds. It shares no code with the adapter, so that tests can judge one by the other."""

from collections import Counter
from dataclasses import dataclass, field
from datetime import datetime
from itertools import count

CUSTOMER_ID = "1234567890"
MERCHANT_ID = 7654321
OTHER = None


@dataclass
class Group:
    """A tree as a test writes it, and as `AdGroup.shape` gives it back."""

    bid: int | None = None
    excluded: bool = False
    by: str | None = None
    children: dict = field(default_factory=dict)
    tracking: dict = field(default_factory=dict)


def leaf(bid, **tracking):
    return Group(bid=bid, tracking=tracking)


def excluded():
    return Group(excluded=True)


def split(by, children):
    """`by` is a field of `shopping_product`, such as `brand` or `product_type_level1`."""
    return Group(by=by, children=children)


def tier_tree(attribute, labels, own):
    """The first of the tiers' `labels` takes everything but the others, and they only their own."""
    if own == labels[0]:
        return split(attribute, {**{label: excluded() for label in labels[1:]}, OTHER: leaf(None)})
    return split(attribute, {own: leaf(None), OTHER: excluded()})


def product(item_id, price=50.0, currency="EUR", **fields):
    """Keyed by the fields of `shopping_product`; a category is its id."""
    defaults = {"status": "ELIGIBLE", "availability": "IN_STOCK", "channel": "ONLINE", "condition": "NEW"}
    defaults["language_code"] = "en"
    return {
        "item_id": item_id,
        "price_micros": round(price * 1e6),
        "currency_code": currency,
        **defaults,
        **fields,
    }


@dataclass
class Criterion:
    id: int
    parent: int | None
    dimension: str | None
    value: str | None
    unit: bool
    negative: bool = False
    bid: int | None = None
    tracking: dict = field(default_factory=dict)
    status: str = "ENABLED"


@dataclass
class Modifier:
    """A criterion of a campaign or an ad group. A `factor` of None leaves the field unset."""

    type: str
    factor: float | None
    device: str | None = None
    negative: bool = False
    status: str = "ENABLED"


@dataclass
class Campaign:
    id: int
    name: str
    products: list
    channel: str = "SHOPPING"
    strategy: str = "MANUAL_CPC"
    status: str = "ENABLED"
    target_roas: float | None = None
    portfolio: bool = False
    """The target is a shared strategy's, and not the campaign's own."""
    budget_micros: int | None = 100_000_000
    status_reasons: tuple = ()
    budget_lost_share: dict = field(default_factory=dict)
    """By date."""
    modifiers: list = field(default_factory=list)
    merchant_id: int | None = MERCHANT_ID
    feed_label: str | None = None
    scope: dict = field(default_factory=dict)
    """A Shopping campaign's listing scope: values by field of `shopping_product`."""
    bidding_status: str = "ENABLED"
    average_targets: dict = field(default_factory=dict)
    """By date."""
    other_traffic: dict = field(default_factory=dict)
    """By date: the cost in micros and the value of ads that show no product."""
    simulation: tuple | None = None
    """First day, last day, and points of (target, cost micros, value)."""
    goals: set | None = None
    """The categories that are its own goals; None follows the account."""
    custom_goal: tuple = ()
    """The names of that goal's conversion actions."""

    def in_scope(self, offer):
        return all(str(offer.get(name, "")).lower() == value.lower() for name, value in self.scope.items())


@dataclass
class Event:
    """A seasonality adjustment, or without a `factor` a data exclusion. Times are the account's."""

    name: str
    start: datetime
    end: datetime
    factor: float | None = None
    campaigns: tuple = ()
    channels: tuple = ()
    devices: tuple = ()
    status: str = "ENABLED"

    @property
    def resource(self):
        return "bidding_data_exclusion" if self.factor is None else "bidding_seasonality_adjustment"


class AdGroup:
    """Or, in a Performance Max campaign, an asset group, whose leaves have no bids."""

    def __init__(self, ad_group_id, campaign, tree):
        self.id, self.campaign, self.name = ad_group_id, campaign, f"Group {ad_group_id}"
        self.status, self.default_bid = "ENABLED", 10_000
        self.target_roas = None
        self.criteria, self.modifiers = {}, []
        self.simulations = {}
        """By criterion id: the last day, and points of (bid micros, clicks, cost micros), with None for unset."""
        self.new_ids, self._id_at = count(1000), {}
        self.keeps_ids = True
        """Whether a node that is created anew gets the id that its place had before."""
        self.shown = None
        """The criteria that a stale read gets."""
        if tree is not None:
            self._plant(tree, None, None, None)

    def id_for(self, parent, dimension, value):
        place = parent, dimension, value and value.lower()
        if not (self.keeps_ids and place in self._id_at):
            self._id_at[place] = next(self.new_ids)
        return self._id_at[place]

    def _plant(self, group, parent, dimension, value):
        node = Criterion(
            self.id_for(parent, dimension, value),
            parent,
            dimension,
            value and value.lower(),
            not group.by,
            group.excluded,
            group.bid,
            group.tracking,
        )
        self.criteria[node.id] = node
        for child_value, child in group.children.items():
            self._plant(child, node.id, group.by, child_value)

    def children(self):
        by_parent = {}
        for node in self.criteria.values():
            by_parent.setdefault(node.parent, {})[node.value] = node
        return by_parent

    def shape(self):
        children = self.children()

        def describe(node):
            below = children.get(node.id, {})
            by = below[OTHER].dimension if below else None
            return Group(
                node.bid,
                node.negative,
                by,
                {value: describe(each) for value, each in below.items()},
                node.tracking,
            )

        return describe(children[None][None])

    def find(self, *values):
        """The node at this path of values from the root."""
        children = self.children()
        node = children[None][None]
        for value in values:
            node = children[node.id][value]
        return node

    def replace(self, values, group):
        """A person's edit: the node at this path is created anew, or added."""
        if not values:
            self.criteria = {}
            return self._plant(group, None, None, None)
        parent = self.find(*values[:-1])
        siblings = self.children()[parent.id]
        if values[-1] in siblings:
            remove_subtree(self.criteria, siblings[values[-1]].id)
        return self._plant(group, parent.id, siblings[OTHER].dimension, values[-1])

    def offer_bids(self):
        """For each product of the campaign, the bid in micros, or 0 where it is not advertised."""
        children, bids = self.children(), []
        for offer in self.campaign.products if self.criteria else ():
            node = children[None][None]
            while not node.unit:
                below = children[node.id]
                node = below.get(str(offer.get(below[OTHER].dimension, "")).lower(), below[OTHER])
            off = node.negative or node.status != "ENABLED" or not self.campaign.in_scope(offer)
            bids.append(0 if off else node.bid or self.default_bid)
        return bids

    def bids(self):
        """By item id in lower case."""
        bids = {}
        for offer, bid in zip(self.campaign.products, self.offer_bids(), strict=False):
            item = offer["item_id"].lower()
            bids[item] = max(bid, bids.get(item, 0))
        return bids


def remove_subtree(criteria, root_id):
    doomed = {root_id}
    while doomed:
        subdivisions = {node_id for node_id in doomed if not criteria.pop(node_id).unit}
        doomed = (
            {node.id for node in criteria.values() if node.parent in subdivisions} if subdivisions else set()
        )


@dataclass
class Account:
    currency: str = "EUR"
    time_zone: str = "Europe/Amsterdam"
    billable_unit_micros: int = 10_000
    manager: bool = False
    campaigns: dict = field(default_factory=dict)
    ad_groups: dict = field(default_factory=dict)
    traffic: dict = field(default_factory=dict)
    """By date: (campaign id, ad group id, item id, impressions, clicks, cost micros, conversions, value)."""
    shares: dict = field(default_factory=dict)
    """By date: (campaign id, ad group id, item id, impression share, click share), with None for unset."""
    carts: dict = field(default_factory=dict)
    """By day: campaign, ad group, item, and in micros the revenue, cost of goods sold and gross profit."""
    refuses_carts: bool = False
    shares_by_item: bool = True
    """Whether shares may be selected beside the item id."""
    conversion_actions: list = field(default_factory=lambda: [("Purchase", "PURCHASE", 30, True)])
    """Name, category, window in days, and whether it is primary."""
    goals: set | None = None
    """The categories that are the account's goals; None for all."""
    conversions_by_lag: Counter = field(default_factory=Counter)
    category_names: dict = field(default_factory=dict)
    asset_groups: dict = field(default_factory=dict)
    events: dict = field(default_factory=dict)
    now: datetime | None = None
    """The account's own time; None follows the clock."""

    def add_campaign(self, name, products, tree=None, **settings):
        """Campaign ids count from 101. With a tree the campaign gets one ad group or asset group.

        Campaigns that are given the very same list of products share a feed.
        """
        feeds = (each.feed_label for each in self.campaigns.values() if each.products is products)
        settings.setdefault("feed_label", next(feeds, f"FEED{len(self.campaigns)}"))
        campaign = Campaign(101 + len(self.campaigns), name, products, **settings)
        self.campaigns[campaign.id] = campaign
        if tree is not None:
            self.add_ad_group(campaign, tree)
        return campaign

    def add_ad_group(self, campaign, tree):
        """Ad group ids count from 201, and asset group ids from 301."""
        is_asset_group = campaign.channel == "PERFORMANCE_MAX"
        groups, first_id = (self.asset_groups, 301) if is_asset_group else (self.ad_groups, 201)
        group = AdGroup(first_id + len(groups), campaign, tree)
        groups[group.id] = group
        return group

    def add_performance_max(self, name, products, tree=None, target_roas=4.0, **settings):
        kind = {"channel": "PERFORMANCE_MAX", "strategy": "MAXIMIZE_CONVERSION_VALUE"}
        return self.add_campaign(
            name, products, tree or leaf(None), target_roas=target_roas, **kind, **settings
        )

    def add_event(self, event):
        """Event ids count from 401."""
        event_id = 401 + len(self.events)
        self.events[event_id] = event
        return event_id

    def serves(self, campaign):
        """For each of the campaign's products, whether an enabled group advertises it."""
        groups = (*self.ad_groups.values(), *self.asset_groups.values())
        bids = [
            each.offer_bids() for each in groups if each.campaign is campaign and each.status == "ENABLED"
        ]
        return [campaign.status == "ENABLED" and any(each) for each in zip(*bids, strict=True)]

    def targets(self):
        """In micros, by campaign id as text."""
        return {
            str(each.id): round(each.target_roas * 1e6)
            for each in self.campaigns.values()
            if each.target_roas
        }

    def bids(self):
        """The bids in force, by ad group id as text and item id in lower case."""
        return {
            (str(group.id), item): bid
            for group in self.ad_groups.values()
            for item, bid in group.bids().items()
            if bid and group.campaign.strategy == "MANUAL_CPC"
        }
