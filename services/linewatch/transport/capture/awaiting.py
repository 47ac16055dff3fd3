"""Hands results to the calls that wait for them."""

import threading
from collections.abc import Iterator
from contextlib import contextmanager
from queue import SimpleQueue
from typing import get_args

from linewatch.records import Verdict
from linewatch.transport.failures import OutageError, patiently
from linewatch.transport.kafka import broker, following, topics
from linewatch.transport.settings import Settings


class Verdicts:
    """The results topic is read only from the first call on."""

    def __init__(self, settings: Settings) -> None:
        self._settings = settings
        self._waiting: dict[SimpleQueue[tuple[str, str]], str] = {}
        self._reading, self._started = threading.Event(), threading.Lock()

    @contextmanager
    def expecting(self, frame_id: str) -> Iterator[SimpleQueue[tuple[str, str]]]:
        """A queue that gets the frame's verdict and result. Enter this before sending the frame."""
        if self._started.acquire(blocking=False):
            threading.Thread(target=patiently, args=[self._read], daemon=True).start()
        if not self._reading.wait(2 * broker.TIMEOUT_MS / 1000):
            raise OutageError("Kafka", "the results topic cannot be read.")
        queue: SimpleQueue[tuple[str, str]] = SimpleQueue()
        self._waiting[queue] = frame_id
        try:
            yield queue
        finally:
            del self._waiting[queue]

    def _read(self) -> None:
        self._reading.clear()
        with following.reader(self._settings, topics.RESULTS, from_start=False) as client:
            self._reading.set()
            while True:
                for message in following.poll(client):
                    frame_id = broker.headers_of(message).get("frame-id")
                    for queue, wanted in self._waiting.copy().items():
                        result = following.json_object(message) if wanted == frame_id else {}
                        if result.get("verdict") in get_args(Verdict):
                            queue.put((result["verdict"], message.value.decode()))
