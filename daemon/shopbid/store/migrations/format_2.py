"""Levers in the journal, campaigns by day, typed state, runs in parts, and one name for each reason."""

import json
from collections import Counter
from datetime import date, timedelta
from pathlib import Path
from sqlite3 import Connection
from typing import Any

from shopbid.contracts.files import exists
from shopbid.errors import StoreError

_RUN_COLUMNS = {
    **dict.fromkeys(("started_at", "finished_at"), "REAL"),
    "dated": "INTEGER",
    **dict.fromkeys(("config_digest", "error", "error_kind", "stage_seconds"), "TEXT"),
}
_RUN_PARTS = {
    "account": ("currency", "api_end", "newest_report", "last_day", "usual_day", "edit_count", "edits"),
    "plan": (
        *(
            "strategy",
            "digest",
            "holds",
            "notes",
            "tracking_breaks",
            "lift",
            "by_mip",
            "by_reason",
            "by_limit",
        ),
        *("multipliers", "forecast", "managed_spend_share"),
    ),
    "push": ("planned", "applied", "rejected", "deferred", "unconfirmed"),
}
_TEXT_FACTS = ("identity", "currency", "timezone", "paused_because", "first_holdout_since")
_JSON_FACTS = (
    "restatement_days",
    "faulty_spans",
    "approvals",
    "accepted_unmatched_share",
    "accepted",
    "breaks",
)
_REASONS = {"no-item-group": "no-own-leaf", "automated-bidding": "not-manual-cpc"}


def migrate(connection: Connection, folder: Path) -> None:
    state = _state(connection)
    connection.execute("DROP TABLE facts")
    connection.execute("CREATE TABLE state (document TEXT NOT NULL)")
    connection.execute("INSERT INTO state VALUES (?)", [json.dumps(state)])
    connection.execute("ALTER TABLE journal ADD COLUMN lever TEXT NOT NULL DEFAULT 'bid'")
    connection.execute(
        "CREATE TABLE campaigns (day TEXT NOT NULL, id TEXT NOT NULL, name TEXT NOT NULL, mode TEXT NOT NULL, "
        "target_roas REAL, daily_budget REAL, status TEXT NOT NULL, PRIMARY KEY (day, id)) WITHOUT ROWID"
    )
    _split_runs(connection, folder)
    limited = connection.execute("SELECT 1 FROM budget_limited LIMIT 1").fetchall()
    if limited and state["ledger_days"]["bid"] and exists(folder / "catalog.parquet"):
        _note_memberships(folder, date.fromisoformat(state["ledger_days"]["bid"][0]) - timedelta(1))


def _state(connection: Connection) -> dict[str, Any]:
    facts = dict(connection.execute("SELECT name, value FROM facts"))
    since, _, share = facts.get("holdout", "").partition(" ")
    return {
        **{name: facts[name] for name in _TEXT_FACTS if name in facts},
        **{name: json.loads(facts[name]) for name in _JSON_FACTS if name in facts},
        "report_source": facts.get("source"),
        "holdout": [since, float(share)] if since else None,
        "subject_counts": {"bid": int(facts.get("product_count", 0))},
        "ledger_days": {"bid": json.loads(facts.get("pages", "null")) or _ledger_days(connection)},
    }


def _ledger_days(connection: Connection) -> list[str]:
    """Format 1 names only its newest page. A run on an earlier day forgets later pages, unless they were pushed."""
    rows = connection.execute(
        """
        WITH newest AS (SELECT value AS day FROM facts WHERE name = 'newest_page')
        SELECT day FROM newest
        UNION SELECT day FROM runs WHERE id IN (SELECT run FROM journal)
        UNION SELECT day FROM (SELECT day, status, min(day) OVER (ORDER BY id DESC) AS earliest_since FROM runs)
        WHERE status NOT IN ('running', 'failed', 'interrupted') AND day = earliest_since
            AND day <= (SELECT day FROM newest)
        ORDER BY day
        """
    )
    return [day for (day,) in rows]


def _split_runs(connection: Connection, folder: Path) -> None:
    columns = _RUN_COLUMNS | dict.fromkeys(_RUN_PARTS, "TEXT")
    for name, kind in columns.items():
        connection.execute(f"ALTER TABLE runs ADD COLUMN {name} {kind}")
    for run_id, details in connection.execute("SELECT id, details FROM runs").fetchall():
        run, by_reason = json.loads(details), Counter[str]()
        for reason, count in run["by_reason"].items():
            by_reason[_REASONS.get(reason, reason)] += count
        if by_reason != run["by_reason"]:
            _rename_reasons(folder / "plans" / f"{run_id:06}.parquet")
        run |= {"digest": run["plan_digest"], "by_reason": by_reason}
        run |= {part: {name: run[name] for name in names} for part, names in _RUN_PARTS.items()}
        values = [json.dumps(run[name]) if isinstance(run[name], dict) else run[name] for name in columns]
        connection.execute(f"UPDATE runs SET {' = ?, '.join(columns)} = ? WHERE id = ?", [*values, run_id])
    connection.execute("ALTER TABLE runs DROP COLUMN details")


def _rename_reasons(plan: Path) -> None:
    import pyarrow as pa

    from shopbid.store.parquet import read_table, save_table

    try:
        table = read_table(plan)
    except StoreError:
        # No cycle needs an old plan, so one that is lost or damaged must not stop the upgrade.
        return
    reason = table["reason"].to_pandas().map(lambda old: _REASONS.get(old, old)).astype("category")
    save_table(plan, table.set_column(table.column_names.index("reason"), "reason", pa.array(reason)))


def _note_memberships(folder: Path, day: date) -> None:
    """Budget-limited days name their campaigns, so each product's campaign is noted before it can be renamed."""
    import numpy as np
    import pyarrow as pa

    from shopbid.contracts.keys import text_hashes
    from shopbid.store.parquet import read_table, save_table

    catalog = read_table(folder / "catalog.parquet", ["product", "campaign"]).to_pandas()
    campaign = np.zeros(catalog["product"].to_numpy().max(initial=-1) + 1, dtype=np.int64)
    campaign[catalog["product"]] = text_hashes(catalog["campaign"])
    save_table(folder / "memberships" / f"{day}.parquet", pa.table({"campaign": campaign}))
