"""Pairing found boxes with true ones by their exact overlap, in the way that COCO does."""

from dataclasses import dataclass
from itertools import chain

import cv2
import numpy as np
from scipy.spatial import KDTree

from linewatch.boxes import Floats, Indices, Mask, canonical, corners, local, turn

IOU_THRESHOLDS = np.linspace(0.5, 0.95, 10)
_ROUNDING = 1e-9  # so that an overlap of exactly a half counts


def upright(boxes: Floats) -> Floats:
    """The upright box round each box."""
    sides = np.ptp(corners(boxes), axis=1)
    return canonical(np.column_stack([boxes[:, :2], sides, np.zeros(len(boxes))]))


def overlap(first: Floats, second: Floats) -> float:
    """Intersection over union of two boxes."""
    return float(_overlaps(first[None], second[None])[0])


def _overlaps(first: Floats, second: Floats) -> Floats:
    # In the first box's own axes. OpenCV works in float32, which is exact enough only near 0.
    a = np.column_stack([np.zeros((len(first), 2)), first[:, 2:4], np.zeros(len(first))])
    b = np.column_stack([*local(first, second), second[:, 2:4], second[:, 4] - first[:, 4]])
    ends, others = corners(a), corners(b)
    sides = np.minimum(ends.max(1), others.max(1)) - np.maximum(ends.min(1), others.min(1))
    shared = sides.clip(0).prod(axis=1)
    for row in np.flatnonzero(np.abs(turn(2 * b[:, 4])) > 1e-6):
        shared[row] = cv2.intersectConvexConvex(*np.array([ends[row], others[row]], np.float32))[0]
    union = first[:, 2] * first[:, 3] + second[:, 2] * second[:, 3] - shared
    return np.asarray(shared / np.maximum(union, _ROUNDING))


@dataclass(frozen=True)
class Pairs:
    """Each found box and true box that overlap by half or more."""

    found: Indices
    truth: Indices
    iou: Floats

    @classmethod
    def between(cls, found: Floats, truth: Floats) -> "Pairs":
        near = KDTree(truth[:, :2]).query_ball_point(found[:, :2], np.hypot(*found[:, 2:4].T) / 2)
        rows = np.repeat(np.arange(len(found)), [len(others) for others in near])
        others = np.fromiter(chain.from_iterable(near), np.intp)
        # A box that overlaps another by half has its centre in it.
        offsets = np.abs(local(found[rows], truth[others])).T
        inside = (offsets <= found[rows, 2:4] / 2 + 1e-6).all(axis=1)
        rows, others = rows[inside], others[inside]
        pairs = cls(rows, others, _overlaps(found[rows], truth[others]) + _ROUNDING)
        return pairs.where(pairs.iou >= IOU_THRESHOLDS[0])

    def where(self, kept: Mask | Indices) -> "Pairs":
        return Pairs(self.found[kept], self.truth[kept], self.iou[kept])

    def alike(self, classes: Indices, true_classes: Indices) -> "Pairs":
        return self.where(classes[self.found] == true_classes[self.truth])

    def partners(self, confidence: Floats, last_resort: Mask | None = None) -> Indices:
        """For each found box and IoU threshold, its true box or -1. The surest chooses first.

        True boxes that are a `last_resort` are taken only where no other will do.
        """
        partner = np.full((len(confidence), len(IOU_THRESHOLDS)), -1)
        contested = (np.bincount(self.found)[self.found] > 1) | (
            np.bincount(self.truth)[self.truth] > 1
        )
        alone, rest = self.where(~contested), self.where(contested)
        reached = alone.iou[:, None] >= IOU_THRESHOLDS
        partner[alone.found] = np.where(reached, alone.truth[:, None], -1)
        later = np.zeros(len(rest.iou)) if last_resort is None else last_resort[rest.truth]
        rest = rest.where(
            np.lexsort((-rest.truth, -rest.iou, later, rest.found, -confidence[rest.found]))
        )
        taken = np.zeros((self.truth.max(initial=0) + 1, len(IOU_THRESHOLDS)), bool)
        for row, other, iou in zip(rest.found, rest.truth, rest.iou, strict=True):
            claims = (iou >= IOU_THRESHOLDS) & ~taken[other] & (partner[row] < 0)
            partner[row, claims], taken[other, claims] = other, True
        return partner


def match(
    found: Floats, classes: Indices, confidence: Floats, truth: Floats, true_classes: Indices
) -> Indices:
    """For each found box and each IoU threshold, its true box of the same class, or -1."""
    return Pairs.between(found, truth).alike(classes, true_classes).partners(confidence)
