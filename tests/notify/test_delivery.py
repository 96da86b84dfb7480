"""The notifier with real Apprise, against servers on loopback."""

import html
import json
import logging
from dataclasses import replace
from datetime import date
from threading import Event

import pytest
from markdown_it import MarkdownIt

from shopbid.config.models import Config
from shopbid.notify import courier
from shopbid.notify.notifier import MAX_MESSAGES, Notifier
from shopbid.notify.receivers import find_receivers
from shopbid.runs import Gain, Hold, HoldKind, Status, SteeringSummary
from tests.notify.servers import SECRET, leaks
from tests.notify.situations import USUAL, situation, sound_run
from tests.service.full_run import CORE, record
from tests.service.harness import Site, until

MARKUP = "<b>Tent</b> & *big* _red_ [win](http://x.example) <!channel> <at>all</at> `c` ~s~"
FAILED = {"status": Status.FAILED, "error": "it is down", "error_kind": "platform"}
STARTED, RESOLVED = "shopbid: The daily cycle failed", "shopbid: Resolved: The daily cycle failed"


@pytest.fixture
def tell(tmp_path, monkeypatch):
    """Each call stands for a process of its own."""

    def call(urls, found, state_dir=tmp_path / "state", **settings):
        monkeypatch.setenv("SHOPBID_NOTIFY_URLS", " ".join(urls))
        config = Config(adapter={"name": "mock"}, state_dir=state_dir, notifications=settings)
        notifier = Notifier(tmp_path / "shopbid.yaml", state_dir)
        notifier.tell(found, config)
        notifier.finish(60)
        return notifier

    return call


def test_a_dead_receiver_catches_up_in_order_and_no_secret_shows(
    tell, webhook, mail, tmp_path, capsys, caplog
):
    caplog.set_level(logging.DEBUG)
    urls = [webhook.url, mail.url, f"{SECRET}-no-url", f"slack://{SECRET}"]
    mail.accepts = bool
    tell(urls, situation(0, **FAILED))
    mail.accepts, webhook.accepts = webhook.accepts, bool
    tell(urls, situation(1))
    assert (webhook.titles, mail.titles) == ([STARTED], [STARTED, RESOLVED])
    assert not leaks(tmp_path)
    webhook.accepts = mail.accepts
    assert tell(urls[:2], situation(2)).outbox.waiting == 0
    assert webhook.titles == mail.titles == [STARTED, RESOLVED]
    logged = "".join(capsys.readouterr()) + caplog.text
    assert "receiver 2 (mailto)" in logged
    assert SECRET not in logged


def test_a_hanging_receiver_holds_up_nobody(tmp_path, monkeypatch, webhook, mail):
    monkeypatch.setenv("SHOPBID_NOTIFY_URLS", f"{webhook.url} {mail.url}")
    released = Event()
    webhook.accepts = released.wait
    first, second = (Notifier(tmp_path / "shopbid.yaml", tmp_path) for _ in range(2))
    first.tell(situation(**FAILED), None)
    until(lambda: mail.titles)
    second.tell(situation(**FAILED), None)
    first.finish(0)
    assert (webhook.titles, first.outbox.waiting) == ([], 1)
    released.set()
    first.finish(60)
    second.finish(60)
    assert webhook.titles == mail.titles == [STARTED]


def test_a_corrected_url_gets_what_it_missed(tell, webhook):
    tell(["jsno://typo"], situation(**FAILED))
    tell([webhook.url], situation(**FAILED))
    assert webhook.titles == [STARTED]


def test_the_outbox_is_bounded(tmp_path, monkeypatch):
    monkeypatch.setenv("SHOPBID_NOTIFY_URLS", "jsno://typo")
    notifier = Notifier(tmp_path / "shopbid.yaml", None)
    for number in range(MAX_MESSAGES):
        notifier.note(situation(steering=SteeringSummary((replace(CORE, name=str(number)),))), None)
    assert notifier.outbox.waiting == MAX_MESSAGES
    notifier.note(situation(15), None)
    assert notifier.outbox.waiting == 1


def test_without_a_state_folder_or_with_a_damaged_outbox_messages_still_go(tell, webhook, tmp_path):
    (tmp_path / "file").touch()
    notifier = tell([webhook.url], situation(**FAILED), state_dir=tmp_path / "file/state")
    (tmp_path / "file").unlink()
    notifier.tell(situation(1), None)
    notifier.finish(60)
    (tmp_path / "file/state/outbox.json").write_text("{")
    tell([webhook.url], situation(2, **FAILED), state_dir=tmp_path / "file/state")
    assert webhook.titles == [STARTED, RESOLVED, STARTED]


def test_markup_stays_text_in_mail_slack_and_teams(tell, webhook, mail, monkeypatch):
    from apprise.plugins.slack import NotifySlack
    from requests.adapters import HTTPAdapter

    def without_tls(adapter, request, send=HTTPAdapter.send, **options):
        request.url = request.url.replace("https://", "http://")
        assert request.url.startswith(f"http://{webhook.place}/")
        return send(adapter, request, **options)

    monkeypatch.setattr(NotifySlack, "webhook_url", f"http://{webhook.place}")
    monkeypatch.setattr(HTTPAdapter, "send", without_tls)
    slack = "slack://T1JJ3T3L2/A1BRTD4JD/TIiajkdnlazkcOXrIdevi7FQ"
    urls = [mail.url, f"{mail.url}&format=html", slack, f"workflows://{webhook.place}/flow/{SECRET}"]
    hold = Hold(HoldKind.PROFIT_JUMP, f"the price of {MARKUP} moved\x1b[2J\udcff; check the feed")
    tell(urls, situation(holds=(hold,)), shop_name="<i>[a](b)</i>\nBcc: x@example.com")
    title = "shopbid for i a b i Bcc x example.com: Prices or margins look wrong"

    assert mail.titles == [title, title]
    plain, rich = sorted(mail.received, key=lambda each: each.is_multipart())
    assert (plain.get_content_type(), plain["Bcc"]) == ("text/plain", None)
    assert f"{MARKUP} moved\\u001b[2J\\udcff" in plain.get_content()
    page = rich.get_body(["html"]).get_content()
    assert "<b>" not in page
    assert MARKUP in html.unescape(page).replace("\xa0", " ")

    in_slack, in_teams = sorted(webhook.received, key=lambda payload: "type" in payload)
    (attachment,) = in_slack["attachments"]
    assert in_slack["mrkdwn"] is False
    assert "<" not in json.dumps(attachment)
    assert MARKUP in html.unescape(attachment["text"])

    card = in_teams["attachments"][0]["content"]
    assert "entities" not in card["msteams"]
    for block, text in zip(card["body"], (title, MARKUP), strict=True):
        rendered = MarkdownIt().render(block["text"])
        assert "<" not in rendered.replace("<p>", "").replace("</p>", "")
        assert text in html.unescape(rendered)


def test_the_weekly_summary_comes_once_a_week_with_the_gain(tell, webhook, tmp_path):
    facts = {"gain": Gain(date(2027, 5, 1), 30, 12.5, 3, 22), "applied": 10}
    record(tmp_path / "state", *(sound_run(day, **facts) for day in range(11)))
    facts["usual_day"] = replace(USUAL, profit=70)
    record(tmp_path / "state", sound_run(11, **facts))
    for day in (5, 10, 11, 12):
        tell([webhook.url], situation(day, **facts), weekly_summary="monday")
    assert webhook.titles == ["shopbid: The week to 2027-06-08", "shopbid: The week to 2027-06-14"]
    text = webhook.received[-1]["message"]
    for part in ("+12.50 EUR a day", "profit of 70.00 EUR", "profit at 50.00", "7 of the last 7", "70 bids"):
        assert part in text


def test_the_heartbeat_follows_each_success_and_is_retried(tmp_path, webhook, monkeypatch):
    monkeypatch.setattr(courier, "FIRST_RETRY_SECONDS", 0)
    (tmp_path / "notify.txt").write_text(f"heartbeat {webhook.heartbeat_url}")
    notifier, beats = Notifier(tmp_path / "shopbid.yaml", tmp_path / "state"), []
    days = [situation(0), situation(0), situation(1, **FAILED), situation(2), situation(2)]
    for found, accepted in zip(days, [True, True, True, False, True], strict=True):
        webhook.accepts = lambda accepted=accepted: accepted
        notifier.tell(found, None)
        notifier.finish(60)
        beats.append(webhook.beats)
    assert beats == [1, 1, 1, 1, 2]
    assert not (tmp_path / "state").exists()


def test_the_file_adds_to_the_environment(tmp_path, monkeypatch):
    monkeypatch.setenv("SHOPBID_NOTIFY_URLS", "a://1\n b://2")
    (tmp_path / "notify.txt").write_bytes(b"\xef\xbb\xbf# mine\r\n\r\n b://2\r\nc://3/#room # ours\r\n")
    found = find_receivers(tmp_path / "shopbid.yaml")
    assert [each.url for each in found.of_messages] == ["a://1", "b://2", "c://3/#room"]
    monkeypatch.setenv("SHOPBID_NOTIFY_FILE", f"slack://{SECRET}")
    found = find_receivers(tmp_path / "shopbid.yaml")
    assert len(found.of_messages) == 2
    assert "cannot be read" in found.fault
    assert SECRET not in repr(found)


def test_check_sends_a_test_only_when_asked(cli, tmp_path, webhook, mail):
    Site(tmp_path, adapter={"name": "mock", "products": 20, "history_days": 14})
    (tmp_path / "notify.txt").write_text(f"{webhook.url}\n{mail.url}\nheartbeat {webhook.heartbeat_url}")
    assert "The form of receiver 1 (json) is valid" in cli("check")[1]
    assert webhook.titles == []
    mail.accepts = bool
    code, text = cli("check", "--send-test")
    assert (code, webhook.titles, webhook.beats) == (2, ["shopbid: A test message"], 1)
    assert "error   Nothing can be sent to receiver 2 (mailto)" in text
    assert SECRET not in text
