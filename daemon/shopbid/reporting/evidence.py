"""What the store knows of one item's bid on one day. Only that item's rows are read."""

from bisect import bisect_right
from dataclasses import dataclass
from datetime import date, timedelta
from difflib import get_close_matches
from operator import eq
from typing import Any

import numpy as np
import pandas as pd

from shopbid.contracts.money import from_micros, to_micros
from shopbid.errors import InputError
from shopbid.levers import BID
from shopbid.runs import PUSHED, Run
from shopbid.store.journal import APPLIED, INTENT
from shopbid.store.ledger import Setter
from shopbid.store.parquet import read_products
from shopbid.store.store import Store

_SUGGESTIONS = 5
_MOST_COMPARED = 500


@dataclass(frozen=True)
class PastBid:
    since: date
    bid: float
    """NaN for no bid."""
    set_by: Setter


@dataclass(frozen=True)
class Evidence:
    number: int
    item_id: str
    placement: str
    title: str
    run: Run
    plan: dict[str, Any]
    """The product's row of the stored plan; empty if that is pruned, or the catalogue lacked it."""
    push: str
    """`applied`, `rejected`, `deferred`, `unconfirmed`, `lost`, `not-sent`, `unchanged` or `pruned`."""
    history: list[PastBid]
    """The newest first."""


def gather_evidence(
    store: Store, item_id: str, placement: str | None, day: date | None, history_days: int
) -> list[Evidence]:
    """For each placement of the item, from the last plan on or before the day."""
    run = store.runs.last_planned(day or date.max)
    if run is None:
        remedy = "`shopbid status` lists the runs" if day else "`shopbid run --once` makes the first"
        raise InputError(f"no plan is stored{f' for {day} or before' if day else ' yet'}; {remedy}")
    keys = _find(store.bids.registry().keys, item_id, placement)
    numbers = keys.index.tolist()
    pruned = run.id <= store.database.state().last_pruned_run
    plans = {} if pruned else store.plans.read_products(run.id, numbers).set_index("product").to_dict("index")
    titles = store.plans.read_catalog(numbers).set_index("product")["title"]
    last_day = day or max(store.bids.days(), default=run.day)
    histories = _bid_histories(store, numbers, last_day, history_days)
    pushes = _push_outcomes(store, run, plans)
    return [
        Evidence(
            number=number,
            item_id=keys["item_id"][number],
            placement=keys["placement"][number],
            title=titles.get(number, ""),
            run=run,
            plan=plans.get(number, {}),
            push=pushes.get(number, "pruned" if pruned else "unchanged"),
            history=histories[number],
        )
        for number in numbers
    ]


def _find(keys: pd.DataFrame, item_id: str, placement: str | None) -> pd.DataFrame:
    # Lowered by the same code as the stored ids, since Python's own rules differ for a few letters.
    wanted, wanted_place = pd.Series([item_id, placement or ""], dtype="str").str.strip().str.lower()
    ids = keys["item_id"].str.lower()
    found = keys[ids == wanted]
    if found.empty:
        near = ", ".join(map(repr, keys["item_id"][_near_matches(ids, wanted)]))
        remedy = f"did you mean {near}?" if near else "`shopbid show catalog` lists the ids"
        raise InputError(f"the store has no item {item_id!r}; {remedy}")
    if placement is None:
        return found
    placed = found[found["placement"].str.lower() == wanted_place]
    if placed.empty:
        places = ", ".join(map(repr, found["placement"]))
        raise InputError(f"{item_id!r} has no placement {placement!r}; choose from {places}")
    return placed


def _near_matches(ids: pd.Series, wanted: str) -> list[int]:
    """A typing error spoils one part of an id, so only ids that share a long start or end are compared."""
    candidates = [ids[ids.str.contains(wanted, regex=False)][:_MOST_COMPARED]]
    for shares_part in (
        lambda among, length: among.str.startswith(wanted[:length]),
        lambda among, length: among.str.endswith(wanted[-length:]),
    ):
        among = ids
        for length in range(1, len(wanted) + 1):
            narrower = among[shares_part(among, length)]
            if len(among) <= _MOST_COMPARED or narrower.empty:
                break
            among = narrower
        candidates.append(among[:_MOST_COMPARED])
    number_of = {text: number for number, text in pd.concat(candidates).items()}
    close = get_close_matches(wanted, number_of, _MOST_COMPARED) or list(candidates[0].unique())
    # Numbered ids often tie, so those come first that have most letters in place, counted from either end.
    close.sort(
        key=lambda text: (
            -sum(map(eq, text, wanted, strict=False)) - sum(map(eq, text[::-1], wanted[::-1], strict=False))
        )
    )
    return [number_of[text] for text in close[:_SUGGESTIONS]]


def _push_outcomes(store: Store, run: Run, plans: dict[Any, Any]) -> dict[int, str]:
    """For the products whose bid the plan changes: the journal's word, unless the ledger knows better."""
    changes = {number: to_micros([plan["current_bid"], plan["bid"]]) for number, plan in plans.items()}
    numbers = [number for number, (before, after) in changes.items() if before != after]
    outcomes = dict.fromkeys(numbers, "not-sent")
    for entry in store.journal.of_run(BID, run.id) if numbers else ():
        named = entry.subject[np.isin(entry.subject, numbers)].tolist()
        outcomes |= dict.fromkeys(named, "unconfirmed" if entry.event == INTENT else entry.event)
    if set(outcomes.values()) <= {"not-sent"}:
        return outcomes
    for row in read_products(store.bids.path(run.day), numbers).to_pylist():
        number, set_by = row["product"], row["set_by"]
        if outcomes[number] == "unconfirmed" and row["bid_micros"] == changes[number][1]:
            outcomes[number] = APPLIED
        elif outcomes[number] == APPLIED and set_by == Setter.FOUND and run.status in PUSHED:
            outcomes[number] = "lost"
    return outcomes


def _bid_histories(store: Store, numbers: list[int], last_day: date, days: int) -> dict[int, list[PastBid]]:
    pages = [day for day in store.bids.days() if day <= last_day]
    # From the page that held on the day before the first, if there is one.
    first = max(bisect_right(pages, last_day - timedelta(days)) - 1, 0)
    histories: dict[int, list[PastBid]] = {number: [] for number in numbers}
    last_micros = dict.fromkeys(numbers, 0)
    for index, day in enumerate(pages[first:]):
        for row in read_products(store.bids.path(day), numbers).to_pylist():
            number, start, micros = row["product"], row["start_micros"], row["bid_micros"]
            history = histories[number]
            # A bid that was found and replaced on one day is left only as the start of that day's step.
            if start not in (micros, last_micros[number]) and (index or not first):
                history.append(PastBid(day, float(from_micros(start)), Setter.FOUND))
            if row["set_on"] and (row["set_on"] == day.toordinal() or not history):
                since = date.fromordinal(row["set_on"])
                history.append(PastBid(since, float(from_micros(micros)), Setter(row["set_by"])))
            last_micros[number] = micros
    return {number: history[::-1] for number, history in histories.items()}
