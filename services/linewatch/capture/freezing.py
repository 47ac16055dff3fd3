"""Whether a camera is frozen. A live sensor's noise never repeats, however still the scene.

Between key frames an encoder may send "no change" for a still scene, so only key frames count. It
also codes one picture at several qualities, so that a frozen camera's key frames repeat only now
and then. There, one repeat is proof, and one new key frame is none.
"""

import math
from collections import deque

from linewatch.boxes import Pixels
from linewatch.capture.faults import Faults
from linewatch.capture.grab import Grab
from linewatch.capture.thumbnails import is_still, thumbnail

_COMPARE_EVERY_S = 0.25
_NEW_KEY_FRAMES = 3


class Freezing:
    def __init__(self, after_s: float, faults: Faults) -> None:
        self._after_s, self._faults = after_s, faults
        self._compared_s = self._new_s = self._moved_s = -math.inf
        self._recent: deque[int | None] = deque(maxlen=8)
        self._repeats = self._novelties = 0
        self._has_key_frames = False
        self._small: Pixels | None = None

    def reconnected(self) -> None:
        """A relay may begin with the key frame that it sent last."""
        self._small = None

    def look(self, grab: Grab, now_s: float, *, covered: bool) -> None:
        self._has_key_frames |= grab.predicted
        if grab.predicted or now_s - self._compared_s < _COMPARE_EVERY_S:
            return
        self._compared_s = now_s
        before, self._small = self._small, None if grab.grey is None else thumbnail(grab.grey)
        if moved := self._small is None or not is_still(before, self._small):
            self._moved_s = now_s
        fingerprint = grab.fingerprint
        # A black or white picture has no noise either. It is the cover that is to blame.
        if fingerprint is None or covered or fingerprint not in self._recent:
            self._new_s, self._repeats, self._novelties = now_s, 0, self._novelties + 1
            sure = not self._has_key_frames or self._novelties >= _NEW_KEY_FRAMES
            # After a restart or a reconnection, the first picture proves nothing.
            if before is not None and (sure or moved):
                self._faults.end("frozen")
            self._recent.append(fingerprint)
            return
        self._repeats, self._novelties = self._repeats + 1, 0
        repeated = self._repeats >= 2 and now_s - self._new_s >= self._after_s
        if repeated or (self._has_key_frames and now_s - self._moved_s >= self._after_s):
            self._faults.begin("frozen", "it sends the same picture again and again")
