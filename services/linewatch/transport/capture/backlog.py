"""How many frames wait in the stages' topics, so that capture can push back."""

import threading
import time

from linewatch.transport.failures import FullError, OutageError, patiently
from linewatch.transport.kafka import broker, topics
from linewatch.transport.settings import Settings

_INTERVAL_S = 1


class Backlog:
    """The last count from Kafka, plus the frames let in since. An idle capture does not count."""

    def __init__(self, settings: Settings) -> None:
        self._settings = settings
        self._estimate = self._admitted = 0
        self._lock = threading.Lock()
        self._asked, self._counted = threading.Event(), threading.Event()

    def start(self) -> None:
        threading.Thread(target=patiently, args=[self._count], daemon=True).start()

    def admit(self) -> None:
        self._asked.set()
        if not self._counted.wait(broker.TIMEOUT_MS / 1000):
            raise OutageError("Kafka", "the stages' backlog cannot be read.")
        with self._lock:
            if self._estimate >= (limit := self._settings.max_backlog):
                raise FullError("the stages", f"{limit} frames are waiting, which is the limit.")
            self._estimate += 1
            self._admitted += 1

    def _count(self) -> None:
        with broker.admin(self._settings) as admin, broker.consumer(self._settings) as reader:
            while True:
                self._asked.clear()
                before = self._admitted
                waiting = sum(topics.waiting(admin, reader, self._settings).values())
                with self._lock:
                    self._estimate = waiting + self._admitted - before
                self._counted.set()
                time.sleep(_INTERVAL_S)
                if not self._estimate:
                    self._asked.wait()
