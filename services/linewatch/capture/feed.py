"""One running camera. Its own thread reads it, reconnects, and takes frames by its trigger."""

import logging
import math
import threading
import time
from contextlib import closing

from linewatch.capture import sources
from linewatch.capture.camera_file import Camera
from linewatch.capture.grab import CameraError, Grab, holding
from linewatch.capture.outbox import Outbox
from linewatch.capture.settling import Settling
from linewatch.capture.sight import Sight
from linewatch.capture.signals import Signals
from linewatch.capture.state import State
from linewatch.errors import LinewatchError, UnreadableError

DEFAULT_FPS = 5
# A first connection that has not failed gets this long, since it must wait for a key frame.
FIRST_PICTURE_S = 10
_FIRST_RETRY_S, _LONGEST_RETRY_S = 0.1, 1
log = logging.getLogger(__name__)


class Feed:
    def __init__(self, camera: Camera, state: State, outbox: Outbox) -> None:
        self.camera, self.outbox, self._state = camera, outbox, state
        self.latest: Grab | None = None
        self.trouble: str | None = None
        self.signals = Signals(camera)
        self.stopping, self.ended = threading.Event(), threading.Event()
        self.heard = False
        self._sight = Sight(camera, outbox.faults)
        self._settling: Settling[Grab] = Settling(camera.trigger)
        self._heard_s = self._taken_s = time.monotonic()
        self._due_s, self._retry_s = -math.inf, _FIRST_RETRY_S
        self._waiting_for_room = False

    def run(self) -> None:
        self._heard_s = self._taken_s = time.monotonic()
        while not self.stopping.is_set():
            began_s = time.monotonic()
            try:
                self._read()
                break
            except (CameraError, LinewatchError, UnreadableError) as error:
                trouble, pause_s = str(error), getattr(error, "retry_after_s", 0)
            except Exception as error:  # noqa: BLE001  Its text might quote the URL.
                trouble, pause_s = f"reading it failed with {type(error).__name__}", 0
            # To start a recording again would repeat its frames.
            if self.camera.kind == "video" or (self.latest and self.latest.video_frame is not None):
                self._send(Grab(holding(UnreadableError("no picture", trouble)), 0, waits=True))
                break
            if trouble != self.trouble:
                log.info("Camera %r: %s", self.camera.name, trouble)
            self.trouble = trouble
            self.stopping.wait(max(began_s + self._retry_s - time.monotonic(), pause_s))
            self._retry_s = min(2 * self._retry_s, _LONGEST_RETRY_S)
        self.ended.set()

    def check(self) -> None:
        """Called from another thread, so that not even a read that hangs can hide a silence."""
        camera, now_s, faults = self.camera, time.monotonic(), self.outbox.faults
        self.outbox.check_drops()
        if self.ended.is_set() or self._waiting_for_room or camera.kind == "video":
            return
        limit_s = max(camera.timeout_s, 0 if self.heard or self.trouble else FIRST_PICTURE_S)
        if now_s - self._heard_s > limit_s:
            faults.begin("silent", self.trouble or f"no picture for {limit_s:g} s")
        elif self._is_idle(now_s):
            faults.begin("silent", f"no frame was taken for {camera.max_idle_s:g} s")

    def _is_idle(self, now_s: float) -> bool:
        return now_s - self._taken_s > (self.camera.max_idle_s or math.inf)

    def _read(self) -> None:
        self._sight.freezing.reconnected()
        with closing(sources.connect(self.camera, self._state, self.signals.wanted)) as grabs:
            for grab in grabs:
                if self.stopping.is_set():
                    return
                if grab:
                    self._handle(grab, time.monotonic())
                self._heard_s, self.heard = time.monotonic(), True
                self.trouble, self._retry_s = None, _FIRST_RETRY_S
                if not self._is_idle(time.monotonic()):
                    self.outbox.faults.end("silent")
        for grab in self._settling.finish():
            self._send(grab)

    def _handle(self, grab: Grab, now_s: float) -> None:
        self.latest = grab
        if grab.lost:
            self.outbox.skip(grab.lost)
        if signalled := self.signals.offer(grab):
            self._taken_s = now_s
        for chosen in (taken := self._choose(grab, now_s)):
            self._send(chosen)
        if grab.video_frame is None:
            self._sight.look(grab, now_s, inspected=signalled or grab in taken)

    def _choose(self, grab: Grab, now_s: float) -> list[Grab]:
        trigger = self.camera.trigger
        if trigger.kind == "signal":
            return []
        if trigger.kind == "hardware" or self.camera.kind == "folder":
            return [grab]
        if trigger.kind == "settle":
            if grab.grey is None:
                if grab.waits:
                    return [grab]
                raise CameraError("its pictures are damaged")
            return self._settling.step(grab.grey, grab)
        return [grab] if self._is_due(grab, now_s) else []

    def _is_due(self, grab: Grab, now_s: float) -> bool:
        fps = self.camera.trigger.fps
        if grab.video_frame is not None:
            if not fps or isinstance(grab.content, UnreadableError):
                return True
            now_s = grab.video_s
        period_s = 1 / (fps or DEFAULT_FPS)
        if (late_s := now_s - self._due_s) < -1e-6:
            return False
        # The beat is kept unless there was a pause, so that jitter costs no frames.
        self._due_s = (self._due_s if late_s < 1.5 * period_s else now_s) + period_s
        return True

    def _send(self, grab: Grab) -> None:
        trigger = None if self.camera.kind == "folder" else self.camera.trigger.kind
        self._waiting_for_room = grab.waits
        while not self.stopping.is_set():
            if grab.waits and not self.outbox.has_room:
                time.sleep(0.01)
            elif self.outbox.send(grab, trigger) or not grab.waits:
                break
            else:
                self.stopping.wait(1)
        self._heard_s = self._taken_s = time.monotonic()
        self._waiting_for_room = False

    def fresh(self) -> Grab:
        """A picture that is newer than this call, or else the reason why there is none."""
        silent = self.outbox.faults.reason("silent") if self.trouble else None
        reason = "the recording has ended" if self.ended.is_set() else silent
        may_answer = not reason and not self.outbox.faults.reason("frozen")
        if may_answer and (grab := self.signals.next_picture()):
            return grab
        reason = reason or self.trouble or f"nothing new came within {self.camera.timeout_s:g} s"
        return Grab(holding(UnreadableError("no picture", reason)), time.monotonic())
