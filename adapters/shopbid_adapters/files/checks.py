"""What `shopbid check` says about the files."""

from collections.abc import Collection, Iterator, Sequence
from itertools import groupby
from pathlib import Path

import pandas as pd

from shopbid.contracts.adapter import Finding
from shopbid.contracts.reasons import Reason
from shopbid_adapters.editor.imports import FORMULA_REMEDY
from shopbid_adapters.files.feeds import Feed
from shopbid_adapters.files.folder import Share, day_of
from shopbid_adapters.files.membership import among
from shopbid_adapters.files.sources import Sources

_MOST_LISTED = 5
_REMEDIES: dict[str, str] = {
    Reason.OLD_EXPORT: "; a group is split only on an export of the last week, so export again",
    Reason.UNKNOWN_GROUP: "; their groups go by a category or another attribute that the feed does not give",
    Reason.UNUSABLE_NAME: f"; {FORMULA_REMEDY}",
}


def report_findings(source: Path, shares: Sequence[Share]) -> Iterator[Finding]:
    covered = {day for share in shares for day in share.days}
    if not covered:
        yield Finding("error", f"{source} holds no report of a whole day; download one, segmented by day")
        return
    yield Finding("ok", f"report files: {len(shares)}; days covered: {len(covered)} ({_spans(covered)})")
    for share in shares[:_MOST_LISTED]:
        use = f"is used for {_spans(share.days_used)}" if share.days_used else "is not used: it adds no day"
        yield Finding("ok", f"{share.file.path.name} {use}")
    if gaps := set(range(min(covered), max(covered))) - covered:
        yield Finding("warning", f"no report covers {_spans(gaps)}, so nothing is learned from those days")
    for share in shares:
        name = share.file.path.name
        if share.partial_day is not None and share.partial_day not in covered:
            yield Finding("ok", f"{name} was written on {day_of(share.partial_day)}, so that day is left out")
        if not share.file.facts["has_impressions"]:
            yield Finding("ok", f"{name} has no impressions, which are recorded as 0 and count as unknown")
        for header in share.file.facts["unread_shares"]:
            yield Finding("ok", f"{header!r} in {name} holds no share like 45% or 0.45, and is left out")
        if share.file.facts["unread_carts"]:
            why = "it needs a column with the cost of goods sold, and amounts in both"
            yield Finding("warning", f"The gross profit in {name} is left out: {why}")
        for later, (_, campaigns) in share.own_campaigns.items():
            yield Finding(
                "warning",
                f"{later.file.path.name} lacks the campaigns {listed(campaigns)}, which are taken from {name}; "
                "on days that only the first covers, they count as having no traffic",
            )
    yield from _shrinking(shares)


def _shrinking(shares: Sequence[Share]) -> Iterator[Finding]:
    """Clicks hardly change once reported, so a later file with far fewer holds only part of the account."""
    for share in shares:
        for later in dict.fromkeys(
            each[0] for each in share.replaced.values() if each[0] not in share.own_campaigns
        ):
            before, after = (each.clicks_on(share.days & later.days) for each in (share, later))
            if after < 0.8 * before:
                yield Finding(
                    "warning",
                    f"{later.file.path.name} has {after:,.0f} clicks on days for which {share.file.path.name} has "
                    f"{before:,.0f}, and replaces it; if they hold different campaigns, add the Campaign column",
                )


def catalog_findings(sources: Sources) -> Iterator[Finding]:
    for feed in sources.feeds:
        yield from _feed_findings(feed)


def _feed_findings(feed: Feed) -> Iterator[Finding]:
    file, ids = feed.file, feed.ids
    yield Finding("ok", f"products in {file.path.name}: {len(ids):,}")
    if count := file.facts["without_id"]:
        yield Finding("warning", f"rows of {file.path.name} left out for having a price and no id: {count:,}")
    if unread := file.facts["may_hold_stock"]:
        cause = f"{file.path.name} has no known column of stock, so every product counts as in stock"
        yield Finding("ok", f"{cause}; `columns` can map {listed(unread)}")
    distinct, products = ids.drop_duplicates(), feed.products()
    for repeated, cause in (
        (
            distinct[distinct.str.lower().duplicated(keep=False)],
            "differ only by case, which Google Ads ignores",
        ),
        (ids[products.duplicated()].drop_duplicates(), "stand on several rows"),
    ):
        if len(repeated):
            rule = "the cheapest that can be sold stands for all"
            yield Finding("warning", f"the ids {listed(list(repeated))} {cause}; {rule}")


def editor_findings(live: pd.DataFrame, waiting: int, to_import: Path) -> Iterator[Finding]:
    placed = live[live["blocked"] != Reason.NO_OWN_LEAF]
    biddable = int((placed["blocked"] == "").sum())
    yield Finding(
        "ok" if biddable else "error", f"products in the Editor export that take a bid: {biddable:,}"
    )
    for reason, count in placed.loc[placed["blocked"] != "", "blocked"].value_counts().items():
        yield Finding(
            "ok" if reason == Reason.EXCLUDED else "warning",
            f"products that take no bid ({reason}): {count:,}{_REMEDIES.get(str(reason), '')}",
        )
    if count := int((~among(live["item_id"], placed["item_id"])).sum()):
        yield Finding(
            "warning",
            f"products that get no bid, having no product group of their own: {count:,}; "
            "list their campaigns under split_campaigns, and the import gives them one",
        )
    if waiting:
        yield Finding("ok", f"bids in {to_import} that count as in force until the next export: {waiting:,}")
    if count := int(live["unchanged_since"].notna().sum()):
        yield Finding(
            "warning", f"bids that the export shows were never uploaded: {count:,}; they are planned again"
        )


def _spans(days: Collection[int]) -> str:
    runs = [
        [day for _, day in run] for _, run in groupby(enumerate(sorted(days)), lambda pair: pair[1] - pair[0])
    ]
    return listed([f"{day_of(run[0])}" + (f" to {day_of(run[-1])}" if run[1:] else "") for run in runs])


def listed(texts: Sequence[str]) -> str:
    more = len(texts) - _MOST_LISTED
    return ", ".join(texts[:_MOST_LISTED]) + (f" and {more:,} more" if more > 0 else "")
