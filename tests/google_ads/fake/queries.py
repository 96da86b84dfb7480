"""Answer GAQL: check the fields against the library's descriptors, filter, and return only what is selected."""

import re
from functools import cache

from tests.google_ads.fake.account import CUSTOMER_ID, MERCHANT_ID
from tests.google_ads.fake.wire import CASE_VALUES, Refusal, Row, SearchResponse, event_name

_QUERY = re.compile(r"SELECT (.+) FROM (\w+)(?: WHERE (.+))?")
_TEXT = r"'(?:[^'\\]|\\.)*'"
_CONDITION = re.compile(
    rf"([\w.]+) (?:(=|!=) ({_TEXT}|TRUE|FALSE)|IN \(((?:(?:\d+|{_TEXT})(?:, )?)+)\)"
    r"|BETWEEN '([\d-]+)' AND '([\d-]+)')(?: AND |$)"
)
# Whose fields a query may name besides the resource's own.
_RELATED = {
    "campaign": {"segments", "metrics", "campaign_budget", "accessible_bidding_strategy"},
    "ad_group": {"campaign"},
    "ad_group_bid_modifier": {"campaign", "ad_group"},
    "ad_group_criterion": {"campaign", "ad_group"},
    "asset_group_listing_group_filter": {"campaign", "asset_group"},
    "campaign_criterion": {"campaign"},
    "shopping_performance_view": {"segments", "metrics", "campaign", "ad_group"},
}
_SHARES = ("metrics.search_impression_share", "metrics.search_click_share")
_REPORT_METRICS = ("impressions", "clicks", "cost_micros", "conversions", "conversions_value")
_CART_METRICS = ("revenue_micros", "cost_of_goods_sold_micros", "gross_profit_micros")


class Query:
    def __init__(self, text):
        if not (parts := _QUERY.fullmatch(text)):
            raise Refusal("query_error.UNEXPECTED_INPUT", message=text)
        self.fields, self.resource, where = parts[1].split(", "), parts[2], parts[3] or ""
        if _CONDITION.sub("", where):
            raise Refusal("query_error.UNEXPECTED_INPUT", message=where)
        self.filters = {found[1]: _test(*found.groups()[1:]) for found in _CONDITION.finditer(where)}
        for name in (*self.fields, *self.filters):
            _steps(name)
            if name.split(".")[0] not in {self.resource, *_RELATED.get(self.resource, ())}:
                raise Refusal("query_error.PROHIBITED_RESOURCE_TYPE_IN_SELECT_CLAUSE", message=name)
        if "segments.date" in self.fields and "segments.date" not in self.filters:
            raise Refusal("query_error.EXPECTED_FILTERS_ON_DATE_RANGE")
        segmenting = self.resource in ("shopping_performance_view", "shopping_product")
        if segmenting and self.filters.keys() - {"segments.date", *self.fields}:
            raise Refusal("query_error.EXPECTED_REFERENCED_FIELD_IN_SELECT_CLAUSE")

    @property
    def reads_modifiers(self):
        return f"{self.resource}.bid_modifier" in self.fields

    @property
    def reads_shares(self):
        return any(name in self.fields for name in _SHARES)

    @property
    def reads_carts(self):
        return "metrics.gross_profit_micros" in self.fields

    @property
    def reads_trees(self):
        return self.resource == "ad_group_criterion" and not self.reads_modifiers

    def accepts(self, row):
        return all(test(str(row[name])) for name, test in self.filters.items() if name in row)


def answer(account, query, batch_size, bare_others):
    """Serialised batches. With `bare_others`, an "everything else" node comes without its dimension."""
    source = (
        _criteria(account, query, bare_others)
        if query.resource == "ad_group_criterion"
        else _SOURCES[query.resource](account, query)
    )
    rows = [row for row in source if query.accepts(row)]
    steps = [(name, *_steps(name)) for name in query.fields]
    batches = []
    for start in range(0, len(rows), batch_size):
        response = SearchResponse()
        for row in rows[start : start + batch_size]:
            _fill(response.results.add(), steps, row)
        batches.append(response.SerializeToString())
    return batches


def _fill(result, steps, row):
    for name, parents, last in steps:
        if name not in row:
            continue
        message, value = result, row[name]
        for parent in parents:
            message = getattr(message, parent)
        if value is None:
            message.SetInParent()
        elif isinstance(value, list | tuple):
            message.MergeFrom(type(message)(**{last: value}))
        else:
            setattr(message, last, value)


@cache
def _steps(name):
    descriptor, steps = Row.DESCRIPTOR, ["type_" if step == "type" else step for step in name.split(".")]
    for step in steps:
        field = descriptor.fields_by_name.get(step) if descriptor and "type_." not in f"{name}." else None
        if field is None:
            raise Refusal("query_error.UNRECOGNIZED_FIELD", message=name)
        descriptor = field.message_type
    if descriptor and not field.is_repeated:
        raise Refusal("query_error.PROHIBITED_FIELD_IN_SELECT_CLAUSE", message=name)
    return steps[:-1], steps[-1]


def _test(operator, text, ids, first, last):
    if operator:
        wanted = text[1:-1] if text.startswith("'") else text.title()
        return lambda value: (value == wanted) == (operator == "=")
    if ids:
        listed = re.findall(rf"\d+|{_TEXT}", ids)
        return {
            re.sub(r"\\(.)", r"\1", each[1:-1]) if each[0] == "'" else each for each in listed
        }.__contains__
    return lambda value: first <= value <= last


def _prefixed(prefix, **fields):
    return {f"{prefix}.{name}": value for name, value in fields.items()}


def _campaign_fields(campaign):
    return _prefixed(
        "campaign",
        id=campaign.id,
        name=campaign.name,
        status=campaign.status,
        serving_status="SERVING",
        advertising_channel_type=campaign.channel,
        bidding_strategy_type=campaign.strategy,
        primary_status_reasons=campaign.status_reasons,
        bidding_strategy_system_status=campaign.bidding_status,
    )


def _campaigns(account, query):
    for position, campaign in enumerate(account.campaigns.values()):
        fields = _campaign_fields(campaign)
        if "segments.conversion_lag_bucket" in query.fields:
            for bucket, conversions in account.conversions_by_lag.items() if position == 0 else ():
                yield fields | {"segments.conversion_lag_bucket": bucket, "metrics.conversions": conversions}
        elif "segments.date" in query.fields:
            if query.accepts(fields):
                yield from (fields | each for each in _campaign_days(account, campaign, query))
        else:
            yield fields | _campaign_settings(campaign)


def _campaign_days(account, campaign, query):
    if "metrics.search_budget_lost_impression_share" in query.fields:
        for day, share in campaign.budget_lost_share.items():
            yield {"segments.date": str(day), "metrics.search_budget_lost_impression_share": share}
        return
    for day in {*account.traffic, *campaign.other_traffic}:
        own = [(row[5], row[7]) for row in account.traffic.get(day, ()) if row[0] == campaign.id]
        cost_micros, value = map(sum, zip(campaign.other_traffic.get(day, (0, 0)), *own, strict=True))
        metrics = {"cost_micros": cost_micros, "conversions_value": value}
        if day in campaign.average_targets and not campaign.portfolio:
            metrics["average_target_roas"] = campaign.average_targets[day]
        if cost_micros or value:
            yield {"segments.date": str(day)} | _prefixed("metrics", **metrics)


def _campaign_settings(campaign):
    owner = "accessible_bidding_strategy" if campaign.portfolio else "campaign"
    settings = {
        f"{owner}.{campaign.strategy.lower()}.target_roas": campaign.target_roas,
        "campaign_budget.amount_micros": campaign.budget_micros,
        "campaign.bidding_strategy": f"customers/{CUSTOMER_ID}/biddingStrategies/1"
        if campaign.portfolio
        else None,
        "campaign.shopping_setting.merchant_id": campaign.merchant_id,
        "campaign.shopping_setting.feed_label": campaign.feed_label,
    }
    return {name: value for name, value in settings.items() if value is not None}


def _ad_groups(account, query):
    for group in account.ad_groups.values():
        yield _campaign_fields(group.campaign) | _prefixed(
            "ad_group", id=group.id, name=group.name, status=group.status, target_roas=group.target_roas or 0
        )


def _modifier_fields(resource, modifier):
    fields = {"type": modifier.type, "status": modifier.status, "negative": modifier.negative}
    optional = {"bid_modifier": modifier.factor, "device.type": modifier.device}
    fields |= {name: value for name, value in optional.items() if value is not None}
    return _prefixed(resource, **fields)


def _campaign_criteria(account, query):
    for campaign in account.campaigns.values():
        for modifier in campaign.modifiers:
            yield {"campaign.id": campaign.id} | _modifier_fields("campaign_criterion", modifier)
        if campaign.scope:
            dimensions = [dict([_case_value(name, value)]) for name, value in campaign.scope.items()]
            scope = {"type": "LISTING_SCOPE", "status": "ENABLED", "listing_scope.dimensions": dimensions}
            yield {"campaign.id": campaign.id} | _prefixed("campaign_criterion", **scope)


def _ad_group_modifiers(account, query):
    """An ad group's devices are a resource of their own; its other modifiers sit on criteria."""
    for group in account.ad_groups.values():
        owners = {"campaign.id": group.campaign.id, "ad_group.id": group.id}
        for modifier in group.modifiers:
            if (modifier.type == "DEVICE") == (query.resource == "ad_group_bid_modifier"):
                yield owners | _modifier_fields(query.resource, modifier)


def _case_value(dimension, value):
    message, name, level = CASE_VALUES[dimension]
    convert = {"value": str, "category_id": int}.get(name, str.upper)
    return message, {name: value and convert(value), **level}


def _listing_filters(account, query):
    for group in account.asset_groups.values():
        owners = {
            "campaign.id": group.campaign.id,
            "asset_group.id": group.id,
            "asset_group.status": group.status,
        }
        prefix = f"customers/{CUSTOMER_ID}/assetGroupListingGroupFilters/{group.id}~"
        # A filter of web pages is a root of its own.
        rows = [{"resource_name": f"{prefix}1", "type": "UNIT_INCLUDED", "listing_source": "WEBPAGE"}]
        for node in reversed(group.criteria.values()):
            kind = "UNIT_EXCLUDED" if node.negative else "UNIT_INCLUDED" if node.unit else "SUBDIVISION"
            fields = {"resource_name": f"{prefix}{node.id}", "type": kind, "listing_source": "SHOPPING"}
            if node.parent:
                message, case_value = _case_value(node.dimension, node.value)
                fields["parent_listing_group_filter"] = f"{prefix}{node.parent}"
                fields |= _prefixed(f"case_value.{message}", **case_value)
            rows.append(fields)
        yield from (owners | _prefixed(query.resource, **fields) for fields in rows)


def _simulations(account, query):
    for campaign in account.campaigns.values():
        if campaign.simulation:
            first, last, points = campaign.simulation
            names = ("target_roas", "cost_micros", "biddable_conversions_value")
            yield _prefixed(
                "campaign_simulation",
                campaign_id=campaign.id,
                type="TARGET_ROAS",
                start_date=str(first),
                end_date=str(last),
                **{"target_roas_point_list.points": [dict(zip(names, each, strict=True)) for each in points]},
            )


def _events(account, query):
    for event_id, event in account.events.items():
        if event.resource == query.resource:
            yield _prefixed(
                query.resource,
                resource_name=event_name(CUSTOMER_ID, event.resource, event_id),
                name=event.name,
                status=event.status,
                scope="CAMPAIGN" if event.campaigns else "CHANNEL" if event.channels else "CUSTOMER",
                start_date_time=str(event.start),
                end_date_time=str(event.end),
                campaigns=[f"customers/{CUSTOMER_ID}/campaigns/{each}" for each in event.campaigns],
                advertising_channel_types=event.channels,
                devices=event.devices,
                conversion_rate_modifier=event.factor,
            )


def _criteria(account, query, bare_others):
    yield from _ad_group_modifiers(account, query)
    for group in account.ad_groups.values():
        known = {"ad_group.id": group.id, "ad_group.status": group.status}
        if not query.accepts(known | {"ad_group_criterion.type": "LISTING_GROUP"}):
            continue
        prefix = f"customers/{CUSTOMER_ID}/adGroupCriteria/{group.id}~"
        # Children first: Google promises no order.
        for node in reversed((group.shown or group.criteria).values()):
            fields = {"resource_name": f"{prefix}{node.id}", "type": "LISTING_GROUP", "status": node.status}
            fields |= {
                "negative": node.negative,
                "listing_group.type": "UNIT" if node.unit else "SUBDIVISION",
            }
            if node.bid:
                fields["cpc_bid_micros"] = node.bid
            if node.unit and not node.negative:
                fields["effective_cpc_bid_micros"] = node.bid or group.default_bid
            if node.parent:
                fields["listing_group.parent_ad_group_criterion"] = f"{prefix}{node.parent}"
            if node.parent and not (bare_others and node.value is None):
                message, case_value = _case_value(node.dimension, node.value)
                fields |= _prefixed(f"listing_group.case_value.{message}", **case_value)
            yield {"ad_group.id": group.id} | _prefixed("ad_group_criterion", **fields, **node.tracking)


def _products(account, query):
    """A campaign's feed within its listing scope, whatever its trees say; or else all the account's feeds."""
    of_campaign, feeds = "shopping_product.campaign" in query.filters, set()
    if "shopping_product.campaign" in query.fields and not of_campaign:
        raise Refusal("shopping_product_error.MISSING_CAMPAIGN_FILTER")
    for campaign in account.campaigns.values():
        name = f"customers/{CUSTOMER_ID}/campaigns/{campaign.id}"
        feed = {"merchant_center_id": MERCHANT_ID, "feed_label": campaign.feed_label or "ANY"}
        scope = _prefixed("shopping_product", campaign=name, **feed)
        if not query.accepts(scope) or id(campaign.products) in feeds:
            continue
        feeds.add(id(campaign.products))
        for offer in filter(campaign.in_scope, campaign.products) if of_campaign else campaign.products:
            yield scope | {
                f"shopping_product.{name}": f"productCategoryConstants/LEVEL{name[-1]}~{value}"
                if name.startswith("category")
                else value
                for name, value in offer.items()
            }


def _performance(account, query):
    """Summed over what is not selected. As at Google, ids are in lower case and empty rows are left out."""
    if query.reads_shares:
        return _shares(account, query)
    if query.reads_carts and account.refuses_carts:
        raise Refusal("query_error.PROHIBITED_METRIC_IN_SELECT_OR_WHERE_CLAUSE")
    table, figures = (
        (account.carts, _CART_METRICS) if query.reads_carts else (account.traffic, _REPORT_METRICS)
    )
    totals = {}
    keys = [name for name in query.fields if not name.startswith("metrics.")]
    for day, rows in table.items():
        for campaign_id, ad_group_id, item_id, *metrics in (
            rows if query.accepts({"segments.date": day}) else ()
        ):
            segments = {
                "segments.date": str(day),
                "segments.product_item_id": item_id.lower(),
                "campaign.id": campaign_id,
                "campaign.advertising_channel_type": account.campaigns[campaign_id].channel,
                "ad_group.id": ad_group_id,
            }
            key = tuple(segments[name] for name in keys)
            if None not in key:
                totals[key] = (
                    [a + b for a, b in zip(totals[key], metrics, strict=True)] if key in totals else metrics
                )
    names = [*keys, *(f"metrics.{name}" for name in figures)]
    return (
        dict(zip(names, (*key, *metrics), strict=True)) for key, metrics in totals.items() if any(metrics)
    )


def _shares(account, query):
    if not account.shares_by_item and "segments.product_item_id" in query.fields:
        raise Refusal("query_error.PROHIBITED_SEGMENT_WITH_METRIC_IN_SELECT_OR_WHERE_CLAUSE")
    for day, rows in account.shares.items():
        for campaign_id, ad_group_id, item_id, *shares in rows:
            yield {
                "segments.date": str(day),
                "segments.product_item_id": item_id.lower(),
                "campaign.id": campaign_id,
                "ad_group.id": ad_group_id,
            } | _only_set(_SHARES, shares)


def _only_set(names, values):
    return {name: value for name, value in zip(names, values, strict=True) if value is not None}


def _bid_simulations(account, query):
    for group in account.ad_groups.values():
        for criterion_id, (last, points) in group.simulations.items():
            points = [_only_set(("cpc_bid_micros", "clicks", "cost_micros"), each) for each in points]
            yield _prefixed(
                query.resource,
                ad_group_id=group.id,
                criterion_id=criterion_id,
                type="CPC_BID",
                modification_method="UNIFORM",
                end_date=str(last),
                **{"cpc_bid_point_list.points": points},
            )


def _customer(account, query):
    yield _prefixed(
        "customer", currency_code=account.currency, time_zone=account.time_zone, manager=account.manager
    )


def _currency(account, query):
    yield _prefixed(
        "currency_constant", code=account.currency, billable_unit_micros=account.billable_unit_micros
    )


def _conversion_actions(account, query):
    for action_id, (name, category, window_days, primary) in enumerate(account.conversion_actions):
        yield _prefixed(
            "conversion_action",
            id=action_id,
            name=name,
            category=category,
            origin="WEBSITE",
            status="ENABLED",
            click_through_lookback_window_days=window_days,
            primary_for_goal=primary,
            # The old flag does not follow the goals.
            include_in_conversions_metric=category == "PURCHASE",
        )


def _goals(account, query):
    """A campaign without goals of its own has copies of the account's."""
    owners = [({}, account.goals)]
    if query.resource == "campaign_conversion_goal":
        owners = [
            (
                {"campaign": f"customers/{CUSTOMER_ID}/campaigns/{each.id}"},
                account.goals if each.goals is None else each.goals,
            )
            for each in account.campaigns.values()
        ]
    for owner, goals in owners:
        for category in {action[1] for action in account.conversion_actions}:
            for origin in ("WEBSITE", "APP"):
                biddable = origin == "APP" or goals is None or category in goals
                yield _prefixed(query.resource, **owner, category=category, origin=origin, biddable=biddable)


def _goal_configs(account, query):
    for each in account.campaigns.values():
        yield _prefixed(
            query.resource,
            campaign=f"customers/{CUSTOMER_ID}/campaigns/{each.id}",
            goal_config_level="CUSTOMER" if each.goals is None else "CAMPAIGN",
            custom_conversion_goal=f"customers/1/customConversionGoals/{each.id}" * bool(each.custom_goal),
        )


def _custom_goals(account, query):
    for each in account.campaigns.values():
        actions = [
            f"customers/1/conversionActions/{action_id}"
            for action_id, action in enumerate(account.conversion_actions)
            if action[0] in each.custom_goal
        ]
        if actions:
            yield _prefixed(query.resource, id=each.id, status="ENABLED", conversion_actions=actions)


def _categories(account, query):
    for category_id, name in account.category_names.items():
        names = [{"language_code": "en", "region_code": "US", "value": name}]
        yield _prefixed("product_category_constant", category_id=category_id, localizations=names)


_SOURCES = {
    "ad_group": _ad_groups,
    "ad_group_bid_modifier": _ad_group_modifiers,
    "ad_group_criterion_simulation": _bid_simulations,
    "asset_group_listing_group_filter": _listing_filters,
    "bidding_data_exclusion": _events,
    "bidding_seasonality_adjustment": _events,
    "campaign": _campaigns,
    "campaign_conversion_goal": _goals,
    "campaign_criterion": _campaign_criteria,
    "campaign_simulation": _simulations,
    "conversion_action": _conversion_actions,
    "conversion_goal_campaign_config": _goal_configs,
    "currency_constant": _currency,
    "custom_conversion_goal": _custom_goals,
    "customer": _customer,
    "customer_conversion_goal": _goals,
    "product_category_constant": _categories,
    "shopping_performance_view": _performance,
    "shopping_product": _products,
}
