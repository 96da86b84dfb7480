"""The facts that tell a plan what earlier cycles and the operator have accepted."""

from datetime import date

from pydantic import TypeAdapter

from shopbid.contracts.arrays import Floats
from shopbid.planning.inputs import Memory
from shopbid.runs import HoldKind
from shopbid.store.database import Database

_ACCEPTED, _BREAKS = TypeAdapter(list[tuple[HoldKind, date]]), TypeAdapter(list[tuple[date, date]])


def read_memory(database: Database, profit: Floats, today: date) -> Memory:
    accepted = _ACCEPTED.validate_json(database.fact("accepted") or "[]")
    return Memory(
        unmatched_share=float(database.fact("accepted_unmatched_share") or 0),
        profit=profit,
        accepted=frozenset((kind, day) for kind, day in accepted if day <= today),
        breaks=frozenset(_BREAKS.validate_json(database.fact("breaks") or "[]")),
    )


def save_memory(database: Database, memory: Memory) -> None:
    """All but the profits, which the ledger keeps."""
    database.set_fact("accepted_unmatched_share", memory.unmatched_share)
    database.set_fact("accepted", _ACCEPTED.dump_json(sorted(memory.accepted)).decode())
    database.set_fact("breaks", _BREAKS.dump_json(sorted(memory.breaks)).decode())
