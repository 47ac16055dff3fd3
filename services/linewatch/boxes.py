"""Geometry of oriented boxes.

A box is a row of `cx, cy, length, width, angle`, in pixels and radians. Pixel (0, 0) covers
the square from (0, 0) to (1, 1), and the angle turns from +x towards +y.
"""

import numpy as np
from numpy.typing import NDArray

Floats = NDArray[np.floating]
Indices = NDArray[np.intp]
Mask = NDArray[np.bool_]
Pixels = NDArray[np.uint8]


def direction(angle: Floats) -> Floats:
    """Unit vectors, with x and y in a new last axis."""
    return np.stack([np.cos(angle), np.sin(angle)], axis=-1)


def turn(angle: Floats) -> Floats:
    """The smallest rotation that maps one axis on another, in [-pi/2, pi/2)."""
    return angle - np.pi * np.floor(angle / np.pi + 0.5)


def local(boxes: Floats, points: Floats) -> tuple[Floats, Floats]:
    """How far each point lies along and across its box's axis, from the centre."""
    dx, dy = points[..., 0] - boxes[..., 0], points[..., 1] - boxes[..., 1]
    cos, sin = np.cos(boxes[..., 4]), np.sin(boxes[..., 4])
    return dx * cos + dy * sin, dy * cos - dx * sin


def corners(boxes: Floats) -> Floats:
    """The four corners of each box, in order round it."""
    along = direction(boxes[:, 4]) * boxes[:, 2:3] / 2
    across = direction(boxes[:, 4] + np.pi / 2) * boxes[:, 3:4] / 2
    offsets = np.stack([along + across, across - along, -along - across, along - across], axis=1)
    return boxes[:, None, :2] + offsets


def canonical(boxes: Floats) -> Floats:
    """The same boxes with the longer side as the length and the angle in [0, pi)."""
    result = boxes.copy()
    wide = boxes[:, 3] > boxes[:, 2]
    result[wide, 2], result[wide, 3] = boxes[wide, 3], boxes[wide, 2]
    result[:, 4] = (boxes[:, 4] + wide * (np.pi / 2)) % np.pi
    result[result[:, 4] >= np.pi, 4] = 0  # the remainder of a tiny negative angle rounds to pi
    return result


def scaled(boxes: Floats, factor: float) -> Floats:
    """The boxes in a picture `factor` times as large."""
    return np.asarray(boxes * np.array([factor, factor, factor, factor, 1]))


def spanning(boxes: Floats, start: Floats, end: Floats) -> Floats:
    """The part of each box's axis from `start` to `end`, measured from its centre."""
    result = boxes.copy()
    result[:, :2] += direction(boxes[:, 4]) * ((start + end) / 2)[:, None]
    result[:, 2] = np.maximum(end - start, 0)
    return result


def clipped(boxes: Floats, width_px: float, height_px: float) -> Floats:
    """Shorten each box until its axis lies in the frame. One wholly outside gets length 0."""
    step = direction(boxes[:, 4])
    step[np.abs(step) < 1e-9] = 1e-9
    low, high = -boxes[:, :2] / step, (np.array([width_px, height_px]) - boxes[:, :2]) / step
    half = boxes[:, 2] / 2
    start = np.clip(np.minimum(low, high).max(axis=1), -half, half)
    end = np.clip(np.maximum(low, high).min(axis=1), -half, half)
    return spanning(boxes, start, end)
