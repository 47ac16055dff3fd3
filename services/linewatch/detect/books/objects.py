"""A book as objects: its spine, each fold from end to end, and each mark."""

from dataclasses import dataclass, field

import numpy as np

from linewatch.boxes import Floats, canonical
from linewatch.detect.books.outline import Sighting
from linewatch.records import Objects
from linewatch.spine_plane import moved, moved_boxes, onto, sides_px
from linewatch.station.settings import BOOK_CLASSES

# The tip of a corner may be out of the frame by this share of the spine's length, but not a side.
_TIP_SHARE = 0.008
_CLEAR_PX = 2


@dataclass(frozen=True)
class Spine:
    """`folds` are the folds' middles, as shares across the outline. `marks` are frame boxes."""

    sighting: Sighting
    folds: Floats = field(default_factory=lambda: np.empty(0))
    fold_confidence: Floats = field(default_factory=lambda: np.empty(0))
    marks: Floats = field(default_factory=lambda: np.empty((0, 5)))
    mark_confidence: Floats = field(default_factory=lambda: np.empty(0))

    @property
    def outline(self) -> Floats:
        return self.sighting.outline


def spine_objects(spines: list[Spine], shape: tuple[int, ...]) -> Objects:
    """A spine that runs over the frame's edge is `cut`, and comes without folds or marks."""
    tables = [np.empty((0, 8))]
    for spine in spines:
        to_frame = onto((0, 0, 1, 1), spine.outline)
        cut = _is_cut(spine, to_frame, shape)
        parts = {"spine": (np.array([[0.5, 0.5, 1, 1, 0]]), np.array([spine.sighting.confidence]))}
        if not cut and len(spine.folds):
            edges = np.concatenate([[0], (spine.folds[1:] + spine.folds[:-1]) / 2, [1]])
            folds = np.stack(np.broadcast_arrays(0.5, spine.folds, 1, np.diff(edges), 0), axis=1)
            parts["fold"] = folds, spine.fold_confidence
            parts["mark"] = spine.marks, spine.mark_confidence
        for name, (boxes, confidence) in parts.items():
            placed = canonical(boxes if name == "mark" else moved_boxes(to_frame, boxes))
            labels = np.broadcast_to([BOOK_CLASSES.index(name), cut], (len(boxes), 2))
            tables.append(np.column_stack([placed, confidence, labels]))
    table = np.concatenate(tables)
    classes = table[:, 6].astype(np.intp)
    return Objects(BOOK_CLASSES, table[:, :5], classes, table[:, 5], table[:, 7] > 0)


def _is_cut(spine: Spine, to_frame: Floats, shape: tuple[int, ...]) -> bool:
    size, outline = np.array(shape[1::-1]), spine.outline
    middles = moved(to_frame, np.array([[0, 0.5], [1, 0.5], [0.5, 0], [0.5, 1]]))
    tip_px, side_px = (np.minimum(points, size - points).min() for points in (outline, middles))
    if spine.sighting.cut and (side_px < 3 * _CLEAR_PX or tip_px < 0 or not len(spine.folds)):
        return True
    return bool(tip_px < -_TIP_SHARE * sides_px(outline)[0] or side_px < _CLEAR_PX)
