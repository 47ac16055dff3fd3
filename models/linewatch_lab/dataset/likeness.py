"""Whether two photos are copies of one: flipped, turned, resized, brightened or made noisy.

Photos from one fixed camera share most of their pixels, so that is not enough. The labels must
lie in the same places, and the fine detail under them must agree.
"""

from typing import Any, Literal

import cv2
import numpy as np
from numpy.typing import NDArray

from linewatch.boxes import Floats, Pixels
from linewatch_lab.dataset.thumbnails import SIDE_PX, Thumbnail

# Exporters turn a wide photo within its frame, and then only the middle square survives.
View = Literal["whole", "middle"]

# On real photos, an exporter's turned and speckled copies measured at least 0.945, 0.88 and 0.93.
# Other parts under the same camera reached 0.99, 0.95 and 0.85, but never all three limits at once.
_MIN_CORRELATION = 0.935
_MIN_LABELLED_CORRELATION = 0.88
_MIN_SHARED_LABELS = 0.88
_FREQUENCIES = 20
_UPPER = np.triu_indices(_FREQUENCIES)


def detail(image: Pixels) -> Floats:
    """Without the lighting, and without the finest noise."""
    levels = image.astype(np.float32)
    return np.asarray(cv2.GaussianBlur(levels, (0, 0), 0.7) - cv2.GaussianBlur(levels, (0, 0), 2))


def signature(image: Pixels) -> Floats:
    """A unit vector that flips and quarter turns leave alone, for finding likely copies."""
    strengths = np.abs(cv2.dct(detail(image))[:_FREQUENCIES, :_FREQUENCIES])
    vector = (strengths + strengths.T)[_UPPER]
    return np.asarray(vector / max(float(np.linalg.norm(vector)), 1e-6), np.float32)


def are_copies(first: Thumbnail, second: Thumbnail, view: View) -> bool:
    ours, theirs = getattr(first, view), getattr(second, view)
    fine, other = detail(ours), detail(theirs)
    ways = range(0 if view == "whole" else 4, 8)
    way = max(ways, key=lambda way: float(np.vdot(fine, _turned(other, way))))
    if cv2.norm(ours, _turned(theirs, way), cv2.NORM_INF) <= 1:
        return True  # the same pixels, however they are labelled
    other = _turned(other, way)
    if _correlation(fine, other) < _MIN_CORRELATION:
        return False
    here, there = _class_map(first, view), _turned(_class_map(second, view), way)
    labelled = (here > 0) | (there > 0)
    return not labelled.any() or (
        bool((here == there)[labelled].mean() >= _MIN_SHARED_LABELS)
        and _correlation(fine[labelled], other[labelled]) >= _MIN_LABELLED_CORRELATION
    )


def _turned(image: NDArray[Any], way: int) -> NDArray[Any]:
    """One of the eight flips and turns. From 4 on, the sides are swapped."""
    image = cv2.transpose(image) if way & 4 else image
    return cv2.flip(image, way % 4 - 2) if way % 4 else image


def _correlation(first: Floats, second: Floats) -> float:
    lengths = float(np.linalg.norm(first) * np.linalg.norm(second))
    return float(np.vdot(first, second)) / max(lengths, 1e-6)


def _class_map(photo: Thumbnail, view: View) -> NDArray[Any]:
    """Which class is labelled at or next to each pixel of the view, from 1, or 0 for none."""
    size = np.array([photo.width_px, photo.height_px])
    zoom = size / size.min() if view == "middle" else 1
    classes = np.zeros((SIDE_PX, SIDE_PX), np.uint16)
    for label in sorted(photo.item.labels, key=lambda label: label.class_id):
        points = (((label.outline - 0.5) * zoom + 0.5) * SIDE_PX).astype(np.int32)
        cv2.rectangle(classes, cv2.boundingRect(points), label.class_id + 1, cv2.FILLED)
    return cv2.dilate(classes, np.ones((3, 3), np.uint8))
