import threading

import pytest

from linewatch.transport.failures import OutageError
from linewatch.transport.kafka import broker
from linewatch.transport.settings import Settings
from tests.stack.local.processes import until
from tests.stack.local.stack import free_port


def producer(settings):
    return broker.Sender(settings).connect()


@pytest.mark.parametrize("client", [broker.admin, broker.consumer, producer])
def test_retries_through_a_long_outage_leave_no_thread_behind(monkeypatch, client):
    monkeypatch.setattr(broker, "TIMEOUT_MS", 400)
    before = set(threading.enumerate())
    with pytest.raises(OutageError), client(Settings(kafka=f"127.0.0.1:{free_port()}")):
        pass
    until(lambda: set(threading.enumerate()) <= before, "the client's thread to end", 30)
