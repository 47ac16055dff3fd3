"""Whether a camera that sends pictures still sees: it may be frozen, covered or defocused."""

import math
from collections import deque
from dataclasses import dataclass

import cv2
import numpy as np

from linewatch.boxes import Pixels
from linewatch.capture.camera_file import Camera
from linewatch.capture.faults import Faults
from linewatch.capture.grab import Grab
from linewatch.preprocess.readability import reduced, sharpness
from linewatch.records import CameraFault

_LOOK_EVERY_S = 1
_HASH_EVERY_S = 0.25
_THUMBNAIL_PX = 160
# A cover leaves only smooth shading. This is in grey levels, of a thumbnail's band-pass.
_FAINTEST_DETAIL, _MOST_NOISE = 0.2, 8
# So much of a covered picture may still show detail, as a clock in its corner does.
_OVERLAY_SHARE = 0.04
_STILL_LEVELS, _STILL_SHARE = 10, 0.005


def thumbnail(grey: Pixels, side_px: int = _THUMBNAIL_PX) -> Pixels:
    # Averaging is quick only for whole factors.
    factor = max(min(max(grey.shape) // side_px, min(grey.shape) // 8), 1)
    height, width = (side // factor for side in grey.shape)
    even = grey[: height * factor, : width * factor]
    return np.asarray(cv2.resize(even, (width, height), interpolation=cv2.INTER_AREA))


def shows_detail(grey: Pixels, small: Pixels) -> bool:
    """More than the sensor's noise would leave in this thumbnail of it."""
    levels = small.astype(np.float32)
    band = cv2.absdiff(*(cv2.GaussianBlur(levels, (0, 0), sigma) for sigma in (1.2, 2.6)))
    inner = band[5:-5, 5:-5] if min(band.shape) > 20 else band  # shading bends at the border
    rows = grey[:: max(len(grey) // 32, 1)].astype(np.int16)
    noise = min(float(np.abs(rows[:, 2:] - rows[:, :-2]).mean()), _MOST_NOISE)
    faintest = _FAINTEST_DETAIL + 0.45 * noise * len(small) / len(grey)
    return bool(np.quantile(inner, 1 - _OVERLAY_SHARE) > faintest)


@dataclass
class _Streak:
    """A finding counts once it has held for a while, so that a passing hand raises no alarm."""

    finding: bool | None = None
    since_s: float = 0

    def held_s(self, finding: bool | None, now_s: float) -> float:
        if finding != self.finding:
            self.finding, self.since_s = finding, now_s
        return now_s - self.since_s


class Sight:
    def __init__(self, camera: Camera, faults: Faults) -> None:
        self._camera, self._faults = camera, faults
        self._streaks = {"covered": _Streak(), "defocused": _Streak()}
        self._looked_s = self._hashed_s = self._novel_s = -math.inf
        self._recent: deque[int | None] = deque(maxlen=8)
        self._repeats = 0
        self._small: Pixels | None = None

    def look(self, grab: Grab, now_s: float, *, inspected: bool) -> None:
        if self._camera.blind_after_s and now_s - self._looked_s >= _LOOK_EVERY_S:
            self._looked_s = now_s
            if (grey := grab.grey) is not None:
                self._judge_view(grey, now_s, inspected=inspected)
        if not self._camera.frozen_after_s or self._camera.kind == "folder":
            self._faults.end("frozen")
        elif not grab.predicted and now_s - self._hashed_s >= _HASH_EVERY_S:
            self._hashed_s = now_s
            self._judge_life(grab, now_s, self._camera.frozen_after_s)
        if not self._camera.blind_after_s:
            self._faults.end("covered")
            self._faults.end("defocused")

    def _judge_life(self, grab: Grab, now_s: float, frozen_after_s: float) -> None:
        """A live sensor's noise never repeats, however still the scene.

        Between key frames an encoder may send "no change" for a still scene, so those don't count.
        """
        fingerprint = grab.fingerprint
        # A black or white picture has no noise either. It is the cover that is to blame.
        if (
            fingerprint not in self._recent
            or fingerprint is None
            or self._streaks["covered"].finding
        ):
            if self._recent:  # after a restart, the first picture proves nothing
                self._faults.end("frozen")
            self._recent.append(fingerprint)
            self._novel_s, self._repeats = now_s, 0
            return
        self._repeats += 1
        if self._repeats >= 2 and now_s - self._novel_s >= frozen_after_s:
            self._faults.begin("frozen", "it sends the same picture again and again")

    def _judge_view(self, grey: Pixels, now_s: float, *, inspected: bool) -> None:
        before, self._small = self._small, thumbnail(grey)
        covered = not shows_detail(grey, self._small)
        self._weigh("covered", covered, now_s, "its picture shows no detail")
        measured = None if covered else sharpness(*reduced(grey))
        soft = None if measured is None else measured < self._camera.min_sharpness
        # Between triggers, what moves past is rightly blurred.
        if not soft or inspected or _is_still(before, self._small):
            limit = self._camera.min_sharpness
            self._weigh(
                "defocused", soft, now_s, f"sharpness is {measured or 0:.2f}, under {limit:g}"
            )

    def _weigh(self, cause: CameraFault, finding: bool | None, now_s: float, reason: str) -> None:
        held_s = self._streaks[cause].held_s(finding, now_s)
        if finding is not None and held_s >= (self._camera.blind_after_s or math.inf):
            if finding:
                self._faults.begin(cause, reason)
            else:
                self._faults.end(cause)


def _is_still(before: Pixels | None, now: Pixels) -> bool:
    if before is None or before.shape != now.shape:
        return False
    return bool(np.mean(cv2.absdiff(before, now) > _STILL_LEVELS) < _STILL_SHARE)
