"""Small copies of a camera's pictures, on which it is watched."""

import cv2
import numpy as np

from linewatch.boxes import Pixels

_SIDE_PX = 160
_STILL_LEVELS, _STILL_SHARE = 10, 0.005


def thumbnail(grey: Pixels) -> Pixels:
    # Averaging is quick only for whole factors.
    factor = max(min(max(grey.shape) // _SIDE_PX, min(grey.shape) // 8), 1)
    height, width = (side // factor for side in grey.shape)
    even = grey[: height * factor, : width * factor]
    return np.asarray(cv2.resize(even, (width, height), interpolation=cv2.INTER_AREA))


def is_still(before: Pixels | None, now: Pixels) -> bool:
    if before is None or before.shape != now.shape:
        return False
    return bool(np.mean(cv2.absdiff(before, now) > _STILL_LEVELS) < _STILL_SHARE)
