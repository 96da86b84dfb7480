"""Bring a lever's ledger in line with the platform's live values, and tell our own changes from a person's."""

from dataclasses import dataclass
from datetime import date

import numpy as np
import pandas as pd

from shopbid.contracts.arrays import Bools, Floats, Ints, Texts
from shopbid.contracts.reasons import Reason
from shopbid.cycle.connect import Platform
from shopbid.errors import PlatformError
from shopbid.levers import BID, NOTICE, TARGET, Lever, stepped
from shopbid.registry import Registry
from shopbid.store.backup import Pace, pace_since_backup
from shopbid.store.ledger import Ledger, Page, Setter
from shopbid.store.store import Store

_NEVER = date.max.toordinal()


@dataclass(frozen=True, eq=False)
class Live:
    """What the platform says, by subject number."""

    micros: Ints
    listed: Bools
    own: Bools
    ours: Bools
    blocked: Texts
    unchanged_since: Ints
    modifier: Floats


@dataclass(frozen=True, eq=False)
class LeverState:
    lever: Lever
    registry: Registry
    live: Live
    pages: list[Page]
    """Those that may differ from the stored ones, the oldest first."""

    @property
    def page(self) -> Page:
        """Today's."""
        return self.pages[-1]

    def edited(self, edit_days: int) -> Bools:
        page = self.page
        return (page.set_by == Setter.PERSON) & (page.day.toordinal() - page.set_on < edit_days)

    def blocked(self, edit_days: int, numbers: Ints) -> Texts:
        """Why each of these subjects must not be touched; "" where it may be."""
        blocked = self.live.blocked[numbers]
        edited = np.flatnonzero(self.edited(edit_days)[numbers])
        blocked[edited[blocked[edited] == ""]] = Reason.EDITED
        return blocked


def look_at_lever(
    store: Store, platform: Platform, lever: Lever, today: date, setter: Setter = Setter.PERSON
) -> LeverState:
    """Fetch and reconcile one lever alone."""
    return reconcile_lever(store, platform, lever, lever.read(platform.adapter, today), today, setter)


def reconcile_lever(
    store: Store,
    platform: Platform,
    lever: Lever,
    frame: pd.DataFrame,
    today: date,
    setter: Setter = Setter.PERSON,
    known: tuple[Registry, Ints] | None = None,
) -> LeverState:
    """`setter` is taken to have made the changes that are not in the journal.

    `known` is the registry if it has grown already, with the subjects that exist even if the frame lacks them.
    """
    ledger = store.ledger(lever)
    registry, existing = known or (ledger.registry(), np.empty(0, dtype=np.intp))
    live = _by_number(lever, frame, registry.numbers_of_list(frame), len(registry), today)
    live.listed[existing] = True
    if lever == NOTICE:
        # One that is not listed has been deleted.
        live.listed[:] = live.own[:] = True
    latest = ledger.latest(today, len(registry))
    if today < max(ledger.days(), default=today):
        # A preview of a past day, of whose morning the live values say nothing.
        page = latest.next_day(today) if latest.day < today else latest
        page.micros[:] = page.start_micros
        return LeverState(lever, registry, live, [page])

    arrived = latest.pending_micros == live.micros
    latest.set(arrived, live.micros[arrived], latest.pending_by[arrived])
    pages = _without_lost_pushes(ledger, live, latest)
    pace = pace_since_backup(store.database.folder)
    within_reach = pace is not None and _within_reach(lever, latest, live, today, pace, platform.unit_micros)
    if first_look := latest.day < today:
        pages.append(latest.next_day(today))
    page = pages[-1]
    # A subject that is no longer listed keeps its entry, so that an edit meanwhile is still noticed.
    changed = live.listed & (live.micros != page.micros)
    # A target that comes back after it was taken away is a person's too.
    replaced = changed & ((page.micros > 0) | ((page.set_on > 0) if lever == TARGET else False))
    lost = live.micros == 0
    edited = replaced & (live.own | (setter != Setter.PERSON)) & ~(lost & (live.blocked != ""))
    (page.changed_unseen if first_look else page.changed_midday)[replaced] = True
    start = page.start_micros.copy()
    page.set(changed, live.micros[changed], np.where(edited, setter, Setter.FOUND)[changed])
    # A restored journal lacks the pushes since its backup. The next step counts from the live value all the same.
    page.set_by[edited & within_reach] = Setter.SHOPBID
    page.set_by[live.ours & (edited | (page.set_by == Setter.FOUND))] = Setter.SHOPBID
    # A value that has merely gone missing, as with a deleted file, is still where the next step starts.
    page.start_micros[lost & ~edited] = start[lost & ~edited]
    return LeverState(lever, registry, live, pages)


def _by_number(lever: Lever, frame: pd.DataFrame, numbers: Ints, count: int, today: date) -> Live:
    live = Live(
        micros=np.zeros(count, dtype=np.int64),
        listed=np.zeros(count, dtype=bool),
        own=np.zeros(count, dtype=bool),
        ours=np.zeros(count, dtype=bool),
        blocked=np.full(count, "", dtype=object),
        unchanged_since=np.full(count, _NEVER, np.int32),
        modifier=np.ones(count),
    )
    live.listed[numbers] = live.own[numbers] = True
    repeats = live.listed.sum() < len(numbers)
    frame = frame.rename(columns={lever.column: "micros"})
    for name in (name for name in ("micros", "own", "ours", "blocked", "modifier") if name in frame):
        getattr(live, name)[numbers] = values = frame[name].to_numpy()
        if repeats and (differs := getattr(live, name)[numbers] != values).any():
            raise PlatformError(
                f"the adapter lists {frame[lever.keys[0]].iloc[differs.argmax()]!r} twice among the live "
                f"{lever.name}s, with different values; mend or update the adapter"
            )
    if "unchanged_since" in frame:
        days = (frame["unchanged_since"] - pd.Timestamp(today)).dt.days + today.toordinal()
        live.unchanged_since[numbers] = days.fillna(_NEVER)
    return live


def _within_reach(
    lever: Lever, page: Page, live: Live, today: date, pace: Pace, bid_unit_micros: int
) -> Bools:
    """The live values that shopbid could have walked to from a backup's last page."""
    max_step, step_days, unit_micros = {
        BID: (pace.max_step, 1, bid_unit_micros),
        TARGET: (pace.max_target_step, pace.target_days, 1),
    }.get(lever, (None, 1, 1))
    free_from = np.where(page.set_by == Setter.PERSON, page.set_on + pace.edit_days, 0)
    target = live.micros.astype(float)
    walked = np.where(page.start_micros > 0, page.start_micros, page.micros).astype(float)
    for day in range(page.day.toordinal(), today.toordinal() + 1, step_days):
        step = target if max_step is None else stepped(target, walked, max_step, unit_micros, False)
        walked = np.where(free_from <= day, step, walked)
    return (walked == target) & (target > 0) & (free_from <= today.toordinal())


def _without_lost_pushes(ledger: Ledger, live: Live, latest: Page) -> list[Page]:
    """The pages up to the latest, without the values that were pushed but never reached the platform."""
    lost = (live.unchanged_since != _NEVER) & (latest.micros != live.micros)
    if not lost.any():
        return [latest]
    since, until = live.unchanged_since[lost].min(), latest.day.toordinal()
    pages = [ledger.page(day, len(lost)) for day in ledger.days() if since <= day.toordinal() < until]
    for page in (*pages, latest):
        struck = lost & (live.unchanged_since <= page.day.toordinal())
        page.set(struck, live.micros[struck], Setter.FOUND)
    return [*pages, latest]
