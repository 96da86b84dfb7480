import pytest

from tests.core.conftest import cli
from tests.notify.servers import MailServer, Webhook, running

__all__ = ["cli"]


@pytest.fixture(autouse=True)
def no_real_receivers(monkeypatch):
    for name in ("SHOPBID_NOTIFY_URLS", "SHOPBID_NOTIFY_FILE", "SHOPBID_HEARTBEAT_URL"):
        monkeypatch.delenv(name, raising=False)


@pytest.fixture
def webhook():
    with running(Webhook()) as server:
        yield server


@pytest.fixture
def mail():
    with running(MailServer()) as server:
        yield server
