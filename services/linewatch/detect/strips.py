"""Straightened strips of a frame along a box's axis: the tracer's input."""

import cv2
import numpy as np

from linewatch.boxes import Floats, Pixels

ROWS = 24
COLUMNS = 160
# A strip is scaled so that its object is this many rows wide.
OBJECT_ROWS = 8
# Where each column lies along the axis, in strip pixels from the box's centre.
POSITIONS = np.arange(COLUMNS) - (COLUMNS - 1) / 2


def pitch_px(boxes: Floats) -> Floats:
    """Frame pixels to one strip pixel."""
    return boxes[:, 3] / OBJECT_ROWS


def cut(image: Pixels, boxes: Floats) -> Pixels:
    """One grey strip for each box, as (boxes, ROWS, COLUMNS, 1). Past the frame it is black."""
    strips = np.empty((len(boxes), ROWS, COLUMNS), np.uint8)
    cos, sin = pitch_px(boxes) * np.cos(boxes[:, 4]), pitch_px(boxes) * np.sin(boxes[:, 4])
    column, row = (COLUMNS - 1) / 2, (ROWS - 1) / 2
    x = boxes[:, 0] - 0.5 - cos * column + sin * row
    y = boxes[:, 1] - 0.5 - sin * column - cos * row
    maps = np.stack([cos, -sin, x, sin, cos, y], axis=1).reshape(-1, 2, 3)
    for strip, matrix in zip(strips, maps, strict=True):
        flags = cv2.INTER_LINEAR | cv2.WARP_INVERSE_MAP
        cv2.warpAffine(image, matrix, (COLUMNS, ROWS), dst=strip, flags=flags)
    return strips[..., None]


def levels_at(image: Pixels, boxes: Floats, along: Floats, across: Floats) -> Pixels:
    """For each box, the nearest pixels to a grid of places, in shares of its length and width."""
    x, y, length, width, angle = boxes.T[..., None, None]
    places = x + 1j * y + (along * length + 1j * across * width) * np.exp(1j * angle)
    rows, columns = (
        part.clip(0, side - 1).astype(np.intp)
        for part, side in zip((places.imag, places.real), image.shape, strict=True)
    )
    return np.asarray(image[rows, columns])
