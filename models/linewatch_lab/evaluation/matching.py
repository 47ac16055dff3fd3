"""Pairing found boxes with true ones by their exact overlap."""

import cv2
import numpy as np
from scipy.spatial import KDTree

from linewatch.boxes import Floats, Indices, corners, local

IOU_THRESHOLDS = np.linspace(0.5, 0.95, 10)


def upright(boxes: Floats) -> Floats:
    """The upright box round each box."""
    return np.column_stack([boxes[:, :2], np.ptp(corners(boxes), axis=1), np.zeros(len(boxes))])


def overlap(first: Floats, second: Floats) -> float:
    """Intersection over union of two boxes."""
    pair = np.array([first, second])
    pair[:, :2] -= first[:2]  # OpenCV works in float32, which is exact enough only near 0
    a, b = corners(pair).astype(np.float32)
    shared = cv2.intersectConvexConvex(a, b)[0]
    return float(shared / (first[2] * first[3] + second[2] * second[3] - shared))


def match(
    found: Floats, classes: Indices, confidence: Floats, truth: Floats, true_classes: Indices
) -> Indices:
    """For each found box and each IoU threshold, its true box or -1. The surest chooses first."""
    partner = np.full((len(found), len(IOU_THRESHOLDS)), -1)
    taken = np.zeros((len(truth), len(IOU_THRESHOLDS)), bool)
    near = KDTree(truth[:, :2]).query_ball_point(found[:, :2], np.hypot(*found[:, 2:4].T) / 2)
    for index in np.argsort(-confidence, kind="stable"):
        others = np.array(near[index], np.intp)
        # A box that overlaps another by half has its centre in it.
        inside = (found[index, 2:4] / 2 >= np.abs(local(found[index], truth[others])).T).all(axis=1)
        others = others[inside & (true_classes[others] == classes[index])]
        for iou, other in sorted(
            ((overlap(found[index], truth[o]), o) for o in others), reverse=True
        ):
            claims = (iou >= IOU_THRESHOLDS) & ~taken[other] & (partner[index] < 0)
            partner[index, claims], taken[other, claims] = other, True
    return partner
