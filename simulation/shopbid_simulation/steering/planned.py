"""shopbid as a manager: the daemon's own planner, on what a merchant sees."""

from collections.abc import Callable, Sequence
from dataclasses import replace

import numpy as np
import pandas as pd

from shopbid.config.models import Policy
from shopbid.contracts.adapter import BiddingMode, CampaignStatus
from shopbid.contracts.arrays import Ints
from shopbid.contracts.keys import positions
from shopbid.contracts.money import MICROS
from shopbid.contracts.notices import Notice
from shopbid.contracts.record import Products
from shopbid.contracts.steering import Steerer
from shopbid.contracts.tiers import Tiers, label_code
from shopbid.planning.earnings import todays_shares
from shopbid.planning.goals.sides import Side
from shopbid.planning.holds.memory import next_memory
from shopbid.planning.holds.reports import NO_REPORTS
from shopbid.planning.inputs import Memory, PlanInputs
from shopbid.planning.products import build_products
from shopbid.planning.steering.inputs import SteeringInputs, item_history
from shopbid.planning.steering.plan import SteeringPlan
from shopbid.planning.steering.planner import make_steering_plan
from shopbid.plugins import build_steerer
from shopbid_adapters.mock.auto_bidder import Delivery
from shopbid_adapters.mock.automated_campaigns import labelled_campaigns
from shopbid_adapters.mock.shop import Traffic
from shopbid_adapters.mock.simulations import simulations
from shopbid_simulation.books import Books
from shopbid_simulation.steering.trial import Decision, Trial

_RESTATED_DAYS = 30


class Planned:
    """It plays one run. With several campaigns, they are the tiers unless the policy has its own."""

    def __init__(
        self,
        trial: Trial,
        policy: Policy | None = None,
        steerer: Steerer | None = None,
        on_plan: Callable[[int, SteeringPlan], None] | None = None,
    ) -> None:
        automated, policy = trial.automated, policy or Policy()
        self._shop, self._names, self._events = automated.shop, automated.campaigns, trial.events
        if len(self._names) > 1 and not policy.tiers:
            policy = policy.model_copy(update={"tiers": Tiers(label="custom_label_4", campaigns=self._names)})
        self.policy, self._steerer, self._on_plan = policy, steerer or build_steerer(), on_plan
        self._budget, self._targets = automated.daily_budget, np.full(len(self._names), automated.target_roas)
        self._label_codes = np.array([label_code(label) for label in ("", *self._names[1:])])[trial.served_by]
        self._labelled_on = np.full(len(self._shop), -1)
        self._notices: dict[tuple[str, str], int] = {}
        self._memory, self._accepted_profit = Memory(), np.full(len(self._shop), np.nan)
        self._catalog: pd.DataFrame | None = None
        self._read_catalog(0)

        self._days: list[tuple[Delivery, Traffic]] = []
        self._row_campaigns, self._row_shares = [np.empty(0, dtype=int)], [np.empty(0)]
        self._totals: list[tuple[np.ndarray, ...]] = []
        past = [self._note(delivery, day) for day, delivery in enumerate(trial.past, -len(trial.past))]
        self._books = Books(self._shop, trial.days, past, policy.account.conversion_lag)

    def __call__(self, day: int, yesterday: Delivery | None, beside: Sequence[Side] = ()) -> Decision:
        if yesterday:
            self._books.record(self._note(yesterday, day - 1))
        inputs = self.inputs(day)
        plan = make_steering_plan(inputs, self.policy, self._steerer, beside)
        self._memory = next_memory(inputs.items, plan.vetted)
        self._accepted_profit[self._listed] = self._memory.profit
        if self._on_plan:
            self._on_plan(day, plan)
        if not plan.held and self._events.applies_changes(day):
            self._apply(plan, day)
        notices = [
            (self._names.index(key), Notice.parse(text), micros / MICROS)
            for (key, text), micros in self._notices.items()
        ]
        return Decision(self._targets, labelled_campaigns(self._label_codes, self._names), notices, plan.held)

    def inputs(self, day: int) -> SteeringInputs:
        self._read_catalog(day)
        today, listed, names = self._shop.date_of(day), self._listed, np.array(self._names)
        first_day, rows, maturity = self._books.rows(self.policy.history_days)
        for name, parts in (("campaign", self._row_campaigns), ("share", self._row_shares)):
            rows[name] = np.concatenate([parts[0], *parts[len(parts) - len(maturity) :]])
        rows["product"] = self._place[rows["product"]]
        known = rows["product"] >= 0
        unmatched_cost = np.bincount(rows["day"], rows["cost"] * ~known, len(maturity))
        rows = {name: values[known] for name, values in rows.items()}

        products = replace(self._products, eligible=self._shop.in_stock(today)[listed])
        covered = np.ones(len(maturity), dtype=bool)
        items = PlanInputs(
            today,
            products,
            item_history(
                first_day, rows, products, self.policy.economics, covered=covered, maturity=maturity
            ),
            np.zeros(len(listed), dtype=np.int64),
            self._shop.billable_unit_micros,
            unmatched_cost=unmatched_cost,
            memory=replace(self._memory, profit=self._accepted_profit[listed]),
            approved=frozenset(() if self._days else [NO_REPORTS]),
        )
        yesterday = self._days[-1][0] if self._days else None
        campaigns = {
            "key": names,
            "campaign": names,
            "target_roas": self._targets,
            "blocked": "",
            "mode": str(BiddingMode.TARGET_ROAS),
            "status": str(CampaignStatus.RUNNING),
            "daily_budget": self._budget,
            "learning": yesterday.learning if yesterday else False,
        }
        points = simulations(yesterday) if yesterday else pd.DataFrame({"campaign": np.empty(0, dtype=int)})
        notices = [(*subject, micros, "") for subject, micros in self._notices.items()]
        return SteeringInputs(
            items,
            pd.DataFrame(campaigns),
            self._campaign_days(),
            row_campaign=rows["campaign"],
            served_by=labelled_campaigns(self._label_codes, self._names)[listed],
            label_codes=self._label_codes[listed],
            label_age_days=np.where(self._labelled_on < 0, -1, day - self._labelled_on)[listed],
            simulations=points.assign(key=names[points.pop("campaign")]),
            notices=pd.DataFrame(notices, columns=["key", "notice", "notice_micros", "blocked"]),
        )

    def _read_catalog(self, day: int) -> None:
        catalog = self._events.catalog(self._shop.catalog, day)
        if catalog is self._catalog:
            return
        self._catalog = catalog
        self._products: Products = build_products(catalog, self.policy)
        self._place: Ints = positions(self._shop.catalog, self._products.identity)
        self._listed = np.argsort(self._place)[(self._place < 0).sum() :]
        shares = todays_shares(self._products)
        self._shares = np.append(shares, np.median(shares))[self._place]

    def _note(self, delivery: Delivery, day: int) -> Traffic:
        reported = self._events.reported(delivery.traffic, day)
        self._days.append((delivery, reported))
        self._row_campaigns.append(delivery.served_by[reported.product])
        self._row_shares.append(self._shares[reported.product])
        return reported

    def _campaign_days(self) -> pd.DataFrame:
        count = len(self._days)
        del self._totals[max(count - _RESTATED_DAYS - 1, 0) :]
        for index in range(len(self._totals), count):
            delivery, reported = self._days[index]
            self._totals.append(
                (*delivery.totals(count - index, reported), delivery.targets, delivery.budget_limited)
            )
        cost, value, target, limited = np.reshape(self._totals, (count, 4, len(self._names))).transpose(
            1, 0, 2
        )
        columns = {
            "date": np.array([each.day for each, _ in self._days], "datetime64[s]").repeat(len(self._names)),
            "key": np.tile(self._names, count),
            "target_roas": target.ravel(),
            "daily_budget": self._budget,
            "budget_limited": limited.ravel() > 0,
            "cost": cost.ravel(),
            "conversion_value": value.ravel(),
        }
        return pd.DataFrame(columns)

    def _apply(self, plan: SteeringPlan, day: int) -> None:
        self._targets = plan.campaigns["target_roas"].to_numpy(dtype=float)
        moves = plan.products["moves"].to_numpy()
        self._label_codes[self._listed[moves]] = plan.products["label_code"].to_numpy()[moves]
        self._labelled_on[self._listed[moves]] = day
        changed = {(row.key, row.notice): row.notice_micros for row in plan.notices.itertuples()}
        self._notices = {subject: micros for subject, micros in (self._notices | changed).items() if micros}
