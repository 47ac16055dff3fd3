"""Whether a camera that sends pictures still sees: it may be frozen, covered or defocused."""

import math
from dataclasses import dataclass

import cv2
import numpy as np

from linewatch.boxes import Pixels
from linewatch.capture.camera_file import Camera
from linewatch.capture.faults import Faults
from linewatch.capture.freezing import Freezing
from linewatch.capture.grab import Grab
from linewatch.capture.thumbnails import is_still, thumbnail
from linewatch.preprocess.readability import reduced, sharpness
from linewatch.records import CameraFault

_LOOK_EVERY_S = 1
# A cover leaves only smooth shading. This is in grey levels, of a thumbnail's band-pass.
_FAINTEST_DETAIL, _MOST_NOISE = 0.2, 8
# So much of a covered picture may still show detail, as a clock in its corner does.
_OVERLAY_SHARE = 0.04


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
        self._looked_s = -math.inf
        self.freezing = Freezing(camera.frozen_after_s or math.inf, faults)
        self._small: Pixels | None = None

    def look(self, grab: Grab, now_s: float, *, inspected: bool) -> None:
        if self._camera.blind_after_s and now_s - self._looked_s >= _LOOK_EVERY_S:
            self._looked_s = now_s
            if (grey := grab.grey) is not None:
                self._judge_view(grey, now_s, inspected=inspected)
        if not self._camera.frozen_after_s or self._camera.kind == "folder":
            self._faults.end("frozen")
        else:
            self.freezing.look(grab, now_s, covered=bool(self._streaks["covered"].finding))
        if not self._camera.blind_after_s:
            self._faults.end("covered")
            self._faults.end("defocused")

    def _judge_view(self, grey: Pixels, now_s: float, *, inspected: bool) -> None:
        before, self._small = self._small, thumbnail(grey)
        covered = not shows_detail(grey, self._small)
        self._weigh("covered", covered, now_s, "its picture shows no detail")
        measured = None if covered else sharpness(*reduced(grey))
        soft = None if measured is None else measured < self._camera.min_sharpness
        # Between triggers, what moves past is rightly blurred.
        if not soft or inspected or is_still(before, self._small):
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
