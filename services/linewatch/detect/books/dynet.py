"""DYNet: RPM finds the region, NRAM cleans its crop, and STSM finds the marks in that.

Both networks take 416 x 416 pixels and give `boxes`, a row for each cell of each head: the
confidence, the centre, the length, the width, and the cosine and sine of twice the angle.
"""

import cv2
import numpy as np

from linewatch.boxes import Floats, Pixels, corners, local
from linewatch.detect.backend import Backend
from linewatch.detect.books.models import answers
from linewatch.detect.books.objects import Spine, spine_objects
from linewatch.detect.books.outline import Sighting, outline_of
from linewatch.detect.books.strip import straightened
from linewatch.pixels import grey, resized
from linewatch.records import Objects
from linewatch.spine_plane import moved, moved_boxes, onto, sides_px, warped

SIDE_PX = 416
_MARGIN_PX = 16
_REGION_FROM = 0.3


def nram(image: Pixels) -> Pixels:
    """A bilateral filter, then a mean filter."""
    return np.asarray(cv2.blur(cv2.bilateralFilter(image, 5, 25, 3), (3, 3)))


def whole_view(image: Pixels, *, clean: bool = False) -> tuple[Pixels, Floats]:
    """The frame in a square, and the homography from that to the frame."""
    scale = SIDE_PX / max(image.shape)
    small = resized(nram(image) if clean else image, scale)[:SIDE_PX, :SIDE_PX]
    square = np.pad(small, [(0, SIDE_PX - side) for side in small.shape])
    return square, np.diag([1 / scale, 1 / scale, 1])


def region_view(image: Pixels, outline: Floats, *, clean: bool = True) -> tuple[Pixels, Floats]:
    """The region stretched to a square, and the homography from that to the frame."""
    far = SIDE_PX - _MARGIN_PX
    to_frame = onto((_MARGIN_PX, _MARGIN_PX, far, far), outline)
    width, height = (
        int(np.clip(side * SIDE_PX / far, 8, 4 * SIDE_PX)) for side in sides_px(outline)
    )
    crop = warped(
        image, to_frame @ np.diag([SIDE_PX / width, SIDE_PX / height, 1]), (width, height)
    )
    square = cv2.resize(
        nram(crop) if clean else crop, (SIDE_PX, SIDE_PX), None, 0, 0, cv2.INTER_AREA
    )
    return np.asarray(square), to_frame


class DyNetFinder:
    """Stateless, so threads may share one."""

    def __init__(self, rpm: Backend, stsm: Backend, confidence: float) -> None:
        self._rpm = rpm
        self._stsm = stsm
        self._confidence = confidence

    def find(self, image: Pixels, confidence: float | None = None) -> Objects:
        image = grey(image)
        if not (sighting := self.region(image)):
            return spine_objects([], image.shape)
        marks, sure = self.marks(*region_view(image, sighting.outline), confidence)
        across = moved(np.linalg.inv(onto((0, 0, 1, 1), sighting.outline)), marks[:, :2])[:, 1]
        folds = _folds(np.sort(across))
        return spine_objects(
            [Spine(sighting, folds, np.ones_like(folds), marks, sure)], image.shape
        )

    def region(self, image: Pixels) -> Sighting | None:
        """RPM's box, drawn tight round the bright paper in it, since the verdict needs its ends."""
        square, to_frame = whole_view(image)
        cells = answers(self._rpm, square[None], "boxes")[0][0]
        if (best := float(cells[:, 0].max())) < _REGION_FROM:
            return None
        sure = cells[cells[:, 0] > 0.7 * best]
        box = _boxes(np.average(sure, axis=0, weights=sure[:, 0])[None])
        within = np.zeros_like(square)
        cv2.fillConvexPoly(
            within, corners(box * [1, 1, 1.3, 1.3, 1] + [0, 0, 0, 16, 0])[0].astype(np.int32), 1
        )
        level, _ = cv2.threshold(square[within > 0], 0, 1, cv2.THRESH_OTSU)
        paper = ((square > level) & (within > 0)).astype(np.uint8)
        paper = np.asarray(cv2.morphologyEx(paper, cv2.MORPH_CLOSE, np.ones((3, 3))))
        if not paper.any():
            return None
        depth = cv2.distanceTransform(np.pad(paper, 1), cv2.DIST_L2, 3)
        rail = cv2.getStructuringElement(cv2.MORPH_ELLIPSE, (int(depth.max()) | 1,) * 2)
        core = cv2.dilate(cv2.morphologyEx(paper, cv2.MORPH_OPEN, rail), rail) * paper
        outline = outline_of(core.astype(np.float32), core > 0)
        outline = corners(box)[0, [2, 3, 0, 1]] if outline is None else outline
        return Sighting(straightened(image, moved(to_frame, outline)), best, cut=False)

    def marks(
        self, square: Pixels, to_frame: Floats, confidence: float | None = None
    ) -> tuple[Floats, Floats]:
        """STSM's boxes in the frame, and their confidences. Of two that overlap, one is kept."""
        cells = answers(self._stsm, square[None], "boxes")[0][0]
        cells = cells[cells[:, 0] >= (confidence or self._confidence)]
        cells = cells[np.argsort(-cells[:, 0], kind="stable")]
        boxes = _boxes(cells)
        kept = np.ones(len(boxes), bool)
        for index, box in enumerate(boxes):
            if kept[index]:
                along, across = np.abs(local(box, boxes[index + 1 :]))
                kept[index + 1 :] &= (along > 0.6 * box[2]) | (across > max(0.6 * box[3], 2))
        return moved_boxes(to_frame, boxes[kept]), cells[kept, 0]


def _boxes(cells: Floats) -> Floats:
    return np.column_stack([cells[:, 1:5], np.arctan2(cells[:, 6], cells[:, 5]) / 2]).astype(float)


def _folds(marks: Floats) -> Floats:
    """DYNet sees no folds. One is taken to lie under each mark, and in each gap with room."""
    if len(marks) < 2:
        return marks
    pitch = max(float(np.median(np.diff(marks))), 0.005)
    places = np.concatenate([[-pitch / 2], marks, [1 + pitch / 2]])
    counts = np.maximum((np.diff(places) / pitch + 0.3).astype(int), 1)
    return np.asarray(np.interp(np.arange(1, counts.sum()), np.cumsum([0, *counts]), places))
