"""The book paper's quality evaluator: four checkers of a detection, and their weighted vote.

As printed, its vote gives a perfect detection 0.65, under its own threshold of 0.8. Here each
term is turned so that higher is better: the complete IoU itself, and exp(-loss).
"""

import numpy as np

from linewatch.boxes import Floats, corners, direction
from linewatch.records import Checkers

MATCH_IOU = 0.35
ACCEPTED_VOTE = 0.8


def upright(boxes: Floats, angle: float) -> Floats:
    """Centres and sizes along and across a spine at this angle, in order across it."""
    points = corners(boxes) @ direction(np.array([angle, angle + np.pi / 2])).T
    turned = np.column_stack([points.mean(axis=1), np.ptp(points, axis=1)])
    return np.asarray(turned[np.argsort(turned[:, 1])])


def iou(one: Floats, other: Floats) -> Floats:
    """Of upright boxes, which broadcast."""
    reach = (one[..., 2:] + other[..., 2:]) / 2 - np.abs(one[..., :2] - other[..., :2])
    shared = reach.clip(0, np.minimum(one[..., 2:], other[..., 2:])).prod(axis=-1)
    return np.asarray(shared / (one[..., 2:].prod(-1) + other[..., 2:].prod(-1) - shared + 1e-9))


def check(
    found: Floats, confidence: Floats, truth: Floats, angle: float, region_confidence: float
) -> Checkers:
    """Grade the marks found on a spine at this angle against the true ones."""
    if not len(found) or not len(truth):
        return Checkers(int(len(found) == len(truth)), 0, 0, float(-np.log(1e-6)), 0)
    confidence = confidence[np.argsort(found[:, :2] @ direction(np.array(angle + np.pi / 2)))]
    found, truth = upright(found, angle), upright(truth, angle)
    gaps = np.linalg.norm(truth[:, None, :2] - found[:, :2], axis=2)
    partners = (iou(truth[:, None], found) - 1e-6 * gaps).argmax(axis=1)
    paired = found[partners]
    overlap = iou(truth, paired)

    quantity = int(len(found) == len(truth))
    fitting = _correlation(found[: len(truth), 0], truth[: len(found), 0])
    complete = float(np.where(overlap > MATCH_IOU, _complete_iou(truth, paired), 0).mean())
    region = _region(truth)
    size = np.tile(region[2:], 2)
    rpm = _loss(np.array(region_confidence), (_region(found) - region) / size)
    stsm = _loss(confidence[partners], (paired - truth) / size) + float((1 - overlap).mean())
    loss = (5 * rpm + 2 * stsm) / 7
    vote = quantity / float(1 + np.exp(-(0.6 * fitting + complete + 0.5 * np.exp(-loss))))
    return Checkers(quantity, fitting, complete, loss, vote)


def _correlation(found: Floats, truth: Floats) -> float:
    """On a straight ladder this is the paper's r(x, y). It holds for one that starts again too."""
    found, truth = found - found.mean(), truth - truth.mean()
    return float(abs(found @ truth) / (np.linalg.norm(found) * np.linalg.norm(truth) + 1e-9))


def _complete_iou(one: Floats, other: Floats) -> Floats:
    """Zheng et al., 2020."""
    overlap, gap = iou(one, other), np.abs(one[:, :2] - other[:, :2])
    both = np.maximum(gap + (one[:, 2:] + other[:, 2:]) / 2, np.maximum(one[:, 2:], other[:, 2:]))
    shape = (2 / np.pi * (np.arctan2(*one[:, 2:].T) - np.arctan2(*other[:, 2:].T))) ** 2
    distance = (gap**2).sum(axis=1) / (both**2).sum(axis=1)
    return np.asarray(overlap - distance - shape**2 / (1 - overlap + shape + 1e-9))


def _region(boxes: Floats) -> Floats:
    low = (boxes[:, :2] - boxes[:, 2:] / 2).min(axis=0)
    high = (boxes[:, :2] + boxes[:, 2:] / 2).max(axis=0)
    return np.concatenate([(low + high) / 2, high - low])


def _loss(confidence: Floats, errors: Floats) -> float:
    return float(np.mean((errors**2).sum(axis=-1) - np.log(confidence.clip(1e-6, 1))))
