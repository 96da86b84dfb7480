"""Bring the ledger in line with the platform's live bids, and tell our own changes from a person's."""

from dataclasses import dataclass
from datetime import date

import numpy as np
import pandas as pd

from shopbid.contracts.arrays import Bools, Floats, Ints, Texts
from shopbid.cycle.session import Session
from shopbid.planning.limits import stepped
from shopbid.store.ledger import Ledger, Pace, Page, Setter

_NEVER = date.max.toordinal()


@dataclass(frozen=True, eq=False)
class LiveBids:
    """Indexed by product number."""

    bid_micros: Ints
    listed: Bools
    own: Bools
    blocked: Texts
    unchanged_since: Ints
    modifier: Floats


def read_live_bids(session: Session, today: date) -> LiveBids:
    frame = session.adapter.live_bids(today)
    numbers, count = session.store.registry.numbers(frame), len(session.store.registry)
    live = LiveBids(
        bid_micros=np.zeros(count, dtype=np.int64),
        listed=np.zeros(count, dtype=bool),
        own=np.zeros(count, dtype=bool),
        blocked=np.full(count, "", dtype=object),
        unchanged_since=np.full(count, _NEVER),
        modifier=np.ones(count),
    )
    live.listed[numbers] = live.own[numbers] = True
    for name in (name for name in ("bid_micros", "own", "blocked", "modifier") if name in frame):
        getattr(live, name)[numbers] = frame[name].to_numpy()
    if "unchanged_since" in frame:
        since = pd.to_datetime(frame["unchanged_since"])
        days = (since - pd.Timestamp(today)).dt.days + today.toordinal()
        live.unchanged_since[numbers] = days.fillna(_NEVER)
    return live


def observe(ledger: Ledger, live: LiveBids, today: date, setter: Setter = Setter.PERSON) -> Page:
    """Today's page. `setter` is who is taken to have made the changes that are not in the journal."""
    page = ledger.latest(today, len(live.bid_micros))
    arrived = page.pending_micros == live.bid_micros
    page.set_bids(arrived, live.bid_micros[arrived], page.pending_by[arrived])
    _retract(ledger, live, page)
    within_reach = _within_reach(page, live, today, ledger.pace_since_backup())
    first_look = page.day < today
    if first_look:
        page = ledger.add(page.next_day(today))
    # A product that drops out of the catalogue keeps its entry, so that an edit meanwhile is still noticed.
    changed = live.listed & (live.bid_micros != page.bid_micros)
    replaced = changed & (page.bid_micros > 0)
    lost = live.bid_micros == 0
    edited = replaced & (live.own | (setter != Setter.PERSON)) & ~(lost & (live.blocked != ""))
    (page.changed_unseen if first_look else page.changed_midday)[replaced] = True
    start = page.start_micros.copy()
    page.set_bids(changed, live.bid_micros[changed], np.where(edited, setter, Setter.FOUND)[changed])
    # A restored journal lacks the pushes since its backup. The next step counts from the live bid all the same.
    page.set_by[edited & within_reach] = Setter.SHOPBID
    # A bid that has merely gone missing, as with a deleted file, is still where the next step starts.
    page.start_micros[lost & ~edited] = start[lost & ~edited]
    return page


def _within_reach(page: Page, live: LiveBids, today: date, pace: Pace | None) -> Bools:
    """The live bids that shopbid could have walked to from a backup's last page, at one step a day."""
    none = np.zeros(len(live.bid_micros), dtype=bool)
    if pace is None:
        return none
    free_from = np.where(page.set_by == Setter.PERSON, page.set_on + pace.edit_days, 0)
    target = live.bid_micros.astype(float)
    walked = np.where(page.start_micros > 0, page.start_micros, page.bid_micros).astype(float)
    for day in range(page.day.toordinal(), today.toordinal() + 1):
        step = (
            target
            if pace.max_step is None
            else stepped(target, walked, pace.max_step, pace.unit_micros, cut_freely=none)
        )
        walked = np.where(free_from <= day, step, walked)
    return (walked == target) & (target > 0) & (free_from <= today.toordinal())


def _retract(ledger: Ledger, live: LiveBids, latest: Page) -> None:
    """Strike out the bids that were pushed but never reached the platform."""
    stale = (live.unchanged_since != _NEVER) & (latest.bid_micros != live.bid_micros)
    if not stale.any():
        return
    since = live.unchanged_since[stale].min()
    for day in (day for day in ledger.days() if since <= day.toordinal() <= latest.day.toordinal()):
        page = ledger.page(day, len(stale))
        struck = stale & (live.unchanged_since <= day.toordinal())
        page.set_bids(struck, live.bid_micros[struck], Setter.FOUND)
