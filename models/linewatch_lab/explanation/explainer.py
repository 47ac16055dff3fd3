"""The relevance of a picture's pixels to some of the objects that a station finds in it."""

from dataclasses import dataclass

import cv2
import numpy as np
from scipy.spatial import KDTree
from scipy.special import expit

from linewatch.boxes import Floats, Indices, Pixels, corners, local, scaled
from linewatch.detect import encoding
from linewatch.detect.backend import Backend
from linewatch.detect.candidates import MARGIN_PX, TILE_PX, padded
from linewatch.detect.finder import Finder
from linewatch.detect.in_process import OpenVino
from linewatch.detect.letterbox import letterbox
from linewatch.errors import LinewatchError
from linewatch.records import Objects
from linewatch.station import Station
from linewatch.station.settings import Ultralytics
from linewatch_lab.explanation.graph import Graph
from linewatch_lab.explanation.rules import Array

# An edge is seen from both of its sides, so this much round a box counts as on the object.
_RIM_SHARE, _RIM_PX = 0.05, 3
_MAP_GAMMA = 0.1


@dataclass(frozen=True)
class Explanation:
    """`relevance` covers the picture. `conserved` is how much of it reached the model's input."""

    relevance: Floats
    outside_share: float
    outside_area_share: float
    conserved: float


@dataclass(frozen=True)
class _Question:
    """Relevance at the output, for the heat map and for the share. The model saw the picture
    at `scale`, with its corner at `corner_px`."""

    tensors: dict[str, Array]
    drawn: Floats
    deciding: Floats
    scale: float
    corner_px: Floats


class Explainer:
    def __init__(self, station: Station, detector: Backend | None = None) -> None:
        """`detector` runs the station's model, if the caller has compiled it already."""
        self._detect = detect = station.settings.detect
        if station.settings.quality:
            raise LinewatchError("A book's verdict is a rule, and its report shows the reason.")
        if detect.ultralytics:
            self._graph = Graph(station.detector, "scores", ("boxes",))
        else:
            self._graph = Graph(station.detector, "values", ("anchors",))
            self._finder = Finder(detect, detector or OpenVino(station.detector), None)

    def explain(self, image: Pixels, objects: Objects) -> Explanation:
        """`image` is as the detector gets it, and each of `objects` has an equal say."""
        export = self._detect.ultralytics
        asked = self._adopted(image, objects, export) if export else self._ours(image, objects)
        scale, corner = asked.scale, asked.corner_px
        heat = self._graph.relevance(asked.tensors, asked.drawn[None], _MAP_GAMMA)
        # Pixel by pixel this is noisy, but over a region all cancels that makes no difference.
        exact = self._graph.relevance(asked.tensors, asked.deciding[None], gamma=0)
        boxes = scaled(objects.boxes, scale) + np.array([*corner, 0, 0, 0])
        boxes[:, 2:4] += 2 * np.maximum(_RIM_SHARE * boxes[:, 3:4], _RIM_PX)
        inside = np.zeros(heat.shape, np.uint8)
        for points in (corners(boxes) - 0.5).round().astype(np.int32):
            cv2.fillConvexPoly(inside, points, 1)
        # OpenCV counts from the middle of the first pixel, and boxes from its corner.
        to_heat = np.column_stack([np.eye(2) * scale, corner + (scale - 1) / 2])
        flags = cv2.INTER_LINEAR | cv2.WARP_INVERSE_MAP
        shown = cv2.warpAffine(heat, to_heat, image.shape[1::-1], flags=flags) * scale**2
        inside_px = inside.sum() / scale**2
        within, beyond = (abs(exact[inside == side].sum(dtype=float)) for side in (1, 0))
        return Explanation(
            np.asarray(shown),
            outside_share=float(beyond / (within + beyond)),
            outside_area_share=float(max(1 - inside_px / shown.size, 0)),
            conserved=float(1 - abs(heat.sum() - asked.drawn.sum()) / np.abs(asked.drawn).sum()),
        )

    def _ours(self, image: Pixels, objects: Objects) -> _Question:
        scale, seen, _ = self._finder.look(image)
        boxes, grid_px = scaled(objects.boxes, scale), max(encoding.STRIDES_PX)
        points = corners(boxes).reshape(-1, 2)
        low = (np.maximum(points.min(axis=0) - MARGIN_PX, 0) // grid_px * grid_px).astype(int)
        high = (points.max(axis=0) + MARGIN_PX).astype(int)
        window = seen[low[1] : high[1], low[0] : high[0]]
        if np.prod(window.shape[:2]) > TILE_PX**2:
            raise LinewatchError("These objects are spread too widely. Choose one with --object.")
        (values,), tensors = self._graph.run(padded(window))
        said = encoding.decode(tensors["anchors"][0], values) + np.array([*low, 0, 0, 0])
        rows, owners, says = _voices(said, expit(values[:, encoding.SCORE]), boxes)
        finding, naming = np.zeros_like(values), np.zeros_like(values)
        np.add.at(finding[:, encoding.SCORE], rows, says)
        if (classes := len(objects.names)) == 1:
            return _Question(tensors, finding, finding, scale, -low)
        # What names an object is its class's lead over the others.
        lead = np.eye(classes)[objects.classes[owners]] - 1 / classes
        changes = tensors["values"][0, rows, encoding.CLASSES :]
        np.add.at(naming[:, encoding.CLASSES :], rows, lead * changes * says[:, None])
        drawn = (finding + naming / np.abs(naming.sum(axis=1)).sum()) / 2
        return _Question(tensors, drawn, naming, scale, -low)

    def _adopted(self, image: Pixels, objects: Objects, export: Ultralytics) -> _Question:
        shown = letterbox(image, export)
        (scores,), tensors = self._graph.run(shown.pixels[None])
        said = tensors["boxes"][0].T
        said = shown.restored(np.pad(said, [(0, 0), (0, 5 - said.shape[1])]))
        wanted = scores[np.unique(objects.classes)].max(axis=0)
        listed = np.flatnonzero(wanted > self._detect.confidence / 2)
        rows, owners, says = _voices(said[listed], wanted[listed], objects.boxes)
        start = np.zeros_like(scores)
        np.add.at(start, (objects.classes[owners], listed[rows]), says)
        return _Question(
            tensors, start, start, float(np.mean(shown.gains)), np.array(shown.corner_px)
        )


def _voices(said: Floats, sure: Floats, boxes: Floats) -> tuple[Indices, Indices, Floats]:
    """The anchors that speak for each box: their rows, their boxes' rows, and their shares of 1."""
    tree = KDTree(said[:, :2])
    rows, owners, says = [], [], []
    for owner, box in enumerate(boxes):
        near = np.array(tree.query_ball_point(box[:2], box[2] / 2), np.intp)
        # A long object's pieces lie anywhere along it.
        along_px = box[2] / 2 if box[2] > encoding.LONG_ASPECT * box[3] else box[2] / 5
        along, across = np.abs(local(box, said[near]))
        width_ratio = said[near, 2:4].min(axis=1) / box[3]
        near = near[
            (along < along_px) & (across < box[3] / 4) & (np.abs(np.log(width_ratio)) < 0.4)
        ]
        near = near if len(near) else np.atleast_1d(tree.query(box[:2])[1])
        rows.append(near)
        owners.append(np.full(len(near), owner))
        says.append(sure[near] / sure[near].sum() / len(boxes))
    return np.concatenate(rows), np.concatenate(owners), np.concatenate(says)
