"""Daily reports. A day is covered if it has a file; each pull replaces the days that it covers."""

from collections.abc import Collection, Mapping, Sequence
from datetime import date, timedelta
from pathlib import Path

import numpy as np
import pyarrow as pa

from shopbid.contracts.arrays import Floats
from shopbid.contracts.columns import METRIC_COLUMNS, SHARE_COLUMNS
from shopbid.planning.history import learned_columns, sum_repeats
from shopbid.stats.delay import delayed_curve
from shopbid.stats.lag import learn_lag_curve, maturity
from shopbid.store.database import Database
from shopbid.store.parquet import Columns, DayFiles, as_columns, holds, opened, save_table

Pulls = Mapping[date, tuple[date, Sequence[float]]]
"""Per day: when it was read, and its totals in the order of `METRIC_COLUMNS`."""

_CLICKS, _CONVERSIONS = map(METRIC_COLUMNS.index, ("clicks", "conversions"))
# No platform books a conversion later than this, so a day that is read later counts as read then.
LONGEST_LAG = timedelta(days=91)
_LAG_LEARNED_FROM = timedelta(days=180)


def by_product(rows: Columns, metrics: Sequence[str]) -> Columns:
    """Sums the rows, which are in order of product, over campaigns."""
    product, sums = rows["product"], {name: rows[name] for name in metrics}
    if not np.diff(product).all():
        product, sums = sum_repeats(product, sums)
    return {"product": product, **sums}


def visibility_names(present: Collection[str]) -> list[str]:
    """A day has a share's column only if some row has that share. Click shares are combined by the clicks."""
    shares = [name for name in SHARE_COLUMNS if name in present]
    return ["product", "impressions", *shares, *(["clicks"] if "click_share" in shares else [])]


class ReportStore(DayFiles):
    def __init__(self, database: Database, folder: Path, *, steered: bool) -> None:
        super().__init__(folder)
        self._database, self._steered = database, steered
        self._totals, self._limited = (
            f"steered_{table}" if steered else table for table in ("pulled_totals", "budget_limited")
        )

    def read(self, day: date, metrics: Sequence[str] = ()) -> Columns:
        """A row per product. The file has one for each of its campaigns."""
        with opened(self.path(day)) as file:
            metrics = metrics or learned_columns(file.schema_arrow.names)
            return by_product(as_columns(file.read(["product", *metrics], use_threads=False)), metrics)

    def read_by_campaign(self, day: date) -> tuple[Columns, list[str]]:
        """The file's rows, and the campaigns that their `campaign` codes stand for."""
        with opened(self.path(day)) as file:
            if "campaign" not in file.schema_arrow.names:
                # Format 1 kept none.
                rows = self.read(day)
                return rows | {"campaign": np.zeros(len(rows["product"]), dtype=np.int32)}, [""]
            names = ["product", *learned_columns(file.schema_arrow.names), "campaign"]
            table = file.read(names, use_threads=False).unify_dictionaries()
        campaign = table["campaign"].combine_chunks()
        rows = as_columns(table.drop_columns("campaign")) | {"campaign": campaign.indices.to_numpy()}
        return rows, campaign.dictionary.to_pylist()

    def read_visibility(self, day: date) -> Columns:
        with opened(self.path(day)) as file:
            return as_columns(file.read(visibility_names(file.schema_arrow.names), use_threads=False))

    def replace(self, day: date, rows: pa.Table) -> None:
        # Most days of a pull are as they were.
        if not holds(self.path(day), rows):
            save_table(self.path(day), rows)

    def add_pull(self, pulls: Pulls) -> None:
        slots = ", ".join("?" * (2 + len(METRIC_COLUMNS)))
        with self._database.transaction() as connection:
            # A later pull that the source no longer vouches for would teach that nothing comes late.
            connection.executemany(
                f"DELETE FROM {self._totals} WHERE day = ? AND pulled_on >= ?",
                [(str(day), str(read_on)) for day, (read_on, _) in pulls.items()],
            )
            connection.executemany(
                f"INSERT INTO {self._totals} VALUES ({slots})",
                [(str(day), str(read_on), *sums) for day, (read_on, sums) in pulls.items()],
            )

    def add_budget_limited(self, limited: Collection[tuple[date, str]]) -> None:
        """Only added to: a platform may say that a budget binds today, and no longer know it tomorrow."""
        with self._database.transaction() as connection:
            connection.executemany(
                f"INSERT OR IGNORE INTO {self._limited} VALUES (?, ?)",
                [(str(day), campaign) for day, campaign in limited],
            )

    def budget_limited(self, since: date) -> list[tuple[date, str]]:
        rows = self._database.query(f"SELECT day, campaign FROM {self._limited} WHERE day >= ?", str(since))
        return [(date.fromisoformat(day), campaign) for day, campaign in rows]

    def last_totals(self) -> dict[date, list[float]]:
        """Each day's in its last pull, in the order of `METRIC_COLUMNS`."""
        rows = self._database.query(
            f"SELECT day, max(pulled_on), {', '.join(METRIC_COLUMNS)} FROM {self._totals} GROUP BY day ORDER BY day"
        )
        return {date.fromisoformat(day): sums for day, _, *sums in rows}

    def last_clicks(self) -> dict[date, float]:
        return {day: sums[_CLICKS] for day, sums in self.last_totals().items()}

    def maturity(
        self,
        days: Sequence[date],
        today: date,
        unstored: Pulls | None = None,
        lag_curve: Sequence[float] | None = None,
        *,
        delayed: bool = False,
    ) -> Floats:
        """The share of each day's conversions that had arrived when it was last read."""
        rows = self._database.query(
            f"SELECT day, pulled_on, clicks, conversions FROM {self._totals} WHERE day >= ? AND pulled_on <= ?",
            str(min([*days[:1], today - _LAG_LEARNED_FROM])),
            str(today),
        )
        fresh = {str(day): (str(read_on), sums) for day, (read_on, sums) in (unstored or {}).items()}
        pulls = [tuple(row) for row in rows if row[0] not in fresh or row[1] < fresh[row[0]][0]]
        pulls += [(day, read_on, sums[_CLICKS], sums[_CONVERSIONS]) for day, (read_on, sums) in fresh.items()]
        table = np.array(sorted(pulls), dtype=object).reshape(-1, 4).T
        day, pulled_on = table[:2].astype("datetime64[D]")
        age_days = (pulled_on - day).astype(int)
        state = self._database.state().side(self._steered)
        clicks, conversions = table[2:].astype(float)
        pulled = day.astype(int), age_days, conversions, clicks
        if lag_curve is None:
            # A delay must not pass for a long lag as well.
            used = (day >= np.datetime64(today - _LAG_LEARNED_FROM)) & (age_days > (1 if delayed else 0))
            for first, last in state.faulty_spans:
                used &= (day < np.datetime64(first)) | (day > np.datetime64(last))
            lag_curve = learn_lag_curve(*(each[used] for each in pulled))
        if delayed:
            # With the days in doubt, or a longer delay that passed for a break could never be learned.
            lag_curve = delayed_curve(lag_curve, *pulled)
        # A day that can no longer change is not pulled again, and goes on ageing.
        final_age = state.restatement_days or LONGEST_LAG.days
        read_at_age = dict(zip(day.tolist(), np.where(age_days < final_age, age_days, 0), strict=True))
        return maturity(
            np.array([read_at_age.get(each) or (today - each).days for each in days], int), lag_curve
        )
