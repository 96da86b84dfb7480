"""The mock adapter's automated campaigns. Each look replays the platform's bidding from the shop's launch."""

from collections import deque
from collections.abc import Iterator
from dataclasses import replace
from datetime import date, timedelta

import numpy as np
import pandas as pd

from shopbid.contracts.adapter import AdapterContext, BiddingMode, CampaignStatus, PushBatch, Reports
from shopbid.contracts.arrays import Ints
from shopbid.contracts.keys import identities, positions
from shopbid.contracts.money import MICROS, to_micros
from shopbid.contracts.notices import LONGEST_NOTICE_DAYS, Notice
from shopbid.contracts.reasons import Reason
from shopbid.contracts.tiers import label_code
from shopbid_adapters.mock.auto_bidder import AutoBidder, Delivery, Notices
from shopbid_adapters.mock.automated_generator import generate_automated_shop
from shopbid_adapters.mock.automated_shop import AutomatedShop
from shopbid_adapters.mock.kinds import AUTOMATED_KINDS, ShopOptions
from shopbid_adapters.mock.reports import day_rows, launch_day, product_reports
from shopbid_adapters.mock.shop import LONGEST_LAG_DAYS
from shopbid_adapters.mock.simulations import simulations
from shopbid_adapters.mock.state import Pushed, seed_and_opening

MANUAL_CAMPAIGN = "Manual"
_KEPT_DAYS = LONGEST_LAG_DAYS + 2
_NOTICE_RECORD = np.dtype([("campaign", "U8"), ("notice", "U40"), ("micros", np.int64)])
_TARGET_MICROS_RANGE = (10_000, 1_000_000_000)


def labelled_campaigns(label_codes: Ints, campaigns: tuple[str, ...]) -> Ints:
    """Each campaign serves the label that is its name, and the first also all other items."""
    return np.maximum(pd.Index(map(label_code, campaigns)).get_indexer(label_codes), 0)


class AutomatedCampaigns:
    def __init__(self, options: ShopOptions, context: AdapterContext) -> None:
        self._options, self._context, self._names = options, context, options.automated_campaigns
        self._targets, self._tiers, self._notices = (
            Pushed(context.state_dir / f"{lever}s", f"{lever}_micros")
            for lever in ("target", "tier", "notice")
        )
        self._automated: AutomatedShop | None = None
        self._recent: dict[date, list[Delivery]] = {}

    def automated(self, today: date) -> AutomatedShop:
        if self._automated is None:
            self._automated = generate_automated_shop(self._options, *seed_and_opening(self._context, today))
        return self._automated

    def deliveries(self, first: date, today: date) -> Iterator[Delivery]:
        """What the platform did from that day to yesterday."""
        if today not in self._recent:
            self._recent = {today: list(deque(self._replay(today), _KEPT_DAYS))}
        days = self._recent[today] if (today - first).days <= _KEPT_DAYS else self._replay(today)
        return (delivery for delivery in days if delivery.day >= first)

    def campaigns(self, today: date) -> pd.DataFrame:
        if not self._names:
            return pd.DataFrame(columns=["campaign", "mode", "status"])
        yesterday = self._yesterday(today)
        campaigns = pd.DataFrame(
            {
                "campaign": self._names,
                "mode": str(BiddingMode.TARGET_ROAS),
                "target_roas": self._target_micros(date.max, today) / MICROS,
                "daily_budget": self.automated(today).daily_budget,
                "learning": yesterday.learning.astype(float) if yesterday else 0.0,
            }
        )
        if AUTOMATED_KINDS[self._options.kind].with_manual:
            campaigns.loc[len(campaigns), ["campaign", "mode"]] = MANUAL_CAMPAIGN, str(BiddingMode.MANUAL)
        return campaigns.assign(status=str(CampaignStatus.RUNNING))

    def items(self, today: date) -> pd.DataFrame:
        if not self._names:
            return pd.DataFrame(columns=["item_id", "price"])
        shop = self.automated(today).shop
        served_by = labelled_campaigns(self._label_codes(today - timedelta(days=1)), self._names)
        return shop.catalog.assign(in_stock=shop.in_stock(today), campaign=self._named(served_by))

    def item_reports(self, first: date, last: date) -> Reports:
        today = last + timedelta(days=1)
        played, row_campaigns, limited = [], [np.empty(0, dtype=int)], []
        for delivery in self.deliveries(first, today):
            played.append((delivery.day, day_rows(delivery.traffic, (today - delivery.day).days)))
            row_campaigns.append(delivery.served_by[delivery.traffic.product])
            limited += [(delivery.day, self._names[each]) for each in np.flatnonzero(delivery.budget_limited)]
        campaign = self._named(np.concatenate(row_campaigns))
        reports = product_reports(self.automated(today).shop, first, today, played, campaign=campaign)
        return replace(reports, budget_limited=limited)

    def campaign_days(self, first: date, last: date) -> pd.DataFrame:
        today = last + timedelta(days=1)
        rows = [
            (pd.Timestamp(each.day), *campaign)
            for each in self.deliveries(first, today)
            for campaign in zip(self._names, *each.totals((today - each.day).days), each.targets, strict=True)
        ]
        days = pd.DataFrame(rows, columns=["date", "campaign", "cost", "conversion_value", "target_roas"])
        return days.assign(daily_budget=self.automated(today).daily_budget)

    def simulations(self, today: date) -> pd.DataFrame:
        if (yesterday := self._yesterday(today)) is None:
            return pd.DataFrame(columns=["campaign", "target_roas", "cost", "conversion_value"])
        points = simulations(yesterday)
        return points.assign(campaign=self._named(points["campaign"].to_numpy()))

    def live_targets(self, today: date) -> pd.DataFrame:
        steered = self._options.target_campaigns
        return pd.DataFrame(
            {
                "campaign": pd.Series(self._names, dtype="str"),
                "target_micros": self._target_micros(date.max, today) if self._names else 0,
                "blocked": ["" if name in steered else str(Reason.NOT_STEERED) for name in self._names],
            }
        )

    def push_targets(
        self, today: date, changes: pd.DataFrame, *, urgent: bool = False
    ) -> Iterator[PushBatch]:
        allowed = self._steered(changes) & changes["target_micros"].between(*_TARGET_MICROS_RANGE)
        campaign = np.where(allowed, pd.Index(self._names).get_indexer(changes["campaign"]), -1)
        refusal = "the campaign is not in target_campaigns, or the target is out of range"
        self._recent = {}
        yield from self._targets.push(today, changes, self._target_micros(date.max, today), campaign, refusal)

    def live_tiers(self, today: date) -> pd.DataFrame:
        if not (self._names and (tiers := self._context.tiers)):
            return pd.DataFrame(columns=["item_id", "tier_micros"])
        ready = tiers.campaigns[0] == self._names[0] and set(tiers.campaigns) <= set(self._names)
        return (
            self.automated(today)
            .shop.catalog[["item_id"]]
            .assign(
                tier_micros=self._label_codes(date.max), blocked="" if ready else str(Reason.TIERS_NOT_READY)
            )
        )

    def push_tiers(self, today: date, changes: pd.DataFrame, *, urgent: bool = False) -> Iterator[PushBatch]:
        item = positions(changes, identities(self.automated(today).shop.catalog))
        self._recent = {}
        yield from self._tiers.push(
            today, changes, self._label_codes(date.max), item, "the shop has no such item"
        )

    def live_notices(self, today: date) -> pd.DataFrame:
        notices = pd.DataFrame(self._notice_records(date.max))
        return notices[self._steered(notices)].rename(columns={"micros": "notice_micros"})

    def push_notices(
        self, today: date, changes: pd.DataFrame, *, urgent: bool = False
    ) -> Iterator[PushBatch]:
        live = {
            (campaign, text): micros for campaign, text, micros in self._notice_records(date.max).tolist()
        }
        keys = list(zip(changes["campaign"], changes["notice"], strict=True))
        live = dict.fromkeys(keys, 0) | live
        short = [
            (each.last_day - each.first_day).days < LONGEST_NOTICE_DAYS
            for each in map(Notice.parse, changes["notice"])
        ]
        place = np.where(
            self._steered(changes) & np.array(short, dtype=bool), [list(live).index(key) for key in keys], -1
        )
        records = np.array([(*key, micros) for key, micros in live.items()], _NOTICE_RECORD)
        refusal = "the campaign is not in target_campaigns, or the notice is too long"
        self._recent = {}
        yield from self._notices.push(today, changes, records, place.astype(int), refusal)

    def _replay(self, today: date) -> Iterator[Delivery]:
        automated = self.automated(today)
        bidder = AutoBidder(automated, launch_day(automated.shop, today))
        target_days, tier_days, notice_days = (
            each.days() for each in (self._targets, self._tiers, self._notices)
        )
        notices: Notices = ()
        while (day := bidder.day) < today:
            if day in notice_days:
                notices = [
                    (self._names.index(campaign), Notice.parse(text), micros / MICROS)
                    for campaign, text, micros in self._notice_records(day).tolist()
                ]
            yield bidder.step(
                self._target_micros(day, today) / MICROS if day in target_days else None,
                labelled=labelled_campaigns(self._label_codes(day), self._names)
                if day in tier_days
                else None,
                notices=notices,
            )

    def _yesterday(self, today: date) -> Delivery | None:
        return next(self.deliveries(today - timedelta(days=1), today), None)

    def _target_micros(self, day: date, today: date) -> Ints:
        pushed = self._targets.on(day)
        return (
            to_micros(np.full(len(self._names), self.automated(today).target_roas))
            if pushed is None
            else pushed
        )

    def _label_codes(self, day: date) -> Ints:
        pushed = self._tiers.on(day)
        return np.full(self._options.products, label_code("")) if pushed is None else pushed

    def _notice_records(self, day: date) -> np.ndarray:
        pushed = self._notices.on(day)
        return np.empty(0, _NOTICE_RECORD) if pushed is None else pushed[pushed["micros"] > 0]

    def _steered(self, frame: pd.DataFrame) -> pd.Series:
        return frame["campaign"].isin(self._options.target_campaigns)

    def _named(self, numbers: Ints) -> pd.Categorical:
        return pd.Categorical.from_codes(numbers, list(self._names))
