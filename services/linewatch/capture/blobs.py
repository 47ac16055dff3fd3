"""The patches in which a view differs from the empty belt, and how sharply they end."""

import math
from collections.abc import Iterator
from dataclasses import dataclass

import cv2
import numpy as np

from linewatch.boxes import Floats, Mask

_SPECK, _CRACK = np.ones((3, 3), np.uint8), np.ones((5, 5), np.uint8)


@dataclass(frozen=True, eq=False)
class Blob:
    """`centre` is in shares of the view. It is `whole` unless it runs in or out at a side.

    `contrast` is how far its plainest part is from the belt, in grey levels.
    """

    mask: Mask
    centre: Floats
    share: float
    whole: bool
    contrast: float = 0


def pieces(differs: Mask, min_share: float) -> Iterator[Blob]:
    """Without specks, and with cracks closed."""
    solid = cv2.morphologyEx(differs.astype(np.uint8), cv2.MORPH_OPEN, _SPECK)
    if cv2.countNonZero(solid) < min_share * differs.size / 2:
        return
    solid = cv2.morphologyEx(solid, cv2.MORPH_CLOSE, _CRACK)
    _, labels, boxes, centres = cv2.connectedComponentsWithStats(solid)
    size = np.array(differs.shape[::-1])
    for label in np.flatnonzero(boxes[1:, 4] >= min_share * differs.size) + 1:
        start, share = boxes[label, :2], float(boxes[label, 4] / differs.size)
        whole = ((start == 0) == (start + boxes[label, 2:4] == size)).all()
        yield Blob(labels == label, centres[label] / size, share, bool(whole))


def grown(mask: Mask, pixels: int) -> Mask:
    return cv2.dilate(mask.astype(np.uint8), _SPECK, iterations=pixels) > 0


def steps_in(image: Floats) -> Floats:
    """The range of each pixel's neighbourhood."""
    return np.asarray(cv2.morphologyEx(image, cv2.MORPH_GRADIENT, _SPECK))


def edge(mask: Mask, steps: Floats) -> float:
    """The mean step along the mask's outline. A mask of all the view has none."""
    along = steps[grown(mask, 1) & grown(~mask, 1)]
    return float(along.mean()) if along.size else math.inf


def rise(mask: Mask, image: Floats) -> float:
    """From just outside the mask to just inside. Unlike `edge`, it gains nothing from texture."""
    inner, outer = mask & grown(~mask, 1), ~mask & grown(mask, 1)
    return float(image[inner].mean() - image[outer].mean()) if inner.any() else math.inf
