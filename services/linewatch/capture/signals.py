"""Hands each outside signal a picture of its own, which was taken after it."""

import threading
import time
from dataclasses import dataclass, field

from linewatch.capture.camera_file import Camera
from linewatch.capture.grab import Grab


@dataclass(eq=False)
class _Request:
    after_s: float
    answered: threading.Event = field(default_factory=threading.Event)
    grab: Grab | None = None


class Signals:
    def __init__(self, camera: Camera) -> None:
        self._camera = camera
        self.wanted = threading.Event()
        self._requests: list[_Request] = []
        self._lock = threading.Lock()
        self._previous: Grab | None = None

    def next_picture(self) -> Grab | None:
        """None after the camera's timeout."""
        request = _Request(time.monotonic() + self._camera.latency_s)
        with self._lock:
            self._requests.append(request)
            self.wanted.set()
        request.answered.wait(self._camera.timeout_s + self._camera.latency_s)
        with self._lock:
            self._forget([request])
        return request.grab

    def offer(self, grab: Grab) -> bool:
        """Whether a signal took it."""
        previous, self._previous = self._previous, grab
        if not self.wanted.is_set() or self._repeats(previous, grab):
            return False
        with self._lock:
            served = [each for each in self._requests if grab.not_before_s >= each.after_s][:1]
            self._forget(served)
            for request in served:
                request.grab = grab
                request.answered.set()
        return bool(served)

    def _repeats(self, previous: Grab | None, grab: Grab) -> bool:
        """A camera that is freezing, or that pads its rate, sends an old picture again."""
        if not previous or grab.waits or grab.predicted or not self._camera.frozen_after_s:
            return False
        return grab.fingerprint == previous.fingerprint

    def _forget(self, requests: list[_Request]) -> None:
        self._requests = [each for each in self._requests if each not in requests]
        if not self._requests:
            self.wanted.clear()
