"""Real processes, with receivers on loopback."""

import subprocess
import sys

from tests.notify.kills import TITLES, kill_and_restart
from tests.notify.servers import SECRET, leaks
from tests.service.harness import Site, until


def test_a_kill_loses_no_message(tmp_path):
    moments, outcomes = kill_and_restart(tmp_path, kills=2, seed=0)
    assert moments.total() == outcomes["mail"]["told"] == outcomes["webhook"]["told"] == 2


def test_one_cycle_tells_of_a_bad_config_and_a_damaged_store(tmp_path, cli, monkeypatch, webhook):
    site = Site(tmp_path, adapter={"name": "mock", "products": 20, "history_days": 14}, state_dir="elsewhere")
    monkeypatch.setenv("SHOPBID_NOTIFY_URLS", webhook.url)
    sound = site.config.read_text()
    site.config.write_text(f"{sound}limits: [")
    assert [cli("run", "--once")[0], cli("run")[0]] == [2, 2]
    site.config.write_text(sound)
    (database := tmp_path / "elsewhere/shopbid.db").write_bytes(b"damaged" * 1000)
    assert cli("run", "--once")[0] == 1
    database.unlink()
    assert cli("run", "--once")[0] == 0
    assert [title.removeprefix("shopbid: ") for title in webhook.titles] == [
        "The config does not load",
        "The state folder cannot be read",
        "Resolved: The config does not load",
        "Resolved: The state folder cannot be read",
    ]


def test_one_cycle_ends_though_a_receiver_never_answers(tmp_path, webhook, mail):
    site = Site(tmp_path)
    site.script(error="PlatformError")
    webhook.accepts = webhook.closed.wait
    site.environment["SHOPBID_NOTIFY_URLS"] = f"{webhook.url}&rto=9999 {mail.url}"
    impatient = "import shopbid.notify.commands as c, shopbid.cli.main as m, apprise; c.LAST_CALL_SECONDS = 4; m.main()"
    command = [sys.executable, "-c", impatient, "run", "--once", "-c", site.config]
    ended = subprocess.run(command, env=site.environment, capture_output=True, text=True, timeout=100)
    assert ended.returncode == 1
    assert "still answering" in ended.stderr
    assert SECRET not in ended.stderr
    assert TITLES[0].removeprefix("shopbid: ") in (site.state / "outbox.json").read_text()


def test_the_daemon_tells_of_an_outage_and_a_refused_edit_and_beats(tmp_path, webhook):
    site = Site(tmp_path)
    site.environment |= {"SHOPBID_NOTIFY_URLS": webhook.url, "SHOPBID_HEARTBEAT_URL": webhook.heartbeat_url}
    site.script(error="PlatformError")
    with site.daemon(at="2027-06-01T06:00Z") as daemon:
        assert daemon.cycle()[1] == "failed"
        until(lambda: webhook.titles)
        assert (daemon.metrics()["condition:cycle-failing:platform"], webhook.beats) == (1, 0)
        site.script()
        daemon.jump("2027-06-01T07:01Z")
        assert daemon.cycle()[1] == "done"
        until(lambda: webhook.beats and len(webhook.titles) == 2)
        site.configure(mode="lvie")
        until(lambda: len(webhook.titles) == 3)
    assert (webhook.titles, webhook.beats) == ([*TITLES, "shopbid: The config does not load"], 1)
    assert not leaks(tmp_path)


def test_a_stuck_scheduler_fails_liveness_and_is_told(tmp_path, webhook):
    site = Site(tmp_path)
    (tmp_path / "sitecustomize.py").write_text(
        "import threading\n"
        "from apscheduler.schedulers.background import BackgroundScheduler\n"
        "BackgroundScheduler._process_jobs = lambda _: threading.Event().wait()\n"
    )
    site.environment["SHOPBID_NOTIFY_URLS"] = webhook.url
    with site.daemon(at="2027-06-01T06:00Z", waits={"daemon.STUCK_SECONDS": 0.3}) as daemon:
        until(lambda: daemon.health() == (503, "the scheduler is stuck\n"))
        assert until(lambda: webhook.titles) == ["shopbid: The daemon is not working"]
