"""What the store knows of the facts on which conditions are judged."""

from dataclasses import replace
from datetime import date, timedelta

from shopbid.conditions import Situation
from shopbid.config.models import Config
from shopbid.store.database import Database
from shopbid.store.runs import RunLog
from shopbid.store.state import SideState

_CONTROL_DAYS = 14


def read_situation(database: Database, config: Config | None = None) -> Situation:
    runs, state = RunLog(database), database.state()
    planned = runs.last_planned_and_ended()
    ((best_share,),) = database.query(
        "SELECT max(json_extract(plan, '$.managed_spend_share')) FROM runs WHERE day > ?",
        str(planned.day - timedelta(days=_CONTROL_DAYS) if planned else date.max),
    )
    ((last_order_at,),) = database.query("SELECT max(started_at) FROM runs WHERE kind != 'cycle'")
    situation = Situation(
        last_cycle=runs.last_cycle(),
        last_success=runs.last_success(),
        last_read=runs.last_read(),
        last_planned=planned,
        paused_since=(last_order_at or 0.0) if state.paused_because else None,
        best_managed_share=best_share or 0,
        tracking_faulty_until=(_faulty_until(state), _faulty_until(state.steered)),
    )
    return under_config(situation, config) if config else situation


def under_config(situation: Situation, config: Config) -> Situation:
    return replace(
        situation,
        paused_by_config=config.mode == "paused",
        max_report_age_days=config.limits.max_report_age_days,
    )


def _faulty_until(side: SideState) -> date:
    return max((last for _, last in side.faulty_spans), default=date.min)
