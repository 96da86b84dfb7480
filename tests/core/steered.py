"""The scripted account's automated campaigns, and a steerer that asks for whatever a test wishes."""

from dataclasses import dataclass, field
from datetime import date

import numpy as np
import pandas as pd

from shopbid.config.fields import Section
from shopbid.contracts.adapter import PushBatch, PushStatus, Reports
from shopbid.contracts.steering import Targets, TierAdvice, Tiering
from shopbid.contracts.tiers import label_code
from shopbid.errors import PlatformError
from tests.core.scripted import ScriptedAdapter, day, steady_reports

NAMES = {"1": "North", "2": "South"}
ITEMS = ["Tent-1", "Tent-2", "Stove"]
TIERS = {"label": "custom_label_4", "campaigns": ["North", "South"]}
PROMOTION = {"start": day(10), "end": day(11), "uplift": 0.5}
NOTICE = f"seasonality {day(10)} {day(11)}"


def placed(frame, key):
    return frame.assign(campaign_id=key, campaign=NAMES[key])


def _in_both(make):
    return pd.concat([placed(make(ITEMS[:2]), "1"), placed(make(ITEMS[2:]), "2")], ignore_index=True)


@dataclass
class Automated:
    items: pd.DataFrame = field(
        default_factory=lambda: _in_both(lambda items: pd.DataFrame({"item_id": items, "price": 50.0}))
    )
    reports: pd.DataFrame = field(
        default_factory=lambda: _in_both(lambda items: steady_reports(day(-6), day(30), items))
    )
    last_report: date = date.max
    days: pd.DataFrame = field(default_factory=lambda: pd.DataFrame(columns=["date", "campaign_id"]))
    targets: dict = field(default_factory=lambda: {"1": 4.0, "2": 6.0})
    target_columns: dict = field(default_factory=dict)
    labels: dict = field(default_factory=lambda: {"Tent-1": "", "Tent-2": "", "Stove": "South"})
    tier_columns: dict = field(default_factory=dict)
    notices: dict = field(default_factory=dict)
    """By campaign and notice."""
    wanted_target: float = 9.0
    wanted_tiers: dict = field(default_factory=lambda: {"Tent-1": 1})
    broken: str = ""
    """The method that raises."""
    on_change: object = None
    pulls: list = field(default_factory=list)
    records: list = field(default_factory=list)

    def settings(self):
        return dict(self.targets), dict(self.labels), dict(self.notices)


class SteeredAdapter(ScriptedAdapter):
    class Options(Section):
        target_campaigns: tuple[str, ...] = ()

    def __init__(self, options, context):
        self.side, self.steered, self.tiers = self.stage.automated, options.target_campaigns, context.tiers

    def __getattribute__(self, name):
        if name == ScriptedAdapter.stage.automated.broken:
            raise PlatformError(f"{name} is down")
        return super().__getattribute__(name)

    def campaigns(self, today):
        targets = self.side.targets
        frame = pd.DataFrame({"campaign_id": list(targets), "target_roas": targets.values()})
        return frame.assign(campaign=frame["campaign_id"].map(NAMES), mode="target-roas", status="running")

    def items(self, today):
        return self.side.items

    def item_reports(self, first, last):
        side = self.side
        side.pulls.append(first)
        covered = pd.date_range(max(first, day(-6)), min(last, side.last_report))
        return Reports(side.reports[side.reports["date"].isin(covered)], covered.date)

    def campaign_days(self, first, last):
        return self.side.days

    def simulations(self, today):
        return pd.DataFrame(columns=["campaign_id", "target_roas", "cost", "conversion_value"])

    def live_targets(self, today):
        rows = [
            (key, round(target * 1e6), "" if key in self.steered else "not-steered")
            for key, target in self.side.targets.items()
        ]
        return pd.DataFrame(rows, columns=["campaign", "target_micros", "blocked"]).assign(
            **self.side.target_columns
        )

    def live_tiers(self, today):
        labels = self.side.labels
        live = pd.DataFrame({"item_id": list(labels), "tier_micros": map(label_code, labels.values())})
        return live.assign(**self.side.tier_columns)

    def live_notices(self, today):
        rows = [(*key, micros) for key, micros in self.side.notices.items()]
        return pd.DataFrame(rows, columns=["campaign", "notice", "notice_micros"])

    def push_targets(self, today, changes, *, urgent=False):
        return self._push(
            changes, lambda row: self.side.targets.update({row.campaign: row.target_micros / 1e6})
        )

    def push_tiers(self, today, changes, *, urgent=False):
        return self._push(
            changes, lambda row: self.side.labels.update({row.item_id: self.tiers.labels[row.tier_micros]})
        )

    def push_notices(self, today, changes, *, urgent=False):
        def give(row):
            self.side.notices[row.campaign, row.notice] = row.notice_micros
            self.side.notices = {key: micros for key, micros in self.side.notices.items() if micros}

        return self._push(changes, give)

    def _push(self, changes, change):
        for place, row in enumerate(changes.itertuples()):
            change(row)
            status = self.side.on_change and self.side.on_change(row)
            yield PushBatch(np.array([place]), status or PushStatus.APPLIED)


class ScriptedSteering:
    def __init__(self, record):
        self.record, self.side = record, ScriptedAdapter.stage.automated
        self.side.records.append(record)

    def tiering(self):
        record, ones = self.record, np.ones(len(self.record.products))
        wanted = record.products.table["item_id"].map(self.side.wanted_tiers).to_numpy(float)
        campaign = np.where(np.isnan(wanted), record.item_campaign, wanted).astype(int)
        return Tiering(campaign, ones.cumsum(), ones > 0, ones, ones, ones)

    def targets(self, item_campaign):
        if self.side.broken == "steerer":
            raise OSError("the steerer is down")
        best = self.side.wanted_target
        figures = (best, False, best, best - 1, best + 1, 2.0, 4.0, 4.0, 50.0, 1.0, 0.5, 3.0, 1.0, 5.0)
        return Targets._make(np.full(len(self.record.campaigns), each) for each in figures)

    def tier_advice(self):
        return TierAdvice(90, 3, 7.0, 2.0, 11.0)
