"""Real processes killed while they have news for a webhook and a mail server."""

from pathlib import Path
from tempfile import TemporaryDirectory

from benchmarks._tools import markdown_table
from tests.notify.kills import kill_and_restart

ROUNDS = 56


def section() -> str:
    with TemporaryDirectory() as folder:
        moments, outcomes = kill_and_restart(Path(folder), ROUNDS, seed=1)
    kills = "; ".join(f"{count} {moment}" for moment, count in moments.items())
    rows = [[name.capitalize(), ROUNDS, each["told"], each["repeated"]] for name, each in outcomes.items()]
    return f"""## Messages under kills

An outage of the platform starts or ends in each of {ROUNDS} rounds. In each, `run --once` or the daemon gets
SIGKILL and is started again. There were {moments.total()} kills: {kills}.
The table is written only if both receivers, on loopback, got every start and end in order, and if neither the log at
level `debug` nor the state folder held their password. A message repeats where the kill fell between a receiver's
acceptance and the outbox's note of it.

{markdown_table(["Receiver", "Starts and ends", "Arrived", "Repeats"], rows)}"""
