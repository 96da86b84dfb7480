import pytest

from tests.core.conftest import cli
from tests.notify.servers import MailServer, Webhook, running

__all__ = ["cli"]


@pytest.fixture
def webhook():
    with running(Webhook()) as server:
        yield server


@pytest.fixture
def mail():
    with running(MailServer()) as server:
        yield server
