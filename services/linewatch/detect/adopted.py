"""Finding objects with an ultralytics model, as its own `predict` does, but with no cap.

An adopted model takes uint8 `images` like ours, and describes every anchor:

    boxes   float32 (batch, 4 or 5, anchors)  cx, cy, width, height and, if oriented, the angle
    scores  float32 (batch, classes, anchors)
"""

import cv2
import numpy as np
from scipy.spatial import KDTree

from linewatch.boxes import Floats, Indices, Pixels, canonical
from linewatch.detect.backend import Backend
from linewatch.detect.edges import at_edge
from linewatch.detect.letterbox import letterbox
from linewatch.detect.suppression import distance, pairs_within
from linewatch.errors import LinewatchError
from linewatch.records import Objects
from linewatch.station.settings import Detect, Ultralytics

_BOXES_AT_ONCE = 256


class AdoptedFinder:
    """Stateless, so threads may share one."""

    def __init__(self, settings: Detect, export: Ultralytics, model: Backend) -> None:
        self._settings = settings
        self._export = export
        self._model = model

    def find(self, image: Pixels, confidence: float | None = None) -> Objects:
        """The objects, from the top of the picture down. `confidence` replaces the station's."""
        shown, export = letterbox(image, self._export), self._export
        boxes, scores = self._ask(shown.pixels)
        oriented = boxes.shape[1] == 5
        listed = scores > (confidence or self._settings.confidence)
        # An NMS-free head lists an anchor once for each class that it scores.
        if export.iou is not None or export.agnostic:
            listed &= np.arange(scores.shape[1]) == scores.argmax(axis=1, keepdims=True)
        anchors, classes = np.nonzero(listed)
        boxes, scores = boxes[anchors].astype(float), scores[anchors].astype(float)
        sure = scores[np.arange(len(anchors)), classes]
        kept = np.arange(len(anchors))
        if export.iou is not None and len(anchors):
            suppress = _kept_oriented if oriented else _kept_upright
            kept = suppress(boxes, sure, classes * (not export.agnostic), export.iou)
        boxes = shown.restored(boxes[kept] if oriented else np.pad(boxes[kept], [(0, 0), (0, 1)]))
        boxes = canonical(boxes if oriented else _within(boxes, image.shape))
        cut = at_edge(boxes, image.shape)
        objects = Objects(self._settings.classes, boxes, classes[kept], sure[kept], cut)
        objects = objects.with_rivals(scores[kept] / scores[kept].sum(axis=1, keepdims=True))
        return objects[np.argsort(boxes[:, 1], kind="stable")]

    def _ask(self, pixels: Pixels) -> tuple[Floats, Floats]:
        try:
            outputs = self._model.infer(pixels[None])
            boxes, scores = outputs["boxes"][0].T, outputs["scores"][0].T
        except (RuntimeError, KeyError) as error:
            keys = "detect.model, detect.ultralytics and capture.colour"
            message = f"The model does not suit the station. {keys} must be as adopt wrote them."
            raise LinewatchError(message) from error
        if (known := scores.shape[1]) != (named := len(self._settings.classes)):
            raise LinewatchError(
                f"detect.classes names {named}, but the model has {known} classes."
            )
        return boxes, scores


def _kept_upright(boxes: Floats, sure: Floats, groups: Indices, iou: float) -> Indices:
    """Greedy suppression."""
    rectangles = np.hstack([boxes[:, :2] - boxes[:, 2:] / 2, boxes[:, 2:]])
    kept = [
        rows[np.asarray(cv2.dnn.NMSBoxes(rectangles[rows].tolist(), sure[rows].tolist(), 0, iou))]
        for rows in (np.flatnonzero(groups == group) for group in np.unique(groups))
    ]
    return np.concatenate(kept)


def _kept_oriented(boxes: Floats, sure: Floats, groups: Indices, iou: float) -> Indices:
    """By ProbIoU. As in ultralytics, a box that is suppressed still suppresses others."""
    rank = np.argsort(np.argsort(-sure, kind="stable"))
    # ProbIoU is 1 - sqrt(1 - exp(-d)), where d is the Bhattacharyya distance.
    nearest = -np.log1p(-((1 - max(iou, 1e-3)) ** 2))
    # Two boxes that near have their centres within this of each other, by the longer one.
    reach_px = boxes[:, 2:4].max(axis=1) * np.sqrt(2 * nearest / 3)
    tree, kept = KDTree(boxes[:, :2]), np.ones(len(boxes), bool)
    for rows in np.array_split(np.arange(len(boxes)), -(-len(boxes) // _BOXES_AT_ONCE)):
        one, other = pairs_within(tree, rows, reach_px[rows])
        with np.errstate(all="ignore"):
            same = distance(boxes, one, other) < nearest
        same &= (groups[one] == groups[other]) & (one != other)
        kept[np.where(rank[one] > rank[other], one, other)[same]] = False
    return np.flatnonzero(kept)


def _within(boxes: Floats, shape: tuple[int, ...]) -> Floats:
    """Upright boxes, cut at the picture's edges."""
    low, high = (
        np.clip(boxes[:, :2] + side * boxes[:, 2:4], 0, shape[1::-1]) for side in (-0.5, 0.5)
    )
    return np.column_stack([(low + high) / 2, high - low, boxes[:, 4]])
