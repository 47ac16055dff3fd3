"""All the cameras of one process. It is the `Cameras` that the console and the gRPC calls reach."""

import threading
import time
import uuid
from collections.abc import Iterator, Mapping, Sequence
from contextlib import contextmanager

from linewatch.capture import sources
from linewatch.capture.camera_file import Camera
from linewatch.capture.cameras import CameraState, NoRoomError, UnknownCameraError
from linewatch.capture.feed import Feed
from linewatch.capture.outbox import Outbox, Outlet
from linewatch.capture.state import State
from linewatch.errors import LinewatchError, suggestion
from linewatch.pixels import jpeg, resized
from linewatch.records import MAX_KEY_CHARACTERS, check_tags, frame_id

_CHECK_EVERY_S = 0.1
_STOP_WITHIN_S = 2


class Rig:
    def __init__(self, cameras: Sequence[Camera], state: State, outlet: Outlet) -> None:
        for camera in cameras:
            sources.check(camera)
        self.feeds = {each.name: Feed(each, state, Outbox(each, state, outlet)) for each in cameras}
        self._state, self._outlet = state, outlet
        self._stopping = threading.Event()
        self._in_hand: set[str] = set()
        self._changed = threading.Condition()

    def start(self) -> None:
        for job in (*(feed.run for feed in self.feeds.values()), self._watch):
            threading.Thread(target=job, daemon=True).start()

    def stop(self) -> None:
        """A read that hangs is left behind, and sends nothing more."""
        self._stopping.set()
        for feed in self.feeds.values():
            feed.stopping.set()
        deadline_s = time.monotonic() + _STOP_WITHIN_S
        for feed in self.feeds.values():
            feed.ended.wait(max(deadline_s - time.monotonic(), 0))
            feed.outbox.close()

    def _watch(self) -> None:
        while not self._stopping.wait(_CHECK_EVERY_S):
            for feed in self.feeds.values():
                feed.check()

    def states(self) -> list[CameraState]:
        return [
            CameraState(
                name,
                feed.camera.address,
                self._outlet.station_name(feed.outbox.station),
                "hardware" if feed.camera.kind == "folder" else feed.camera.trigger.kind,
                feed.outbox.faults.causes,
                feed.outbox.fps,
                feed.outbox.frames,
                feed.outbox.dropped,
                latest.arrived_at if (latest := feed.latest) else None,
                feed.camera.tags,
            )
            for name, feed in self.feeds.items()
        ]

    def trigger(self, camera: str, key: str = "", tags: Mapping[str, str] | None = None) -> str:
        feed, key = self._feed(camera), key or uuid.uuid4().hex
        if feed.camera.kind == "folder" or feed.camera.trigger.kind == "hardware":
            raise LinewatchError(f"Camera {camera!r} triggers itself, and takes no signal.")
        if len(key) > MAX_KEY_CHARACTERS:
            raise LinewatchError(f"The key is over the limit of {MAX_KEY_CHARACTERS} characters.")
        check_tags({**feed.camera.tags, **(tags or {})})
        with self._alone(identity := frame_id(camera, key)):
            if not self._state.has_triggered(identity):
                if not feed.outbox.send(feed.fresh(), "signal", key, tags):
                    raise NoRoomError(f"Camera {camera!r} has no room for another frame.")
                self._state.set_triggered(identity)
        return identity

    def stations(self) -> list[str]:
        return self._outlet.stations()

    def switch(self, camera: str, station: str) -> None:
        self._feed(camera).outbox.switch(self._outlet.find_station(station))

    def picture(self, camera: str, max_side_px: int = 0) -> bytes | None:
        latest = self._feed(camera).latest
        if not latest or (image := latest.pixels(colour=True)) is None:
            return None
        image = resized(image, min(max_side_px / max(image.shape), 1) if max_side_px else 1)
        return jpeg(image, 85)

    def _feed(self, camera: str) -> Feed:
        if camera not in self.feeds:
            hint = suggestion(camera[:200], self.feeds) if self.feeds else "There are none."
            raise UnknownCameraError(f"There is no camera {camera!r:.210} here. {hint}")
        return self.feeds[camera]

    @contextmanager
    def _alone(self, identity: str) -> Iterator[None]:
        """A repeat of a trigger that is still in hand waits for it."""
        with self._changed:
            self._changed.wait_for(lambda: identity not in self._in_hand)
            self._in_hand.add(identity)
        try:
            yield
        finally:
            with self._changed:
                self._in_hand.remove(identity)
                self._changed.notify_all()
