"""One labelled object, whatever format it came from."""

import math
from dataclasses import dataclass

import cv2
import numpy as np

from linewatch.boxes import Floats, canonical, corners

# Corners may overhang the picture by this share. Numbers beyond it are in another unit.
OVERHANG = 1.0


class NoAreaError(ValueError):
    """A stray click, or an object that a crop cut off. Nothing in the picture is lost with it."""


@dataclass(frozen=True)
class Label:
    """`outline` has a row of x and y for each point, in shares of the picture as displayed."""

    class_id: int
    outline: Floats
    is_upright: bool


def checked(class_id: int, outline: Floats, *, is_upright: bool) -> Label:
    """Raises ValueError, with the reason, unless the outline has an area in the picture."""
    (left, top), (right, bottom) = outline.min(axis=0).tolist(), outline.max(axis=0).tolist()
    if not all(-OVERHANG <= side <= 1 + OVERHANG for side in (left, top, right, bottom)):
        raise ValueError("the box lies far outside the picture")
    if left == right or top == bottom:
        raise NoAreaError("the box has no width or no height")
    if min(right, bottom) <= 0 or max(left, top) >= 1:
        raise NoAreaError("the box lies outside the picture")
    return Label(class_id, outline, is_upright)


def rectangle(left: float, top: float, width: float, height: float, degrees: float = 0) -> Floats:
    """The corners of a box, turned clockwise about its centre."""
    if width < 0 or height < 0:
        raise ValueError("the box has a negative width or height")
    if degrees:
        box = [left + width / 2, top + height / 2, width, height, math.radians(degrees)]
        return np.asarray(corners(np.array([box]))[0])
    right, bottom = left + width, top + height
    return np.array([[left, top], [right, top], [right, bottom], [left, bottom]], float)


def boxes_of(labels: list[Label], width_px: int, height_px: int, *, oriented: bool) -> Floats:
    """The smallest box round each label, turned or upright."""
    boxes = np.zeros((len(labels), 5))
    for box, label in zip(boxes, labels, strict=True):
        points = label.outline * (width_px, height_px)
        if oriented:
            centre, size, degrees = cv2.minAreaRect(points.astype(np.float32))
            box[:] = *centre, *size, math.radians(degrees)
        else:
            low, high = points.min(axis=0), points.max(axis=0)
            box[:2], box[2:4] = (low + high) / 2, high - low
    boxes[:, 2:4] = np.maximum(boxes[:, 2:4], 0.5)
    return canonical(boxes)
