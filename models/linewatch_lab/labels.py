"""YOLO label files: boxes, oriented boxes and polygons, in shares of the picture's size."""

import math
from dataclasses import dataclass
from pathlib import Path

import cv2
import numpy as np

from linewatch.boxes import Floats, canonical
from linewatch.errors import LinewatchError

# Corners may overhang the picture. Numbers beyond this are in pixels or per cent.
_OVERHANG = 1.0


@dataclass(frozen=True)
class Label:
    class_id: int
    outline: Floats
    is_upright: bool


def read_labels(path: Path, classes: int) -> list[Label]:
    """A missing file means a picture with no objects."""
    if not path.exists():
        return []
    try:
        text = path.read_text(encoding="utf-8-sig")
    except UnicodeDecodeError as error:
        raise LinewatchError(f"{path} is not UTF-8 text. Save it as UTF-8.") from error
    labels = []
    for number, line in enumerate(text.splitlines(), 1):
        try:
            if fields := line.partition("#")[0].split():
                labels.append(_label(fields, classes))
        except ValueError as error:
            raise LinewatchError(f"{path}, line {number}: {error}") from error
    return labels


def _label(fields: list[str], classes: int) -> Label:
    class_id, *numbers = (float(field) for field in fields)
    if not (class_id.is_integer() and 0 <= class_id < classes):
        raise ValueError(f"class {fields[0]} is not one of 0 to {classes - 1}")
    if len(numbers) < 4 or len(numbers) % 2:
        raise ValueError("expected a class and then x, y, width, height, or pairs of x and y")
    if not all(-_OVERHANG <= number <= 1 + _OVERHANG for number in numbers):
        raise ValueError("coordinates must be shares of the picture's size, from 0 to 1")
    points = np.array(numbers).reshape(-1, 2)
    if len(points) == 2:
        points = points[0] + points[1] * np.array([[-1, -1], [1, -1], [1, 1], [-1, 1]]) / 2
    if not np.ptp(points, axis=0).all():
        raise ValueError("the box has no width or no height")
    return Label(int(class_id), points, is_upright=len(numbers) == 4)


def boxes_of(labels: list[Label], width_px: int, height_px: int, *, oriented: bool) -> Floats:
    """The smallest box round each label, turned or upright."""
    boxes = np.zeros((len(labels), 5))
    for box, label in zip(boxes, labels, strict=True):
        points = label.outline * (width_px, height_px)
        if oriented:
            centre, size, degrees = cv2.minAreaRect(points.astype(np.float32))
            box[:] = *centre, *size, math.radians(degrees)
        else:
            box[:4] = *(points.min(axis=0) + points.max(axis=0)) / 2, *np.ptp(points, axis=0)
    boxes[:, 2:4] = np.maximum(boxes[:, 2:4], 0.5)
    return canonical(boxes)
