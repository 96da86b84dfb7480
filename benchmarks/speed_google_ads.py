"""How fast the Google Ads adapter reads reports, products and trees."""

import tempfile
import time
from datetime import timedelta
from functools import cache
from operator import attrgetter
from pathlib import Path

from google.ads.googleads.client import GoogleAdsClient
from google.oauth2.credentials import Credentials

from benchmarks._tools import best_seconds, markdown_table
from shopbid_adapters.google_ads.version import API_VERSION
from tests.google_ads.driving import CENT, TODAY, connect
from tests.google_ads.fake.account import CUSTOMER_ID, OTHER, excluded, leaf, product, split
from tests.google_ads.fake.queries import answer
from tests.google_ads.fake.server import ACCESS_TOKEN, FakeGoogleAds
from tests.google_ads.fake.wire import SearchResponse

_BATCH_ROWS = 10_000
_BATCHES = 100
_BASELINE_BATCHES = 5
_PRODUCTS_PER_AD_GROUP = 10_000
_SIZES = (1_000, 14_003, 140_000, 1_000_000)


def _last_answer(fake: FakeGoogleAds, resource: str) -> list[bytes]:
    """To be canned: the server then only sends bytes, so that the time measured is the client's."""
    query = next(
        query
        for query in reversed(fake.queries)
        if query.resource == resource and not (query.reads_shares or query.reads_carts)
    )
    return answer(fake.account, query, _BATCH_ROWS, bare_others=False)


def _report_rates(folder: Path) -> tuple[float, float]:
    with FakeGoogleAds() as fake:
        day, resource = TODAY - timedelta(1), "shopping_performance_view"
        fake.account.add_campaign("Shop", [], leaf(CENT))
        adapter = connect(fake, folder)
        adapter.reports(day, day)
        fake.account.traffic[day] = [
            (101, 201, f"sku-{n}", 99 + n, 3, 70 * CENT, 0.4, 19.5) for n in range(_BATCH_ROWS)
        ]
        fake.canned[resource] = _last_answer(fake, resource) * _BATCHES
        counts = []
        seconds = best_seconds(
            lambda: counts.append(len(adapter.reports(day, day).rows)), 2, time.process_time
        )

        fake.canned[resource] = _last_answer(fake, resource) * _BASELINE_BATCHES
        fields = next(query.fields for query in fake.queries if query.resource == resource)
        query = f"SELECT {', '.join(fields)} FROM {resource} WHERE segments.date BETWEEN '{day}' AND '{day}'"
        client = GoogleAdsClient(
            Credentials(ACCESS_TOKEN), endpoint=fake.endpoint, version=API_VERSION, use_proto_plus=True
        )
        service = client.get_service("GoogleAdsService")

        def read_proto_plus() -> None:
            for batch in service.search_stream(customer_id=CUSTOMER_ID, query=query, timeout=600):
                list(map(attrgetter(*fields), batch.results))

        baseline_seconds = best_seconds(read_proto_plus, 2, time.process_time)
    return counts[0] / seconds, _BASELINE_BATCHES * _BATCH_ROWS / baseline_seconds


def _product_seconds(folder: Path, count: int) -> float:
    with FakeGoogleAds() as fake:
        campaign = fake.account.add_campaign("Shop", [])
        starts = range(0, count, _PRODUCTS_PER_AD_GROUP)
        groups = [fake.account.add_ad_group(campaign, None) for _ in starts]
        connect(fake, folder).live_bids(TODAY)

        @cache
        def first_group(size: int) -> dict[str, list[bytes]]:
            items = [f"sku-{groups[0].id}-{n}" for n in range(size)]
            brand = f"brand-{groups[0].id}-"
            campaign.products = [product(item, brand=brand, title=f"The {item}") for item in items]
            by_item = split("item_id", dict.fromkeys([*items, OTHER], leaf(CENT)))
            groups[0].replace([], split("brand", {brand: by_item, OTHER: excluded()}))
            return {name: _last_answer(fake, name) for name in ("shopping_product", "ad_group_criterion")}

        for group, start in zip(groups, starts, strict=True):
            for resource, batches in first_group(min(count - start, _PRODUCTS_PER_AD_GROUP)).items():
                fake.canned.setdefault(resource, []).extend(
                    _moved(batch, groups[0].id, group.id) for batch in batches
                )

        def read() -> None:
            fresh = connect(fake, folder)
            fresh.account()
            assert fresh.live_bids(TODAY)["own"].sum() == count

        return best_seconds(read, 1 if count == max(_SIZES) else 2, time.process_time)


def _moved(batch: bytes, old_id: int, new_id: int) -> bytes:
    """One ad group's answer as another's, far quicker than the fake builds it. The ids are of one length."""
    for pattern in (b"-%d-", b"/%d~"):
        batch = batch.replace(pattern % old_id, pattern % new_id)
    response = SearchResponse.FromString(batch)
    if response.results[0].HasField("ad_group"):
        for row in response.results:
            row.ad_group.id = new_id
    return response.SerializeToString()


def section() -> str:
    with tempfile.TemporaryDirectory() as folder:
        raw, proto_plus = _report_rates(Path(folder))
        seconds = {count: _product_seconds(Path(folder), count) for count in _SIZES}
    reports = markdown_table(
        ["Reader", "Rows", "Rows per CPU-second", "Relative"],
        [
            [
                "The adapter, into a data frame",
                f"{_BATCHES * _BATCH_ROWS:,}",
                f"{raw:,.0f}",
                f"{raw / proto_plus:.1f}",
            ],
            [
                "proto-plus, only reading the fields",
                f"{_BASELINE_BATCHES * _BATCH_ROWS:,}",
                f"{proto_plus:,.0f}",
                "1.0",
            ],
        ],
    )
    products = markdown_table(
        ["Products", "CPU-seconds", f"Relative to {_SIZES[1]:,}"],
        [
            [f"{count:,}", f"{each:.2f}", f"{each / seconds[_SIZES[1]]:.1f}"]
            for count, each in seconds.items()
        ],
    )
    return f"""## Google Ads: reading speed

The real client reads from the fake server over TLS on loopback. The server shares the process and sends
ready-made bytes, so its small share is in the times. Each is the better of two runs, except the largest
catalogue, which is read once. Report rows have nine fields.

{reports}

Reading the catalogue and the trees, and matching them, where every product has a leaf of its own and each ad
group holds up to {_PRODUCTS_PER_AD_GROUP:,} products:

{products}"""
