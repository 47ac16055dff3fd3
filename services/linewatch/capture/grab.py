"""A picture as a source delivers it, and how old it may be."""

import threading
import time
import zlib
from collections.abc import Callable
from dataclasses import dataclass, field
from datetime import UTC, datetime
from typing import Any

import numpy as np
from numpy.typing import NDArray

from linewatch.boxes import Pixels
from linewatch.capture.decoding import pixels_of
from linewatch.errors import UnreadableError
from linewatch.station.settings import Capture

# A file's bytes, grey or RGB pixels, or the reason why there are none.
Content = bytes | NDArray[Any] | UnreadableError
# A read that returns sooner was served from a buffer.
_BLOCKED_S = 0.002


class CameraError(Exception):
    """The connection failed. The message holds no password."""

    def __init__(self, reason: str, retry_after_s: float = 0) -> None:
        super().__init__(reason)
        self.retry_after_s = retry_after_s


@dataclass(eq=False)
class Grab:
    """Most are never inspected, so `load` is called only on demand.

    It was taken no earlier than `not_before_s`, by `time.monotonic`. A `predicted` picture was
    coded as a change of the one before. One that `waits` comes from a file, and is never dropped.
    `lost` counts those that went missing just before it. `done` is called once it is safe.
    """

    load: Callable[[], Content]
    not_before_s: float
    predicted: bool = False
    waits: bool = False
    lost: int = 0
    source: str = ""
    key: str = ""
    video_frame: int | None = None
    video_s: float = 0
    done: Callable[[], None] = lambda: None
    arrived_at: datetime = field(default_factory=lambda: datetime.now(UTC))
    _content: Content | None = None
    _grey: Pixels | None = None
    _lock: threading.Lock = field(default_factory=threading.Lock)

    @property
    def content(self) -> Content:
        with self._lock:
            if self._content is None:
                self._content = self.load()
            return self._content

    def pixels(self, *, colour: bool) -> Pixels | None:
        """None if the picture is damaged."""
        if isinstance(content := self.content, UnreadableError):
            return None
        try:
            return pixels_of(content, Capture(colour=colour))
        except UnreadableError:
            return None

    @property
    def grey(self) -> Pixels | None:
        if self._grey is None:
            self._grey = self.pixels(colour=False)
        return self._grey

    @property
    def fingerprint(self) -> int | None:
        return None if (grey := self.grey) is None else zlib.crc32(np.ascontiguousarray(grey).data)


def holding(content: Content) -> Callable[[], Content]:
    return lambda: content


class Arrivals:
    """Bounds the age of pictures that carry no time.

    One that we had to wait for left the camera after we began to wait. One that was ready at once
    lay in a buffer, and may be as old as the last.
    """

    def __init__(self, connected_s: float) -> None:
        self._not_before_s = connected_s

    def not_before_s(self, waited_s: float) -> float:
        if waited_s > _BLOCKED_S:
            self._not_before_s = time.monotonic() - waited_s
        return self._not_before_s
