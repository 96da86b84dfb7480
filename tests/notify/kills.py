"""Kill real processes while they have news, and count what a webhook and a mail server get."""

import json
import multiprocessing
import random
import time
from collections import Counter
from contextlib import contextmanager
from datetime import UTC, datetime, timedelta
from itertools import groupby

from tests.notify import forked
from tests.notify.servers import MailServer, Webhook, leaks, running
from tests.service.harness import Site, until

MOMENTS = (
    "soon after the store is opened",
    "once the outbox is written",
    "before a receiver accepts",
    "as a receiver accepts",
)
TITLES = ("shopbid: The daily cycle failed", "shopbid: Resolved: The daily cycle failed")
# Far enough apart that the problem does not count as flapping.
_DAYS_APART = timedelta(days=4)


def kill_and_restart(folder, kills, seed):
    """Each round starts or ends an outage, alternating in pairs between `run --once` and the daemon."""
    draw, moments = random.Random(seed), Counter()
    site = Site(folder, mode="dry-run", notifications={"reminder_days": None})
    with running(Webhook()) as webhook, running(MailServer()) as mail:
        site.environment |= {"SHOPBID_NOTIFY_URLS": f"{webhook.url} {mail.url}", "SHOPBID_LOG_LEVEL": "debug"}
        for number in range(kills):
            site.script(error=None if number % 2 else "PlatformError")
            at, once = datetime(2027, 6, 1, 6, tzinfo=UTC) + number * _DAYS_APART, number % 4 < 2
            moment = MOMENTS[(number + number // 4) % 4]
            with _process(site, at, once) as process:
                _kill(process, site, moment, draw.choice([webhook, mail]), draw)
            moments[moment] += process.exitcode == -9
            with _process(site, at + timedelta(minutes=5), once) as process:
                if not once:
                    until(lambda number=number: _all_told(site, number))
                    process.terminate()
                process.join(120)
    expected = [TITLES[number % 2] for number in range(kills)]
    outcomes = {}
    for name, server in (("webhook", webhook), ("mail", mail)):
        titles = [title for title in server.titles if title in TITLES]
        told = [title for title, _ in groupby(titles)]
        assert told == expected, f"the {name} got {titles}"
        outcomes[name] = {"told": len(told), "repeated": len(titles) - len(told)}
    assert not leaks(folder)
    return moments, outcomes


@contextmanager
def _process(site, at, once):
    context = multiprocessing.get_context("forkserver")
    context.set_forkserver_preload([forked.__name__])
    arguments = ["run", "-c", site.config, *["--once"] * once]
    process = context.Process(target=forked.run, args=(arguments, site.environment, site.folder, at))
    process.start()
    try:
        yield process
    finally:
        process.kill()
        process.join()


def _kill(process, site, moment, server, draw):
    def kill_and_answer():
        process.kill()
        return moment == MOMENTS[3]

    accepts = server.accepts
    if moment in MOMENTS[2:]:
        server.accepts = kill_and_answer
    else:
        # Opening the database makes files in the folder.
        path = site.state if moment == MOMENTS[0] else site.state / "outbox.json"
        before = _changed_at(path)
        until(lambda: _changed_at(path) != before, pause_seconds=0.003)
        time.sleep(draw.uniform(0, 0.2 if moment == MOMENTS[0] else 0.02))
        process.kill()
    process.join(120)
    server.accepts = accepts


def _changed_at(path):
    return path.exists() and path.stat().st_ctime_ns


def _all_told(site, number):
    path = site.state / "outbox.json"
    outbox = json.loads(path.read_text()) if path.exists() else {"episodes": {}}
    return outbox["episodes"].get("failure", {}).get("ended") == bool(number % 2) and not outbox["messages"]
