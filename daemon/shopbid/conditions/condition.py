"""A condition, and the facts that it is judged on."""

import time
from dataclasses import dataclass, field
from datetime import date
from enum import StrEnum

from shopbid.runs import Run

FAILURE = "failure"
"""The problem of all conditions that come with a failed cycle."""


class Name(StrEnum):
    """Each has the alert of the same name in deploy/prometheus/alerts.yml."""

    NO_SUCCESS = "no-success"
    UNHEALTHY = "unhealthy"
    CYCLE_FAILING = "cycle-failing"
    CREDENTIALS_DEAD = "credentials-dead"
    STORE_UNREADABLE = "store-unreadable"
    REPORTS_STALE = "reports-stale"
    PLAN_HELD = "plan-held"
    PUSHES_FAILING = "pushes-failing"
    STEERING_PUSHES_FAILING = "steering-pushes-failing"
    MOVES_NOT_ARRIVING = "moves-not-arriving"
    TIERS_BLOCKED = "tiers-blocked"
    CAMPAIGN_BLOCKED = "campaign-blocked"
    CAMPAIGN_LOSING = "campaign-losing"
    GOAL_OUT_OF_REACH = "goal-out-of-reach"
    RELOAD_FAILED = "reload-failed"
    RESTART_REQUIRED = "restart-required"
    STILL_PAUSED = "still-paused"
    TRACKING_OUTAGE = "tracking-outage"
    SPEND_SPIKE = "spend-spike"
    SPEND_COLLAPSE = "spend-collapse"
    SUSTAINED_LOSS = "sustained-loss"
    CONTROL_FALLING = "control-falling"
    API_ENDING = "api-ending"


@dataclass(frozen=True)
class Condition:
    """The cause and the remedy are sentences of plain text. They may quote a user's text, so escape them."""

    name: Name
    title: str
    """A few fixed words, without figures or a full stop."""
    cause: str
    remedy: str
    subject: str = ""
    """Which hold, side, lever, goal or campaign, where several can hold at once."""
    urgent: bool = False
    problem: str = ""
    """The same for conditions that have one cause, and for as long as that lasts."""
    bound: float | None = None
    """What a figure has crossed, where that follows the last two weeks and so catches up with a lasting change."""

    def __post_init__(self) -> None:
        object.__setattr__(self, "problem", self.problem or f"{self.name} {self.subject}".strip())


@dataclass(frozen=True)
class Situation:
    now: float = field(default_factory=time.time)

    store_error: str = ""
    """Why the run log cannot be read. The runs are then the last that were known."""
    last_cycle: Run | None = None
    last_success: Run | None = None
    last_read: Run | None = None
    """The newest that got as far as the reports, so that a later failure blanks nothing."""
    last_planned: Run | None = None
    paused_since: float | None = None
    """By a rollback or a release."""
    best_managed_share: float = 0
    """Of the plans of the last two weeks."""
    tracking_faulty_until: tuple[date, date] = (date.min, date.min)
    """The last day with a fault in tracking, on the bid side and on the steered side."""

    paused_by_config: bool = False
    max_report_age_days: int | None = None
    config_error: str = ""
    """Why the config file does not load."""

    daemon_since: float | None = None
    """When the daemon started. This and the rest are known only inside one."""
    needs_restart: tuple[str, ...] = ()
    trouble: str = ""
    """Why /healthz fails, or why the daemon cannot start."""

    @property
    def readable(self) -> bool:
        return not self.store_error

    @property
    def paused(self) -> bool:
        return self.paused_by_config or self.paused_since is not None


def sentence(text: str) -> str:
    """Out of an error or a hold. A file's or a setting's name at the start keeps its case."""
    text = text.strip()
    first = text[:1].upper() if text.partition(" ")[0].isalpha() else text[:1]
    return f"{first}{text[1:]}{'' if text.endswith(('.', '?', '!')) else '.'}"
