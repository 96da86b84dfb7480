"""Drive a real daemon process, and watch it through its log, its endpoints and its state."""

import json
import os
import subprocess
import sys
import time
from contextlib import contextmanager
from datetime import datetime
from http.client import HTTPConnection
from pathlib import Path

import yaml
from prometheus_client.parser import text_string_to_metric_families

from shopbid.contracts.files import replacing
from shopbid.store.store import read_store

ROOT = Path(__file__).parents[2]
SHORT_WAITS = {"daemon.TICK_SECONDS": 0.05, "daemon.LOG_POLL_SECONDS": 0.2, "reloading.SETTLE_SECONDS": 0.1}
_SETTINGS = {
    "mode": "live",
    "adapter": {"name": "scripted", "products": 60, "history_days": 14},
    "strategy": "ucb1",
    "limits": {"max_bid": 2},
    "metrics": {"port": 0},
}


def until(condition, what="the condition", pause_seconds=0.05):
    """The deadline only keeps a broken test from hanging."""
    deadline = time.monotonic() + 120
    while not (result := condition()):
        assert time.monotonic() < deadline, f"gave up waiting for {what}"
        time.sleep(pause_seconds)
    return result


def fetch(port, path):
    connection = HTTPConnection("127.0.0.1", port, timeout=60)
    try:
        connection.request("GET", path)
        response = connection.getresponse()
        return response.status, response.read().decode()
    finally:
        connection.close()


def samples(text):
    """Keyed by name, or by name and label values: `paused`, `mode:live`."""
    return {
        ":".join([sample.name.removeprefix("shopbid_"), *sample.labels.values()]): sample.value
        for family in text_string_to_metric_families(text)
        for sample in family.samples
    }


class Site:
    """A folder with a config, a state and the scripted adapter installed as a plugin."""

    def __init__(self, folder, **settings):
        self.folder, self.config, self.state = folder, folder / "shopbid.yaml", folder / "state"
        self._settings = dict(_SETTINGS)
        self.configure(**settings)
        self.script()
        plugin = folder / "scripted-0.dist-info"
        plugin.mkdir()
        (plugin / "METADATA").write_text("Name: scripted\nVersion: 0\n")
        (plugin / "entry_points.txt").write_text(
            "[shopbid.adapters]\nscripted = tests.service.scripted:ScriptedAdapter\n"
        )
        self.environment = os.environ | {
            "PYTHONPATH": os.pathsep.join([str(ROOT), str(folder)]),
            "SHOPBID_LOG_LEVEL": "info",
            "NOTIFY_SOCKET": "",
        }

    def configure(self, **settings):
        self._settings |= settings
        with replacing(self.config) as scratch:
            scratch.write_text(yaml.safe_dump(self._settings))

    def script(self, **faults):
        with replacing(self.folder / "script.json") as scratch:
            scratch.write_text(json.dumps(faults))

    def runs(self):
        """The oldest first."""
        with read_store(self.state) as store:
            return store.runs.recent()[::-1]

    @contextmanager
    def daemon(self, at=None, waits=None):
        """With `at` the test sets the clock, and the waits are short. Without, nothing is patched."""
        log = self.folder / "daemon.log"
        with (
            log.open("w") as errors,
            subprocess.Popen(
                [
                    sys.executable,
                    "-m",
                    "tests.service.clocked" if at else "shopbid",
                    "run",
                    "-c",
                    self.config,
                ],
                env=self.environment,
                stdin=subprocess.PIPE,
                stdout=subprocess.PIPE,
                stderr=errors,
                text=True,
            ) as process,
            log.open() as lines,
        ):
            try:
                if at:
                    start = [datetime.fromisoformat(at).timestamp(), SHORT_WAITS | (waits or {})]
                    print(json.dumps(start), file=process.stdin, flush=True)
                yield Daemon(process, lines)
            finally:
                process.kill()


class Daemon:
    def __init__(self, process, lines):
        self.process, self._lines = process, lines
        self._unread = ""
        self.port = self.expect("daemon_started")["port"]

    def expect(self, name):
        """The next such event in the log. A cycle that nobody expected fails the test."""
        while True:
            event = until(self._next_event, name)
            if event["event"] == name:
                return event
            assert event["event"] != "cycle_finished", f"expected {name}, got {event}"

    def cycle(self):
        """The day and status of the next cycle."""
        event = self.expect("cycle_finished")
        return event["day"], event["status"]

    def scheduled(self):
        """To the minute, in the account's zone."""
        return datetime.fromisoformat(self.expect("cycle_scheduled")["at"]).isoformat(timespec="minutes")

    def jump(self, to):
        print(datetime.fromisoformat(to).timestamp(), file=self.process.stdin, flush=True)
        assert self.process.stdout.readline() == "moved\n"

    def metrics(self):
        status, text = fetch(self.port, "/metrics")
        assert status == 200
        return samples(text)

    def health(self):
        return fetch(self.port, "/healthz")

    def _next_event(self):
        ended = self.process.poll() is not None
        self._unread += self._lines.read()
        line, whole, rest = self._unread.partition("\n")
        assert whole or not ended, f"the daemon exited with {self.process.returncode}"
        if not whole:
            return None
        assert line.startswith("{"), f"the log is not JSON: {self._unread}"
        self._unread = rest
        return json.loads(line)
