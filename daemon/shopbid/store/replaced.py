"""The merchant's own value of each subject of a lever, which outlasts the history."""

import numpy as np
import pyarrow as pa

from shopbid.contracts.arrays import Bools, Ints
from shopbid.contracts.files import exists
from shopbid.planning.gain.estimate import NEVER, Replaced
from shopbid.store.ledger import Ledger, Page, Setter
from shopbid.store.parquet import as_columns, read_table, save_table


def note_replaced(ledger: Ledger, page: Page, inherited: Bools) -> Replaced:
    """By subject number, from today's page before its push.

    A person's edit becomes the new own value, and so does one that is `inherited` from a group.
    """
    path, count = ledger.folder.with_name("own") / f"{ledger.lever.name}s.parquet", len(page.micros)
    stored = Replaced(*np.empty((2, 0), dtype=np.int64))
    if exists(path):
        stored = Replaced(**as_columns(read_table(path)))
    numbers: Ints = np.arange(count)
    numbers[len(stored.since) :] = -1
    # A renamed product carries on the setting of the one that it follows.
    former = np.flatnonzero(
        page.carried_over[: len(stored.since)] & (page.moved_to[: len(stored.since)] >= 0)
    )
    former = former[numbers[page.moved_to[former]] < 0]
    numbers[page.moved_to[former]] = former
    own_micros, since = stored.of(numbers)

    # In a store from before this file was kept, the first change may be older than the ledger's last.
    began = np.where(numbers < 0, 1, page.set_on)
    changed = (since == NEVER) & (page.set_by == Setter.SHOPBID)
    # Today's changes are noted tomorrow, so that a second cycle writes nothing.
    todays = changed & (began == page.day.toordinal())
    since = np.where(changed & ~todays, began, since)
    since[(page.set_by == Setter.PERSON) | (inherited & (page.set_by == Setter.FOUND))] = NEVER
    replaced = Replaced(np.where((since == NEVER) & ~todays, page.micros, own_micros), since)
    if not all(map(np.array_equal, replaced, stored, strict=True)):
        save_table(path, pa.table(replaced._asdict()))
    return replaced
