"""What leaves one camera: numbered frames, counted drops, and the events of its faults."""

import threading
import time
import uuid
from collections import deque
from collections.abc import Callable, Mapping
from dataclasses import dataclass
from datetime import datetime
from typing import Protocol

from linewatch.capture.camera_file import Camera
from linewatch.capture.faults import Faults
from linewatch.capture.grab import Content, Grab
from linewatch.capture.state import State
from linewatch.errors import LinewatchError, UnreadableError
from linewatch.records import CameraEvent, CameraFault, Frame, frame_id

# Numbers are saved this far ahead, so that a crash leaves a gap, and never a repeat.
_NUMBERS_AHEAD = 1000
_RATE_OVER_S = 5
_DROPS_END_AFTER_S = 5


@dataclass(frozen=True)
class Taken:
    """`done` is called once the frame can no longer be lost."""

    camera: Camera
    frame: Frame
    content: Content
    station: str
    key: str
    done: Callable[[], None]


class Outlet(Protocol):
    """Where frames go: to the stages in this process, or to the spool."""

    def has_room(self, camera: str) -> bool: ...

    def take(self, taken: Taken) -> None:
        """It does not wait for the network. It may raise `OSError`."""

    def tell(self, event: CameraEvent) -> None: ...

    def stations(self) -> list[str]: ...

    def station_name(self, station: str) -> str:
        """The name that results carry."""

    def find_station(self, station: str) -> str:
        """What to call it in `Taken`. Raises `LinewatchError` if there is no such station."""


class Outbox:
    def __init__(self, camera: Camera, state: State, outlet: Outlet) -> None:
        self._camera, self._state, self._outlet = camera, state, outlet
        self._lock = threading.Lock()
        self._sequence = self._saved_sequence = state.note(camera.name, "sequence", 0)
        self._sent_s: deque[float] = deque(maxlen=1000)
        self._began_s = self._dropped_s = time.monotonic()
        self.frames = self.dropped = 0
        # Since the open alarm began, which may have been before a restart.
        self._lost = self._saved_lost = state.note(camera.name, "lost", 0)
        self.faults = Faults(camera.name, state, self._tell)
        configured, switched = state.note(camera.name, "station", [None, None])
        self.station: str = switched if configured == camera.station else camera.station
        if configured not in {None, camera.station}:
            self.switch(camera.station)

    def switch(self, station: str) -> None:
        if not self._state.set_note(self._camera.name, "station", [self._camera.station, station]):
            raise LinewatchError("The switch cannot be saved. Is the state folder's disk full?")
        self.station = station

    @property
    def has_room(self) -> bool:
        return self._outlet.has_room(self._camera.name)

    @property
    def fps(self) -> float:
        now_s, sent = time.monotonic(), self._sent_s.copy()
        since_s = max(now_s - _RATE_OVER_S, sent[0] if len(sent) == sent.maxlen else self._began_s)
        return sum(at_s >= since_s for at_s in sent) / max(now_s - since_s, 1)

    def send(
        self, grab: Grab, trigger: str | None, key: str = "", tags: Mapping[str, str] | None = None
    ) -> bool:
        """Whether it went. If not, it is counted and alarmed."""
        camera, key, content = self._camera, key or grab.key or uuid.uuid4().hex, grab.content
        if (reason := self.faults.reason("frozen")) and not grab.waits:
            content = UnreadableError("frozen", reason)
        with self._lock:
            sequence, self._sequence = self._sequence, self._sequence + 1
            if self._sequence > self._saved_sequence:
                self._save_sequence(sequence + _NUMBERS_AHEAD)
        frame = Frame(
            grab.source or camera.address,
            camera.name,
            sequence,
            grab.video_frame,
            {**camera.tags, **(tags or {})},
            frame_id(camera.name, key),
            grab.arrived_at,
            trigger,
        )
        if not self.has_room:
            self.drop(1, "frames come faster than they leave, and there is no room for more")
            return False
        try:
            self._outlet.take(Taken(camera, frame, content, self.station, key, grab.done))
        except OSError as error:
            self.drop(0 if grab.waits else 1, f"the spool cannot be written: {error.strerror}")
            return False
        with self._lock:
            self.frames += 1
            self._sent_s.append(time.monotonic())
        return True

    def skip(self, count: int) -> None:
        """Frames that never reached us leave a gap in the numbers too."""
        with self._lock:
            self._sequence += count
        self.drop(count, "frames were lost between the camera and this machine")

    def drop(self, count: int, reason: str) -> None:
        with self._lock:
            self.dropped += count
            self._lost += count
            self._dropped_s = time.monotonic()
        self.faults.begin("dropping", reason)

    def check_drops(self) -> None:
        if time.monotonic() - self._dropped_s > _DROPS_END_AFTER_S and self.has_room:
            self.faults.end("dropping")
        self._save_lost()

    def _save_lost(self) -> None:
        if (lost := self._lost) != self._saved_lost:
            self._saved_lost = lost
            self._state.set_note(self._camera.name, "lost", lost)

    def close(self) -> None:
        self._save_lost()
        with self._lock:
            self._save_sequence(self._sequence)

    def _save_sequence(self, sequence: int) -> None:
        self._saved_sequence = sequence
        self._state.set_note(self._camera.name, "sequence", sequence)

    def _tell(self, cause: CameraFault, text: str, onset: datetime, ended: datetime | None) -> None:
        camera, dropped = self._camera, None
        if cause == "dropping":
            with self._lock:
                dropped, self._lost = self._lost, 0 if ended else self._lost
            text += f". Frames lost: {dropped:,}" if ended else ""
        origin = camera.name, camera.address, self._outlet.station_name(self.station), camera.tags
        self._outlet.tell(CameraEvent(*origin, self._sequence, cause, text, onset, ended, dropped))
