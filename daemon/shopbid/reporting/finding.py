"""Find the plan, the item or the campaign that a person names, or say what they may have meant."""

from collections.abc import Callable
from datetime import date
from difflib import get_close_matches
from operator import eq
from shlex import quote

import numpy as np
import pandas as pd

from shopbid.cycle.steered.roster import Roster
from shopbid.errors import InputError
from shopbid.runs import Run
from shopbid.store.sides import SideStore
from shopbid.store.store import Store

_SUGGESTIONS, _LISTED_TITLES = 5, 10
_MOST_COMPARED = 500


def find_plan(store: Store, day: date | None) -> Run:
    """The last on or before the day."""
    if run := store.runs.last_planned(day or date.max):
        return run
    remedy = "`shopbid status` lists the runs" if day else "`shopbid run --once` makes the first"
    raise InputError(f"no plan is stored{f' for {day} or before' if day else ' yet'}; {remedy}")


def find_item(store: Store, run: Run, item: str, placement: str | None) -> tuple[pd.DataFrame, pd.DataFrame]:
    """Its keys on the bid side and on the steered side, indexed by their numbers. An id comes before a title."""
    sides = {side: side.product_ledger.registry().keys for side in (store, store.steered)}
    ids = pd.concat([keys["item_id"] for keys in sides.values()], ignore_index=True)
    item_id = item
    if not _same(ids, item).any():
        if len(_named(campaign_names(store, run), item)):
            remedy = f"for the campaign, run `shopbid explain --campaign {quote(item)}`"
            raise InputError(f"the store has no item {item!r}; {remedy}")
        if not (item_id := _id_by_title(sides, item)):
            near = _near_matches(ids, item)
            remedy = f"did you mean {near}?" if near else "`shopbid show catalog` lists the ids"
            raise InputError(f"the store has no item {item!r}, by id or by title; {remedy}")
    products, items = (keys[_same(keys["item_id"], item_id)] for keys in sides.values())
    if placement is None:
        return products, items
    placed = products[_same(products["placement"], placement)]
    if placed.empty:
        places = ", ".join(map(repr, products["placement"]))
        remedy = f"choose from {places}" if places else "it is only in automated campaigns, so leave that out"
        raise InputError(f"{item_id!r} has no placement {placement!r}; {remedy}")
    return placed, items


def find_campaigns(store: Store, run: Run, name: str) -> dict[str, str]:
    """The newest name of each campaign that has this id, or has had this name, by its key."""
    known = campaign_names(store, run)
    if not len(keys := _named(known, name)):
        near = _near_matches(known["campaign"], name)
        remedy = f"did you mean {near}?" if near else "`shopbid report` lists the campaigns"
        raise InputError(f"the store has no campaign {name!r}; {remedy}")
    newest = known.drop_duplicates("campaign_id").set_index("campaign_id")["campaign"]
    return {key: newest[key] for key in keys.map(key_finder(store, run))}


def campaign_names(store: Store, run: Run | None) -> pd.DataFrame:
    """Every `campaign_id` and `campaign` on record: those of the run's plan, then the newest first."""
    planned = [(campaign.key, campaign.name) for campaign in run.plan.steering.campaigns] if run else []
    stored = store.campaigns.names()
    return pd.concat([pd.DataFrame(planned, columns=stored.columns, dtype="str"), stored], ignore_index=True)


def key_finder(store: Store, run: Run | None) -> Callable[[str], str]:
    """Gives the plan's key for a campaign that an older file has by its name, or in another case."""
    roster = Roster(known := campaign_names(store, run))
    for key in known["campaign_id"]:
        roster.key(key)
    return roster.key


def _id_by_title(sides: dict[SideStore, pd.DataFrame], typed: str) -> str:
    """The one item with that title; failing that with those words, and failing that with them as parts of words."""
    catalogs = [
        side.plans.read_catalog().join(keys, on="product") for side, keys in sides.items() if len(keys)
    ]
    if not catalogs or not (words := _lowered(typed).split()):
        return ""
    found = pd.concat([each[["item_id", "title"]] for each in catalogs], ignore_index=True)
    for word in words:
        found = found[found["title"].str.lower().str.contains(word, regex=False, na=False)]
    if found.empty:
        return ""
    spaced = " " + found["title"].str.lower().str.replace(r"\s+", " ", regex=True) + " "
    as_words = np.logical_and.reduce([spaced.str.contains(f" {word} ", regex=False) for word in words])
    for closer in (spaced.str.strip() == " ".join(words), as_words):
        if closer.any():
            found = found[closer]
            break
    if len(found := found[~found["item_id"].str.lower().duplicated()]) == 1:
        return str(found["item_id"].iloc[0])
    listed = "".join(f"\n  {item_id}: {title}" for item_id, title in found[:_LISTED_TITLES].to_numpy())
    raise InputError(
        f"{len(found):,} items have {typed!r} in their titles; give more words, or an id such as:{listed}"
    )


def _named(known: pd.DataFrame, name: str) -> pd.Series:
    return known["campaign_id"][_same(known["campaign_id"], name) | _same(known["campaign"], name)]


def _lowered(typed: str) -> str:
    # By the same code as the stored ids, since Python's own rules differ for a few letters.
    return pd.Series([typed], dtype="str").str.strip().str.lower()[0]


def _same(texts: pd.Series, typed: str) -> pd.Series:
    return texts.str.lower() == _lowered(typed)


def _near_matches(spelled: pd.Series, typed: str) -> str:
    """A typing error spoils one part of an id, so only ids that share a long start or end are compared."""
    ids, wanted = spelled.str.lower(), _lowered(typed)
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
    return ", ".join(repr(spelled[number_of[text]]) for text in close[:_SUGGESTIONS])
