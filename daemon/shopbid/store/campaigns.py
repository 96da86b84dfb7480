"""Each campaign's settings on each day, the days on which its budget ran out, and which products were in it.

A campaign goes by its id or, where the source has no ids, by its name.
"""

from collections.abc import Collection
from datetime import date

import numpy as np
import pandas as pd

from shopbid.contracts.keys import campaign_keys
from shopbid.store.database import Database
from shopbid.store.day_columns import DayColumns


class Memberships(DayColumns):
    """`campaign` is the `text_hashes` of the product's campaign."""

    blank = np.int64(0)


class CampaignStore:
    def __init__(self, database: Database) -> None:
        self._database = database
        self.memberships = Memberships(database.folder / "memberships")

    def save(self, day: date, campaigns: pd.DataFrame) -> None:
        row, keys = campaign_keys(campaigns)
        settings = campaigns.reindex(columns=["campaign", "mode", "target_roas", "daily_budget", "status"])
        with self._database.transaction() as connection:
            connection.execute("DELETE FROM campaigns WHERE day = ?", [str(day)])
            connection.executemany(
                "REPLACE INTO campaigns VALUES (?, ?, ?, ?, ?, ?, ?)",
                [
                    (str(day), key, str(name), str(mode), target_roas, daily_budget, str(status))
                    for key, (name, mode, target_roas, daily_budget, status) in zip(
                        keys[row], settings.itertuples(index=False), strict=True
                    )
                ],
            )

    def add_budget_limited(self, limited: Collection[tuple[date, str]]) -> None:
        """Only added to: a platform may say that a budget binds today, and no longer know it tomorrow."""
        with self._database.transaction() as connection:
            connection.executemany(
                "INSERT OR IGNORE INTO budget_limited VALUES (?, ?)",
                [(str(day), campaign) for day, campaign in limited],
            )

    def budget_limited(self, since: date) -> list[tuple[date, str]]:
        rows = self._database.query("SELECT day, campaign FROM budget_limited WHERE day >= ?", str(since))
        return [(date.fromisoformat(day), campaign) for day, campaign in rows]
